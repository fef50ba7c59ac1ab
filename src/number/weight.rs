//! The one abstraction over the forms that a probability takes while an engine works on it.

use core::iter::zip;
use core::ops::{Add, Div, Mul};

use bytemuck::Pod;

use super::kernels;
use super::logarithm::{Log, LongLog};
use super::real::Real;
use super::wide::Wide;

/// A non-negative number, for a model whose probabilities are stored as `T`, or in the bits of one.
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
}

/// A weight that rounds as a float does.
pub trait Floating<T>: Weight<T> {
    /// Σ left·right, over the shorter of the two.
    fn dot(left: &[Self], right: &[Self]) -> Self;

    /// The nearest weight, which may be zero.
    fn from_wide(wide: Wide<T>) -> Self;

    /// The same number, exactly.
    fn widen(self) -> Wide<T>;
}

impl<T: Real> Weight<T> for T {
    const ZERO: Self = T::ZERO;
    const ONE: Self = T::ONE;
    const COST: usize = 1;

    fn new(stored: T) -> Self {
        stored
    }

    fn is_zero(self) -> bool {
        // A table may hold −0. Its bits are quicker to test than a float, most of all without an FPU.
        self.abs().encoding() == 0
    }
}

impl<T: Real> Floating<T> for T {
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
}

impl<T: Real> Floating<T> for Wide<T> {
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

impl Weight<f32> for Log {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const COST: usize = 1;

    fn new(stored: f32) -> Self {
        Self::held_in(stored)
    }

    fn is_zero(self) -> bool {
        self.is_zero()
    }
}

impl Weight<f32> for LongLog {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::new(Log::ONE);
    const COST: usize = 8;

    fn new(stored: f32) -> Self {
        Self::new(Log::held_in(stored))
    }

    fn is_zero(self) -> bool {
        self.log.is_zero()
    }
}
