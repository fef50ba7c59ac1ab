//! Functions and sums of plain floats whose rounding errors are known.
//!
//! They need only `exp` and `ln`, each right to within two roundings, so a chip links no other
//! part of `libm` for them.

use bytemuck::Zeroable;

use crate::Real;

/// `count` times the relative error of one rounded operation.
#[inline]
pub fn roundings<T: Real>(count: usize) -> T {
    T::from_u32(u32::try_from(count).unwrap_or(u32::MAX)) * T::ROUNDOFF
}

/// ln(1 + x) for a finite x, to within five roundings. A small x takes three terms of the series.
/// Otherwise the error of forming 1 + x cancels in the quotient (Kahan).
pub fn ln_1p<T: Real>(x: T) -> T {
    if (x * x * x).abs() < T::ROUNDOFF {
        return x * (T::ONE - x * (T::HALF - x * T::from_f32(1.0 / 3.0)));
    }
    let sum = T::ONE + x;
    sum.ln() * (x / (sum - T::ONE))
}

/// 1 − e⁻ˣ for x ≥ 0, to within seven roundings, by the same cancellation.
pub fn one_minus_exp<T: Real>(x: T) -> T {
    let power = (-x).exp();
    match T::ONE - power {
        rest if rest == T::ZERO => x,
        rest if rest > T::HALF => rest,
        rest => rest * (x / -power.ln()),
    }
}

/// 1/(1 + e⁻ᵃ), to within six roundings unless it underflows.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub fn sigmoid<T: Real>(a: T) -> T {
    let small = (-a.abs()).exp();
    (if a > T::ZERO { T::ONE } else { small }) / (T::ONE + small)
}

/// ln(1 + eᵃ), to within eight roundings unless it underflows, and the sigmoid.
pub fn softplus_and_sigmoid<T: Real>(a: T) -> (T, T) {
    let small = (-a.abs()).exp();
    let numerator = if a > T::ZERO { T::ONE } else { small };
    (a.larger(T::ZERO) + ln_1p(small), numerator / (T::ONE + small))
}

/// A compensated sum of logarithms with a bound on its error. It costs a third of an interval.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct LogSum<T> {
    sum: T,
    carry: T,
    error: T,
}

impl<T: Real> LogSum<T> {
    pub const fn exactly(value: T) -> Self {
        Self { sum: value, carry: T::ZERO, error: T::ZERO }
    }

    /// Adds a term that is −∞, or right to within eight roundings and an absolute `error`.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn add(&mut self, term: T, error: T) {
        let sum = self.sum + term;
        if sum.is_finite() {
            let (large, small) =
                if self.sum.abs() >= term.abs() { (self.sum, term) } else { (term, self.sum) };
            self.carry += (large - sum) + small;
            self.error += error + roundings::<T>(8) * term.abs() + T::ROUNDOFF * self.carry.abs();
        }
        self.sum = sum;
    }

    pub fn value(&self) -> T {
        self.sum + self.carry
    }

    /// It covers second-order terms, and the rounding of the value, of itself and of their sum.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn error(&self) -> T {
        let last = if self.sum.is_finite() { self.sum.abs() } else { T::ZERO };
        (self.error + T::ROUNDOFF * (T::ONE + last + last)) * T::from_f32(1.125)
    }

    pub fn low(&self) -> T {
        self.value() - self.error()
    }

    pub fn high(&self) -> T {
        self.value() + self.error()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn each_function_errs_by_no_more_than_it_says() {
        let check = |x: f32, value: f32, truth: f64, count| {
            let allowed = f64::from(roundings::<f32>(count)) * truth.abs() + 3e-45;
            assert!((f64::from(value) - truth).abs() <= allowed, "{x:e}: {value:e} {truth:e}");
        };
        for x in (0..f32::INFINITY.to_bits()).step_by(1009).map(f32::from_bits) {
            check(x, one_minus_exp(x), -(-f64::from(x)).exp_m1(), 7);
            for x in [x, -x] {
                let (wide, (softplus, chance)) = (f64::from(x), softplus_and_sigmoid(x));
                check(x, softplus, wide.max(0.0) + (-wide.abs()).exp().ln_1p(), 8);
                check(x, chance, 1.0 / (1.0 + (-wide).exp()), 6);
                if x > -1.0 {
                    check(x, ln_1p(x), wide.ln_1p(), 5);
                }
            }
        }
    }

    #[test]
    fn a_long_sum_holds_the_truth() {
        let (mut random, mut sum, mut truth) = (Random::new(1), LogSum::zeroed(), 0.0);
        for _ in 0..100_000 {
            let x = 40.0 * random.uniform::<f32>().powi(3) - 10.0;
            sum.add(softplus_and_sigmoid(x).0, 0.0);
            truth += f64::from(x).exp().ln_1p();
            assert!((f64::from(sum.value()) - truth).abs() <= f64::from(sum.error()));
        }
        assert!(f64::from(sum.error()) < 1e-6 * truth);
    }
}
