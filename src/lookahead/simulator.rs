//! A generative model, and the checks and rollouts that planners wrap round it.

use crate::decision::Mask;
use crate::error::require;
use crate::{ALL_ACTIONS, Error, Random, Real, Result, Word};

/// The observation of a step that reports none.
pub(super) const NO_OBSERVATION: u32 = u32::MAX;
/// The words of a state that one work unit copies, and that one hashes.
const COPIED_WORDS: usize = 24;
const HASHED_WORDS: usize = 4;

/// What one step brought.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Outcome<T = f32> {
    pub(crate) reward: T,
    allowed: Option<u32>,
    observation: u32,
}

impl<T> Outcome<T> {
    /// A step to a state where every action is allowed.
    pub fn new(reward: T) -> Self {
        Self::allowing(reward, ALL_ACTIONS)
    }

    /// A step to a state with this mask of allowed actions, which must not be empty.
    pub fn allowing(reward: T, allowed: u32) -> Self {
        Self { reward, allowed: Some(allowed), observation: NO_OBSERVATION }
    }

    /// A step after which nothing more is earned.
    pub fn terminal(reward: T) -> Self {
        Self { reward, allowed: None, observation: NO_OBSERVATION }
    }

    /// The same step, with a code below `u32::MAX` for all that the controller sees of it.
    ///
    /// Once a simulator has reported one, a planner's choices below the root depend only on the
    /// actions, observations and masks before them. A step that reports none then shows nothing.
    #[must_use]
    pub fn observing(self, observation: u32) -> Self {
        Self { observation, ..self }
    }
}

/// A generative model. States are aligned to 8 bytes, and are copied as bytes. Draw all randomness
/// from `random`: that is how a planner gives different actions the same luck.
pub trait Simulator<T: Real = f32> {
    /// Takes an allowed action, and changes `state` into a sample of what follows.
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome<T>>;

    /// Estimates the return from a state where the search ends. Default: 0.
    fn leaf_value(&mut self, _state: &[u8], _random: &mut Random) -> Result<T> {
        Ok(T::ZERO)
    }

    /// The rollout policy. Default: `None`, any allowed action with equal chance.
    fn rollout_action(
        &mut self,
        _state: &[u8],
        _allowed: u32,
        _random: &mut Random,
    ) -> Result<Option<u32>> {
        Ok(None)
    }

    /// Draws the parts of a copy of the root state that the controller cannot see, once for each
    /// sample. To keep them from later choices too, report [observations](Outcome::observing).
    fn sample_hidden(&mut self, _root: &mut [u8], _random: &mut Random) -> Result<()> {
        Ok(())
    }

    /// The units of a budget that each step costs, for a simulator that is slow. Default: 1.
    fn work(&self) -> u32 {
        1
    }
}

/// The work units of a step, with room to add a planner's own.
#[inline(always)]
pub(super) fn step_work<T: Real>(simulator: &impl Simulator<T>) -> u32 {
    simulator.work().clamp(1, u32::MAX / 4)
}

/// The seed of a branch's random numbers. This is MurmurHash3's finaliser.
pub(crate) fn next_key(parent: u64, branch: u64) -> u64 {
    let key = parent ^ branch.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let key = (key ^ key >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    let key = (key ^ key >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ key >> 33
}

/// Adds a word to a hash, at half the cost.
#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let round = |hash: u64| {
        let product = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    round(round(hash ^ word))
}

/// The random numbers of a key. It is well mixed already, so this is quicker than seeding.
#[inline(always)]
pub(super) fn stream(key: u64) -> Random {
    let more = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Random::from_state([key as u32 | 1, (key >> 32) as u32, more as u32, (more >> 32) as u32])
}

/// Whether anything has been drawn from a key's stream.
#[inline(always)]
pub(super) fn was_drawn(random: &Random, key: u64) -> bool {
    random.state()[0] != key as u32 | 1
}

/// A step that has been checked.
pub(super) struct Sample<T> {
    pub reward: T,
    /// `None` if it is terminal.
    pub allowed: Option<Mask>,
    pub observation: u32,
}

/// What a planner knows of the problem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules<T> {
    pub state_bytes: usize,
    pub actions: u32,
    pub discount: T,
}

impl<T: Real> Rules<T> {
    pub fn new(state_bytes: usize, actions: u32, discount: T) -> Result<Self> {
        require(state_bytes > 0 && actions > 0 && discount.is_probability(), Error::BadArgument)?;
        Ok(Self { state_bytes, actions, discount })
    }

