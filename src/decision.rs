//! What every agent and planner shares: masks of allowed actions, estimates, and the record of a choice.

use core::num::NonZero;

use bytemuck::{Pod, Zeroable};

use crate::error::{OrRefuse, require};
use crate::number::score::Score;
use crate::{Error, Result};

/// The mask that allows every action.
///
/// In a mask, bit `a` allows action `a`. Bit 31 also stands for all the actions above 31.
pub const ALL_ACTIONS: u32 = u32::MAX;

/// Why an action was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u32)]
pub enum Reason {
    /// It has the best estimated value.
    Exploiting = 0,
    /// It was drawn at random, or leads towards what is not yet known.
    Exploring = 1,
    /// The state is not yet known, and it is the least tried there.
    Wandering = 2,
    /// It is the existing controller's, and the evidence for another is too thin.
    Deferring = 3,
    /// It has the best estimated value, which misses the target, and nothing is left to explore.
    TargetUnreachable = 4,
}

/// A chosen action, with the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Decision<T = f32> {
    /// An allowed action.
    pub action: u32,
    /// Why it was chosen.
    pub reason: Reason,
    /// Its estimated return.
    pub value: T,
    /// The samples behind that estimate.
    pub visits: u32,
}

/// An action's estimated return, and the samples behind it, as a table keeps them.
// Only an array can be shown to have no padding whatever `T` is, so the count has a number's place.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Estimate<T>([T; 2]);

impl<T: Score> Estimate<T> {
    pub fn new(value: T, visits: u32) -> Self {
        Self([value, T::from_count(visits)])
    }

    pub fn value(&self) -> T {
        self.0[0]
    }

    pub fn visits(&self) -> u32 {
        self.0[1].count()
    }
}

/// A set of actions that is not empty.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Mask {
    actions: u32,
    bits: u32,
}

impl Mask {
    #[inline]
    pub fn all(actions: NonZero<u32>) -> Self {
        Self { bits: !ALL_ACTIONS.unbounded_shl(actions.get()), actions: actions.get() }
    }

    /// Refuses `bits` that allow none of so many `actions`.
    #[inline]
    pub fn new(bits: u32, actions: u32) -> Result<Self> {
        Self::all(NonZero::new(actions).or_refuse(Error::NoAction)?).restrict(bits)
    }

    /// The actions that `bits` also allows.
    #[inline]
    pub fn restrict(self, bits: u32) -> Result<Self> {
        let bits = self.bits & bits;
        require(bits != 0, Error::NoAction).map(|()| Self { bits, ..self })
    }

    /// The mask with these `bits`, which are those of a mask of as many actions.
    #[inline]
    pub fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// The number of actions, allowed or not.
    #[inline]
    pub fn actions(self) -> u32 {
        self.actions
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bits
    }

    #[inline]
    pub fn contains(self, action: u32) -> bool {
        action < self.actions && self.bits >> action.min(31) & 1 != 0
    }

    /// Refuses an action that does not exist, or is not allowed.
    pub fn require(self, action: u32) -> Result<()> {
        require(action < self.actions, Error::OutOfRange)?;
        require(self.contains(action), Error::BadArgument)
    }

    #[inline]
    pub fn first(self) -> u32 {
        self.bits.trailing_zeros()
    }

    /// The first allowed action from this one on.
    pub fn at_or_after(self, action: u32) -> Option<u32> {
        let rest = self.bits >> action.min(31);
        Some(action + rest.trailing_zeros()).filter(|&found| rest != 0 && found < self.actions)
    }

    /// The allowed actions, in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        self.select(0..self.actions)
    }

    /// Given an item for each action, keeps those of the allowed ones.
    #[inline]
    pub fn select<I: IntoIterator>(self, items: I) -> Selected<I::IntoIter> {
        Selected { items: items.into_iter(), bits: self.bits.cast_signed() }
    }

    /// Given 32 random bits, an allowed action, each equally likely.
    #[inline]
    pub fn draw(self, random_bits: u32) -> u32 {
        let ones = self.bits.count_ones();
        let beyond = if self.bits >> 31 == 0 { 0 } else { self.actions.wrapping_sub(32) };
        let rank = ((u64::from(random_bits) * u64::from(ones + beyond)) >> 32) as u32;
        let skipped = rank.min(ones - 1);
        let rest = (0..skipped).fold(self.bits, |rest, _| rest & (rest - 1));
        rest.trailing_zeros() + (rank - skipped)
    }
}

pub(crate) struct Selected<I> {
    items: I,
    /// Signed, so that shifting repeats bit 31.
    bits: i32,
}

impl<I: Iterator> Iterator for Selected<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        loop {
            let (item, allowed) = (self.items.next()?, self.bits & 1 != 0);
            self.bits >>= 1;
            if allowed {
                return Some(item);
            }
        }
    }
}
