//! When an estimate is good enough, and when it has stopped getting better.

use surmise::internal::Arithmetic;

use crate::math::Limit;
use crate::mdp::refusal::{Outcome, Refusal};
use crate::mdp::{Request, SearchLimit};

/// Changes can be no smaller than this, beside the values.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Gives the change that is small enough, from the size of the largest value.
pub type Goal<'a> = &'a dyn Fn(f64) -> f64;

/// The largest change in a sweep, and the size of the largest value.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    pub largest: f64,
    size: f64,
}

impl Changes {
    #[inline]
    pub fn include(&mut self, old: f64, new: f64) {
        self.largest = self.largest.larger((new - old).abs());
        self.size = self.size.larger(new.abs());
    }

    /// The change that meets the goal, or that is only rounding.
    pub fn enough(self, goal: Goal) -> f64 {
        goal(self.size).at_least(ROUNDING * self.size)
    }
}

/// Watches the clock, and an error that should keep halving.
pub struct Halving {
    clock: SearchLimit,
    patience: u32,
    halved: f64,
    wait: u32,
}

impl Halving {
    pub fn new(request: &Request, patience: u32) -> Self {
        let clock = SearchLimit::until(request.deadline);
        Self { clock, patience, halved: f64::INFINITY, wait: 0 }
    }

    /// Takes in the latest error.
    pub fn has_stalled(&mut self, error: f64) -> Outcome<bool> {
        self.wait += 1;
        if error < 0.5 * self.halved {
            (self.halved, self.wait) = (error, 0);
        }
        if self.clock.is_reached() {
            Err(Refusal::OutOfTime)
        } else {
            Ok(self.wait >= self.patience)
        }
    }

    /// For progress that the error does not show.
    pub fn start_waiting_afresh(&mut self) {
        self.wait = 0;
    }
}
