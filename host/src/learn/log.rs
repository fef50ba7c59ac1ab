//! A CSV of cases or ticks, before its columns have states.

use super::layout::Layout;
use super::written::{Cells, Choice, MOST_STATES, Written};
use super::{Column, Data, MISSING};
use crate::bayes::Network;
use crate::bayes::readings::Cuts;
use crate::input::{
    Input, Keys, Place, Row, Spellings, Table, Tick, TickRule, Timeline, find_name, heads_remarks,
    place_of,
};
use crate::{Error, Result, error};

const MOST_COLUMNS: usize = 2_000;

enum Columns {
    /// One for each variable of a given network, wholly missing if the log lacks it.
    Given(Vec<Column>),
    Written(Vec<Written>),
}

pub struct Log<'a> {
    input: &'a Input,
    layout: &'a Layout,
    columns: Columns,
    /// Each row's run, in rising order, or nothing if the rows are separate cases.
    pub runs: Vec<usize>,
    /// As in [`Data::ticks`].
    ticks: Vec<u64>,
    /// How long a tick is, if that is known.
    pub tick: Option<Tick>,
    pub rows: usize,
}

/// What a flag such as `--cuts` says of the column with this heading.
fn flagged<T: Clone + Default>(flags: &[(String, T)], column: usize, table: &Table) -> T {
    let is_about = |flag: &&(String, T)| place_of(&flag.0, table.headings()) == Some(column);
    flags.iter().rfind(is_about).map(|flag| flag.1.clone()).unwrap_or_default()
}

/// The columns to learn from, with no rows yet.
fn columns<'a>(
    table: &'a Table,
    layout: &Layout,
    timeline: &Timeline,
    given: Option<&'a Network>,
) -> Result<Vec<Cells<'a>>> {
    let ignored: Vec<_> =
        layout.ignore.iter().map(|name| table.column(name)).collect::<Result<_>>()?;
    let mut columns = Vec::<Cells>::new();
    for (column, name) in table.headings().iter().enumerate() {
        let is_variable = given.is_some_and(|network| network.names().place_of(name).is_some());
        let is_target = layout.targets.iter().any(|target| place_of(target, &[name]).is_some());
        let is_aside = table.is_index(column) || (heads_remarks(name) && !is_target);
        if timeline.uses(column) || ignored.contains(&column) || (is_aside && !is_variable) {
            continue;
        }
        if name.is_empty() {
            let cause = format!("column {} has no name; name it, or give --ignore ''", column + 1);
            return Err(table.at_header(Error::new("syntax", cause)));
        } else if columns.len() == MOST_COLUMNS {
            let cause = format!("there are more than {MOST_COLUMNS} columns to learn from");
            return Err(table.at_header(Error::new("limit", cause)));
        }
        let variable = given.map(|network| network.find(name).map(|v| &network.variables()[v]));
        let hinted = |cause: &str| format!("{cause}; --ignore leaves a column out");
        let variable = variable.transpose().map_err(|e| table.at_header(e.reworded(hinted)))?;
        let is_same =
            |other: &Cells| other.variable.zip(variable).is_some_and(|(a, b)| a.name == b.name);
        if table.column(name)? != column || columns.iter().any(is_same) {
            let cause = format!("the column {name:?} appears twice");
            return Err(table.at_header(Error::new("syntax", cause)));
        }
        let (points, unit) =
            (flagged(&layout.cuts, column, table), flagged(&layout.units, column, table));
        let (cuts, spellings) = (Cuts { points, unit, ..Cuts::default() }, Spellings::default());
        columns.push(Cells { name, column, variable, cuts, spellings, cells: Vec::new() });
    }
    if columns.is_empty() {
        return Err(table.at_header(Error::new("model", "there is no column to learn from")));
    }
    Ok(columns)
}

