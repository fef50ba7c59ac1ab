//! The steps of a plan in ordinary floats, with no index checks: [`PlanView::check`] has made
//! them all. Checks here would add more than half again to the instructions. These kernels are small,
//! for a chip. A desktop leaves to them only the blocks that a budget cuts up.
//!
//! The unsafe functions share two contracts. One that takes a step or an operand needs it to be the
//! checked plan's own. One that takes a [`Job`], or a job's parts, needs a *valid* one: its pointers
//! are where [`Block::find`] puts a block of its step, or some columns on from there, and `offsets`
//! are the step's. The check found each such offset, plus the rest of its run, to be inside its
//! table, and the block's rows inside the cells.

#![allow(unsafe_code)]

use core::slice;

use super::block::{Block, Position, pay};
#[cfg(not(target_os = "none"))]
use super::desktop;
use super::machine::Machine;
use super::plan::{Offsets, PlanView, Step, run};
use crate::Real;
use crate::bayes::readings::store::Readings;
use crate::error::At;
use crate::number::kernels;
use crate::number::kernels::{LANES, LONG_RUN};
use crate::number::soft_float::{plus, times};
use crate::work::budget::{Budget, Flow};

/// Whether the kernels can add to an earlier block's result. Few blocks need that, so to save flash
/// a chip leaves them to the slow kernel.
const KERNELS_ADD: bool = cfg!(not(target_os = "none"));
/// Whether a sum starts from zero, and not from its first term. The bits are the same. On a chip
/// with a floating-point unit, so is the time, and the code is a third shorter.
const ADDS_TO_ZERO: bool = cfg!(all(target_os = "none", surmise_fpu));

/// A block of more products than this is cut up if the budget is smaller.
const SMALL_BLOCK: u32 = 256;

/// Does the steps before `end` for as long as the budget lasts, or stops at a step that is
/// done but for rescaling, and says so.
#[inline]
pub(super) fn multiply<T: Real>(
    plan: &PlanView<T>,
    readings: &Readings<T>,
    cells: &mut [T],
    (position, end, rescales_all): (&mut Position, u32, bool),
    budget: &mut Budget,
) -> Flow<bool> {
    let machine = Floats(Machine::new(plan, readings, cells)?);
    while let steps @ [step, ..] = plan.steps.at(position.step as usize..end as usize)? {
        let is_free = budget.is_unlimited() && !rescales_all;
        if step.loops == 0 && is_free && position.block | position.part == 0 {
            // SAFETY: the steps are the plan's, and the pointer returned is among them or at their end.
            let done = unsafe { machine.single_blocks(steps).offset_from(steps.as_ptr()) };
            position.step += done as u32;
            continue;
        }
        // SAFETY: the step is the plan's, and only `blocks` moves a position within a step.
        unsafe { machine.blocks(step, position, budget) }?;
        position.block = 0;
        if rescales_all || step.is_rescaled() {
            return Ok(true);
        }
        position.step += 1;
    }
    Ok(false)
}

/// The steps in floats.
struct Floats<'a, T>(Machine<'a, T>);

impl<T: Real> Floats<'_, T> {
    /// Does the first steps that have no loops, and points to the next.
    #[inline(never)]
    unsafe fn single_blocks(&self, steps: &[Step]) -> *const Step {
        #[cfg(not(target_os = "none"))]
        if desktop::is_supported() {
            // SAFETY: the steps are the plan's.
            return unsafe { desktop::single_blocks(&self.0, steps) };
        }
        for step in steps {
            if step.loops != 0 {
                return step;
            }
            // SAFETY: with no loops, a step's one block is at the start of its tables.
            unsafe {
                let (left, right) = (self.0.table(step.left), self.0.table(step.right));
                let out = self.0.out(step);
                let offsets = self.0.offsets(step);
                kernel(step.kernel)(out, left, right, step, offsets, false);
            }
        }
        steps.as_ptr_range().end
    }

    /// Does the rest of a step.
    #[inline(always)]
    unsafe fn blocks(&self, step: &Step, at: &mut Position, budget: &mut Budget) -> Flow {
        let (loops, offsets) = (self.0.plan.loops(step)?, self.0.offsets(step));
        // SAFETY: these are the step's operands.
        let (left, right) = unsafe { (self.0.table(step.left), self.0.table(step.right)) };
        loop {
            #[cfg(not(target_os = "none"))]
            // SAFETY: the step is the plan's.
            if at.part == 0
                && desktop::is_supported()
                && unsafe { desktop::whole_blocks(&self.0, step, at, budget) }?
            {
                return Ok(());
            }
            let Some(Block { out, left: in_left, right: in_right, adds }) =
                Block::find(loops, at.block)
            else {
                return Ok(());
            };
            // SAFETY: this makes a valid job, and `at.part` stays below its slivers.
            unsafe {
                let out = self.0.out(step).add(out);
                let (left, right) = (left.add(in_left), right.add(in_right));
                if at.part == 0 && step.block_work() <= budget.left().max(SMALL_BLOCK) {
                    pay(budget, step.block_work())?;
                    let has_kernel = KERNELS_ADD || !adds;
                    let kernel = if has_kernel { kernel(step.kernel) } else { in_slivers };
                    kernel(out, left, right, step, offsets, adds);
                } else {
                    let job = Job(out, left, right, step, offsets, adds);
                    let (count, cost) = step.slivers();
                    while at.part < count {
                        pay(budget, cost)?;
                        job.sliver(at.part as usize);
                        at.part += 1;
                    }
                }
            }
            (at.block, at.part) = (at.block + 1, 0);
        }
    }
}

