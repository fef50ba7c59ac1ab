//! One file of a log: which of its columns is what, and its cells in the order of its runs.

use super::cells::Cells;
use super::layout::{Asides, Layout, Rows};
use super::written::FEW_STATES;
use crate::bayes::Network;
use crate::bayes::readings::Cuts;
use crate::input::{
    Keys, NameList, Place, Row, Spellings, Table, Tick, TickRule, Timeline, heads_remarks, place_of,
};
use crate::{Error, Result};

const MOST_COLUMNS: usize = 2_000;

pub(super) struct Sheet<'a> {
    pub columns: Vec<Cells<'a>>,
    /// As in [`Data::ticks`](super::Data::ticks).
    pub ticks: Vec<u64>,
    pub tick: Option<Tick>,
    pub asides: Asides,
}

/// What is known before the file is read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub table: &'a Table<'a>,
    pub layout: &'a Layout,
    pub given: Option<&'a Network>,
    pub rows: Rows,
    pub rule: TickRule,
}

impl<'a> Reader<'a> {
    fn is_named(&self, name: &str, column: usize) -> bool {
        self.table.find_column(name) == Some(column)
    }

    /// What a flag such as `--cuts` says of a column.
    fn flagged<T: Clone + Default>(&self, flags: &[(String, T)], column: usize) -> T {
        let flag = flags.iter().rfind(|flag| self.is_named(&flag.0, column));
        flag.map(|flag| flag.1.clone()).unwrap_or_default()
    }

    fn is_variable(&self, column: usize) -> bool {
        let heading = &self.table.headings()[column];
        self.given.is_some_and(|network| network.names().place_of(heading).is_some())
    }

    fn is_ignored(&self, column: usize) -> bool {
        let Layout { ignore, recalled, .. } = self.layout;
        ignore.iter().chain(&recalled.ignored).any(|name| self.is_named(name, column))
    }

    /// Whether the user has said that a column is to be learned from.
    fn is_wanted(&self, column: usize) -> bool {
        let heading = [&self.table.headings()[column]];
        let mut names = self.layout.targets.iter().chain(self.layout.cuts.iter().map(|own| &own.0));
        self.is_variable(column) || names.any(|name| place_of(name, &heading).is_some())
    }

    /// Whether a column goes back and forth between two values, now and then. Headed `run`, that
    /// tells whether a machine is running, and names no runs.
    fn is_switch(&self, column: usize) -> bool {
        let (mut values, mut last, mut rows, mut changes) = (NameList::default(), 0, 0, 0);
        // The pass that reads the rows meets any fault again, and reports it.
        let _ = self.table.for_each_row(|row| {
            let text = row.text_or_mark(column, &self.layout.missing);
            if !self.layout.missing.includes(text) {
                let value = values.insert(text);
                (last, rows, changes) = (value, rows + 1, changes + usize::from(value != last));
            }
            Ok(())
        });
        values.len() == 2 && changes > 1 && 4 * changes < rows
    }

    /// The timeline, if the rows are ticks. Without flags, columns with the usual headings place
    /// them; but where the rows may be cases, only times that rise through more rows than a
    /// variable has states.
    fn timeline(&self) -> Result<Option<(Timeline<'a>, Keys)>> {
        let Self { table, layout, rule, .. } = *self;
        let Layout { run, time, recalled, .. } = layout;
        let is_read = |column: usize| !self.is_ignored(column);
        let recalled = Keys::recalled(table, [&recalled.run, &recalled.time], is_read);
        let named = Keys::named(table, run, time)?.or(recalled);
        let is_free = |column: usize| {
            let is_key = [named.run, named.time].contains(&Some(column));
            !self.is_ignored(column) && !self.is_wanted(column) && !is_key
        };
        let usual = Keys::usual(table, is_free);
        let has_digits = |&column: &usize| {
            table.sample(column).next().is_some_and(|text| text.contains(char::is_numeric))
        };
        let time = named.time.or(usual.time.filter(has_digits));
        let run = usual.run.filter(|&column| !self.is_switch(column));
        let keys = Keys { run: named.run.or(run), time };
        let is_asked = named.run.or(named.time).is_some() || layout.tick.is_some();
        if is_asked || self.rows == Rows::Ticks {
            return Ok(Some((Timeline::new(table, keys, rule)?, keys)));
        } else if self.rows == Rows::Cases || time.is_none() {
            return Ok(None);
        }
        let is_long = |timeline: &Timeline| timeline.steps() >= FEW_STATES;
        match Timeline::new(table, keys, rule) {
            Err(error) if error.kind() == "ambiguous" => Err(error),
            timeline => Ok(timeline.ok().filter(is_long).map(|timeline| (timeline, keys))),
        }
    }

