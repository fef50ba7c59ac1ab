//! The variational lower bound (Jaakkola and Jordan 1999).
//!
//! Each finding shares itself out among its causes, in parts r that sum to at most 1. As f is
//! concave, f(x₀ + Σ w·d) ≥ f(x₀) + Σ d·r·(f(x₀ + w/r) − f(x₀)), which is linear in the causes.

use super::problem::{Finding, Problem, log_on};
use crate::bounds::FUNCTION;
use crate::bounds::interval::{roundings, sigmoid};
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::steps::{Flow, Steps};
use crate::{Real, Result};

const ROUNDS: usize = 15;
/// Updates of a finding's parts for each update of the posteriors.
const UPDATES: usize = 3;

impl<T: Real> Problem<'_, '_, T> {
    /// The bound needs every leak above zero, and room for a part on each arc.
    pub fn has_lower_bound(&self) -> bool {
        self.bases.iter().all(|&base| base > T::ZERO)
            && words_for::<T>(self.state.absorbed.arcs) <= self.scratch.len()
    }

    fn part(&mut self, finding: &Finding<T>, arc: usize) -> Result<&mut T> {
        Arena::new(self.scratch)
            .take_as_found(self.state.absorbed.arcs)?
            .at_mut(finding.first_arc + arc)
    }

    /// Sets each part from its cause, weight and old value, and makes them sum to just under 1.
    fn share_out(
        &mut self,
        finding: Finding<T>,
        part: impl Fn(&Self, usize, T, T) -> Result<T>,
    ) -> Result<()> {
        let mut total = T::ZERO;
        for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
            let (w, old) = (self.weight(&finding, arc, q), *self.part(&finding, arc)?);
            let new = if self.causes.is_free(cause)? {
                T::ZERO.larger(part(self, cause, w, old)?)
            } else {
                T::ZERO
            };
            *self.part(&finding, arc)? = new;
            total += new;
        }
        let total = total.larger(T::MIN_POSITIVE) * (T::ONE + finding.error());
        (0..finding.effect.parents.len())
            .try_for_each(|arc| self.part(&finding, arc).map(|part| *part /= total))
    }

    /// Local optima abound, so the parts start from the posteriors of the upper bound.
    pub fn optimise_parts(&mut self, steps: &mut Steps) -> Flow {
        self.each_finding(steps, 0, 8, |this, finding| {
            this.share_out(finding, |this, cause, w, _| {
                Ok(w.smaller(T::from_u32(20)) * *this.causes.upper_shares.at(cause)?)
            })
        })?;
        steps.each(ROUNDS, |steps, _| {
            self.tilt_downwards(steps, 0)?;
            self.each_finding(steps, 0, 4 * UPDATES * FUNCTION, |this, finding| {
                let base = *this.bases.at(finding.index)?;
                let at_base = log_on(base);
                (0..UPDATES).try_for_each(|_| {
                    this.share_out(finding, |this, cause, w, r| {
                        let y = (w / r).smaller(T::from_u32(60));
                        let gain = log_on(base + y) - at_base - y / (base + y).exp_m1();
                        Ok(if r > T::ZERO {
                            r * sigmoid(this.causes.tilted(cause)?) * gain
                        } else {
                            r
                        })
                    })
                })
            })
        })
    }

    /// Tilts afresh for the findings from `first` on, and starts the lower bound with their constants.
    pub fn tilt_downwards(&mut self, steps: &mut Steps, first: usize) -> Flow {
        if steps.is_live() {
            self.state.node.lower = self.state.absorbed.constant;
        }
        self.set_tilts(steps, T::ZERO)?;
        self.each_finding(steps, first, 3 * FUNCTION, |this, finding| {
            let base = *this.bases.at(finding.index)?;
            let at_base = log_on(base);
            for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
                let (w, r) = (this.weight(&finding, arc, q), *this.part(&finding, arc)?);
                if r > T::ZERO {
                    *this.causes.tilts.at_mut(cause)? +=
                        r * (log_on(base + w / r) - at_base).larger(T::ZERO);
                }
            }
            let lower = &mut this.state.node.lower;
            lower.add(at_base);
            lower.widen(finding.error() + roundings::<T>(16) * (T::ONE + at_base.abs()));
            Ok(())
        })
    }

    /// The tilted logit, rounded down past the error of summing its tilt.
    pub fn lowered_logit(&self, cause: usize) -> Result<T> {
        let tilt = *self.causes.tilts.at(cause)? * (T::ONE - roundings(2 * self.places.len() + 8));
        Ok((*self.causes.logits.at(cause)? + tilt).next_down())
    }
}
