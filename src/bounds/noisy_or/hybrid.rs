//! Treating the first few findings exactly and bounding the rest. With none exact this is the
//! plain variational bound, and with all it is the answer.

use super::problem::{Finding, Problem};
use super::shares::Side;
use super::subsets::MOST_EXACT;
use super::upper::{LOG_SLOPES, conjugate};
use crate::bounds::FUNCTION;
use crate::bounds::answer::Answer;
use crate::bounds::interval::softplus_and_sigmoid;
use crate::error::At;
use crate::work::budget::Flow;
use crate::work::steps::{Prices, Steps};
use crate::{Real, Result};

/// Past this many exact findings, splitting gains more for the same work.
const MOST_HYBRID: usize = 10;
/// How often the upper bound is evaluated, with a Newton step on all slopes in between.
const UPPER_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    Lower,
    Upper,
    Exact,
}

impl<T: Real> Problem<'_, '_, T> {
    pub fn price_exact_answer(&mut self, steps: &mut Steps) -> Flow {
        let count = self.places.len();
        steps.when(count <= MOST_EXACT, |steps| {
            self.survey(steps, count)?;
            self.state.exact_work = self.recurrence_work(count);
            Ok(())
        })
    }

    pub fn answer_exactly(&mut self, steps: &mut Steps, answer: &mut Answer<T>) -> Flow {
        if steps.is_live() {
            self.state.exact_work = None;
            self.state.node.upper = self.state.absorbed.constant;
        }
        self.each_finding(steps, 0, 2, |this, finding| this.set_base(finding).map(drop))?;
        self.set_tilts(steps, T::ZERO)?;
        self.finish_bound(steps, Bound::Exact, self.places.len(), answer)
    }

    /// Follows the first round of splitting, which leaves the best slopes for the root.
    pub fn try_hybrids(&mut self, steps: &mut Steps, answer: &mut Answer<T>) -> Flow {
        let most = MOST_HYBRID.min(self.places.len().saturating_sub(1));
        let exact = (0..=most).rev().find(|&exact| self.has_room_for(exact)).unwrap_or(0);
        self.move_loosest_first(steps, exact)?;
        steps.when(self.has_lower_bound(), |steps| {
            self.optimise_parts(steps)?;
            // The tables overwrite the parts, so the bound that needs no tables goes first.
            steps.each(1 + usize::from(exact > 0), |steps, hybrid| {
                self.tilt_downwards(steps, hybrid * exact)?;
                self.finish_bound(steps, Bound::Lower, hybrid * exact, answer)
            })
        })?;
        steps.each(if exact > 0 { UPPER_ROUNDS } else { 0 }, |steps, _| {
            steps.when(self.goes_on(steps, answer), |steps| {
                if steps.is_live() {
                    self.state.node.upper = self.state.absorbed.constant;
                }
                self.tilt_upwards(steps, exact)?;
                self.finish_bound(steps, Bound::Upper, exact, answer)?;
                self.each_finding(steps, exact, 8, Self::step_slope)
            })
        })
    }

