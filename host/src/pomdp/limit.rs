//! When an anytime search must stop.

use std::time::{Duration, Instant};

use crate::{Error, Result};

/// A limit on time, or on work, which gives the same answer on any machine.
#[derive(Clone, Debug)]
pub struct Limit {
    deadline: Option<Instant>,
    most_work: u64,
    work: u64,
}

impl Limit {
    pub fn seconds(seconds: f64) -> Result<Self> {
        let span = Duration::try_from_secs_f64(seconds).map_err(|_| {
            Error::new(
                "usage",
                format!("the time limit must be a number of seconds, not {seconds}"),
            )
        })?;
        Ok(Self { deadline: Instant::now().checked_add(span), ..Self::work(u64::MAX) })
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

    pub(super) fn spend(&mut self, units: usize) {
        self.work += units as u64;
    }

    pub(super) fn spent(&self) -> u64 {
        self.work
    }

    pub(super) fn is_reached(&self) -> bool {
        self.work >= self.most_work || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}
