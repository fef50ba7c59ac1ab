//! A generative model, as the user gives it.

use crate::{ALL_ACTIONS, Random, Real, Result};

/// The observation of a step that reports none.
pub(crate) const NO_OBSERVATION: u32 = u32::MAX;

/// What one step brought.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Outcome<T = f32> {
    pub(crate) reward: T,
    pub(super) allowed: Option<u32>,
    pub(super) observation: u32,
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