    /// The columns to learn from, with no rows yet, and the headings of those that are ignored.
    fn columns(&self, timeline: Option<&Timeline>) -> Result<(Vec<Cells<'a>>, Vec<String>)> {
        let Self { table, layout, given, .. } = *self;
        let (mut columns, mut ignored) = (Vec::<Cells>::new(), Vec::new());
        for (column, heading) in table.headings().iter().enumerate() {
            let is_aside = (table.is_index(column) && !self.is_variable(column))
                || (heads_remarks(heading) && !self.is_wanted(column));
            if self.is_ignored(column) {
                ignored.push(table.headings()[table.use_column(column)].clone());
                continue;
            } else if is_aside || timeline.is_some_and(|timeline| timeline.uses(column)) {
                continue;
            } else if heading.is_empty() {
                let cause =
                    format!("column {} has no name; name it, or give --ignore ''", column + 1);
                return Err(table.at_header(Error::new("syntax", cause)));
            } else if columns.len() == MOST_COLUMNS {
                let cause = format!("there are more than {MOST_COLUMNS} columns to learn from");
                return Err(table.at_header(Error::new("limit", cause)));
            }
            let hinted = |cause: &str| format!("{cause}; --ignore leaves a column out");
            let name = given.map(|network| network.find(heading).map(|v| &network.names()[v]));
            let name =
                name.unwrap_or(Ok(heading)).map_err(|e| table.at_header(e.reworded(hinted)))?;
            if table.column(heading)? != column || columns.iter().any(|other| other.name == name) {
                let cause = format!("the column {heading:?} appears twice");
                return Err(table.at_header(Error::new("syntax", cause)));
            }
            let (points, unit) =
                (self.flagged(&layout.cuts, column), self.flagged(&layout.units, column));
            let (cuts, spellings) =
                (Cuts { points, unit, ..Cuts::default() }, Spellings::default());
            let variable = given.and_then(|own| Some(&own.variables()[own.names().get(name)?]));
            let is_named = variable.is_some_and(|variable| variable.cuts.is_none());
            columns.push(Cells { name, column, cuts, is_named, spellings, cells: Vec::new() });
        }
        if columns.is_empty() {
            return Err(table.at_header(Error::new("model", "there is no column to learn from")));
        }
        Ok((columns, ignored))
    }

    /// With a given network, each column has its variable's name.
    pub fn read(&self) -> Result<Sheet<'a>> {
        let (timeline, keys) = self.timeline()?.unzip();
        let ((mut columns, ignored), mut places) = (self.columns(timeline.as_ref())?, Vec::new());
        let mut add = |row: &Row| {
            columns.iter_mut().for_each(|column| column.add(row, &self.layout.missing));
            Ok(())
        };
        if let Some(timeline) = &timeline {
            timeline
                .for_each_row(|row, place| add(row).map(|()| places.push((places.len(), place))))?;
            places.sort_by_key(|(_, place): &(usize, Place)| place.run);
            for column in &mut columns {
                column.cells = places.iter().map(|&(row, _)| column.cells[row]).collect();
            }
        } else {
            self.table.for_each_row(add)?;
        }
        if columns[0].cells.is_empty() {
            return Err(self.table.no_rows());
        }
        let Keys { run, time } = keys.unwrap_or_default();
        let [run, time] = [run, time].map(|key| Some(self.table.headings()[key?].clone()));
        Ok(Sheet {
            columns,
            ticks: places.iter().map(|(_, place)| place.ticks).collect(),
            tick: timeline.and_then(|timeline| timeline.tick()),
            asides: Asides { run, time, ignored },
        })
    }
}