    /// Ranks the findings by how far treating each alone exactly would lower the upper bound.
    fn move_loosest_first(&mut self, steps: &mut Steps, count: usize) -> Flow {
        self.tilt_upwards(steps, 0)?;
        self.each_finding(steps, 0, 4 * FUNCTION, |this, finding| {
            let (base, s) = (*this.bases.at(finding.index)?, *this.slopes.at(finding.index)?);
            let first = [if s > T::ZERO { s * base - conjugate(s) } else { s }, -(-base).exp_m1()];
            let [mut slack, mut chance] = finding.piece.carry(first, this.state.carried.sums);
            for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
                if this.causes.is_free(cause)? {
                    let own = if s > T::ZERO { s * this.weight(&finding, arc, q) } else { s };
                    let tilted = this.causes.tilted(cause)?;
                    let (softplus, posterior) = softplus_and_sigmoid(tilted - own);
                    slack += softplus_and_sigmoid(tilted).0 - softplus;
                    chance += (T::ONE - chance) * posterior * q;
                }
            }
            this.state.carried.sums = [slack, chance];
            this.chances.at_mut(finding.index).map(|slot| *slot = slack - chance.ln())
        })?;
        steps.each(count, |steps, place| {
            let prices = Prices { item: 1, ending: 8, later: &[] };
            steps.passes(self.places.len() - place, prices, |piece| {
                let mut loosest = piece.carry(place, self.state.carried.loosest as usize);
                for other in place + piece.start..place + piece.end {
                    if self.chances.at(other)? > self.chances.at(loosest)? {
                        loosest = other;
                    }
                }
                self.state.carried.loosest = loosest as u32;
                if piece.is_last {
                    exchange(self.places, place, loosest)?;
                    for row in [&mut *self.bases, self.slopes, self.chances] {
                        exchange(row, place, loosest)?;
                    }
                }
                Ok(1)
            })
        })
    }

    /// Half a Newton step, with the posteriors of the last upper bound.
    fn step_slope(&mut self, finding: Finding<T>) -> Result<()> {
        let s = *self.slopes.at(finding.index)?;
        let posterior = |this: &Self, cause, _| this.causes.upper_shares.at(cause).copied();
        if s > T::ZERO
            && let Some((value, slope)) = self.gradient(finding, s, posterior)?
        {
            let step = (-T::ONE).larger(-value / slope).smaller(T::ONE) * T::HALF;
            let log_slope = (s.ln() + step)
                .larger(T::from_i32(LOG_SLOPES.0))
                .smaller(T::from_i32(LOG_SLOPES.1));
            *self.slopes.at_mut(finding.index)? = log_slope.exp();
        }
        Ok(())
    }

    /// Given the tilts and constants of the bounded findings, sums out the causes and publishes.
    fn finish_bound(
        &mut self,
        steps: &mut Steps,
        bound: Bound,
        exact: usize,
        answer: &mut Answer<T>,
    ) -> Flow {
        if steps.is_live() {
            let node = &self.state.node;
            self.state.recurrence.total =
                if bound == Bound::Lower { node.lower } else { node.upper };
        }
        self.each_cause(steps, 2 * FUNCTION, |this, cause, _| {
            let logit = match bound {
                Bound::Lower => this.lowered_logit(cause)?,
                Bound::Upper => this.raised_logit(cause)?,
                Bound::Exact => *this.causes.logits.at(cause)?,
            };
            this.state.recurrence.total.add(softplus_and_sigmoid(logit).0);
            this.causes.tilts.at_mut(cause).map(|tilt| *tilt = logit)
        })?;
        self.run_recurrence(steps, exact)?;
        steps.when(self.state.recurrence.is_solved, |steps| {
            if steps.is_live() {
                let (side, sides) =
                    (Side::whole(self.state.recurrence.total), &mut self.state.sides);
                sides.lower = if bound == Bound::Upper { sides.lower } else { side };
                sides.upper = if bound == Bound::Lower { sides.upper } else { side };
            }
            self.each_cause(steps, 4, |this, cause, _| {
                let posterior = this.causes.tilts.at(cause)?.smaller(T::ONE);
                if bound != Bound::Lower {
                    *this.causes.upper_shares.at_mut(cause)? = posterior;
                }
                if bound != Bound::Upper {
                    *this.causes.lower_shares.at_mut(cause)? = [T::ONE - posterior, posterior];
                }
                Ok(())
            })?;
            self.publish(steps, answer)?;
            answer.is_exact = bound == Bound::Exact;
            Ok(())
        })
    }
}

fn exchange<T: Copy>(items: &mut [T], a: usize, b: usize) -> Result<()> {
    let (first, second) = (*items.at(a)?, *items.at(b)?);
    *items.at_mut(a)? = second;
    items.at_mut(b).map(|item| *item = first)
}
