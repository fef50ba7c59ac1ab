//! The Bellman backup of one state, in plain code that can pause. `kernel` is its tuned twin.
//!
//! An action's *gain* is r + g·Σ P·(h′ − h), which is its Q-value less g·h. Working in
//! differences keeps rounding in the row sums from being amplified by 1/(1 − g).

use core::mem::replace;
use core::ops::Range;

use super::model::MdpView;
use super::pass::{Piece, Scan};
use crate::error::At;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

/// Stands for the pair of a terminal state.
pub(super) const NO_PAIR: u32 = u32::MAX;

/// The range that holds just `pair`, or nothing for [`NO_PAIR`].
pub(super) fn only(pair: u32) -> Range<usize> {
    pair as usize..pair.saturating_add(1) as usize
}

/// A pair, by its place in the model, and how good it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice<T> {
    pub pair: u32,
    pub score: T,
}

impl<T: PartialOrd> Choice<T> {
    /// Keeps the first of the best.
    #[inline]
    pub fn consider(&mut self, pair: u32, score: T) {
        if score > self.score {
            *self = Self { pair, score };
        }
    }
}

impl<T: Real> Choice<T> {
    pub const NONE: Self = Self { pair: NO_PAIR, score: T::NEG_INFINITY };
    /// A terminal state gains nothing.
    pub const TERMINAL: Self = Self { pair: NO_PAIR, score: T::ZERO };

    /// Gives the best so far, and starts afresh.
    #[inline]
    pub fn take(&mut self) -> Self {
        replace(self, Self::NONE)
    }
}

/// The sums of a backup that is under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Backup<T> {
    /// Σ P·(h − h′) over the current pair so far. It is negated so that an empty sum stands for
    /// −0, to which adding a first term changes no bit.
    fall: T,
    best: Choice<T>,
    /// For a randomised policy, Σ weight·gain and Σ weight over the pairs so far.
    weighted_gain: T,
    weight: T,
}

impl<T: Real> Backup<T> {
    pub const NEW: Self =
        Self { fall: T::ZERO, best: Choice::NONE, weighted_gain: T::ZERO, weight: T::ZERO };

    /// The first of the best of some of a state's pairs, and its gain.
    #[inline(never)]
    pub fn best_of(
        &mut self,
        model: &MdpView<T>,
        (values, state): (&[T], usize),
        pairs: Range<usize>,
        scan: &mut Scan,
        budget: &mut Budget,
    ) -> Flow<Choice<T>> {
        if pairs.is_empty() {
            return Ok(Choice::TERMINAL);
        }
        while let Some(piece) = scan.next_piece(model, &pairs, budget)? {
            if let Some(gain) = self.add(model, (values, state), &piece)? {
                self.best.consider(piece.pair, gain);
            }
        }
        // If every gain has overflowed, the first pair stands.
        let best = self.best.take();
        Ok(if best.pair == NO_PAIR { Choice { pair: pairs.start as u32, ..best } } else { best })
    }

    /// The likeliest pair of a policy that takes each action with its weight, and the mean gain.
    pub fn mixture(
        &mut self,
        model: &MdpView<T>,
        (values, state): (&[T], usize),
        weights: &[T],
        scan: &mut Scan,
        budget: &mut Budget,
    ) -> Flow<Choice<T>> {
        let (pairs, weights) =
            (model.own_pairs(state)?, weights.at(state * model.actions as usize..)?);
        while let Some(piece) = scan.next_piece(model, &pairs, budget)? {
            let weight = *weights.at(piece.row.action as usize)?;
            if weight > T::ZERO
                && let Some(gain) = self.add(model, (values, state), &piece)?
            {
                self.weighted_gain += weight * gain;
                self.weight += weight;
                self.best.consider(piece.pair, weight);
            }
        }
        let Self { best, weighted_gain, weight, .. } = replace(self, Self::NEW);
        Ok(if weight > T::ZERO {
            Choice { pair: best.pair, score: weighted_gain / weight }
        } else {
            Choice::TERMINAL
        })
    }

    /// Adds a piece of a row, and after its last piece gives the pair's gain.
    #[inline]
    fn add(
        &mut self,
        model: &MdpView<T>,
        (values, state): (&[T], usize),
        Piece { row, ends_row, .. }: &Piece<T>,
    ) -> Result<Option<T>> {
        let (own, mut change) = (*values.at(state)?, -self.fall);
        for (&next, &probability) in row.successors.iter().zip(row.probabilities) {
            change += probability * (*values.at(next as usize)? - own);
        }
        self.fall = if *ends_row { T::ZERO } else { -change };
        Ok(ends_row.then(|| row.reward + model.discount() * change))
    }
}

/// A look at a state's pairs that ignores the values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Survey<T> {
    pub best_reward: Choice<T>,
    pub can_leave: bool,
}

impl<T: Real> Survey<T> {
    pub const NEW: Self = Self { best_reward: Choice::NONE, can_leave: false };

    /// A terminal state earns 0.
    pub fn best_reward_or_zero(&self) -> T {
        if self.best_reward.pair == NO_PAIR { T::ZERO } else { self.best_reward.score }
    }

    pub fn of(
        &mut self,
        model: &MdpView<T>,
        state: usize,
        scan: &mut Scan,
        budget: &mut Budget,
    ) -> Flow<Self> {
        let (pairs, successors) = (model.own_pairs(state)?, model.successors_of(state)?);
        // Every pair has a successor, so the same indices cover the pairs too.
        scan.each_range(successors.len(), budget, |range| {
            self.can_leave |= successors.at(range.clone())?.iter().any(|&s| s as usize != state);
            for pair in pairs.start + range.start..pairs.end.min(pairs.start + range.end) {
                self.best_reward.consider(pair as u32, *model.rewards.at(pair)?);
            }
            Ok(())
        })?;
        Ok(replace(self, Self::NEW))
    }
}
