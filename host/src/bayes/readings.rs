//! Turning what a sensor says into a state.

use itertools::Itertools;

use super::case::Case;
pub use super::cuts::{Cuts, Formula, Operator};
use super::network::{Network, Variable};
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

    /// The raw value in a [`cell`](Self::cell) that means this state, unless it only names it.
    fn value(&self, text: &str, number: &Number, state: usize) -> Option<f32> {
        let cuts = self.cuts.as_ref()?;
        let value = measurement(number, text, &self.name, cuts).ok()?;
        (cuts.state(value) == Some(state)).then_some(value)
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

impl Case {
    /// Adds a variable's reading from a [`cell`](Variable::cell), if it has one.
    pub fn read<'t>(
        &mut self,
        (network, variable): (&Network, usize),
        text: &'t str,
        absent: &Absent,
        number: impl Fn() -> Result<Number<'t>>,
    ) -> Result<()> {
        let own = &network.variables()[variable];
        let Some(state) = own.cell(text, absent, &number)? else { return Ok(()) };
        self.evidence.push((variable, state));
        let is_operand =
            || network.derived().iter().any(|d| d.operands.contains(&(variable as u32)));
        if own.cuts.as_ref().is_some_and(|cuts| cuts.range.is_some() || is_operand()) {
            let value = number().ok().and_then(|number| own.value(text, &number, state));
            self.values.extend(value.map(|value| (variable, value)));
        }
        Ok(())
    }

    /// Adds each derived reading whose operands both have raw values.
    pub fn derive(&mut self, network: &Network) -> Result<()> {
        for derived in network.derived() {
            let (variable, names) = (derived.variable as usize, network.names());
            let [left, right] = derived.operands.map(|operand| operand as usize);
            let raw = |operand: usize| {
                let values = self.values.iter().filter(|own| own.0 == operand).map(|own| own.1);
                values.dedup().at_most_one().map_err(|_| {
                    let name = &names[operand];
                    error!("impossible_evidence", "{name} is given two different readings")
                })
            };
            let value = raw(left)?.zip(raw(right)?).map(|pair| derived.value(pair.into()));
            let (value, own) = (value.unwrap_or(f32::NAN), &network.variables()[variable]);
            let Some(state) = own.cuts.as_ref().and_then(|cuts| cuts.state(value)) else {
                continue;
            };
            match self.evidence.iter().find(|reading| reading.0 == variable) {
                None => self.evidence.push((variable, state)),
                Some(given) if given.1 == state => {}
                Some(given) => bail!(
                    "impossible_evidence",
                    "{} is given as {}, but {} and {} make it {value}; leave it out, as it is derived",
                    own.name,
                    own.states[given.1],
                    names[left],
                    names[right]
                ),
            }
            self.values.retain(|own| own.0 != variable);
            self.values.push((variable, value));
        }
        Ok(())
    }

    /// The variables whose raw values are outside their ranges.
    pub fn far(&self, network: &Network) -> impl Iterator<Item = usize> {
        let is_far = |&&(variable, value): &&(usize, f32)| {
            network.variables()[variable].cuts.as_ref().is_some_and(|cuts| cuts.is_far(value))
        };
        self.values.iter().filter(is_far).map(|own| own.0).sorted_unstable().dedup()
    }
}
