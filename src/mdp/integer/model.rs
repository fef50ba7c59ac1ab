//! An MDP in integers.
//!
//! The layout is that of an MDP in floats, but for its numbers. Probabilities and 1 − discount count
//! in 2⁻³¹, and each row sums to exactly 1. Rewards are signed, and count in the model's *unit*.
//! Two words follow the probabilities: the unit's exponent, and the *anchor*, which is a state that
//! is known to be worth 0, or else any number past the last state.

use crate::error::{OrRefuse, require};
use crate::image::Kind;
use crate::mdp::model::MdpView;
use crate::number::fixed::ONE;
use crate::{Error, Image, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// A probability of 1.
pub const CERTAIN: u32 = 1 << 31;
/// There is room for a state's best reward, and for the values' span, if their sum is below this.
pub const ROOM: i32 = 1 << 29;
/// Stands for this reward or any lower. A sweep that takes such an action always overflows, so one
/// that ends has the same answer whatever the true reward.
pub const FORBIDDING: i32 = -2 * ROOM;
/// The largest exponent of a unit, either way.
pub const MOST_EXPONENT: i32 = 1000;

/// An MDP from `surmise compile --integer`, whose every index has been checked.
#[derive(Clone, Copy, Debug)]
pub struct IntegerMdp<'a> {
    pub(super) view: MdpView<'a, u32>,
    /// The unit is 2 to this power.
    pub(super) exponent: i32,
    pub(super) anchor: u32,
}

impl<'a> IntegerMdp<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::IntegerMdp, VERSION)?;
        Self::from_parts(structure, bytemuck::try_cast_slice(numbers).unwrap_or_default())
    }

    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [u32]) -> Result<Self> {
        let (numbers, &[exponent, anchor]) =
            numbers.split_last_chunk().or_refuse(Error::DamagedImage)?;
        let (view, exponent) = (MdpView::unchecked(structure, numbers)?, exponent.cast_signed());
        let is_sound = (1..=CERTAIN).contains(&view.stopping)
            && (-MOST_EXPONENT..=MOST_EXPONENT).contains(&exponent);
        let view = view.checked_by(view.findings, |_, reward, row| {
            let is_whole = row.iter().try_fold(CERTAIN, |left, &p| left.checked_sub(p)) == Some(0);
            let fits = (FORBIDDING..=ROOM).contains(&reward.cast_signed());
            require(is_whole && fits, Error::BadArgument)
        });
        let view = view.ok().filter(|_| is_sound).or_refuse(Error::DamagedImage)?;
        Ok(Self { view, exponent, anchor })
    }

    /// The same MDP with another discount, below 65,536, which is 1. The unit was chosen for the
    /// values at the image's own, so a run at a higher one may end with [`Error::TooLarge`].
    pub fn with_discount_q16(mut self, discount_q16: u32) -> Result<Self> {
        require(discount_q16 < ONE, Error::BadArgument)?;
        self.view.stopping = (ONE - discount_q16) * (CERTAIN / ONE);
        Ok(self)
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.view.states()
    }

    /// The number of actions, not all of which need be available in every state.
    pub fn actions(&self) -> u32 {
        self.view.actions()
    }

    pub(super) fn discount(&self) -> u32 {
        CERTAIN - self.view.stopping
    }

    /// A backup is too low by less than so many units: 2 for each of its products.
    pub(super) fn noise(&self) -> i64 {
        2 * i64::from(self.view.findings.most_successors) + 2
    }
}
