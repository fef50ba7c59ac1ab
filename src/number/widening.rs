//! A plain float that becomes [`Wide`] only when it must: when a result would leave the range of
//! normal floats. It turns plain again as soon as it fits. Either way it rounds as a float does.

use core::ops::{Add, Div, Mul};

use bytemuck::{Pod, Zeroable};

use super::real::Real;
use super::weight::Weight;
use super::wide::Wide;

/// A non-negative float times a power of two, which is 1 while the number is plain.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Widening<T> {
    /// The float, then the exponent as a payload.
    parts: [T; 2],
}

/// The two parts as scalars, which calls pass in registers.
type Parts<T> = (T, i32);

impl<T: Real> Widening<T> {
    fn join((value, exponent): Parts<T>) -> Self {
        Self { parts: [value, T::from_payload(exponent as u32)] }
    }

    fn split(self) -> Parts<T> {
        (self.parts[0], self.parts[1].payload() as i32)
    }
}

#[derive(Clone, Copy)]
enum Operation {
    Sum,
    Product,
    Quotient,
}

#[cold]
#[inline(never)]
fn widely<T: Real>(a: Parts<T>, b: Parts<T>, operation: Operation) -> Parts<T> {
    let (a, b) = (Widening::join(a).widen(), Widening::join(b).widen());
    let result = match operation {
        Operation::Sum => a + b,
        Operation::Product => a * b,
        Operation::Quotient => a / b,
    };
    Widening::from_wide(result).split()
}

fn is_normal<T: Real>(value: T) -> bool {
    (1 - T::MAX_EXPONENT..=T::MAX_EXPONENT).contains(&value.exponent())
}

#[cfg_attr(target_os = "none", inline(never))]
fn sum<T: Real>(a: Parts<T>, b: Parts<T>) -> Parts<T> {
    let plain = a.0 + b.0;
    let fits = a.1 | b.1 == 0 && plain.exponent() <= T::MAX_EXPONENT;
    if fits { (plain, 0) } else { widely(a, b, Operation::Sum) }
}

#[cfg_attr(target_os = "none", inline(never))]
fn product<T: Real>(a: Parts<T>, b: Parts<T>) -> Parts<T> {
    let plain = a.0 * b.0;
    let fits = a.1 | b.1 == 0 && is_normal(plain) || a.0.is_zero() || b.0.is_zero();
    if fits { (plain, 0) } else { widely(a, b, Operation::Product) }
}

#[cfg_attr(target_os = "none", inline(never))]
fn quotient<T: Real>(a: Parts<T>, b: Parts<T>) -> Parts<T> {
    if a.0.is_zero() {
        return a;
    }
    let plain = a.0 / b.0;
    if a.1 | b.1 == 0 && is_normal(plain) { (plain, 0) } else { widely(a, b, Operation::Quotient) }
}

impl<T: Real> Weight<T> for Widening<T> {
    const ZERO: Self = Self { parts: [T::ZERO, T::ZERO] };
    const ONE: Self = Self { parts: [T::ONE, T::ZERO] };
    const COST: usize = 8;

    fn new(stored: T) -> Self {
        Self { parts: [stored, T::ZERO] }
    }

    fn is_zero(self) -> bool {
        self.parts[0].is_zero()
    }
}

impl<T: Real> Widening<T> {
    /// Whether this is held as a bare float.
    pub fn is_plain(self) -> bool {
        self.parts[1].payload() == 0
    }

    /// That float.
    pub fn plain(self) -> T {
        self.parts[0]
    }

    /// The same number.
    pub fn from_wide(wide: Wide<T>) -> Self {
        if wide.exponent().abs() < T::MAX_EXPONENT {
            return Self::new(wide.mantissa() * T::power_of_two(wide.exponent()));
        }
        Self::join((wide.mantissa(), wide.exponent()))
    }

    /// The same number.
    pub fn widen(self) -> Wide<T> {
        Wide::scaled(self.parts[0], self.parts[1].payload() as i32)
    }
}

impl<T: Real> Add for Widening<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::join(sum(self.split(), other.split()))
    }
}

impl<T: Real> Mul for Widening<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::join(product(self.split(), other.split()))
    }
}

/// Zero divided by anything is zero. Nothing else may be divided by zero.
impl<T: Real> Div for Widening<T> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::join(quotient(self.split(), other.split()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn agrees_with_wide_numbers_and_is_plain_where_that_fits() {
        let mut random = Random::new(1);
        let mut draw = || Wide::scaled(random.uniform::<f32>(), random.below(500) as i32 - 300);
        for _ in 0..100_000 {
            let (a, b) = (draw(), draw() + Wide::scaled(1.0, -300));
            let (x, y) = (Widening::from_wide(a), Widening::from_wide(b));
            for (ours, wide) in [(x + y, a + b), (x * y, a * b), (x / y, a / b)] {
                assert_eq!(bytemuck::cast::<_, u64>(ours.widen()), bytemuck::cast(wide));
                assert!(ours.is_plain() || wide.exponent().abs() > 126);
            }
        }
    }
}
