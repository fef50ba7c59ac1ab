//! Counts, with values that are kept up to date a little at a time.
//!
//! A cursor goes round the states, and backs each up in place, starting from the last plan's
//! values. One sweep a tick is enough, since one step changes the model little.

use super::TERMINAL;
use super::agent::{Habits, check_problem, solved_model};
use super::counts::{Counts, EXTRA_VALUES};
use crate::budget::Budget;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::mdp::Solver;
use crate::memory::{Arena, words_for};
use crate::snapshot::{self, Scalars};
use crate::{ALL_ACTIONS, Error, Progress, Real, Result, Word};

const DEFAULT_BUDGET: u32 = 4096;
/// A tick backs up the state that it acts in, the one that it leaves, and at least one more.
const BACKUPS_IN_A_TICK: u32 = 3;
/// So that halving a pair's counts always makes room.
const MOST_SUCCESSORS: u32 = 2048;
/// After this many horizons of sweeps with no news, what still moves is rounding.
const PATIENCE: f32 = 40.0;

/// The problem, for an agent that counts transitions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModelSettings<T = f32> {
    /// The number of states, below 2²⁰.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// The next states that are told apart for each pair, at most 2,048.
    pub successors: u32,
    /// In [0, 1).
    pub discount: T,
    /// A lower reward is refused. Default: 0.
    pub lowest_reward: T,
    /// A higher reward is refused. Default: 1.
    pub highest_reward: T,
    /// The work units in `act` and `observe` together: at least three backups of a state.
    /// Default: 0, which means 4,096, or three backups if that is more.
    pub budget: u32,
    /// The chance of a random action, for a cautious agent only. Default: 0.1.
    pub epsilon: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> ModelSettings<T> {
    /// The defaults for a problem.
    pub fn new(states: u32, actions: u32, successors: u32, discount: T) -> Self {
        Self {
            states,
            actions,
            successors,
            discount,
            lowest_reward: T::ZERO,
            highest_reward: T::ONE,
            budget: 0,
            epsilon: T::from_f32(0.1),
            seed: 0,
        }
    }
}

/// The range of rewards, and so of returns.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rewards<T> {
    pub lowest: T,
    pub highest: T,
}

impl<T: Real> Rewards<T> {
    /// Leaves room to multiply any return by any count.
    pub fn new(lowest: T, highest: T) -> Result<Self> {
        let headroom = T::power_of_two(64);
        require((lowest * headroom).is_finite(), Error::NotFinite)?;
        require((highest * headroom).is_finite(), Error::NotFinite)?;
        require(lowest <= highest, Error::BadArgument).map(|()| Self { lowest, highest })
    }

    fn check(&self, reward: T) -> Result<()> {
        require(reward.is_finite(), Error::NotFinite)?;
        require(self.lowest <= reward && reward <= self.highest, Error::BadArgument)
    }

    /// The worst return over a horizon, in an episode that may end after any step.
    pub fn worst(&self, horizon: T) -> T {
        self.lowest.smaller(self.lowest * horizon)
    }

    pub fn best(&self, horizon: T) -> T {
        self.highest.larger(self.highest * horizon)
    }

    pub fn magnitude(&self) -> T {
        self.lowest.abs().larger(self.highest.abs())
    }
}

/// How far planning has got.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sweep<T> {
    pub cursor: u32,
    /// The sweeps since the plan last had news.
    pub count: u32,
    /// Whether another sweep must follow this one.
    pub moved: bool,
    pub settled: bool,
    /// The lowest value so far in this sweep, or for an optimist, minus the highest.
    pub extreme: T,
}

impl<T: Real> Sweep<T> {
    const FIRST: Self =
        Self { cursor: 0, count: 0, moved: false, settled: false, extreme: T::INFINITY };
}

/// A state's values: this return, and 0 for the others.
fn only_return<T: Real, const N: usize>(value: T) -> [T; N] {
    core::array::from_fn(|index| if index == 0 { value } else { T::ZERO })
}

