//! Loops over a matrix's rows. On a desktop they work on blocks held by value, because the compiler
//! will not vectorise a short loop over slices that might overlap. The bits are the same.

use core::iter::zip;
use core::ops::Range;

use crate::error::At;
use crate::number::soft_float::{IS_EMULATED, exceeds_unaided, plus_unaided, times_unaided};
use crate::work::pace::pieces;
use crate::{Real, Result};

pub const IS_DESKTOP: bool = cfg!(not(target_os = "none"));

/// Works on target = factors·matrix, for a `part` of the square matrix's entries. The parts come
/// in order, and each sum is in order of the rows.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn multiply<T: Real>(
    target: &mut [T],
    factors: &[T],
    matrix: &[T],
    part: Range<usize>,
) -> Result<()> {
    if part.len() == matrix.len() && !IS_EMULATED {
        add_rows_to(target, 0..target.len(), Some(T::ZERO), factors.iter().copied(), matrix);
        return Ok(());
    }
    for (from, columns) in pieces(part, target.len()) {
        let (factor, row) = (*factors.at(from)?, matrix.at(from * target.len() + columns.start..)?);
        for (sum, &p) in zip(target.at_mut(columns)?, row) {
            *sum = plus_unaided(if from == 0 { T::ZERO } else { *sum }, times_unaided(factor, p));
        }
    }
    Ok(())
}

/// Like [`multiply`], with the largest product in place of the sum, and the first row to give it.
pub fn multiply_best<T: Real>(
    (target, rows): (&mut [T], &mut [u32]),
    factors: &[T],
    matrix: &[T],
    part: Range<usize>,
) -> Result<()> {
    for (from, columns) in pieces(part, target.len()) {
        let (factor, row) = (*factors.at(from)?, matrix.at(from * target.len() + columns.start..)?);
        let bests = zip(target.at_mut(columns.clone())?, rows.at_mut(columns)?);
        for ((best, earlier), &p) in zip(bests, row) {
            let way = times_unaided(factor, p);
            let is_better = (from == 0) | exceeds_unaided(way, *best);
            (*best, *earlier) = if is_better { (way, from as u32) } else { (*best, *earlier) };
        }
    }
    Ok(())
}

/// target += Σ factor(k)·row k, in some `columns`, summed in order of k. The rows are as long as
/// the target.
#[inline(always)]
pub fn add_rows<T: Real>(
    target: &mut [T],
    columns: Range<usize>,
    factors: impl Iterator<Item = T> + Clone,
    rows: &[T],
) {
    add_rows_to(target, columns, None, factors, rows);
}

#[inline(always)]
fn add_rows_to<T: Real>(
    target: &mut [T],
    columns: Range<usize>,
    start: Option<T>,
    factors: impl Iterator<Item = T> + Clone,
    rows: &[T],
) {
    let terms = zip(factors, rows_of(rows, target.len().max(1)));
    let (target, mut done) = (target.get_mut(..columns.end).unwrap_or_default(), columns.start);
    if IS_DESKTOP {
        add_blocks::<32, _>(target, &mut done, start, &terms);
        add_blocks::<16, _>(target, &mut done, start, &terms);
        add_blocks::<8, _>(target, &mut done, start, &terms);
    }
    add_blocks::<4, _>(target, &mut done, start, &terms);
    if IS_DESKTOP {
        add_blocks::<2, _>(target, &mut done, start, &terms);
    }
    add_blocks::<1, _>(target, &mut done, start, &terms);
}

