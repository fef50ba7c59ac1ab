//! A policy that was solved on the host, for look-up only.
//!
//! Structure: the numbers of states and actions, then each state's action.
//! Numbers: the error bound, then each state's value.

use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Result};

/// The version of the layout.
pub const POLICY_VERSION: u16 = 1;
/// Stands for the action of a terminal state.
pub const NO_ACTION: u32 = u32::MAX;

/// The actions and values in an image from `surmise compile --policy-only`.
#[derive(Clone, Copy, Debug)]
pub struct Policy<'a> {
    actions: &'a [u32],
    values: &'a [f32],
    error_bound: f32,
}

impl<'a> Policy<'a> {
    /// Checks a policy image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Policy, POLICY_VERSION)?;
        require(numbers.iter().all(|number| number.is_finite()), Error::DamagedImage)?;
        let (mut structure, mut numbers) = (Reader::new(structure), Reader::new(numbers));
        let [states, action_count] = structure.array()?;
        let actions = structure.take(states as usize)?;
        require(actions.iter().all(|&a| a < action_count || a == NO_ACTION), Error::DamagedImage)?;
        let [error_bound] = numbers.array()?;
        Ok(Self { actions, values: numbers.take(states as usize)?, error_bound })
    }

    /// The best action, or [`Error::NoAction`] in a terminal state.
    pub fn action(&self, state: u32) -> Result<u32> {
        let action = *self.actions.at(state as usize)?;
        require(action != NO_ACTION, Error::NoAction).map(|()| action)
    }

    /// The optimal value, to within [`error_bound`](Self::error_bound).
    pub fn value(&self, state: u32) -> Result<f32> {
        self.values.at(state as usize).copied()
    }

    /// No value is further than this from the optimum.
    pub fn error_bound(&self) -> f32 {
        self.error_bound
    }
}
