//! Sums whose steps may be below the last place, where there is no memory for a remainder.
//!
//! Rounding to the nearest would drop the small steps and keep the large. So up to half a place is
//! added first, spread evenly over the steps, and the sum is then right on average.

use crate::Real;

/// 2³² over the golden ratio. Its multiples spread evenly, whatever the period of the steps.
pub const GOLDEN: u32 = 0x9e37_79b9;
/// 2³² over √2, for a second dither that has nothing to do with the first.
pub const ROOT_HALF: u32 = 0xb504_f333;

/// `value + step`, rounded as `dither` says. As a signed number, that is the share of a place to add,
/// in units of 2⁻³².
#[inline(always)]
pub fn nudged<T: Real>(value: T, step: T, dither: u32) -> T {
    let share = T::from_i32(dither.cast_signed()) * (T::ROUNDOFF * T::power_of_two(-31));
    let leading_bit = T::from_encoding(value.encoding() & T::INFINITY.encoding());
    value + (step + leading_bit * share)
}
