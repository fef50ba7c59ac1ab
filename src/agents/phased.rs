//! Phased Q-learning (Kearns and Singh 1999), from a simulator that can start in any state.
//!
//! Each phase draws m fresh successors of every pair, and sets Q to the mean of r + g·V(s′), with
//! the previous phase's V. After L phases the bias is g^L times the first error, so L is about
//! 5/(1 − g). The m needed grows only as the logarithm of the number of states.

use core::ops::Range;

use rand_core::Rng;

use super::agent::check_problem;
use super::choice::Choice;
use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::lookahead::keys::next_key;
use crate::lookahead::sampler::Sample;
use crate::lookahead::simulator::Simulator;
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::snapshot::{self, Contents, Identity, Kind, SCALARS, Scalars, Snapshot};
use crate::work::budget::Budget;
use crate::{ALL_ACTIONS, Decision, Error, Progress, Random, Real, Reason, Result, Seeded, Word};

/// The work units in a call to the simulator's `step`.
const STEP_WORK: u32 = 3;
/// The actions that one work unit compares.
const ACTIONS_IN_A_UNIT: u32 = 8;

/// The problem, and how many samples to spend on it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PhasedSettings<T = f32> {
    /// The number of states.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// In [0, 1].
    pub discount: T,
    /// m: samples of each pair in each phase. Default: 32.
    pub samples: u32,
    /// L. Default: 5/(1 − discount), and at most 1,000.
    pub phases: u32,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> PhasedSettings<T> {
    /// The defaults for a problem.
    pub fn new(states: u32, actions: u32, discount: T) -> Self {
        let phases =
            (T::from_u32(5) / (T::ONE - discount) + T::HALF).to_i32().clamp(1, 1000) as u32;
        Self { states, actions, discount, samples: 32, phases, seed: 0 }
    }
}

/// Where the sampling has got to.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    phase: u32,
    state: u32,
    action: u32,
    sample: u32,
}

/// Learns a table of action values from a [`Simulator`] whose state is a `u32`, in native byte
/// order. It learns only in [`run`](Self::run).
#[derive(Debug)]
pub struct PhasedQ<'a, T = f32, G = Seeded> {
    every_action: Mask,
    discount: T,
    masks: &'a [u32],
    table: &'a mut [T],
    values: &'a mut [T],
    next_values: &'a mut [T],
    samples: u32,
    phases: u32,
    cursor: Cursor,
    /// Of the current pair's samples, with what rounding has left out of it (Kahan 1965).
    sum: T,
    carry: T,
    /// Of the last sample.
    key: u64,
    generator: Option<G>,
    revision: u32,
}

impl<'a, T: Real> PhasedQ<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        words_for::<T>(states.saturating_mul(actions)) + 2 * words_for::<T>(states)
    }

    /// `masks` has each state's allowed actions, with 0 for a terminal state, or is empty if all
    /// are allowed everywhere.
    pub fn new(
        settings: &PhasedSettings<T>,
        masks: &'a [u32],
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let PhasedSettings { states, actions, discount, samples, phases, seed } = *settings;
        let every_action = check_problem(states, actions, discount)?;
        let states = states as usize;
        require(samples > 0 && phases > 0, Error::BadArgument)?;
        require(masks.is_empty() || masks.len() == states, Error::BadArgument)?;
        for &mask in masks.iter().filter(|&&mask| mask != 0) {
            every_action.restrict(mask)?;
        }
        let mut arena = Arena::with_words(memory, Self::memory_words(states, actions as usize))?;
        Ok(Self {
            every_action,
            discount,
            masks,
            table: arena.take(states * actions as usize)?,
            values: arena.take(states)?,
            next_values: arena.take(states)?,
            samples,
            phases,
            cursor: Cursor::default(),
            sum: T::ZERO,
            carry: T::ZERO,
            key: seed,
            generator: None,
            revision: 0,
        })
    }

    /// Seeds each sample, and each retry of one, with a draw from your own
    /// [generator](super#your-own-generator).
    pub fn with_generator<G: Rng>(self, generator: G) -> PhasedQ<'a, T, G> {
        let Self { every_action, discount, masks, table, values, next_values, .. } = self;
        let Self { samples, phases, cursor, sum, carry, key, revision, .. } = self;
        let generator = Some(generator);
        PhasedQ {
            every_action,
            discount,
            masks,
            table,
            values,
            next_values,
            samples,
            phases,
            cursor,
            sum,
            carry,
            key,
            generator,
            revision,
        }
    }
}

