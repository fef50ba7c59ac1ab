//! Where the total reward comes to an end, found from the graph alone.
//!
//! A state can *rest* if it is terminal or can collect zero rewards for ever. A *trap* is a state
//! from which no policy is sure to come to rest. A state is *left out* while its value is −∞, and
//! so is every action that can lead to it. Each function here is one pass, which marks states in
//! the spare table, and those that return a `bool` tell whether they found anything new.

use core::mem::replace;

use super::bellman::{Choice, NO_PAIR, Survey, only};
use super::pass::{Pass, Piece, Scan};
use super::sweep::{Tables, as_integers};
use crate::error::At;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

const ADRIFT: u32 = 0;
const REACHES_REST: u32 = 1;
const RESTS: u32 = 2;

pub(super) fn rests(marks: &[u32], state: usize) -> bool {
    marks.get(state) == Some(&RESTS)
}

fn is_adrift(marks: &[u32], state: usize) -> bool {
    marks.get(state) == Some(&ADRIFT)
}

/// Tells whether the mark changed.
fn set_mark(marks: &mut [u32], state: usize, mark: u32) -> Flow<bool> {
    Ok(replace(marks.at_mut(state)?, mark) != mark)
}

pub(super) fn is_left_out<T: Real>(values: &[T], state: usize) -> bool {
    values.get(state) == Some(&T::NEG_INFINITY)
}

/// Guesses and margins stay within this, which leaves room to add them up.
pub(super) fn deepest<T: Real>() -> T {
    T::power_of_two(T::MAX_EXPONENT / 2)
}

/// A row's outcomes in marked states, as far as it has been read.
#[derive(Clone, Copy, Debug)]
struct Path<T> {
    probability: T,
    weighted_value: T,
    risks_trap: bool,
}

impl<T: Real> Path<T> {
    const NEW: Self = Self { probability: T::ZERO, weighted_value: T::ZERO, risks_trap: false };

