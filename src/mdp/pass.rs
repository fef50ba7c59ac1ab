//! The cursors of a pass over the states, which can pause after any state or within a large one.
//!
//! After a pause, the visit to a state is entered again from the top, and its [`Scan`] goes on
//! where it was. So a visit keeps its sums in a field, and empties that when it has used them.

use core::ops::Range;

use bytemuck::Pod;

use super::model::{MdpView, Row};
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Result};

/// A run gives up after 2³³ work units, but within this range of passes.
const FEWEST_PASSES: u32 = 20_000;
const MOST_PASSES: u32 = 20_000_000;
/// The work units in visiting a state, and in starting on a pair, besides what is read of them.
const VISIT_WORK: u32 = 2;
const PAIR_WORK: u32 = 2;
/// A piece has at least so many items, if there are as many.
const SMALLEST_PIECE: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pass {
    states: u32,
    /// The most passes that a run may make.
    pub limit: u32,
    pub finished: u32,
    /// The states done in this pass.
    pub done: u32,
    has_changed: bool,
    pub scan: Scan,
}

impl Pass {
    pub fn new<T: Pod>(model: &MdpView<T>) -> Self {
        let work = u32::try_from(model.sweep_work()).unwrap_or(u32::MAX);
        Self {
            states: model.states(),
            limit: (u32::MAX / work.max(1)).saturating_mul(2).clamp(FEWEST_PASSES, MOST_PASSES),
            finished: 0,
            done: 0,
            has_changed: false,
            scan: Scan::default(),
        }
    }

    /// Visits every state, and tells whether any visit reported a change. Passes alternate in
    /// direction, so that a change runs the length of a chain in either.
    #[inline(always)]
    pub fn each_state(
        &mut self,
        budget: &mut Budget,
        mut visit: impl FnMut(usize, &mut Scan, &mut Budget) -> Flow<bool>,
    ) -> Flow<bool> {
        while let Some(state) = self.enter_state(budget)? {
            let has_changed = visit(state, &mut self.scan, budget)?;
            self.leave_state(has_changed);
        }
        Ok(core::mem::take(&mut self.has_changed))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn leave_state(&mut self, has_changed: bool) {
        self.has_changed |= has_changed;
        (self.done, self.scan) = (self.done + 1, Scan::default());
    }

    /// Pays for the next state and gives it, or ends the pass.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_state(&mut self, budget: &mut Budget) -> Flow<Option<usize>> {
        if self.done >= self.states {
            return Ok(self.end().map(|()| None)?);
        }
        if !self.scan.is_open {
            budget.pay(VISIT_WORK)?;
            self.scan.is_open = true;
        }
        let is_backwards = self.finished % 2 == 1;
        Ok(Some(if is_backwards { self.states - 1 - self.done } else { self.done } as usize))
    }

    pub fn end(&mut self) -> Result<()> {
        (self.done, self.finished) = (0, self.finished + 1);
        require(self.finished <= self.limit, Error::NotConverged)
    }
}

/// Some of a pair's transitions.
pub(super) struct Piece<'a, T> {
    pub pair: u32,
    pub row: Row<'a, T>,
    pub ends_row: bool,
}

/// How much of one state has been read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scan {
    /// Whether work on the state has begun.
    pub is_open: bool,
    pairs_done: u32,
    items_done: u32,
}

impl Scan {
    /// Pays for the next piece of the rows of `pairs`, and gives it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn next_piece<'a, T: Pod>(
        &mut self,
        model: &MdpView<'a, T>,
        pairs: &Range<usize>,
        budget: &mut Budget,
    ) -> Flow<Option<Piece<'a, T>>> {
        let pair = pairs.start + self.pairs_done as usize;
        if pair >= pairs.end {
            return Ok(None);
        }
        let mut row = model.row(pair)?;
        if !self.is_free(budget) {
            let (count, work) = (row.successors.len(), u32::from(self.items_done == 0) * PAIR_WORK);
            let items = self.take(count, work, budget)?;
            (row.successors, row.probabilities) =
                (row.successors.at(items.clone())?, row.probabilities.at(items.clone())?);
            if items.end < count {
                return Ok(Some(Piece { pair: pair as u32, row, ends_row: false }));
            }
        }
        (self.pairs_done, self.items_done) = (self.pairs_done + 1, 0);
        Ok(Some(Piece { pair: pair as u32, row, ends_row: true }))
    }

    /// Pays for the indices below `count` a range at a time, and gives each range to `read`.
    #[inline(always)]
    pub fn each_range(
        &mut self,
        count: usize,
        budget: &mut Budget,
        mut read: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Flow {
        if self.is_free(budget) {
            return Ok(read(0..count)?);
        }
        while (self.items_done as usize) < count {
            read(self.take(count, 0, budget)?)?;
        }
        Ok(())
    }

    /// Whether a whole row can be read with no counting, which saves a desktop a third of a pass.
    #[inline(always)]
    fn is_free(&self, budget: &Budget) -> bool {
        cfg!(not(target_os = "none")) && budget.is_unlimited() && self.items_done == 0
    }

    #[inline]
    fn take(&mut self, count: usize, extra_work: u32, budget: &mut Budget) -> Flow<Range<usize>> {
        let fitting = (budget.left().saturating_sub(extra_work) as usize).max(SMALLEST_PIECE);
        let first = self.items_done as usize;
        let taken = fitting.min(count - first);
        budget.pay(extra_work + taken as u32)?;
        self.items_done += taken as u32;
        Ok(first..first + taken)
    }
}
