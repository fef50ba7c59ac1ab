//! A model and its plan, kept in step within a tick's budget.
//!
//! One sweep a tick is enough, since one step changes the model little. Other settings or rewards
//! change it at a stroke; the plan is then *behind*, and nobody acts on it until it catches up.

use super::backup::{STATE_WORK, mask_work};
use super::counts::{Counts, MOST_STATES};
use super::masks::{Masks, Mixture};
use super::model::Model;
use super::plan::{Plan, Sweep};
use super::settings::{ModelSettings, Rewards};
use super::valuation::{ESTIMATE, Entry, Valuation};
use crate::agents::agent::{TERMINAL, check_problem};
use crate::agents::choice::{Choice, Fallback};
use crate::agents::habits::Habits;
use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Decision, Error, Progress, Real, Reason, Result, UNLIMITED, Word};

const DEFAULT_BUDGET: u32 = 4096;
/// A tick backs up the state that it acts in, the one that it leaves, and at least one more.
const BACKUPS_IN_A_TICK: u32 = 3;
/// So that halving a pair's counts always makes room.
const MOST_SUCCESSORS: u32 = 2048;
/// After this many horizons of sweeps, e⁻¹² of an earlier plan is left.
const CATCHING_UP: f32 = 12.0;
/// What a call with no budget spends to catch up: so many sweeps, or units if that is more. The
/// sweeps are enough at a discount of 0.95.
const SWEEPS_AT_ONCE: u32 = 256;
const UNITS_AT_ONCE: u32 = 1 << 20;

/// [`Model::forget`], as a pointer so that firmware links it only if it asks for forgetting.
type Forget<'a, T> = fn(&mut Model<'a, T>, u32, u32, u32) -> Result<bool>;

#[derive(Debug)]
pub struct Replanner<'a, T: Real, V: Valuation<T>> {
    pub model: Model<'a, T>,
    pub plan: Plan<'a, T, V>,
    pub habits: Habits,
    pub discount: T,
    /// The visits at which a state's counts are halved, or `u32::MAX`.
    memory: u32,
    forget: Option<Forget<'a, T>>,
    /// The work units in one state's backup.
    backup_work: u32,
    /// What is left of a tick's budget after two backups.
    spare_work: u32,
}

