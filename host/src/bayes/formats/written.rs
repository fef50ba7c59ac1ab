//! Numbers in a table, with what their digits say of their precision.

use itertools::Itertools;

use crate::input::{Tokens, normalize_written, read_number};
use crate::{DecimalMark, Result};

#[derive(Clone, Copy)]
pub struct Written {
    pub value: f64,
    rounding: f64,
}

impl Written {
    pub fn exactly(value: f64) -> Self {
        Self { value, rounding: 0.0 }
    }

    pub fn take(tokens: &mut Tokens) -> Result<Self> {
        tokens.parse("a number", Self::read)
    }

    /// A number such as `0.25`, `1/4` or `25%`. A comma is never part of one, as it may part two.
    pub fn read(word: &str) -> Option<Self> {
        let number = read_number(word, || Some(DecimalMark::Point)).ok()?;
        (!word.contains(',')).then(|| Self { value: number.value, rounding: number.rounding() })
    }
}

/// Fills `row` with written numbers, rescaled by the rule for rows. `name` is as there.
pub fn fill_row(
    row: &mut [f64],
    written: impl Iterator<Item = Written>,
    force: bool,
    name: impl Fn() -> String,
) -> Result<()> {
    let mut rounding = 0.0;
    for (cell, number) in row.iter_mut().zip(written) {
        (*cell, rounding) = (number.value, rounding + number.rounding);
    }
    normalize_written(row, rounding, force, name)
}

/// Fifteen digits, so that rescaling a row leaves no trail of nines.
pub fn numbers(values: &[f64], separator: &str) -> String {
    let round = |value: &f64| format!("{value:.14e}").parse().unwrap_or(*value);
    values.iter().map(|value| format!("{:?}", round(value))).join(separator)
}
