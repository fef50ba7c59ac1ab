//! When an anytime search must stop.

use std::time::{Duration, Instant};

use crate::watch::checkpoint;
use crate::{Result, bail};

/// A step that no answer can do without gets this long, however late it starts.
const GRACE: Duration = Duration::from_millis(500);

/// A limit on time, or on work, which gives the same answer on any machine.
#[derive(Clone, Debug)]
pub struct SearchLimit {
    deadline: Option<Instant>,
    most_work: u64,
    work: u64,
}

impl SearchLimit {
    pub fn seconds(seconds: f64) -> Result<Self> {
        let Ok(span) = Duration::try_from_secs_f64(seconds) else {
            bail!("usage", "the time limit must be a number of seconds, not {seconds}");
        };
        Ok(Self::until(Instant::now().checked_add(span)))
    }

    pub fn until(deadline: Option<Instant>) -> Self {
        Self { deadline, ..Self::work(u64::MAX) }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The same deadline, for a step that must be done if there is to be any answer.
    pub fn with_grace(&self) -> Self {
        Self::until(self.deadline.map(|end| end.max(Instant::now() + GRACE)))
    }

    /// The same deadline, with a limit of its own on work.
    pub fn at_most(&self, units: u64) -> Self {
        Self { deadline: self.deadline, ..Self::work(units) }
    }

    /// A unit is about one multiply-add.
    pub fn work(units: u64) -> Self {
        Self { deadline: None, most_work: units, work: 0 }
    }

    /// A share of what is left.
    pub fn part(&self, share: f64) -> Self {
        let now = Instant::now();
        let shorten = |end: Instant| now + end.saturating_duration_since(now).mul_f64(share);
        let most_work = (self.most_work.saturating_sub(self.work) as f64 * share) as u64;
        Self { deadline: self.deadline.map(shorten), most_work, work: 0 }
    }

    pub(crate) fn spend(&mut self, units: usize) {
        self.work += units as u64;
    }

    pub(crate) fn spent(&self) -> u64 {
        self.work
    }

    pub(crate) fn is_reached(&self) -> bool {
        checkpoint();
        self.work >= self.most_work || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}
