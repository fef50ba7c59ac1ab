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

/// For one action, in the tree in progress: the sum of its returns, with its carry; the mean of its
/// gain over the fallback; and the sum of that gain's squared deviations, with its carry. Since
/// `init`: the gain's mean variance, and the trees behind that as a payload. Then its values in the
/// even and the odd trees, so that the last finished tree's stand while the next is searched.
pub(super) type Score<T> = [T; 9];
const VALUES: usize = 7;

/// How many returns each action has in a tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub samples: u32,
    /// The draws at the root that they average, in all.
    pub draws: u32,
}

#[derive(Debug)]
pub(super) struct Root<'a, T> {
    scores: &'a mut [Score<T>],
    /// The standard errors by which an action must beat the fallback.
    caution: T,
    pub fallback: Option<u32>,
    /// Whether the simulator has ever drawn a random number.
    pub is_random: bool,
    /// The best action so far in the tree in progress.
    leader: Decision<T>,
    fallback_value: T,
    /// From the last finished tree.
    pub decision: Option<Decision<T>>,
    is_odd: bool,
}

impl<'a, T: Real> Root<'a, T> {
    pub fn new(scores: &'a mut [Score<T>], caution: T) -> Self {
        Self {
            scores,
            caution,
            fallback: None,
            is_random: false,
            leader: Decision { action: 0, reason: Reason::Exploiting, value: T::ZERO, visits: 0 },
            fallback_value: T::ZERO,
            decision: None,
            is_odd: false,
        }
    }

    /// The action that the others are compared with, which is sampled before them.
    pub fn first(&self, allowed: Mask) -> u32 {
        self.fallback.unwrap_or(allowed.first())
    }

    /// The action that is sampled after this one.
    #[inline(always)]
    pub fn after(&self, allowed: Mask, action: u32) -> Option<u32> {
        let next = match self.fallback == Some(action) {
            true => Some(allowed.first()),
            false => allowed.after(action),
        };
        if next == self.fallback { allowed.after(next?) } else { next }
    }

    /// Takes in an action's return in sample number `count`, from 1, and the first action's.
    pub fn add(
        &mut self,
        action: u32,
        (value, first): (T, T),
        count: u32,
        size: Size,
    ) -> Result<()> {
        let [total, total_carry, gain, squares, squares_carry, ..] =
            self.scores.at_mut(action as usize)?;
        let last_gain = *gain;
        if count == 1 {
            [*total, *total_carry, *squares, *squares_carry] = [T::ZERO; 4];
            *gain = value - first;
        }
        sum::add(total, total_carry, value, count);
        require(total.is_finite(), Error::NotFinite)?;
        if self.fallback.is_some() {
            // Welford 1962.
            let deviation = (value - first) - *gain;
            *gain += deviation / T::from_u32(count);
            sum::add(squares, squares_carry, deviation * ((value - first) - *gain), count);
        }
        if count == size.samples { self.judge(action, size, last_gain) } else { Ok(()) }
    }

    /// Makes an action that has all its samples the leader, if it is the best that may be chosen.
    fn judge(&mut self, action: u32, size: Size, last_gain: T) -> Result<()> {
        let score = self.scores.at_mut(action as usize)?;
        let value = score[0] / T::from_u32(size.samples);
        *score.at_mut(VALUES + usize::from(!self.is_odd))? = value;
        let candidate = Decision { action, reason: Reason::Exploiting, value, visits: size.draws };
        let is_better = self.leader.visits == 0 || value > self.leader.value;
        let is_clear = match self.fallback {
            None => true,
            Some(fallback) if fallback == action => {
                self.fallback_value = value;
                true
            }
            Some(_) => {
                let error = standard_error(score, size, self.is_random.then_some(last_gain));
                value - self.fallback_value > self.caution * error
            }
        };
        if is_better && is_clear {
            self.leader = candidate;
        } else if is_better && self.fallback == Some(self.leader.action) {
            self.leader.reason = Reason::Deferring;
        }
        Ok(())
    }

    pub fn begin_tree(&mut self) {
        self.leader.visits = 0;
    }

    /// Decides, once every action has all its samples.
    pub fn end_tree(&mut self) {
        trace!("look-ahead: action {=u32}, {}", self.leader.action, self.leader.reason);
        (self.decision, self.is_odd) = (Some(self.leader), !self.is_odd);
    }

    /// In the last finished tree.
    pub fn value(&self, action: u32) -> Result<T> {
        self.scores.at(action as usize)?.at(VALUES + usize::from(self.is_odd)).copied()
    }
}

/// That of an action's mean gain, whose variance in this tree is also remembered. A lone sample is
/// compared with `last_gain`, the last tree's, unless there is no luck to tell them apart.
fn standard_error<T: Real>(score: &mut Score<T>, size: Size, last_gain: Option<T>) -> T {
    let [_, _, gain, squares, _, remembered, trees, ..] = score;
    let (samples, draws) = (T::from_u32(size.samples), T::from_u32(size.draws));
    let variance = match last_gain {
        _ if size.samples > 1 => *squares / (samples - T::ONE) * (draws / samples),
        Some(last) if trees.payload() > 0 => T::HALF * (*gain - last) * (*gain - last),
        _ => T::ZERO,
    };
    // An overflow must not be remembered as NaN.
    let variance = T::power_of_two(T::MAX_EXPONENT).smaller(variance);
    let count = REMEMBERED_TREES.min(trees.payload() + 1);
    *remembered += (variance - *remembered) / T::from_u32(count);
    *trees = T::from_payload(count);
    (variance.larger(*remembered) / draws).sqrt()
}
