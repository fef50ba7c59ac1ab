//! The total reward, with no discount.
//!
//! The optimum is over the policies that come to [rest](super::ends). With cycles of zero reward,
//! Bellman's equation has many solutions and a greedy policy may circle for ever, so the answer is
//! built from two proofs:
//!
//! - Values L with L ≤ T_π·L, for a policy π that comes to rest. Then π earns at least L. As π
//!   changes only for a strict gain, it can stop coming to rest only through a cycle that pays.
//! - Values U with TU ≤ U, and U ≥ 0 where rest is possible. Then no policy earns more than U.
//!
//! Both are checked with rounding against them. L is built in the table of values, and then U in
//! the spare one. The answer is their middle.

use super::bellman::Choice;
use super::certificate::Certificate;
use super::ends::{Ends, deepest, is_left_out, rests};
use super::fault::Fault;
use super::outlook::{RowSums, sum_up};
use super::pass::{Pass, Piece, Scan};
use super::span::Span;
use super::sweep::{Tables, as_integers};
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

/// With no tolerance given, a wider bound than this, beside the largest value, is no answer.
const WIDEST_BOUND: f32 = 1e-3;

/// While traps are on trial, each reward rises by this share of its size, so that a cycle whose
/// rewards cancel does not pass for one that loses.
pub const TRIAL_BONUS: f32 = 1e-3;

/// What is known of a model's traps.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Traps {
    None,
    Found,
    /// They are being solved alone, each free to stop. That ends only if all their cycles lose.
    OnTrial,
    /// They are worth −∞.
    Losing,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    // Where the process can end, from the graph alone.
    AssumeRest,
    FindRest,
    FindPaths,
    FindTraps,
    SwapTraps,
    // The lower values.
    Lower,
    Improve,
    // A check that the policy still comes to rest.
    MarkRest,
    TracePolicy,
    RequireRest,
    WalkToCause,
    // The upper values, and the answer.
    CopyValues,
    Raise,
    MeasureGap,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Total<T> {
    phase: Phase,
    traps: Traps,
    ends: Ends<T>,
    pub fault: Fault,
    /// The passes that have tried to raise the lower values, and whether the last one did.
    improvements: u32,
    is_improving: bool,
    /// Of the state that is being read.
    sums: RowSums<T>,
    best: Choice<T>,
    /// Of the answers so far: the largest size, and the furthest that one may be from the truth.
    largest_value: T,
    largest_error: T,
}

impl<T: Real> Total<T> {
    pub fn new() -> Self {
        Self {
            phase: Phase::AssumeRest,
            traps: Traps::None,
            ends: Ends::NEW,
            fault: Fault::default(),
            improvements: 0,
            is_improving: false,
            sums: RowSums::NEW,
            best: Choice::NONE,
            largest_value: T::ZERO,
            largest_error: T::ZERO,
        }
    }

    pub fn has_traps(&self) -> bool {
        self.traps != Traps::None
    }

    /// Each phase is one pass over the states, and most repeat until nothing changes. The longer
    /// ones are not inlined, so that their stack frames do not add up.
    pub fn run(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        certificate: &mut Certificate<T>,
        budget: &mut Budget,
    ) -> Flow {
        use Phase::*;
        loop {
            let (phase, ends, fault) = (self.phase, &mut self.ends, &mut self.fault);
            self.phase = match phase {
                AssumeRest => Ends::assume_rest(tables, pass, budget).map(|()| FindRest)?,
                FindRest if ends.find_rest(tables, pass, budget)? => FindRest,
                FindRest => FindPaths,
                FindPaths if ends.find_paths(tables, pass, budget)? => FindPaths,
                FindPaths => FindTraps,
                // Leaving traps out may cut other paths, so the search starts again.
                FindTraps if ends.find_traps(tables, pass, &mut fault.loser, budget)? => {
                    self.traps = Traps::Found;
                    AssumeRest
                }
                FindTraps if self.traps == Traps::Found => SwapTraps,
                FindTraps => Lower,
                SwapTraps => self.swap_traps(tables, pass, budget)?,
                Lower => {
                    certificate.is_ready = !self.lower(tables, pass, budget)?;
                    if certificate.is_ready { Improve } else { Lower }
                }
                Improve => {
                    self.is_improving = self.improve(tables, pass, budget)?;
                    self.improvements += 1;
                    let checks = !self.is_improving || self.improvements.is_power_of_two();
                    if checks { MarkRest } else { Improve }
                }
                MarkRest => Ends::mark_rest(tables, pass, budget).map(|()| TracePolicy)?,
                TracePolicy if Ends::trace_policy(tables, pass, budget)? => TracePolicy,
                TracePolicy => RequireRest,
                RequireRest if Ends::find_adrift(tables, pass, &mut fault.winner, budget)? => {
                    WalkToCause
                }
                RequireRest if self.is_improving => Improve,
                RequireRest if self.traps == Traps::OnTrial => SwapTraps,
                RequireRest => CopyValues,
                WalkToCause => {
                    fault.walk_to_cause(tables, pass, budget)?;
                    return Err(Error::Unbounded.into());
                }
                CopyValues => copy_values(tables, pass, budget).map(|()| Raise)?,
                Raise if self.raise(tables, pass, budget)? => Raise,
                Raise => MeasureGap,
                MeasureGap => return self.measure_gap(tables, pass, certificate, budget),
            };
        }
    }

