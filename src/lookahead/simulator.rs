//! A generative model, and the checks and rollouts that planners wrap round it.

use crate::decision::Mask;
use crate::error::require;
use crate::{ALL_ACTIONS, Error, Random, Real, Result, Word};

/// What one step brought.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Outcome<T = f32> {
    pub(crate) reward: T,
    allowed: Option<u32>,
}

impl<T> Outcome<T> {
    /// A step to a state where every action is allowed.
    pub fn new(reward: T) -> Self {
        Self::allowing(reward, ALL_ACTIONS)
    }

    /// A step to a state with this mask of allowed actions, which must not be empty.
    pub fn allowing(reward: T, allowed: u32) -> Self {
        Self { reward, allowed: Some(allowed) }
    }

    /// A step after which nothing more is earned.
    pub fn terminal(reward: T) -> Self {
        Self { reward, allowed: None }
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
    /// sample. Choices below the root do see them, so there the plan is optimistic.
    fn sample_hidden(&mut self, _root: &mut [u8], _random: &mut Random) -> Result<()> {
        Ok(())
    }
}

/// The seed of a branch's random numbers. This is MurmurHash3's finaliser.
pub(crate) fn next_key(parent: u64, branch: u64) -> u64 {
    let mut key = parent ^ branch.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    for factor in [0xff51_afd7_ed55_8ccd_u64, 0xc4ce_b9fe_1a85_ec53] {
        key = (key ^ key >> 33).wrapping_mul(factor);
    }
    key ^ key >> 33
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

    /// The state at the start of `words`.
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
        let Outcome { reward, allowed } = simulator.step(state, action, random)?;
        require(reward.is_finite(), Error::NotFinite)?;
        Ok((reward, allowed.map(|bits| Mask::new(bits, self.actions)).transpose()?))
    }
}

/// The rollout policy's choice, checked.
pub(super) fn policy_action<T: Real>(
    simulator: &mut impl Simulator<T>,
    state: &[u8],
    allowed: Mask,
    random: &mut Random,
) -> Result<u32> {
    match simulator.rollout_action(state, allowed.bits(), random)? {
        Some(action) => allowed.require(action).map(|()| action),
        None => Ok(allowed.draw(random.bits())),
    }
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
}

impl<T: Real> Rollout<T> {
    pub fn new(key: u64, allowed: Option<Mask>, steps: u32) -> Self {
        Self { key, allowed, steps_left: steps, total: T::ZERO, weight: T::ONE }
    }

    /// Each step has its own stream, so rollouts with one key keep the same luck as they part.
    fn random(&mut self) -> Random {
        self.key = next_key(self.key, 0);
        Random::new(self.key)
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
        let (reward, allowed) = rules.step(simulator, state, action, &mut random)?;
        self.total += self.weight * reward;
        self.weight *= rules.discount;
        (self.allowed, self.steps_left) = (allowed, self.steps_left - 1);
        Ok(())
    }

    /// The value, unless steps remain.
    pub fn value(&mut self, simulator: &mut impl Simulator<T>, state: &[u8]) -> Result<Option<T>> {
        let leaf = match self.allowed {
            None => T::ZERO,
            Some(_) if self.steps_left > 0 => return Ok(None),
            Some(_) => simulator.leaf_value(state, &mut self.random())?,
        };
        let value = self.total + self.weight * leaf;
        require(value.is_finite(), Error::NotFinite).map(|()| Some(value))
    }
}
