//! The one abstraction over the forms that a probability takes while an engine works on it.

use core::iter::zip;
use core::ops::{Add, Mul};

use bytemuck::Pod;

use super::kernels;
use super::real::Real;
use super::wide::Wide;

/// A non-negative number, for a model whose probabilities are stored as `T`.
///
/// An engine needs only sums and products, so a logarithm can be a weight too. Conversions to
/// floats exist only where `T` is one.
pub trait Weight<T>: Pod + Add<Output = Self> + Mul<Output = Self> {
    /// The work units of a multiply-add.
    const COST: usize;

    /// Σ left·right, over the shorter of the two.
    fn dot(left: &[Self], right: &[Self]) -> Self;

    /// The nearest weight, which may be zero.
    fn from_wide(wide: Wide<T>) -> Self
    where
        T: Real;

    /// The same number, exactly.
    fn widen(self) -> Wide<T>
    where
        T: Real;
}

impl<T: Real> Weight<T> for T {
    const COST: usize = 1;

    #[inline(always)]
    fn dot(left: &[T], right: &[T]) -> T {
        kernels::dot(left, right)
    }

    fn from_wide(wide: Wide<T>) -> Self {
        wide.narrow()
    }

    fn widen(self) -> Wide<T> {
        Wide::new(self)
    }
}

impl<T: Real> Weight<T> for Wide<T> {
    const COST: usize = 16;

    fn dot(left: &[Self], right: &[Self]) -> Self {
        zip(left, right).fold(Self::ZERO, |sum, (&a, &b)| sum + a * b)
    }

    fn from_wide(wide: Self) -> Self {
        wide
    }

    fn widen(self) -> Self {
        self
    }
}
