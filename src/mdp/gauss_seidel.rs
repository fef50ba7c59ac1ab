//! In-place (Gauss–Seidel) sweeps, ordered back from the goals.
//!
//! A *goal* is a state that no action leaves, so its value is known at once. The others are
//! sorted by their distance to a goal and start from a pessimistic value, so that one sweep
//! carries news along a whole path. The changes of such a sweep prove nothing; value iteration's
//! next sweep gives the certificate.
//!
//! The sort is a counting sort. It borrows the spare table for the distances, and the guess, which
//! is made afterwards, for its counts.

use core::mem::replace;

use super::bellman::Survey;
use super::kernel::Kernel;
use super::pass::Scan;
use super::sweep::{Sweeper, Tables, as_integers, open_if_large, pays_for_whole};
use crate::error::{At, OrRefuse};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

/// In-place sweeps before the first certificate. Later rounds double the run's length.
const FIRST_ROUND: u32 = 32;

#[derive(Clone, Copy, Debug)]
enum Phase {
    FindGoals,
    MeasureDistances,
    CountDistances,
    /// With the number of states that are nearer than the distance reached.
    AccumulateCounts(u32),
    PlaceStates,
    GuessValues,
    /// With the sweeps made in this round.
    Sweep(u32),
    CopyValues,
    /// What is left is rounding, and plain sweeps have less of it.
    Settled,
}

#[derive(Debug)]
pub(super) struct GaussSeidel<'a, T> {
    /// The states, nearest to a goal first.
    order: &'a mut [u32],
    phase: Phase,
    is_warm: bool,
    survey: Survey<T>,
    /// The lowest of the states' best rewards. Every state can earn that for ever.
    sure_reward: T,
    has_come_nearer: bool,
}

impl<'a, T: Real> GaussSeidel<'a, T> {
    pub fn new(order: &'a mut [u32]) -> Self {
        Self {
            order,
            phase: Phase::FindGoals,
            is_warm: false,
            survey: Survey::NEW,
            sure_reward: T::INFINITY,
            has_come_nearer: false,
        }
    }

    pub fn restart(&mut self, is_warm: bool) {
        *self = Self { is_warm, ..Self::new(core::mem::take(&mut self.order)) };
    }

    /// Makes a round of sweeps over the sweeper's guess.
    pub fn run(&mut self, sweeper: &mut Sweeper<T>, wanted_width: T, budget: &mut Budget) -> Flow {
        loop {
            self.phase = match self.phase {
                Phase::FindGoals => self.find_goals(sweeper, budget)?,
                Phase::MeasureDistances => self.measure_distances(sweeper, budget)?,
                Phase::CountDistances => count_distances(sweeper, budget)?,
                Phase::AccumulateCounts(nearer) => accumulate_count(sweeper, nearer, budget)?,
                Phase::PlaceStates => self.place_states(sweeper, budget)?,
                Phase::GuessValues => self.guess_values(sweeper, budget)?,
                Phase::CopyValues => copy_values(sweeper, budget)?,
                Phase::Sweep(made) => {
                    self.sweep(sweeper, budget)?;
                    sweeper.read = sweeper.written;
                    let change = sweeper.residuals.magnitude();
                    let is_settled =
                        change <= wanted_width.larger(T::HALF * sweeper.noise()(T::ZERO));
                    sweeper.recentres = is_settled;
                    sweeper.turn();
                    if is_settled || made + 1 >= FIRST_ROUND.max(sweeper.pass.finished / 2) {
                        self.phase = if is_settled { Phase::Settled } else { Phase::CopyValues };
                        return Ok(());
                    }
                    Phase::Sweep(made + 1)
                }
                Phase::Settled => return Ok(()),
            };
        }
    }

    fn find_goals(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
        let (model, distances) = (&sweeper.tables.model, as_integers(sweeper.tables.spare));
        let counts = as_integers(sweeper.guess);
        sweeper.pass.each_state(budget, |state, scan, budget| {
            let survey = self.survey.of(model, state, scan, budget)?;
            self.sure_reward = self.sure_reward.smaller(survey.best_reward_or_zero());
            *distances.at_mut(state)? = if survey.can_leave { model.states() - 1 } else { 0 };
            *counts.at_mut(state)? = 0;
            Ok(false)
        })?;
        Ok(Phase::MeasureDistances)
    }

