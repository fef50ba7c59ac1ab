//! Loops over arrays, written so that vector and scalar code give the same bits.
//!
//! A run shorter than [`LONG_RUN`] is summed in order. A longer one is summed in
//! eight lanes, item `i` in lane `i % 8`, up to its last whole group of eight; the
//! lanes are folded in halves, and the remaining items are added in order.

use core::iter::zip;

use crate::error::require;
use crate::{Error, Real, Result};

/// How many partial sums a long run has.
pub const LANES: usize = 8;
/// The shortest run that is summed in lanes.
pub const LONG_RUN: usize = 16;

/// Whether this processor has vectors of 256 bits.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn has_avx2() -> bool {
    cpufeatures::new!(avx2, "avx2");
    avx2::get()
}

/// Runs `work` with the widest vector instructions that this processor has.
///
/// Only what is inlined into `work` benefits, so mark the closure and its callees
/// `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if has_avx2() {
            // SAFETY: the processor has AVX2.
            #[allow(unsafe_code)]
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// Asks a desktop's cache for `items`, which will soon be read. It changes no result.
#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    const CACHE_LINE: usize = 64;
    for _item in items.iter().step_by((CACHE_LINE / size_of::<T>().max(1)).max(1)) {
        // SAFETY: every x86-64 processor has this instruction, and it never faults.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(_item).cast());
        }
    }
}

/// Adds eight partial sums in the fixed order.
#[inline(always)]
pub fn fold_lanes<T: Real>([a, b, c, d, e, f, g, h]: [T; LANES]) -> T {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Σ items.
#[inline(always)]
pub fn sum<T: Real>(items: &[T]) -> T {
    sum_pairs(items, items, |item, _| item)
}

/// Σ left·right, over the shorter of the two.
#[inline(always)]
pub fn dot<T: Real>(left: &[T], right: &[T]) -> T {
    sum_pairs(left, right, |a, b| a * b)
}

#[inline(always)]
fn sum_pairs<T: Real>(left: &[T], right: &[T], term: impl Fn(T, T) -> T) -> T {
    let count = left.len().min(right.len());
    let mut total = T::ZERO;
    let mut done = 0;
    if count >= LONG_RUN {
        let mut lanes = [T::ZERO; LANES];
        for (left, right) in zip(left.as_chunks::<LANES>().0, right.as_chunks::<LANES>().0) {
            for (lane, (&a, &b)) in zip(&mut lanes, zip(left, right)) {
                *lane += term(a, b);
            }
        }
        total = fold_lanes(lanes);
        done = count - count % LANES;
    }
    for (&a, &b) in zip(left.iter().skip(done), right.iter().skip(done)) {
        total += term(a, b);
    }
    total
}

/// target += factor·source.
#[inline(always)]
pub fn add_scaled<T: Real>(target: &mut [T], factor: T, source: &[T]) {
    for (target, &source) in zip(target, source) {
        *target += factor * source;
    }
}

/// target *= factor.
#[inline(always)]
pub fn scale<T: Real>(target: &mut [T], factor: T) {
    for target in target {
        *target *= factor;
    }
}

/// Copies as many items as both have. Unlike `copy_from_slice`, cannot panic.
#[inline(always)]
pub fn copy<T: Copy>(target: &mut [T], source: &[T]) {
    for (target, source) in zip(target, source) {
        *target = *source;
    }
}

/// Checks that `row` is a distribution to within 1e-4, and returns its sum.
pub fn distribution_sum<T: Real>(row: &[T]) -> Result<T> {
    // Kahan's sum is as good as one in lanes for a long row, in half the code.
    let (mut total, mut excess) = (T::ZERO, T::ZERO);
    for &probability in row {
        require(probability >= T::ZERO, Error::BadProbability)?;
        let (before, term) = (total, probability - excess);
        total += term;
        excess = (total - before) - term;
    }
    require((total - T::ONE).abs() <= T::from_f32(1.001e-4), Error::BadProbability).map(|()| total)
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::Random;

    /// The order in the module's first lines, spelled out with indices.
    fn plain_dot(left: &[f32], right: &[f32]) -> f32 {
        let whole = if left.len() < 16 { 0 } else { left.len() / 8 * 8 };
        let mut lanes = [0.0; 8];
        for i in 0..whole {
            lanes[i % 8] += left[i] * right[i];
        }
        for half in [4, 2, 1] {
            for i in 0..half {
                lanes[i] += lanes[i + half];
            }
        }
        (whole..left.len()).fold(lanes[0], |total, i| total + left[i] * right[i])
    }

    #[test]
    fn vector_code_keeps_the_summation_order() {
        let mut random = Random::new(2);
        for count in 0..100 {
            let mut draw = || (0..count).map(|_| random.uniform()).collect::<Vec<f32>>();
            let (left, right) = (draw(), draw());
            assert_eq!(vectorised(|| dot(&left, &right)), plain_dot(&left, &right));
            assert_eq!(vectorised(|| sum(&left)), plain_dot(&left, &[1.0; 100]));
        }
    }
}
