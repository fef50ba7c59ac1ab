//! The steps of a plan in ordinary floats, with no index checks: [`PlanView::check`] has made
//! them all. Checks here would add more than half again to the instructions.

#![allow(unsafe_code)]

use core::slice;

use super::block::Block;
use super::pass::pay;
use super::plan::{Offsets, Operand, PlanView, Step, run};
use super::readings::{Readings, SOFT, UNOBSERVED};
use super::soft_float::{plus, times};
use crate::error::{At, require};
use crate::number::kernels;
use crate::number::kernels::{LANES, LONG_RUN};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

/// Whether wider strips repay their code.
const HAS_VECTORS: bool = cfg!(not(target_os = "none"));

/// Few blocks add to an earlier one's result, so a chip does those sliver by sliver.
const KERNELS_ADD: bool = HAS_VECTORS;
/// Whether a sum starts from zero, and not from its first term. The bits are the same. On a chip
/// with a floating-point unit, so is the time, and the code is a third shorter.
const ADDS_TO_ZERO: bool = cfg!(all(target_os = "none", target_abi = "eabihf"));

/// A block of more products than this is cut up if the budget is smaller.
const SMALL_BLOCK: u32 = 256;

/// The next block to do.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub step: u32,
    pub block: u32,
    /// How much of it is done: in slivers, or in the wide form in products.
    pub part: u32,
}

/// Where each kind of operand starts, and the other things that a step needs.
struct Machine<'a, T> {
    /// The cells and the numbers, by [`Operand::kind`].
    bases: [*mut T; 2],
    /// The indicator of state 0; those of later states start earlier.
    one_hot: *const T,
    ones: *const T,
    offsets: *const Offsets,
    pool: *const u32,
    plan: &'a PlanView<'a, T>,
    readings: &'a Readings<'a, T>,
}

/// Does the steps before `end` for as long as the budget lasts.
pub(super) fn multiply<T: Real>(
    plan: &PlanView<T>,
    readings: &Readings<T>,
    cells: &mut [T],
    (position, end): (&mut Position, u32),
    budget: &mut Budget,
) -> Flow {
    require(cells.len() == plan.header.cells as usize, Error::TooLittleMemory)?;
    let (numbers, widest) = (plan.numbers.as_ptr(), plan.header.widest as usize);
    let machine = Machine {
        bases: [cells.as_mut_ptr(), numbers.cast_mut()],
        one_hot: numbers.wrapping_add(widest - 1),
        ones: numbers.wrapping_add(2 * widest - 1),
        offsets: plan.offsets.as_ptr(),
        pool: plan.pool_start(),
        plan,
        readings,
    };
    // SAFETY, here and throughout: `check_step` found every offset, for every block and every
    // reading, to be inside the table that it indexes, and each step's offsets inside the plan's.
    while let steps @ [step, ..] = plan.steps.at(position.step as usize..end as usize)? {
        if step.loops == 0 && budget.is_unlimited() && position.block | position.part == 0 {
            position.step +=
                unsafe { machine.single_blocks(steps).offset_from(steps.as_ptr()) } as u32;
        } else {
            unsafe { machine.blocks(step, position, budget) }?;
            (position.step, position.block) = (position.step + 1, 0);
        }
    }
    Ok(())
}

