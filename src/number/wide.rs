//! Non-negative numbers that cannot underflow: a float and an exponent of its own.
//!
//! Rounding is that of `T`, so only the range differs. Each operation costs about
//! ten times a plain one.

use core::ops::{Add, AddAssign, Div, Mul, MulAssign};

use bytemuck::{Pod, Zeroable};

use crate::Real;

/// A mantissa in [1, 2), or zero, times a power of two.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Wide<T> {
    /// The mantissa, then the exponent as a payload.
    parts: [T; 2],
}

/// Exponents stop here, so that the sum of two cannot wrap.
pub const EXPONENT_LIMIT: i32 = 1 << 29;

impl<T: Real> Wide<T> {
    /// Zero, which is also what zeroed memory holds.
    pub const ZERO: Self = Self { parts: [T::ZERO, T::ZERO] };
    /// One.
    pub const ONE: Self = Self { parts: [T::ONE, T::ZERO] };

    /// Widens a finite, non-negative number.
    #[inline]
    pub fn new(value: T) -> Self {
        Self::scaled(value, 0)
    }

    /// Two to the power of an exponent within the limit.
    pub fn power_of_two(exponent: i32) -> Self {
        Self::from_parts(T::ONE, exponent)
    }

    /// From a mantissa in [1, 2), and an exponent within the limit.
    #[inline(always)]
    pub fn from_parts(mantissa: T, exponent: i32) -> Self {
        Self { parts: [mantissa, T::from_payload(exponent as u32)] }
    }

    /// `value` times two to the power of `exponent`.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn scaled(mut value: T, mut exponent: i32) -> Self {
        // A subnormal number is doubled in its bits, so that this needs no float helper.
        while value.exponent() == -T::MAX_EXPONENT {
            let fraction = value.encoding() % (1 << T::FRACTION_BITS);
            if fraction == 0 {
                return Self::ZERO;
            }
            value = T::from_encoding(fraction << 1);
            exponent = exponent.saturating_sub(1);
        }
        let exponent =
            exponent.saturating_add(value.exponent()).clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT);
        Self::from_parts(value.mantissa(), exponent)
    }

    /// This times two to the power of `exponent`.
    #[inline(always)]
    pub fn shifted(self, exponent: i32) -> Self {
        Self::scaled(self.mantissa(), self.exponent() + exponent)
    }

    /// The factor in [1, 2), or zero.
    #[inline(always)]
    pub fn mantissa(self) -> T {
        self.parts[0]
    }

    /// The power of two.
    #[inline(always)]
    pub fn exponent(self) -> i32 {
        self.parts[1].payload() as i32
    }

    /// Whether this is exactly zero.
    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa().exponent() != 0
    }

    /// The nearest plain number, which may be zero or infinite.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn narrow(self) -> T {
        // Two factors reach the subnormals, and round once.
        let clamp = |exponent: i32| exponent.clamp(1 - T::MAX_EXPONENT, T::MAX_EXPONENT);
        let first = clamp(self.exponent());
        self.mantissa() * T::power_of_two(first) * T::power_of_two(clamp(self.exponent() - first))
    }

    /// The natural logarithm.
    pub fn ln(self) -> T {
        if self.exponent().abs() < T::MAX_EXPONENT - 1 {
            // Near 1, the two terms below would cancel.
            return self.narrow().ln();
        }
        self.mantissa().ln() + T::from_i32(self.exponent()) * T::LN_2
    }

    /// Whether this is the greater of the two.
    pub fn exceeds(self, other: Self) -> bool {
        if self.is_zero() || other.is_zero() || self.exponent() == other.exponent() {
            self.mantissa() > other.mantissa()
        } else {
            self.exponent() > other.exponent()
        }
    }
}

impl<T: Real> Mul for Wide<T> {
    type Output = Self;

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    #[allow(clippy::suspicious_arithmetic_impl)]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.mantissa() * other.mantissa(), self.exponent() + other.exponent())
    }
}

/// The divisor must not be zero.
impl<T: Real> Div for Wide<T> {
    type Output = Self;

    #[inline]
    #[allow(clippy::suspicious_arithmetic_impl)]
    fn div(self, other: Self) -> Self {
        Self::scaled(self.mantissa() / other.mantissa(), self.exponent() - other.exponent())
    }
}

impl<T: Real> Add for Wide<T> {
    type Output = Self;

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn add(self, other: Self) -> Self {
        let (large, small) = if other.exceeds(self) { (other, self) } else { (self, other) };
        let gap = small.exponent() - large.exponent();
        if small.is_zero() || gap <= -T::MAX_EXPONENT {
            return large;
        }
        Self::scaled(large.mantissa() + small.mantissa() * T::power_of_two(gap), large.exponent())
    }
}

impl<T: Real> AddAssign for Wide<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Real> MulAssign for Wide<T> {
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn rounds_like_a_plain_float_within_its_range() {
        let mut random = Random::new(1);
        for _ in 0..10_000 {
            let mut draw = || random.uniform::<f32>().powi(1 + random.below(3) as i32) + 1e-15;
            let (a, b) = (draw(), draw());
            assert_eq!((Wide::new(a) * Wide::new(b)).narrow(), a * b);
            assert_eq!((Wide::new(a) + Wide::new(b)).narrow(), a + b);
            assert_eq!((Wide::new(a) / Wide::new(b)).narrow(), a / b);
            assert_eq!(Wide::new(a).exceeds(Wide::new(b)), a > b);
        }
    }

    #[test]
    fn goes_past_both_ends_of_the_range() {
        let tiny = (0..1000).fold(Wide::ONE, |product, _| product * Wide::new(1e-3f32));
        assert!((tiny.ln() - 1000.0 * 1e-3f32.ln()).abs() < 2e-3);
        assert_eq!(tiny.narrow(), 0.0);
        assert_eq!((Wide::ONE / tiny).narrow(), f32::INFINITY);
        assert_eq!(((tiny + tiny) / tiny).narrow(), 2.0);
        assert_eq!(((tiny + Wide::ZERO) / tiny).narrow(), 1.0);
        for extreme in [0.0, 1e-45, 1e-40, f32::MAX] {
            assert_eq!(Wide::new(extreme).narrow(), extreme);
        }
    }
}
