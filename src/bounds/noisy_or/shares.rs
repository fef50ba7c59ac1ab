//! From bounds on the evidence to intervals on the causes.
//!
//! With U₁, L₁ bounds on P(evidence, cause on) and U₀, L₀ on P(evidence, cause off), the
//! posterior lies between L₁/(L₁ + U₀) and U₁/(U₁ + L₀).

use super::problem::Problem;
use crate::Real;
use crate::bounds::FUNCTION;
use crate::bounds::answer::Answer;
use crate::bounds::interval::{Interval, LogSum, roundings};
use crate::error::At;
use crate::work::budget::Flow;
use crate::work::steps::Steps;

/// An interval is tight if it is at most 2 to this of its value wide.
const TIGHT: i32 = -8;

/// A bound of `mass`·exp(`scale`). The causes' shares of it are in the same unit, and all are
/// right to within a factor of exp(`error`).
#[derive(Clone, Copy, Debug)]
pub struct Side<T> {
    pub scale: T,
    pub mass: T,
    pub error: T,
}

impl<T: Real> Side<T> {
    pub const fn empty(scale: T) -> Self {
        Self { scale, mass: T::ZERO, error: T::ZERO }
    }

    /// One bound, whose shares are probabilities.
    pub fn whole(bound: LogSum<T>) -> Self {
        Self { scale: bound.value(), mass: T::ONE, error: bound.error() + roundings(8) }
    }

    /// Adds a leaf's bound, and returns it in this side's unit.
    pub fn add(&mut self, bound: LogSum<T>, floor: T) -> T {
        if !bound.value().is_finite() {
            return T::ZERO;
        }
        let log = bound.value() - self.scale;
        let share = log.exp();
        // Far below the floor, a leaf's own error no longer matters.
        if share < T::power_of_two(-100) && bound.error() < T::ONE {
            self.mass += floor;
            return floor;
        }
        self.error = self.error.larger(bound.error() + roundings::<T>(2) * log.abs());
        self.mass += share;
        share
    }

    fn log(&self) -> Interval<T> {
        Interval::exactly(self.scale)
            + Interval::exactly(self.mass).ln()
            + Interval::new(-self.error, self.error)
    }

    /// A share, allowing for its relative error and for underflow.
    fn widened(&self, share: T) -> Interval<T> {
        let underflow =
            self.mass * T::ROUNDOFF * T::power_of_two(-4) + T::power_of_two(-T::MAX_EXPONENT / 2);
        Interval::exactly(share) * Interval::new(-self.error, self.error).exp()
            + Interval::new(-underflow, underflow)
    }
}

/// The latest upper and lower bound.
#[derive(Clone, Copy, Debug)]
pub struct Sides<T> {
    pub upper: Side<T>,
    pub lower: Side<T>,
    /// The best lower bound so far. It converges long before the upper, so estimates come from it.
    best_lower: T,
    /// Whether every interval, however rare its cause, was tight when last published.
    pub are_tight: bool,
}

impl<T: Real> Sides<T> {
    pub const NEW: Self = Self {
        upper: Side::empty(T::ZERO),
        lower: Side::empty(T::ZERO),
        best_lower: T::NEG_INFINITY,
        are_tight: false,
    };
}

impl<T: Real> Problem<'_, '_, T> {
    /// Narrows the answer by the latest bounds and their shares.
    pub fn publish(&mut self, steps: &mut Steps, answer: &mut Answer<T>) -> Flow {
        let Sides { upper, lower, best_lower, .. } = self.state.sides;
        let is_best = lower.log().high() >= best_lower;
        if steps.is_live() {
            answer.log_evidence.narrow(Interval::new(lower.log().low(), upper.log().high()));
            self.state.sides.are_tight = super::gap(answer) <= T::power_of_two(TIGHT);
            if is_best {
                self.state.sides.best_lower = lower.log().low();
                answer.log_evidence.guess(lower.scale + lower.mass.ln());
            }
        }
        let ratio = (Interval::exactly(upper.scale) - Interval::exactly(lower.scale)).exp();
        // A share of being off may have come from subtraction, so its error is absolute.
        let cancelled = Interval::exactly(lower.mass) * Interval::exactly(lower.error).exp_m1();
        self.each_cause(steps, 20 * FUNCTION, |this, cause, _| {
            let [off, on] = *this.causes.lower_shares.at(cause)?;
            let upper_on = upper.widened(*this.causes.upper_shares.at(cause)?);
            let upper_off = (upper.widened(upper.mass) - upper_on) * ratio;
            let (lower_on, lower_off) = (lower.widened(on), lower.widened(off) - cancelled);
            let on_bounds =
                Interval::new(lower_on.low().larger(T::ZERO), (upper_on * ratio).high());
            let off_bounds = Interval::new(lower_off.low().larger(T::ZERO), upper_off.high());
            let posterior = answer.causes.at_mut(cause)?;
            posterior.narrow(Interval::ONE / (Interval::ONE + off_bounds / on_bounds));
            if is_best {
                posterior.guess(on / (on + off));
            }
            let (low, high) = (posterior.get().low(), posterior.get().high());
            this.state.sides.are_tight &= high - low <= high * T::power_of_two(TIGHT);
            Ok(())
        })?;
        if steps.is_live() {
            answer.is_ready = true;
        }
        Ok(())
    }
}
