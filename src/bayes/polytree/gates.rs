//! Passing through a variable's gate: its π from its parents', and their λ from its own.

use super::Polytree;
use super::update::{LAMBDA, PI, Phase};
use crate::bayes::network::{Family, Gate};
use crate::error::At;
use crate::wide::Wide;
use crate::{Error, Real, Result};

/// In a table, the scratch for parent k is the product of the π of the parents before it, and
/// the sum so far over its own states and those of the parents after it.
const BEFORE: usize = 0;
const AFTER: usize = 1;
/// In a noisy gate, it is the distribution of the best draw before parent k, and of its own.
const BEST: usize = 0;
const DRAW: usize = 1;

impl<T: Real> Polytree<'_, T> {
    pub(super) fn open_gate(&mut self, family: &Family<T>) -> Result<Phase> {
        if family.gate.is_noisy() {
            let leak = family.numbers.at(family.numbers.len().wrapping_sub(family.states)..)?;
            for (scratch, &probability) in self.scratch.iter_mut().zip(leak) {
                scratch[BEST] = Wide::new(probability);
            }
            return Ok(Phase::Join(0, 0));
        }
        for (index, &parent) in family.parents.iter().enumerate() {
            let (first, states) =
                (self.links.arc_messages(family.first_arc + index)?, self.network.states(parent)?);
            let messages = self.messages.at_mut(first..)?.at_mut(..states as usize)?;
            messages.iter_mut().for_each(|message| message[LAMBDA] = Wide::ZERO);
        }
        self.scratch.at_mut(0)?[BEFORE] = Wide::ONE;
        let bias = *family.numbers.last().unwrap_or(&T::ZERO);
        *self.digits.at_mut(0)? = [T::from_payload(0), bias];
        self.descend(family, 0, 0, true).map(|()| Phase::Row(0))
    }

    /// The messages for parent k's current state, and that state.
    fn current(&mut self, family: &Family<T>, parent: usize) -> Result<(&mut [Wide<T>; 2], usize)> {
        let state = self.digits.at(parent)?[0].payload() as usize;
        let first = self.links.arc_messages(family.first_arc + parent)?;
        Ok((self.messages.at_mut(first + state)?, state))
    }

    /// Parent `from` has a new state, and those after it go back to their first. A digit holds
    /// a parent's state and, for a sigmoid, the sum of the weights before it, which for `from`
    /// start at `weights`.
    fn descend(
        &mut self,
        family: &Family<T>,
        from: usize,
        mut weights: usize,
        is_first: bool,
    ) -> Result<()> {
        for (index, &parent) in family.parents.iter().enumerate().skip(from) {
            let (&mut [pi, _], state) = self.current(family, index)?;
            let scratch = self.scratch.at_mut(index)?;
            if is_first || index > from {
                scratch[AFTER] = Wide::ZERO;
            }
            let before = scratch[BEFORE] * pi;
            self.scratch.at_mut(index + 1)?[BEFORE] = before;
            let weight = if family.gate == Gate::Sigmoid {
                *family.numbers.at(weights + state)?
            } else {
                T::ZERO
            };
            *self.digits.at_mut(index + 1)? =
                [T::from_payload(0), self.digits.at(index)?[1] + weight];
            weights += self.network.states(parent)? as usize;
        }
        Ok(())
    }

    /// Adds one row to the variable's π and the parents' λ. Like an odometer, it touches only
    /// the parents that change, which is two on average. `None` after the last row.
    pub(super) fn weigh_row(
        &mut self,
        family: &Family<T>,
        own: usize,
        row: usize,
    ) -> Result<Option<Phase>> {
        let count = family.parents.len();
        let (weight, logit) = (self.scratch.at(count)?[BEFORE], self.digits.at(count)?[1]);
        let mut below = Wide::ZERO;
        for (state, belief) in
            self.messages.at_mut(own..own + family.states)?.iter_mut().enumerate()
        {
            let probability = match family.gate {
                Gate::Sigmoid => logistic(if state == 0 { -logit } else { logit }),
                _ => Wide::new(*family.numbers.at(row * family.states + state)?),
            };
            belief[PI] += weight * probability;
            below += probability * belief[LAMBDA];
        }
        let mut weights = family.numbers.len().wrapping_sub(1);
        for (index, &parent) in family.parents.iter().enumerate().rev() {
            let [before, after] = *self.scratch.at(index)?;
            let ([pi, lambda], state) = self.current(family, index)?;
            *lambda += before * below;
            below = after + *pi * below;
            let states = self.network.states(parent)? as usize;
            weights = weights.wrapping_sub(states);
            if state + 1 < states {
                self.scratch.at_mut(index)?[AFTER] = below;
                self.digits.at_mut(index)?[0] = T::from_payload(state as u32 + 1);
                let weights = if family.gate == Gate::Sigmoid { weights } else { 0 };
                return self
                    .descend(family, index, weights, false)
                    .map(|()| Some(Phase::Row(row + 1)));
            }
        }
        Ok(None)
    }

    /// Takes the best of the draws so far and one more parent's, with no subtraction. After the
    /// last parent that is the variable's π, whose place in the scratch then takes its λ.
    pub(super) fn join(
        &mut self,
        family: &Family<T>,
        own: usize,
        index: usize,
        first: usize,
    ) -> Result<Phase> {
        let (states, here) = (family.states, index * family.states);
        let Some(&parent) = family.parents.get(index) else {
            for (belief, scratch) in self
                .messages
                .at_mut(own..own + states)?
                .iter_mut()
                .zip(self.scratch.at_mut(here..)?)
            {
                belief[PI] = core::mem::replace(&mut scratch[BEST], belief[LAMBDA]);
            }
            return Ok(Phase::Blame(index, first));
        };
        let arc = self.links.arc_messages(family.first_arc + index)?;
        let incoming = self.messages.at(arc..)?.at(..self.network.states(parent)? as usize)?;
        let (mut best_beaten, mut draw_beaten) = (Wide::ZERO, Wide::ZERO);
        for rank in 0..states {
            let state = family.gate.weakest_first(rank, states);
            let mut draw = Wide::ZERO;
            for (row, message) in incoming.iter().enumerate() {
                draw += message[PI] * Wide::new(*family.numbers.at(first + row * states + state)?);
            }
            let scratch = self.scratch.at_mut(here + state)?;
            let best = scratch[BEST];
            scratch[DRAW] = draw;
            draw_beaten += draw;
            self.scratch.at_mut(here + states + state)?[BEST] =
                best * draw_beaten + draw * best_beaten;
            best_beaten += best;
        }
        Ok(Phase::Join(index + 1, first + incoming.len() * states))
    }

    /// Undoes one `join`: from the λ of the best draw after a parent, to the λ of the best draw
    /// before it, and of the parent itself.
    pub(super) fn blame(&mut self, family: &Family<T>, index: usize, end: usize) -> Result<Phase> {
        let states = family.states;
        let (here, next) = (self.scratch.at_mut(index * states..)?)
            .split_at_mut_checked(states)
            .ok_or(Error::OutOfRange)?;
        let arc = self.links.arc_messages(family.first_arc + index)?;
        let parent_states = self.network.states(*family.parents.at(index)?)? as usize;
        let (outgoing, first) =
            (self.messages.at_mut(arc..)?.at_mut(..parent_states)?, end - parent_states * states);
        outgoing.iter_mut().for_each(|message| message[LAMBDA] = Wide::ZERO);

        // A side's λ at a state has a part where the other side is no higher, and one where it is.
        let (mut best_beaten, mut draw_beaten) = (Wide::ZERO, Wide::ZERO);
        for rank in 0..states {
            let state = family.gate.weakest_first(rank, states);
            let ([best, draw], lambda) = (*here.at(state)?, next.at(state)?[BEST]);
            (best_beaten, draw_beaten) = (best_beaten + best, draw_beaten + draw);
            *next.at_mut(state)? = [lambda * draw_beaten, lambda * best_beaten];
            *here.at_mut(state)? = [lambda * best, lambda * draw];
        }
        let (mut best_wins, mut draw_wins) = (Wide::ZERO, Wide::ZERO);
        for rank in (0..states).rev() {
            let state = family.gate.weakest_first(rank, states);
            let ([best, draw], no_higher) = (*here.at(state)?, *next.at(state)?);
            here.at_mut(state)?[BEST] = no_higher[BEST] + draw_wins;
            for (row, message) in outgoing.iter_mut().enumerate() {
                let probability = Wide::new(*family.numbers.at(first + row * states + state)?);
                message[LAMBDA] += probability * (no_higher[DRAW] + best_wins);
            }
            (best_wins, draw_wins) = (best_wins + best, draw_wins + draw);
        }
        Ok(Phase::Blame(index, first))
    }
}

/// 1/(1 + exp(−z)), even far below the smallest float.
fn logistic<T: Real>(z: T) -> Wide<T> {
    if z > T::from_i32(-60) {
        return Wide::new(T::ONE / (T::ONE + (-z).exp()));
    }
    let z = z.larger(T::from_i32(-100_000));
    let halvings = (z / T::LN_2).floor();
    Wide::scaled((z - halvings * T::LN_2).exp(), halvings.to_i32())
}
