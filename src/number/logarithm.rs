//! Probabilities as fixed-point logarithms, for chips with no floating-point unit.
//!
//! A [`Log`] is −log₂ p in units of 2⁻¹⁶. A product is an exact addition. A sum is the larger term,
//! corrected from a table by log₂(1 + 2^−gap) (Kingsbury and Rayner 1971). Nothing underflows, so
//! one form of number does what takes three in floats. Nothing here calls a float helper.

use core::ops::{Add, Div, Mul};

use bytemuck::{Pod, Zeroable};

use super::logarithm_tables::{POWER_SHIFT, POWERS, SUM_SHIFT, SUMS};
use super::real::Real;
use super::real::sealed::Arithmetic;
use super::wide::Wide;

/// A probability of 1 in Q16, the form in which integer marginals are given.
pub const CERTAIN_Q16: u32 = 1 << 16;

/// −log₂ of a non-negative number, in units of 2⁻¹⁶.
///
/// Arithmetic wraps, so that a damaged image can do no harm. The host proves that a model's own
/// products stay within [`RANGE`](Self::RANGE).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Log(pub i32);

impl Log {
    /// The units in one bit: the logarithm of a half.
    pub const BIT: i32 = 1 << 16;
    /// Every number but zero is within this of 0: from 2⁻⁸¹⁹² to 2⁸¹⁹².
    pub const RANGE: i32 = 1 << 29;
    /// Zero. Times any other number it is still past the range, and times itself it does not wrap.
    pub const ZERO: Self = Self(2 * Self::RANGE - 1);
    /// One.
    pub const ONE: Self = Self(0);
    /// The most units by which a sum errs: two roundings, and 0.93 from interpolating.
    pub const SUM_ERROR: f64 = 2.0;
    /// The most units by which a conversion from or to a float errs.
    pub const CONVERSION_ERROR: f64 = 1.0;

    /// The nearest to a finite, non-negative number. For hosts, since it takes doubles.
    pub fn nearest(value: f64) -> Self {
        if value == 0.0 { Self::ZERO } else { Self(Self::units(-libm::log2(value))) }
    }

    /// So many bits, to the nearest unit. For hosts.
    pub fn units(bits: f64) -> i32 {
        libm::round(bits * f64::from(Self::BIT)) as i32
    }

    /// The one that an image, or a table, holds in the place of a float.
    #[inline(always)]
    pub fn held_in<T: Real>(number: T) -> Self {
        Self(number.payload() as i32)
    }

    /// Its bits, to be held in the place of a float.
    #[inline(always)]
    pub fn stored<T: Real>(self) -> T {
        T::from_payload(self.0 as u32)
    }

    /// The logarithm of a finite float's magnitude.
    #[inline(never)]
    pub fn from_float(value: f32) -> Self {
        let (field, mut mantissa) = (value.to_bits() << 1 >> 24, value.to_bits() << 9 >> 2);
        let mut bits = 126 - field.max(1) as i32;
        if field != 0 {
            mantissa += 1 << 30;
        } else if mantissa == 0 {
            return Self::ZERO;
        }
        while mantissa < 1 << 30 {
            (mantissa, bits) = (mantissa << 1, bits + 1);
        }
        // Now the value is 2^−bits times a mantissa from a half up to 1, as the powers are.
        let mantissa = mantissa >> 1;
        let index = POWERS.partition_point(|&power| power > mantissa) - 1;
        let Some(&[above, below]) = POWERS.get(index..).and_then(<[u32]>::first_chunk) else {
            return Self::ZERO;
        };
        let step = above - below;
        let part = (((above - mantissa) << POWER_SHIFT) + step / 2).checked_div(step).unwrap_or(0);
        Self(bits * Self::BIT + ((index as i32) << POWER_SHIFT) + part as i32)
    }

    /// The logarithm of a wide number within the range.
    pub fn from_wide(wide: Wide<f32>) -> Self {
        Self::from_float(wide.mantissa()) * Self(wide.exponent().wrapping_mul(-Self::BIT))
    }

    /// The units from the greatest of some numbers to the least, zeros aside and 1 included. A product
    /// of one from each of several lists is in range if their spans together are.
    pub fn span(logs: impl Iterator<Item = Self>) -> u32 {
        let logs = logs.filter(|log| !log.is_zero());
        let (least, most) = logs.fold((0, 0), |(a, b), log| (log.0.min(a), log.0.max(b)));
        most.abs_diff(least)
    }