impl<'a> Log<'a> {
    /// Reads the cells as the states of a `given` network, if there is one. With `is_series`, or a
    /// run or time column, rows are ticks in order.
    pub fn read(
        table: &Table<'a>,
        layout: &'a Layout,
        given: Option<&Network>,
        is_series: bool,
    ) -> Result<Self> {
        let column =
            |name: &Option<String>| name.as_ref().map(|name| table.column(name)).transpose();
        let keys = Keys { run: column(&layout.run)?, time: column(&layout.time)? };
        let own_tick = given.and_then(Network::tick);
        let rule = own_tick.map_or(TickRule::OfLog, |tick| TickRule::OfModel(Some(tick)));
        let timeline = Timeline::new(table, keys, layout.tick.map_or(rule, TickRule::Given))?;
        let (mut columns, mut places) = (columns(table, layout, &timeline, given)?, Vec::new());
        let mut add = |row: &Row| {
            for Cells { column, spellings, cells, .. } in &mut columns {
                cells.push(spellings.add(row.text(*column), row.offset()));
            }
            Ok(())
        };
        if is_series || keys.run.or(keys.time).is_some() {
            timeline
                .for_each_row(|row, place| add(row).map(|()| places.push((places.len(), place))))?;
            places.sort_by_key(|(_, place): &(usize, Place)| place.run);
            for column in &mut columns {
                column.cells = places.iter().map(|&(row, _)| column.cells[row]).collect();
            }
        } else {
            table.for_each_row(add)?;
        }
        let rows = columns[0].cells.len();
        if rows == 0 {
            return Err(table.no_rows());
        }

        let columns = match given {
            Some(network) => {
                let column = |variable: &crate::bayes::Variable| {
                    let is_own =
                        |own: &&Cells| own.variable.is_some_and(|v| v.name == variable.name);
                    let own = columns.iter().find(is_own);
                    let cells = own.map(|own| own.states_of(variable, table, layout));
                    Ok(Column {
                        name: variable.name.clone(),
                        states: variable.states.clone(),
                        cuts: variable.cuts.clone(),
                        cells: cells.transpose()?.unwrap_or_else(|| vec![MISSING; rows]),
                    })
                };
                Columns::Given(network.variables().iter().map(column).collect::<Result<_>>()?)
            }
            None => {
                let settled = columns.into_iter().map(|column| column.settle(table, layout));
                Columns::Written(settled.collect::<Result<_>>()?)
            }
        };
        let (runs, ticks) = places.iter().map(|(_, place)| (place.run, place.ticks)).unzip();
        let tick = own_tick.filter(|_| layout.tick.is_none()).or(timeline.tick());
        Ok(Self { input: table.input(), layout, columns, runs, ticks, tick, rows })
    }

    fn data(&self, columns: Vec<Column>) -> Data {
        Data { columns, ticks: self.ticks.clone() }
    }

    /// Gives every column its states, in an order that does not depend on the rows'. Cut points are
    /// chosen from the `training` rows alone, except a target's, which define what is predicted.
    pub fn discretise(&self, training: &[usize]) -> Result<Data> {
        let (layout, written) = match &self.columns {
            Columns::Given(columns) => return Ok(self.data(columns.clone())),
            Columns::Written(written) => (self.layout, written),
        };
        let names: Vec<_> = written.iter().map(|column| column.name.as_str()).collect();
        let find = |name: &String| {
            find_name("column", name, &names).map_err(|error| error.in_file(self.input.path()))
        };
        let cut: Vec<_> = layout.cuts.iter().map(|cuts| find(&cuts.0)).collect::<Result<_>>()?;
        let targets: Vec<_> = layout.targets.iter().map(find).collect::<Result<_>>()?;
        let build = |index: usize, rows: &[usize], classes: &[Option<usize>]| {
            let points =
                cut.iter().rposition(|&cut| cut == index).map(|flag| &layout.cuts[flag].1[..]);
            let choice = Choice { points, is_target: targets.contains(&index), rows, classes };
            written[index].column(choice, layout, self.input)
        };

        let all: Vec<_> = (0..self.rows).collect();
        let labels = self
            .data(targets.iter().map(|&target| build(target, &all, &[])).collect::<Result<_>>()?);
        let label_columns: Vec<_> = (0..targets.len()).collect();
        let is_supervised = !layout.by_quantile
            && !targets.is_empty()
            && labels.entries(&label_columns) <= MOST_STATES;
        let labelled = if is_supervised { 0..self.rows } else { 0..0 };
        let classes: Vec<_> = labelled.map(|row| labels.entry(&label_columns, row)).collect();

        let column = |index: usize| match targets.iter().position(|&target| target == index) {
            Some(label) => Ok(labels.columns[label].clone()),
            None => build(index, training, &classes),
        };
        let mut columns: Vec<_> = (0..written.len()).map(column).collect::<Result<_>>()?;
        for (name, unit) in &layout.units {
            let not_cut = || error!("usage", "{name} has no cut points, so it takes no --unit");
            columns[find(name)?].cuts.as_mut().ok_or_else(not_cut)?.unit.clone_from(unit);
        }
        Ok(self.data(columns))
    }
}
