//! A planner's calls to its simulator: checked, counted and priced.

use super::keys::stream;
use super::simulator::{Outcome, Simulator};
use crate::decision::Mask;
use crate::error::require;
use crate::{ALL_ACTIONS, Error, Random, Real, Result, Word};

/// The words of a state that one work unit copies, and that one hashes.
const COPIED_WORDS: usize = 24;
const HASHED_WORDS: usize = 4;

/// One step.
pub(crate) struct Sample<T> {
    pub reward: T,
    /// The bits of the next state's mask, or 0 if it is terminal.
    pub allowed: u32,
    pub observation: u32,
}

impl<T> Sample<T> {
    /// Refuses an empty mask.
    #[inline]
    pub fn new(Outcome { reward, allowed, observation }: Outcome<T>, every: Mask) -> Result<Self> {
        let allowed = allowed.map_or(Ok(0), |bits| every.restrict(bits).map(Mask::bits))?;
        Ok(Self { reward, allowed, observation })
    }
}

#[derive(Debug)]
pub(super) struct Sampler<T> {
    pub state_bytes: usize,
    pub every_action: Mask,
    pub discount: T,
    /// The calls to `step`.
    pub calls: u64,
    /// What the simulator draws from.
    pub random: Random,
    /// The first word of that generator when it was seeded, which any draw changes.
    undrawn: u32,
    /// Whether a draw from an earlier stream was noticed.
    was_random: bool,
}

impl<T: Real> Sampler<T> {
    pub fn new(state_bytes: usize, actions: u32, discount: T) -> Result<Self> {
        require(state_bytes > 0 && actions > 0 && discount.is_probability(), Error::BadArgument)?;
        Ok(Self {
            state_bytes,
            every_action: Mask::new(ALL_ACTIONS, actions)?,
            discount,
            calls: 0,
            random: Random { state: [0; 4] },
            undrawn: 0,
            was_random: false,
        })
    }

    /// The work units in a call to `step`, with room to add a planner's own.
    pub fn step_work(&self, simulator: &impl Simulator<T>) -> u32 {
        simulator.work().clamp(1, u32::MAX / 4)
    }

    /// The further work units in copying a state.
    pub fn copy_work(&self) -> u32 {
        (self.state_bytes / (COPIED_WORDS * size_of::<Word>())) as u32
    }

    /// The further work units in hashing a state.
    pub fn hash_work(&self) -> u32 {
        (self.state_bytes / (HASHED_WORDS * size_of::<Word>())) as u32
    }

    /// The work units in a step of a rollout, which may draw one of up to 32 bits of a mask.
    pub fn rollout_work(&self, simulator: &impl Simulator<T>) -> u32 {
        self.step_work(simulator) + 1 + u32::from(self.every_action.actions() > 8)
    }

    /// The bytes of the state at the start of `words`.
    pub fn bytes<'a>(&self, words: &'a mut [Word]) -> &'a mut [u8] {
        let bytes: &mut [u8] = bytemuck::try_cast_slice_mut(words).unwrap_or_default();
        let count = self.state_bytes.min(bytes.len());
        bytes.split_at_mut(count).0
    }

    /// Starts the random numbers of a key.
    #[inline(never)]
    pub fn seed(&mut self, key: u64) {
        (self.was_random, self.random) = (self.is_random(), stream(key));
        self.undrawn = self.random.state[0];
    }

    /// Whether the simulator has ever been seen to draw a random number.
    pub fn is_random(&self) -> bool {
        self.was_random || self.random.state[0] != self.undrawn
    }

    /// Takes an action in `state`.
    #[inline(never)]
    pub fn step(
        &mut self,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
        action: u32,
    ) -> Result<Sample<T>> {
        self.calls += 1;
        let outcome = simulator.step(self.bytes(state), action, &mut self.random)?;
        require(outcome.reward.is_finite(), Error::NotFinite)?;
        Sample::new(outcome, self.every_action)
    }

    /// The simulator's value of a state that is not terminal.
    #[inline(never)]
    pub fn leaf_value(
        &mut self,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
    ) -> Result<T> {
        let value = simulator.leaf_value(self.bytes(state), &mut self.random)?;
        require(value.is_finite(), Error::NotFinite).map(|()| value)
    }

    /// Draws what the controller cannot see of a copy of the root's state.
    pub fn sample_hidden(
        &mut self,
        simulator: &mut impl Simulator<T>,
        root: &mut [Word],
    ) -> Result<()> {
        simulator.sample_hidden(self.bytes(root), &mut self.random)
    }

    /// The rollout policy's choice, if there is such a policy.
    pub fn policy_action(
        &mut self,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
        allowed: Mask,
    ) -> Result<Option<u32>> {
        let action =
            simulator.rollout_action(self.bytes(state), allowed.bits(), &mut self.random)?;
        action.map_or(Ok(()), |action| allowed.require(action)).map(|()| action)
    }
}
