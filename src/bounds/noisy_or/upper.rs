//! Two bounds for the causes as they are now decided.
//!
//! Above: f(x) ≤ s·x − F(s) for any s > 0, with F(s) = ln(1 + s) + s·ln(1 + 1/s) (Jaakkola and
//! Jordan 1999). That is linear in the causes, so it only tilts their priors.
//!
//! Below: more causes make every finding likelier, so the findings are positively correlated and
//! their joint probability is at least the product of their own (Harris 1960).

use super::problem::{Carried, FREE, Finding, Problem, is_on, log_on};
use crate::bounds::FUNCTION;
use crate::bounds::interval::{LogSum, roundings, sigmoid, softplus_and_sigmoid};
use crate::bounds::newton::{APPLY_ROOT, NEWTON_PRICES, Newton, SEEK_ROOT};
use crate::error::At;
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Real, Result};

/// The range of ln s.
pub const LOG_SLOPES: (i32, i32) = (-20, 14);

/// The bounds on one partial assignment of the causes.
#[derive(Clone, Copy, Debug)]
pub struct Node<T> {
    pub upper: LogSum<T>,
    pub lower: LogSum<T>,
    /// The free cause that it would help most to decide, and by how much.
    pub choice: Option<(u32, T)>,
}

impl<T: Real> Node<T> {
    pub const NEW: Self = Self { upper: LogSum::ZERO, lower: LogSum::ZERO, choice: None };

    fn offer(&mut self, cause: usize, score: T) {
        if self.choice.is_none_or(|(_, best)| score > best) {
            self.choice = Some((cause as u32, score));
        }
    }
}

/// F(s).
pub fn conjugate<T: Real>(s: T) -> T {
    if s == T::ZERO { s } else { s.ln_1p() + s * (T::ONE / s).ln_1p() }
}

impl<T: Real> Problem<'_, '_, T> {
    /// Leaves the bounds in the node, and the posteriors under the upper one in the tilts.
    pub fn bound_node(&mut self, steps: &mut Steps, sweeps: usize) -> Flow {
        if steps.is_live() {
            let absorbed = &self.state.absorbed;
            self.state.node = Node { upper: absorbed.constant, lower: absorbed.mass, choice: None };
        }
        self.set_tilts(steps, T::ZERO)?;
        self.in_passes(steps, 0, (2, &[4, 2, 4]), |this, finding| {
            match finding.piece.pass {
                0 => this.set_base(finding).map(drop)?,
                1 => this.multiply_product(finding)?,
                2 => this.start_slope(finding)?,
                _ => this.tilt_by(finding, *this.slopes.at(finding.index)?)?,
            }
            Ok(finding.piece.pass + 1)
        })?;
        steps.each(sweeps, |steps, _| {
            self.in_passes(steps, 0, (FUNCTION, &NEWTON_PRICES), Self::optimise_slope)
        })?;
        self.tilt_upwards(steps, 0)?;
        self.each_cause(steps, 2 * FUNCTION, |this, cause, tag| {
            let (logit, tilt) = (*this.causes.logits.at(cause)?, *this.causes.tilts.at(cause)?);
            let tilted = this.raised_logit(cause)?;
            let (node, posterior) = (&mut this.state.node, this.causes.tilts.at_mut(cause)?);
            if tag == FREE {
                let softplus;
                (softplus, *posterior) = softplus_and_sigmoid(tilted);
                node.upper.add(softplus);
                if tilt > T::ZERO {
                    node.offer(cause, *posterior * tilt);
                }
            } else if is_on(tag) {
                *posterior = T::ONE;
                node.upper.add(logit);
                node.lower.add(-softplus_and_sigmoid(-logit).0);
            } else {
                node.lower.add(-softplus_and_sigmoid(logit).0);
            }
            Ok(())
        })
    }

    fn multiply_product(&mut self, finding: Finding<T>) -> Result<()> {
        // Leaving out an arc only lowers the bound, and keeps subnormal numbers out.
        let negligible = T::MIN_POSITIVE * T::power_of_two(30);
        let mut chance = if finding.piece.is_first() {
            (-*self.bases.at(finding.index)?).exp_m1().abs()
        } else {
            *self.chances.at(finding.index)?
        };
        for (cause, q) in finding.effect.arcs() {
            let fires = *self.causes.priors.at(cause)? * q;
            if self.causes.is_free(cause)? && fires > negligible {
                chance += (T::ONE - chance) * fires;
            }
        }
        *self.chances.at_mut(finding.index)? = chance;
        if finding.piece.is_last {
            self.state.node.lower.add(chance.ln());
            self.state.node.lower.widen(finding.error());
        }
        Ok(())
    }

