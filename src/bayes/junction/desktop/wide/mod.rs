//! Whole blocks of the wide form, in a desktop's vector registers. Each cell takes its terms in the
//! order of [`Run::widely`], which is their safe twin, and rounds them alike, so the bits are a chip's.

mod lanes;
mod vector;

use core::marker::PhantomData;

use lanes::{Entries, Exponents, Lanes};
use vector::{MOST_LANES, Single, Vector};

use crate::bayes::junction::block::{Block, WIDE_COST, pay};
use crate::bayes::junction::machine::Machine;
use crate::bayes::junction::plan::{Offsets, Operand, Step, run};
use crate::bayes::junction::run::Run;
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

impl<T: Real> Run<'_, T> {
    /// Does the current step's next blocks, for as long as the budget can pay for a whole one.
    #[inline(never)]
    pub(in crate::bayes::junction) fn sum_whole_blocks(&mut self, budget: &mut Budget) -> Flow {
        let Self { plan, readings, tables, pass, .. } = self;
        let exponents = match tables.exponents.len() {
            0 => Exponents::Packed(tables.packed_bias.into()),
            count => {
                require(count == tables.cells.len(), Error::TooLittleMemory)?;
                Exponents::Apart(tables.exponents.as_mut_ptr())
            }
        };
        let step = plan.steps.at(pass.at.step as usize)?;
        let (loops, offsets) = (plan.loops(step)?, plan.block_offsets(step)?);
        let machine = Machine::new(plan, readings, tables.cells)?;
        let cells = Entries { floats: machine.cells(), exponents };
        let [left, right] = [step.left, step.right].map(|operand| match operand.kind() {
            Operand::CELLS => cells.from(operand.index()),
            // SAFETY: the operand is the plan's own. Nothing is written through it.
            _ => Entries {
                floats: unsafe { machine.table(operand) }.cast_mut(),
                exponents: Exponents::Own,
            },
        });
        let cost = step.block_work() * WIDE_COST;
        while pass.at.part == 0
            && cost <= budget.left()
            && let Some(block) = Block::find(loops, pass.at.block)
        {
            pay(budget, cost)?;
            let (left, right) = (left.from(block.left), right.from(block.right));
            let out = cells.from(step.out as usize + block.out);
            // SAFETY: these are where a block of the step starts in each of its tables.
            unsafe { Job { step, offsets, out, left, right, adds: block.adds }.run() };
            pass.at.block += 1;
        }
        Ok(())
    }
}

/// One block of a step. Its unsafe functions need it to be valid, as a job of the plain kernels is.
#[derive(Clone, Copy)]
struct Job<'a, T> {
    step: &'a Step,
    offsets: &'a [Offsets],
    out: Entries<T>,
    left: Entries<T>,
    right: Entries<T>,
    adds: bool,
}

impl<T: Real> Job<'_, T> {
    /// The functions that this calls are not generic, so each crate that runs a plan need not compile them.
    unsafe fn run(&self) {
        // SAFETY: the job is valid, and `T` is the one float of its size.
        unsafe {
            let job = core::ptr::from_ref(self);
            if size_of::<T>() == 4 { in_32_bits(&*job.cast()) } else { in_64_bits(&*job.cast()) }
        }
    }
}

#[inline(never)]
unsafe fn in_32_bits(job: &Job<f32>) {
    #[cfg(target_arch = "x86_64")]
    if crate::number::kernels::has_avx2() {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2(job: &Job<f32>) {
            // SAFETY: the job is valid.
            unsafe { InLanes::<_, vector::Avx2>(*job, PhantomData).run() }
        }
        // SAFETY: the job is valid, and the processor has AVX2.
        return unsafe { with_avx2(job) };
    }
    // SAFETY: the job is valid.
    unsafe { InLanes::<_, Single<_>>(*job, PhantomData).run() }
}

#[inline(never)]
unsafe fn in_64_bits(job: &Job<f64>) {
    // SAFETY: the job is valid.
    unsafe { InLanes::<_, Single<_>>(*job, PhantomData).run() }
}

/// A job, in vectors of one type.
#[derive(Clone, Copy)]
struct InLanes<'a, T, V>(Job<'a, T>, PhantomData<V>);

