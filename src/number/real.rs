//! The two number types: `f32` on devices and `f64` on desktops.

/// `f32` or `f64`. Every algorithm is written once, for both.
pub trait Real: sealed::Arithmetic {}

impl Real for f32 {}
impl Real for f64 {}

pub(crate) mod sealed {
    use core::fmt::Debug;
    use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

    /// The operations behind [`Real`](super::Real). Each gives the same bits on every target.
    #[allow(missing_docs)] // The rest mean what they do on `f32`.
    pub trait Arithmetic:
        bytemuck::Pod
        + Debug
        + Default
        + PartialOrd
        + Send
        + Sync
        + Neg<Output = Self>
        + Add<Output = Self>
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Div<Output = Self>
        + AddAssign
        + SubAssign
        + MulAssign
        + DivAssign
    {
        const ZERO: Self;
        const HALF: Self;
        const ONE: Self;
        const TWO: Self;
        const LN_2: Self;
        /// The largest finite number.
        const MAX: Self;
        const INFINITY: Self;
        const NEG_INFINITY: Self;
        /// The smallest normal number.
        const MIN_POSITIVE: Self;
        /// The largest relative error of one rounded operation.
        const ROUNDOFF: Self;
        /// The exponent of the largest power of two; the smallest normal one has `1 -` this.
        const MAX_EXPONENT: i32;
        /// The stored bits of a mantissa, after its leading 1.
        const FRACTION_BITS: u32;

        fn from_f32(value: f32) -> Self;
        /// For hosts: on a device this would link double-precision helpers.
        fn from_f64(value: f64) -> Self;
        fn from_u32(value: u32) -> Self;
        fn from_i32(value: i32) -> Self;
        fn to_f32(self) -> f32;
        /// For hosts: on a device this would link double-precision helpers.
        fn to_f64(self) -> f64;
        /// Rounds towards zero and saturates; NaN gives 0.
        fn to_i32(self) -> i32;
        /// Keeps an integer in a number's bits, for arrays that mix the two.
        fn from_payload(payload: u32) -> Self;
        fn payload(self) -> u32;
        /// The IEEE encoding, in the low bits.
        fn encoding(self) -> u64;
        fn from_encoding(encoding: u64) -> Self;

        fn is_finite(self) -> bool;
        fn abs(self) -> Self;
        fn floor(self) -> Self;
        fn next_up(self) -> Self;
        fn next_down(self) -> Self;
        fn sqrt(self) -> Self;
        fn exp(self) -> Self;
        fn exp_m1(self) -> Self;
        fn ln(self) -> Self;
        fn ln_1p(self) -> Self;
        /// The exponent of a normal number: the floor of log₂ of its magnitude.
        fn exponent(self) -> i32;
        /// A normal number's magnitude without its exponent, in [1, 2).
        fn mantissa(self) -> Self;
        /// 2 to the power of an exponent in the normal range.
        fn power_of_two(exponent: i32) -> Self;
        /// The least magnitude but zero, or ∞ if there is none; and the greatest.
        fn extremes(numbers: &[Self]) -> [Self; 2];

        /// Unlike `max`, treats the two zeros alike on every target.
        #[inline(always)]
        fn larger(self, other: Self) -> Self {
            if other > self { other } else { self }
        }

        /// Unlike `min`, treats the two zeros alike on every target.
        #[inline(always)]
        fn smaller(self, other: Self) -> Self {
            if other < self { other } else { self }
        }

        /// Whether this lies in [0, 1]; NaN does not.
        #[inline(always)]
        fn is_probability(self) -> bool {
            self >= Self::ZERO && self <= Self::ONE
        }

        /// Whether this is from 0, of either sign, up to `most`. It needs no float helper.
        #[inline(always)]
        fn is_up_to(self, most: Self) -> bool {
            self.encoding() <= most.encoding() || self.encoding() == (-Self::ZERO).encoding()
        }
    }

    macro_rules! forward {
        ($($name:ident($argument:ident: $from:ty) -> $to:ty = $body:expr;)*) => {
            $(#[inline(always)] fn $name($argument: $from) -> $to { $body })*
        };
    }

    macro_rules! arithmetic {
        ($float:ident, $bits:ident) => {
            // One body serves both types, so some casts change nothing.
            #[allow(clippy::unnecessary_cast)]
            impl Arithmetic for $float {
                const ZERO: Self = 0.0;
                const HALF: Self = 0.5;
                const ONE: Self = 1.0;
                const TWO: Self = 2.0;
                const LN_2: Self = core::$float::consts::LN_2;
                const MAX: Self = $float::MAX;
                const INFINITY: Self = $float::INFINITY;
                const NEG_INFINITY: Self = $float::NEG_INFINITY;
                const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
                const ROUNDOFF: Self = $float::EPSILON / 2.0;
                const MAX_EXPONENT: i32 = $float::MAX_EXP - 1;
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

                forward! {
                    from_f32(value: f32) -> Self = value as Self;
                    from_f64(value: f64) -> Self = value as Self;
                    from_u32(value: u32) -> Self = value as Self;
                    from_i32(value: i32) -> Self = value as Self;
                    to_f32(self: Self) -> f32 = self as f32;
                    to_f64(self: Self) -> f64 = self as f64;
                    to_i32(self: Self) -> i32 = self as i32;
                    from_payload(payload: u32) -> Self = Self::from_bits(payload as $bits);
                    payload(self: Self) -> u32 = self.to_bits() as u32;
                    encoding(self: Self) -> u64 = self.to_bits() as u64;
                    from_encoding(encoding: u64) -> Self = Self::from_bits(encoding as $bits);
                    is_finite(self: Self) -> bool = $float::is_finite(self);
                    abs(self: Self) -> Self = $float::abs(self);
                    floor(self: Self) -> Self = libm::Libm::<Self>::floor(self);
                    next_up(self: Self) -> Self = $float::next_up(self);
                    next_down(self: Self) -> Self = $float::next_down(self);
                    sqrt(self: Self) -> Self = libm::Libm::<Self>::sqrt(self);
                    exp(self: Self) -> Self = libm::Libm::<Self>::exp(self);
                    exp_m1(self: Self) -> Self = libm::Libm::<Self>::expm1(self);
                    ln(self: Self) -> Self = libm::Libm::<Self>::log(self);
                    ln_1p(self: Self) -> Self = libm::Libm::<Self>::log1p(self);
                    exponent(self: Self) -> i32 =
                        (self.to_bits() << 1 >> Self::MANTISSA_DIGITS) as i32 - Self::MAX_EXPONENT;
                    mantissa(self: Self) -> Self = Self::from_bits(
                        self.to_bits() & (Self::MIN_POSITIVE.to_bits() - 1) | Self::ONE.to_bits(),
                    );
                    power_of_two(exponent: i32) -> Self = Self::from_bits(
                        ((exponent + Self::MAX_EXPONENT) as $bits) << (Self::MANTISSA_DIGITS - 1),
                    );
                }

                // Magnitudes are in the order of their bits, which vectors and chips compare faster.
                #[inline(always)]
                fn extremes(numbers: &[Self]) -> [Self; 2] {
                    let (mut below_least, mut greatest) = ($float::MAX.to_bits(), 0);
                    for bits in numbers.iter().map(|number| $float::abs(*number).to_bits()) {
                        below_least = below_least.min(bits.wrapping_sub(1));
                        greatest = greatest.max(bits);
                    }
                    [Self::from_bits(below_least + 1), Self::from_bits(greatest)]
                }
            }
        };
    }
    arithmetic!(f32, u32);
    arithmetic!(f64, u64);
}