    /// Keeps the last slope if it can still be the best. A slope of 0 marks a finding that has
    /// no free cause, and is exact, or that has a certain one, and is bounded by 1.
    fn start_slope(&mut self, finding: Finding<T>) -> Result<()> {
        let base = *self.bases.at(finding.index)?;
        let Carried { has_free, has_certain, .. } = self.state.carried;
        let (mut has_free, mut has_certain) =
            finding.piece.carry((false, false), (has_free, has_certain));
        for (cause, q) in finding.effect.arcs().take_while(|_| base.is_finite()) {
            if q > T::ZERO && self.causes.is_free(cause)? {
                (has_free, has_certain) = (true, has_certain || q == T::ONE);
                // No tilt speaks for a certain link, so it is offered for what the bound loses.
                let chance = *self.chances.at(finding.index)?;
                let score = if q == T::ONE {
                    (T::ONE - chance) * (T::ONE + *self.causes.priors.at(cause)?)
                } else {
                    T::ZERO
                };
                self.state.node.offer(cause, score);
            }
        }
        if !finding.piece.is_last {
            (self.state.carried.has_free, self.state.carried.has_certain) = (has_free, has_certain);
            return Ok(());
        }
        let slope = self.slopes.at_mut(finding.index)?;
        let last = if *slope == T::ZERO { T::ONE } else { *slope };
        let highest = (T::ONE / base.exp_m1()).larger(T::from_i32(LOG_SLOPES.0).exp());
        *slope = if has_free && !has_certain { last.smaller(highest) } else { T::ZERO };
        Ok(())
    }

    pub fn tilt_by(&mut self, finding: Finding<T>, slope: T) -> Result<()> {
        if slope == T::ZERO {
            return Ok(());
        }
        for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
            if self.causes.is_free(cause)? {
                let w = self.weight(&finding, arc, q);
                *self.causes.tilts.at_mut(cause)? += slope * w;
            }
        }
        Ok(())
    }

    /// With the last piece, the bound's derivative in s and that derivative's in ln s, given each
    /// cause's posterior.
    #[inline(always)]
    pub fn gradient(
        &mut self,
        finding: Finding<T>,
        s: T,
        posterior: impl Fn(&Self, usize, T) -> Result<T>,
    ) -> Result<Option<(T, T)>> {
        let [mut mean, mut variance] =
            finding.piece.carry([*self.bases.at(finding.index)?, T::ZERO], self.state.carried.sums);
        for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
            if self.causes.is_free(cause)? {
                let w = self.weight(&finding, arc, q);
                let t = posterior(self, cause, w)?;
                mean += w * t;
                variance += w * w * t * (T::ONE - t);
            }
        }
        self.state.carried.sums = [mean, variance];
        let derivatives = || (mean - (T::ONE / s).ln_1p(), s * variance + T::ONE / (T::ONE + s));
        Ok(finding.piece.is_last.then(derivatives))
    }

    /// The bound is convex in each slope. Returns the next pass.
    fn optimise_slope(&mut self, finding: Finding<T>) -> Result<usize> {
        let (old, piece) = (*self.slopes.at(finding.index)?, finding.piece);
        if old == T::ZERO {
            return Ok(APPLY_ROOT + 1);
        }
        if piece.pass == 0 && piece.is_first() {
            let range = (T::from_i32(LOG_SLOPES.0), T::from_i32(LOG_SLOPES.1));
            self.state.carried.newton = Newton::new(old.ln(), range);
        }
        let s = self.state.carried.newton.x.exp();
        if piece.pass == APPLY_ROOT {
            self.tilt_by(finding, s - old)?;
            *self.slopes.at_mut(finding.index)? = if piece.is_last { s } else { old };
            return Ok(APPLY_ROOT + 1);
        }
        let gradient = self.gradient(finding, s, |this, cause, w| {
            Ok(sigmoid(this.causes.tilted(cause)? + (s - old) * w))
        })?;
        let newton = &mut self.state.carried.newton;
        let is_solved = gradient.is_some_and(|(value, slope)| newton.step(value, slope));
        Ok(if is_solved { APPLY_ROOT } else { SEEK_ROOT })
    }

    /// Tilts afresh for the findings from `first` on, and adds their constants to the upper bound.
    pub fn tilt_upwards(&mut self, steps: &mut Steps, first: usize) -> Flow {
        self.set_tilts(steps, T::ZERO)?;
        self.each_finding(steps, first, 4, |this, finding| {
            let (base, s) = (*this.bases.at(finding.index)?, *this.slopes.at(finding.index)?);
            this.tilt_by(finding, s)?;
            let is_exact = s == T::ZERO && !this.has_free(finding)?;
            let upper = &mut this.state.node.upper;
            if finding.piece.is_last && s > T::ZERO {
                upper.add(s * base * (T::ONE + finding.error()));
                upper.add(-conjugate(s));
            } else if finding.piece.is_last && is_exact {
                upper.add(log_on(base));
                upper.widen(finding.error());
            }
            Ok(())
        })
    }

    /// The tilted logit, rounded up past the error of summing its tilt.
    #[inline]
    pub fn raised_logit(&self, cause: usize) -> Result<T> {
        let tilt = *self.causes.tilts.at(cause)? * (T::ONE + roundings(2 * self.places.len() + 8));
        Ok((*self.causes.logits.at(cause)? + tilt).next_up())
    }
}
