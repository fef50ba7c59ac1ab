//! Non-negative numbers for beliefs that are carried through billions of ticks.
//!
//! An `f32` belief fails in two ways. A hazard of 10⁻⁸ a tick is below its last place, so it rounds
//! away. And a stored row sums to 1 only within 10⁻⁷, which acts as a false reading in every tick.
//! So a filter works in [`Fine`] numbers, keeps them [`Packed`] in the room of a [`Wide`], and
//! divides each row by its [`RowSum`]. A tick then errs by about 10⁻¹⁵.
//!
//! All of it is integer arithmetic, which costs about as much as a [`Wide`]'s, and less on a chip
//! with no floating-point unit. Only [`Fine::ln`] needs a float helper.

use core::ops::{Add, Mul};

use bytemuck::{Pod, Zeroable};

use crate::Real;
use crate::number::logarithm::Log;
use crate::number::real::sealed::Arithmetic;
use crate::number::wide::{EXPONENT_LIMIT, Wide};

const TOP_BIT: u64 = 1 << 63;

/// A mantissa of 64 bits, times a power of two. It cannot underflow.
#[derive(Clone, Copy, Debug)]
pub struct Fine {
    /// Zero, or a number in [1, 2) in units of 2⁻⁶³.
    mantissa: u64,
    exponent: i32,
}

impl Fine {
    /// Zero.
    pub const ZERO: Self = Self { mantissa: 0, exponent: 0 };
    /// One.
    pub const ONE: Self = Self { mantissa: TOP_BIT, exponent: 0 };

    /// A finite, non-negative number, exactly.
    #[inline(always)]
    pub fn new<T: Real>(value: T) -> Self {
        if value.exponent() == -T::MAX_EXPONENT {
            return Self::from_wide(Wide::new(value));
        }
        Self::normal(value, value.exponent())
    }

    #[inline(always)]
    fn normal<T: Real>(mantissa: T, exponent: i32) -> Self {
        Self { mantissa: mantissa.encoding() << (63 - T::FRACTION_BITS) | TOP_BIT, exponent }
    }

    /// A wide number, exactly.
    #[inline(always)]
    pub fn from_wide<T: Real>(wide: Wide<T>) -> Self {
        if wide.is_zero() { Self::ZERO } else { Self::normal(wide.mantissa(), wide.exponent()) }
    }

    /// The nearest mantissa of a `T`, in [1, 2].
    #[inline(always)]
    fn rounded<T: Real>(self) -> T {
        let halves = (self.mantissa << 1) >> (63 - T::FRACTION_BITS);
        T::from_encoding(T::ONE.encoding() + ((halves + 1) >> 1))
    }

