//! Fixed-point rewards and values, for chips with no floating-point unit.
//!
//! Callers see Q16, in which 65,536 is 1. A table counts in a unit of its own, a power of two that
//! lets its values fill 32 bits. Products are made of 16-bit halves, since a Cortex-M0 multiplies
//! only to 32 bits. Nothing here calls a float helper.

use crate::error::OrRefuse;
use crate::{Error, Result};

/// 1 in Q16.
pub const ONE: u32 = 1 << 16;

/// `value` × 2^`exponent`, to the nearest, or [`Error::TooLarge`].
#[inline(never)]
pub fn scaled(value: i64, exponent: i32) -> Result<i64> {
    let places = exponent.unsigned_abs();
    if exponent < 0 {
        let halves = value >> (places - 1).min(63);
        return Ok((halves >> 1) + (halves & 1));
    }
    let places = places.min(63);
    Some(value << places).filter(|product| product >> places == value).or_refuse(Error::TooLarge)
}

/// A finite float, given its bits, in Q16, to the nearest, or [`Error::TooLarge`].
pub fn from_float(bits: u32) -> Result<i64> {
    // A number below the normal range comes to 0, with or without its leading 1.
    let leading = 1 << 23;
    let size = scaled((bits % leading + leading).into(), (bits << 1 >> 24).cast_signed() - 134)?;
    Ok(if bits.cast_signed() < 0 { -size } else { size })
}

/// The high word of a product of two numbers of at most 2³¹. It is too low by less than 2.
#[inline(always)]
pub fn high_product(a: u32, b: u32) -> u32 {
    let ([a_low, a_high], [b_low, b_high]) = ([a % ONE, a >> 16], [b % ONE, b >> 16]);
    a_high * b_high + ((a_high * b_low + a_low * b_high) >> 16)
}

/// `value` times a share in Q16 of at most 1, plus `extra` 65,536ths, rounded down.
#[inline(always)]
pub fn share_of(value: u32, share: u32, extra: u16) -> u32 {
    let low = ((value % ONE) * share + u32::from(extra)) >> 16;
    (value >> 16) * share + low
}
