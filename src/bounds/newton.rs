//! Finding where a rising function is zero.

use crate::{Real, Result};

const MOST_STEPS: usize = 8;
const LONGEST_STEP: f32 = 2.0;
const SHORT_STEP: f32 = 0.2;

/// Newton's method from `x`, bisecting when a step leaves the bracket. `function` gives a value
/// and a slope. Any parameter gives a valid bound, so the root need not be precise.
#[inline(always)]
pub fn solve<T: Real>(
    mut x: T,
    (mut low, mut high): (T, T),
    function: impl Fn(T) -> Result<(T, T)>,
) -> Result<T> {
    let longest = T::from_f32(LONGEST_STEP);
    for _ in 0..MOST_STEPS {
        let (value, slope) = function(x)?;
        if value > T::ZERO {
            high = x;
        } else {
            low = x;
        }
        let next = x + (-longest).larger(-value / slope).smaller(longest);
        let next =
            if next == x || (low < next && next < high) { next } else { T::HALF * (low + high) };
        if (next - core::mem::replace(&mut x, next)).abs() < T::from_f32(SHORT_STEP) {
            break;
        }
    }
    Ok(x)
}
