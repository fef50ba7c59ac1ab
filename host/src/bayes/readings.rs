//! Turning what a sensor says into a state.

use itertools::Itertools;

pub use super::cuts::{Cuts, Formula, Operator};
use super::network::Variable;
use crate::input::{Absent, Number, could_be_number, is_dash, place_of, read_number, unknown_name};
use crate::{DecimalMark, Error, Result, bail, error};

/// A cut point above this is no share of 1, so a percent sign beside it may be just a unit.
const LARGEST_SHARE: f32 = 2.0;

/// A number as a sensor's `float` would hold it. `45%` is 45 if the variable's name or unit says
/// that it is in percent, and otherwise 0.45.
pub fn measurement(number: &Number, text: &str, name: &str, cuts: &Cuts) -> Result<f32> {
    let says_percent =
        |words: &str| ["%", "pct", "percent"].iter().any(|w| words.to_lowercase().contains(w));
    if !number.is_percentage {
        Ok(number.narrow())
    } else if says_percent(name) || says_percent(&cuts.unit) {
        Ok(number.narrow_as_shown())
    } else if cuts.points.iter().all(|point| point.abs() <= LARGEST_SHARE) {
        Ok(number.narrow())
    } else {
        let cause = format!(
            "{text:?} is ambiguous: {name} could be {} or {}; write it without the sign, or give {name} the unit %",
            number.narrow_as_shown(),
            number.narrow()
        );
        Err(Error::new("ambiguous", cause))
    }
}

/// A number in a flag, where a point is always a decimal point.
pub fn typed_number(text: &str) -> Result<Number<'_>> {
    read_number(text, || (!text.contains(',')).then_some(DecimalMark::Point))
        .map_err(|error| error.reworded(|cause| cause.split(';').next().unwrap_or(cause).into()))
}

impl Variable {
    /// The state that a reading in a file or a flag means.
    pub fn state(&self, reading: &str) -> Result<usize> {
        let no_reading = || error!("syntax", "{reading} is no reading for {}", self.name);
        self.reading(reading)?.ok_or_else(no_reading)
    }

    /// Like [`state`](Self::state), but NaN is `None`.
    pub fn reading(&self, text: &str) -> Result<Option<usize>> {
        self.cell(text, &Absent(Some(Vec::new())), || typed_number(text))
    }

    /// The state that a cell means, or `None` for no reading. `number` reads it as one. A usual
    /// mark for no value, such as `NA`, yields to a state of that name.
    pub fn cell<'t>(
        &self,
        text: &'t str,
        absent: &Absent,
        number: impl FnOnce() -> Result<Number<'t>>,
    ) -> Result<Option<usize>> {
        if absent.includes(text) && (absent.0.is_some() || matches!(text, "" | "?")) {
            return Ok(None);
        }
        // Where there are cuts, `1.450` is a number even if it is another way to write a state.
        let named = match self.cuts.is_some() && could_be_number(text) {
            true => self.states.iter().position(|state| state == text),
            false => place_of(text, &self.states),
        };
        if named.is_some() {
            return Ok(named);
        }
        let unknown = || unknown_name(&format!("state of {}:", self.name), text, &self.states);
        match &self.cuts {
            Some(_) if absent.includes_among_numbers(text) => Ok(None),
            Some(cuts) => match number() {
                Ok(number) => Ok(cuts.state(measurement(&number, text, &self.name, cuts)?)),
                Err(error) if error.kind() == "ambiguous" => Err(error),
                Err(_) => {
                    bail!(
                        "syntax",
                        "{} takes a number or a state; {}",
                        self.name,
                        unknown().cause()
                    )
                }
            },
            None if absent.includes(text) || (absent.0.is_none() && is_dash(text)) => Ok(None),
            None => {
                // As `0,5` is the state `0.5`.
                let value = |text| typed_number(text).ok().map(|number| number.value);
                let wanted =
                    number().ok().map(|number| number.value).filter(|_| !text.contains('/'));
                let is_same = |state| wanted.is_some() && value(state) == wanted;
                let same = self.states.iter().map(String::as_str).positions(is_same);
                same.exactly_one().map(Some).map_err(|_| unknown())
            }
        }
    }
}
