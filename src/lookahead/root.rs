//! The top of a sparse-sampling tree, where each action is compared with the fallback, sample by
//! sample. Nothing here loops over the actions.
//!
//! A few samples often miss a rare disaster, and then seem to agree. So the variance of an action's
//! gain is taken as at least its mean over earlier decisions. With a loss D at chance p, that makes
//! the standard error of n samples D·√(p/n), which covers the unseen loss p·D whenever p ≤ 1/n.

use super::sum;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::trace::trace;
use crate::{Decision, Error, Real, Reason, Result};

/// The mean variance is over about so many of an action's latest trees.
const REMEMBERED_TREES: u32 = 1 << 16;

/// The numbers of a [`Score`], as they are kept.
pub(super) type StoredScore<T> = [T; 9];

/// What the root knows of one action.
struct Score<'a, T> {
    /// The sum of its returns in this tree, and what rounding has dropped from that.
    total: [&'a mut T; 2],
    /// The mean by which they beat the first action's.
    gain: &'a mut T,
    /// The sum of the squared deviations from that mean, and what rounding has dropped.
    squares: [&'a mut T; 2],
    /// The gain's mean variance since `init`, and the trees behind that.
    usual_variance: &'a mut T,
    trees: &'a mut T,
}

impl<'a, T: Real> Score<'a, T> {
    /// The last two numbers are the action's values in trees of even and of odd depth, so that the
    /// last finished tree's stand while the next is searched.
    fn of(stored: &'a mut StoredScore<T>) -> (Self, &'a mut [T; 2]) {
        let [total, carry, gain, squares, squares_carry, usual_variance, trees, values @ ..] =
            stored;
        let (total, squares) = ([total, carry], [squares, squares_carry]);
        (Self { total, gain, squares, usual_variance, trees }, values)
    }

    /// Remembers this tree's variance, and gives the larger of that and the usual one.
    fn wary_variance(&mut self, variance: T) -> T {
        // An overflow must not be remembered as NaN.
        let variance = T::power_of_two(T::MAX_EXPONENT).smaller(variance);
        *self.trees = (*self.trees + T::ONE).smaller(T::from_u32(REMEMBERED_TREES));
        *self.usual_variance += (variance - *self.usual_variance) / *self.trees;
        variance.larger(*self.usual_variance)
    }
}

/// The size of the tree in progress.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// The levels of choice.
    pub depth: usize,
    /// The returns that each action has at the root.
    pub samples: u32,
    /// The draws at the root that those average, in all.
    pub draws: u32,
}

#[derive(Debug)]
pub(super) struct Root<'a, T> {
    scores: &'a mut [StoredScore<T>],
    /// The standard errors by which an action must beat the fallback.
    caution: T,
    pub allowed: Mask,
    /// The action that is sampled before the others: the fallback, if there is one.
    pub first: u32,
    has_fallback: bool,
    pub shape: Shape,
    /// The first action's returns in the latest even and odd samples, and its value.
    first_returns: [T; 2],
    first_value: T,
    /// The best action so far in the tree in progress.
    leader: Decision<T>,
    /// The answer, and the depth of the tree that it is from, or 0.
    decision: Decision<T>,
    pub finished_depth: usize,
}

impl<'a, T: Real> Root<'a, T> {
    pub fn new(scores: &'a mut [StoredScore<T>], caution: T, allowed: Mask) -> Self {
        let none = Decision { action: 0, reason: Reason::Exploiting, value: T::ZERO, visits: 0 };
        Self {
            scores,
            caution,
            allowed,
            first: 0,
            has_fallback: false,
            shape: Shape::default(),
            first_returns: [T::ZERO; 2],
            first_value: T::ZERO,
            leader: none,
            decision: none,
            finished_depth: 0,
        }
    }

    /// Begins a decision, and drops the last.
    pub fn start(&mut self, allowed: Mask, fallback: Option<u32>) {
        let action = fallback.unwrap_or(allowed.first());
        (self.allowed, self.first, self.has_fallback) = (allowed, action, fallback.is_some());
        self.decision = Decision { action, reason: Reason::Deferring, value: T::ZERO, visits: 0 };
        (self.shape.depth, self.finished_depth) = (0, 0);
    }

