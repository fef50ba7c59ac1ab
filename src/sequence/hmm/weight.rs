//! The two kinds of number that a trellis is filled with.

use core::iter::zip;
use core::ops::{Add, Mul};

use bytemuck::Pod;

use crate::wide::Wide;
use crate::{Real, kernels};

/// A plain float, scaled at each step; or a wide one, for when that would lose a state.
pub trait Weight<T>: Pod + Add<Output = Self> + Mul<Output = Self> {
    const IS_WIDE: bool;
    fn of(plain: T) -> Self;
    fn from_wide(wide: Wide<T>) -> Self;
    fn plain(self) -> T;
    fn wide(self) -> Wide<T>;
    fn dot(row: &[T], weights: &[Self]) -> Self;
}

impl<T: Real> Weight<T> for T {
    const IS_WIDE: bool = false;

    #[inline(always)]
    fn of(plain: T) -> T {
        plain
    }

    fn from_wide(wide: Wide<T>) -> T {
        wide.narrow()
    }

    #[inline(always)]
    fn plain(self) -> T {
        self
    }

    fn wide(self) -> Wide<T> {
        Wide::new(self)
    }

    #[inline(always)]
    fn dot(row: &[T], weights: &[T]) -> T {
        kernels::dot(row, weights)
    }
}

impl<T: Real> Weight<T> for Wide<T> {
    const IS_WIDE: bool = true;

    fn of(plain: T) -> Self {
        Self::new(plain)
    }

    fn from_wide(wide: Self) -> Self {
        wide
    }

    fn plain(self) -> T {
        self.narrow()
    }

    fn wide(self) -> Self {
        self
    }

    fn dot(row: &[T], weights: &[Self]) -> Self {
        zip(row, weights)
            .filter(|pair| *pair.0 > T::ZERO)
            .fold(Self::ZERO, |sum, (&p, &weight)| sum + Self::new(p) * weight)
    }
}

/// Beside a total near 1, an entry this large has lost nothing that matters to underflow.
#[inline(always)]
pub fn safe_size<T: Real>() -> T {
    T::power_of_two(20 - T::MAX_EXPONENT / 2)
}

/// A sum of logarithms that does not drift, by Kahan's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total<T> {
    sum: T,
    excess: T,
}

impl<T: Real> Total<T> {
    pub fn add(&mut self, term: T) {
        let term = term - self.excess;
        let sum = self.sum + term;
        *self = Self { sum, excess: (sum - self.sum) - term };
    }

    pub fn get(self) -> T {
        self.sum
    }
}
