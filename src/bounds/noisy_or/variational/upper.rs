//! The variational upper bound. As f is concave, it lies below each of its tangents:
//!
//! f(x) ≤ s·x − F(s) for any slope s > 0, with F(s) = ln(1 + s) + s·ln(1 + 1/s).
//!
//! The bound is convex in the slopes, and a sweep minimises it in each in turn.

use core::mem::take;

use bytemuck::Zeroable;

use crate::bounds::newton::Newton;
use crate::bounds::noisy_or::case::{Arc, Case, State, log_on, weight};
use crate::bounds::rounding::{LogSum, ln_1p, sigmoid};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;
use crate::{Real, Result};

/// The range of ln s.
pub const LOG_SLOPES: (i32, i32) = (-20, 14);
const LEAST_SLOPE: f32 = 2e-9;

/// A finding's x₀, from its leak and the causes that are on, and its slope. A slope of 0 marks a
/// finding with no free cause, which is exact, or with a certain link, which is bounded by 1.
pub type Tangent<T> = [T; 2];
pub const BASE: usize = 0;
pub const SLOPE: usize = 1;

/// F(s).
pub fn conjugate<T: Real>(s: T) -> T {
    ln_1p(s) + s * ln_1p(T::ONE / s)
}

#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(u8)]
enum Phase {
    Clear,
    Tilt,
    Sweep,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Upper<T> {
    phase: Phase,
    sweeps_done: u8,
    /// The log of the bound, without the sum over the causes.
    pub total: LogSum<T>,
    /// Over the arcs so far of the finding in hand: the mean and variance of their part of x;
    /// whether one is live; and whether one that is live is certain.
    mean: T,
    variance: T,
    has_live: bool,
    has_certain: bool,
    /// The search for its ln s.
    newton: Newton<T>,
}

impl<T: Real> Upper<T> {
    /// Sweeps over the slopes of the findings from `first` on, and leaves their tilts and total.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        first: usize,
        sweeps: u8,
        tangents: &mut [Tangent<T>],
        tilts: &mut [T],
    ) -> Flow {
        loop {
            self.phase = match self.phase {
                Phase::Clear => {
                    work.fill(tilts, T::ZERO)?;
                    self.total = *case.constant;
                    Phase::Tilt
                }
                Phase::Tilt => {
                    while let Some(index) = case.finding_in_hand(work, first) {
                        self.add(work, case, index, tangents.at_mut(index)?, tilts)?;
                    }
                    if self.sweeps_done == sweeps {
                        (self.phase, self.sweeps_done) = (Phase::Clear, 0);
                        return Ok(());
                    }
                    Phase::Sweep
                }
                Phase::Sweep => {
                    while let Some(index) = case.finding_in_hand(work, first) {
                        let tangent = tangents.at_mut(index)?;
                        self.optimise(work, case, index, tangent, tilts)?;
                    }
                    self.sweeps_done += 1;
                    // Sweeps leave rounding errors in the tilts, so at the end they are summed anew.
                    if self.sweeps_done == sweeps { Phase::Clear } else { Phase::Sweep }
                }
            }
        }
    }

    /// Finds a finding's x₀, and adds its tangent to the total and the tilts.
    fn add(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        [base, slope]: &mut Tangent<T>,
        tilts: &mut [T],
    ) -> Flow {
        let finding = &case.finding(index)?;
        // After sweeps the causes are as they were, so only a flat finding needs another look.
        let is_known = self.sweeps_done > 0 && *slope > T::ZERO;
        for arc in work.take(if is_known { 0 } else { finding.arcs() }, 5 + case.weight_cost() / 4)
        {
            let arc = case.arc(finding, arc)?;
            if arc.state.is_on() {
                self.mean += case.weight(&arc);
            } else if arc.is_live() {
                (self.has_live, self.has_certain) = (true, self.has_certain || arc.q == T::ONE);
            }
        }
        if work.once(6 * FUNCTION) {
            let has_live = take(&mut self.has_live);
            if !is_known {
                *base = weight(finding.effect.base) + take(&mut self.mean);
                let is_flat = take(&mut self.has_certain) || !has_live || !base.is_finite();
                // The last slope is kept unless it is steeper than f can still be.
                let steepest = (T::ONE / (base.exp() - T::ONE)).larger(T::from_f32(LEAST_SLOPE));
                let last = if *slope == T::ZERO { T::ONE } else { *slope };
                *slope = if is_flat { T::ZERO } else { last.smaller(steepest) };
            }
            if *slope > T::ZERO {
                self.total.add(*slope * *base, *slope * *base * finding.error);
                self.total.add(-conjugate(*slope), T::ZERO);
            } else if !has_live {
                self.total.add(log_on(*base), finding.error);
            }
        }
        tilt(work, case, index, *slope, tilts)
    }

    /// One step towards a finding's best slope, given the others: of Newton's method, or the
    /// last, which puts the root to use.
    fn optimise(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        [base, slope]: &mut Tangent<T>,
        tilts: &mut [T],
    ) -> Flow {
        if *slope == T::ZERO {
            return work.end_item(FUNCTION);
        }
        if self.newton.is_idle() {
            self.newton.start(slope.ln(), T::from_i32(LOG_SLOPES.0), T::from_i32(LOG_SLOPES.1));
        }
        let s = self.newton.x.exp();
        if self.newton.is_solved {
            tilt(work, case, index, s - *slope, tilts)?;
            *slope = s;
            self.newton.end();
            return Ok(());
        }
        let (value, derivative) = self.gradient(work, case, index, [*base, s], |arc, w| {
            Ok(sigmoid(arc.logit + *tilts.at(arc.cause)? + (s - *slope) * w))
        })?;
        self.newton.step(value, derivative);
        Ok(())
    }

    /// The bound's derivative in s, E x − F′(s), and that derivative's in ln s, given each
    /// cause's posterior from its arc and that arc's weight.
    #[inline]
    pub fn gradient(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        [base, s]: Tangent<T>,
        posterior: impl Fn(&Arc<T>, T) -> Result<T>,
    ) -> Flow<(T, T)> {
        let finding = &case.finding(index)?;
        for arc in work.take(finding.arcs(), 4 + FUNCTION + case.weight_cost()) {
            let arc = case.arc(finding, arc)?;
            if arc.state == State::FREE {
                let w = case.weight(&arc);
                let t = posterior(&arc, w)?;
                self.mean += w * t;
                self.variance += w * w * t * (T::ONE - t);
            }
        }
        work.end_step(4 * FUNCTION)?;
        let (mean, variance) = (base + take(&mut self.mean), take(&mut self.variance));
        Ok((mean - ln_1p(T::ONE / s), s * variance + T::ONE / (T::ONE + s)))
    }
}

/// Adds `slope`·w to the tilt of each free cause, and ends the finding.
fn tilt<T: Real>(work: &mut Work, case: &Case<T>, index: usize, slope: T, tilts: &mut [T]) -> Flow {
    let finding = &case.finding(index)?;
    let arcs = if slope == T::ZERO { 0 } else { finding.arcs() };
    for arc in work.take(arcs, 6 + case.weight_cost()) {
        let arc = case.arc(finding, arc)?;
        if arc.state == State::FREE {
            *tilts.at_mut(arc.cause)? += slope * case.weight(&arc);
        }
    }
    work.end_item(3 * FUNCTION)
}
