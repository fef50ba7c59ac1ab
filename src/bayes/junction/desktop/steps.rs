//! Going through steps and their blocks, in plain floats.

use super::shapes::kernel;
use crate::bayes::junction::block::{Block, LEAST_COST, Position};
use crate::bayes::junction::machine::Machine;
use crate::bayes::junction::plan::{Loop, Step};
use crate::work::budget::Budget;
use crate::{Real, Result};

/// Whether this processor can run the kernels, as the functions below need.
#[inline(always)]
pub fn is_supported() -> bool {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    return crate::number::kernels::has_avx2();
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    true
}

/// Does the first steps that have no loops, and points to the next. No budget is paid.
#[inline(never)]
pub(in crate::bayes::junction) unsafe fn single_blocks<T: Real>(
    machine: &Machine<T>,
    steps: &[Step],
) -> *const Step {
    for step in steps {
        if step.loops != 0 {
            return step;
        }
        // SAFETY: with no loops, a step's one block is at the start of its tables.
        unsafe {
            let (left, right) = (machine.table(step.left), machine.table(step.right));
            kernel(step, false)(machine.out(step), left, right, step, machine.offsets(step));
        }
    }
    steps.as_ptr_range().end
}

/// Does a step's next blocks, for as long as the budget can pay for a whole one, and says whether that
/// was all of them.
#[inline(never)]
pub(in crate::bayes::junction) unsafe fn whole_blocks<T: Real>(
    machine: &Machine<T>,
    step: &Step,
    at: &mut Position,
    budget: &mut Budget,
) -> Result<bool> {
    const ONCE: Loop = Loop { turns: 1, out: 0, left: 0, right: 0 };
    let (loops, cost) = (machine.plan.loops(step)?, step.block_work().max(LEAST_COST));
    let (inner, offsets) = (*loops.first().unwrap_or(&ONCE), machine.offsets(step));
    // SAFETY: these are the step's operands, and each turn of its innermost loop is one of its blocks.
    unsafe {
        let (left, right) = (machine.table(step.left), machine.table(step.right));
        let blocks: u32 = loops.iter().map(|outer| outer.turns).product();
        while at.block < blocks {
            // Finding a block takes divisions, so only the first of each round is found.
            let (block, turn) = match at.block {
                0 => (Block::default(), 0),
                later => {
                    (Block::find(loops, later).unwrap_or_default(), later % inner.turns.max(1))
                }
            };
            let rest = inner.turns - turn;
            let turns = if budget.is_unlimited() { rest } else { rest.min(budget.left() / cost) };
            if turns == 0 || !budget.spend(turns.saturating_mul(cost)) {
                return Ok(false);
            }
            let (mut next, later) =
                (kernel(step, block.adds), kernel(step, block.adds || inner.out == 0));
            let mut out = machine.out(step).add(block.out);
            let (mut left, mut right) = (left.add(block.left), right.add(block.right));
            for _ in 0..turns {
                next(out, left, right, step, offsets);
                (next, out) = (later, out.wrapping_add(inner.out as usize));
                (left, right) = (
                    left.wrapping_add(inner.left as usize),
                    right.wrapping_add(inner.right as usize),
                );
            }
            at.block += turns;
        }
    }
    Ok(true)
}
