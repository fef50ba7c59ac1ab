//! Value against one or two features. These are correlations, not effects.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Empirical, Fitting, Log};
use crate::Result;
use crate::input::{DecimalMark, read_number};
use crate::output::{Chart, Series};

/// Means over the turns that share the features' values.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub levels: Vec<String>,
    pub turns: usize,
    pub logged_value: f64,
    pub fitted_value: f64,
    /// What those turns really went on to earn.
    pub mean_return: f64,
}

pub struct Browsing {
    pub features: Vec<String>,
    /// In order of their levels.
    pub cells: Vec<Cell>,
    is_simulated: bool,
}

fn as_number(level: &str) -> Option<f64> {
    let number = read_number(level, || Some(DecimalMark::Point));
    number.ok().map(|number| number.value).filter(|value| value.is_finite())
}

/// Numbers by size, then words.
fn compare(a: &str, b: &str) -> Ordering {
    let [x, y] = [a, b].map(|level| as_number(level).unwrap_or(f64::INFINITY));
    x.total_cmp(&y).then(a.cmp(b))
}

impl Browsing {
    /// Adds the `features` to the `state`, solves that, and averages.
    pub fn new(log: &Log, state: &[&str], features: &[&str], fitting: Fitting) -> Result<Self> {
        let trajectories = log.trajectories(&[state, features].concat());
        let empirical = Empirical::new(&trajectories, 0..log.dialogue_count(), fitting);
        let (logged, fitted) = (empirical.logged_values()?, empirical.fit()?.values);
        let readers: Vec<_> = features.iter().map(|heading| log.feature(heading)).collect();
        let mut sums = BTreeMap::<Vec<&str>, (usize, [f64; 3])>::new();
        for dialogue in &log.dialogues {
            let returns = log.returns(dialogue, fitting.discount);
            for (index, earned) in dialogue.clone().rev().zip(returns) {
                let levels = readers.iter().map(|read| read(&log.turns[index])).collect();
                let ((turns, totals), state) =
                    (sums.entry(levels).or_default(), trajectories.visited[index] as usize);
                *turns += 1;
                for (total, term) in totals.iter_mut().zip([logged[state], fitted[state], earned]) {
                    *total += term;
                }
            }
        }
        let cell = |(levels, (turns, totals)): (Vec<&str>, (usize, [f64; 3]))| {
            let [logged_value, fitted_value, mean_return] =
                totals.map(|total| total / turns as f64);
            let levels = levels.into_iter().map(String::from).collect();
            Cell { levels, turns, logged_value, fitted_value, mean_return }
        };
        let mut cells: Vec<_> = sums.into_iter().map(cell).collect();
        cells.sort_by(|a, b| {
            let levels = a.levels.iter().zip(&b.levels);
            levels.fold(Ordering::Equal, |order, (a, b)| order.then(compare(a, b)))
        });
        let features = features.iter().map(|&heading| heading.to_owned()).collect();
        Ok(Self { features, cells, is_simulated: log.is_simulated })
    }

    /// The logged behaviour's value against the first feature, with a line for each level of the
    /// second.
    pub fn svg(&self) -> Result<String> {
        let mut across: Vec<_> = self.cells.iter().map(|cell| cell.levels[0].as_str()).collect();
        across.dedup();
        let numbers: Option<Vec<f64>> = across.iter().map(|level| as_number(level)).collect();
        let mut x_label = self.features[0].clone();
        if numbers.is_none() {
            let key =
                across.iter().enumerate().map(|(x, level)| format!("{x} = {level}")).join(", ");
            x_label += &format!(" ({key})");
        }
        let mut lines = BTreeMap::<&str, Vec<_>>::new();
        for (place, column) in self.cells.chunk_by(|a, b| a.levels[0] == b.levels[0]).enumerate() {
            let x = numbers.as_ref().map_or(place as f64, |numbers| numbers[place]);
            for cell in column {
                let level = cell.levels.get(1).map_or("", String::as_str);
                lines.entry(level).or_default().push((x, cell.logged_value));
            }
        }
        let lines = lines.into_iter().sorted_by(|a, b| compare(a.0, b.0));
        let second = self.features.last().map_or("", String::as_str);
        let series = |(level, points)| Series { name: format!("{second} = {level}"), points };
        let origin = if self.is_simulated { "simulated" } else { "logged" };
        let title = format!("Value in the {origin} dialogues");
        Chart::new(&title, &x_label, "value of the logged behaviour", lines.map(series)).svg()
    }
}