/// Does as many blocks of `N` columns as are left. Each stays in registers while all rows pass by.
#[inline(always)]
fn add_blocks<'r, const N: usize, T: Real>(
    target: &mut [T],
    done: &mut usize,
    start: Option<T>,
    terms: &(impl Iterator<Item = (T, &'r [T])> + Clone),
) {
    while let Some(block) = target.get_mut(*done..).and_then(<[T]>::first_chunk_mut::<N>) {
        // With a start, the block may never have been written, so it is not read.
        let mut sums = if let Some(start) = start { [start; N] } else { *block };
        for (factor, row) in terms.clone() {
            let Some(part) = row.get(*done..).and_then(<[T]>::first_chunk::<N>) else { return };
            for (sum, &entry) in zip(&mut sums, part) {
                *sum += factor * entry;
            }
        }
        *block = sums;
        *done += N;
    }
}

/// Replaces each item of `target` by a function of itself and its two partners. An item that has
/// never been written is read only if the function reads it.
#[inline(always)]
pub fn combine<E: Copy, A: Copy, B: Copy>(
    target: &mut [E],
    (left, right): (&[A], &[B]),
    function: impl Fn(&E, A, B) -> E,
) {
    let mut rest = (target, left, right);
    if IS_DESKTOP {
        rest = combine_blocks::<4, _, _, _>(rest, &function);
        rest = combine_blocks::<2, _, _, _>(rest, &function);
    }
    combine_blocks::<1, _, _, _>(rest, &function);
}

/// Does the whole blocks of `N` items, and returns what is left.
#[inline(always)]
fn combine_blocks<'s, const N: usize, E: Copy, A: Copy, B: Copy>(
    (target, left, right): (&'s mut [E], &'s [A], &'s [B]),
    function: &impl Fn(&E, A, B) -> E,
) -> (&'s mut [E], &'s [A], &'s [B]) {
    let (target, left, right) =
        (target.as_chunks_mut::<N>(), left.as_chunks::<N>(), right.as_chunks::<N>());
    for (block, (&left, &right)) in zip(target.0, zip(left.0, right.0)) {
        for (item, (&a, &b)) in zip(block, zip(&left, &right)) {
            *item = function(item, a, b);
        }
    }
    (target.1, left.1, right.1)
}

/// Writes each square matrix of `source` to `target`, with its rows as columns.
pub fn transpose<T: Copy>(target: &mut [T], source: &[T], size: usize) {
    for (target, source) in zip(rows_of_mut(target, size * size), rows_of(source, size * size)) {
        for (column, row) in rows_of_mut(target, size).enumerate() {
            let entries = rows_of(source, size).filter_map(|row| row.get(column));
            zip(row, entries).for_each(|(cell, &entry)| *cell = entry);
        }
    }
}

/// The rows of a table. Zipping `chunks_exact` would divide, which links a panic on some chips.
#[inline(always)]
pub fn rows_of<T>(mut table: &[T], width: usize) -> impl Iterator<Item = &[T]> + Clone {
    core::iter::from_fn(move || {
        let row;
        (row, table) = table.split_at_checked(width)?;
        Some(row)
    })
}

/// Like [`rows_of`], to change.
#[inline(always)]
pub fn rows_of_mut<T>(mut table: &mut [T], width: usize) -> impl Iterator<Item = &mut [T]> {
    core::iter::from_fn(move || {
        let row;
        (row, table) = core::mem::take(&mut table).split_at_mut_checked(width)?;
        Some(row)
    })
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::Random;

    #[test]
    fn the_kernels_equal_plain_loops() {
        let mut random = Random::new(4);
        for size in 1..70 {
            let mut draw = |count| (0..count).map(|_| random.uniform()).collect::<Vec<f32>>();
            let (matrix, vector, start) = (draw(size * size), draw(size), draw(size));
            let (mut sums, mut turned, mut mixed) = (start.clone(), matrix.clone(), start.clone());
            for columns in [0..size / 3, size / 3..size] {
                add_rows(&mut sums, columns, vector.iter().copied(), &matrix);
            }
            transpose(&mut turned, &matrix, size);
            combine(&mut mixed, (&vector, &sums), |&own, a, b| own + a * b);
            for i in 0..size {
                let terms = (0..size).map(|k| vector[k] * matrix[k * size + i]);
                assert_eq!(sums[i], terms.fold(start[i], |sum, term| sum + term));
                assert!((0..size).all(|k| turned[i * size + k] == matrix[k * size + i]));
                assert_eq!(mixed[i], start[i] + vector[i] * sums[i]);
            }
        }
    }
}