/// One way to value states from counts, with `N` numbers for each. The first is a return.
pub(super) trait Valuation<T, const N: usize> {
    /// The values of a state of which nothing is known.
    fn unknown(&self) -> [T; N];
    /// For each number, a magnitude beside which rounding is judged.
    fn scale(&self) -> [T; N];
    /// Whether samples that found no slot lead to the best state, and not the worst.
    fn is_optimistic(&self) -> bool;
    fn back_up(
        &self,
        counts: &Counts<T>,
        values: &[[T; N]],
        state: u32,
        allowed: Mask,
    ) -> Result<[T; N]>;
}

#[derive(Debug)]
pub(super) struct Replanner<'a, T, const N: usize> {
    pub counts: Counts<'a, T>,
    pub values: &'a mut [[T; N]],
    pub sweep: Sweep<T>,
    pub rewards: Rewards<T>,
    pub habits: Habits,
    /// 1/(1 − g).
    pub horizon: T,
    /// The work units in one state's backup.
    pub backup_work: u32,
    /// What is left of a tick's budget for sweeping.
    pub sweep_budget: u32,
}

impl<'a, T: Real, const N: usize> Replanner<'a, T, N> {
    /// The memory for one array of values.
    pub const fn value_words(states: usize) -> usize {
        words_for::<[T; N]>(states.saturating_add(EXTRA_VALUES))
    }

    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Counts::<T>::memory_words(states, actions, successors) + Self::value_words(states)
    }

    /// Also returns `extra_words` of the memory. The values are set by [`restart`](Self::restart).
    pub fn new(
        settings: &ModelSettings<T>,
        memory: &'a mut [Word],
        extra_words: usize,
    ) -> Result<(Self, Arena<'a>)> {
        let ModelSettings { states, actions, successors, discount, .. } = *settings;
        check_problem(states, actions, discount)?;
        require(discount < T::ONE && successors > 0, Error::BadArgument)?;
        Counts::<T>::count_limit(states)?;
        let least = actions
            .checked_mul(BACKUPS_IN_A_TICK * N as u32 * (successors.min(MOST_SUCCESSORS) + 1));
        let least = least.filter(|_| successors <= MOST_SUCCESSORS).ok_or(Error::TooLarge)?;
        let budget = if settings.budget == 0 { least.max(DEFAULT_BUDGET) } else { settings.budget };
        require(budget >= least, Error::BadArgument)?;
        let backup_work = least / BACKUPS_IN_A_TICK;
        let rewards = Rewards::new(settings.lowest_reward, settings.highest_reward)?;
        let habits = Habits::new(settings.seed, settings.epsilon)?;
        let needed = Self::memory_words(states as usize, actions as usize, successors as usize);
        let mut arena = Arena::with_words(memory, needed + extra_words)?;
        let replanner = Self {
            counts: Counts::new(states, actions, successors, &mut arena)?,
            values: arena.take(states as usize + EXTRA_VALUES)?,
            sweep: Sweep::FIRST,
            rewards,
            habits,
            horizon: T::ONE / (T::ONE - discount),
            backup_work,
            sweep_budget: budget - least + backup_work,
        };
        Ok((replanner, arena))
    }

    /// Throws the plan away, and keeps the counts.
    pub fn restart(&mut self, unknown: [T; N]) {
        self.values.fill(unknown);
        if let Some(end) = self.values.get_mut(self.counts.states as usize) {
            *end = [T::ZERO; N];
        }
        self.sweep = Sweep::FIRST;
        self.habits.note_change();
    }

    /// Copies a solved model into the counts, and its values into the plan.
    pub fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        let model = solved_model(solved, self.counts.states, self.counts.actions)?;
        require((1..=self.counts.limit()).contains(&visits), Error::BadArgument)?;
        for pair in (0..model.states() as usize).filter_map(|state| model.pairs_of(state)).flatten()
        {
            self.rewards.check(model.row(pair)?.reward)?;
        }
        for state in 0..model.states() {
            self.counts.copy_state(&model, state, visits)?;
            if self.counts.last_mask(state).is_some() {
                *self.values.at_mut(state as usize)? = only_return(solved.value(state)?);
            }
        }
        self.sweep = Sweep { moved: true, ..Sweep::FIRST };
        self.habits.note_change();
        Ok(())
    }

    /// Notes that the model has changed.
    pub fn unsettle(&mut self) {
        (self.sweep.moved, self.sweep.settled) = (true, false);
        self.habits.note_change();
    }

    /// Checks a state's mask, and unless frozen, remembers it for backups.
    pub fn arrive(&mut self, state: u32, allowed: u32) -> Result<Mask> {
        let mask = self.counts.mask(state, allowed)?;
        if !self.habits.frozen && self.counts.see(state, allowed)? {
            self.unsettle();
        }
        Ok(mask)
    }

    /// Checks a step, and unless frozen, counts it and returns the pair's visits.
    pub fn count(
        &mut self,
        (state, action): (u32, u32),
        reward: T,
        (next_state, next_allowed): (u32, u32),
    ) -> Result<Option<u32>> {
        self.counts.pair(state, action)?;
        self.rewards.check(reward)?;
        if next_state != TERMINAL {
            self.counts.mask(next_state, next_allowed)?;
        }
        if self.habits.frozen {
            return Ok(None);
        }
        // The first state of a logged episode comes with no mask.
        let is_new =
            self.counts.last_mask(state).is_none() && self.counts.see(state, ALL_ACTIONS)?;
        if self.counts.see(next_state, next_allowed)? || is_new {
            self.unsettle();
        }
        self.habits.note_change();
        self.counts.add(state, action, reward, next_state).map(Some)
    }

    /// The planning in one tick: the state just left, then as much of one sweep as fits.
    pub fn tick(&mut self, valuation: &impl Valuation<T, N>, left: u32) -> Result<()> {
        self.unsettle();
        self.sweep.count = 0;
        self.back_up(valuation, left)?;
        self.sweep_on(valuation, self.sweep_budget, Some(self.counts.states)).map(drop)
    }

    /// Sweeps until the values settle, the budget is spent, or `most_states` have been visited.
    pub fn sweep_on(
        &mut self,
        valuation: &impl Valuation<T, N>,
        budget: u32,
        mut most_states: Option<u32>,
    ) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        let sign = if valuation.is_optimistic() { -T::ONE } else { T::ONE };
        while !self.sweep.settled {
            let state = self.sweep.cursor;
            let is_seen = self.counts.last_mask(state).is_some();
            if most_states == Some(0) || !budget.spend(if is_seen { self.backup_work } else { 1 }) {
                return Ok(Progress::Pending);
            }
            most_states = most_states.map(|states| states - 1);
            self.habits.note_change();
            if let Some(value) = self.back_up(valuation, state)? {
                self.sweep.extreme = self.sweep.extreme.smaller(sign * value);
            }
            if self.advance() {
                let elsewhere = self.take_extreme(sign, valuation.unknown()[..].at(0).copied()?);
                self.store(valuation, self.counts.states + 1, elsewhere)?;
                self.sweep.count = self.sweep.count.saturating_add(1);
                let is_stuck = T::from_u32(self.sweep.count) > T::from_f32(PATIENCE) * self.horizon;
                self.sweep.settled = !core::mem::take(&mut self.sweep.moved) || is_stuck;
            }
        }
        Ok(Progress::Done)
    }

    /// Moves the cursor on, and says whether that ended a sweep.
    pub fn advance(&mut self) -> bool {
        self.sweep.cursor += 1;
        if self.sweep.cursor == self.counts.states {
            self.sweep.cursor = 0;
        }
        self.sweep.cursor == 0
    }

    /// What elsewhere is worth after a sweep: the worst or best of the places seen.
    pub fn take_extreme(&mut self, sign: T, if_none: T) -> [T; N] {
        let mut extreme = core::mem::replace(&mut self.sweep.extreme, T::INFINITY);
        if self.counts.has_seen_an_end() {
            extreme = extreme.smaller(T::ZERO);
        }
        only_return(if extreme.is_finite() { sign * extreme } else { if_none })
    }

    /// Returns the new return, if the state has been seen.
    fn back_up(&mut self, valuation: &impl Valuation<T, N>, state: u32) -> Result<Option<T>> {
        let Some(allowed) = self.counts.last_mask(state) else { return Ok(None) };
        let new = valuation.back_up(&self.counts, self.values, state, allowed)?;
        self.store(valuation, state, new).map(|()| new.first().copied())
    }

    fn store(&mut self, valuation: &impl Valuation<T, N>, place: u32, new: [T; N]) -> Result<()> {
        let tolerance = (T::from_u32(8) * T::ROUNDOFF).larger(T::from_f32(1e-12));
        let old = self.values.at_mut(place as usize)?;
        for ((old, new), scale) in old.iter_mut().zip(new).zip(valuation.scale()) {
            self.sweep.moved |= (new - *old).abs() > tolerance * (new.abs() + scale);
            *old = new;
        }
        Ok(())
    }
}

