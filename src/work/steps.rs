//! Nested loops that can stop when a budget runs out, and carry on at the next call.
//!
//! An algorithm is written as plain code whose loops go through [`Steps`], and whose innermost
//! bodies start with [`Steps::pay`]. To resume, the same code is entered again from the top:
//! finished loops are skipped, and the interrupted ones restart at their saved indices. So
//! whatever must outlive a pause is kept in the algorithm's struct, and a statement between
//! loops that changes it is guarded by [`Steps::is_live`].

use core::ops::Range;

use crate::error::At;
use crate::work::budget::{Budget, Flow, Stop, progress};
use crate::{Progress, Result};

const DEEPEST: usize = 12;

/// A closure behind a pointer. `dyn FnMut` would also link a second copy of it, to be called once.
pub trait Body<A, R> {
    fn call(&mut self, arguments: A) -> R;
}

impl<A, R, F: FnMut(A) -> R> Body<A, R> for F {
    #[inline(always)]
    fn call(&mut self, arguments: A) -> R {
        self(arguments)
    }
}

/// Part of one of [`Steps::passes`].
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub pass: usize,
    pub start: usize,
    pub end: usize,
    pub is_last: bool,
}

impl Piece {
    #[inline(always)]
    pub fn is_first(&self) -> bool {
        self.start == 0
    }

    /// A running total: `initial` in the first piece, and then what the last piece `left`.
    #[inline(always)]
    pub fn carry<S>(&self, initial: S, left: S) -> S {
        if self.is_first() { initial } else { left }
    }
}

/// The units that [`Steps::passes`] pays.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// For each item in pass 0, and once more for ending that pass.
    pub item: usize,
    pub ending: usize,
    /// For each item in passes 1, 2, …
    pub later: &'static [u8],
}

/// Where a run has got to.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    budget: Budget,
    /// At each depth, which loop of its parent's body paused, and at what index.
    paused_loops: [u8; DEEPEST],
    paused_indices: [u32; DEEPEST],
    depth: u8,
    /// The loops met so far in the current body.
    met: u8,
    resuming: bool,
    spent: u64,
}

impl Steps {
    /// At the beginning.
    pub const NEW: Self = Self {
        budget: Budget::new(0),
        paused_loops: [0; DEEPEST],
        paused_indices: [0; DEEPEST],
        depth: 0,
        met: 0,
        resuming: false,
        spent: 0,
    };

    /// Runs `code` from where it last paused, for about `budget` units.
    #[inline(always)]
    pub fn run(&mut self, budget: u32, code: impl FnOnce(&mut Self) -> Flow) -> Result<Progress> {
        (self.budget, self.depth, self.met) = (Budget::new(budget), 0, 0);
        let flow = code(self);
        self.resuming = matches!(flow, Err(Stop::Paused));
        progress(flow)
    }

    /// False while skipping what was done before the pause.
    #[inline(always)]
    pub fn is_live(&self) -> bool {
        !self.resuming
    }

    /// The units paid since the beginning, however the run was sliced.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Pays for the block that follows, or pauses.
    #[inline]
    pub fn pay(&mut self, cost: usize) -> Flow {
        let cost = u32::try_from(cost).unwrap_or(u32::MAX);
        self.resuming = false;
        if !self.budget.spend(cost) {
            return Err(Stop::Paused);
        }
        self.spent += u64::from(cost);
        Ok(())
    }

    #[inline(always)]
    fn can_pay(&self, cost: usize) -> bool {
        cost <= self.budget.left() as usize
    }

    /// The index to start a loop at, or `None` if it was finished before the pause.
    fn enter(&mut self) -> Result<Option<u32>> {
        let (this, depth) = (self.met, usize::from(self.depth));
        self.met += 1;
        let (paused, index) = (*self.paused_loops.at(depth)?, *self.paused_indices.at(depth)?);
        if self.resuming && paused != this {
            return Ok(None);
        }
        *self.paused_loops.at_mut(depth)? = this;
        self.depth += 1;
        Ok(Some(if self.resuming { index } else { 0 }))
    }

    fn leave(&mut self, index: u32) -> Result<()> {
        self.depth -= 1;
        *self.paused_indices.at_mut(usize::from(self.depth))? = index;
        self.met = *self.paused_loops.at(usize::from(self.depth))? + 1;
        Ok(())
    }

    /// Runs `body` with 0, 1, 2, … until it returns false.
    #[inline(always)]
    pub fn repeat(&mut self, mut body: impl FnMut(&mut Self, usize) -> Flow<bool>) -> Flow {
        self.shared_loop(usize::MAX, &mut |(steps, index): (&mut Self, _)| body(steps, index))
    }

    /// Runs `body` for each index below `count`.
    #[inline(always)]
    pub fn each(&mut self, count: usize, mut body: impl FnMut(&mut Self, usize) -> Flow) -> Flow {
        self.shared_loop(count, &mut |(steps, index): (&mut Self, _)| {
            body(steps, index).map(|()| true)
        })
    }

    /// Runs `body` if `condition` held when this point was first reached.
    #[inline(always)]
    pub fn when(&mut self, condition: bool, mut body: impl FnMut(&mut Self) -> Flow) -> Flow {
        self.each(condition.into(), |steps, _| body(steps))
    }

