//! Counts, with values that are kept up to date a little at a time.
//!
//! A cursor goes round the states, and backs each up in place, starting from the last plan's
//! values. One sweep a tick is enough, since one step changes the model little. Other settings or
//! rewards change it at a stroke; the plan is then behind, and nobody acts on it until it catches up.

use core::iter::zip;

use super::backup::{
    self, Backup, ESTIMATE, EXTRA_VALUES, STATE_WORK, Valuation, mask_work, merge,
};
use super::counts::{Counts, most_known};
use super::masks::Masks;
use super::settings::{ModelSettings, Rewards};
use crate::agents::TERMINAL;
use crate::agents::agent::check_problem;
use crate::agents::choice::{Choice, Fallback};
use crate::agents::habits::{Exploration, Habits};
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Budget;
use crate::{ALL_ACTIONS, Decision, Error, Progress, Real, Reason, Result, UNLIMITED, Word};

const DEFAULT_BUDGET: u32 = 4096;
/// A tick backs up the state that it acts in, the one that it leaves, and at least one more.
const BACKUPS_IN_A_TICK: u32 = 3;
/// So that halving a pair's counts always makes room.
const MOST_SUCCESSORS: u32 = 2048;
/// After this many horizons of sweeps with no news, what still moves is rounding.
const PATIENCE: f32 = 40.0;
/// After this many horizons of sweeps, e⁻¹² of an earlier plan is left.
const CATCHING_UP: f32 = 12.0;
/// What a call with no budget spends to catch up: so many sweeps, or units if that is more. The
/// sweeps are enough at a discount of 0.95.
const SWEEPS_AT_ONCE: u32 = 256;
const UNITS_AT_ONCE: u32 = 1 << 20;
/// A reward is noisy if it strays from its mean by this share of the unit of rewards.
const NOISE: f32 = 0.125;

/// How far planning has got.
#[derive(Clone, Copy, Debug)]
pub(in crate::agents) struct Sweep<T, const N: usize> {
    pub cursor: u32,
    /// The sweeps since the plan last had news.
    pub count: u32,
    /// The sweeps until the plan has caught up, unless it settles sooner.
    pub owed: u32,
    /// Whether another sweep must follow this one.
    pub moved: bool,
    pub settled: bool,
    /// The lowest values so far in this sweep, with the signs of [`Valuation::elsewhere`].
    pub extremes: [T; N],
}

impl<T: Real, const N: usize> Sweep<T, N> {
    const FIRST: Self = Self {
        cursor: 0,
        count: 0,
        owed: 0,
        moved: true,
        settled: false,
        extremes: [T::INFINITY; N],
    };
}

type Forgetting<'a, T, const N: usize> = fn(&mut Replanner<'a, T, N>, u32) -> Result<()>;

#[derive(Debug)]
pub(in crate::agents) struct Replanner<'a, T, const N: usize> {
    pub counts: Counts<'a, T>,
    pub(super) masks: Masks<'a>,
    pub values: &'a mut [[T; N]],
    /// Further arrays of values, for an agent that plans in rounds.
    pub rounds: &'a mut [[T; N]],
    pub sweep: Sweep<T, N>,
    pub(super) backup: Backup<T, N>,
    /// How many of the numbers a sweep writes.
    pub(super) columns: usize,
    pub stated: Rewards<T>,
    /// The lowest and the highest reward seen.
    pub(super) seen: [T; 2],
    pub habits: Habits,
    /// The steps counted, up to `u32::MAX`.
    pub steps: u32,
    /// The visits at which a state's counts are halved, or `u32::MAX`.
    memory: u32,
    /// A pointer, so that firmware links forgetting only if it asks for it.
    forget_if_due: Option<Forgetting<'a, T, N>>,
    pub discount: T,
    /// 1/(1 − g).
    pub horizon: T,
    /// The work units in one state's backup.
    backup_work: u32,
    /// What is left of a tick's budget after two backups.
    spare_work: u32,
}

