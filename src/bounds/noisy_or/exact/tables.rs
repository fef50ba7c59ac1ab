//! Tables with an entry for each subset of the exact findings, and the loops over them.
//!
//! Every operation is on pairs of entries a fixed distance apart, in two tables or in one. Only
//! that innermost loop knows whether the entries are plain or wide.

use core::iter::zip;

use bytemuck::Zeroable;

use crate::bounds::work::Work;
use crate::error::At;
use crate::number::kernels;
use crate::number::weight::Weight;
use crate::number::wide::Wide;
use crate::{Error, Real, Result};

/// The multiply-adds of plain floats in a block of work.
pub const BLOCK: usize = 512;
/// Starting on a block takes as long as this many, however few it has.
const LEAST_COST: usize = 16;

/// What becomes of a pair (a, b), given two factors x and y.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// a = x.
    Fill,
    /// b = a.
    Save,
    /// a = b.
    Restore,
    /// a = x·a + y·b. Within a table, this is the transpose of firing.
    Mix,
    /// (a, b) = (x·a, b + y·a).
    Fire,
    /// a·b is added to the overlap.
    Dot,
}

/// What the operations leave besides the entries.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Notes<T> {
    /// Whether a plain factor has lost digits to underflow.
    pub has_tiny_factor: bool,
    /// The overlap in two parts, to round less: its runs of [`BLOCK`] entries, and the rest.
    overlap: [Wide<T>; 2],
}

/// Tables of one size, side by side.
pub struct Tables<'t, T> {
    pub numbers: &'t mut [T],
    pub size: usize,
    pub is_wide: bool,
}

impl<T: Real> Notes<T> {
    pub fn take_overlap(&mut self) -> Wide<T> {
        let [runs, rest] = core::mem::replace(&mut self.overlap, [Wide::ZERO; 2]);
        runs + rest
    }
}

impl<T: Real> Tables<'_, T> {
    /// How many tables there is room for.
    pub fn count(&self) -> usize {
        self.numbers.len() >> self.size.trailing_zeros() % usize::BITS >> u32::from(self.is_wide)
    }

    /// An entry of the first table.
    pub fn entry(&mut self, subset: usize) -> Result<Wide<T>> {
        Ok(if self.is_wide {
            *wide(self.numbers)?.at(subset)?
        } else {
            self.numbers.at(subset)?.widen()
        })
    }

    /// One flat loop, over `count` pairs. They start at entry `first`, and their halves are
    /// `distance` apart. The count is a power of two, and so is a distance that is less.
    pub fn apply(
        &mut self,
        work: &mut Work,
        operation: Operation,
        [first, distance, count]: [usize; 3],
        factors: &[Wide<T>; 2],
        notes: &mut Notes<T>,
    ) -> Result<()> {
        let halves = if distance < self.size { 2 } else { 1 };
        let cost = halves * if self.is_wide { Wide::<T>::COST } else { T::COST };
        let pairs = (BLOCK / cost).min(count).max(1);
        for block in work.take(count / pairs, (pairs * cost).max(LEAST_COST) as u32) {
            // Within a table, runs of first halves alternate with runs of second halves.
            let pair = block * pairs;
            let start = first + pair + (pair & distance.min(count).wrapping_neg());
            let (span, run) = (start..start + distance.max(pairs) + pairs, distance.min(pairs));
            let overlap = if self.is_wide {
                combine_wide(wide(self.numbers)?.at_mut(span)?, operation, distance, run, *factors)
            } else {
                let plain = factors.map(T::from_wide);
                notes.has_tiny_factor |= zip(plain, factors)
                    .any(|(plain, wide)| plain < T::MIN_POSITIVE && !wide.is_zero());
                combine_plain(self.numbers.at_mut(span)?, operation, distance, run, plain).widen()
            };
            if operation == Operation::Dot {
                let [runs, rest] = &mut notes.overlap;
                *rest += overlap;
                if (pair + pairs).is_multiple_of(BLOCK) {
                    *runs += core::mem::replace(rest, Wide::ZERO);
                }
            }
        }
        Ok(())
    }
}

fn wide<T: Real>(numbers: &mut [T]) -> Result<&mut [Wide<T>]> {
    bytemuck::try_cast_slice_mut(numbers.as_chunks_mut::<2>().0).map_err(|_| Error::Misaligned)
}

#[inline(never)]
fn combine_wide<T: Real>(
    span: &mut [Wide<T>],
    operation: Operation,
    distance: usize,
    run: usize,
    factors: [Wide<T>; 2],
) -> Wide<T> {
    combine(span, operation, distance, run, factors)
}

/// [`combine`] in vectors. Known distances let a desktop's compiler shuffle within them.
#[cfg_attr(target_os = "none", inline(never))]
fn combine_plain<T: Real>(
    span: &mut [T],
    operation: Operation,
    distance: usize,
    run: usize,
    factors: [T; 2],
) -> T {
    let is_desktop = cfg!(not(target_os = "none"));
    kernels::vectorised(
        #[inline(always)]
        || match (operation, distance) {
            (Operation::Fire, 1) if is_desktop => combine(span, operation, 1, 1, factors),
            (Operation::Fire, 2) if is_desktop => combine(span, operation, 2, 2, factors),
            (Operation::Fire, 4) if is_desktop => combine(span, operation, 4, 4, factors),
            (Operation::Mix, 1) if is_desktop => combine(span, operation, 1, 1, factors),
            (Operation::Mix, 2) if is_desktop => combine(span, operation, 2, 2, factors),
            (Operation::Mix, 4) if is_desktop => combine(span, operation, 4, 4, factors),
            _ => combine(span, operation, distance, run, factors),
        },
    )
}

/// Applies the operation to each `run` of entries and the run `distance` after it. Returns the
/// overlap of a [`Operation::Dot`], which has only one run.
#[inline(always)]
fn combine<T, W: Weight<T>>(
    span: &mut [W],
    operation: Operation,
    distance: usize,
    run: usize,
    [x, y]: [W; 2],
) -> W {
    for group in span.chunks_exact_mut((distance + run).max(1)) {
        let Some((left, right)) = group.split_at_mut_checked(distance) else { break };
        match operation {
            Operation::Fill => zip(left, right).for_each(|(a, _)| *a = x),
            Operation::Save => zip(left, right).for_each(|(a, b)| *b = *a),
            Operation::Restore => zip(left, right).for_each(|(a, b)| *a = *b),
            Operation::Mix => zip(left, right).for_each(|(a, b)| *a = x * *a + y * *b),
            Operation::Fire => zip(left, right).for_each(|(a, b)| (*a, *b) = (x * *a, *b + y * *a)),
            Operation::Dot => return W::dot(left, right),
        }
    }
    x
}