    /// Runs `body` on the indices below `count`, `size` at a time, at `cost` units an index.
    #[inline(always)]
    pub fn chunks(
        &mut self,
        count: usize,
        sizes: (usize, usize),
        mut body: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Flow {
        self.shared_chunks(count, sizes, &mut body)
    }

    /// Runs `body` for each index below `count`, at `cost` units each, in small blocks.
    #[inline(always)]
    pub fn items(
        &mut self,
        count: usize,
        cost: usize,
        mut body: impl FnMut(usize) -> Result<()>,
    ) -> Flow {
        self.shared_items(count, cost, &mut body)
    }

    /// Goes through `count` items once or more, in pieces that fit the budget. With the last piece
    /// of a pass, `body` says which pass is next; one with no price is the end.
    ///
    /// To be cheap over a few items it keeps no place among loops, so nothing else in the body
    /// of the loop that calls it may pause.
    #[inline(always)]
    pub fn passes(
        &mut self,
        count: usize,
        prices: Prices,
        mut body: impl FnMut(Piece) -> Result<usize>,
    ) -> Flow {
        self.shared_passes(count, &prices, &mut body)
    }

    // A chip keeps one copy of each of these, and a desktop inlines them.

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn shared_passes(
        &mut self,
        count: usize,
        prices: &Prices,
        body: &mut dyn Body<Piece, Result<usize>>,
    ) -> Flow {
        let (depth, mut pass, mut start) = (usize::from(self.depth), 0, 0);
        if self.resuming {
            pass = usize::from(*self.paused_loops.at(depth)?);
            start = *self.paused_indices.at(depth)? as usize;
        }
        loop {
            let (cost, ending) = match prices.later.get(pass.wrapping_sub(1)) {
                Some(&cost) => (cost.into(), 0),
                None if pass == 0 => (prices.item, prices.ending),
                None => return Ok(()),
            };
            let mut end = start + self.budget.piece(count - start, cost);
            if ending > 0 && end == count && !self.can_pay((end - start) * cost + ending) {
                // Only the last item shares a block with the ending.
                end -= usize::from(end > start + 1);
            }
            let is_last = end == count;
            if let Err(pause) = self.pay((end - start) * cost + if is_last { ending } else { 0 }) {
                *self.paused_loops.at_mut(depth)? = pass as u8;
                *self.paused_indices.at_mut(depth)? = start as u32;
                return Err(pause);
            }
            let next = body.call(Piece { pass, start, end, is_last })?;
            (pass, start) = if is_last { (next, 0) } else { (pass, end) };
        }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn shared_loop(
        &mut self,
        count: usize,
        body: &mut dyn for<'s> Body<(&'s mut Self, usize), Flow<bool>>,
    ) -> Flow {
        let Some(mut index) = self.enter()? else { return Ok(()) };
        let mut flow = Ok(true);
        while matches!(flow, Ok(true)) && (self.resuming || (index as usize) < count) {
            self.met = 0;
            flow = body.call((self, index as usize));
            index = index.saturating_add(flow.is_ok().into());
        }
        self.leave(index)?;
        flow.map(drop)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn shared_chunks(
        &mut self,
        count: usize,
        (size, cost): (usize, usize),
        body: &mut dyn Body<Range<usize>, Result<()>>,
    ) -> Flow {
        let size = size.max(1);
        self.each(count.div_ceil(size), |steps, chunk| {
            let range = chunk * size..count.min((chunk + 1) * size);
            steps.pay(range.len() * cost)?;
            Ok(body.call(range)?)
        })
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn shared_items(
        &mut self,
        count: usize,
        cost: usize,
        body: &mut dyn Body<usize, Result<()>>,
    ) -> Flow {
        self.when(count > 0, |steps| {
            steps.passes(count, Prices { item: cost, ending: 0, later: &[] }, |piece| {
                (piece.start..piece.end).try_for_each(|index| body.call(index)).map(|()| 1)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    fn trace(budget: u32) -> (Vec<usize>, u64) {
        let (mut steps, mut log) = (Steps::NEW, Vec::new());
        let mut code = |steps: &mut Steps| {
            steps.each(3, |steps, outer| {
                steps.when(log.len() % 2 == 0, |steps| {
                    steps.items(3, 400, |item| {
                        log.push(10 + item);
                        Ok(())
                    })
                })?;
                if steps.is_live() {
                    log.push(outer);
                }
                steps.each(outer, |steps, inner| steps.pay(100).map(|()| log.push(20 + inner)))
            })
        };
        while steps.run(budget, &mut code).unwrap() == Progress::Pending {}
        (log, steps.spent())
    }

    #[test]
    fn any_slicing_does_the_same_things_in_the_same_order() {
        let expected = [10, 11, 12, 0, 10, 11, 12, 1, 20, 2, 20, 21];
        for budget in [0, 150, 450, 900, crate::UNLIMITED] {
            assert_eq!(trace(budget), (expected.into(), 2700));
        }
    }

    #[test]
    fn passes_keep_to_the_budget_and_lose_no_item() {
        for budget in [70, 100, 333, crate::UNLIMITED] {
            let (mut steps, mut log, mut progress) = (Steps::NEW, Vec::new(), Progress::Pending);
            while progress == Progress::Pending {
                let before = steps.spent();
                let code = |steps: &mut Steps| {
                    steps.each(2, |steps, _| {
                        steps.passes(50, Prices { item: 7, ending: 9, later: &[1, 3] }, |piece| {
                            log.extend((piece.start..piece.end).map(|item| (piece.pass, item)));
                            Ok(piece.pass + 2)
                        })
                    })
                };
                progress = steps.run(budget, code).unwrap();
                assert!(steps.spent() - before <= budget.into());
            }
            let expected = [0, 2, 0, 2].map(|pass| (0..50).map(move |item| (pass, item)));
            assert!(log.into_iter().eq(expected.into_iter().flatten()));
            assert_eq!(steps.spent(), 2 * (350 + 9 + 150));
        }
    }
}
