//! Folding the negative findings and the observed causes into the priors, in linear time.
//!
//! A negative finding has probability (1 − q₀)·Π (1 − qⱼ) over the causes that are on. So cause j
//! keeps the weight 1 − pⱼ for being off, and pⱼ·Π (1 − qᵢⱼ) for being on.

use bytemuck::Zeroable;

use super::case::State;
use super::scratch::carve;
use crate::bounds::answer::{Answer, Slot};
use crate::bounds::engine::Evidence;
use crate::bounds::rounding::{LogSum, ln_1p, roundings};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::{At, OrRefuse, require};

use crate::number::wide::Wide;
use crate::work::budget::Flow;
use crate::{Error, Real, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u8)]
enum Phase {
    Priors,
    Findings,
    Causes,
}

/// The sums and counts of a [`Case`](super::case::Case).
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Absorbed<T> {
    phase: Phase,
    pub constant: LogSum<T>,
    pub mass: LogSum<T>,
    negatives: usize,
    pub positives: usize,
    /// The arcs of the positive findings.
    pub arcs: usize,
}

struct Arrays<'s, 'a, 'b, T> {
    evidence: &'s Evidence<'a, T>,
    states: &'s mut [State],
    logits: &'s mut [T],
    /// The weight of being on can be far below the smallest float.
    on_weights: &'s mut [Wide<T>],
    findings: &'s mut [[u32; 2]],
    answer: &'s mut Answer<'b, T>,
}

impl<T: Real> Arrays<'_, '_, '_, T> {
    #[cfg_attr(target_os = "none", inline(never))]
    fn start(&mut self, cause: usize) -> Result<()> {
        *self.on_weights.at_mut(cause)? = Wide::new(*self.evidence.network.bases.at(cause)?);
        self.states.at_mut(cause).map(|state| *state = State::decided(0, false))
    }
}

impl<T: Real> Absorbed<T> {
    /// Sets each cause's state and logit, answers for those that are not open, and lists the
    /// positive findings at the start of `pool`.
    pub fn run(
        &mut self,
        work: &mut Work,
        evidence: &Evidence<T>,
        states: &mut [State],
        logits: &mut [T],
        mut pool: &mut [T],
        answer: &mut Answer<T>,
    ) -> Flow {
        let causes = states.len();
        let room = pool.len().saturating_sub(2 * causes) / 2;
        let (findings, on_weights) = (carve(&mut pool, room)?, carve(&mut pool, causes)?);
        let arrays = &mut Arrays { evidence, states, logits, on_weights, findings, answer };
        if self.phase == Phase::Priors {
            for cause in work.take(causes, 8) {
                arrays.start(cause)?;
            }
            work.end_step(0)?;
            self.phase = Phase::Findings;
        }
        if self.phase == Phase::Findings {
            while let Some((unit, is_on)) = evidence.finding_in_hand(work)? {
                self.take_in(work, unit, is_on, arrays)?;
            }
            self.phase = Phase::Causes;
        }
        for cause in work.take(causes, 5 * FUNCTION) {
            self.settle(cause, arrays)?;
        }
        work.end_step(0)?;
        Ok(require(self.mass.value().is_finite(), Error::ImpossibleEvidence)?)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn take_in(
        &mut self,
        work: &mut Work,
        unit: usize,
        is_on: bool,
        arrays: &mut Arrays<T>,
    ) -> Flow {
        let effect = arrays.evidence.network.effect(unit)?;
        let arcs = effect.parents.len();
        for arc in work.take(arcs, 10) {
            let (cause, q) = effect.arc(arc)?;
            if !is_on {
                *arrays.on_weights.at_mut(cause)? *= Wide::new(T::ONE - q);
            } else if q > T::ZERO {
                *arrays.states.at_mut(cause)? = State::FREE;
            }
        }
        work.end_item(2 * FUNCTION)?;
        if is_on {
            let place =
                arrays.findings.get_mut(self.positives).or_refuse(Error::TooLittleMemory)?;
            *place = [unit as u32, self.arcs as u32];
            (self.positives, self.arcs) = (self.positives + 1, self.arcs + arcs);
        } else {
            let (term, error) = (ln_1p(-effect.base), roundings(2 * arcs));
            self.constant.add(term, error);
            self.mass.add(term, error);
            self.negatives += 1;
        }
        Ok(())
    }

    /// Takes in a cause's two weights, and gives it a first interval.
    #[cfg_attr(target_os = "none", inline(never))]
    fn settle(&mut self, cause: usize, arrays: &mut Arrays<T>) -> Result<()> {
        let (prior, reading) =
            (*arrays.evidence.network.bases.at(cause)?, arrays.evidence.reading(cause));
        let (state, posterior) =
            (arrays.states.at_mut(cause)?, arrays.answer.causes.at_mut(cause)?);
        let off = if reading == Some(true) { T::ZERO } else { T::ONE - prior };
        let on = if reading == Some(false) { Wide::ZERO } else { *arrays.on_weights.at(cause)? };
        let total = Wide::new(off) + on;
        require(!total.is_zero(), Error::ImpossibleEvidence)?;
        let chance = (on / total).narrow();
        let is_decided = off == T::ZERO || on.is_zero();
        if is_decided {
            *state = State::decided(0, off == T::ZERO);
        }

        // The odds have been through two roundings for each negative finding.
        let drift: T = roundings(2 * self.negatives + 4);
        let relative = (T::ONE - chance) * drift * (T::ONE + drift) + roundings(4);
        let underflow = T::MIN_POSITIVE * roundings(4);
        let margin = if is_decided { T::ZERO } else { chance * relative + underflow };
        // Positive findings can only raise it (Harris 1960).
        *posterior = Slot::PROBABILITY;
        posterior.narrow(chance - margin, if state.is_open() { T::ONE } else { chance + margin });
        posterior.guess(chance);

        // The weights of a cause that the evidence has not touched sum to exactly 1.
        let is_touched = is_decided || on.narrow() != prior;
        let (log_total, mut error) =
            if is_touched { (total.ln(), roundings(2)) } else { (T::ZERO, T::ZERO) };
        let (mut logit, mut log_factor) = (T::ZERO, log_total);
        if state.is_open() {
            (logit, log_factor) = ((on / Wide::new(off)).ln(), ln_1p(-prior));
            error = roundings::<T>(4) * (logit.abs() + T::from_f32(1.5));
        }
        self.constant.add(log_factor, error);
        self.mass.add(log_total, error);
        arrays.logits.at_mut(cause).map(|slot| *slot = logit)
    }
}
