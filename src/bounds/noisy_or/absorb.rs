//! Folding the negative findings and the observed causes into the priors, in linear time.
//!
//! A negative finding has probability (1 − q₀)·Π (1 − qⱼ) over the causes that are on. So cause j
//! keeps the weight 1 − pⱼ for being off, and pⱼ·Π (1 − qᵢⱼ) for being on.

use super::case::State;
use crate::bounds::answer::{Answer, Slot};
use crate::bounds::engine::Evidence;
use crate::bounds::rounding::{LogSum, ln_1p, roundings};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::wide::Wide;
use crate::work::budget::Flow;
use crate::{Error, Real, Result, Word};

#[derive(Clone, Copy, Debug, Default)]
enum Phase {
    #[default]
    Priors,
    Findings,
    Causes,
}

/// The sums and counts of a [`Case`](super::case::Case).
#[derive(Clone, Copy, Debug, Default)]
pub struct Absorbed<T> {
    phase: Phase,
    pub constant: LogSum<T>,
    pub mass: LogSum<T>,
    negatives: usize,
    pub positives: usize,
    /// The arcs of the positive findings.
    pub arcs: usize,
}

impl<T: Real> Absorbed<T> {
    /// Sets each cause's state and logit, answers for those that are not open, and lists the
    /// positive findings at the start of `pool`.
    pub fn run(
        &mut self,
        work: &mut Work,
        evidence: &Evidence<T>,
        (states, logits): (&mut [State], &mut [T]),
        pool: &mut [Word],
        answer: &mut Answer<T>,
    ) -> Flow {
        let (mut arena, causes) = (Arena::new(pool), states.len());
        let room = arena.left().saturating_sub(words_for::<Wide<T>>(causes));
        let findings = arena.take_as_found(room)?;
        // The weight of being on can be far below the smallest float.
        let on_weights: &mut [Wide<T>] = arena.take_as_found(causes)?;
        loop {
            self.phase = match self.phase {
                Phase::Priors => {
                    for cause in work.take(causes, 8) {
                        let can_be_on = evidence.reading(cause) != Some(false);
                        let prior = *evidence.network.bases.at(cause)?;
                        *on_weights.at_mut(cause)? =
                            Wide::new(if can_be_on { prior } else { T::ZERO });
                        *states.at_mut(cause)? = State::decided(0, false);
                    }
                    work.end_step(0)?;
                    Phase::Findings
                }
                Phase::Findings => {
                    self.take_in_findings(work, evidence, states, on_weights, findings)?;
                    Phase::Causes
                }
                Phase::Causes => {
                    for cause in work.take(causes, 5 * FUNCTION) {
                        let can_be_off = evidence.reading(cause) != Some(true);
                        let prior = *evidence.network.bases.at(cause)?;
                        let off = if can_be_off { T::ONE - prior } else { T::ZERO };
                        let (state, slot) = (states.at_mut(cause)?, answer.causes.at_mut(cause)?);
                        *logits.at_mut(cause)? =
                            self.settle(prior, off, *on_weights.at(cause)?, state, slot)?;
                    }
                    work.end_step(0)?;
                    return Ok(require(self.mass.value().is_finite(), Error::ImpossibleEvidence)?);
                }
            }
        }
    }

    fn take_in_findings(
        &mut self,
        work: &mut Work,
        evidence: &Evidence<T>,
        states: &mut [State],
        on_weights: &mut [Wide<T>],
        findings: &mut [[u32; 2]],
    ) -> Flow {
        while let Some((unit, is_on)) = evidence.finding_in_hand(work)? {
            let effect = evidence.network.effect(unit)?;
            let arcs = effect.parents.len();
            for arc in work.take(arcs, 10) {
                let (cause, q) = effect.arc(arc)?;
                if !is_on {
                    *on_weights.at_mut(cause)? *= Wide::new(T::ONE - q);
                } else if q > T::ZERO {
                    *states.at_mut(cause)? = State::FREE;
                }
            }
            work.end_item(2 * FUNCTION)?;
            if is_on {
                let place = findings.get_mut(self.positives).ok_or(Error::TooLittleMemory)?;
                *place = [unit as u32, self.arcs as u32];
                (self.positives, self.arcs) = (self.positives + 1, self.arcs + arcs);
            } else {
                let (term, error) = (ln_1p(-effect.base), roundings(2 * arcs));
                self.constant.add(term, error);
                self.mass.add(term, error);
                self.negatives += 1;
            }
        }
        Ok(())
    }

    /// Takes in a cause's two weights, gives it a first interval, and returns its logit.
    fn settle(
        &mut self,
        prior: T,
        off: T,
        on: Wide<T>,
        state: &mut State,
        posterior: &mut Slot<T>,
    ) -> Result<T> {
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
        Ok(logit)
    }
}