    /// After the last piece, guesses what the action is worth, if it can lead to a marked state and
    /// to no trap. Its other outcomes count as staying put, so costs are doubled to keep it low.
    #[inline]
    fn add(&mut self, values: &[T], marks: &[u32], piece: &Piece<T>) -> Result<Option<T>> {
        for (next, probability) in piece.row.outcomes() {
            self.risks_trap |= is_left_out(values, next);
            if !is_adrift(marks, next) {
                self.probability += probability;
                self.weighted_value += probability * *values.at(next)?;
            }
        }
        if !piece.ends_row {
            return Ok(None);
        }
        let (path, reward) = (replace(self, Self::NEW), piece.row.reward);
        let guess = (reward - reward.abs() + path.weighted_value) / path.probability;
        Ok((!path.risks_trap && path.probability > T::ZERO).then(|| guess.larger(-deepest::<T>())))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ends<T> {
    /// The size of the largest reward on the paths that were found.
    pub largest_reward: T,
    /// Of the state that is being read.
    row_leaves_rest: bool,
    path: Path<T>,
    best_path: Choice<T>,
    survey: Survey<T>,
}

impl<T: Real> Ends<T> {
    pub const NEW: Self = Self {
        largest_reward: T::ZERO,
        row_leaves_rest: false,
        path: Path::NEW,
        best_path: Choice::NONE,
        survey: Survey::NEW,
    };

    pub fn assume_rest(tables: &mut Tables<T>, pass: &mut Pass, budget: &mut Budget) -> Flow {
        let (values, marks) = (&mut *tables.values, as_integers(tables.spare));
        pass.each_state(budget, |state, _, _| {
            if is_left_out(values, state) {
                return set_mark(marks, state, ADRIFT);
            }
            *values.at_mut(state)? = T::ZERO;
            set_mark(marks, state, RESTS)
        })?;
        Ok(())
    }

    /// Keeps at rest the states with a free action that leads only to states at rest.
    #[inline(never)]
    pub fn find_rest(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let (model, marks) = (&tables.model, as_integers(tables.spare));
        pass.each_state(budget, |state, scan, budget| {
            if !rests(marks, state) {
                return Ok(false);
            }
            let pairs = model.own_pairs(state)?;
            while let Some(Piece { pair, row, ends_row }) =
                scan.next_piece(model, &pairs, budget)?
            {
                self.row_leaves_rest |=
                    row.reward != T::ZERO || row.outcomes().any(|(next, _)| !rests(marks, next));
                if ends_row && !replace(&mut self.row_leaves_rest, false) {
                    *tables.policy.at_mut(state)? = pair;
                    return Ok(false);
                }
            }
            *tables.policy.at_mut(state)? = NO_PAIR;
            set_mark(marks, state, if pairs.is_empty() { RESTS } else { ADRIFT })
        })
    }

    /// Marks the states with a path to rest that risks no trap, and guesses their values.
    #[inline(never)]
    pub fn find_paths(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let (model, values, marks) =
            (&tables.model, &mut *tables.values, as_integers(tables.spare));
        pass.each_state(budget, |state, scan, budget| {
            if !is_adrift(marks, state) || is_left_out(values, state) {
                return Ok(false);
            }
            let pairs = model.own_pairs(state)?;
            while let Some(piece) = scan.next_piece(model, &pairs, budget)? {
                if let Some(guess) = self.path.add(values, marks, &piece)? {
                    self.best_path.consider(piece.pair, guess);
                }
            }
            let best = self.best_path.take();
            let Some(reward) = model.rewards.get(best.pair as usize) else { return Ok(false) };
            *values.at_mut(state)? = best.score;
            self.largest_reward = self.largest_reward.larger(reward.abs());
            set_mark(marks, state, REACHES_REST)
        })
    }

    /// Leaves out the states with no path, and names the `first` of all.
    pub fn find_traps(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        first: &mut Option<u32>,
        budget: &mut Budget,
    ) -> Flow<bool> {
        pass.each_state(budget, |state, scan, budget| {
            let is_new =
                is_adrift(as_integers(tables.spare), state) && !is_left_out(tables.values, state);
            if is_new {
                first.get_or_insert(state as u32);
                self.leave_out(tables, state, scan, budget)?;
            }
            Ok(is_new)
        })
    }

    /// Takes in the states that were left out, and leaves out the others. Tells whether any of
    /// those others has an action that leaves it.
    pub fn swap_left_out(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        pass.each_state(budget, |state, scan, budget| {
            if is_left_out(tables.values, state) {
                *tables.values.at_mut(state)? = T::ZERO;
                return Ok(false);
            }
            self.leave_out(tables, state, scan, budget)
        })
    }

    /// All of a trap's actions are worth −∞, so it takes the one that costs least now. Tells
    /// whether any leaves the state.
    fn leave_out(
        &mut self,
        tables: &mut Tables<T>,
        state: usize,
        scan: &mut Scan,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let survey = self.survey.of(&tables.model, state, scan, budget)?;
        *tables.values.at_mut(state)? = T::NEG_INFINITY;
        *tables.policy.at_mut(state)? = survey.best_reward.pair;
        Ok(survey.can_leave)
    }

    /// Starts a search for states from which the policy never rests. In a cycle that pays, values
    /// grow until none is 0.
    pub fn mark_rest(tables: &mut Tables<T>, pass: &mut Pass, budget: &mut Budget) -> Flow {
        let (values, marks) = (&*tables.values, as_integers(tables.spare));
        pass.each_state(budget, |state, _, _| {
            let is_settled = *values.at(state)? == T::ZERO || is_left_out(values, state);
            set_mark(marks, state, if is_settled { RESTS } else { ADRIFT })
        })?;
        Ok(())
    }

    /// Marks the states whose action can lead to a marked one.
    #[inline(never)]
    pub fn trace_policy(
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let marks = as_integers(tables.spare);
        pass.each_state(budget, |state, scan, budget| {
            let pair = if is_adrift(marks, state) { only(*tables.policy.at(state)?) } else { 0..0 };
            while let Some(piece) = scan.next_piece(&tables.model, &pair, budget)? {
                if piece.row.outcomes().any(|(next, _)| !is_adrift(marks, next)) {
                    return set_mark(marks, state, REACHES_REST);
                }
            }
            Ok(false)
        })
    }

    /// Names a state that the trace did not reach, if there is one.
    pub fn find_adrift(
        tables: &mut Tables<T>,
        pass: &mut Pass,
        found: &mut Option<u32>,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let marks = as_integers(tables.spare);
        pass.each_state(budget, |state, _, _| {
            if is_adrift(marks, state) {
                *found = Some(state as u32);
            }
            Ok(is_adrift(marks, state))
        })
    }
}