    /// Whether this is exactly zero.
    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0 >= Self::RANGE
    }

    /// The product, but with zero as any number past the range. It may go into sums, and is
    /// [settled](Self::settled) before it goes into another product.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// The same number, with zero as [`ZERO`](Self::ZERO).
    #[inline(always)]
    pub fn settled(self) -> Self {
        if self.is_zero() { Self::ZERO } else { self }
    }

    /// The sum, inlined.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let (larger, smaller) = if self.0 <= other.0 { (self, other) } else { (other, self) };
        Self(larger.0.wrapping_sub(correction(smaller.0.wrapping_sub(larger.0) as u32) as i32))
    }

    /// 2 to the minus the part below a whole bit, in units of 2⁻³⁰.
    #[inline(always)]
    fn mantissa(self) -> u32 {
        let fraction = u32::from(self.0 as u16);
        match POWERS.get((fraction >> POWER_SHIFT) as usize..).and_then(<[u32]>::first_chunk) {
            Some(&[above, below]) => {
                above - (((above - below) * (fraction % (1 << POWER_SHIFT))) >> POWER_SHIFT)
            }
            None => 0,
        }
    }

    /// Rounding can take a probability a little past 1.
    #[inline(always)]
    fn at_most_one(self) -> Self {
        Self(self.0.max(0))
    }

    /// A probability, in Q16.
    #[inline(never)]
    pub fn to_q16(self) -> u32 {
        let log = self.at_most_one();
        let halves = log.mantissa().checked_shr((log.0 / Self::BIT) as u32 + 13);
        halves.unwrap_or(0).div_ceil(2)
    }

    /// A probability, as a float that is made from its bits. One below the normal range is zero.
    #[inline(never)]
    pub fn to_float(self) -> f32 {
        let wide = self.at_most_one().to_wide();
        let bits = wide.mantissa().to_bits().wrapping_add_signed(wide.exponent() << 23);
        if wide.exponent() > -127 { f32::from_bits(bits) } else { 0.0 }
    }

    /// The natural logarithm, in Q16.
    pub fn ln_q16(self) -> i32 {
        const LN_2: i64 = (core::f64::consts::LN_2 * (1u64 << 31) as f64) as i64;
        ((-i64::from(self.0) * LN_2 + (1 << 30)) >> 31) as i32
    }

    /// The same number as a float and an exponent, made from their bits.
    #[inline(never)]
    pub fn to_wide(self) -> Wide<f32> {
        if self.is_zero() {
            return Wide::ZERO;
        }
        // The mantissa's leading 1 adds to the exponent field, and so does a carry from rounding.
        let float = f32::from_bits((125 << 23) + ((self.mantissa() + (1 << 5)) >> 6));
        Wide::from_parts(float.mantissa(), float.exponent() - self.0.div_euclid(Self::BIT))
    }
}

/// log₂(1 + 2^−gap), with both in units.
#[inline(always)]
fn correction(gap: u32) -> u32 {
    let index = (gap >> SUM_SHIFT) as usize;
    let (Some(&above), Some(&below)) = (SUMS.get(index), SUMS.get(index + 1)) else { return 0 };
    let (above, part) = (u32::from(above), gap % (1 << SUM_SHIFT));
    let halves = ((above - u32::from(below)) * part) >> (SUM_SHIFT - 1);
    above - ((halves + 1) >> 1)
}

impl Mul for Log {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.times(other).settled()
    }
}

/// Zero divided by anything is zero. Nothing else may be divided by zero.
impl Div for Log {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        if self.is_zero() { Self::ZERO } else { Self(self.0.wrapping_sub(other.0)) }
    }
}

impl Add for Log {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        #[inline(never)]
        fn plus(a: Log, b: Log) -> Log {
            a.plus(b)
        }
        // Most sums start from zero, and that case is not worth a call.
        if self.is_zero() { other } else { plus(self, other) }
    }
}

/// A [`Log`] with more places, for a sum of any length.
///
/// A plain sum rounds to a unit, so it drops every term below 2⁻¹⁷ of the total, and ten thousand
/// of those matter. This one errs only in proportion to a small term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct LongLog {
    /// The nearest plain logarithm.
    pub log: Log,
    /// What that leaves out, in 2⁻¹⁶ of a unit.
    rest: i32,
}

impl LongLog {
    /// From this gap on, a sum's correction is worked out to more places than the table has.
    pub const SMALL_TERM: u32 = 6 << 16;
    /// The largest relative error of such a correction.
    pub const SMALL_TERM_ERROR: f64 = 3e-5;
    /// The units by which it is rounded besides.
    pub const LEAST_ERROR: f64 = 0.5 / 65_536.0;

    /// The sum of nothing.
    pub const ZERO: Self = Self::new(Log::ZERO);

    /// The same number.
    #[inline(always)]
    pub const fn new(log: Log) -> Self {
        Self { log, rest: 0 }
    }

    /// Adds a term, in which zero may be any number past the range. So it may be in the sum.
    #[inline(never)]
    pub fn gather(&mut self, term: Log) {
        let mut gap = term.0.wrapping_sub(self.log.0) as u32;
        if term.0 < self.log.0 {
            (*self, gap) = (Self::new(term), gap.wrapping_neg());
        }
        if gap < Self::SMALL_TERM {
            self.log.0 = self.log.0.wrapping_sub(correction(gap) as i32);
        } else if gap < 34 << 16 {
            self.gather_small_term(gap);
        }
    }

