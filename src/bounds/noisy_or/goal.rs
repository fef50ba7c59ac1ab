//! When a run has done enough.

use crate::Real;
use crate::bounds::answer::Answer;
use crate::bounds::work::Work;

/// A second or so on a desktop.
pub const DEFAULT_WORK_LIMIT: u64 = 2_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Goal<T> {
    /// In nats.
    pub tolerance: T,
    pub work_limit: u64,
}

impl<T: Real> Goal<T> {
    pub const DEFAULT: Self = Self { tolerance: T::ZERO, work_limit: DEFAULT_WORK_LIMIT };

    /// Whether to start on narrower bounds. There must be first ones, whatever the limit.
    pub fn wants_more(&self, work: &Work, answer: &Answer<T>) -> bool {
        !answer.is_ready
            || (!answer.is_exact && answer.gap() > self.tolerance && work.spent() < self.work_limit)
    }

    pub fn is_missed(&self, answer: &Answer<T>) -> bool {
        !answer.is_exact && self.tolerance > T::ZERO && answer.gap() > self.tolerance
    }
}