// SAFETY, for each block below: the job is valid, so each offset plus the rest of its run is inside its
// table, and the rows are inside the cells. Each count is what is left of a run, or of the rows.
impl<T: Real, V: Vector<T>> InLanes<'_, T, V> {
    #[inline(always)]
    unsafe fn run(self) {
        use Exponents::{Apart, Own};
        // Each arm gets a copy of the loops, and the usual ones test nothing inside them.
        #[allow(clippy::match_same_arms)]
        match (self.0.out.exponents, self.0.left.exponents, self.0.right.exponents) {
            (Apart(_), Apart(_), Apart(_)) => unsafe { self.sum() },
            (Apart(_), Own, Apart(_)) => unsafe { self.sum() },
            (Apart(_), Apart(_), Own) => unsafe { self.sum() },
            _ => unsafe { self.sum() },
        }
    }

    #[inline(always)]
    unsafe fn sum(self) {
        match self.0.step.run {
            run::SUMMED => unsafe { self.sum_runs() },
            run::RIGHT => unsafe { self.sum_strips::<false>() },
            _ => unsafe { self.sum_strips::<true>() },
        }
    }

    #[inline(always)]
    unsafe fn so_far(self, cells: Entries<T>, count: usize) -> Lanes<T, V> {
        if self.0.adds { unsafe { Lanes::read(cells, count) }.marked() } else { Lanes::zero() }
    }

    /// A chip stores each sum before it adds the next term.
    #[inline(always)]
    fn as_stored(self, total: Lanes<T, V>) -> Lanes<T, V> {
        if matches!(self.0.out.exponents, Exponents::Packed(_)) { total.rounded() } else { total }
    }

    /// Where the result has the run, each lane is a column. The left table has it too if `BOTH`.
    #[inline(always)]
    unsafe fn sum_strips<const BOTH: bool>(self) {
        let Job { step, offsets, out, left, right, .. } = self.0;
        let (width, terms) = (usize::from(step.width), usize::from(step.terms).max(1));
        for column in (0..width).step_by(V::LANES) {
            let (left, right) = (left.from(if BOTH { column } else { 0 }), right.from(column));
            let (mut cells, count) = (out.from(column), width - column);
            for row in offsets.chunks(terms) {
                let mut total = unsafe { self.so_far(cells, count) };
                for at in row {
                    let (left, right) = (left.from(at.left.into()), right.from(at.right.into()));
                    // The tables that need this form are often sparse.
                    let factor = unsafe {
                        if BOTH { Some(Lanes::read(left, count)) } else { Lanes::repeated(left) }
                    };
                    if let Some(factor) = factor {
                        total = self.as_stored(
                            total.plus(factor.times(unsafe { Lanes::read(right, count) })),
                        );
                    }
                }
                unsafe { total.write(cells, count) };
                cells = cells.from(width);
            }
        }
    }

    /// Where the run is summed, each lane is a row. Products are made along the runs, and then turned.
    #[inline(always)]
    unsafe fn sum_runs(self) {
        let Job { step, offsets, out, left, right, .. } = self.0;
        let [width, rows, terms] =
            [step.width, step.rows.into(), step.terms.into()].map(usize::from);
        for first in (0..rows).step_by(V::LANES) {
            let mut total = unsafe { self.so_far(out.from(first), rows - first) };
            for term in 0..terms {
                for column in (0..width).step_by(V::LANES) {
                    let (left, right, count) =
                        (left.from(column), right.from(column), width - column);
                    let mut square = [Lanes::zero(); MOST_LANES];
                    for (lane, products) in square.iter_mut().enumerate().take(V::LANES) {
                        let Some(at) = offsets.get((first + lane) * terms + term) else { break };
                        let (left, right) =
                            (left.from(at.left.into()), right.from(at.right.into()));
                        *products =
                            unsafe { Lanes::read(left, count).times(Lanes::read(right, count)) };
                    }
                    for &products in Lanes::turned(square).iter().take(count.min(V::LANES)) {
                        total = self.as_stored(total.plus(products));
                    }
                }
            }
            unsafe { total.write(out.from(first), rows - first) };
        }
    }
}
