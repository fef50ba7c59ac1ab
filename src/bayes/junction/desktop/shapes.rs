//! A kernel for each shape of block: its run, its width up to a point, and its kind of sum.

use core::iter::zip;
use core::ops::Add;
use core::slice;

use super::four::{Array, Four, Narrow};
use crate::Real;
use crate::bayes::junction::plan::{Offsets, Step, run};
use crate::number::kernels::{self, LONG_RUN};

/// Does one block: the result, the operands, the step and its offsets.
pub(super) type Kernel<T> = unsafe fn(*mut T, *const T, *const T, &Step, *const Offsets);

/// A kernel's `SUM` is its rows' number of terms, from 1 to 4; or this, for any number;
const ANY: usize = 5;
/// or this, for any number that are added to an earlier block's result.
const ADDING: usize = 0;

/// By `SUM`, then by `kernel_index`, with one more to make a power of two.
type Kernels<T> = [[Kernel<T>; 16]; ANY + 1];

/// As statics, they are compiled once, and not in each crate that runs a plan.
static IN_32_BITS: Kernels<f32> = kernels();
static IN_64_BITS: Kernels<f64> = kernels();

const fn kernels<T: Real>() -> Kernels<T> {
    macro_rules! for_each_sum {
        ($($kernel:ident $(<$($shape:tt),*>)?),*) => { [
            [$($kernel::<T, ADDING, $($($shape),*)?>),*], [$($kernel::<T, 1, $($($shape),*)?>),*],
            [$($kernel::<T, 2, $($($shape),*)?>),*], [$($kernel::<T, 3, $($($shape),*)?>),*],
            [$($kernel::<T, 4, $($($shape),*)?>),*], [$($kernel::<T, ANY, $($($shape),*)?>),*],
        ] };
    }
    const { assert!(run::SUMMED == 0 && run::RIGHT == 1 && run::BOTH == 2) };
    // A run of one is the same whichever tables it is in.
    for_each_sum![
        dots<1>, dots<1>, dots<1>,
        dots<2>, strip<2, 0>, strip<2, 1>,
        dots<3>, strip<3, 0>, strip<3, 1>,
        dots<4>, strip<4, 0>, strip<4, 1>,
        longer_dots, strips<0>, strips<1>,
        dots<1>
    ]
}

/// The kernel for a block of a checked step.
#[inline(always)]
pub(super) unsafe fn kernel<T: Real>(step: &Step, adds: bool) -> Kernel<T> {
    let kernels: *const Kernels<T> = if size_of::<T>() == 4 {
        (&raw const IN_32_BITS).cast()
    } else {
        (&raw const IN_64_BITS).cast()
    };
    let sum = if adds { ADDING } else { usize::from(step.terms).min(ANY) };
    // SAFETY: `T` is the one float of its size. The check found the index to be one that `kernel_index` gives.
    unsafe { *kernels.cast::<Kernel<T>>().add(16 * sum + usize::from(step.kernel)) }
}

/// The arguments of a [`Kernel`].
#[derive(Clone, Copy)]
struct Job<'a, T> {
    out: *mut T,
    left: *const T,
    right: *const T,
    step: &'a Step,
    offsets: *const Offsets,
}

