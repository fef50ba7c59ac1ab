//! A learned monitor. Its numbers are the 32-bit floats that a device gets.

use itertools::Itertools;

use crate::input::{NameList, Tick, is_headed};
use crate::{Result, error};

pub const MOST_SENSORS: usize = 1_000;

/// Predicts a reading, in standardised units.
#[derive(Clone, Debug, PartialEq)]
pub struct Regression {
    /// The error that scores 1 if it lasts.
    pub tolerance: f32,
    pub intercept: f32,
    /// Across ticks, first one for the sensor's last reading. Then one for each of the term's
    /// parents, which is 0 for those that this regression does without.
    pub weights: Vec<f32>,
}

/// A sensor's place in one of the two networks.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Earlier sensors.
    pub parents: Vec<usize>,
    /// One for each set of parents that have a reading, with the first parent in the lowest bit.
    pub regressions: Vec<Regression>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sensor {
    pub mean: f32,
    pub deviation: f32,
    /// A reading that is more than so many deviations from the mean is far out.
    pub reach: f32,
    /// The tolerance of one tick's change, in standardised units.
    pub stride: f32,
    /// The ticks for which a reading is remembered.
    pub patience: u32,
    /// A term is lacking if the logs had too few readings for it.
    pub within: Option<Term>,
    pub across: Option<Term>,
}

#[derive(Clone, Debug)]
pub struct Healthy {
    pub names: NameList,
    pub sensors: Vec<Sensor>,
    pub tick: Option<Tick>,
    /// The headings that placed the rows of the logs that it was learned from.
    pub run_column: Option<String>,
    pub time_column: Option<String>,
}

impl Healthy {
    /// For each sensor, the place of its heading. Failing that, of one that is no other sensor's and
    /// differs only in letter case and spacing.
    pub fn columns(&self, headings: &[impl AsRef<str>]) -> Result<Vec<Option<usize>>> {
        let sensor = |heading: &str| {
            let is_alike = |name: &String| is_headed(heading, name) && is_headed(name, heading);
            self.names
                .get(heading)
                .or_else(|| self.names.iter().positions(is_alike).exactly_one().ok())
        };
        let sensors = Vec::from_iter(headings.iter().map(|heading| sensor(heading.as_ref())));
        let column = |(sensor, name): (usize, &String)| {
            let own = || sensors.iter().positions(|own| *own == Some(sensor));
            let exact = own().filter(|&column| headings[column].as_ref() == name).exactly_one();
            let twice = |_| error!("syntax", "the sensor {name:?} has more than one column");
            exact.map(Some).or_else(|_| own().at_most_one().map_err(twice))
        };
        self.names.iter().enumerate().map(column).collect()
    }
}