    /// The nearest wide number.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn wide<T: Real>(self) -> Wide<T> {
        if self.is_zero() { Wide::ZERO } else { Wide::scaled(self.rounded(), self.exponent) }
    }

    /// The nearest plain number, which may be zero or infinite.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn narrow<T: Real>(self) -> T {
        if self.is_zero() || self.exponent > T::MAX_EXPONENT {
            return if self.is_zero() { T::ZERO } else { T::INFINITY };
        }
        let Self { mut mantissa, mut exponent } = self;
        if exponent < -T::MAX_EXPONENT - T::FRACTION_BITS as i32 {
            return T::ZERO;
        }
        // A subnormal number keeps in its last bit whether any were lost.
        while exponent <= -T::MAX_EXPONENT {
            (mantissa, exponent) = (mantissa >> 1 | mantissa & 1, exponent + 1);
        }
        let (kept, lost) =
            (mantissa >> (63 - T::FRACTION_BITS), mantissa << (T::FRACTION_BITS + 1));
        // The leading 1 adds to the exponent field, and so does a carry. A tie goes to the even number.
        let field = ((exponent + T::MAX_EXPONENT - 1) as u64) << T::FRACTION_BITS;
        T::from_encoding(field + kept + u64::from(lost | kept & 1 > TOP_BIT))
    }

    /// A probability, in Q16.
    pub fn to_q16(self) -> u32 {
        let shift = 14i32.saturating_sub(self.exponent) as u32;
        ((self.mantissa >> 32) as u32).checked_shr(shift).unwrap_or(0).div_ceil(2)
    }

    /// Whether this is exactly zero.
    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa < TOP_BIT
    }

    /// The floor of log₂, if this is not zero.
    #[inline(always)]
    pub fn exponent(self) -> i32 {
        self.exponent
    }

    /// This times two to the power of `exponent`.
    #[inline(always)]
    pub fn scaled(self, exponent: i32) -> Self {
        Self { exponent: self.exponent.saturating_add(exponent), ..self }
    }

    /// Whether this is the greater of the two.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> bool {
        if self.is_zero() || other.is_zero() || self.exponent == other.exponent {
            self.mantissa > other.mantissa
        } else {
            self.exponent > other.exponent
        }
    }

    /// One over this, which must not be zero.
    pub fn inverse(self) -> Self {
        // Long division gives the first 20 bits, which one correction makes 57.
        let (divisor, mut remainder, mut quotient) = ((self.mantissa >> 34) as u32 + 1, 1 << 30, 0);
        for _ in 0..20 {
            let fits = remainder >= divisor;
            remainder = (remainder - if fits { divisor } else { 0 }) << 1;
            quotient = quotient << 1 | u64::from(fits);
        }
        let guess = Self { mantissa: quotient << 44, exponent: !self.exponent };
        let near_one = self * guess;
        RowSum(near_one.mantissa >> if near_one.exponent < 0 { 2 } else { 1 }).divide(guess)
    }

    /// The natural logarithm of this times 2 to the power of `exponent`, in Q16.
    pub fn ln_q16(self, exponent: i64) -> i64 {
        /// ln 2 in Q16, and what that leaves out in Q32.
        const LN_2: [i64; 2] = [45_426, 6_136];
        let exponent = exponent.wrapping_add(self.exponent.into());
        let whole =
            exponent.wrapping_mul(LN_2[0]).wrapping_add(exponent.wrapping_mul(LN_2[1]) >> 16);
        whole.wrapping_add(Log::from_float(self.rounded()).ln_q16().into())
    }

    /// The natural logarithm, which keeps its relative precision near 1.
    pub fn ln<T: Real>(self) -> T {
        let rounded_away = (self.mantissa << (T::FRACTION_BITS + 1) >> 32) as i32;
        let unit = T::power_of_two(-32 - T::FRACTION_BITS as i32);
        self.wide::<T>().ln() + T::from_i32(rounded_away) * unit / self.rounded()
    }

    #[inline(always)]
    fn product(self, other: Self) -> Self {
        let halves = |number: Self| (number.mantissa >> 32, u64::from(number.mantissa as u32));
        let ((a, b), (c, d)) = (halves(self), halves(other));
        let mantissa = a * c + ((a * d) >> 32) + ((b * c) >> 32);
        let exponent = self.exponent.saturating_add(other.exponent);
        if mantissa >= TOP_BIT {
            Self { mantissa, exponent: exponent.wrapping_add(1) }
        } else {
            Self { mantissa: mantissa << 1, exponent }
        }
    }

    #[inline(always)]
    fn sum(self, other: Self) -> Self {
        let is_smaller = self.is_zero() || (other.exponent > self.exponent && !other.is_zero());
        let (large, small) = if is_smaller { (other, self) } else { (self, other) };
        let gap = large.exponent.wrapping_sub(small.exponent) as u32;
        match large.mantissa.overflowing_add(small.mantissa.checked_shr(gap).unwrap_or(0)) {
            (mantissa, false) => Self { mantissa, ..large },
            (low, true) => {
                Self { mantissa: low >> 1 | TOP_BIT, exponent: large.exponent.wrapping_add(1) }
            }
        }
    }
}

impl Mul for Fine {
    type Output = Self;

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn mul(self, other: Self) -> Self {
        self.product(other)
    }
}

impl Add for Fine {
    type Output = Self;

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn add(self, other: Self) -> Self {
        self.sum(other)
    }
}

/// A probability with [`CERTAIN_Q16`](crate::CERTAIN_Q16) for 1. It needs no float helper.
#[inline(never)]
pub fn to_q16(probability: f32) -> u32 {
    Fine::new(probability).to_q16()
}

/// A [`Fine`] number in the room of a [`Wide`].
///
/// With `f32`, that is a set sign bit, 15 bits of exponent and 48 of fraction. With `f64`, and for
/// zero or an exponent that does not fit, it is just a [`Wide`], whose sign bit is clear.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed<T> {
    parts: [T; 2],
}

/// Added to an exponent, this sets the sign bit above it.
const PACKED_BIAS: i32 = 0xc000;
const PACKED_EXPONENTS: core::ops::Range<i32> = -0x4000..0x3fff;

impl<T: Real> Packed<T> {
    /// Zero, which is also what zeroed memory holds.
    pub const ZERO: Self = Self { parts: [T::ZERO, T::ZERO] };
    /// One.
    pub const ONE: Self = Self { parts: [T::ONE, T::ZERO] };
    const IS_SHORT: bool = size_of::<T>() == size_of::<u32>();

