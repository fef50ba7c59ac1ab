//! Which run each row of a log belongs to, and that its time moves forwards.

use std::cmp::Ordering;

use crate::input::{NameList, Row, Table};
use crate::{Error, Result};

/// A number, or a date and time that starts with its year, as its fields.
fn moment(table: &Table, column: usize, text: &str) -> Result<Vec<f64>> {
    if let Ok(number) = table.read_number(column, text) {
        return Ok(vec![number.value]);
    }
    let fields = text.trim_end_matches('Z').split(['-', '/', ':', 'T', ' ']);
    let fields: Option<Vec<f64>> = fields.map(|field| field.parse().ok()).collect();
    let is_clock = !text.contains(['-', '/']);
    fields.filter(|fields| fields.len() <= 6 && (is_clock || fields[0] >= 1000.0)).ok_or_else(
        || {
            Error::new(
                "syntax",
                format!("the time {text:?} is neither a number nor like 2025-03-31 14:05:00"),
            )
        },
    )
}

/// Reads a log's run and time columns, either of which it may lack. Runs may be interleaved.
pub struct Runs {
    run_column: Option<usize>,
    time_column: Option<usize>,
    names: NameList,
    /// Each run's last time.
    times: Vec<Vec<f64>>,
}

impl Runs {
    pub fn new(table: &Table, run: Option<&str>, time: Option<&str>) -> Result<Self> {
        let column = |name: Option<&str>| name.map(|name| table.column(name)).transpose();
        Ok(Self {
            run_column: column(run)?,
            time_column: column(time)?,
            names: NameList::default(),
            times: Vec::new(),
        })
    }

    /// Whether this is the run or the time.
    pub fn uses(&self, column: usize) -> bool {
        [self.run_column, self.time_column].contains(&Some(column))
    }

    /// The row's run, numbered by first appearance.
    pub fn run_of(&mut self, table: &Table, row: &Row) -> Result<usize> {
        let run = self.names.insert(self.run_column.map_or(Ok(""), |column| row.name(column))?);
        self.times.resize(self.names.len(), Vec::new());
        if let Some(column) = self.time_column {
            let time = moment(table, column, row.name(column)?)?;
            let fault = match time.partial_cmp(&self.times[run]) {
                Some(Ordering::Greater) => None,
                Some(Ordering::Equal) => Some("is repeated"),
                _ => Some("runs backwards"),
            };
            if let Some(fault) = fault {
                let hint = if self.run_column.is_some() {
                    "within its run"
                } else {
                    "(if a new run starts here, give --run COLUMN)"
                };
                return Err(Error::new(
                    "model",
                    format!("the time {} {fault} {hint}", row.text(column)),
                ));
            }
            self.times[run] = time;
        }
        Ok(run)
    }
}
