//! Reading one state's actions and successors in pieces, so that a run can pause within a state.
//!
//! A visit to a state loops over [`Scan::piece`] or [`Scan::range`], and keeps what it gathers in
//! the scan. After a pause it is entered again from the top, and the loop goes on where it was.

use core::ops::Range;

use super::MdpView;
use super::bellman::{Choice, NO_PAIR};
use super::model::Row;
use super::solver::Stop;
use crate::Real;
use crate::error::At;
use crate::work::budget::Budget;

/// The work units in starting on a pair.
const PAIR_WORK: u32 = 2;
/// A piece has at least so many items, if there are as many.
const SMALLEST_PIECE: usize = 4;

/// Some of a pair's transitions.
pub(super) struct Piece<'a, T> {
    pub pair: u32,
    pub row: Row<'a, T>,
    pub is_first: bool,
    pub is_last: bool,
}

/// How far a visit has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scan<T> {
    pub is_open: bool,
    /// The state's pairs that are finished, and the items of the next.
    pairs: u32,
    items: u32,
    /// For the visit to use as it needs. They start as no pair, −∞, and false.
    pub best: Choice<T>,
    pub flag: bool,
    /// Likewise. They start as 0.
    pub sums: [T; 5],
}

impl<T: Real> Scan<T> {
    pub const CLOSED: Self = Self {
        is_open: false,
        pairs: 0,
        items: 0,
        best: Choice { pair: NO_PAIR, gain: T::NEG_INFINITY },
        flag: false,
        sums: [T::ZERO; 5],
    };

    /// Pays for as many as fit of the indices below `count` that are still to do, and gives them.
    #[inline(always)]
    pub fn range(
        &mut self,
        count: usize,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, Stop> {
        self.open();
        if self.items as usize == count {
            return Ok(None);
        }
        self.take(count, 0, budget).map(Some)
    }

    /// Pays for the next piece of the rows of `pairs`, and gives it.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn piece<'a>(
        &mut self,
        model: &MdpView<'a, T>,
        pairs: &Range<usize>,
        budget: &mut Budget,
    ) -> Result<Option<Piece<'a, T>>, Stop> {
        self.open();
        let pair = pairs.start + self.pairs as usize;
        if pair >= pairs.end {
            return Ok(None);
        }
        let (whole, is_first) = (model.row(pair)?, self.items == 0);
        let range =
            self.take(whole.successors.len(), if is_first { PAIR_WORK } else { 0 }, budget)?;
        let is_last = range.end == whole.successors.len();
        if is_last {
            (self.pairs, self.items) = (self.pairs + 1, 0);
        }
        let (successors, probabilities) =
            (whole.successors.at(range.clone())?, whole.probabilities.at(range)?);
        let row = Row { successors, probabilities, ..whole };
        Ok(Some(Piece { pair: pair as u32, row, is_first, is_last }))
    }

    /// Makes a pair the best, if it gains more than those before it.
    #[inline(always)]
    pub fn offer(&mut self, pair: u32, gain: T) {
        if gain > self.best.gain {
            self.best = Choice { pair, gain };
        }
    }

    #[inline(always)]
    fn open(&mut self) {
        if !self.is_open {
            *self = Self { is_open: true, ..Self::CLOSED };
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        count: usize,
        extra: u32,
        budget: &mut Budget,
    ) -> Result<Range<usize>, Stop> {
        let fitting = (budget.left().saturating_sub(extra) as usize).max(SMALLEST_PIECE);
        let first = self.items as usize;
        let taken = fitting.min(count - first);
        if !budget.spend(extra + taken as u32) {
            return Err(Stop::Paused);
        }
        self.items += taken as u32;
        Ok(first..first + taken)
    }
}