    /// Rounds to nearest.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn new(number: Fine) -> Self {
        Self::pack(number)
    }

    /// The number.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn get(&self) -> Fine {
        self.unpack()
    }

    /// Adds `a · b`.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn add_product(&mut self, a: &Fine, b: &Fine) {
        *self = Self::pack(self.unpack().sum(a.product(*b)));
    }

    #[inline(always)]
    fn pack(number: Fine) -> Self {
        if !Self::IS_SHORT || number.is_zero() || !PACKED_EXPONENTS.contains(&number.exponent) {
            let wide = number.wide::<T>();
            return Self { parts: [wide.mantissa(), T::from_payload(wide.exponent() as u32)] };
        }
        // The leading 1 and a carry from rounding both add to the exponent.
        let exponent = ((number.exponent + PACKED_BIAS - 1) as u64) << 48;
        let bits = exponent + (number.mantissa >> 15) + (number.mantissa >> 14 & 1);
        Self { parts: [T::from_payload((bits >> 32) as u32), T::from_payload(bits as u32)] }
    }

    #[inline(always)]
    fn unpack(&self) -> Fine {
        let [high, low] = [self.parts[0].payload(), self.parts[1].payload()];
        if Self::IS_SHORT && (high as i32) < 0 {
            let mantissa = (u64::from(high) << 32 | u64::from(low)) << 15 | TOP_BIT;
            Fine { mantissa, exponent: (high >> 16) as i32 - PACKED_BIAS }
        } else if self.parts[0].encoding() == 0 {
            Fine::ZERO
        } else {
            Fine::normal(self.parts[0], low as i32)
        }
    }
}

impl Packed<f32> {
    /// The probability that two stored words hold, if they hold one, with room for rounding.
    pub fn probability(high: u32, low: u32) -> Option<Self> {
        let packed = Self { parts: [f32::from_bits(high), f32::from_bits(low)] };
        let has_mantissa = (high as i32) < 0 || f32::from_bits(high).exponent() == 0;
        let in_range = has_mantissa && (-EXPONENT_LIMIT..=0).contains(&packed.get().exponent);
        (in_range || (high, low) == (0, 0)).then_some(packed)
    }
}

/// The sum of a row of probabilities, in units of 2⁻⁶².
#[derive(Clone, Copy, Debug, Default)]
pub struct RowSum(u64);

impl RowSum {
    /// The sum of nothing.
    pub const ZERO: Self = Self(0);
    /// The sum of a row that needs no correction.
    pub const ONE: Self = Self(1 << 62);
    /// An [`excess`](Self::excess) drops so many bits.
    const COARSE: u32 = 19;

    /// Adds a probability.
    #[inline(always)]
    pub fn add<T: Real>(&mut self, probability: T) {
        let Fine { mantissa, exponent } = Fine::normal(probability, probability.exponent());
        self.0 = self.0.wrapping_add(mantissa.checked_shr((1 - exponent) as u32).unwrap_or(0));
    }

