//! The steps of an integer plan, with no index checks, under the contracts of the
//! [float kernels](super::kernels).

#![allow(unsafe_code)]

use core::slice;

use super::block::{Block, Position, pay};
use super::machine::Machine;
use super::plan::{Loop, Offsets, SHORT_SUM, Step};
use crate::error::At;
use crate::number::logarithm::{Log, LongLog};
use crate::work::budget::{Budget, Flow};

/// Does the steps before `end` for as long as the budget lasts. `sum` is that of a cell which takes
/// several blocks.
#[inline(always)]
pub(super) fn multiply(
    machine: &Machine<f32>,
    (at, end): (&mut Position, u32),
    sum: &mut LongLog,
    budget: &mut Budget,
) -> Flow {
    while let steps @ [step, ..] = machine.plan.steps.at(at.step as usize..end as usize)? {
        // SAFETY: the steps are the plan's.
        unsafe {
            if is_one_short_block(step) && budget.is_unlimited() {
                at.step += short_steps(machine, steps) as u32;
                continue;
            }
            let loops = machine.plan.loops(step)?;
            Job::first(machine, step).blocks(step, loops, &mut at.block, sum, budget)?;
        }
        at.step += 1;
    }
    Ok(())
}

#[inline(always)]
fn is_one_short_block(step: &Step) -> bool {
    step.loops == 0 && usize::from(step.terms) <= SHORT_SUM
}

/// Does the first steps that are one short block each, and counts them.
#[inline(never)]
unsafe fn short_steps(machine: &Machine<f32>, steps: &[Step]) -> usize {
    let mut rest = steps.iter();
    while let [step, ..] = rest.as_slice()
        && is_one_short_block(step)
    {
        // SAFETY: with no loops, a step's one block is at the start of its tables.
        unsafe { Job::first(machine, step).short_rows(step) };
        rest.next();
    }
    steps.len() - rest.len()
}

/// Where a block is.
#[derive(Clone, Copy)]
#[repr(C)]
struct Job {
    out: *mut Log,
    left: *const Log,
    right: *const Log,
    offsets: *const Offsets,
}

impl Job {
    #[inline(always)]
    unsafe fn first(machine: &Machine<f32>, step: &Step) -> Self {
        // SAFETY: these are the step's operands.
        let (left, right) = unsafe { (machine.table(step.left), machine.table(step.right)) };
        let (out, offsets) = (machine.out(step).cast(), machine.offsets(step));
        Self { out, left: left.cast(), right: right.cast(), offsets }
    }

    /// Does the blocks after those `done`, given the first.
    #[inline(never)]
    unsafe fn blocks(
        &self,
        step: &Step,
        loops: &[Loop],
        done: &mut u32,
        sum: &mut LongLog,
        budget: &mut Budget,
    ) -> Flow {
        let inner = loops.first().unwrap_or(&Loop { turns: 1, out: 1, left: 0, right: 0 });
        let is_short = usize::from(step.terms) <= SHORT_SUM && inner.out != 0;
        // Finding a block takes divisions, so the innermost loop goes by its strides.
        while let Some(mut block) = Block::find(loops, *done) {
            for _ in done.checked_rem(inner.turns).unwrap_or(0)..inner.turns {
                pay(budget, step.block_work())?;
                // SAFETY: this is where `Block::find` would put the block.
                unsafe {
                    let (out, left) = (self.out.add(block.out), self.left.add(block.left));
                    let job = Self { out, left, right: self.right.add(block.right), ..*self };
                    if is_short {
                        job.short_rows(step)
                    } else {
                        job.long_rows(step, block.adds, sum)
                    }
                }
                block.out = block.out.wrapping_add(inner.out as usize);
                block.left = block.left.wrapping_add(inner.left as usize);
                block.right = block.right.wrapping_add(inner.right as usize);
                (block.adds, *done) = (block.adds || inner.out == 0, *done + 1);
            }
        }
        *done = 0;
        Ok(())
    }

    /// Sums each row a few terms at a time. If it `adds`, its one row goes on from `sum`.
    #[inline(never)]
    unsafe fn long_rows(&self, step: &Step, adds: bool, sum: &mut LongLog) {
        let terms = usize::from(step.terms);
        for row in 0..step.rows.into() {
            if !adds {
                *sum = LongLog::ZERO;
            }
            // SAFETY: the check found an offset for each term of each row, and a cell for each row.
            unsafe {
                for few in
                    slice::from_raw_parts(self.offsets.add(row * terms), terms).chunks(SHORT_SUM)
                {
                    let mut part = Log::ZERO;
                    Self { out: &raw mut part, offsets: few.as_ptr(), ..*self }.rows(1, few.len());
                    sum.gather(part);
                }
                *self.out.add(row) = sum.log.settled();
            }
        }
    }

    #[inline(always)]
    unsafe fn short_rows(&self, step: &Step) {
        // SAFETY: the check found the step to have these rows and terms, and neither to be none.
        unsafe { self.rows(step.rows.into(), step.terms.into()) }
    }

    /// Sums each row's terms in order. Neither count is 0.
    #[cfg(all(target_arch = "arm", target_abi = "eabi", target_os = "none"))]
    #[inline(always)]
    unsafe fn rows(&self, rows: usize, terms: usize) {
        // SAFETY: it is the same job, and the check found an integer plan's offsets small enough.
        unsafe { super::log_thumb::rows((&raw const *self).cast(), rows, terms) }
    }

    /// Sums each row's terms in order. Neither count is 0.
    #[cfg(not(all(target_arch = "arm", target_abi = "eabi", target_os = "none")))]
    #[inline(never)]
    unsafe fn rows(&self, rows: usize, terms: usize) {
        let Self { mut out, left, right, mut offsets } = *self;
        // SAFETY: there is an offset for each term, inside both tables, and a cell for each row.
        unsafe {
            let mut product = || {
                let Offsets { left: in_left, right: in_right } = *offsets;
                offsets = offsets.add(1);
                (*left.add(in_left.into())).times(*right.add(in_right.into()))
            };
            let end = out.add(rows);
            loop {
                let mut total = product();
                for _ in 1..terms {
                    total = total.plus(product());
                }
                (*out, out) = (total.settled(), out.add(1));
                if out == end {
                    return;
                }
            }
        }
    }
}
