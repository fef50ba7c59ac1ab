//! Cutting short, hot steps at any item, to keep within a budget.
//!
//! A step, such as one position of a sequence, is a fixed series of stages, each a loop over
//! items. Each stage asks [`Pacing::take`] which of its items to do now: none if it was finished in
//! an earlier call, or if the budget has run out. So a step is straight code that is entered again
//! from its top, and what it changes once comes after [`Pacing::end_step`]. It does not
//! nest, and costs a few instructions a stage.

use core::ops::Range;

use crate::work::budget::{Budget, Flow, Stop, progress};
use crate::{Progress, Result, UNLIMITED};

/// Hands out the items of a step's stages.
pub trait Pacing {
    /// Whether a budget may run out.
    const MAY_PAUSE: bool;

    /// Pays for as many of the next stage's `count` items as fit, at `cost` units each. Both must
    /// be the same each time that the stage is reached.
    fn take(&mut self, count: usize, cost: u32) -> Range<usize>;

    /// Pauses if a stage so far is unfinished.
    fn check(&self) -> Flow;

    /// Likewise, or else goes on to a new step.
    fn end_step(&mut self) -> Flow;
}

/// For a run that cannot pause, and whose loops should have constant bounds.
pub struct Unpaced;

impl Pacing for Unpaced {
    const MAY_PAUSE: bool = false;

    #[inline(always)]
    fn take(&mut self, count: usize, _: u32) -> Range<usize> {
        0..count
    }

    #[inline(always)]
    fn check(&self) -> Flow {
        Ok(())
    }

    #[inline(always)]
    fn end_step(&mut self) -> Flow {
        Ok(())
    }
}

/// How far a step has got. It is packed, to fit the smallest handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Mark {
    stage: u8,
    done: usize,
}

/// One call's budget, spent from a [`Mark`] on.
#[derive(Debug)]
pub struct Pace {
    budget: Budget,
    mark: Mark,
    /// The stages met so far in this step.
    met: u8,
    is_paused: bool,
    /// Whether there is neither a limit nor anything to skip.
    is_free: bool,
}

impl Pace {
    /// Starts a call.
    #[inline]
    pub fn new(mark: Mark, budget: u32) -> Self {
        let budget = Budget::new(budget);
        let is_free = budget.is_unlimited() && mark == Mark::default();
        Self { budget, mark, met: 0, is_paused: false, is_free }
    }

    /// For work that takes no budget.
    #[inline]
    pub fn unlimited() -> Self {
        Self::new(Mark::default(), UNLIMITED)
    }

    /// Ends a call, with where the next one starts.
    #[inline]
    pub fn finish(self, flow: Flow, mark: &mut Mark) -> Result<Progress> {
        *mark = if self.is_paused { self.mark } else { Mark::default() };
        progress(flow)
    }

    /// Whether this call will do all that it is asked, starting with a whole step.
    #[inline(always)]
    pub fn is_free(&self) -> bool {
        self.is_free
    }

    /// Pays for one more block after the stages so far, or pauses.
    #[inline]
    pub fn pay(&mut self, cost: u32) -> Flow {
        self.is_paused = self.is_paused || !self.budget.spend(cost);
        self.check()
    }

    #[inline(never)]
    fn take_what_fits(&mut self, count: usize, cost: u32) -> Range<usize> {
        self.met = self.met.wrapping_add(1);
        if self.is_paused || self.met <= self.mark.stage {
            return 0..0;
        }
        let first = self.mark.done;
        let mut items = count.saturating_sub(first);
        let price = |items| u32::try_from(items).unwrap_or(u32::MAX).saturating_mul(cost);
        if price(items) > self.budget.left() {
            items = (self.budget.left().checked_div(cost).unwrap_or(0) as usize).max(1);
        }
        if items > 0 && !self.budget.spend(price(items)) {
            items = 0;
        }
        self.is_paused = first + items < count;
        self.mark = match self.is_paused {
            true => Mark { done: first + items, ..self.mark },
            false => Mark { stage: self.met, done: 0 },
        };
        first..first + items
    }
}

impl Pacing for Pace {
    const MAY_PAUSE: bool = true;

    #[inline(always)]
    fn take(&mut self, count: usize, cost: u32) -> Range<usize> {
        if self.is_free { 0..count } else { self.take_what_fits(count, cost) }
    }

    #[inline(always)]
    fn check(&self) -> Flow {
        if self.is_paused { Err(Stop::Paused) } else { Ok(()) }
    }

    #[inline(always)]
    fn end_step(&mut self) -> Flow {
        if !self.is_free {
            self.check()?;
            (self.mark, self.met, self.is_free) = (Mark::default(), 0, self.budget.is_unlimited());
        }
        Ok(())
    }
}

/// Cuts some items of a table with rows of `width` into each row that they touch, and its columns.
#[inline(always)]
pub fn pieces(items: Range<usize>, width: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let mut row = if items.start == 0 { 0 } else { items.start.checked_div(width).unwrap_or(0) };
    let (mut first, mut left) = (items.start - row * width, items.len());
    core::iter::from_fn(move || {
        let count = left.min(width.saturating_sub(first));
        let piece = (row, first..first + count);
        (row, first, left) = (row + 1, 0, left - count);
        (count > 0).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn any_slicing_does_each_item_once_and_keeps_to_the_budget() {
        let whole: Vec<_> = (0..3).flat_map(|step| (0..12).map(move |item| (step, item))).collect();
        for budgets in [[0, 0], [7, 7], [25, 3], [100, 100], [9, UNLIMITED], [UNLIMITED; 2]] {
            let (mut mark, mut step, mut log) = (Mark::default(), 0, Vec::new());
            for budget in budgets.into_iter().cycle() {
                let (mut pace, before) = (Pace::new(mark, budget), log.len());
                let flow = (step..3).try_for_each(|_| {
                    log.extend(pace.take(2, 3).map(|item| (step, item)));
                    assert!(pace.take(0, 3).is_empty());
                    for (row, columns) in pieces(pace.take(10, 3), 5) {
                        log.extend(columns.map(|column| (step, 2 + 5 * row + column)));
                    }
                    pace.end_step().map(|()| step += 1)
                });
                assert!((1..=(budget as usize / 3).max(1)).contains(&(log.len() - before)));
                if pace.finish(flow, &mut mark) == Ok(Progress::Done) {
                    break;
                }
            }
            assert_eq!(log, whole);
        }
    }
}
