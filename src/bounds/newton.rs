//! Finding where a rising function is zero.

use bytemuck::Zeroable;

use crate::Real;

const MOST_STEPS: u8 = 8;
const LONGEST_STEP: f32 = 2.0;
const SHORT_STEP: f32 = 0.2;

/// Newton's method, bisecting when a step leaves the bracket. Any parameter gives a valid bound,
/// so the root need not be precise.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
pub struct Newton<T> {
    /// Where to evaluate the function next, and in the end the root.
    pub x: T,
    pub is_solved: bool,
    low: T,
    high: T,
    steps: u8,
}

impl<T: Real> Newton<T> {
    /// Whether it has taken no step since it was made or ended.
    pub fn is_idle(&self) -> bool {
        self.steps == 0
    }

    pub fn start(&mut self, x: T, low: T, high: T) {
        (self.x, self.low, self.high) = (x, low, high);
    }

    pub fn end(&mut self) {
        (self.steps, self.is_solved) = (0, false);
    }

    /// Takes the function's value and slope at `x`, and moves `x`.
    #[inline(never)]
    pub fn step(&mut self, value: T, slope: T) {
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
        self.is_solved = self.steps == MOST_STEPS || (self.x - x).abs() < T::from_f32(SHORT_STEP);
    }
}
