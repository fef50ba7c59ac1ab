//! A monitor's JSON file. Each key after `sensors` has an entry for each sensor.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::{Value, json};
use surmise::healthy::internal::MOST_PARENTS;

use super::model::{Healthy, MOST_SENSORS, Regression, Sensor, Term};
use crate::input::NameList;
use crate::learn::as_chosen;
use crate::sequence::json::{self, Document};
use crate::{Result, error};

const VERSION: u32 = 1;
const KEYS: [&str; 15] = [
    "kind",
    "version",
    "tick",
    "run_column",
    "time_column",
    "sensors",
    "means",
    "deviations",
    "reaches",
    "strides",
    "patience",
    "within_parents",
    "within",
    "across_parents",
    "across",
];
const ANY: RangeInclusive<f32> = -1e37..=1e37;
/// Its inverse is a normal number too.
const POSITIVE: RangeInclusive<f32> = 1e-37..=1e37;

pub(crate) fn read(document: &Document) -> Result<Healthy> {
    match document.get("version")?.as_f64() {
        Some(own) if own == f64::from(VERSION) => {}
        Some(later) if later > f64::from(VERSION) => {
            let cause =
                error!("unsupported", "this monitor has version {later}, from a later release");
            return Err(document.at("version", cause));
        }
        _ => return Err(document.refuse("version", format!("must be the number {VERSION}"))),
    }
    if let Some(key) = document.keys().find(|key| !KEYS.contains(key)) {
        return Err(document.refuse(key, "is not a key of a healthy monitor"));
    }
    let names = document.names("sensors")?;
    if !(1..=MOST_SENSORS).contains(&names.len()) {
        return Err(document.refuse("sensors", format!("must have from 1 to {MOST_SENSORS} names")));
    }
    let tick = match document.get("tick").ok().filter(|tick| !tick.is_null()) {
        Some(tick) => Some(
            (tick.as_str().map_or(tick.to_string(), str::to_owned).parse())
                .map_err(|error| document.at("tick", error))?,
        ),
        None => None,
    };
    let entries = |index| Entries { document, names: &names, index }.sensor();
    let sensors = (0..names.len()).map(entries).collect::<Result<_>>()?;
    let heading = |key| match document.get(key).unwrap_or(&Value::Null) {
        Value::Null => Ok(None),
        Value::String(heading) => Ok(Some(heading.clone())),
        _ => Err(document.refuse(key, "must be a column's heading")),
    };
    Ok(Healthy {
        names,
        sensors,
        tick,
        run_column: heading("run_column")?,
        time_column: heading("time_column")?,
    })
}

/// One sensor's entry under each key.
struct Entries<'a> {
    document: &'a Document<'a>,
    names: &'a NameList,
    index: usize,
}

fn float(value: &Value, range: RangeInclusive<f32>) -> Option<f32> {
    value.as_f64().map(|number| number as f32).filter(|number| range.contains(number))
}

fn floats(value: &Value) -> Option<Vec<f32>> {
    value.as_array()?.iter().map(|item| float(item, ANY)).collect()
}

