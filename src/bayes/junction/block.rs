//! A step's blocks: what one costs, and its plain meaning.

use super::plan::{Loop, Offsets, Step, run};
use crate::Result;
use crate::error::At;
use crate::work::budget::{Budget, Flow};

/// The work units in one multiply-add of the wide form.
pub const WIDE_COST: u32 = 8;
/// The fewest units that a block costs, since starting one takes longer than a few products.
pub const LEAST_COST: u32 = 4;

/// Pays for a block of so many `units`, or pauses.
#[inline]
pub(super) fn pay(budget: &mut Budget, units: u32) -> Flow {
    budget.pay_in_a_call(units.max(LEAST_COST))
}

/// The next block to do.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub step: u32,
    pub block: u32,
    /// How much of it is done: in slivers, or in the wide form in products.
    pub part: u32,
}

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

    /// The product with this index in the block. This is the safe twin of the kernels.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn term(&self, step: &Step, offsets: &[Offsets], index: u32) -> Result<Term> {
        let (width, terms) = (u32::from(step.width).max(1), u32::from(step.terms).max(1));
        let (run, i) = (index / width, (index % width) as usize);
        let offsets = offsets.at((step.first_offset + run) as usize)?;
        let (summed, along) = if step.run == run::SUMMED { (i, 0) } else { (0, i) };
        Ok(Term {
            out: self.out + (run / terms) as usize * step.row_width() + along,
            left: self.left
                + usize::from(offsets.left)
                + if step.run == run::RIGHT { 0 } else { i },
            right: self.right + usize::from(offsets.right) + i,
            adds: self.adds || run % terms != 0 || summed != 0,
        })
    }
}