    /// A pass of Bellman–Ford, which unlike a search back from the goals needs no predecessors.
    fn measure_distances(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
        let (model, distances) = (&sweeper.tables.model, as_integers(sweeper.tables.spare));
        let has_changed = sweeper.pass.each_state(budget, |state, scan, budget| {
            let successors = model.successors_of(state)?;
            scan.each_range(successors.len(), budget, |range| {
                let mut distance = *distances.at(state)?;
                for &next in successors.at(range)? {
                    distance = distance.min(*distances.at(next as usize)? + 1);
                }
                self.has_come_nearer |= distance < replace(distances.at_mut(state)?, distance);
                Ok(())
            })?;
            Ok(replace(&mut self.has_come_nearer, false))
        })?;
        Ok(if has_changed { Phase::MeasureDistances } else { Phase::CountDistances })
    }

    fn place_states(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
        let (distances, places) = (as_integers(sweeper.tables.spare), as_integers(sweeper.guess));
        sweeper.pass.each_state(budget, |state, _, _| {
            let place = places.at_mut(*distances.at(state)? as usize)?;
            *self.order.at_mut(*place as usize)? = state as u32;
            *place += 1;
            Ok(false)
        })?;
        Ok(Phase::GuessValues)
    }

    fn guess_values(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
        let Tables { model, values, spare, .. } = &mut sweeper.tables;
        let (distances, pessimistic) = (as_integers(spare), self.sure_reward / model.stopping);
        sweeper.pass.each_state(budget, |state, scan, budget| {
            *sweeper.guess.at_mut(state)? = match *distances.at(state)? {
                0 => {
                    self.survey.of(model, state, scan, budget)?.best_reward_or_zero()
                        / model.stopping
                }
                _ if self.is_warm => *values.at(state)?,
                _ => pessimistic,
            };
            Ok(false)
        })?;
        Ok(Phase::Sweep(0))
    }

    /// Backs up each state in order, from the newest values.
    fn sweep(&self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow {
        let Sweeper { tables: Tables { model, .. }, guess, pass, backup, .. } = sweeper;
        let kernel = Kernel::new(model);
        let (mut changes, mut written, mut done) = (sweeper.residuals, sweeper.written, pass.done);
        for &state in self.order.at(done as usize..)? {
            let (state, scan) = (state as usize, &mut pass.scan);
            let work = || kernel.model.state_work(state);
            let choice =
                if !scan.is_open && (budget.is_unlimited() || pays_for_whole(budget, work())) {
                    kernel.best(guess, state).or_refuse(Error::DamagedImage)?
                } else {
                    (sweeper.residuals, sweeper.written, pass.done) = (changes, written, done);
                    open_if_large(scan, work())?;
                    let pairs = model.own_pairs(state)?;
                    let choice = backup.best_of(model, (guess, state), pairs, scan, budget)?;
                    *scan = Scan::default();
                    choice
                };
            let value = guess.at_mut(state)?;
            let change = choice.score - kernel.model.stopping * *value;
            *value += change;
            changes.include(change);
            written.include(*value);
            done += 1;
        }
        (sweeper.residuals, sweeper.written, sweeper.has_guess) = (changes, written, true);
        Ok(sweeper.pass.end()?)
    }
}

fn count_distances<T: Real>(sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
    let (distances, counts) = (as_integers(sweeper.tables.spare), as_integers(sweeper.guess));
    sweeper.pass.each_state(budget, |state, _, _| {
        *counts.at_mut(*distances.at(state)? as usize)? += 1;
        Ok(false)
    })?;
    Ok(Phase::AccumulateCounts(0))
}

/// Turns the next count into the place where its distance starts.
fn accumulate_count<T: Real>(
    sweeper: &mut Sweeper<T>,
    nearer: u32,
    budget: &mut Budget,
) -> Flow<Phase> {
    if nearer == sweeper.tables.model.states() {
        sweeper.pass.done = 0;
        return Ok(Phase::PlaceStates);
    }
    budget.pay(2)?;
    let count = replace(as_integers(sweeper.guess).at_mut(sweeper.pass.done as usize)?, nearer);
    sweeper.pass.done += 1;
    Ok(Phase::AccumulateCounts(nearer + count))
}

fn copy_values<T: Real>(sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
    sweeper.pass.each_state(budget, |state, _, _| {
        *sweeper.guess.at_mut(state)? = *sweeper.tables.values.at(state)?;
        Ok(false)
    })?;
    Ok(Phase::Sweep(0))
}
