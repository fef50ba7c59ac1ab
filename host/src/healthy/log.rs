//! Running a monitor through a log, a row at a time. Memory grows with the runs, and not the rows.

use std::collections::HashMap;

use surmise::Real;
use surmise::healthy::{Monitor, Verdict};

use super::compile::Parts;
use super::model::Healthy;
use crate::bayes::readings::{Cuts, measurement};
use crate::input::{Keys, Number, Row, Table, TickRule, Timeline, WaitingRuns};
use crate::learn::Layout;
use crate::{Error, Result, bail};

/// The words for a switch's 0 and 1.
const SWITCH_WORDS: [[&str; 2]; 6] = [
    ["off", "on"],
    ["false", "true"],
    ["no", "yes"],
    ["closed", "open"],
    ["stopped", "running"],
    ["inactive", "active"],
];

/// The reading that a word such as `on` or `False` stands for.
pub fn switch(text: &str) -> Option<f32> {
    let place = |words: &[&str; 2]| words.iter().position(|word| word.eq_ignore_ascii_case(text));
    SWITCH_WORDS.iter().find_map(place).map(|place| place as f32)
}

/// A sensor's reading from a text, and the number that it was read as.
pub fn reading(name: &str, text: &str, number: Result<Number>) -> Result<f32> {
    match number {
        Ok(number) => measurement(&number, text, name, &Cuts::default()),
        Err(error) => {
            switch(text).ok_or_else(|| error.reworded(|cause| format!("{name}: {cause}")))
        }
    }
}

/// A log whose columns have been matched to a monitor's sensors. Any others are passed over.
pub struct Replay<'a> {
    model: &'a Healthy,
    table: &'a Table<'a>,
    layout: &'a Layout,
    given: &'a HashMap<usize, f32>,
    columns: Vec<Option<usize>>,
    pub timeline: Timeline<'a>,
    /// The sensors that the log has no column for.
    pub lacking: Vec<&'a str>,
}

impl<'a> Replay<'a> {
    /// `given` has readings that hold for every row, by sensor.
    pub fn new(
        model: &'a Healthy,
        table: &'a Table<'a>,
        layout: &'a Layout,
        given: &'a HashMap<usize, f32>,
    ) -> Result<Self> {
        let ignored = layout.ignore.iter().filter_map(|name| table.find_column(name));
        let ignored = Vec::from_iter(ignored.map(|column| table.holds_names(column)));
        let mut columns =
            model.columns(table.headings()).map_err(|error| table.at_header(error))?;
        let mut lacking = Vec::new();
        for (sensor, (column, name)) in columns.iter_mut().zip(model.names.iter()).enumerate() {
            lacking.extend(
                (column.is_none() && !given.contains_key(&sensor)).then_some(name.as_str()),
            );
            *column =
                column.filter(|c| !ignored.contains(c)).map(|column| table.use_column(column));
            if column.is_some() && given.contains_key(&sensor) {
                bail!(
                    "usage",
                    "{name} has both a column and --given; --ignore leaves the column out"
                );
            }
        }
        if columns.iter().all(Option::is_none) {
            let cause = format!("no column is one of the sensors: {}", model.names.join(", "));
            return Err(table.at_header(Error::new("syntax", cause)));
        }

        let is_free =
            |column: usize| !ignored.contains(&column) && !columns.contains(&Some(column));
        let recalled = Keys::recalled(table, [&model.run_column, &model.time_column], is_free);
        let keys = Keys::named(table, &layout.run, &layout.time)?.or(recalled);
        let keys = keys.or(Keys::usual(table, is_free));
        let rule = layout.tick.map_or(TickRule::OfModel(model.tick), TickRule::Given);
        let timeline = Timeline::new(table, keys, rule)?;
        Ok(Self { model, table, layout, given, columns, timeline, lacking })
    }

    /// A row's reading of each sensor, with NaN for none.
    pub fn readings(&self, row: &Row) -> Result<Vec<f32>> {
        let cell = |(sensor, column): (usize, &Option<usize>)| {
            let Some(column) = *column else {
                return Ok(self.given.get(&sensor).copied().unwrap_or(f32::NAN));
            };
            match row.text_or_mark(column, &self.layout.missing) {
                text if self.layout.missing.includes_among_numbers(text) => Ok(f32::NAN),
                text => {
                    reading(&self.model.names[sensor], text, self.table.read_number(column, text))
                }
            }
        };
        self.columns.iter().enumerate().map(cell).collect()
    }

    /// Visits each row with its verdict, and the monitor as that row left it.
    pub fn run<T: Real>(
        &self,
        mut visit: impl FnMut(&Row, Verdict<T>, &Monitor<T>) -> Result<()>,
    ) -> Result<()> {
        let mut waiting = WaitingRuns::default();
        self.model.parts().monitor(|monitor| {
            self.timeline.for_each_row(|row, place| {
                if let Some(own) = waiting.turn_to(place, || Some(monitor.remembered().to_vec())) {
                    monitor.remembered().copy_from_slice(&own);
                }
                visit(row, Parts::score(monitor, place.ticks, &self.readings(row)?)?, monitor)
            })
        })
    }
}
