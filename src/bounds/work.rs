//! A run's place among its loops, and the work that it has done.
//!
//! Each method keeps its own phase. A phase is one loop over *items*, such as findings, and only
//! one is under way at a time, so they all share the index kept here. An item takes one or more
//! *steps*, each a fixed series of flat loops that [`Pace`] can cut at any arc. A step is entered
//! again from its top, so what it changes only once is inside those loops, or follows its end.

use core::ops::Range;

use crate::work::budget::Flow;
use crate::work::pace::{Mark, Pace, Pacing};
use crate::{Progress, Result};

/// What one call to `exp` or `ln` costs, in work units.
pub const FUNCTION: u32 = 20;
/// The most items that are passed over in one block.
pub const LONGEST_SKIP: usize = 32;

/// What outlives a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    item: usize,
    mark: Mark,
    /// The units paid since the run began, however it was sliced.
    pub spent: u64,
}

/// One call's budget, spent from a [`Cursor`] on.
#[derive(Debug)]
pub struct Work<'c> {
    cursor: &'c mut Cursor,
    pace: Pace,
}

impl<'c> Work<'c> {
    pub fn new(cursor: &'c mut Cursor, budget: u32) -> Self {
        Self { pace: Pace::new(cursor.mark, budget), cursor }
    }

    pub fn finish(self, flow: Flow) -> Result<Progress> {
        self.pace.finish(flow, &mut self.cursor.mark)
    }

    pub fn spent(&self) -> u64 {
        self.cursor.spent
    }

    /// Pays for the part of a flat loop that is to be done now, at `cost` units a turn.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn take(&mut self, count: usize, cost: u32) -> Range<usize> {
        let range = self.pace.take(count, cost);
        self.cursor.spent += range.len() as u64 * u64::from(cost);
        range
    }

    /// Whether a statement between two flat loops is to be done now.
    #[inline]
    pub fn once(&mut self, cost: u32) -> bool {
        !self.take(1, cost).is_empty()
    }

    /// Pauses unless the step's loops are done and `cost` is paid, for the code that follows.
    pub fn end_step(&mut self, cost: u32) -> Flow {
        self.pace.pay(cost)?;
        self.cursor.spent += u64::from(cost);
        self.pace.end_step()
    }

    /// Ends the step, and with it the item in hand.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn end_item(&mut self, cost: u32) -> Flow {
        self.end_step(cost).map(|()| self.skip(1))
    }

    /// Goes on by so many items, once a step has ended.
    #[inline]
    pub fn skip(&mut self, items: usize) {
        self.cursor.item += items;
    }

    /// The item in hand. After the last there is `None`, and the next loop starts from 0.
    #[inline]
    pub fn item(&mut self, count: usize) -> Option<usize> {
        if self.cursor.item < count {
            return Some(self.cursor.item);
        }
        self.cursor.item = 0;
        None
    }

    /// Like [`item`](Self::item), but passes over those that are not wanted, at `cost` units each.
    #[inline]
    pub fn wanted_item(
        &mut self,
        count: usize,
        cost: u32,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Flow<Option<usize>> {
        while let Some(item) = self.item(count) {
            let skipped = (item..count).take(LONGEST_SKIP).take_while(|&i| !is_wanted(i)).count();
            if skipped == 0 {
                return Ok(Some(item));
            }
            self.end_step(skipped as u32 * cost)?;
            self.skip(skipped);
        }
        Ok(None)
    }

    /// A whole step, which gives every item one value.
    pub fn fill<V: Copy>(&mut self, items: &mut [V], value: V) -> Flow {
        let range = self.take(items.len(), 1);
        items.get_mut(range).unwrap_or_default().fill(value);
        self.end_step(0)
    }
}
