//! Passing through a variable's gate: its π from its parents', and their λ from its own.

use core::ops::Range;

use super::Polytree;
use super::update::{LAMBDA, PI};
use crate::bayes::network::{Family, Gate};
use crate::error::At;
use crate::number::wide::Wide;
use crate::{Real, Result};

/// In a table, the scratch for parent k is the product of the π of the parents before it, and
/// the sum so far over its own states and those of the parents after it.
const BEFORE: usize = 0;
const AFTER: usize = 1;
/// In a noisy gate, it is the distribution of the best draw before parent k, and of its own.
const BEST: usize = 0;
const DRAW: usize = 1;

impl<T: Real> Polytree<'_, T> {
    /// Goes to a table's first row. That is done once, however many `states` the phase has.
    pub(super) fn open_table(&mut self, family: &Family<T>, states: Range<usize>) -> Result<()> {
        if states.start > 0 {
            return Ok(());
        }
        self.scratch.at_mut(0)?[BEFORE] = Wide::ONE;
        let bias = *family.numbers.last().unwrap_or(&T::ZERO);
        *self.digits.at_mut(0)? = [T::from_payload(0), bias];
        self.descend(family, 0, 0, true)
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

    /// Adds some `states` of a row to the variable's π, and to the row's λ in the first sum.
    pub(super) fn weigh_row(
        &mut self,
        family: &Family<T>,
        own: usize,
        row: usize,
        states: Range<usize>,
    ) -> Result<()> {
        let count = family.parents.len();
        let (weight, logit) = (self.scratch.at(count)?[BEFORE], self.digits.at(count)?[1]);
        let [mut below, _] = self.sums_so_far();
        let beliefs = self.messages.at_mut(own + states.start..own + states.end)?;
        for (state, belief) in states.zip(beliefs) {
            let probability = match family.gate {
                Gate::Sigmoid => logistic(if state == 0 { -logit } else { logit }),
                _ => Wide::new(*family.numbers.at(row * family.states + state)?),
            };
            belief[PI] += weight * probability;
            below += probability * belief[LAMBDA];
        }
        self.sums[0] = below;
        Ok(())
    }

    /// Adds the row just weighed to the parents' λ, and moves to the next if there is one. Like an
    /// odometer, it touches only the parents that change, which is two on average.
    pub(super) fn next_row(&mut self, family: &Family<T>, row: usize) -> Result<bool> {
        let (mut below, mut weights) = (self.sums[0], family.numbers.len().wrapping_sub(1));
        // The rows in which the parents before this one are all in their first state.
        let mut first_rows = 1;
        for (index, &parent) in family.parents.iter().enumerate().rev() {
            let [before, after] = *self.scratch.at(index)?;
            let states = self.network.states(parent)? as usize;
            let ([pi, lambda], state) = self.current(family, index)?;
            first_rows *= states;
            *lambda = if row < first_rows { before * below } else { *lambda + before * below };
            below = after + *pi * below;
            weights = weights.wrapping_sub(states);
            if state + 1 < states {
                self.scratch.at_mut(index)?[AFTER] = below;
                self.digits.at_mut(index)?[0] = T::from_payload(state as u32 + 1);
                let weights = if family.gate == Gate::Sigmoid { weights } else { 0 };
                return self.descend(family, index, weights, false).map(|()| true);
            }
        }
        Ok(false)
    }

    /// In a noisy gate, the best draw before any parent's is the leak's.
    pub(super) fn start_with_leak(
        &mut self,
        family: &Family<T>,
        states: Range<usize>,
    ) -> Result<()> {
        let leak = family.numbers.at(family.numbers.len().wrapping_sub(family.states)..)?;
        for state in states {
            self.scratch.at_mut(state)?[BEST] = Wide::new(*leak.at(state)?);
        }
        Ok(())
    }

    /// Takes the best of the draws so far and one more parent's, with no subtraction. The parent
    /// has so many `rows`, from the number `first` on.
    pub(super) fn join(
        &mut self,
        family: &Family<T>,
        index: usize,
        (first, rows): (usize, usize),
        entries: Range<usize>,
    ) -> Result<()> {
        let (states, here) = (family.states, index * family.states);
        let incoming = self.messages.at(self.links.arc_messages(family.first_arc + index)?..)?;
        let [mut best_beaten, mut draw_beaten] = self.sums_so_far();
        for (rank, piece) in lines(entries, rows) {
            let state = family.gate.weakest_first(rank, states);
            let scratch = self.scratch.at_mut(here + state)?;
            let (best, is_whole) = (scratch[BEST], piece.end == rows);
            let mut draw = if piece.start == 0 { Wide::ZERO } else { scratch[DRAW] };
            for row in piece {
                let probability = Wide::new(*family.numbers.at(first + row * states + state)?);
                draw += incoming.at(row)?[PI] * probability;
            }
            scratch[DRAW] = draw;
            if is_whole {
                draw_beaten += draw;
                self.scratch.at_mut(here + states + state)?[BEST] =
                    best * draw_beaten + draw * best_beaten;
                best_beaten += best;
            }
        }
        self.sums = [best_beaten, draw_beaten];
        Ok(())
    }

    /// After the last parent, the best draw is the variable's π, and its place takes the λ.
    pub(super) fn end_joining(
        &mut self,
        family: &Family<T>,
        own: usize,
        states: Range<usize>,
    ) -> Result<()> {
        for state in states {
            let belief = self.messages.at_mut(own + state)?;
            let scratch = self.scratch.at_mut(family.parents.len() * family.states + state)?;
            belief[PI] = core::mem::replace(&mut scratch[BEST], belief[LAMBDA]);
        }
        Ok(())
    }

    /// Starts to undo one `join`. A side's λ at a state has a part where the other side is no
    /// higher, and one where it is.
    pub(super) fn compare(
        &mut self,
        family: &Family<T>,
        index: usize,
        ranks: Range<usize>,
    ) -> Result<()> {
        let [mut best_beaten, mut draw_beaten] = self.sums_so_far();
        for rank in ranks {
            let here = index * family.states + family.gate.weakest_first(rank, family.states);
            let next = here + family.states;
            let ([best, draw], lambda) = (*self.scratch.at(here)?, self.scratch.at(next)?[BEST]);
            (best_beaten, draw_beaten) = (best_beaten + best, draw_beaten + draw);
            *self.scratch.at_mut(next)? = [lambda * draw_beaten, lambda * best_beaten];
            *self.scratch.at_mut(here)? = [lambda * best, lambda * draw];
        }
        self.sums = [best_beaten, draw_beaten];
        Ok(())
    }

    /// Goes on from [`compare`](Self::compare) to the λ of the best draw before a parent, and of
    /// the parent itself.
    pub(super) fn blame(
        &mut self,
        family: &Family<T>,
        index: usize,
        (first, rows): (usize, usize),
        entries: Range<usize>,
    ) -> Result<()> {
        let (states, here) = (family.states, index * family.states);
        let [mut best_wins, mut draw_wins] = self.sums_so_far();
        let outgoing =
            self.messages.at_mut(self.links.arc_messages(family.first_arc + index)?..)?;
        for (done, piece) in lines(entries, rows) {
            let state = family.gate.weakest_first(states - 1 - done, states);
            let (no_higher, is_whole) =
                (*self.scratch.at(here + states + state)?, piece.end == rows);
            let weight = no_higher[DRAW] + best_wins;
            for row in piece {
                let part = Wide::new(*family.numbers.at(first + row * states + state)?) * weight;
                let lambda = &mut outgoing.at_mut(row)?[LAMBDA];
                *lambda = if done == 0 { part } else { *lambda + part };
            }
            if is_whole {
                let scratch = self.scratch.at_mut(here + state)?;
                let [best, draw] = *scratch;
                scratch[BEST] = no_higher[BEST] + draw_wins;
                (best_wins, draw_wins) = (best_wins + best, draw_wins + draw);
            }
        }
        self.sums = [best_wins, draw_wins];
        Ok(())
    }
}

/// Splits some entries of a table with lines of this `width` into each line's index and columns.
fn lines(entries: Range<usize>, width: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let first = if entries.start == 0 { 0 } else { entries.start / width.max(1) };
    (first..).map_while(move |line| {
        let start = line * width;
        let columns =
            entries.start.saturating_sub(start)..width.min(entries.end.saturating_sub(start));
        (start < entries.end).then_some((line, columns))
    })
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