    /// Starts the traps' trial, or ends it.
    fn swap_traps(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<Phase> {
        let others_can_move = self.ends.swap_left_out(tables, pass, budget)?;
        if self.traps == Traps::OnTrial {
            self.traps = Traps::Losing;
            return Ok(Phase::AssumeRest);
        }
        self.traps = Traps::OnTrial;
        // With only traps and goals, there is nothing to answer.
        Ok(if others_can_move { Phase::Improve } else { Phase::WalkToCause })
    }

    /// The pair that surely gives a state the most over the lower values, and that value. Pairs
    /// that may gain no more than `least_gain` are passed over.
    #[inline]
    fn surest(
        &mut self,
        Tables { model, values, .. }: &Tables<T>,
        state: usize,
        least_gain: T,
        scan: &mut Scan,
        budget: &mut Budget,
    ) -> Flow<Choice<T>> {
        let (pairs, own) = (model.own_pairs(state)?, *values.at(state)?);
        let bonus = if self.traps == Traps::OnTrial { T::from_f32(TRIAL_BONUS) } else { T::ZERO };
        while let Some(piece) = &scan.next_piece(model, &pairs, budget)? {
            self.sums.add(values, state, &piece.row)?;
            if !piece.ends_row {
                continue;
            }
            let reward = piece.row.reward + bonus * piece.row.reward.abs();
            let Some(outlook) = self.sums.take(own, reward, model.row_length(piece.pair))? else {
                continue;
            };
            if outlook.pays_for_ever() {
                self.fault.winner = Some(state as u32);
                return Err(Error::Unbounded.into());
            }
            if outlook.least_gain() > least_gain {
                self.best.consider(piece.pair, outlook.least());
            }
        }
        require(self.best.score < T::INFINITY, Error::NotFinite)?;
        Ok(self.best.take())
    }

    /// Lowers the guesses until each state that cannot rest has an action that strictly gains. They
    /// fall by a margin more than they must: the largest reward on the paths behind the guesses.
    #[inline(never)]
    fn lower(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let margin = self.ends.largest_reward.smaller(deepest());
        pass.each_state(budget, |state, scan, budget| {
            if rests(as_integers(tables.spare), state) || is_left_out(tables.values, state) {
                return Ok(false);
            }
            let surest = self.surest(tables, state, T::NEG_INFINITY, scan, budget)?;
            *tables.policy.at_mut(state)? = surest.pair;
            let own = tables.values.at_mut(state)?;
            if surest.score > *own {
                return Ok(false);
            }
            let lowered = (surest.score - margin).next_down();
            require(lowered.is_finite(), Error::NotFinite)?;
            *own = lowered;
            Ok(true)
        })
    }

    #[inline(never)]
    fn improve(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        pass.each_state(budget, |state, scan, budget| {
            if is_left_out(tables.values, state) {
                return Ok(false);
            }
            let surest = self.surest(tables, state, T::ZERO, scan, budget)?;
            let own = tables.values.at_mut(state)?;
            let gains = surest.score - *own > T::ROUNDOFF * tables.model.findings.reward_unit;
            if gains {
                (*own, *tables.policy.at_mut(state)?) = (surest.score, surest.pair);
            }
            Ok(gains)
        })
    }

    /// Raises the upper values until no action can gain.
    #[inline(never)]
    fn raise(
        &mut self,
        tables: &mut Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow<bool> {
        let Tables { model, spare: upper, .. } = tables;
        pass.each_state(budget, |state, scan, budget| {
            let own = *upper.at(state)?;
            let pairs = if is_left_out(upper, state) { 0..0 } else { model.own_pairs(state)? };
            while let Some(Piece { pair, row, ends_row }) =
                &scan.next_piece(model, &pairs, budget)?
            {
                self.sums.add(upper, state, row)?;
                if *ends_row
                    && let Some(outlook) =
                        self.sums.take(own, row.reward, model.row_length(*pair))?
                {
                    self.best
                        .consider(*pair, outlook.most(T::ROUNDOFF * model.findings.reward_unit));
                }
            }
            let most = self.best.take().score;
            *upper.at_mut(state)? = own.larger(most);
            Ok(most > own)
        })
    }

    #[inline(never)]
    fn measure_gap(
        &mut self,
        Tables { model, values, spare: upper, .. }: &mut Tables<T>,
        pass: &mut Pass,
        certificate: &mut Certificate<T>,
        budget: &mut Budget,
    ) -> Flow {
        pass.each_state(budget, |state, _, _| {
            if !is_left_out(values, state) {
                let (low, high) = (*values.at(state)?, *upper.at(state)?);
                let middle = Span { low, high }.centre();
                let error = sum_up(high, -middle).larger(sum_up(middle, -low));
                *values.at_mut(state)? = middle;
                self.largest_value = self.largest_value.larger(middle.abs());
                self.largest_error = self.largest_error.larger(error);
            }
            Ok(false)
        })?;
        certificate.bound = self.largest_error;
        let widest = T::from_f32(WIDEST_BOUND) * (self.largest_value + model.findings.reward_unit);
        require(certificate.bound <= certificate.tolerance.larger(widest), Error::NotConverged)?;
        Ok(certificate.require_tolerance()?)
    }
}

fn copy_values<T: Real>(tables: &mut Tables<T>, pass: &mut Pass, budget: &mut Budget) -> Flow {
    pass.each_state(budget, |state, _, _| {
        *tables.spare.at_mut(state)? = *tables.values.at(state)?;
        Ok(false)
    })?;
    Ok(())
}
