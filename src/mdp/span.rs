//! The lowest and highest of some numbers.

use crate::Real;

#[derive(Clone, Copy, Debug)]
pub(super) struct Span<T> {
    pub low: T,
    pub high: T,
}

impl<T: Real> Span<T> {
    pub const EMPTY: Self = Self { low: T::INFINITY, high: T::NEG_INFINITY };

    #[inline]
    pub fn include(&mut self, value: T) {
        *self = Self { low: self.low.smaller(value), high: self.high.larger(value) };
    }

    pub fn centre(self) -> T {
        T::HALF * self.low + T::HALF * self.high
    }

    pub fn width(self) -> T {
        self.high - self.low
    }

    pub fn magnitude(self) -> T {
        self.low.abs().larger(self.high.abs())
    }
}
