//! Counts that stand for a solved model.

use super::backup::Valuation;
use super::counts::Sums;
use super::replanner::Replanner;
use crate::agents::agent::solved_model;
use crate::error::{At, require};
use crate::mdp::{MdpView, Solver};
use crate::{Error, Real, Result};

/// The share of a return that may be lost by turning chances into counts.
const TOLERANCE: f32 = 1e-3;

/// A solved model, as the counts see it.
struct Solved<'a, 'b, T> {
    solver: &'a Solver<'b, T>,
    model: MdpView<'b, T>,
    /// What elsewhere is worth.
    worst: T,
}

impl<T: Real> Solved<'_, '_, T> {
    fn pairs_of(&self, state: u32) -> core::ops::Range<usize> {
        self.model.pairs_of(state as usize).unwrap_or_default()
    }

    /// A state with no actions is the end of an episode.
    fn place(&self, state: usize) -> u32 {
        if self.pairs_of(state as u32).is_empty() { self.model.states() } else { state as u32 }
    }

    fn value(&self, place: u32) -> Result<T> {
        if place == self.model.states() { Ok(T::ZERO) } else { self.solver.value(place) }
    }
}

impl<T: Real, const N: usize> Replanner<'_, T, N> {
    /// Copies a solved model into the counts, and its values into the plan.
    pub fn warm_start(
        &mut self,
        valuation: &impl Valuation<T, N>,
        solver: &Solver<T>,
        visits: u32,
    ) -> Result<()> {
        let model = solved_model(solver, self.counts.states, self.counts.actions)?;
        require((1..=self.counts.limit()).contains(&visits), Error::BadArgument)?;
        let mut solved = Solved { solver, model, worst: T::INFINITY };
        for state in 0..model.states() {
            solved.worst = solved.worst.smaller(solver.value(state)?);
        }
        let checked = (0..model.states()).try_for_each(|s| self.check_state(&solved, s, visits));
        // The spare record is part of a snapshot, and a refusal changes nothing.
        self.counts.change(self.counts.pairs(), &mut |spare| Ok(spare.start(T::ZERO, 0)))?;
        checked?;
        for state in 0..model.states() {
            let mut allowed = 0;
            for pair in solved.pairs_of(state) {
                let row = model.row(pair)?;
                self.copy_pair(&solved, pair, self.counts.index(state, row.action)?, visits)?;
                self.note_reward(row.reward);
                allowed |= 1 << row.action.min(31);
            }
            // A state with no actions is known only as the end.
            self.masks.set(solved.place(state as usize), allowed.max(1), visits)?;
            *self.values.at_mut(state as usize)? = valuation.solved(solver.value(state)?);
        }
        *self.values.last_mut().ok_or(Error::OutOfRange)? = valuation.solved(solved.worst);
        self.habits.note_warm_start();
        self.start_sweeping(0);
        Ok(())
    }

    /// Refuses counts under which the state's best action is worth less than it is, or any is worth
    /// more than that. Then the plan that they lead to is as good as the solved one.
    fn check_state(&mut self, solved: &Solved<T>, state: u32, visits: u32) -> Result<()> {
        let (mut best, mut best_counted, mut size) = (T::NEG_INFINITY, T::ZERO, T::ZERO);
        let (mut most_counted, discount) = (T::NEG_INFINITY, solved.model.discount());
        for pair in solved.pairs_of(state) {
            let row = solved.model.row(pair)?;
            self.stated.check(row.reward)?;
            let (mut whole, mut future, mut future_size) = (T::ZERO, T::ZERO, T::ZERO);
            for (next, chance) in row.outcomes() {
                let term = chance * solved.value(solved.place(next))?;
                (whole, future, future_size) =
                    (whole + chance, future + term, future_size + term.abs());
            }
            self.copy_pair(solved, pair, self.counts.pairs(), visits)?;
            let (spare, mut sums) = (self.counts.pair_at(self.counts.pairs())?, Sums::ZERO);
            let slots = 0..self.counts.successors as usize;
            spare.sum(slots, |place| solved.value(place).map(|value| [value]), &mut sums)?;
            let [counted] = spare.mean(sums, &[solved.worst]);
            let [exact, counted] =
                [future / whole, counted].map(|next| row.reward + discount * next);
            most_counted = most_counted.larger(counted);
            if exact > best {
                (best, best_counted, size) = (exact, counted, row.reward.abs() + future_size);
            }
        }
        let slack = size * (T::from_f32(TOLERANCE) / self.horizon + T::from_u32(32) * T::ROUNDOFF);
        require(best_counted >= best - slack && most_counted <= best + slack, Error::Full)
    }

    /// Sets one record from one of the model's pairs. The likeliest next states get the slots.
    fn copy_pair(
        &mut self,
        solved: &Solved<T>,
        pair: usize,
        index: usize,
        visits: u32,
    ) -> Result<()> {
        let row = solved.model.row(pair)?;
        let whole = row.outcomes().fold(T::ZERO, |sum, (_, chance)| sum + chance);
        self.counts.change(index, &mut |record| {
            let total = T::from_u32(record.start(row.reward, visits));
            // Rounding the running sum, and not each chance, keeps the total.
            let (mut reached, mut counted, mut lost) = (T::ZERO, 0, 0);
            for (next, chance) in row.outcomes() {
                reached += chance;
                let due = (reached / whole * total + T::HALF).to_i32() as u32;
                if due > counted {
                    let count = due - counted;
                    lost += record.tally(solved.place(next), count, |other| other < count)?;
                    counted = due;
                }
            }
            Ok(lost)
        })
    }
}
