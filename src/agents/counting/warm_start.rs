//! Counts that stand for a solved model.

use super::counts::Record;
use super::model::Model;
use super::replanner::Replanner;
use super::valuation::Valuation;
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
    /// What each pair is to have.
    visits: u32,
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

    /// Sets a record from one of the model's pairs, and returns the visits that found no slot. The
    /// likeliest next states get the slots.
    fn copy(&self, pair: usize, mut record: Record) -> Result<u32> {
        let row = self.model.row(pair)?;
        let whole = row.outcomes().fold(T::ZERO, |sum, (_, chance)| sum + chance);
        let total = T::from_u32(record.start(row.reward, self.visits));
        // Rounding the running sum, and not each chance, keeps the total.
        let (mut reached, mut counted, mut lost) = (T::ZERO, 0, 0);
        for (next, chance) in row.outcomes() {
            reached += chance;
            let due = (reached / whole * total + T::HALF).to_i32() as u32;
            if due > counted {
                let count = due - counted;
                lost += record.tally(self.place(next), count, |other| other < count)?;
                counted = due;
            }
        }
        Ok(lost)
    }

    /// Refuses counts under which the state's best action is worth less than it is, or any is worth
    /// more than that. Then the plan that they lead to is as good as the solved one.
    fn check(
        &self,
        state: u32,
        Model { counts, stated, .. }: &mut Model<T>,
        horizon: T,
    ) -> Result<()> {
        let (mut best, mut best_counted, mut size) = (T::NEG_INFINITY, T::ZERO, T::ZERO);
        let mut most_counted = T::NEG_INFINITY;
        for pair in self.pairs_of(state) {
            let row = self.model.row(pair)?;
            stated.check(row.reward)?;
            let (mut whole, mut future, mut future_size) = (T::ZERO, T::ZERO, T::ZERO);
            for (next, chance) in row.outcomes() {
                let term = chance * self.value(self.place(next))?;
                (whole, future, future_size) =
                    (whole + chance, future + term, future_size + term.abs());
            }
            self.copy(pair, counts.record(counts.pairs())?)?;
            let spare = counts.pair(counts.pairs())?;
            let (mut sum, mut elsewhere) = (T::ZERO, spare.total());
            for (place, count) in spare.successors(0, usize::MAX) {
                (sum, elsewhere) =
                    (sum + T::from_u32(count) * self.value(place)?, elsewhere - count);
            }
            let counted = (sum + T::from_u32(elsewhere) * self.worst) / T::from_u32(spare.total());
            let [exact, counted] =
                [future / whole, counted].map(|next| row.reward + self.model.discount() * next);
            most_counted = most_counted.larger(counted);
            if exact > best {
                (best, best_counted, size) = (exact, counted, row.reward.abs() + future_size);
            }
        }
        let slack = size * (T::from_f32(TOLERANCE) / horizon + T::from_u32(32) * T::ROUNDOFF);
        require(best_counted >= best - slack && most_counted <= best + slack, Error::Full)
    }
}

/// Copies a solved model into the counts, and its values into the plan.
pub fn warm_start<T: Real, V: Valuation<T>>(
    planner: &mut Replanner<T, V>,
    valuation: &V,
    solver: &Solver<T>,
    visits: u32,
) -> Result<()> {
    let Replanner { model, plan, .. } = planner;
    let mdp = solved_model(solver, (model.counts.states, model.counts.actions))?;
    require((1..=model.counts.limit()).contains(&visits), Error::BadArgument)?;
    let mut solved = Solved { solver, model: mdp, visits, worst: T::INFINITY };
    for state in 0..mdp.states() {
        solved.worst = solved.worst.smaller(solver.value(state)?);
    }
    let checked = (0..mdp.states()).try_for_each(|state| solved.check(state, model, plan.horizon));
    // The checks wrote to the spare record, which is in a snapshot, and a refusal must change nothing.
    model.counts.record(model.counts.pairs())?.start(T::ZERO, 0);
    checked?;
    for state in 0..mdp.states() {
        let mut allowed = 0;
        for pair in solved.pairs_of(state) {
            let row = mdp.row(pair)?;
            model.change::<V>(model.counts.index(state, row.action)?, |record| {
                solved.copy(pair, record)
            })?;
            model.note_reward(row.reward);
            allowed |= 1 << row.action.min(31);
        }
        // A state with no actions is known only as the end.
        model.masks.set(solved.place(state as usize), allowed.max(1), visits)?;
        *plan.values.at_mut(state as usize)? = valuation.solved(solver.value(state)?);
    }
    *plan.values.last_mut().ok_or(Error::OutOfRange)? = valuation.solved(solved.worst);
    planner.habits.note_warm_start();
    planner.start_sweeping(0);
    Ok(())
}
