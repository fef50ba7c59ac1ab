//! Choosing the best action, and when it may overrule an existing controller.

use crate::decision::Mask;
use crate::error::require;
use crate::number::score::Score;
use crate::trace::trace;
use crate::{Decision, Error, Reason, Result};

/// The tries that are evidence by default. Their mean has under a quarter of one try's noise.
pub(crate) const DEFAULT_MIN_VISITS: u32 = 20;

/// An action, with its estimated return and the tries behind that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice<T> {
    pub action: u32,
    pub value: T,
    pub visits: u32,
}

impl<T: Score> Choice<T> {
    /// Any finite value beats this.
    pub const NONE: Self = Self { action: 0, value: T::WORST, visits: 0 };

    /// Keeps the better. An action with `least` visits beats one without, whatever their values. A
    /// tie goes to the less tried, which spreads early visits evenly.
    // Q-learning unrolls four of these in a tick.
    #[inline(always)]
    pub fn offer(&mut self, other: Self, least: u32) {
        let wins = if other.visits < self.visits {
            other.visits >= least && other.value >= self.value
        } else {
            other.value > self.value || (self.visits < least && other.visits >= least)
        };
        if wins {
            *self = other;
        }
    }

    /// The best allowed action, by the rule of [`offer`](Self::offer).
    #[inline(always)]
    pub fn best(allowed: Mask, least: u32, estimate: impl Fn(u32) -> Result<Self>) -> Result<Self> {
        let mut best = Self::NONE;
        for action in allowed.iter() {
            best.offer(estimate(action)?, least);
        }
        require(best.value.is_number(), Error::NotFinite).map(|()| best)
    }

    #[inline]
    pub fn because(self, reason: Reason) -> Decision<T> {
        trace!("agent: action {=u32}, {}, after {=u32} visits", self.action, reason, self.visits);
        Decision { action: self.action, reason, value: self.value, visits: self.visits }
    }
}

/// The existing controller's action, and what it takes to overrule it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fallback<T = f32> {
    /// An allowed action.
    pub action: u32,
    /// Another action must have been tried this often.
    pub min_visits: u32,
    /// It must be worth more, and by at least this much.
    pub margin: T,
}

impl<T: Score> Fallback<T> {
    /// Defers to `action` until another has been tried 20 times, and is worth more.
    pub fn to(action: u32) -> Self {
        Self::new(action, DEFAULT_MIN_VISITS, T::default())
    }

    /// Defers to `action` below a count or a margin. With both 0 the agent acts freely.
    pub fn new(action: u32, min_visits: u32, margin: T) -> Self {
        Self { action, min_visits, margin }
    }

    /// Checks this against a state's mask, and says whether it asks for any evidence.
    pub(super) fn restrains(&self, allowed: Mask) -> Result<bool> {
        allowed.require(self.action)?;
        require(self.margin >= T::default(), Error::BadArgument)?;
        Ok(self.min_visits > 0 || self.margin > T::default())
    }

    /// The best well-tried action if it is clearly better, or else the controller's.
    pub(super) fn settle(
        &self,
        allowed: Mask,
        estimate: impl Fn(u32) -> Result<Choice<T>>,
    ) -> Result<Decision<T>> {
        let (usual, least) = (estimate(self.action)?, self.min_visits.max(1));
        let own = Choice::best(allowed, least, estimate)?;
        let gain = own.value - usual.value;
        let is_clear = own.action == self.action || (gain > T::default() && gain >= self.margin);
        Ok(match is_clear && own.visits >= least {
            true => own.because(Reason::Exploiting),
            false => usual.because(Reason::Deferring),
        })
    }
}
