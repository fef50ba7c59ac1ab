//! A policy that was solved on the host, for look-up only.
//!
//! Structure: the numbers of states and actions, then each state's action. For a horizon, a row of
//! actions follows for 1 step left, for 2, and so on. Numbers: the error bound, then each state's
//! value, which is −∞ in a trap. For the average reward, the gain follows.
//!
//! Version 1 has no rows for a horizon, no traps and no gain.

use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, Reader};
use crate::number::fixed;
use crate::{Error, Image, Result};

/// The version of the layout.
pub const POLICY_VERSION: u16 = 2;
/// Stands for the action of a terminal state.
pub const NO_ACTION: u32 = u32::MAX;
/// The bits of a trap's value.
const TRAP: u32 = f32::NEG_INFINITY.to_bits();
const INFINITY: i32 = f32::INFINITY.to_bits().cast_signed();

/// The actions and values in an image from `surmise compile --policy-only`.
#[derive(Clone, Copy, Debug)]
pub struct Policy<'a> {
    /// The first step's row, then any others.
    actions: &'a [u32],
    /// Floats are kept as their bits, so that looking a policy up needs no float helper.
    values: &'a [u32],
    error_bound: u32,
    gain: Option<&'a u32>,
}

impl<'a> Policy<'a> {
    /// Checks a policy image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let contents = |version| image.contents(Kind::Policy, version);
        let (structure, numbers) = contents(POLICY_VERSION).or_else(|_| contents(1))?;
        let numbers: &[u32] = bytemuck::try_cast_slice(numbers).unwrap_or_default();
        // The bits of a NaN are above those of the infinity with its sign.
        let is_sound = |&bits: &u32| bits <= TRAP && bits.cast_signed() < INFINITY;
        require(numbers.iter().all(is_sound), Error::DamagedImage)?;
        let (mut structure, mut numbers) = (Reader::new(structure), Reader::new(numbers));
        let [states, action_count] = structure.array()?;
        let actions = structure.rest();
        require(actions.len() >= states as usize, Error::DamagedImage)?;
        require(actions.iter().all(|&a| a < action_count || a == NO_ACTION), Error::DamagedImage)?;
        let [error_bound] = numbers.array()?;
        let values = numbers.take(states as usize)?;
        Ok(Self { actions, values, error_bound, gain: numbers.rest().first() })
    }

    /// The best action, or [`Error::NoAction`] in a terminal state. For a horizon, the first step's.
    pub fn action(&self, state: u32) -> Result<u32> {
        self.action_in_row(0, state)
    }

    /// The best action when so many steps are left, from 1 to the horizon. Gives
    /// [`Error::OutsidePlan`] if the policy has no horizon.
    pub fn action_at(&self, steps_left: u32, state: u32) -> Result<u32> {
        require(self.actions.len() > self.values.len(), Error::OutsidePlan)?;
        require(steps_left > 0, Error::OutOfRange)?;
        self.action_in_row(steps_left as usize, state)
    }

    fn action_in_row(&self, row: usize, state: u32) -> Result<u32> {
        self.value(state)?;
        let place = row.saturating_mul(self.values.len()).saturating_add(state as usize);
        let action = *self.actions.at(place)?;
        require(action != NO_ACTION, Error::NoAction).map(|()| action)
    }

    /// What the policy earns, to within [`error_bound`](Self::error_bound).
    pub fn value(&self, state: u32) -> Result<f32> {
        self.values.at(state as usize).copied().map(f32::from_bits)
    }

    /// The average reward a step, or [`Error::Unsupported`] for another criterion.
    pub fn gain(&self) -> Result<f32> {
        self.gain.copied().map(f32::from_bits).or_refuse(Error::Unsupported)
    }

    /// No value is further than this from the truth. For the average reward, it bounds the gain.
    pub fn error_bound(&self) -> f32 {
        f32::from_bits(self.error_bound)
    }

    /// The [`value`](Self::value) where 65,536 is 1, with no float helper. A trap's is `i64::MIN`.
    pub fn value_q16(&self, state: u32) -> Result<i64> {
        let bits = *self.values.at(state as usize)?;
        if bits == TRAP { Ok(i64::MIN) } else { fixed::from_float(bits) }
    }

    /// The [`gain`](Self::gain), likewise.
    pub fn gain_q16(&self) -> Result<i64> {
        fixed::from_float(*self.gain.or_refuse(Error::Unsupported)?)
    }

    /// The [`error_bound`](Self::error_bound) of those two, their rounding included.
    pub fn error_bound_q16(&self) -> Result<i64> {
        Ok(fixed::from_float(self.error_bound)?.saturating_add(1))
    }
}