macro_rules! kernels {
    ($($(#[$about:meta])* fn $name:ident<$($shape:ident),*>($job:ident) $body:block)*) => { $(
        $(#[$about])*
        #[inline(never)]
        #[cfg_attr(all(target_arch = "x86_64", not(miri)), target_feature(enable = "avx2"))]
        unsafe fn $name<T: Real, $(const $shape: usize),*>(
            out: *mut T,
            left: *const T,
            right: *const T,
            step: &Step,
            offsets: *const Offsets,
        ) {
            let $job = Job { out, left, right, step, offsets };
            // SAFETY: the job is valid, and `kernel` chose this one for its run, its width and its sum.
            unsafe { $body }
        }
    )* };
}

kernels! {
    fn dots<SUM, WIDTH>(job) {
        if const { size_of::<T>() == 4 } {
            job.dots::<Narrow<T>, SUM, WIDTH>();
        } else {
            job.dots::<Array<T>, SUM, WIDTH>();
        }
    }

    fn longer_dots<SUM>(job) {
        const { assert!(LONG_RUN == 16) };
        macro_rules! by_width {
            ($sum:tt) => { by_width!($sum: 5 6 7 8 9 10 11 12 13 14 15) };
            ($sum:tt: $($width:literal)*) => { match job.step.width {
                $($width => dots::<T, $sum, $width>,)*
                _ => dots_in_lanes::<T, $sum> as Kernel<T>,
            } };
        }
        let kernel = if const { SUM == ADDING } { by_width!(ADDING) } else { by_width!(ANY) };
        kernel(job.out, job.left, job.right, job.step, job.offsets);
    }

    fn dots_in_lanes<SUM>(job) {
        let run = |first| slice::from_raw_parts(first, job.step.width.into());
        job.scalars::<SUM>(0, #[inline(always)] |left, right| kernels::dot(run(left), run(right)));
    }

    /// `LEFT` is the left table's stride along the run.
    fn strip<SUM, WIDTH, LEFT>(job) {
        if const { size_of::<T>() == 4 } {
            job.strip::<Narrow<T>, SUM, WIDTH, LEFT>();
        } else {
            job.strip::<Array<T>, SUM, WIDTH, LEFT>();
        }
    }

    /// The last two vectors of a row may overlap, and then agree where they do.
    fn strips<SUM, LEFT>(job) {
        let (width, mut done) = (usize::from(job.step.width), 0);
        while width - done > 24 {
            job.vectors::<SUM, LEFT, 8, 2>([done, done + 8]);
            done += 16;
        }
        match width - done {
            ..8 => job.vectors::<SUM, LEFT, 4, 2>([0, width - 4]),
            8 => job.vectors::<SUM, LEFT, 8, 1>([0]),
            9..=16 => job.vectors::<SUM, LEFT, 8, 2>([done, width - 8]),
            _ => job.vectors::<SUM, LEFT, 8, 3>([done, done + 8, width - 8]),
        }
    }
}

/// Several sums, made side by side.
#[derive(Clone, Copy)]
struct Several<V, const COUNT: usize>([V; COUNT]);

impl<V: Copy + Add<Output = V>, const COUNT: usize> Add for Several<V, COUNT> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for (own, &other) in zip(&mut self.0, &other.0) {
            *own = *own + other;
        }
        self
    }
}

// SAFETY, for each block below: the job is valid, so it has `rows` times `terms` offsets, neither of
// which is zero; each of those, plus the step's width, is inside its table; and the rows are inside the cells.
impl<T: Real> Job<'_, T> {
    #[inline(always)]
    fn terms<const SUM: usize>(self) -> usize {
        if SUM == ANY || SUM == ADDING { self.step.terms.into() } else { SUM }
    }

    /// Where a term's runs start.
    #[inline(always)]
    unsafe fn runs(self, term: *const Offsets) -> (*const T, *const T) {
        unsafe { (self.left.add((*term).left.into()), self.right.add((*term).right.into())) }
    }

    /// Sums a row's terms in order, from its `first`.
    #[inline(always)]
    unsafe fn sum<const SUM: usize, V: Add<Output = V>>(
        self,
        first: *const Offsets,
        so_far: impl FnOnce() -> V,
        term: impl Fn(*const Offsets) -> V,
    ) -> V {
        let mut total = if SUM == ADDING { so_far() } else { term(first) };
        if SUM == ANY || SUM == ADDING {
            let (mut at, end) =
                unsafe { (first.add(usize::from(SUM == ANY)), first.add(self.terms::<SUM>())) };
            while at != end {
                (total, at) = (total + term(at), unsafe { at.add(1) });
            }
        } else {
            for index in 1..SUM {
                total = total + term(unsafe { first.add(index) });
            }
        }
        total
    }

    /// Visits each row's cells and first term, from one that there is.
    #[inline(always)]
    unsafe fn rows<const SUM: usize>(
        self,
        from: usize,
        width: usize,
        visit: impl Fn(*mut T, *const Offsets),
    ) {
        let terms = self.terms::<SUM>();
        unsafe {
            let (mut cells, mut first) =
                (self.out.add(from * width), self.offsets.add(from * terms));
            let end = self.offsets.add(usize::from(self.step.rows) * terms);
            loop {
                visit(cells, first);
                (cells, first) = (cells.add(width), first.add(terms));
                if first == end {
                    return;
                }
            }
        }
    }

    /// Rows of one cell, each alone.
    #[inline(always)]
    unsafe fn scalars<const SUM: usize>(self, from: usize, dot: impl Fn(*const T, *const T) -> T) {
        unsafe {
            self.rows::<SUM>(
                from,
                1,
                #[inline(always)]
                |cell, first| {
                    *cell = self.sum::<SUM, T>(
                        first,
                        #[inline(always)]
                        || *cell,
                        #[inline(always)]
                        |term| {
                            let (left, right) = self.runs(term);
                            dot(left, right)
                        },
                    );
                },
            );
        }
    }

    /// The products of two runs of `WIDTH`, from a column on: four, or all that are left.
    #[inline(always)]
    unsafe fn products<F: Four<T>, const WIDTH: usize>(
        (left, right): (*const T, *const T),
        column: usize,
    ) -> F {
        unsafe {
            let (left, right) = (left.add(column), right.add(column));
            match WIDTH - column {
                1 => F::load::<1>(left) * F::load::<1>(right),
                2 => F::load::<2>(left) * F::load::<2>(right),
                3 => F::load::<3>(left) * F::load::<3>(right),
                _ => F::load::<4>(left) * F::load::<4>(right),
            }
        }
    }

    /// Adds `WIDTH` items in order, given four at a time from each column.
    #[inline(always)]
    fn in_order<V: Copy + Add<Output = V>, const WIDTH: usize>(
        four: impl Fn(usize) -> [V; 4],
    ) -> V {
        let mut items = four(0);
        let mut total = items[0];
        macro_rules! unrolled {
            ($($column:literal)*) => { $(if const { $column < WIDTH } {
                if const { $column % 4 == 0 } {
                    items = four($column);
                }
                total = total + items[$column % 4];
            })* };
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
        total
    }

    /// Summed runs. A run is summed in order, so the lanes are four rows, and their products are turned.
    #[inline(always)]
    unsafe fn dots<F: Four<T>, const SUM: usize, const WIDTH: usize>(self) {
        let (rows, terms, mut done) = (usize::from(self.step.rows), self.terms::<SUM>(), 0);
        unsafe {
            while done + 4 <= rows {
                let (cells, first) = (self.out.add(done), self.offsets.add(done * terms));
                let total = self.sum::<SUM, F>(
                    first,
                    #[inline(always)]
                    || F::load::<4>(cells),
                    #[inline(always)]
                    |term| {
                        let (a, b) = (self.runs(term), self.runs(term.add(terms)));
                        let (c, d) =
                            (self.runs(term.add(2 * terms)), self.runs(term.add(3 * terms)));
                        Self::in_order::<F, WIDTH>(
                            #[inline(always)]
                            |column| {
                                let of = Self::products::<F, WIDTH>;
                                F::turned([
                                    of(a, column),
                                    of(b, column),
                                    of(c, column),
                                    of(d, column),
                                ])
                            },
                        )
                    },
                );
                total.store::<4>(cells);
                done += 4;
            }
            if done < rows {
                self.scalars::<SUM>(
                    done,
                    #[inline(always)]
                    |left, right| {
                        Self::in_order::<T, WIDTH>(
                            #[inline(always)]
                            |column| Self::products::<F, WIDTH>((left, right), column).lanes(),
                        )
                    },
                );
            }
        }
    }

    /// Rows of at most four cells.
    #[inline(always)]
    unsafe fn strip<F: Four<T>, const SUM: usize, const WIDTH: usize, const LEFT: usize>(self) {
        unsafe {
            self.rows::<SUM>(
                0,
                WIDTH,
                #[inline(always)]
                |cells, first| {
                    let total = self.sum::<SUM, F>(
                        first,
                        #[inline(always)]
                        || F::load::<WIDTH>(cells),
                        #[inline(always)]
                        |term| {
                            let (left, right) = self.runs(term);
                            let left =
                                if LEFT == 0 { F::repeat(*left) } else { F::load::<WIDTH>(left) };
                            left * F::load::<WIDTH>(right)
                        },
                    );
                    total.store::<WIDTH>(cells);
                },
            );
        }
    }

    /// The vectors of `LANES` cells that start at these columns of each row, and end within it.
    #[inline(always)]
    unsafe fn vectors<
        const SUM: usize,
        const LEFT: usize,
        const LANES: usize,
        const COUNT: usize,
    >(
        self,
        columns: [usize; COUNT],
    ) {
        #[inline(always)]
        fn each<T: Real, const LANES: usize, const COUNT: usize>(
            columns: [usize; COUNT],
            vector: impl Fn(usize) -> Array<T, LANES>,
        ) -> Several<Array<T, LANES>, COUNT> {
            let mut all = [Array([T::ZERO; LANES]); COUNT];
            for (own, &column) in zip(&mut all, &columns) {
                *own = vector(column);
            }
            Several(all)
        }
        unsafe {
            let load = |first: *const T, column| Array::<T, LANES>(*first.add(column).cast());
            self.rows::<SUM>(
                0,
                self.step.width.into(),
                #[inline(always)]
                |cells, first| {
                    let totals = self.sum::<SUM, _>(
                        first,
                        #[inline(always)]
                        || {
                            each(
                                columns,
                                #[inline(always)]
                                |column| load(cells, column),
                            )
                        },
                        #[inline(always)]
                        |term| {
                            let (left, right) = self.runs(term);
                            each(
                                columns,
                                #[inline(always)]
                                |column| {
                                    let left = if LEFT == 0 {
                                        Array([*left; LANES])
                                    } else {
                                        load(left, column)
                                    };
                                    left * load(right, column)
                                },
                            )
                        },
                    );
                    for (total, column) in totals.0.iter().zip(columns) {
                        *cells.add(column).cast() = total.0;
                    }
                },
            );
        }
    }
}
