//! From columns of readings to a monitor, and to what the logs say of how far to trust it.

use super::findings::{Findings, HeldOut, LEAST_HELD_OUT, drifts};
use super::model::{Healthy, MOST_SENSORS, Regression, Sensor, Term};
use super::series::{Family, LEAST_READINGS, Series};
use super::{calibrate, parents};
use crate::input::{NameList, Tick};
use crate::watch::checkpoint;
use crate::{Result, bail};

/// Logs, with each run's rows together.
#[derive(Clone, Debug)]
pub struct Readings<'a> {
    /// Each sensor's name and readings, with NaN for none.
    pub columns: Vec<(&'a str, &'a [f32])>,
    /// For each row, the ticks since the row before, or 0 at the start of a run.
    pub ticks: &'a [u64],
    pub tick: Option<Tick>,
}

/// Learns from every row. The rate of false alarms is that of a second monitor, which is learned in
/// the same way without the last quarter of the rows. `progress` is called twice for each sensor.
pub fn learn(readings: &Readings, progress: &dyn Fn()) -> Result<(Healthy, Findings)> {
    let (rows, sensors) = (readings.ticks.len(), readings.columns.len());
    if sensors > MOST_SENSORS {
        bail!("limit", "there are {sensors} sensors, and a monitor takes at most {MOST_SENSORS}");
    }
    let series = standardise(readings, rows);
    if series.iter().all(|series| series.readings < LEAST_READINGS) {
        bail!("model", "a monitor needs a column with at least {LEAST_READINGS} numbers");
    }
    let model = fit(readings, &series, progress)?;
    let split = rows - rows / 4;
    let names = || readings.columns.iter().map(|column| column.0.to_owned()).zip(&series);
    let named = |is_one: &dyn Fn(&Series) -> bool| {
        Vec::from_iter(names().filter(|(_, series)| is_one(series)).map(|(name, _)| name))
    };
    let mut findings = Findings {
        held_out: None,
        drifting: named(&|series| drifts(series, split)),
        constant: named(&|series| series.is_constant),
        unwatched: named(&|series| series.readings < LEAST_READINGS),
        glitches: names().map(|(name, own)| (name, own.glitches)).filter(|own| own.1 > 0).collect(),
    };
    drop(series);
    if rows - split >= LEAST_HELD_OUT {
        let earlier = fit(readings, &standardise(readings, split), progress)?;
        let columns = Vec::from_iter(readings.columns.iter().map(|column| column.1));
        findings.held_out = HeldOut::measure(&earlier, (&columns, readings.ticks), split)?;
    }
    Ok((model, findings))
}

fn standardise(readings: &Readings, rows: usize) -> Vec<Series> {
    let series = |(_, values): &(_, &[f32])| Series::new(&values[..rows], &readings.ticks[..rows]);
    readings.columns.iter().map(series).collect()
}

fn fit(readings: &Readings, series: &[Series], progress: &dyn Fn()) -> Result<Healthy> {
    let mut names = NameList::default();
    for (index, (name, _)) in readings.columns.iter().enumerate() {
        if names.insert(name) != index {
            bail!("model", "two sensors are called {name:?}");
        }
    }
    let rows = series[0].values.len();
    let searched = parents::thinned(rows, series.len());
    let sensor = |(index, own): (usize, &Series)| {
        let [within, across] =
            [None, Some(readings.ticks)].map(|ticks| Family { own, ticks, parents: Vec::new() });
        let steps: Vec<_> = across.points(0..rows).collect();
        let has_steps = steps.len() >= LEAST_READINGS;
        let term = |family| term(family, (series, index), &searched);
        progress();
        Sensor {
            mean: own.mean,
            deviation: own.deviation,
            reach: own.reach,
            stride: if has_steps {
                calibrate::stride(&steps, own.floor, series.len()) as f32
            } else {
                0.0
            },
            patience: own.patience,
            within: (own.readings >= LEAST_READINGS).then(|| term(&within)),
            across: has_steps.then(|| term(&across)),
        }
    };
    Ok(Healthy {
        names,
        sensors: series.iter().enumerate().map(sensor).collect(),
        tick: readings.tick,
        run_column: None,
        time_column: None,
    })
}

/// Each set of parents gets a fit and a tolerance of its own, so that a missing reading is never guessed.
fn term<'a>(
    alone: &Family<'a>,
    (series, index): (&'a [Series], usize),
    searched: &[usize],
) -> Term {
    checkpoint();
    let parents = parents::choose(alone.clone(), &series[..index], searched);
    let regression = |set: usize| {
        let places = || (0..parents.len()).filter(move |place| set >> place & 1 == 1);
        let present = places().map(|place| &series[parents[place]]).collect();
        let family = Family { parents: present, ..alone.clone() };
        let points: Vec<_> = family.points(0..alone.own.values.len()).collect();
        let (line, tolerance) = calibrate::regress(&family, &points, series.len());
        let own = alone.inputs();
        let mut weights = vec![0.0; own + parents.len()];
        for (place, weight) in (0..own).chain(places().map(|place| own + place)).zip(line.weights) {
            weights[place] = weight as f32;
        }
        Regression { tolerance: tolerance as f32, intercept: line.intercept as f32, weights }
    };
    Term { regressions: (0..1 << parents.len()).map(regression).collect(), parents }
}