impl<'a, T: Real, const N: usize> Replanner<'a, T, N> {
    /// The memory for so many arrays of values.
    pub const fn value_words(states: usize, arrays: usize) -> usize {
        words_for::<[T; N]>(states.saturating_add(EXTRA_VALUES).saturating_mul(arrays))
    }

    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Counts::<T>::memory_words(states, actions, successors)
            + Masks::memory_words(states, actions)
            + Self::value_words(states, 1)
    }

    /// With so many further arrays of values.
    pub fn new<V: Valuation<T, N>>(
        settings: &ModelSettings<T>,
        rounds: usize,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let ModelSettings { states, actions, successors, discount, .. } = *settings;
        check_problem(states, actions, discount)?;
        require(discount < T::ONE && successors > 0, Error::BadArgument)?;
        most_known(states)?;
        let least = actions
            .checked_mul(BACKUPS_IN_A_TICK * V::UNITS * (successors.min(MOST_SUCCESSORS) + 1));
        let least = least.filter(|_| successors <= MOST_SUCCESSORS).ok_or(Error::TooLarge)?;
        let budget = if settings.budget == 0 { least.max(DEFAULT_BUDGET) } else { settings.budget };
        require(budget >= least, Error::BadArgument)?;
        let backup_work = least / BACKUPS_IN_A_TICK + STATE_WORK;
        let stated = Rewards::stated(settings.lowest_reward, settings.highest_reward)?;
        let habits = Habits::new(settings.seed, Exploration::new(settings.epsilon)?);
        let needed = Self::memory_words(states as usize, actions as usize, successors as usize);
        let mut arena =
            Arena::with_words(memory, needed + Self::value_words(states as usize, rounds))?;
        let entries = states as usize + EXTRA_VALUES;
        Ok(Self {
            counts: Counts::new((states, actions, successors), &mut arena)?,
            masks: Masks::new(states, actions, &mut arena)?,
            values: arena.take(entries)?,
            rounds: arena.take(entries * rounds)?,
            sweep: Sweep::FIRST,
            backup: Backup::NEW,
            columns: N,
            stated,
            seen: [T::INFINITY, T::NEG_INFINITY],
            habits,
            steps: 0,
            memory: u32::MAX,
            forget_if_due: None,
            discount,
            horizon: T::ONE / (T::ONE - discount),
            backup_work,
            spare_work: budget.saturating_sub(2 * backup_work),
        })
    }

    fn seen(&self) -> Rewards<T> {
        Rewards { lowest: self.seen[0], highest: self.seen[1] }
    }

    pub(super) fn note_reward(&mut self, reward: T) {
        let Rewards { lowest, highest } = self.seen().including(reward);
        self.seen = [lowest, highest];
    }

    /// The rewards that have been stated or seen.
    pub fn rewards(&self) -> Rewards<T> {
        self.seen().joined(self.stated)
    }

    /// Remembers about so many visits to each state, or with 0, all that a count can hold.
    pub fn set_memory(&mut self, visits: u32) -> Result<()> {
        require(visits == 0 || visits / 2 >= self.counts.actions, Error::BadArgument)?;
        self.memory = if visits == 0 { u32::MAX } else { visits };
        self.forget_if_due = (visits > 0).then_some(Self::forget_if_due);
        Ok(())
    }

    /// Checks a state and its mask.
    pub fn mask(&self, state: u32, allowed: u32) -> Result<Mask> {
        require(state < self.counts.states, Error::OutOfRange)?;
        Mask::new(allowed, self.counts.actions)
    }

    /// A pair's values and visits.
    pub fn look_up(
        &self,
        valuation: &impl Valuation<T, N>,
        (state, action): (u32, u32),
    ) -> Result<([T; N], u32)> {
        let pair = self.counts.pair(state, action)?;
        let future = backup::future(&pair, self.counts.successors, self.values)?;
        Ok((valuation.pair(&pair, future)?, pair.visits()))
    }

    /// An action, with one of its values.
    pub fn choice(
        &self,
        valuation: &impl Valuation<T, N>,
        pair: (u32, u32),
        column: usize,
    ) -> Result<Choice<T>> {
        let (values, visits) = self.look_up(valuation, pair)?;
        Ok(Choice { action: pair.1, value: *values.at(column)?, visits })
    }

    /// Overrules a checked fallback on the evidence of the estimates, unless they are behind.
    pub fn settle(
        &mut self,
        valuation: &impl Valuation<T, N>,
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
        self.backup.restart();
        self.habits.note_change();
    }

    /// Notes that the model has changed a little.
    pub fn unsettle(&mut self) {
        (self.sweep.moved, self.sweep.settled) = (true, false);
        self.note_change();
    }

    /// Drops the plan, which was for another problem. With nothing learned, none is needed.
    pub fn fall_behind(&mut self) {
        let owed = (T::from_f32(CATCHING_UP) * self.horizon).to_i32() as u32;
        self.values.fill([T::ZERO; N]);
        self.start_sweeping(if self.seen[0] <= self.seen[1] { owed } else { 0 });
    }

    pub(super) fn start_sweeping(&mut self, owed: u32) {
        self.sweep = Sweep { owed, ..Sweep::FIRST };
        self.note_change();
        self.habits.note_new_generation();
    }

    pub fn is_behind(&self) -> bool {
        self.sweep.owed > 0
    }

    /// The work with which a call that has no budget of its own catches up.
    pub fn budget_at_once(&self) -> u32 {
        let sweep = self.backup_work.saturating_mul(self.counts.states);
        sweep.saturating_mul(SWEEPS_AT_ONCE).clamp(UNITS_AT_ONCE, UNLIMITED - 1)
    }

    /// The share of a tick's budget for sweeping. It covers the next backup, whatever its masks.
    pub fn sweep_budget(&self) -> u32 {
        let masks = self.masks.told_apart(self.sweep.cursor);
        self.spare_work.max(self.backup_work + self.counts.actions * mask_work(masks))
    }

    /// The share of a tick's budget with which `act` catches up.
    pub fn budget_in_act(&self) -> u32 {
        if self.habits.is_frozen() { self.sweep_budget() } else { self.backup_work }
    }

    /// Unless frozen, counts a mask that a checked state has. `place` may be the end of an episode.
    pub fn arrive(
        &mut self,
        valuation: &impl Valuation<T, N>,
        place: u32,
        mask: u32,
    ) -> Result<()> {
        if self.habits.is_frozen() {
            return Ok(());
        }
        if !self.masks.is_seen(place) && place < self.counts.states {
            *self.values.at_mut(place as usize)? = valuation.unknown();
        }
        self.note_change();
        if self.masks.count(place, mask, self.memory, self.habits.scrambled())? {
            self.unsettle();
        }
        Ok(())
    }

    /// Checks a step, and unless frozen, counts it and returns the pair's visits.
    pub fn count(
        &mut self,
        valuation: &impl Valuation<T, N>,
        (state, action): (u32, u32),
        reward: T,
        (next_state, next_allowed): (u32, u32),
    ) -> Result<Option<u32>> {
        let index = self.counts.index(state, action)?;
        self.stated.check(reward)?;
        let (next, next_mask) = match next_state {
            TERMINAL => (self.counts.states, 1),
            _ => (next_state, self.mask(next_state, next_allowed)?.bits()),
        };
        if self.habits.is_frozen() {
            return Ok(None);
        }
        // The first state of a logged episode comes with no mask.
        if !self.masks.is_seen(state) {
            *self.values.at_mut(state as usize)? = valuation.unknown();
            self.masks.set(state, self.mask(state, ALL_ACTIONS)?.bits(), 0)?;
        }
        self.arrive(valuation, next, next_mask)?;
        self.forget_if_due.map_or(Ok(()), |forget| forget(self, state))?;
        self.note_reward(reward);
        self.steps = self.steps.saturating_add(1);
        self.habits.note_chooser(action, self.steps);
        let (noise, dither) = (T::from_f32(NOISE) * self.seen().unit(), self.habits.scrambled());
        self.counts.change(index, &mut |record| record.add((reward, noise), next, dither))?;
        Ok(Some(self.counts.pair_at(index)?.visits()))
    }

    /// Time passes for a state as it is visited, so one that is rare loses nothing.
    fn forget_if_due(&mut self, state: u32) -> Result<()> {
        let first = self.counts.index(state, 0)?;
        let (pairs, mut visits) = (first..first + self.counts.actions as usize, 0_u32);
        for index in pairs.clone() {
            visits = visits.saturating_add(self.counts.pair_at(index)?.visits());
        }
        if visits >= self.memory {
            let mut dither = self.habits.scrambled();
            for index in pairs {
                self.counts.change(index, &mut |record| record.fade(&mut dither).map(|()| 0))?;
            }
            self.unsettle();
        }
        Ok(())
    }

    /// The planning in one tick: the state just left, then as much of one sweep as fits.
    pub fn tick(&mut self, valuation: &impl Valuation<T, N>, left: u32) -> Result<()> {
        self.unsettle();
        self.sweep.count = 0;
        if let Some(new) = self.back_up(valuation, left, None, &mut Budget::new(UNLIMITED))? {
            self.store(valuation, left, new)?;
        }
        let mut budget = Budget::new(self.sweep_budget());
        for _ in 0..self.counts.states {
            // The next step would undo half a backup.
            let is_short =
                self.masks.is_seen(self.sweep.cursor) && budget.left() < self.backup_work;
            if self.sweep.settled || is_short || !self.sweep_state(valuation, &mut budget)? {
                break;
            }
        }
        Ok(())
    }

    /// Sweeps until the values settle or the budget is spent.
    pub fn run(&mut self, valuation: &impl Valuation<T, N>, budget: u32) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        while !self.sweep.settled {
            if !self.sweep_state(valuation, &mut budget)? {
                return Ok(Progress::Pending);
            }
        }
        Ok(Progress::Done)
    }

    /// Backs up the state under the cursor, and says whether the budget was enough.
    fn sweep_state(
        &mut self,
        valuation: &impl Valuation<T, N>,
        budget: &mut Budget,
    ) -> Result<bool> {
        let state = self.sweep.cursor;
        let Some(new) = self.back_up(valuation, state, None, budget)? else { return Ok(false) };
        self.store(valuation, state, new)?;
        if let Some(elsewhere) = self.advance(valuation, new) {
            self.store(valuation, self.counts.states + 1, elsewhere)?;
            let sweep = &mut self.sweep;
            sweep.count = sweep.count.saturating_add(1);
            let is_stuck = T::from_u32(sweep.count) > T::from_f32(PATIENCE) * self.horizon;
            sweep.settled = !core::mem::take(&mut sweep.moved) || is_stuck;
            sweep.owed = if sweep.settled { 0 } else { sweep.owed.saturating_sub(1) };
        }
        Ok(true)
    }

    /// A state's values, from the agent's own or from one array of the `rounds`. `None` if the
    /// budget ran out first.
    pub fn back_up(
        &mut self,
        valuation: &impl Valuation<T, N>,
        state: u32,
        round: Option<usize>,
        budget: &mut Budget,
    ) -> Result<Option<[T; N]>> {
        let entries = self.values.len();
        let values = match round {
            Some(array) => self.rounds.at(array * entries..)?.at(..entries)?,
            None => self.values,
        };
        self.backup.resume((&self.counts, &self.masks, values), valuation, state, budget)
    }

    /// Moves the cursor on from a state with these values. If that ends a sweep, it gives what
    /// elsewhere is now worth.
    pub fn advance(&mut self, valuation: &impl Valuation<T, N>, new: [T; N]) -> Option<[T; N]> {
        let (sweep, signs) = (&mut self.sweep, valuation.elsewhere());
        self.habits.note_change();
        if self.masks.is_seen(sweep.cursor) {
            sweep.extremes = merge(sweep.extremes, merge(signs, new, T::mul), T::smaller);
        }
        sweep.cursor += 1;
        if sweep.cursor < self.counts.states {
            return None;
        }
        sweep.cursor = 0;
        let end = if self.masks.is_seen(self.counts.states) { T::ZERO } else { T::INFINITY };
        let extremes = core::mem::replace(&mut sweep.extremes, [T::INFINITY; N]);
        Some(merge(extremes, signs, |extreme, sign| match extreme.smaller(end) {
            extreme if extreme.is_finite() => sign * extreme,
            _ => T::ZERO,
        }))
    }

    /// Writes one of the agent's own values.
    fn store(&mut self, valuation: &impl Valuation<T, N>, place: u32, new: [T; N]) -> Result<()> {
        let tolerance = (T::from_u32(8) * T::ROUNDOFF).larger(T::from_f32(1e-12));
        let old = self.values.at_mut(place as usize)?;
        let scales = valuation.scale();
        for (old, (&new, &scale)) in zip(old, zip(&new, &scales)).take(self.columns) {
            self.sweep.moved |= (new - *old).abs() > tolerance * (new.abs() + scale);
            *old = new;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;

    use super::*;
    use crate::agents::counting::Pair;

    /// Counts its backups, and never settles.
    struct Counter(Cell<u32>);

    impl Valuation<f32, 1> for Counter {
        const UNITS: u32 = 1;

        fn unknown(&self) -> [f32; 1] {
            [0.0]
        }

        fn solved(&self, value: f32) -> [f32; 1] {
            [value]
        }

        fn floor(&self) -> [f32; 1] {
            [0.0]
        }

        fn scale(&self) -> [f32; 1] {
            [1.0]
        }

        fn elsewhere(&self) -> [f32; 1] {
            [1.0]
        }

        fn pair(&self, _: &Pair<f32>, future: [f32; 1]) -> Result<[f32; 1]> {
            Ok(future)
        }

        fn state(&self, _: [f32; 1]) -> [f32; 1] {
            self.0.set(self.0.get() + 1);
            [self.0.get() as f32]
        }
    }

    #[test]
    fn a_tick_fills_its_budget_and_never_exceeds_it() {
        // A backup is 2 × (3 + 1) + 2 units, and `act` has one of the tick's.
        for budget in 24..200 {
            let (settings, mut memory) =
                (ModelSettings { budget, ..ModelSettings::new(30, 2, 3, 0.9) }, [0; 400]);
            let mut planner = Replanner::new::<Counter>(&settings, 0, &mut memory).unwrap();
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
        let mut planner = Replanner::new::<Counter>(&settings, 0, &mut memory).unwrap();
        let counter = Counter(Cell::new(0));
        (1..=8).for_each(|mask| planner.arrive(&counter, 0, mask).unwrap());
        planner.tick(&counter, 0).unwrap();
        assert_eq!(planner.sweep.cursor, 1);
    }
}
