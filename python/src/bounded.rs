//! Numbers from Python that must be in a range, with errors that name the argument.

use std::fmt::Display;
use std::ops::RangeInclusive;

use pyo3::prelude::*;
use surmise_host::error;

use crate::failure::Result;

pub fn whole(name: &str, value: &Bound<PyAny>, range: RangeInclusive<u32>) -> Result<u32> {
    within((name, "a whole number"), value, value.extract().ok(), range)
}

pub fn within<T: PartialOrd + Display>(
    (name, noun): (&str, &str),
    value: &Bound<PyAny>,
    number: Option<T>,
    range: RangeInclusive<T>,
) -> Result<T> {
    let (low, high) = (range.start(), range.end());
    let refusal = || error!("usage", "{name} must be {noun} from {low} to {high}, not {value:?}");
    Ok(number.filter(|number| range.contains(number)).ok_or_else(refusal)?)
}
