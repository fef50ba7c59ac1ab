//! A step's blocks, and the plain meaning of one.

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

    /// Visits every product of a block. This is the safe twin of the kernels.
    #[inline(always)]
    pub(super) fn for_each_term(
        &self,
        step: &Step,
        block: Block,
        mut visit: impl FnMut(Term) -> Result<()>,
    ) -> Result<()> {
        let (mut row, mut term) = (block.out, 0);
        for offsets in self.block_offsets(step)? {
            for i in 0..usize::from(step.width) {
                let (summed, along) = if step.run == run::SUMMED { (i, 0) } else { (0, i) };
                let in_left = if step.run == run::RIGHT { 0 } else { i };
                visit(Term {
                    out: row + along,
                    left: block.left + usize::from(offsets.left) + in_left,
                    right: block.right + usize::from(offsets.right) + i,
                    adds: block.adds || term != 0 || summed != 0,
                })?;
            }
            term += 1;
            if term == step.terms {
                (row, term) = (row + step.row_width(), 0);
            }
        }
        Ok(())
    }
}