impl<T: Real, G: Rng> PhasedQ<'_, T, G> {
    /// `None` in a terminal state.
    fn allowed(&self, state: u32) -> Option<Mask> {
        let bits = self.masks.get(state as usize).copied().unwrap_or(ALL_ACTIONS);
        self.every_action.restrict(bits).ok()
    }

    fn place(&self, state: u32, action: u32) -> Result<usize> {
        self.values.at(state as usize)?;
        require(action < self.every_action.actions(), Error::OutOfRange)?;
        Ok(state as usize * self.every_action.actions() as usize + action as usize)
    }

    /// Goes on learning. A call to the simulator's `step` costs 3 units. After an error from the
    /// simulator, calling again retries the same sample.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        while self.cursor.phase < self.phases {
            let Cursor { state, action, .. } = self.cursor;
            let allowed = self.allowed(state);
            let action = allowed.and_then(|mask| mask.at_or_after(action));
            let closing = 1 + self.every_action.actions() / ACTIONS_IN_A_UNIT;
            if !budget.spend(if action.is_some() { STEP_WORK } else { closing }) {
                return Ok(Progress::Pending);
            }
            match action {
                Some(action) => self.sample(simulator, state, action)?,
                None => self.finish_state(state, allowed)?,
            }
            self.revision = self.revision.wrapping_add(1);
        }
        Ok(Progress::Done)
    }

    fn sample(&mut self, simulator: &mut impl Simulator<T>, state: u32, action: u32) -> Result<()> {
        let key = self.generator.as_mut().map_or_else(|| next_key(self.key, 0), Rng::next_u64);
        // A simulator's state is aligned like a word.
        let mut word: Word = bytemuck::cast([state, 0]);
        let [bytes, _]: &mut [[u8; 4]; 2] = bytemuck::cast_mut(&mut word);
        let step =
            Sample::new(simulator.step(bytes, action, &mut Random::new(key))?, self.every_action)?;
        let mut sampled = step.reward;
        if step.allowed != 0 {
            let next = u32::from_ne_bytes(*bytes);
            sampled += self.discount * *self.values.at(next as usize)?;
        }
        let due = sampled + self.carry;
        let sum = self.sum + due;
        let carry = due - (sum - self.sum);
        require(carry.is_finite(), Error::NotFinite)?;
        (self.key, self.sum, self.carry) = (key, sum, carry);
        self.cursor = Cursor { action, sample: self.cursor.sample + 1, ..self.cursor };
        if self.cursor.sample >= self.samples {
            *self.table.at_mut(self.place(state, action)?)? =
                self.sum / T::from_u32(self.cursor.sample);
            (self.sum, self.carry) = (T::ZERO, T::ZERO);
            (self.cursor.action, self.cursor.sample) = (action + 1, 0);
        }
        Ok(())
    }

    fn finish_state(&mut self, state: u32, allowed: Option<Mask>) -> Result<()> {
        let row =
            self.table.at(self.place(state, 0)?..)?.at(..self.every_action.actions() as usize)?;
        let value = allowed.map_or(T::ZERO, |mask| {
            mask.select(row).fold(T::NEG_INFINITY, |best, &value| best.larger(value))
        });
        *self.next_values.at_mut(state as usize)? = value;
        self.cursor = Cursor { phase: self.cursor.phase, state: state + 1, action: 0, sample: 0 };
        if self.cursor.state as usize == self.values.len() {
            core::mem::swap(&mut self.values, &mut self.next_values);
            self.cursor = Cursor { phase: self.cursor.phase + 1, ..Cursor::default() };
        }
        Ok(())
    }

    /// The best of the `allowed` actions so far, among those that the state's own mask allows.
    pub fn act(&self, state: u32, allowed: u32) -> Result<Decision<T>> {
        self.place(state, 0)?;
        let own = self.allowed(state).or_refuse(Error::NoAction)?;
        let visits = self.samples.saturating_mul(self.cursor.phase);
        let estimate = |action| Ok(Choice { action, value: self.value(state, action)?, visits });
        Ok(Choice::best(own.restrict(allowed)?, 0, estimate)?.because(Reason::Exploiting))
    }

    /// The estimated return after an action.
    pub fn value(&self, state: u32, action: u32) -> Result<T> {
        self.table.at(self.place(state, action)?).copied()
    }

    /// Sets the value that a state has when the next pair is sampled. Starting every state from
    /// a solved model's value saves phases.
    pub fn warm_start(&mut self, state: u32, value: T) -> Result<()> {
        require(value.is_finite(), Error::NotFinite)?;
        *self.values.at_mut(state as usize)? = value;
        self.revision = self.revision.wrapping_add(1);
        Ok(())
    }
}

impl<G> Snapshot for PhasedQ<'_, f32, G> {}

/// Scalars: the key, the cursor, the sum and its carry. Arrays: the table, and the two phases' values.
impl<G> Contents for PhasedQ<'_, f32, G> {
    fn identity(&self) -> Identity {
        let shape =
            [self.values.len() as u32, self.every_action.actions(), self.discount.to_bits(), 0];
        Identity { kind: Kind::PhasedQ, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.revision
    }

    /// Values of later phases only bring the cursor's nearer to the end.
    fn record(&self, _: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, 1))
    }

    fn scalars(&self) -> Scalars {
        let (Cursor { phase, state, action, sample }, mut scalars) = (self.cursor, [0; SCALARS]);
        let (low, high) = (self.key as u32, (self.key >> 32) as u32);
        let [sum, carry] = [self.sum, self.carry].map(f32::to_bits);
        kernels::copy(&mut scalars, &[low, high, phase, state, action, sample, sum, carry]);
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        snapshot::as_words([&*self.table, &*self.values, &*self.next_values].get(index)?)
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        let arrays = [&mut *self.table, &mut *self.values, &mut *self.next_values];
        snapshot::as_words_mut(arrays.into_iter().nth(index)?)
    }

    fn accepts_scalars(&self, &[_, _, _, state, action, sample, sum, carry, ..]: &Scalars) -> bool {
        let in_range =
            (state as usize) < self.values.len() && action <= self.every_action.actions();
        in_range && sample < u32::MAX && snapshot::is_finite(sum) && snapshot::is_finite(carry)
    }

    fn accepts(&self, _: usize, _: usize, word: u32, _: &mut u32) -> bool {
        snapshot::is_finite(word)
    }

    fn restore(&mut self, &[low, high, phase, state, action, sample, sum, carry, ..]: &Scalars) {
        self.key = u64::from(high) << 32 | u64::from(low);
        self.cursor = Cursor { phase, state, action, sample };
        [self.sum, self.carry] = [sum, carry].map(f32::from_bits);
        self.revision = self.revision.wrapping_add(1);
    }

    fn forget(&mut self) {
        for array in [&mut *self.table, &mut *self.values, &mut *self.next_values] {
            array.fill(0.0);
        }
        self.restore(&[0; SCALARS]);
    }
}
