//! The one abstraction over the forms that a probability takes while an engine works on it.

use core::iter::zip;
use core::ops::{Add, Div, Mul};

use bytemuck::Pod;

use super::kernels;
use super::real::Real;
use super::wide::Wide;

/// A non-negative number, for a model whose probabilities are stored as `T`.
///
/// An engine needs only sums, products and quotients, so a logarithm can be a weight too.
/// Conversions to floats exist only where `T` is one.
pub trait Weight<T>: Pod + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// The weight of what cannot happen.
    const ZERO: Self;
    /// The weight of what is certain.
    const ONE: Self;
    /// The work units of a multiply-add.
    const COST: usize;

    /// A stored probability, exactly.
    fn new(stored: T) -> Self;

    /// Whether this is exactly zero.
    fn is_zero(self) -> bool;

    /// Whether this is held as a bare `T`, which a tuned kernel may work on.
    fn is_plain(self) -> bool;

    /// That `T`. It means nothing unless the weight [is plain](Self::is_plain).
    fn plain(self) -> T;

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
    const ZERO: Self = T::ZERO;
    const ONE: Self = T::ONE;
    const COST: usize = 1;

    fn new(stored: T) -> Self {
        stored
    }

    fn is_zero(self) -> bool {
        self == T::ZERO
    }

    fn is_plain(self) -> bool {
        true
    }

    fn plain(self) -> T {
        self
    }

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
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const COST: usize = 16;

    fn new(stored: T) -> Self {
        Self::new(stored)
    }

    fn is_zero(self) -> bool {
        self.is_zero()
    }

    fn is_plain(self) -> bool {
        false
    }

    fn plain(self) -> T {
        self.mantissa()
    }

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
