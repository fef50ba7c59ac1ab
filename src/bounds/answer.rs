//! Answers that only ever narrow.

use bytemuck::{Pod, Zeroable};

use super::interval::Interval;
use super::rounding::sigmoid;
use crate::Real;

/// An interval that is certain to hold a value, and an estimate inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bounded<T = f32> {
    low: T,
    estimate: T,
    high: T,
}

impl<T: Real> Bounded<T> {
    pub(crate) const fn new(low: T, estimate: T, high: T) -> Self {
        Self { low, estimate, high }
    }

    /// The value is at least this.
    pub fn low(&self) -> T {
        self.low
    }

    /// The best guess.
    pub fn estimate(&self) -> T {
        self.estimate
    }

    /// The value is at most this.
    pub fn high(&self) -> T {
        self.high
    }

    /// The posterior of any variable, from the log evidence of two runs that also observed it,
    /// as on and as off. `None` stands for a run whose evidence was impossible.
    pub fn posterior(on: Option<Self>, off: Option<Self>) -> Self {
        let (Some(on), Some(off)) = (on, off) else {
            let certain = if on.is_some() { T::ONE } else { T::ZERO };
            return Self::new(certain, certain, certain);
        };
        let mut posterior = Slot::PROBABILITY;
        let logit = Interval::new(on.low, on.high) - Interval::new(off.low, off.high);
        posterior.narrow_to(logit.sigmoid());
        posterior.guess(sigmoid(on.estimate - off.estimate));
        posterior.get()
    }
}

/// A [`Bounded`] in the caller's memory. NaN changes nothing.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Slot<T>([T; 3]);

impl<T: Real> Slot<T> {
    pub const PROBABILITY: Self = Self([T::ZERO, T::HALF, T::ONE]);
    pub const LOG_PROBABILITY: Self = Self([T::NEG_INFINITY, T::NEG_INFINITY, T::ZERO]);

    pub fn get(self) -> Bounded<T> {
        let [low, estimate, high] = self.0;
        Bounded { low, estimate, high }
    }

    /// Keeps what both intervals allow.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn narrow(&mut self, low: T, high: T) {
        let [old_low, estimate, old_high] = self.0;
        self.0 = [old_low.larger(low), estimate, old_high.smaller(high)];
        self.guess(estimate);
    }

    pub fn narrow_to(&mut self, interval: Interval<T>) {
        self.narrow(interval.low(), interval.high());
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub fn guess(&mut self, guess: T) {
        let [low, estimate, high] = &mut self.0;
        if guess.partial_cmp(estimate).is_some() {
            *estimate = guess.larger(*low).smaller(*high);
        }
    }
}

/// What a run has found so far.
#[derive(Debug)]
pub struct Answer<'a, T> {
    pub log_evidence: Slot<T>,
    pub causes: &'a mut [Slot<T>],
    /// Whether there are first bounds to read.
    pub is_ready: bool,
    /// Whether only rounding separates the bounds.
    pub is_exact: bool,
}

impl<T: Real> Answer<'_, T> {
    /// ln(upper/lower) on P(evidence).
    pub fn gap(&self) -> T {
        self.log_evidence.get().high - self.log_evidence.get().low
    }
}
