//! Loops over a matrix's rows. On a desktop they work on blocks held by value, because the compiler
//! will not vectorise a short loop over slices that might overlap. The bits are the same.

use core::iter::zip;
use core::ops::{Add, Mul};

use bytemuck::Pod;

pub const IS_DESKTOP: bool = cfg!(not(target_os = "none"));

/// target += Σ factor(k)·row k, summed in order of k. The rows are as long as the target.
#[inline(always)]
pub fn add_rows<E: Pod + Add<Output = E> + Mul<Output = E>, R: Copy>(
    target: &mut [E],
    factors: impl Iterator<Item = E> + Clone,
    rows: &[R],
    convert: impl Fn(R) -> E + Copy,
) {
    add_rows_to(target, None, factors, rows, convert);
}

/// Like [`add_rows`], from zero.
#[inline(always)]
pub fn sum_rows<E: Pod + Add<Output = E> + Mul<Output = E>, R: Copy>(
    target: &mut [E],
    factors: impl Iterator<Item = E> + Clone,
    rows: &[R],
    convert: impl Fn(R) -> E + Copy,
) {
    add_rows_to(target, Some(E::zeroed()), factors, rows, convert);
}

#[inline(always)]
fn add_rows_to<E: Pod + Add<Output = E> + Mul<Output = E>, R: Copy>(
    target: &mut [E],
    start: Option<E>,
    factors: impl Iterator<Item = E> + Clone,
    rows: &[R],
    convert: impl Fn(R) -> E + Copy,
) {
    let terms = zip(factors, rows_of(rows, target.len().max(1)));
    let mut done = 0;
    if IS_DESKTOP {
        add_blocks::<32, _, _>(target, &mut done, (start, &terms), convert);
        add_blocks::<16, _, _>(target, &mut done, (start, &terms), convert);
        add_blocks::<8, _, _>(target, &mut done, (start, &terms), convert);
    }
    add_blocks::<4, _, _>(target, &mut done, (start, &terms), convert);
    if IS_DESKTOP {
        add_blocks::<2, _, _>(target, &mut done, (start, &terms), convert);
    }
    add_blocks::<1, _, _>(target, &mut done, (start, &terms), convert);
}

/// Does as many blocks of `N` columns as are left. Each stays in registers while all rows pass by.
#[inline(always)]
fn add_blocks<'r, const N: usize, E: Copy + Add<Output = E> + Mul<Output = E>, R: Copy + 'r>(
    target: &mut [E],
    done: &mut usize,
    (start, terms): (Option<E>, &(impl Iterator<Item = (E, &'r [R])> + Clone)),
    convert: impl Fn(R) -> E,
) {
    while let Some(block) = target.get_mut(*done..).and_then(<[E]>::first_chunk_mut::<N>) {
        let mut sums = start.map_or(*block, |start| [start; N]);
        for (factor, row) in terms.clone() {
            let Some(part) = row.get(*done..).and_then(<[R]>::first_chunk::<N>) else { return };
            for (sum, &entry) in zip(&mut sums, part) {
                *sum = *sum + factor * convert(entry);
            }
        }
        *block = sums;
        *done += N;
    }
}

/// Replaces each item of `target` by a function of itself and its two partners.
#[inline(always)]
pub fn combine<E: Copy, A: Copy, B: Copy>(
    target: &mut [E],
    (left, right): (&[A], &[B]),
    function: impl Fn(E, A, B) -> E,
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
    function: &impl Fn(E, A, B) -> E,
) -> (&'s mut [E], &'s [A], &'s [B]) {
    let (target, left, right) =
        (target.as_chunks_mut::<N>(), left.as_chunks::<N>(), right.as_chunks::<N>());
    for (block, (&left, &right)) in zip(target.0, zip(left.0, right.0)) {
        let mut items = *block;
        for (item, (&a, &b)) in zip(&mut items, zip(&left, &right)) {
            *item = function(*item, a, b);
        }
        *block = items;
    }
    (target.1, left.1, right.1)
}

/// Writes each square matrix of `source` to `target`, with its rows as columns.
pub fn transpose<T: Copy, E>(
    target: &mut [E],
    source: &[T],
    size: usize,
    convert: impl Fn(T) -> E,
) {
    for (target, source) in zip(rows_of_mut(target, size * size), rows_of(source, size * size)) {
        for (column, row) in rows_of_mut(target, size).enumerate() {
            let entries = rows_of(source, size).filter_map(|row| row.get(column));
            zip(row, entries).for_each(|(cell, &entry)| *cell = convert(entry));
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
            add_rows(&mut sums, vector.iter().copied(), &matrix, |p| p);
            transpose(&mut turned, &matrix, size, |p| p);
            combine(&mut mixed, (&vector, &sums), |own, a, b| own + a * b);
            for i in 0..size {
                let terms = (0..size).map(|k| vector[k] * matrix[k * size + i]);
                assert_eq!(sums[i], terms.fold(start[i], |sum, term| sum + term));
                assert!((0..size).all(|k| turned[i * size + k] == matrix[k * size + i]));
                assert_eq!(mixed[i], start[i] + vector[i] * sums[i]);
            }
        }
    }
}