impl<T: Real> Machine<'_, T> {
    #[inline(always)]
    unsafe fn table(&self, operand: Operand) -> *const T {
        match self.bases.get(operand.kind() as usize) {
            Some(base) => unsafe { base.add(operand.index()) },
            None => unsafe { self.table_for_readings(operand) },
        }
    }

    #[cfg_attr(target_os = "none", cold)]
    #[inline(never)]
    unsafe fn table_for_readings(&self, operand: Operand) -> *const T {
        let reading = |slot: usize| unsafe { self.readings.all.get_unchecked(slot) }.in_use;
        if operand.kind() == Operand::READING {
            return match reading(operand.index()) {
                UNOBSERVED => self.ones,
                SOFT => self.likelihood(operand),
                index => unsafe { self.one_hot.sub(index.into()) },
            };
        }
        unsafe {
            let record = self.pool.add(operand.index()).cast::<[u32; 2]>();
            let [first, count] = *record;
            let mut table = self.bases[1].add(first as usize);
            for &[slot, stride] in slice::from_raw_parts(record.add(1), count as usize) {
                table = table.add(usize::from(reading(slot as usize)) * stride as usize);
            }
            table
        }
    }

    #[inline(never)]
    fn likelihood(&self, operand: Operand) -> *const T {
        self.readings.table(self.plan, operand).map_or(self.ones, <[T]>::as_ptr)
    }

    /// Does the first steps that have no loops, and points to the next.
    #[inline(never)]
    unsafe fn single_blocks(&self, steps: &[Step]) -> *const Step {
        for step in steps {
            if step.loops != 0 {
                return step;
            }
            unsafe {
                let (left, right) = (self.table(step.left), self.table(step.right));
                let out = self.bases[0].add(step.out as usize);
                let offsets = self.offsets.add(step.first_offset as usize);
                kernel(step.kernel)(out, left, right, step, offsets, false);
            }
        }
        steps.as_ptr_range().end
    }

    /// Does the rest of a step.
    #[inline(always)]
    unsafe fn blocks(&self, step: &Step, at: &mut Position, budget: &mut Budget) -> Flow {
        let (loops, offsets) =
            (self.plan.loops(step)?, self.offsets.wrapping_add(step.first_offset as usize));
        let (left, right) = unsafe { (self.table(step.left), self.table(step.right)) };
        while let Some(Block { out, left: in_left, right: in_right, adds }) =
            Block::find(loops, at.block)
        {
            unsafe {
                let out = self.bases[0].add(step.out as usize + out);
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
        Ok(())
    }
}

/// Does one block: the result, the operands, the step, its offsets, and whether to add to the result.
type Kernel<T> = unsafe fn(*mut T, *const T, *const T, &Step, *const Offsets, bool);

#[inline(always)]
unsafe fn kernel<T: Real>(index: u8) -> Kernel<T> {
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
            if HAS_VECTORS {
                [long_dot::<T>, strips::<T, 0>, strips::<T, 1>]
            } else {
                [in_slivers::<T>, strips::<T, 0>, strips::<T, 0>]
            },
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
    (0..step.slivers().0).for_each(|index| unsafe { job.sliver(index as usize) });
}

unsafe fn long_dot<T: Real>(
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    let job = Job(out, left, right, step, offsets, adds);
    kernels::vectorised(
        #[inline(always)]
        || unsafe {
            job.rows(
                1,
                #[inline(always)]
                |left, right| [dot_of_runs(left, right, step.width.into())],
            );
        },
    );
}

/// [`kernels::dot`], and on a chip the same sum in a third of the code.
#[inline(always)]
unsafe fn dot_of_runs<T: Real>(left: *const T, right: *const T, width: usize) -> T {
    if HAS_VECTORS {
        let run = |first| unsafe { slice::from_raw_parts(first, width) };
        return kernels::dot(run(left), run(right));
    }
    let product = |i: usize| unsafe { times(*left.add(i), *right.add(i)) };
    let (mut total, mut in_lanes) = (T::ZERO, 0);
    if width >= LONG_RUN {
        let mut lanes = [T::ZERO; LANES];
        in_lanes = width - width % LANES;
        for i in 0..in_lanes {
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
    unsafe { Job(out, left, right, step, offsets, adds).strip::<WIDTH, LEFT>() }
}

/// Cuts a block into strips narrow enough to be summed in registers.
unsafe fn strips<T: Real, const LEFT: usize>(
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &Step,
    offsets: *const Offsets,
    adds: bool,
) {
    let (width, adds, mut done) = (usize::from(step.width), adds && KERNELS_ADD, 0);
    // A chip looks the stride up, so that one copy of this function serves both.
    let stride = if HAS_VECTORS { LEFT } else { usize::from(step.run) - usize::from(run::RIGHT) };
    let from = |i: usize| unsafe {
        Job(out.add(i), left.add(i * stride), right.add(i), step, offsets, adds)
    };
    if HAS_VECTORS && width >= 8 {
        kernels::vectorised(
            #[inline(always)]
            || unsafe {
                while width - done >= 16 {
                    from(done).strip::<16, LEFT>();
                    done += 16;
                }
                if width - done >= 8 {
                    from(done).strip::<8, LEFT>();
                    done += 8;
                }
            },
        );
    }
    let Job(mut out, mut left, mut right, ..) = from(done);
    let mut rest = width - done;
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

/// A loop over `FIRST..END` that is unrolled even when optimising for size.
#[inline(always)]
fn unrolled<const FIRST: usize, const END: usize>(mut body: impl FnMut(usize)) {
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
    for i in 4..END {
        body(i);
    }
}
