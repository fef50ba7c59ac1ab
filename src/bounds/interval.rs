//! Interval arithmetic, rounded outwards.

use core::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::Real;

/// Two numbers with the true value between them. Exact zeros and infinities stay exact, so that
/// impossible evidence is recognised.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Interval<T>([T; 2]);

impl<T: Real> Interval<T> {
    pub const ZERO: Self = Self::exactly(T::ZERO);
    pub const HALF: Self = Self::exactly(T::HALF);
    pub const ONE: Self = Self::exactly(T::ONE);

    pub const fn exactly(value: T) -> Self {
        Self([value, value])
    }

    /// An end that is NaN is unknown.
    pub fn new(low: T, high: T) -> Self {
        Self([T::NEG_INFINITY.larger(low), T::INFINITY.smaller(high)])
    }

    pub fn low(self) -> T {
        self.0[0]
    }

    pub fn high(self) -> T {
        self.0[1]
    }

    pub fn middle(self) -> T {
        T::HALF * self.low() + T::HALF * self.high()
    }

    pub fn clamp(self, low: T, high: T) -> Self {
        Self(self.0.map(|end| end.larger(low).smaller(high)))
    }

    /// Applies a rising function that is exact at the points in `exact`, and elsewhere errs by
    /// under two units in the last place, as the tests check.
    fn rising(self, function: fn(T) -> T, exact: T) -> Self {
        let end = |x: T, outwards: fn(T) -> T| {
            let y = function(x);
            if x == exact || !x.is_finite() { y } else { outwards(outwards(outwards(y))) }
        };
        Self::new(end(self.low(), T::next_down), end(self.high(), T::next_up))
    }

    pub fn exp(self) -> Self {
        self.rising(T::exp, T::ZERO).clamp(T::ZERO, T::INFINITY)
    }

    pub fn exp_m1(self) -> Self {
        self.rising(T::exp_m1, T::ZERO).clamp(-T::ONE, T::INFINITY)
    }

    pub fn ln(self) -> Self {
        self.clamp(T::ZERO, T::INFINITY).rising(T::ln, T::ZERO)
    }

    pub fn ln_1p(self) -> Self {
        if self.high() == T::ZERO && self.low() == T::ZERO {
            return self;
        }
        self.clamp(-T::ONE, T::INFINITY).rising(T::ln_1p, -T::ONE)
    }

    pub fn sqrt(self) -> Self {
        self.clamp(T::ZERO, T::INFINITY).rising(T::sqrt, T::ZERO)
    }

    /// 1/(1 + e⁻ˣ).
    pub fn sigmoid(self) -> Self {
        (Self::ONE / (Self::ONE + (-self).exp())).clamp(T::ZERO, T::ONE)
    }

    /// ln(1/(1 + e⁻ˣ)), which cannot underflow.
    pub fn ln_sigmoid(self) -> Self {
        if self.high() < T::ZERO { self - self.exp().ln_1p() } else { -(-self).exp().ln_1p() }
    }
}

impl<T: Real> Neg for Interval<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self([-self.high(), -self.low()])
    }
}

impl<T: Real> Add for Interval<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let end = |a: T, b: T, outwards: fn(T) -> T| {
            let is_exact =
                a == T::ZERO || b == T::ZERO || a == -b || !(a.is_finite() && b.is_finite());
            if is_exact { a + b } else { outwards(a + b) }
        };
        Self::new(
            end(self.low(), other.low(), T::next_down),
            end(self.high(), other.high(), T::next_up),
        )
    }
}

impl<T: Real> Sub for Interval<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// Zero times infinity is zero: a parent that is surely off has no effect.
impl<T: Real> Mul for Interval<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (mut low, mut high) = (T::INFINITY, T::NEG_INFINITY);
        for a in self.0 {
            for b in other.0 {
                let (below, above) = match a * b {
                    _ if a == T::ZERO || b == T::ZERO => (T::ZERO, T::ZERO),
                    product if a == T::ONE || b == T::ONE => (product, product),
                    product => (product.next_down(), product.next_up()),
                };
                (low, high) = (low.smaller(below), high.larger(above));
            }
        }
        Self([low, high])
    }
}

/// The divisor must not be negative.
impl<T: Real> Div for Interval<T> {
    type Output = Self;

    #[allow(clippy::suspicious_arithmetic_impl)]
    fn div(self, other: Self) -> Self {
        let other = other.clamp(T::ZERO, T::INFINITY);
        let inverse =
            Self::new((T::ONE / other.high()).next_down(), (T::ONE / other.low().abs()).next_up());
        self * inverse.clamp(T::ZERO, T::INFINITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;
    use crate::internal::Arithmetic;

    #[test]
    fn elementary_functions_err_by_under_one_unit_in_the_last_place() {
        type Pair = (fn(f32) -> f32, fn(f64) -> f64);
        let pairs: [Pair; 5] = [
            (Arithmetic::exp, f64::exp),
            (Arithmetic::exp_m1, f64::exp_m1),
            (Arithmetic::ln, f64::ln),
            (Arithmetic::ln_1p, f64::ln_1p),
            (Arithmetic::sqrt, f64::sqrt),
        ];
        for x in (0..u32::MAX).step_by(4001).map(f32::from_bits) {
            for (narrow, wide) in pairs {
                let (y, truth) = (narrow(x), wide(x.into()));
                let is_near = f64::from(y.next_down()) <= truth && truth <= f64::from(y.next_up());
                assert!(is_near || truth.is_nan(), "{x:e}");
            }
        }
    }

    #[test]
    fn a_long_sum_holds_the_truth() {
        let mut random = Random::new(1);
        let (mut interval, mut truth) = (Interval::ZERO, 0.0);
        for _ in 0..100_000 {
            let x = 40.0 * random.uniform::<f32>().powi(3) - 10.0;
            interval = interval - (-Interval::exactly(x)).ln_sigmoid();
            truth += f64::from(x).exp().ln_1p();
            assert!(f64::from(interval.low()) <= truth && truth <= f64::from(interval.high()));
        }
    }
}
