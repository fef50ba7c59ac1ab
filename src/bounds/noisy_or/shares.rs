//! From bounds on the evidence to intervals on the causes.
//!
//! Every bound here holds for each state of the causes, so its sum over the states in which one
//! cause is on, that cause's *share*, bounds P(evidence, cause on). With such shares U₁ and L₁,
//! and U₀ and L₀ for being off, the posterior lies between L₁/(L₁ + U₀) and U₁/(U₁ + L₀).

use bytemuck::Zeroable;

use super::case::Case;
use crate::bounds::answer::Answer;
use crate::bounds::rounding::{LogSum, roundings, softplus_and_sigmoid};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;
use crate::{Real, Result};

/// Where a cause's U₁, L₀ and L₁ are kept. U₀ is the rest of the upper bound.
pub const UPPER_ON: usize = 0;
pub const LOWER_OFF: usize = 1;
pub const LOWER_ON: usize = 2;

/// Which side of the truth a sum lies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Bound {
    Lower = -1,
    Exact = 0,
    Upper = 1,
}

/// What a bound that is linear in the causes adds to their logits. An exact sum has none.
#[derive(Clone, Copy)]
pub struct Tilts<'t, T> {
    pub bound: Bound,
    pub values: &'t [T],
}

impl<T: Real> Tilts<'_, T> {
    /// The tilted logit, moved to the bound's side past the error of summing it.
    pub fn logit(&self, case: &Case<T>, cause: usize) -> Result<T> {
        let tilt = self.values.get(cause).map_or(T::ZERO, |&tilt| tilt);
        let logit = *case.logits.at(cause)? + tilt;
        let error = tilt * roundings(2 * case.findings.len() + 8) + logit.abs() * roundings::<T>(3);
        Ok(logit + T::from_i32(self.bound as i32) * error)
    }
}

/// A bound on ln P(evidence). Its error also covers the relative error of each share.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Side<T> {
    pub log: LogSum<T>,
    /// The share that stands for the whole bound.
    pub whole: T,
}

impl<T: Real> Side<T> {
    /// The factor and the amount by which a share, as a part of the whole, can be wrong.
    fn margins(&self) -> (T, T) {
        let underflow = T::ROUNDOFF * T::power_of_two(-4) + tiny::<T>() / self.whole;
        ((self.log.error() + roundings(16)).exp(), underflow)
    }
}

/// Far above anything that is lost to underflow.
fn tiny<T: Real>() -> T {
    T::power_of_two(-T::MAX_EXPONENT / 2)
}

/// At most exp(a − b).
fn least_ratio<T: Real>(a: T, b: T) -> T {
    (a - b - roundings::<T>(4) * (T::ONE + (a - b).abs())).exp()
}

/// The latest upper and lower bound, and each open cause's shares of them.
#[derive(Debug)]
pub struct Shares<'a, T> {
    pub causes: &'a mut [[T; 3]],
    pub upper: Side<T>,
    pub lower: Side<T>,
    /// The best lower bound of this run. It converges long before the upper, so the estimates
    /// come from its shares.
    pub best_lower: T,
    /// If not, the shares are neither finished nor used.
    pub are_wanted: bool,
}

impl<'a, T: Real> Shares<'a, T> {
    pub fn new(causes: &'a mut [[T; 3]]) -> Self {
        let (upper, lower) = (Side::zeroed(), Side::zeroed());
        Self { causes, upper, lower, best_lower: T::ZERO, are_wanted: true }
    }

    /// Makes a cause's posterior under `bound` its share.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn set(&mut self, cause: usize, bound: Bound, posterior: T) -> Result<()> {
        let (shares, posterior) = (self.causes.at_mut(cause)?, posterior.smaller(T::ONE));
        if bound != Bound::Lower {
            shares[UPPER_ON] = posterior;
        }
        if bound != Bound::Upper {
            (shares[LOWER_OFF], shares[LOWER_ON]) = (T::ONE - posterior, posterior);
        }
        Ok(())
    }

    /// What [`set`](Self::set) left.
    pub fn posterior(&self, cause: usize, bound: Bound) -> Result<T> {
        let shares = self.causes.at(cause)?;
        Ok(if bound == Bound::Upper { shares[UPPER_ON] } else { shares[LOWER_ON] })
    }

    /// Adds Σ ln(1 + exp(tilted logit)) to `total`, the rest of a bound, and makes it the latest.
    pub fn sum_out(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        total: &mut LogSum<T>,
    ) -> Flow {
        while let Some(cause) = case.next_open(work, 3 * FUNCTION)? {
            let (softplus, posterior) = softplus_and_sigmoid(tilts.logit(case, cause)?);
            total.add(softplus, T::ZERO);
            self.set(cause, tilts.bound, posterior)?;
        }
        let side = Side { log: *total, whole: T::ONE };
        if tilts.bound != Bound::Lower {
            self.upper = side;
        }
        if tilts.bound != Bound::Upper {
            self.lower = side;
        }
        Ok(())
    }

    /// Narrows the answer by the latest bounds.
    pub fn publish(&mut self, work: &mut Work, case: &Case<T>, answer: &mut Answer<T>) -> Flow {
        let (upper, lower) = (&self.upper, &self.lower);
        let is_best = lower.log.high() >= self.best_lower;
        answer.log_evidence.narrow(lower.log.low(), upper.log.high());
        if is_best {
            answer.log_evidence.guess(lower.log.value());
            self.best_lower = lower.log.low();
        }

        // From here on, the unit is the upper bound.
        let ratio = least_ratio(lower.log.value(), upper.log.value());
        let least = least_ratio(answer.log_evidence.get().low(), upper.log.value());
        let ((upper_factor, upper_lost), (lower_factor, lower_lost)) =
            (upper.margins(), lower.margins());
        while self.are_wanted
            && let Some(cause) = case.next_open(work, 2 * FUNCTION)?
        {
            let shares = self.causes.at(cause)?;
            let (on, off) = (shares[LOWER_ON], shares[LOWER_OFF]);
            let upper_on = shares[UPPER_ON] / upper.whole;
            let most_on = upper_on * upper_factor + upper_lost;
            let most_off = upper_factor - upper_on / upper_factor + upper_lost;
            let lowered = |share: T, lost: T| {
                ratio * T::ZERO.larger(share / lower.whole / lower_factor - lost)
            };
            let least_on = lowered(on, lower_lost);
            // This share may have come from a subtraction, so its error is absolute.
            let least_off = lowered(off, lower_lost + (lower_factor - T::ONE));

            let low = least_on / (least_on + most_off) * (T::ONE - roundings(4)) - tiny();
            let high = most_on / (most_on + least_off).larger(least) * (T::ONE + roundings(4));
            let posterior = answer.causes.at_mut(cause)?;
            posterior.narrow(low, high);
            if is_best {
                posterior.guess(on / (on + off));
            }
        }
        answer.is_ready = true;
        Ok(())
    }
}