impl Entries<'_> {
    fn get<T>(&self, key: &str, needed: &str, read: impl FnOnce(&Value) -> Option<T>) -> Result<T> {
        let (count, name) = (self.names.len(), &self.names[self.index]);
        let list = self.document.get(key)?.as_array().filter(|list| list.len() == count);
        let wrong_length = || format!("must be a list of {count}, with an entry for each sensor");
        let list = list.ok_or_else(|| self.document.refuse(key, wrong_length()))?;
        let entry = &list[self.index];
        let wrong = || format!("must have for {name:?} {needed}, and has {entry}");
        read(entry).ok_or_else(|| self.document.refuse(key, wrong()))
    }

    fn sensor(&self) -> Result<Sensor> {
        let mean = self.get("means", "a number that fits 32 bits", |mean| float(mean, ANY))?;
        let deviation = self.get("deviations", "a number above 0", |own| float(own, POSITIVE))?;
        let ticks = |ticks: &Value| {
            float(ticks, 1.0..=16e6).filter(|ticks| ticks.fract() == 0.0).map(|ticks| ticks as u32)
        };
        Ok(Sensor {
            mean,
            deviation,
            reach: self.get("reaches", "a number above 0", |own| float(own, POSITIVE))?,
            stride: self.get("strides", "a number not below 0", |own| float(own, 0.0..=1e37))?,
            patience: self.get(
                "patience",
                "a whole number of ticks, from 1 to 16 million",
                ticks,
            )?,
            within: self.term("within", 0)?,
            across: self.term("across", 1)?,
        })
    }

    /// `own` counts the weights that come before the parents'.
    fn term(&self, key: &str, own: usize) -> Result<Option<Term>> {
        let parent = |name: &Value| self.names.get(name.as_str()?).filter(|&at| at < self.index);
        let parents = |list: &Value| {
            let parents: Vec<_> = list.as_array()?.iter().map(parent).collect::<Option<_>>()?;
            (parents.len() <= MOST_PARENTS && parents.iter().all_unique()).then_some(parents)
        };
        let needed =
            format!("a list of at most {MOST_PARENTS} different sensors that come before it");
        let parents = self.get(&format!("{key}_parents"), &needed, parents)?;
        let (sets, weights) = (1 << parents.len(), own + parents.len());
        let regression =
            |(set, row): (usize, &Value)| {
                let row = floats(row).filter(|row| row.len() == 2 + weights)?;
                let is_used = |place: usize| set >> place & 1 == 1 || row[2 + own + place] == 0.0;
                (POSITIVE.contains(&row[0]) && (0..parents.len()).all(is_used)).then(|| {
                    Regression { tolerance: row[0], intercept: row[1], weights: row[2..].into() }
                })
            };
        let regressions = |rows: &Value| {
            let rows = rows.as_array()?;
            let is_whole = rows.len() == sets || (rows.is_empty() && parents.is_empty());
            rows.iter()
                .enumerate()
                .take(sets)
                .map(regression)
                .collect::<Option<Vec<_>>>()
                .filter(|_| is_whole)
        };
        let needed = format!(
            "{sets} rows of a tolerance above 0, an intercept and {weights} weights, with 0 for each \
             parent that a row does without"
        );
        let regressions = self.get(key, &needed, regressions)?;
        Ok((!regressions.is_empty()).then_some(Term { parents, regressions }))
    }
}

fn number(value: f32) -> Value {
    as_chosen(value).into()
}

pub(super) fn write(model: &Healthy) -> String {
    let each = |entry: &dyn Fn(&Sensor) -> Value| Value::from_iter(model.sensors.iter().map(entry));
    let parents = |term: &Option<Term>| {
        term.iter().flat_map(|term| &term.parents).map(|&at| model.names[at].as_str()).collect()
    };
    let row = |Regression { tolerance, intercept, weights }: &Regression| {
        Value::from_iter([tolerance, intercept].into_iter().chain(weights).copied().map(number))
    };
    let rows = |term: &Option<Term>| term.iter().flat_map(|t| &t.regressions).map(row).collect();
    json::write(&json!({
        "kind": "healthy",
        "version": VERSION,
        "tick": model.tick.map(|tick| tick.to_string()),
        "run_column": model.run_column,
        "time_column": model.time_column,
        "sensors": model.names[..],
        "means": each(&|sensor| number(sensor.mean)),
        "deviations": each(&|sensor| number(sensor.deviation)),
        "reaches": each(&|sensor| number(sensor.reach)),
        "strides": each(&|sensor| number(sensor.stride)),
        "patience": each(&|sensor| sensor.patience.into()),
        "within_parents": each(&|sensor| parents(&sensor.within)),
        "within": each(&|sensor| rows(&sensor.within)),
        "across_parents": each(&|sensor| parents(&sensor.across)),
        "across": each(&|sensor| rows(&sensor.across)),
    }))
}