/// The parts of a snapshot. Scalars: the generator, the samples that found no slot, the agent's
/// steps, a hash of the settings that the plan is for, and the sweep. Arrays: the counts', then
/// the values, which a later release may discard.
impl<const N: usize> Replanner<'_, f32, N> {
    pub const ARRAYS: usize = Counts::ARRAYS + 1;

    pub fn shape(&self, last: u32) -> [u32; 4] {
        [self.counts.states, self.counts.actions, self.counts.successors, last]
    }

    pub fn scalars(&self, steps: u32, settings: u32) -> Scalars {
        let Sweep { cursor, count, moved, settled, extreme } = self.sweep;
        let (overflowed, flags) =
            (self.counts.overflowed, u32::from(moved) | u32::from(settled) << 1);
        let others = [overflowed, steps, settings, cursor, count, flags, extreme.to_bits()];
        snapshot::scalars_with(&self.habits.random, &others)
    }

    pub fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        let extreme = f32::from_bits(scalars[10]);
        scalars[7] < self.counts.states && (extreme == f32::INFINITY || is_return(extreme))
    }

    /// Returns the steps and the hash of the settings.
    pub fn restore(&mut self, scalars: &Scalars) -> (u32, u32) {
        let [_, _, _, _, overflowed, steps, settings, cursor, count, flags, extreme, ..] = *scalars;
        let (moved, settled) = (flags & 1 != 0, flags & 2 != 0);
        self.sweep = Sweep { cursor, count, moved, settled, extreme: f32::from_bits(extreme) };
        (self.counts.overflowed, self.habits.random) = (overflowed, snapshot::random_in(scalars));
        self.habits.note_change();
        (steps, settings)
    }

    pub fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            ..Counts::ARRAYS => self.counts.array(index),
            Counts::ARRAYS => snapshot::as_words(self.values),
            _ => None,
        }
    }

    pub fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            ..Counts::ARRAYS => self.counts.array_mut(index),
            _ => snapshot::as_words_mut(self.values),
        }
    }

    pub fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        let number = f32::from_bits(word);
        match array {
            0 => Rewards::new(number, number).is_ok(),
            1 => self.counts.accepts_tally(position, word, carry),
            2 => self.counts.accepts_mask(word),
            _ => is_return(number),
        }
    }
}

