//! How a table in integers keeps a value, and the two scans of a row that a tick makes.
//!
//! A *key* is a value in the table's [`Unit`], plus [`ZERO`], so that it takes 31 bits and has no
//! sign. Its top bit says that the pair has been tried. One comparison of keys then ranks tried
//! actions above the others, and by value, which takes a fifth off a tick on a Cortex-M0.

use crate::agents::choice::Choice;
use crate::agents::q_table::Row;
use crate::decision::Estimate;
use crate::error::require;
use crate::number::fixed::scaled;
use crate::{Error, Result};

/// The key of a value of 0.
pub(super) const ZERO: u32 = 1 << 30;
pub(super) const TRIED: u32 = 1 << 31;
/// No value is larger, in the table's unit.
const LIMIT: i64 = ZERO as i64 - 1;

pub(super) fn entry(key: u32, visits: u32) -> Estimate<u32> {
    Estimate::new(key & !TRIED | if visits > 0 { TRIED } else { 0 }, visits)
}

#[inline(always)]
fn value_of(key: u32) -> i32 {
    ((key ^ ZERO) << 1).cast_signed() >> 1
}

/// The key of a value times 2^`exponent`, or the nearest that there is.
pub(super) fn rescaled(key: u32, exponent: i32) -> u32 {
    let value = i64::from(value_of(key));
    let value = scaled(value, exponent).unwrap_or(value << 32);
    ZERO.wrapping_add(value.clamp(-LIMIT - 1, LIMIT) as u32)
}

/// What makes every key look tried, unless an action needs a visit to be preferred.
#[inline(always)]
fn disguise(least_visits: u32) -> u32 {
    !least_visits << 31
}

/// The highest key of an allowed action, whose top bit means nothing.
#[inline(always)]
pub(super) fn highest(row: Row<u32>, least_visits: u32) -> u32 {
    let (mut highest, disguise) = (0, disguise(least_visits));
    row.scan(|_, entry, _| highest = highest.max(entry.value() | disguise));
    highest
}

/// The best allowed action, by the rule of [`Choice::offer`].
#[inline(always)]
pub(super) fn best(row: Row<u32>, least_visits: u32) -> Choice<u32> {
    // Only an entry with no visits has a key of 0, so any beats this.
    let mut best = Choice { action: 0, value: 0, visits: 1 };
    row.scan(
        #[inline(always)]
        |action, entry, is_first| {
            let (value, visits) = (entry.value() | disguise(least_visits), entry.visits());
            if is_first || value > best.value || (value == best.value && visits < best.visits) {
                best = Choice { action, value, visits };
            }
        },
    );
    best
}

/// A power of two, 2^(down − up) in Q16. One of `up` and `down` is 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    up: u32,
    down: u32,
    /// 2^up, 2^down − 1, and the shift that gives the high word of a product with 2^down.
    factor: i32,
    fraction: u32,
    high_shift: u32,
}

impl Unit {
    /// The smallest in which a value of this size fits, with `spare` units to spare.
    pub fn fitting(size_q16: u64, spare: u32) -> Self {
        let (mut size, room) = (size_q16.max(1), LIMIT as u64 - u64::from(spare));
        let (mut up, mut down) = (0, 0);
        while 2 * size <= room {
            (size, up) = (2 * size, up + 1);
        }
        while size > room {
            (size, down) = (size.div_ceil(2), down + 1);
        }
        Self { up, down, factor: 1 << up, fraction: (1 << down) - 1, high_shift: 32 - down.max(1) }
    }

    pub fn exponent(&self) -> i32 {
        self.down.cast_signed() - self.up.cast_signed()
    }

    /// A reward that fits, rounded as the low bits of `dither` say.
    #[inline(always)]
    pub fn reward(&self, reward_q16: i32, dither: u32) -> i32 {
        (reward_q16 * self.factor).saturating_add((dither & self.fraction).cast_signed())
            >> self.down
    }

    /// The key of a value, or [`Error::TooLarge`].
    pub fn key(&self, value_q16: i64) -> Result<u32> {
        let value = scaled(value_q16, -self.exponent())?;
        require((-LIMIT..=LIMIT).contains(&value), Error::TooLarge)?;
        Ok(ZERO.wrapping_add(value as u32))
    }

    /// A choice with its key's value, rounded down.
    #[inline(always)]
    pub fn in_q16(&self, Choice { action, value: key, visits }: Choice<u32>) -> Choice<i64> {
        let value = value_of(key) >> self.up;
        let low = value.cast_unsigned().wrapping_mul(self.fraction + 1);
        Choice { action, value: i64::from(value >> self.high_shift) << 32 | i64::from(low), visits }
    }
}
