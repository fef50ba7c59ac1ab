//! The two halves of a backup in integers.
//!
//! A table holds values doubled, so that the high word of a product with a probability is in units.

use crate::Result;
use crate::error::At;
use crate::mdp::bellman::{Choice, NO_PAIR};
use crate::number::fixed::high_product;

pub(super) const NO_CHOICE: Choice<i32> = Choice { pair: NO_PAIR, score: i32::MIN };

/// Σ P·h over some transitions, in units.
#[inline(always)]
pub(super) fn mean(successors: &[u32], probabilities: &[u32], values: &[u32]) -> Result<u32> {
    let mut sum = 0;
    for (&next, &probability) in successors.iter().zip(probabilities) {
        sum += high_product(probability, *values.at(next as usize)?);
    }
    Ok(sum)
}

/// r + g·Σ P·h, in units.
#[inline(always)]
pub(super) fn action_value(reward: u32, discount: u32, mean: u32) -> i32 {
    reward.cast_signed() + high_product(discount, 2 * mean).cast_signed()
}
