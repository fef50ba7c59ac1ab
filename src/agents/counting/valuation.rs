//! One way to value states from counts.
//!
//! An agent keeps several plans for the same counts, so a state has several values: an *entry*.

use core::fmt::Debug;

use bytemuck::Pod;

use super::counts::Pair;
use crate::{Real, Result};

/// The first value is the best estimate of the return: untried pairs and elsewhere are the worst.
/// It is always kept, so that an agent can be frozen, or asked for evidence, at any moment.
pub const ESTIMATE: usize = 0;

/// An array of two or three values.
pub trait Entry<T: Real>: Pod + Debug + AsRef<[T]> + AsMut<[T]> {
    /// Combines two entries, value by value.
    // A chip's compiler would neither unroll a loop nor keep the values in registers.
    #[inline(always)]
    fn merge(mut self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        macro_rules! unroll {
            ($($index:literal)*) => {
                $(if let (Some(own), Some(&other)) = (self.as_mut().get_mut($index), other.as_ref().get($index)) {
                    *own = combine(*own, other);
                })*
            };
        }
        unroll!(0 1 2);
        self
    }

    fn all(value: T) -> Self {
        Self::zeroed().merge(Self::zeroed(), |_, _| value)
    }
}

impl<T: Real> Entry<T> for [T; 2] {}
impl<T: Real> Entry<T> for [T; 3] {}

pub trait Valuation<T: Real> {
    type Entry: Entry<T>;
    /// The work units for each slot.
    const UNITS: u32;
    /// Whether it reads the [`Census`](super::counts::Census), which is otherwise not kept.
    const TAKES_CENSUS: bool;
    /// The values of a state of which nothing is known.
    fn unknown(&self) -> Self::Entry;
    /// The values of a state whose return is known.
    fn solved(&self, value: T) -> Self::Entry;
    /// The least that each value can be.
    fn floor(&self) -> Self::Entry;
    /// For each value, a magnitude beside which rounding is judged.
    fn scale(&self) -> Self::Entry;
    /// For each value, 1 if elsewhere is the worst place seen, −1 if the best, and 0 if it is 0.
    fn elsewhere(&self) -> Self::Entry;
    /// The values of a pair that has been tried, given their means over its next states.
    fn pair(&self, pair: &Pair<T>, future: Self::Entry) -> Result<Self::Entry>;
    /// The values of a state under one mask, given the greatest of each over the allowed pairs.
    fn state(&self, best: Self::Entry) -> Self::Entry {
        best
    }
}
