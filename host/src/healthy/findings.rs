//! What the training logs say of a monitor: its false alarms, and the sensors that need a word.

use itertools::Itertools;

use super::model::Healthy;
use super::series::{LEAST_READINGS, Series, blocks, mean};
use crate::Result;
use crate::input::is_headed;

/// No rate is given from fewer rows.
pub const LEAST_HELD_OUT: usize = 100;
/// A sensor drifts if this share of its last readings is outside the span of all before them, or if
/// it moved one way through every block and that is this share of its variance.
const OUTSIDE_SHARE: f64 = 0.1;
const TREND_SHARE: f64 = 0.25;
/// With more, the later rows are not like the earlier ones.
const MOST_FALSE_ALARMS: f64 = 0.05;
const LABEL_HEADINGS: [&str; 8] =
    ["anomaly", "changepoint", "label", "class", "target", "fault", "failure", "attack"];

#[derive(Clone, Debug)]
pub struct Findings {
    /// `None` if there were too few rows to measure it.
    pub held_out: Option<HeldOut>,
    /// Sensors that were still going to new values when the logs ended.
    pub drifting: Vec<String>,
    pub constant: Vec<String>,
    /// Sensors with too few readings to learn from.
    pub unwatched: Vec<String>,
    /// How many readings of a sensor were left out, for being far from all its others.
    pub glitches: Vec<(String, usize)>,
}

/// Alarms on later rows that a monitor was not learned from. Rows with no reading do not count.
#[derive(Clone, Debug)]
pub struct HeldOut {
    pub rows: usize,
    pub alarms: usize,
    /// The sensors that were most to blame for any, the most often first.
    pub blamed: Vec<String>,
}

impl Findings {
    /// Whether the logs seem to span the healthy machine's conditions, or `None` if they are too short to tell.
    pub fn covers_drift(&self) -> Option<bool> {
        let seldom_alarms = self.held_out.as_ref().map(|own| own.rate() <= MOST_FALSE_ALARMS);
        if self.drifting.is_empty() { seldom_alarms } else { Some(false) }
    }
}

impl HeldOut {
    pub fn rate(&self) -> f64 {
        self.alarms as f64 / self.rows as f64
    }

    pub(super) fn measure(
        model: &Healthy,
        (columns, ticks): (&[&[f32]], &[u64]),
        first: usize,
    ) -> Result<Option<Self>> {
        let is_judged = |row: usize| {
            let mut sensors = model.sensors.iter().zip(columns);
            sensors.any(|(sensor, values)| sensor.within.is_some() && !values[row].is_nan())
        };
        let (mut rows, mut counts) = (0, vec![0; columns.len()]);
        model.parts().replay::<f32>(columns, ticks, |row, verdict| {
            if row >= first && is_judged(row) {
                rows += 1;
                counts[verdict.worst as usize] += usize::from(verdict.alarm());
            }
        })?;
        let blamed = model.names.iter().zip(&counts).filter(|own| *own.1 > 0);
        let blamed = blamed.sorted_by(|a, b| b.1.cmp(a.1)).map(|own| own.0.clone()).collect();
        Ok((rows >= LEAST_HELD_OUT).then(|| Self { rows, alarms: counts.iter().sum(), blamed }))
    }
}

pub(super) fn drifts(series: &Series, split: usize) -> bool {
    let read = |values: &[f32]| {
        Vec::from_iter(values.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value)))
    };
    let (earlier, later) = (read(&series.values[..split]), read(&series.values[split..]));
    let Some((&low, &high)) = earlier.iter().minmax().into_option() else { return false };
    let outside = later.iter().filter(|value| !(low..=high).contains(value)).count();
    let means = Vec::from_iter(blocks(&read(&series.values)).map(|b| mean(b.iter().copied())));
    let is_one_way = means.is_sorted() || means.iter().rev().is_sorted();
    // One or two new extremes are what any short log has.
    (outside > 2 && outside as f64 > OUTSIDE_SHARE * later.len() as f64)
        || (is_one_way && series.wander > TREND_SHARE)
}

/// Why a column of numbers is no sensor, if it is not. A counter would in time alarm for good, and a
/// label would give away the faults of a log that is tested on.
pub fn misfit(name: &str, values: &[f32], ticks: &[u64]) -> Option<&'static str> {
    let (mut readings, mut rises, mut falls, mut last) = (0, 0, 0, f32::NAN);
    for (&value, &ticks) in values.iter().zip(ticks) {
        last = if ticks == 0 { f32::NAN } else { last };
        if value.is_finite() {
            readings += 1;
            rises += usize::from(value > last);
            falls += usize::from(value < last);
            last = value;
        }
    }
    let is_label = LABEL_HEADINGS.iter().any(|label| is_headed(name, label));
    match () {
        () if readings < LEAST_READINGS => Some("it has too few readings"),
        () if falls == 0 && rises >= LEAST_READINGS && 2 * rises > readings => {
            Some("it only counts up")
        }
        () if falls == 0 && rises == 0 && is_label => Some("it is a label"),
        () => None,
    }
}