    /// Whether [`add`](Self::add) needs to know if the simulator draws random numbers.
    pub fn watches_luck(&self) -> bool {
        self.has_fallback && self.shape.samples == 1
    }

    /// The action that is sampled after this one.
    pub fn after(&self, action: u32) -> Option<u32> {
        let next = self.allowed.at_or_after(if action == self.first { 0 } else { action + 1 })?;
        if next == self.first { self.allowed.at_or_after(next + 1) } else { Some(next) }
    }

    /// Takes in an action's return in sample number `count`, from 1. The first action has had that
    /// sample already. `is_random` says whether the simulator draws random numbers.
    pub fn add(&mut self, action: u32, value: T, count: u32, is_random: bool) -> Result<()> {
        let first_return = self.first_returns.at_mut(count as usize % 2)?;
        if action == self.first {
            *first_return = value;
        }
        let gain = value - *first_return;
        let (mut score, values) = Score::of(self.scores.at_mut(action as usize)?);
        let ([total, carry], [squares, squares_carry]) = (&mut score.total, &mut score.squares);
        let last_gain = *score.gain;
        if count == 1 {
            [**total, **carry, **squares, **squares_carry] = [T::ZERO; 4];
            *score.gain = gain;
        }
        sum::add(*total, *carry, value, count);
        require(total.is_finite(), Error::NotFinite)?;
        if self.has_fallback {
            // Welford 1962.
            let deviation = gain - *score.gain;
            *score.gain += deviation / T::from_u32(count);
            sum::add(*squares, *squares_carry, deviation * (gain - *score.gain), count);
        }
        if count < self.shape.samples {
            return Ok(());
        }

        let (samples, draws) = (T::from_u32(count), T::from_u32(self.shape.draws));
        let value = **total / samples;
        *values.at_mut(self.shape.depth % 2)? = value;
        let is_clear = if action == self.first {
            self.first_value = value;
            true
        } else if self.has_fallback {
            // A lone sample is compared with the last tree's, if luck can tell them apart.
            let variance = if count > 1 {
                **squares / (samples - T::ONE) * (draws / samples)
            } else if is_random && *score.trees > T::ZERO {
                T::HALF * (gain - last_gain) * (gain - last_gain)
            } else {
                T::ZERO
            };
            // lead > caution·√squared_error, without the flash that a square root takes.
            let squared_error = score.wary_variance(variance) / draws;
            let lead = value - self.first_value;
            lead > T::ZERO && lead > self.caution * (self.caution * squared_error / lead)
        } else {
            true
        };
        self.offer(action, value, is_clear);
        Ok(())
    }

    /// Makes an action the leader if it is the best so far, and is clear of the fallback.
    fn offer(&mut self, action: u32, value: T, is_clear: bool) {
        let is_better = action == self.first || value > self.leader.value;
        if is_better && is_clear {
            let visits = self.shape.draws;
            self.leader = Decision { action, reason: Reason::Exploiting, value, visits };
        } else if is_better && self.leader.action == self.first {
            self.leader.reason = Reason::Deferring;
        }
    }

    /// Decides, once every action has all its samples.
    pub fn end_tree(&mut self) {
        (self.decision, self.finished_depth) = (self.leader, self.shape.depth);
        trace!(
            "sparse sampling: action {=u32}, {}, at depth {=usize}",
            self.leader.action, self.leader.reason, self.shape.depth
        );
    }

    pub fn decision(&self) -> Result<Decision<T>> {
        let is_ready = self.finished_depth > 0 || self.has_fallback;
        require(is_ready, Error::NotReady).map(|()| self.decision)
    }

    /// An allowed action's value in the last finished tree.
    pub fn value(&self, action: u32) -> Result<T> {
        require(self.finished_depth > 0, Error::NotReady)?;
        self.allowed.require(action)?;
        let mut stored = *self.scores.at(action as usize)?;
        Score::of(&mut stored).1.at(self.finished_depth % 2).copied()
    }
}
