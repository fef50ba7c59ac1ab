//! The variational lower bound (Jaakkola and Jordan 1999).
//!
//! Each finding shares itself out among its causes, in parts r that sum to at most 1. As f is
//! concave, f(x₀ + Σ w·d) ≥ f(x₀) + Σ d·r·(f(x₀ + w/r) − f(x₀)), which is linear in the causes.

use super::problem::{Finding, Problem, log_on};
use crate::bounds::FUNCTION;
use crate::bounds::interval::{roundings, sigmoid};
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Real, Result};

const ROUNDS: usize = 15;
/// What an arc costs in the two passes that update a finding's parts.
const SET: u8 = 4 * FUNCTION as u8 - DIVIDE;
const DIVIDE: u8 = 4;
/// The parts are updated three times for each update of the posteriors.
const LATER_UPDATES: [u8; 5] = [DIVIDE, SET, DIVIDE, SET, DIVIDE];

impl<T: Real> Problem<'_, '_, T> {
    /// The bound needs every leak above zero, and room for a part on each arc.
    pub fn has_lower_bound(&self) -> bool {
        self.state.absorbed.all_leak
            && words_for::<T>(self.state.absorbed.arcs) <= self.scratch.len()
    }

    fn part(&mut self, finding: &Finding<T>, arc: usize) -> Result<&mut T> {
        Arena::new(self.scratch)
            .take_as_found(self.state.absorbed.arcs)?
            .at_mut(finding.first_arc + arc)
    }

    /// An even pass sets each part from its cause, weight and old value, and an odd one makes
    /// them sum to just under 1. Returns the next pass.
    fn share_out(
        &mut self,
        finding: Finding<T>,
        part: impl Fn(&Self, usize, T, T) -> Result<T>,
    ) -> Result<usize> {
        let (piece, [total, _]) = (finding.piece, self.state.carried.sums);
        if piece.pass % 2 == 1 {
            let total = total.larger(T::MIN_POSITIVE) * (T::ONE + finding.error());
            for arc in 0..finding.effect.parents.len() {
                *self.part(&finding, arc)? /= total;
            }
            return Ok(piece.pass + 1);
        }
        let mut total = piece.carry(T::ZERO, total);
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
        self.state.carried.sums[0] = total;
        Ok(piece.pass + 1)
    }

    /// Local optima abound, so the parts start from the posteriors of the upper bound.
    pub fn optimise_parts(&mut self, steps: &mut Steps) -> Flow {
        self.in_passes(steps, 0, (4, &[DIVIDE]), |this, finding| {
            this.share_out(finding, |this, cause, w, _| {
                Ok(w.smaller(T::from_u32(20)) * *this.causes.upper_shares.at(cause)?)
            })
        })?;
        steps.each(ROUNDS, |steps, _| {
            self.tilt_downwards(steps, 0)?;
            self.in_passes(steps, 0, (SET.into(), &LATER_UPDATES), |this, finding| {
                let base = *this.bases.at(finding.index)?;
                if finding.piece.pass == 0 {
                    this.state.carried.sums[1] = log_on(base);
                }
                this.share_out(finding, |this, cause, w, r| {
                    let (y, at_base) =
                        ((w / r).smaller(T::from_u32(60)), this.state.carried.sums[1]);
                    let gain = log_on(base + y) - at_base - y / (base + y).exp_m1();
                    Ok(if r > T::ZERO { r * sigmoid(this.causes.tilted(cause)?) * gain } else { r })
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
            if finding.piece.is_last {
                let lower = &mut this.state.node.lower;
                lower.add(at_base);
                lower.widen(finding.error() + roundings::<T>(16) * (T::ONE + at_base.abs()));
            }
            Ok(())
        })
    }

    /// The tilted logit, rounded down past the error of summing its tilt.
    pub fn lowered_logit(&self, cause: usize) -> Result<T> {
        let tilt = *self.causes.tilts.at(cause)? * (T::ONE - roundings(2 * self.places.len() + 8));
        Ok((*self.causes.logits.at(cause)? + tilt).next_down())
    }
}