impl<'a, T: Real, V: Valuation<T>> Replanner<'a, T, V> {
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        words_for::<u32>(Counts::<T>::words(states, actions, successors))
            + words_for::<u32>(Masks::words(states, actions))
            + Plan::<T, V>::memory_words(states, 1)
    }

    /// With so many further arrays of values.
    #[inline]
    pub fn new(settings: &ModelSettings<T>, rounds: usize, memory: &'a mut [Word]) -> Result<Self> {
        let ModelSettings { states, actions, successors, discount, .. } = *settings;
        check_problem(states, actions, discount)?;
        require(discount < T::ONE && successors > 0, Error::BadArgument)?;
        require(states <= MOST_STATES && successors <= MOST_SUCCESSORS, Error::TooLarge)?;
        let least = actions.checked_mul(BACKUPS_IN_A_TICK * V::UNITS * (successors + 1));
        let least = least.or_refuse(Error::TooLarge)?;
        let budget = if settings.budget == 0 { least.max(DEFAULT_BUDGET) } else { settings.budget };
        require(budget >= least, Error::BadArgument)?;
        let backup_work = actions * V::UNITS * (successors + 1) + STATE_WORK;
        let stated = Rewards::stated(settings.lowest_reward, settings.highest_reward)?;
        let habits = Habits::new(settings.seed, settings.epsilon)?;
        let needed = Self::memory_words(states as usize, actions as usize, successors as usize)
            + Plan::<T, V>::memory_words(states as usize, rounds);
        let mut arena = Arena::with_words(memory, needed)?;
        Ok(Self {
            model: Model::new(settings, stated, &mut arena)?,
            plan: Plan::new(states, rounds, discount, &mut arena)?,
            habits,
            discount,
            memory: u32::MAX,
            forget: None,
            backup_work,
            spare_work: budget.saturating_sub(2 * backup_work),
        })
    }

    /// Remembers about so many visits to each state, or with 0, all that a count can hold.
    pub fn set_memory(&mut self, visits: u32) -> Result<()> {
        require(visits == 0 || visits / 2 >= self.model.counts.actions, Error::BadArgument)?;
        self.memory = if visits == 0 { u32::MAX } else { visits };
        self.forget = (visits > 0).then_some(Model::forget::<V>);
        Ok(())
    }

    /// An action, with one of its values.
    pub fn choice(&self, valuation: &V, pair: (u32, u32), column: usize) -> Result<Choice<T>> {
        let (values, visits) = self.plan.look_up(&self.model, valuation, pair)?;
        Ok(Choice { action: pair.1, value: *values.as_ref().at(column)?, visits })
    }

    /// Overrules a checked fallback on the evidence of the estimates, unless they are behind.
    pub fn settle(
        &mut self,
        valuation: &V,
        state: u32,
        allowed: Mask,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        self.arrive(valuation, state, allowed.bits())?;
        let estimate = |action| self.choice(valuation, (state, action), ESTIMATE);
        match self.is_behind() {
            true => Ok(estimate(fallback.action)?.because(Reason::Deferring)),
            false => fallback.settle(allowed, estimate),
        }
    }

    fn note_change(&mut self) {
        self.plan.backup.restart();
        self.habits.note_change();
    }

    /// Notes that the model has changed a little.
    #[inline(never)]
    pub fn unsettle(&mut self) {
        (self.plan.sweep.moved, self.plan.sweep.settled) = (true, false);
        self.note_change();
    }

    /// Drops the plan, which was for another problem. With nothing learned, none is needed.
    pub fn fall_behind(&mut self) {
        trace!("agent: the plan is for another problem, and is dropped");
        let owed = (T::from_f32(CATCHING_UP) * self.plan.horizon).to_i32() as u32;
        self.plan.values.fill(Entry::all(T::ZERO));
        self.start_sweeping(if self.model.seen().is_empty() { 0 } else { owed });
    }

    pub(super) fn start_sweeping(&mut self, owed: u32) {
        self.plan.sweep = Sweep::first(owed);
        self.note_change();
        self.habits.note_new_generation();
    }

    pub fn is_behind(&self) -> bool {
        self.plan.sweep.owed > 0
    }

    /// The work with which a call that has no budget of its own catches up.
    pub fn budget_at_once(&self) -> u32 {
        let sweep = self.backup_work.saturating_mul(self.model.counts.states);
        sweep.saturating_mul(SWEEPS_AT_ONCE).clamp(UNITS_AT_ONCE, UNLIMITED - 1)
    }

    /// The share of a tick's budget for sweeping. It covers the next backup, whatever its masks.
    #[inline(never)]
    pub fn sweep_budget(&self) -> u32 {
        let mut mixture = Mixture::new();
        self.model.masks.read(self.plan.sweep.cursor, &mut mixture);
        self.spare_work.max(self.backup_work + self.model.counts.actions * mask_work(mixture.len()))
    }

    /// The share of a tick's budget with which `act` catches up.
    pub fn budget_in_act(&self) -> u32 {
        if self.habits.is_frozen { self.sweep_budget() } else { self.backup_work }
    }

    /// Unless frozen, counts a mask that a checked state has.
    pub fn arrive(&mut self, valuation: &V, state: u32, mask: u32) -> Result<()> {
        if self.habits.is_frozen {
            return Ok(());
        }
        if !self.model.masks.is_seen(state) {
            *self.plan.values.at_mut(state as usize)? = valuation.unknown();
        }
        self.count_mask(state, mask)
    }

    /// `place` is a state, or the end of an episode.
    fn count_mask(&mut self, place: u32, mask: u32) -> Result<()> {
        self.note_change();
        if self.model.masks.count(place, mask, self.memory, self.habits.scrambled())? {
            self.unsettle();
        }
        Ok(())
    }

    /// Checks a step, and unless frozen, counts it. Says whether it did. `unknown` gives the
    /// values that a new state starts with.
    pub fn count(
        &mut self,
        unknown: impl Fn(&Self) -> V::Entry,
        (state, action): (u32, u32),
        reward: T,
        (next_state, next_allowed): (u32, u32),
    ) -> Result<bool> {
        let model = &self.model;
        let index = model.counts.index(state, action)?;
        model.stated.check(reward)?;
        let (next, next_mask) = match next_state {
            TERMINAL => (model.counts.states, 1),
            _ => (next_state, model.mask(next_state, next_allowed)?.bits()),
        };
        if self.habits.is_frozen {
            return Ok(false);
        }
        for place in [state, next] {
            if place < self.model.counts.states && !self.model.masks.is_seen(place) {
                *self.plan.values.at_mut(place as usize)? = unknown(self);
            }
        }
        // The first state of a logged episode comes with no mask.
        if !self.model.masks.is_seen(state) {
            self.model.masks.set(state, self.model.every_action.bits(), 0)?;
        }
        self.count_mask(next, next_mask)?;
        if let Some(forget) = self.forget
            && forget(&mut self.model, state, self.memory, self.habits.scrambled())?
        {
            trace!("agent: the counts of state {=u32} are halved", state);
            self.unsettle();
        }
        self.model.count::<V>(index, reward, next, self.habits.scrambled())?;
        self.habits.note_chooser(action, self.model.steps);
        Ok(true)
    }

    /// The planning in one tick: the state just left, then as much of one sweep as fits.
    pub fn tick(&mut self, valuation: &V, left: u32) -> Result<()> {
        self.unsettle();
        self.plan.sweep.count = 0;
        progress(self.plan.back_up(&self.model, valuation, left, &mut Budget::new(UNLIMITED)))?;
        let mut budget = Budget::new(self.sweep_budget());
        for _ in 0..self.model.counts.states {
            // Half a backup would be wasted, since the next step changes the counts.
            let Sweep { cursor, settled, .. } = self.plan.sweep;
            let is_short = budget.left() < self.backup_work && self.model.masks.is_seen(cursor);
            if settled
                || is_short
                || progress(self.step(valuation, &mut budget))? == Progress::Pending
            {
                break;
            }
        }
        Ok(())
    }

    /// Sweeps until the values settle.
    pub fn run(&mut self, valuation: &V, budget: &mut Budget) -> Flow {
        while !self.plan.sweep.settled {
            self.step(valuation, budget)?;
        }
        Ok(())
    }

    fn step(&mut self, valuation: &V, budget: &mut Budget) -> Flow {
        self.plan.step(&self.model, valuation, budget).map(|()| self.habits.note_change())
    }
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;

    use super::*;
    use crate::agents::counting::counts::Pair;

    /// Counts its backups, and never settles.
    struct Counter(Cell<u32>);

    impl Valuation<f32> for Counter {
        type Entry = [f32; 2];
        const UNITS: u32 = 1;
        const TAKES_CENSUS: bool = false;

        fn unknown(&self) -> [f32; 2] {
            [0.0; 2]
        }

        fn solved(&self, value: f32) -> [f32; 2] {
            [value; 2]
        }

        fn floor(&self) -> [f32; 2] {
            [0.0; 2]
        }

        fn scale(&self) -> [f32; 2] {
            [1.0; 2]
        }

        fn elsewhere(&self) -> [f32; 2] {
            [1.0; 2]
        }

        fn pair(&self, _: &Pair<f32>, future: [f32; 2]) -> Result<[f32; 2]> {
            Ok(future)
        }

        fn state(&self, _: [f32; 2]) -> [f32; 2] {
            self.0.set(self.0.get() + 1);
            [self.0.get() as f32; 2]
        }
    }

    #[test]
    fn a_tick_fills_its_budget_and_never_exceeds_it() {
        // A backup is 2 × (3 + 1) + 2 units, and `act` has one of the tick's.
        for budget in 24..200 {
            let (settings, mut memory) =
                (ModelSettings { budget, ..ModelSettings::new(30, 2, 3, 0.9) }, [0; 400]);
            let mut planner = Replanner::new(&settings, 0, &mut memory).unwrap();
            let counter = Counter(Cell::new(0));
            (0..30).for_each(|state| planner.arrive(&counter, state, 3).unwrap());
            for state in 0..30 {
                counter.0.set(0);
                planner.tick(&counter, state).unwrap();
                assert_eq!(counter.0.get() + 1, (budget / 10).max(BACKUPS_IN_A_TICK));
            }
        }
    }

    #[test]
    fn the_least_budget_ends_a_backup_of_a_state_with_many_masks() {
        let (settings, mut memory) =
            (ModelSettings { budget: 24, ..ModelSettings::new(3, 4, 1, 0.9) }, [0; 100]);
        let mut planner = Replanner::new(&settings, 0, &mut memory).unwrap();
        let counter = Counter(Cell::new(0));
        (1..=8).for_each(|mask| planner.arrive(&counter, 0, mask).unwrap());
        planner.tick(&counter, 0).unwrap();
        assert_eq!(planner.plan.sweep.cursor, 1);
    }
}