/// Does one block: the result, the operands, the step, its offsets, and whether to add to the result.
type Kernel<T> = unsafe fn(*mut T, *const T, *const T, &Step, *const Offsets, bool);

#[inline(always)]
unsafe fn kernel<T: Real>(index: u8) -> Kernel<T> {
    // SAFETY: the check found a step's index to be one that `kernel_index` gives.
    unsafe { *kernels().get_unchecked(usize::from(index)) }
}

/// By [`kernel_index`](super::plan::kernel_index).
#[inline(always)]
fn kernels<'a, T: Real>() -> &'a [Kernel<T>] {
    const { assert!(run::SUMMED == 0 && run::RIGHT == 1 && run::BOTH == 2) };
    // A run of one is the same whichever tables it is in.
    let kernels: &[[Kernel<T>; 3]; 5] = const {
        &[
            [strip::<T, 1, 1>; 3],
            [dot::<T, 2>, strip::<T, 2, 0>, strip::<T, 2, 1>],
            [dot::<T, 3>, strip::<T, 3, 0>, strip::<T, 3, 1>],
            [dot::<T, 4>, strip::<T, 4, 0>, strip::<T, 4, 1>],
            [in_slivers::<T>, strips::<T>, strips::<T>],
        ]
    };
    kernels.as_flattened()
}

/// The arguments of a [`Kernel`].
#[derive(Clone, Copy)]
struct Job<'a, T>(*mut T, *const T, *const T, &'a Step, *const Offsets, bool);

unsafe fn dot<T: Real, const WIDTH: usize>(
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    // SAFETY: this kernel is only for summed runs of `WIDTH`, in both tables.
    unsafe {
        Job(out, left, right, step, offsets, adds && KERNELS_ADD).rows(
            1,
            #[inline(always)]
            |left, right| {
                let mut total = times(*left, *right);
                unrolled::<1, WIDTH>(
                    #[inline(always)]
                    |i| total = plus(total, times(*left.add(i), *right.add(i))),
                );
                [total]
            },
        );
    }
}

/// The smallest and slowest kernel, which can do any block.
unsafe fn in_slivers<T: Real>(
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    let job = Job(out, left, right, step, offsets, adds);
    // SAFETY: the index is one of the step's slivers.
    (0..step.slivers().0).for_each(|index| unsafe { job.sliver(index as usize) });
}

/// The sum of [`kernels::dot`], in a third of the code.
#[inline(always)]
unsafe fn dot_of_runs<T: Real>(left: *const T, right: *const T, width: usize) -> T {
    // SAFETY: `i` is below `width`.
    let product = |i: usize| unsafe { times(*left.add(i), *right.add(i)) };
    let (mut total, mut in_lanes) = (T::ZERO, 0);
    if width >= LONG_RUN {
        let mut lanes = [T::ZERO; LANES];
        in_lanes = width - width % LANES;
        for i in 0..in_lanes {
            // SAFETY: a remainder is below `LANES`.
            let lane = unsafe { lanes.get_unchecked_mut(i % LANES) };
            *lane = plus(*lane, product(i));
        }
        total = kernels::fold_lanes(lanes);
    }
    (in_lanes..width).fold(total, |total, i| plus(total, product(i)))
}

/// The first `WIDTH` cells of each row. `LEFT` is the left table's stride along the run.
#[inline(never)]
unsafe fn strip<T: Real, const WIDTH: usize, const LEFT: usize>(
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    let adds = adds && (KERNELS_ADD || WIDTH == 1);
    // SAFETY: whoever chose this kernel has `WIDTH` columns left, and this stride.
    unsafe { Job(out, left, right, step, offsets, adds).strip::<WIDTH, LEFT>() }
}

