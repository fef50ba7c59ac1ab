//! Finding where a rising function is zero.

use super::FUNCTION;
use crate::Real;

/// A search goes through a finding's arcs in pass 0, again in this pass for each further step,
/// and once more to put the root to use.
pub const SEEK_ROOT: usize = 1;
pub const APPLY_ROOT: usize = 2;
/// For each arc in those two passes.
pub const NEWTON_PRICES: [u8; 2] = [FUNCTION as u8, 4];

const MOST_STEPS: u8 = 8;
const LONGEST_STEP: f32 = 2.0;
const SHORT_STEP: f32 = 0.2;

/// Newton's method, bisecting when a step leaves the bracket. Any parameter gives a valid bound,
/// so the root need not be precise.
#[derive(Clone, Copy, Debug)]
pub struct Newton<T> {
    /// Where to evaluate the function next, and in the end the root.
    pub x: T,
    low: T,
    high: T,
    steps: u8,
}

impl<T: Real> Newton<T> {
    pub const UNUSED: Self = Self::new(T::ZERO, (T::ZERO, T::ZERO));

    pub const fn new(x: T, (low, high): (T, T)) -> Self {
        Self { x, low, high, steps: 0 }
    }

    /// Takes the function's value and slope at `x`, moves `x`, and says whether that will do.
    #[inline]
    pub fn step(&mut self, value: T, slope: T) -> bool {
        let (x, longest) = (self.x, T::from_f32(LONGEST_STEP));
        if value > T::ZERO {
            self.high = x;
        } else {
            self.low = x;
        }
        let next = x + (-longest).larger(-value / slope).smaller(longest);
        let is_inside = next == x || (self.low < next && next < self.high);
        self.x = if is_inside { next } else { T::HALF * (self.low + self.high) };
        self.steps += 1;
        self.steps == MOST_STEPS || (self.x - x).abs() < T::from_f32(SHORT_STEP)
    }
}
