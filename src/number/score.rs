//! What choosing among actions needs of their values, be they floats or integers.

use core::ops::Sub;

use bytemuck::Pod;

use super::real::Real;

/// An action's value. The default is 0.
pub trait Score: Pod + Default + PartialOrd + Sub<Output = Self> {
    /// Below every value.
    const WORST: Self;

    /// Whether this can be a value.
    fn is_number(self) -> bool;
    /// Keeps a count in a value's place, for arrays that mix the two.
    fn from_count(count: u32) -> Self;
    /// That count.
    fn count(self) -> u32;
}

impl<T: Real> Score for T {
    const WORST: Self = T::NEG_INFINITY;

    #[inline(always)]
    fn is_number(self) -> bool {
        self.is_finite()
    }

    #[inline(always)]
    fn from_count(count: u32) -> Self {
        T::from_payload(count)
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.payload()
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Score for $integer {
            const WORST: Self = Self::MIN;

            #[inline(always)]
            fn is_number(self) -> bool {
                self != Self::MIN
            }

            #[inline(always)]
            fn from_count(count: u32) -> Self {
                count as Self
            }

            #[inline(always)]
            fn count(self) -> u32 {
                self as u32
            }
        }
    )*};
}
integers!(u32, i64);