/// Whether a number can be multiplied by any count.
fn is_return(number: f32) -> bool {
    (number * (1 << 24) as f32).is_finite()
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;

    use super::*;

    /// Counts its backups, and never settles.
    struct Counter(Cell<u32>);

    impl Valuation<f32, 1> for Counter {
        fn unknown(&self) -> [f32; 1] {
            [0.0]
        }

        fn scale(&self) -> [f32; 1] {
            [1.0]
        }

        fn is_optimistic(&self) -> bool {
            false
        }

        fn back_up(&self, _: &Counts<f32>, _: &[[f32; 1]], _: u32, _: Mask) -> Result<[f32; 1]> {
            self.0.set(self.0.get() + 1);
            Ok([self.0.get() as f32])
        }
    }

    #[test]
    fn a_tick_fills_its_budget_and_never_exceeds_it() {
        // A backup is 2 × (3 + 1) units, and `act` has one of the tick's.
        for budget in 24..200 {
            let (settings, mut memory) =
                (ModelSettings { budget, ..ModelSettings::new(30, 2, 3, 0.9) }, [0; 200]);
            let (mut planner, _) = Replanner::new(&settings, &mut memory, 0).unwrap();
            (0..30).for_each(|state| assert!(planner.arrive(state, ALL_ACTIONS).is_ok()));
            for state in 0..30 {
                let counter = Counter(Cell::new(0));
                planner.tick(&counter, state).unwrap();
                assert_eq!(counter.0.get() + 1, budget / 8);
            }
        }
    }
}
