//! Tables with an entry for each subset of the exact findings, and the loops over them.
//!
//! All arithmetic is on pairs of entries a fixed distance apart, in two tables or in one. Only its
//! innermost loop knows whether the entries are plain or wide.

use core::iter::zip;

use bytemuck::Zeroable;

use crate::bounds::work::Work;
use crate::error::At;
use crate::number::kernels;
use crate::number::weight::{Floating, Weight};
use crate::number::wide::Wide;
use crate::{Error, Real, Result};

/// The multiply-adds of plain floats in a block of work.
pub const BLOCK: usize = 512;
/// Starting on a block takes as long as this many, however few it has.
const LEAST_COST: usize = 16;

/// What becomes of a pair (a, b), given two factors x and y.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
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
    /// Whether a factor is too small for a plain float to hold all its digits.
    pub has_tiny_factor: bool,
    /// The overlap in two parts, to round less: its runs of [`BLOCK`] entries, and the rest.
    pub overlap: [Wide<T>; 2],
}

/// Tables of one size, side by side. Each method that takes `work` is a flat loop or two.
pub struct Tables<'t, T> {
    pub numbers: &'t mut [T],
    pub size: usize,
    pub is_wide: bool,
}

impl<T: Real> Tables<'_, T> {
    /// The numbers in a table.
    pub fn width(&self) -> usize {
        self.size << u32::from(self.is_wide)
    }

    /// An entry of the first table.
    pub fn entry(&mut self, subset: usize) -> Result<Wide<T>> {
        match self.is_wide {
            true => wide(self.numbers)?.at(subset).copied(),
            false => self.numbers.at(subset).map(|&entry| entry.widen()),
        }
    }

    /// Makes one entry of a table 2 to the power of `exponent`, and the rest zero.
    pub fn start(
        &mut self,
        work: &mut Work,
        table: usize,
        subset: usize,
        exponent: i32,
    ) -> Result<()> {
        let (width, mass) = (self.width(), T::power_of_two(exponent));
        let numbers = self.numbers.at_mut(table * width..)?;
        numbers.at_mut(work.take(width, 1))?.iter_mut().for_each(|number| *number = T::ZERO);
        if work.once(LEAST_COST as u32) {
            match self.is_wide {
                true => *wide(numbers)?.at_mut(subset)? = mass.widen(),
                false => *numbers.at_mut(subset)? = mass,
            }
        }
        Ok(())
    }

    pub fn copy(&mut self, work: &mut Work, target: usize, source: usize) -> Result<()> {
        let (width, range) = (self.width(), work.take(self.width(), 1));
        let part = |table| table * width + range.start..table * width + range.end;
        let parts = self.numbers.get_disjoint_mut([part(target), part(source)]);
        let [target, source] = parts.map_err(|_| Error::OutOfRange)?;
        kernels::copy(target, source);
        Ok(())
    }

    /// Applies an operation to `count` pairs, which start at entry `first` and whose halves are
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
            let span = start..start + distance.max(pairs) + pairs;
            let block = &Block { operation, distance, run: distance.min(pairs), factors };
            let overlap = match self.is_wide {
                true => block.apply(wide(self.numbers)?.at_mut(span)?, notes),
                false => block.apply(self.numbers.at_mut(span)?, notes),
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

/// An operation on each `run` of entries and the run `distance` after it.
struct Block<'b, T> {
    operation: Operation,
    distance: usize,
    run: usize,
    factors: &'b [Wide<T>; 2],
}

impl<T: Real> Block<'_, T> {
    /// Returns the overlap of a [`Operation::Dot`], which has only one run.
    #[inline(never)]
    fn apply<W: Floating<T>>(&self, span: &mut [W], notes: &mut Notes<T>) -> Wide<T> {
        if self.operation == Operation::Dot {
            let (left, right) = span.split_at_checked(self.distance).unwrap_or_default();
            return kernels::vectorised(
                #[inline(always)]
                || W::dot(left, right),
            )
            .widen();
        }
        let [x, y] = *self.factors;
        notes.has_tiny_factor |= x.exponent().min(y.exponent()) <= -T::MAX_EXPONENT;
        let (fires, factors) =
            (self.operation == Operation::Fire, [W::from_wide(x), W::from_wide(y)]);
        // Known distances let a desktop's compiler shuffle within vectors.
        let shuffles = cfg!(not(target_os = "none")) && W::COST == 1 && self.run == self.distance;
        kernels::vectorised(
            #[inline(always)]
            || match self.distance {
                1 if shuffles => combine(span, fires, 1, 1, factors),
                2 if shuffles => combine(span, fires, 2, 2, factors),
                4 if shuffles => combine(span, fires, 4, 4, factors),
                distance => combine(span, fires, distance, self.run, factors),
            },
        );
        Wide::ZERO
    }
}

#[inline(always)]
fn combine<T, W: Weight<T>>(
    span: &mut [W],
    fires: bool,
    distance: usize,
    run: usize,
    [x, y]: [W; 2],
) {
    for group in span.chunks_exact_mut((distance + run).max(1)) {
        let Some((left, right)) = group.split_at_mut_checked(distance) else { return };
        if fires {
            zip(left, right).for_each(|(a, b)| (*a, *b) = (x * *a, *b + y * *a));
        } else {
            zip(left, right).for_each(|(a, b)| *a = x * *a + y * *b);
        }
    }
}
