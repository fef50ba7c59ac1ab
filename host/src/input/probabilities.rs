//! The one rule for rows of probabilities.

use surmise::Real;

use crate::math::{Limit, whole_power};
use crate::{Error, Result, bail};

/// How far from 1 a row may sum and be rescaled silently, with room for binary rounding.
const ROW_TOLERANCE: f64 = 1e-4 + 1e-12;

/// However many rounded entries a row has, it must sum to within this of 1.
const MOST_ROUNDING: f64 = 0.05;

/// How much rounding may have changed a probability, given its literal: half a unit of its last
/// digit. Zero, and a number with fewer than two decimals, are taken to be exact.
pub fn rounding(literal: &str) -> f64 {
    let power = literal.bytes().position(|byte| byte.eq_ignore_ascii_case(&b'e'));
    let mantissa = &literal.as_bytes()[..power.unwrap_or(literal.len())];
    let point = mantissa.iter().position(|&byte| byte == b'.');
    let decimals = point.map_or(0, |at| mantissa.len() - at - 1) as i32;
    let places =
        decimals.saturating_sub(power.map_or(0, |at| literal[at + 1..].parse().unwrap_or(0)));
    let is_rounded = places >= 2 && mantissa.iter().any(|digit| (b'1'..=b'9').contains(digit));
    if is_rounded { 0.5 * whole_power(0.1, places as u32) } else { 0.0 }
}

/// Whether a row could have summed to 1 before its entries were written with few digits, as
/// `0.333 0.333 0.333` could.
fn rounding_explains(row: &[f64], rounding: f64) -> bool {
    // Halves round up, so the full amount can be gained, and never lost.
    let (gained, most) = (row.iter().sum::<f64>() - 1.0, rounding.at_most(MOST_ROUNDING));
    -most + 1e-12 < gained && gained < most + 1e-12
}

/// Like [`normalize_row`], for a row from a file, which may also be off by what its digits explain.
/// `rounding` is the sum of its entries' [`rounding`].
pub fn normalize_written(
    row: &mut [f64],
    rounding: f64,
    force: bool,
    name: impl Fn() -> String,
) -> Result<()> {
    normalize_row(row, force || rounding_explains(row, rounding), name)
}

/// Rescales a row to sum to 1. One that is far off is refused unless `force`.
/// `name` completes "the probabilities of …".
pub fn normalize_row(row: &mut [f64], force: bool, name: impl Fn() -> String) -> Result<()> {
    let refuse = |fault: String| bail!("model", "the probabilities of {} {fault}", name());
    if let Some(bad) = row.iter().find(|p| !(p.is_finite() && **p >= 0.0)) {
        return refuse(format!("include {bad}"));
    }
    let sum: f64 = row.iter().sum();
    if sum == 0.0 || !sum.is_finite() {
        return refuse(format!("sum to {}", sum.abs()));
    }
    if !force && (sum - 1.0).abs() > ROW_TOLERANCE {
        return refuse(format!("sum to {}, not 1; --normalize rescales such rows", sum as f32));
    }
    // `abs` turns a written -0 into 0.
    row.iter_mut().for_each(|p| *p = p.abs() / sum);
    Ok(())
}

/// A probability in the device's precision, unless it would become impossible there.
#[inline]
pub fn narrow_probability<T: Real>(probability: f64, name: impl Fn() -> String) -> Result<T> {
    let narrow = T::from_f64(probability);
    if narrow == T::ZERO && probability != 0.0 {
        let cause =
            format!("the probability {probability:e} in {} would round to zero in 32 bits", name());
        return Err(Error::new("limit", cause));
    }
    Ok(narrow)
}