    /// With x = 2^−gap, ln(1 + x) is x/√(1 + x), to within x²/24 of itself.
    #[inline(always)]
    fn gather_small_term(&mut self, gap: u32) {
        /// log₂ log₂ e.
        const TO_BITS: u32 = 34_653;
        let log = Log((gap + correction(gap) / 2 - TO_BITS) as i32);
        let halves = log.mantissa().wrapping_shr((log.0 as u32 >> 16) - 3);
        let rest = self.rest.wrapping_sub((halves as i32 + 1) >> 1);
        self.rest = (rest as i16).into();
        self.log.0 = self.log.0.wrapping_add(rest.wrapping_sub(self.rest) >> 16);
    }
}

/// Replaces the bits of some logarithms by each one's share of their sum, in the form that `convert`
/// gives.
#[inline(never)]
pub fn normalise(entries: &mut [u32], convert: fn(Log) -> u32) {
    let Some((&first, others)) = entries.split_first() else { return };
    let mut sum = LongLog::new(Log(first as i32));
    others.iter().for_each(|&entry| sum.gather(Log(entry as i32)));
    entries.iter_mut().for_each(|entry| *entry = convert(Log(*entry as i32) / sum.log));
}

/// Likewise, for floats.
pub fn normalise_to_floats(entries: &mut [f32]) {
    let entries = bytemuck::try_cast_slice_mut(entries).unwrap_or_default();
    normalise(entries, |share| share.to_float().to_bits());
}

/// The further places of the right-hand number are dropped, so a running sum goes on the left.
impl Add for LongLog {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.gather(other.log);
        self
    }
}

impl Mul for LongLog {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.log * other.log)
    }
}

impl Div for LongLog {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(self.log / other.log)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    fn exact(log: f64) -> f64 {
        (-log / 65_536.0).exp2()
    }

    fn units(value: f64) -> f64 {
        -value.log2() * 65_536.0
    }

    #[test]
    fn every_sum_is_within_its_stated_error() {
        for gap in 0..50 << 16 {
            let expected = units(1.0 + exact(gap.into()));
            assert!((f64::from((Log::ONE + Log(gap)).0) - expected).abs() <= Log::SUM_ERROR);
            for [first, second] in [[Log::ONE, Log(gap)], [Log(gap), Log::ONE]] {
                let mut long = LongLog::new(first);
                long.gather(second);
                let error = f64::from(long.log.0) + f64::from(long.rest) / 65_536.0 - expected;
                let allowed = match gap as u32 {
                    ..LongLog::SMALL_TERM => Log::SUM_ERROR,
                    _ => -expected * LongLog::SMALL_TERM_ERROR + LongLog::LEAST_ERROR,
                };
                assert!(error.abs() <= allowed, "{gap}: {error}");
            }
        }
    }

    #[test]
    fn a_long_sum_keeps_a_million_small_terms() {
        let (mut plain, mut long, term) = (Log::ONE, LongLog::new(Log::ONE), Log(20 << 16));
        for _ in 0..1 << 20 {
            plain = plain + term;
            long.gather(term);
        }
        assert_eq!(plain, Log::ONE);
        assert!(long.log.0.abs_diff(-Log::BIT) <= 2, "{long:?}");
    }

    #[test]
    fn zero_stays_zero_and_nothing_else_becomes_it() {
        let extremes = [Log(1 - Log::RANGE), Log::ONE, Log(Log::RANGE - 1)];
        for log in extremes {
            assert_eq!([log * Log::ZERO, Log::ZERO / log], [Log::ZERO; 2]);
            assert_eq!([log + Log::ZERO, Log::ZERO + log, log * Log::ONE], [log; 3]);
        }
        assert_eq!(Log::ZERO.times(Log::ZERO).plus(extremes[0]), extremes[0]);
        assert_eq!([Log::ZERO * Log::ZERO, Log::ZERO + Log::ZERO], [Log::ZERO; 2]);
        assert_eq!(
            [Log::from_float(0.0), Log::from_float(-0.0), Log::nearest(0.0)],
            [Log::ZERO; 3]
        );
        assert!(Log::ZERO.to_wide().is_zero() && Log::ZERO.to_q16() == 0);
    }

    #[test]
    fn conversions_are_within_their_stated_errors() {
        let mut random = Random::new(1);
        for _ in 0..300_000 {
            let value = f32::from_bits(1 + random.below(f32::MAX.to_bits()));
            let log = Log::from_float(value);
            assert!((f64::from(log.0) - units(value.into())).abs() <= Log::CONVERSION_ERROR);
            let wide = log.to_wide();
            let back = f64::from(wide.mantissa()) * 2f64.powi(wide.exponent());
            assert!((units(back) - f64::from(log.0)).abs() <= Log::CONVERSION_ERROR);
            assert!((f64::from(log.ln_q16()) - exact(log.0.into()).ln() * 65_536.0).abs() < 0.51);
        }
        for log in 0..40 << 16 {
            assert!((f64::from(Log(log).to_q16()) - exact(log.into()) * 65_536.0).abs() <= 0.75);
        }
        assert_eq!([Log::from_float(1.0), Log::from_float(0.25)], [Log::ONE, Log(2 << 16)]);
    }
}
