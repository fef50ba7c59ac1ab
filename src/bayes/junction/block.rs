//! A step's blocks, and the plain meaning of one.

use core::ops::Range;

use super::plan::{Loop, Offsets, PlanView, Step, run};
use crate::error::At;
use crate::{Real, Result};

/// Where a block starts in each of its step's tables.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    pub out: usize,
    pub left: usize,
    pub right: usize,
    /// Whether an earlier block has written the same cells.
    pub adds: bool,
}

/// One product, by its index in each table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub out: usize,
    pub left: usize,
    pub right: usize,
    /// Whether an earlier term belongs to the same cell.
    pub adds: bool,
}

impl Step {
    /// The cells in a row.
    #[inline(always)]
    pub(super) fn row_width(&self) -> usize {
        if self.run == run::SUMMED { 1 } else { self.width.into() }
    }

    /// The multiply-adds in a block.
    #[inline(always)]
    pub fn block_work(&self) -> u32 {
        u32::from(self.rows) * u32::from(self.terms) * u32::from(self.width)
    }

    /// The smallest parts of a block, and the multiply-adds in each: its runs if they are summed,
    /// and its columns if not.
    #[inline(always)]
    pub fn slivers(&self) -> (u32, u32) {
        let (runs, width) = (u32::from(self.rows) * u32::from(self.terms), self.width.into());
        if self.run == run::SUMMED { (runs, width) } else { (width, runs) }
    }
}

impl Block {
    /// The block with this index, or `None` past the last.
    pub fn find(loops: &[Loop], mut index: u32) -> Option<Self> {
        let mut block = Self::default();
        for outer in loops {
            let turn = index.checked_rem(outer.turns)?;
            index /= outer.turns;
            block.out += (turn * outer.out) as usize;
            block.left += (turn * outer.left) as usize;
            block.right += (turn * outer.right) as usize;
            block.adds |= outer.out == 0 && turn != 0;
        }
        (index == 0).then_some(block)
    }
}

impl<'a, T: Real> PlanView<'a, T> {
    pub(super) fn block_offsets(&self, step: &Step) -> Result<&'a [Offsets]> {
        let count = usize::from(step.rows) * usize::from(step.terms);
        self.offsets.at(step.first_offset as usize..)?.at(..count)
    }

    /// Visits some of a block's products, in order. This is the safe twin of the kernels.
    #[inline(always)]
    pub(super) fn for_each_term(
        &self,
        step: &Step,
        (block, products): (Block, Range<u32>),
        mut visit: impl FnMut(Term) -> Result<()>,
    ) -> Result<()> {
        let (width, terms) = (usize::from(step.width).max(1), usize::from(step.terms).max(1));
        let (mut run, mut i) = (products.start as usize / width, products.start as usize % width);
        let (mut row, mut term) = (block.out + run / terms * step.row_width(), run % terms);
        for _ in products {
            let offsets = self.offsets.at(step.first_offset as usize + run)?;
            let (summed, along) = if step.run == run::SUMMED { (i, 0) } else { (0, i) };
            let in_left = if step.run == run::RIGHT { 0 } else { i };
            visit(Term {
                out: row + along,
                left: block.left + usize::from(offsets.left) + in_left,
                right: block.right + usize::from(offsets.right) + i,
                adds: block.adds || term != 0 || summed != 0,
            })?;
            i += 1;
            if i == width {
                (i, run, term) = (0, run + 1, term + 1);
            }
            if term == terms {
                (row, term) = (row + step.row_width(), 0);
            }
        }
        Ok(())
    }
}
