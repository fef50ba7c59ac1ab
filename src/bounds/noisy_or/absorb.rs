//! Folding the negative findings and the observed causes into the priors, in linear time.
//!
//! Afterwards P(evidence) is a constant times Σ Π odds · Π P(positive finding), summed over the
//! free causes and with a factor of odds for each that is on.

use super::problem::{Causes, FREE};
use crate::bounds::FUNCTION;
use crate::bounds::answer::{Answer, Slot};
use crate::bounds::engine::Case;
use crate::bounds::interval::{Interval, LogSum, roundings, softplus_and_sigmoid};
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::work::budget::Flow;
use crate::work::steps::{Prices, Steps};
use crate::{Error, Real};

#[derive(Clone, Copy, Debug)]
pub struct Absorbed<T> {
    /// The log of the constant. Its error includes that of the logits, which then count as exact.
    pub constant: LogSum<T>,
    /// The same, times the total weight of the free causes.
    pub mass: LogSum<T>,
    negatives: usize,
    pub positives: usize,
    /// The arcs of the positive findings.
    pub arcs: usize,
    /// How many findings and arcs have been listed.
    pub listed: [u32; 2],
    /// Whether each of those has a leak, or a cause that is surely on.
    pub all_leak: bool,
}

impl<T: Real> Absorbed<T> {
    pub const NEW: Self = Self {
        constant: LogSum::ZERO,
        mass: LogSum::ZERO,
        negatives: 0,
        positives: 0,
        arcs: 0,
        listed: [0, 0],
        all_leak: true,
    };

    pub fn absorb(
        &mut self,
        steps: &mut Steps,
        case: &Case<T>,
        causes: &mut Causes<T>,
        answer: &mut Answer<T>,
    ) -> Flow {
        let (network, count) = (&case.network, causes.tags.len());
        // P(cause on, negative findings off) can be far below the smallest float.
        let on_weights: &mut [Wide<T>] =
            bytemuck::try_cast_slice_mut(causes.lower_shares).map_err(|_| Error::Misaligned)?;
        steps.items(count, 8, |cause| {
            let prior = Wide::new(*network.bases.at(cause)?);
            *on_weights.at_mut(cause)? =
                if case.reading(cause)? == Some(false) { Wide::ZERO } else { prior };
            causes.tags.at_mut(cause).map(|tag| *tag = 0)
        })?;
        steps.each(network.effects() as usize, |steps, index| {
            let Some(is_on) = case.reading(count + index)? else { return steps.pay(2) };
            let effect = network.effect(count + index)?;
            let arcs = effect.parents.len();
            steps.passes(arcs, Prices { item: 10, ending: FUNCTION, later: &[] }, |piece| {
                for (cause, q) in effect.cut(piece)?.arcs() {
                    if !is_on {
                        *on_weights.at_mut(cause)? *= Wide::new(T::ONE - q);
                    } else if q > T::ZERO {
                        *causes.tags.at_mut(cause)? = FREE;
                    }
                }
                if piece.is_last && is_on {
                    (self.positives, self.arcs) = (self.positives + 1, self.arcs + arcs);
                } else if piece.is_last {
                    self.negatives += 1;
                    self.add((-effect.base).ln_1p(), roundings(2 * arcs));
                }
                Ok(1)
            })
        })?;
        steps.items(count, 10 * FUNCTION, |cause| {
            let prior = *network.bases.at(cause)?;
            let can_be_off = prior < T::ONE && case.reading(cause)? != Some(true);
            let outputs = (causes.tags.at_mut(cause)?, answer.causes.at_mut(cause)?);
            *causes.logits.at_mut(cause)? =
                self.settle(*on_weights.at(cause)?, can_be_off.then_some(prior), outputs);
            require(self.constant.value().is_finite(), Error::ImpossibleEvidence)
        })
    }

    fn add(&mut self, term: T, error: T) {
        for sum in [&mut self.constant, &mut self.mass] {
            sum.add(term);
            sum.widen(error);
        }
    }

    /// Returns a cause's logit, and answers for it at once unless it stays free. `prior` is
    /// `None` if the cause cannot be off.
    fn settle(
        &mut self,
        on: Wide<T>,
        prior: Option<T>,
        (tag, posterior): (&mut u8, &mut Slot<T>),
    ) -> T {
        *posterior = Slot::PROBABILITY;
        self.add(prior.map_or_else(|| on.ln(), |prior| (-prior).ln_1p()), T::ZERO);
        let Some(prior) = prior.filter(|_| !on.is_zero()) else {
            *tag = prior.is_none().into();
            posterior.narrow(Interval::exactly(T::from_u32((*tag).into())));
            return T::ZERO;
        };
        let logit = (on / Wide::new(T::ONE - prior)).ln();
        let error = roundings::<T>(4) * (logit.abs() + T::ONE);
        let (softplus, chance) = softplus_and_sigmoid(logit);
        if *tag == FREE {
            self.add(T::ZERO, error);
            self.mass.add(softplus);
        } else {
            self.add(softplus, T::TWO * chance * error);
            let error = error + roundings(2 * self.negatives);
            posterior.narrow((Interval::exactly(logit) + Interval::new(-error, error)).sigmoid());
        }
        posterior.guess(chance);
        logit
    }
}
