//! The variational lower bound. A finding is divided among its causes, in parts r that sum to at
//! most 1. By Jensen's inequality,
//!
//! f(x₀ + Σ w·d) ≥ f(x₀) + Σ d·r·(f(x₀ + w/r) − f(x₀)).
//!
//! That is an equality when r is in proportion to w·d. So the parts are set from a guess at the
//! causes, and need no memory. The posteriors under the bound are the next guess.

use bytemuck::Zeroable;

use super::upper::{BASE, Tangent};
use crate::bounds::noisy_or::case::{Arc, Case, log_on};
use crate::bounds::noisy_or::shares::{Bound, Shares};
use crate::bounds::rounding::{LogSum, roundings};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;
use crate::{Real, Result};

/// A smaller part gains too little to be worth its logarithm.
const LEAST_PART: f32 = 1e-3;
/// A certain link claims as much as one of this weight.
const HEAVIEST: u32 = 20;
/// With no leak the bound is 0, but its posteriors for this x₀ are still good estimates.
const STAND_IN_BASE: f32 = 1e-9;

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Lower<T> {
    is_tilting: bool,
    /// The log of the bound, without the sum over the causes.
    pub total: LogSum<T>,
    /// The claims so far on the finding in hand.
    claims: T,
}

impl<T: Real> Lower<T> {
    /// Leaves the tilts and total of the findings from `first` on. The guess is the posteriors
    /// under the latest bound on the side of the `guide`.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        first: usize,
        tangents: &[Tangent<T>],
        (shares, guide): (&Shares<T>, Bound),
        tilts: &mut [T],
    ) -> Flow {
        if !self.is_tilting {
            work.fill(tilts, T::ZERO)?;
            (self.total, self.is_tilting) = (*case.constant, true);
        }
        // The bound gains most by backing the likeliest cause, so the guess is cubed.
        let claim = |arc: &Arc<T>| -> Result<T> {
            if !arc.is_live() {
                return Ok(T::ZERO);
            }
            let guess = shares.posterior(arc.cause, guide)?;
            Ok(case.weight(arc).smaller(T::from_u32(HEAVIEST)) * guess * guess * guess)
        };
        while let Some(index) = case.finding_in_hand(work, first) {
            let finding = case.finding(index)?;
            for arc in work.take(finding.arcs(), 8 + case.weight_cost()) {
                self.claims += claim(&case.arc(&finding, arc)?)?;
            }
            let all = self.claims.larger(T::MIN_POSITIVE) * (T::ONE + finding.error);
            let base = tangents.at(index)?[BASE];
            let at_base = log_on(if base == T::ZERO { T::from_f32(STAND_IN_BASE) } else { base });
            for arc in work.take(finding.arcs(), 2 * (FUNCTION + case.weight_cost())) {
                let arc = case.arc(&finding, arc)?;
                let r = claim(&arc)? / all;
                if r > T::from_f32(LEAST_PART) {
                    let gain = log_on(base + case.weight(&arc) / r) - at_base;
                    *tilts.at_mut(arc.cause)? += r * gain.larger(T::ZERO);
                }
            }
            work.end_item(4 * FUNCTION)?;
            self.claims = T::ZERO;
            let error = finding.error + roundings::<T>(16) * (T::ONE + at_base.abs());
            self.total.add(if base == T::ZERO { T::NEG_INFINITY } else { at_base }, error);
        }
        self.is_tilting = false;
        Ok(())
    }
}
