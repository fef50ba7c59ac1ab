//! Tables with an entry for each subset of the exact findings, and the operations on them.

use core::iter::zip;
use core::ops::{Add, Mul, Range};

use bytemuck::Pod;

use crate::error::At;
use crate::number::kernels;
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Error, Result};

/// The multiply-adds of plain floats in a block of work.
pub const BLOCK: usize = 512;

/// Tables of one size, side by side.
pub struct Tables<'a, E> {
    pub entries: &'a mut [E],
    pub size: usize,
    /// The work of a multiply-add.
    pub cost: usize,
    /// The entries in a block: a power of two.
    pub block: usize,
}

impl<E: Pod + Add<Output = E> + Mul<Output = E>> Tables<'_, E> {
    pub fn part(&mut self, table: usize, range: Range<usize>) -> Result<&mut [E]> {
        self.entries.at_mut(table * self.size + range.start..table * self.size + range.end)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn parts(&mut self, tables: [usize; 2], range: Range<usize>) -> Result<[&mut [E]; 2]> {
        let ranges =
            tables.map(|table| table * self.size + range.start..table * self.size + range.end);
        self.entries.get_disjoint_mut(ranges).map_err(|_| Error::OutOfRange)
    }

    /// Runs `body` on matching blocks of two tables, with the index at which they end.
    #[inline(always)]
    pub fn pairwise(
        &mut self,
        steps: &mut Steps,
        tables: [usize; 2],
        mut body: impl FnMut(&mut [E], &[E], usize),
    ) -> Flow {
        steps.chunks(self.size, (self.block, self.cost), |range| {
            let [a, b] = self.parts(tables, range.clone())?;
            kernels::vectorised(
                #[inline(always)]
                || body(a, b, range.end),
            );
            Ok(())
        })
    }

    /// Makes one entry `value`, and the rest zero.
    pub fn start(&mut self, steps: &mut Steps, table: usize, (index, value): (usize, E)) -> Flow {
        steps.chunks(self.size, (self.block, 1), |range| {
            let part = self.part(table, range.clone())?;
            part.fill(E::zeroed());
            part.get_mut(index.wrapping_sub(range.start))
                .into_iter()
                .for_each(|entry| *entry = value);
            Ok(())
        })
    }

    pub fn copy(&mut self, steps: &mut Steps, target: usize, source: usize) -> Flow {
        self.pairwise(
            steps,
            [target, source],
            #[inline(always)]
            |target, source, _| kernels::copy(target, source),
        )
    }

    /// target = off·target + on·source.
    pub fn mix(&mut self, steps: &mut Steps, tables: [usize; 2], [off, on]: [E; 2]) -> Flow {
        self.pairwise(
            steps,
            tables,
            #[inline(always)]
            |target, source, _| {
                zip(target, source)
                    .for_each(|(target, &source)| *target = off * *target + on * source);
            },
        )
    }

    /// Lets a link switch finding `bit` on, in the first `size` entries: mass moves from each
    /// subset without the finding to the one with it. `backwards` is the transpose.
    pub fn fire(
        &mut self,
        steps: &mut Steps,
        (table, size): (usize, usize),
        (bit, backwards): (u32, bool),
        [miss, hit]: [E; 2],
    ) -> Flow {
        let (stride, block) = (1usize << (bit % usize::BITS), self.block);
        steps.chunks(size, (self.block, self.cost), |range| {
            // Far apart, a block is half a block from each side.
            let pair = range.start / 2;
            let first = if stride < block {
                range.start
            } else {
                2 * (pair & !(stride - 1)) + (pair & (stride - 1))
            };
            let (run, span) = if stride < block {
                (stride, range.len())
            } else {
                (block / 2, stride + block / 2)
            };
            let part = self.part(table, first..first + span)?;
            kernels::vectorised(
                #[inline(always)]
                || match stride {
                    // Known strides let a desktop's compiler shuffle within vectors.
                    1 if cfg!(not(target_os = "none")) => {
                        fire_runs(part, (1, 1), backwards, [miss, hit])
                    }
                    2 if cfg!(not(target_os = "none")) => {
                        fire_runs(part, (2, 2), backwards, [miss, hit])
                    }
                    4 if cfg!(not(target_os = "none")) => {
                        fire_runs(part, (4, 4), backwards, [miss, hit])
                    }
                    _ => fire_runs(part, (stride, run), backwards, [miss, hit]),
                },
            );
            Ok(())
        })
    }
}

#[inline(always)]
fn fire_runs<E: Copy + Add<Output = E> + Mul<Output = E>>(
    part: &mut [E],
    (stride, run): (usize, usize),
    backwards: bool,
    [miss, hit]: [E; 2],
) {
    for group in part.chunks_exact_mut((stride + run).max(1)) {
        let Some((without, with)) = group.split_at_mut_checked(stride) else { return };
        if backwards {
            zip(without, with).for_each(|(without, with)| *without = miss * *without + hit * *with);
        } else {
            zip(without, with).for_each(|(without, with)| {
                (*without, *with) = (miss * *without, *with + hit * *without)
            });
        }
    }
}