/// Cuts a block into strips narrow enough to be summed in registers.
unsafe fn strips<T: Real>(
    mut out: *mut T,
    mut left: *const T,
    mut right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    let (mut rest, adds) = (usize::from(step.width), adds && KERNELS_ADD);
    // The left table's stride comes from the step, so that one copy of this function serves both runs.
    let stride = usize::from(step.run) - usize::from(run::RIGHT);
    // SAFETY: widths 1 to 4 all have a kernel for this stride, and none is given fewer columns.
    unsafe {
        // There are three kernels for each width.
        let narrowest = kernels::<T>().as_ptr().add(usize::from(run::RIGHT) + stride);
        while rest > 4 {
            (*narrowest.add(3 * 3))(out, left, right, step, offsets, adds);
            (out, left, right, rest) = (out.add(4), left.add(4 * stride), right.add(4), rest - 4);
        }
        if rest > 0 {
            (*narrowest.add(3 * (rest - 1)))(out, left, right, step, offsets, adds);
        }
    }
}

impl<T: Real> Job<'_, T> {
    /// Does one of [`Step::slivers`]. In turn they give the bits that a kernel does.
    #[inline(never)]
    unsafe fn sliver(&self, index: usize) {
        let Job(out, left, right, step, offsets, adds) = *self;
        // SAFETY: a sliver's index is one of the block's columns, or of its runs if they are summed.
        unsafe {
            if step.run != run::SUMMED {
                let left = left.add(if step.run == run::BOTH { index } else { 0 });
                return strip::<T, 1, 1>(
                    out.add(index),
                    left,
                    right.add(index),
                    step,
                    offsets,
                    adds,
                );
            }
            let (at, terms) = (*offsets.add(index), usize::from(step.terms).max(1));
            let term = dot_of_runs(
                left.add(at.left.into()),
                right.add(at.right.into()),
                step.width.into(),
            );
            let cell = out.add(index / terms);
            *cell = if adds || !index.is_multiple_of(terms) { plus(*cell, term) } else { term };
        }
    }

    #[inline(always)]
    unsafe fn strip<const WIDTH: usize, const LEFT: usize>(self) {
        // SAFETY: the job has `WIDTH` columns left, and `unrolled` keeps `i` below that.
        unsafe {
            self.rows(
                self.3.width.into(),
                #[inline(always)]
                |left, right| {
                    let mut products = [T::ZERO; WIDTH];
                    unrolled::<0, WIDTH>(
                        #[inline(always)]
                        |i| {
                            *products.get_unchecked_mut(i) =
                                times(*left.add(i * LEFT), *right.add(i))
                        },
                    );
                    products
                },
            );
        }
    }

    /// Sums each row's terms in order, and writes the rows `stride` apart.
    #[inline(always)]
    unsafe fn rows<const WIDTH: usize>(
        self,
        stride: usize,
        product: impl Fn(*const T, *const T) -> [T; WIDTH],
    ) {
        let Job(mut out, left, right, step, mut offsets, adds) = self;
        let (mut rows, terms) = (u32::from(step.rows), usize::from(step.terms));
        // SAFETY: the check found `rows` and `terms` above zero, and an offset for each term of each
        // row. The caller's `product` reads within a run, and a row has `WIDTH` cells.
        unsafe {
            core::hint::assert_unchecked(rows > 0);
            // Most short sums are a whole row, and the general loop would double their time.
            if WIDTH == 1 && terms == 1 && !adds {
                for offsets in slice::from_raw_parts(offsets, rows as usize) {
                    *out.cast() =
                        product(left.add(offsets.left.into()), right.add(offsets.right.into()));
                    out = out.wrapping_add(stride);
                }
                return;
            }
            loop {
                let end = offsets.add(terms);
                let mut total = if adds { *out.cast() } else { const { [T::ZERO; WIDTH] } };
                if !ADDS_TO_ZERO && !adds {
                    total = product(
                        left.add((*offsets).left.into()),
                        right.add((*offsets).right.into()),
                    );
                    offsets = offsets.add(1);
                }
                if ADDS_TO_ZERO || offsets != end {
                    loop {
                        let Offsets { left: in_left, right: in_right } = *offsets;
                        add(
                            &mut total,
                            &product(left.add(in_left.into()), right.add(in_right.into())),
                        );
                        offsets = offsets.add(1);
                        if offsets == end {
                            break;
                        }
                    }
                }
                *out.cast() = total;
                (out, rows) = (out.wrapping_add(stride), rows - 1);
                if rows == 0 {
                    return;
                }
            }
        }
    }
}

#[inline(always)]
fn add<T: Real, const WIDTH: usize>(total: &mut [T; WIDTH], more: &[T; WIDTH]) {
    unrolled::<0, WIDTH>(
        #[inline(always)]
        |i| {
            if let (Some(total), Some(&more)) = (total.get_mut(i), more.get(i)) {
                *total = plus(*total, more);
            }
        },
    );
}

/// A loop over `FIRST..END`, up to 4, that is unrolled even when optimising for size.
#[inline(always)]
fn unrolled<const FIRST: usize, const END: usize>(mut body: impl FnMut(usize)) {
    const { assert!(FIRST <= 1 && END <= 4) };
    if FIRST == 0 {
        body(0);
    }
    if END > 1 {
        body(1);
    }
    if END > 2 {
        body(2);
    }
    if END > 3 {
        body(3);
    }
}