    /// The work units in copying a state, beyond what a step's own unit covers.
    pub(super) fn copy_work(&self) -> u32 {
        (self.state_bytes / (COPIED_WORDS * size_of::<Word>())) as u32
    }

    /// Likewise, in hashing one.
    pub(super) fn hash_work(&self) -> u32 {
        (self.state_bytes / (HASHED_WORDS * size_of::<Word>())) as u32
    }

    /// Likewise, in a step of a rollout, which may draw one of up to 32 bits of a mask.
    pub(super) fn rollout_work(&self) -> u32 {
        1 + u32::from(self.actions > 8)
    }

    /// The state at the start of `words`.
    #[inline(always)]
    pub fn state<'a>(&self, words: &'a mut [Word]) -> Result<&'a mut [u8]> {
        let bytes = bytemuck::try_cast_slice_mut(words).map_err(|_| Error::Misaligned)?;
        bytes.get_mut(..self.state_bytes).ok_or(Error::OutOfRange)
    }

    /// One checked step: the reward, and the next state's actions unless it is terminal.
    pub fn step(
        &self,
        simulator: &mut impl Simulator<T>,
        state: &mut [u8],
        action: u32,
        random: &mut Random,
    ) -> Result<(T, Option<Mask>)> {
        self.sample(simulator, state, action, random).map(|step| (step.reward, step.allowed))
    }

    /// Likewise, with the observation.
    #[inline(always)]
    pub(super) fn sample(
        &self,
        simulator: &mut impl Simulator<T>,
        state: &mut [u8],
        action: u32,
        random: &mut Random,
    ) -> Result<Sample<T>> {
        let Outcome { reward, allowed, observation } = simulator.step(state, action, random)?;
        require(reward.is_finite(), Error::NotFinite)?;
        let allowed = allowed.map(|bits| Mask::new(bits, self.actions)).transpose()?;
        Ok(Sample { reward, allowed, observation })
    }
}

/// The rollout policy's choice, checked, if there is such a policy.
#[inline(always)]
pub(super) fn policy_action<T: Real>(
    simulator: &mut impl Simulator<T>,
    state: &[u8],
    allowed: Mask,
    random: &mut Random,
) -> Result<Option<u32>> {
    let action = simulator.rollout_action(state, allowed.bits(), random)?;
    action.map_or(Ok(()), |action| allowed.require(action)).map(|()| action)
}

/// Values a leaf: some steps of the rollout policy, then the leaf value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rollout<T> {
    key: u64,
    /// `None` once the episode has ended.
    allowed: Option<Mask>,
    steps_left: u32,
    total: T,
    weight: T,
    /// Whether it has drawn a random number.
    pub is_random: bool,
}

impl<T: Real> Rollout<T> {
    pub fn new(key: u64, allowed: Option<Mask>, steps: u32) -> Self {
        Self { key, allowed, steps_left: steps, total: T::ZERO, weight: T::ONE, is_random: false }
    }

    /// Each step has its own stream, so rollouts with one key keep the same luck as they part.
    #[inline(always)]
    fn random(&mut self) -> Random {
        self.key = mix(self.key, u64::MAX);
        stream(self.key)
    }

    /// Makes one call to the simulator.
    pub fn step(
        &mut self,
        rules: &Rules<T>,
        simulator: &mut impl Simulator<T>,
        state: &mut [u8],
    ) -> Result<()> {
        let mut random = self.random();
        let allowed = self.allowed.ok_or(Error::NoAction)?;
        let action = policy_action(simulator, state, allowed, &mut random)?;
        let action = action.unwrap_or_else(|| allowed.draw(random.bits()));
        let Sample { reward, allowed, .. } = rules.sample(simulator, state, action, &mut random)?;
        self.is_random |= was_drawn(&random, self.key);
        self.total += self.weight * reward;
        self.weight *= rules.discount;
        (self.allowed, self.steps_left) = (allowed, self.steps_left - 1);
        Ok(())
    }

    /// Whether steps remain.
    #[inline(always)]
    pub fn goes_on(&self) -> bool {
        self.allowed.is_some() && self.steps_left > 0
    }

    /// The value, once none do.
    pub fn value(&mut self, simulator: &mut impl Simulator<T>, state: &[u8]) -> Result<T> {
        let mut value = self.total;
        if self.allowed.is_some() {
            let mut random = self.random();
            value += self.weight * simulator.leaf_value(state, &mut random)?;
            self.is_random |= was_drawn(&random, self.key);
        }
        require(value.is_finite(), Error::NotFinite).map(|()| value)
    }
}
