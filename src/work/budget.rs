//! What one call may spend, and how running out is reported.

use crate::{Error, Result};

/// A budget that never runs out.
pub const UNLIMITED: u32 = u32::MAX;

/// A loop that can stop anywhere still does this many units at a time, to repay resuming it.
const SMALLEST_PIECE: u32 = 32;

/// Whether a call to `run` finished its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
// As wide as an error, so that a `Result` of the two is returned in registers.
#[repr(u32)]
pub enum Progress {
    /// The answer is ready.
    Done,
    /// The budget ran out; call `run` again.
    Pending,
}

/// Why a piece of code was left early.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Paused,
    Failed(Error),
}

impl From<Error> for Stop {
    #[inline(always)]
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The result of code that can pause.
pub type Flow<T = ()> = core::result::Result<T, Stop>;

/// What `run` returns for code that can pause.
#[inline(always)]
pub fn progress(flow: Flow) -> Result<Progress> {
    match flow {
        Ok(()) => Ok(Progress::Done),
        Err(Stop::Paused) => Ok(Progress::Pending),
        Err(Stop::Failed(error)) => Err(error),
    }
}

/// What is left of one call's budget.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    left: u32,
    started: bool,
}

impl Budget {
    /// A budget of so many units, or [`UNLIMITED`].
    #[inline]
    pub const fn new(units: u32) -> Self {
        Self { left: units, started: false }
    }

    /// Pays for a block if it fits. The first block always does, so every call advances.
    #[inline(always)]
    pub fn spend(&mut self, cost: u32) -> bool {
        if self.is_unlimited() {
            return true;
        }
        if cost > self.left && self.started {
            return false;
        }
        self.left = self.left.saturating_sub(cost);
        self.started = true;
        true
    }

    /// Pays for the block that follows, or pauses.
    #[inline(always)]
    pub fn pay(&mut self, cost: u32) -> Flow {
        if self.spend(cost) { Ok(()) } else { Err(Stop::Paused) }
    }

    /// Like [`pay`](Self::pay), but on a chip its callers share one copy, to save flash.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn pay_in_a_call(&mut self, cost: u32) -> Flow {
        self.pay(cost)
    }

    /// How many of `count` items, at `cost` units each, to pay for as the next block: those that
    /// fit, or else a few. The answer must not depend on where such a loop is cut.
    #[inline]
    pub fn piece(&self, count: usize, cost: usize) -> usize {
        let units = self.left.max(SMALLEST_PIECE) as usize;
        if count.saturating_mul(cost) <= units { count } else { (units / cost.max(1)).max(1) }
    }

    /// Whether counting can be skipped.
    #[inline(always)]
    pub const fn is_unlimited(&self) -> bool {
        self.left == UNLIMITED
    }

    /// The units not yet spent.
    #[inline(always)]
    pub const fn left(&self) -> u32 {
        self.left
    }
}
