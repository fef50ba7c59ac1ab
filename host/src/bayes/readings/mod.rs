//! Turning what a sensor says into a state.

use surmise::bayes::readings::{DISCRETE, bin};
use surmise::internal::image::tag;

use super::{Network, Variable};
use crate::input::place_of;
use crate::input::unknown_name;
use crate::{Error, Result};

/// How a continuous reading is cut into a variable's states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// Rising, and one fewer than the states. A value on a cut belongs to the state above.
    pub points: Vec<f32>,
    pub unit: String,
}

impl Cuts {
    /// The state of a value, by the device's own rule, or `None` for NaN.
    pub fn state(&self, value: f32) -> Option<usize> {
        bin(&self.points, value).map(|state| state as usize)
    }

    /// A name for each state, such as `60_to_80`, which makes a readable constant in C too.
    pub fn state_names(&self) -> Vec<String> {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return vec!["any".into()];
        };
        let between = self.points.windows(2).map(|ends| format!("{}_to_{}", ends[0], ends[1]));
        [format!("below_{first}")]
            .into_iter()
            .chain(between)
            .chain([format!("from_{last}")])
            .collect()
    }
}

/// A number as a sensor's `float` would hold it, with a decimal point or an unmistakable decimal
/// comma. Infinities and NaN are numbers too.
pub fn parse_value(text: &str) -> Option<f32> {
    let could_be_thousands = |(whole, rest): (&str, &str)| {
        rest.len() == 3 && !whole.trim_start_matches('-').starts_with('0')
    };
    if text.split_once(',').is_some_and(could_be_thousands) {
        return None;
    }
    text.replace(',', ".").parse().ok()
}

impl Variable {
    /// The state that a reading in a file or a flag means.
    pub fn state(&self, reading: &str) -> Result<usize> {
        let no_reading =
            || Error::new("syntax", format!("{reading} is no reading for {}", self.name));
        self.reading(reading)?.ok_or_else(no_reading)
    }

    /// Like [`state`](Self::state), but NaN is `None`.
    pub fn reading(&self, text: &str) -> Result<Option<usize>> {
        if let Some(state) = place_of(text, &self.states) {
            return Ok(Some(state));
        }
        let unknown = || unknown_name(&format!("state of {}:", self.name), text, &self.states);
        let Some(cuts) = &self.cuts else { return Err(unknown()) };
        let neither = || {
            Error::new(
                "syntax",
                format!("{} takes a number or a state; {}", self.name, unknown().cause()),
            )
        };
        parse_value(text).map(|value| cuts.state(value)).ok_or_else(neither)
    }
}

/// The optional sections of a network's image.
pub(super) fn sections(network: &Network) -> Vec<(u32, Vec<u32>)> {
    let variables = network.variables();
    if variables.iter().all(|variable| variable.cuts.is_none()) {
        return Vec::new();
    }
    let (mut words, mut points, mut units) = (vec![variables.len() as u32], Vec::new(), Vec::new());
    for cuts in variables.iter().map(|variable| variable.cuts.as_ref()) {
        let unit = cuts.map_or(DISCRETE, |_| units.len() as u32);
        if let Some(cuts) = cuts {
            points.extend(cuts.points.iter().map(|point| point.to_bits()));
            units.extend(cuts.unit.bytes().chain([0]));
        }
        words.extend([points.len() as u32, unit]);
    }
    units.resize(units.len().next_multiple_of(4), 0);
    words.extend(points);
    words.extend(units.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    vec![(tag::CUTS, words)]
}