    /// Adds some probabilities.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn extend<T: Real>(&mut self, probabilities: &[T]) {
        probabilities.iter().for_each(|&probability| self.add(probability));
    }

    /// Adds the probabilities from column `first` on, and at a row's start begins afresh.
    #[inline(always)]
    pub fn resume<T: Real>(&mut self, first: usize, probabilities: &[T]) {
        if first == 0 {
            *self = Self::ZERO;
        }
        self.extend(probabilities);
    }

    /// Whether these are probabilities that sum to within 1e-4 of 1, and the rounding of a plain sum.
    pub fn is_of_distribution<'a, T: Real>(probabilities: impl Iterator<Item = &'a T>) -> bool {
        let (mut sum, mut tolerance) = (Self::ZERO, Self::ONE.0 / 9_990 + (Self::ONE.0 >> 23));
        for &probability in probabilities {
            sum.add(probability);
            tolerance = tolerance.saturating_add(Self::ONE.0 >> (T::FRACTION_BITS + 1));
            if !probability.is_up_to(T::TWO) || sum.0 >= 2 * Self::ONE.0 {
                return false;
            }
        }
        sum.0.abs_diff(Self::ONE.0) <= tolerance
    }

    /// The sum less 1, or 0 if that is too large to come from rounding.
    #[inline(always)]
    fn fine_excess(self) -> i64 {
        let excess = self.0.wrapping_sub(Self::ONE.0) as i64;
        if excess.unsigned_abs() < 1 << (30 + Self::COARSE) { excess } else { 0 }
    }

    /// The sum less 1, in units of 2⁻⁴³, to keep in little memory.
    pub fn excess(self) -> i32 {
        ((self.fine_excess() + (1 << (Self::COARSE - 1))) >> Self::COARSE) as i32
    }

    /// The sum that has this [`excess`](Self::excess).
    pub fn with_excess(excess: i32) -> Self {
        Self(Self::ONE.0.wrapping_add_signed(i64::from(excess) << Self::COARSE))
    }

    /// `mass` over this sum. A sum that is not within 2⁻¹³ of 1 changes nothing.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn divide(self, mass: Fine) -> Fine {
        let excess = self.fine_excess();
        if excess == 0 {
            return mass;
        }
        // 1/(1 + x) = 1 − x + x², to within x³.
        let coarse = i64::from((excess >> Self::COARSE) as i32);
        let square = (coarse * coarse) >> (62 - 2 * Self::COARSE);
        let inverse = Self::ONE.0.wrapping_add_signed(square - excess);
        mass * if inverse < Self::ONE.0 {
            Fine { mantissa: inverse << 2, exponent: -1 }
        } else {
            Fine { mantissa: inverse << 1, exponent: 0 }
        }
    }

    /// Whether the probability of a reading, out of so many `outcomes`, is to be divided by its
    /// row's sum. That restores one near 1, which the rest of its row gives more exactly. Another
    /// stays as stored, so that a reading which is equally likely in two states tells nothing. With
    /// two outcomes, such states have equal rows, so dividing is always safe.
    #[inline(always)]
    pub fn corrects_reading<T: Real>(probability: T, outcomes: usize) -> bool {
        outcomes == 2 || Self::is_nearly_certain(probability)
    }

    /// Whether a probability is over 255/256.
    #[inline(always)]
    pub fn is_nearly_certain<T: Real>(probability: T) -> bool {
        probability.abs().encoding() > T::from_f32(255.0 / 256.0).encoding()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    fn draw(random: &mut Random) -> f64 {
        let fraction = random.uniform::<f64>() + random.uniform::<f64>() / 16_777_259.0;
        fraction * 0.5f64.powi(random.below(80) as i32) * f64::from(random.below(20).min(1))
    }

    #[track_caller]
    fn assert_close(actual: Fine, expected: f64, tolerance: f64) {
        let actual = actual.narrow::<f64>();
        assert!((actual - expected).abs() <= tolerance * expected, "{actual} for {expected}");
    }

    #[test]
    fn arithmetic_matches_doubles() {
        let mut random = Random::new(1);
        for _ in 0..100_000 {
            let (a, b, c) = (draw(&mut random), draw(&mut random), draw(&mut random));
            let (x, y) = (Fine::new(a), Fine::new(b));
            assert_close(x * y, a * b, 3e-16);
            assert_close(x + y, a + b, 3e-16);
            assert_eq!((x.exceeds(y), Packed::<f64>::new(x).get().narrow()), (a > b, a));
            assert!((f64::from(x.narrow::<f32>()) - a).abs() <= 6e-8 * a);
            let mut packed = Packed::<f32>::new(Fine::new(c));
            packed.add_product(&x, &y);
            assert_close(packed.get(), c + a * b, 4e-15);
            if a > 0.0 {
                assert_close(x.inverse(), 1.0 / a, 3e-16);
                assert!(
                    (x.ln_q16(-900) as f64 - (a.ln() - 900.0 * 2f64.ln()) * 65_536.0).abs() < 2.5
                );
                assert!((f64::from(x.to_q16()) - a * 65_536.0).abs() <= 0.5);
                let near_one = 1.0 - a.max(1e-9) / 2.0;
                let log = f64::from(Fine::new(near_one).ln::<f32>());
                assert!((log / near_one.ln() - 1.0).abs() < 1e-6, "{near_one}");
            }
        }
    }

    #[test]
    fn packing_goes_past_both_ends_of_the_range() {
        for exponent in [-500_000_000, -16_385, -16_384, -200, 0, 16_382, 16_383, 70_000] {
            for mantissa in [1.0, 1.3, 2.0f64.next_down()] {
                let packed = Packed::<f32>::new(Fine::new(mantissa).scaled(exponent));
                assert_close(packed.get().scaled(-exponent), mantissa, 6e-8);
            }
        }
        for extreme in [0.0, 1e-45, 1e-40, f32::MIN_POSITIVE, f32::MAX] {
            assert_eq!(Packed::<f32>::new(Fine::new(extreme)).get().narrow::<f32>(), extreme);
        }
    }

    #[test]
    fn a_row_is_divided_by_its_sum() {
        let rows: [&[f32]; 5] =
            [&[1.0, 1e-9], &[0.9999999, 1e-7, -0.0], &[0.3333; 3], &[0.1; 10], &[1.0001, 0.0]];
        for row in rows {
            let (mut sum, exact) =
                (RowSum::default(), row.iter().map(|&p| f64::from(p)).sum::<f64>());
            sum.extend(row);
            let tolerance = 3e-16 + 2.0 * (exact - 1.0).abs().powi(3);
            assert_close(sum.divide(Fine::ONE), 1.0 / exact, tolerance);
            let kept = RowSum::with_excess(sum.excess());
            assert_close(kept.divide(Fine::ONE), 1.0 / exact, tolerance + 6e-14);
        }
    }
}
