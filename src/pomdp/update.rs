//! The Bayesian belief update: b′(s′) ∝ P(o | a, s′)·Σ P(s′ | s, a)·b(s).
//!
//! It is linear in one action's transitions, and has two forms. Plain numbers are quick. Packed
//! [`Fine`] ones neither underflow nor drift.

use super::PomdpView;
use crate::error::{At, require};
use crate::number::fine::{Fine, Packed, RowSum};
use crate::{Error, Real, Result};

/// An action, and what was observed after it, if anything.
pub(super) type Event = (u32, Option<u32>);

/// Writes where `action` leads from `belief`.
pub(super) fn predict<T: Real>(
    model: &PomdpView<'_, T>,
    action: u32,
    belief: &[T],
    predicted: &mut [T],
) -> Result<()> {
    require(action < model.actions(), Error::OutOfRange)?;
    predicted.fill(T::ZERO);
    for (state, &mass) in belief.iter().enumerate().filter(|(_, mass)| **mass > T::ZERO) {
        for (next, probability) in model.successors(action, state)? {
            *predicted.at_mut(next)? += mass * probability;
        }
    }
    Ok(())
}

/// The probability of `observation`.
pub(super) fn evidence<T: Real>(
    model: &PomdpView<'_, T>,
    (action, observation): (u32, u32),
    predicted: &[T],
) -> Result<T> {
    let mut total = T::ZERO;
    for (state, likelihood) in model.likelihoods(action, observation)? {
        total += *predicted.at(state)? * likelihood;
    }
    Ok(total)
}

/// Applies Bayes' rule to a prediction, and gives the observation's probability. Leaves `belief`
/// alone if that is zero.
pub(super) fn correct<T: Real>(
    model: &PomdpView<'_, T>,
    (action, observation): (u32, u32),
    predicted: &[T],
    belief: &mut [T],
) -> Result<T> {
    let total = evidence(model, (action, observation), predicted)?;
    require(total > T::ZERO, Error::ImpossibleEvidence)?;
    belief.fill(T::ZERO);
    for (state, likelihood) in model.likelihoods(action, observation)? {
        *belief.at_mut(state)? = *predicted.at(state)? * likelihood / total;
    }
    Ok(total)
}

/// Takes in an event, and gives its observation's probability.
pub(super) fn plainly<T: Real>(
    model: &PomdpView<'_, T>,
    (action, observation): Event,
    belief: &mut [T],
    predicted: &mut [T],
) -> Result<T> {
    predict(model, action, belief, predicted)?;
    if let Some(observation) = observation {
        return correct(model, (action, observation), predicted, belief);
    }
    // Rescaling stops rounding in the rows from building up.
    let total = predicted.iter().fold(T::ZERO, |total, &mass| total + mass);
    belief.iter_mut().zip(predicted).for_each(|(mass, next)| *mass = *next / total);
    Ok(T::ONE)
}

/// The same in fine numbers, with each row of transitions divided by its sum.
pub(super) fn finely<T: Real>(
    model: &PomdpView<'_, T>,
    (action, observation): Event,
    belief: &mut [Packed<T>],
    predicted: &mut [Packed<T>],
) -> Result<T> {
    predicted.fill(Packed::ZERO);
    for (state, mass) in belief.iter().map(Packed::get).enumerate() {
        if !mass.is_zero() {
            let mut sum = RowSum::default();
            model.successors(action, state)?.for_each(|(_, probability)| sum.add(probability));
            let mass = sum.divide(mass);
            for (next, probability) in model.successors(action, state)? {
                predicted.at_mut(next)?.add_product(&mass, &Fine::new(probability));
            }
        }
    }
    if let Some(observation) = observation {
        let mut unweighed = 0;
        for (state, likelihood) in model.likelihoods(action, observation)? {
            predicted.at_mut(unweighed..state)?.fill(Packed::ZERO);
            let mass = predicted.at_mut(state)?;
            (*mass, unweighed) = (Packed::new(mass.get() * Fine::new(likelihood)), state + 1);
        }
        predicted.at_mut(unweighed..)?.fill(Packed::ZERO);
    }
    let total = predicted.iter().fold(Fine::ZERO, |total, mass| total + mass.get());
    require(!total.is_zero(), Error::ImpossibleEvidence)?;
    let inverse = total.inverse();
    for (mass, next) in belief.iter_mut().zip(predicted) {
        *mass = Packed::new(next.get() * inverse);
    }
    Ok(total.narrow())
}
