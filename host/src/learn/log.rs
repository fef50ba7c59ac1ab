//! A CSV of cases or ticks, before its columns have states.

use rustc_hash::FxHashMap;

use super::bins::{Binning, cut_points};
use super::{Column, Data, MISSING, Runs};
use crate::bayes::readings::Cuts;
use crate::bayes::{Network, Variable};
use crate::input::{NameList, Source, Table, find_name, second_spelling};
use crate::{Error, Result};

const MOST_COLUMNS: usize = 2_000;
const MOST_STATES: usize = 1_000;
/// With more values than this, numbers need bins, and text that seldom repeats is an identifier.
const FEW_STATES: usize = 32;
const ABSENT: u32 = u32::MAX;

/// How to read a log's columns.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// What an absent value looks like. Default: `?`, `NA` and nothing.
    pub missing: Option<Vec<String>>,
    pub ignore: Vec<String>,
    pub run: Option<String>,
    pub time: Option<String>,
    pub bins: Option<usize>,
    pub binning: Binning,
    pub cuts: Vec<(String, Vec<f32>)>,
    pub units: Vec<(String, String)>,
    pub targets: Vec<String>,
}

/// A column as it was written.
#[derive(Default)]
struct Written {
    name: String,
    texts: NameList,
    /// For each text, where it first appears, and its value if it is a number.
    offsets: Vec<usize>,
    numbers: Vec<Option<f32>>,
    /// Why the first text that is not a number is not one.
    first_fault: Option<Error>,
    cells: Vec<u32>,
}

pub struct Log<'a> {
    source: &'a Source,
    layout: &'a Layout,
    columns: Vec<Written>,
    /// Each row's run, in rising order, if the log is a time series.
    runs: Vec<usize>,
    rows: usize,
}

impl Written {
    fn add(&mut self, table: &Table, text: &str, offset: usize) {
        let place = self.texts.insert(text);
        self.cells.push(place as u32);
        if place < self.offsets.len() {
            return;
        }
        // The value is rounded once, as a `float` constant in C would be.
        let narrow = text.replace(',', ".").parse::<f32>().ok();
        let checked = if narrow.is_some_and(|n| !n.is_finite()) {
            Ok(())
        } else {
            table.parse_number(text).map(drop)
        };
        self.offsets.push(offset);
        self.numbers.push(narrow.filter(|_| checked.is_ok()));
        self.first_fault = self.first_fault.take().or(checked.err());
    }

    fn number(&self, row: usize) -> Option<f32> {
        self.numbers
            .get(self.cells[row] as usize)
            .copied()
            .flatten()
            .filter(|number| !number.is_nan())
    }

    /// The distinct numbers, rising.
    fn levels(&self) -> Vec<f32> {
        let mut levels: Vec<_> =
            self.numbers.iter().flatten().map(|n| n + 0.0).filter(|n| !n.is_nan()).collect();
        levels.sort_by(f32::total_cmp);
        levels.dedup();
        levels
    }

    fn with_states(&self, states: Vec<String>, cuts: Option<Cuts>, state_of: &[u16]) -> Column {
        let cells = self
            .cells
            .iter()
            .map(|&text| state_of.get(text as usize).map_or(MISSING, |&state| state));
        Column { name: self.name.clone(), states, cuts, cells: cells.collect() }
    }

    fn binned(&self, cuts: Cuts, states: Vec<String>) -> Column {
        let state = |number: &Option<f32>| {
            number.and_then(|n| cuts.state(n)).map_or(MISSING, |state| state as u16)
        };
        let state_of: Vec<_> = self.numbers.iter().map(state).collect();
        self.with_states(states, Some(cuts), &state_of)
    }
}

impl<'a> Log<'a> {
    /// With `is_series`, or a run or time column, rows are ticks in order.
    pub fn read(source: &'a Source, layout: &'a Layout, is_series: bool) -> Result<Self> {
        let table = Table::open(source)?;
        let mut runs = Runs::new(&table, layout.run.as_deref(), layout.time.as_deref())?;
        let ignored: Vec<_> =
            layout.ignore.iter().map(|name| table.column(name)).collect::<Result<_>>()?;
        let used: Vec<_> = (0..table.headings().len())
            .filter(|&c| !runs.uses(c) && !ignored.contains(&c))
            .collect();
        if !(1..=MOST_COLUMNS).contains(&used.len()) {
            let cause = format!(
                "there must be from 1 to {MOST_COLUMNS} columns to learn from, not {}",
                used.len()
            );
            return Err(table.at_header(Error::new("limit", cause)));
        }
        let mut columns = Vec::new();
        for name in used.iter().map(|&column| &table.headings()[column]) {
            if name.is_empty() {
                return Err(table.at_header(Error::new(
                    "syntax",
                    "a column has no name; if it numbers the rows, give --ignore ''",
                )));
            }
            table.column(name)?;
            columns.push(Written { name: name.clone(), ..Written::default() });
        }

        let usual = ["", "?", "NA"].map(String::from).to_vec();
        let (absent, mut row_runs) = (layout.missing.as_ref().unwrap_or(&usual), Vec::new());
        let has_keys = layout.run.is_some() || layout.time.is_some();
        let visit = |row: &crate::input::Row| {
            row_runs.push(runs.run_of(&table, row)?);
            for (written, &column) in columns.iter_mut().zip(&used) {
                match row.text(column) {
                    text if absent.iter().any(|mark| mark == text) => written.cells.push(ABSENT),
                    _ => written.add(&table, row.name(column)?, row.offset()),
                }
            }
            Ok(())
        };
        // With nothing else to mark a tick, a row of empty cells is one.
        if is_series && !has_keys {
            table.for_each_row_even_empty(visit)
        } else {
            table.for_each_row(visit)
        }?;
        let rows = row_runs.len();
        if rows == 0 {
            return Err(table.at_header(Error::new("syntax", "there are no rows below the header")));
        }
        let mut order: Vec<_> = (0..rows).collect();
        order.sort_by_key(|&row| row_runs[row]);
        columns
            .iter_mut()
            .for_each(|column| column.cells = order.iter().map(|&row| column.cells[row]).collect());
        row_runs.sort_unstable();
        Ok(Self {
            source,
            layout,
            columns,
            runs: if is_series || has_keys { row_runs } else { Vec::new() },
            rows,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn layout(&self) -> &Layout {
        self.layout
    }

    /// Each row's run, or nothing if the rows are separate cases.
    pub fn runs(&self) -> &[usize] {
        &self.runs
    }

    /// A column by its name, in any letter case if that leaves no doubt.
    fn find(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
        find_name("column", name, &names).map_err(|error| error.in_file(self.source.path()))
    }

    fn data(&self, columns: Vec<Column>) -> Data {
        let starts =
            (0..self.runs.len()).map(|row| row == 0 || self.runs[row] != self.runs[row - 1]);
        Data { columns, starts: starts.collect() }
    }

    /// A column for each of a network's variables, which is wholly missing if the log lacks it.
    pub fn in_terms_of(&self, network: &Network) -> Result<Data> {
        let hidden = |v: &Variable| Column {
            name: v.name.clone(),
            states: v.states.clone(),
            cuts: v.cuts.clone(),
            cells: vec![MISSING; self.rows],
        };
        let mut columns: Vec<_> = network.variables().iter().map(hidden).collect();
        for written in &self.columns {
            let index = find_name("variable", &written.name, network.names()).map_err(|error| {
                let cause = format!("{}; --ignore leaves a column out", error.cause());
                Error::new("unknown_name", cause).in_file(self.source.path())
            })?;
            let variable = &network.variables()[index];
            let state = |(place, text): (usize, &String)| {
                let state = match (&variable.cuts, written.numbers[place]) {
                    (Some(cuts), Some(number)) if !variable.states.contains(text) => {
                        cuts.state(number)
                    }
                    _ => variable
                        .reading(text)
                        .map_err(|error| self.source.locate(written.offsets[place], error))?,
                };
                Ok(state.map_or(MISSING, |state| state as u16))
            };
            let state_of: Vec<_> =
                written.texts.iter().enumerate().map(state).collect::<Result<_>>()?;
            columns[index].cells = written.with_states(Vec::new(), None, &state_of).cells;
        }
        Ok(self.data(columns))
    }

    /// Gives every column its states, in an order that does not depend on the rows'. Cut points are
    /// chosen from the `training` rows alone, except a target's, which define what is predicted.
    pub fn discretise(&self, training: &[usize]) -> Result<Data> {
        let layout = self.layout;
        let by_column = |names: Vec<&String>| {
            names.into_iter().map(|name| self.find(name)).collect::<Result<Vec<_>>>()
        };
        let given: FxHashMap<_, _> = by_column(layout.cuts.iter().map(|c| &c.0).collect())?
            .into_iter()
            .zip(&layout.cuts)
            .collect();
        let build = |index: usize, rows: &[usize], classes: &[Option<usize>]| {
            self.column(
                &self.columns[index],
                given.get(&index).map(|given| &given.1[..]),
                rows,
                classes,
            )
        };
        let (targets, all) =
            (by_column(layout.targets.iter().collect())?, (0..self.rows).collect::<Vec<_>>());
        let labels = self
            .data(targets.iter().map(|&target| build(target, &all, &[])).collect::<Result<_>>()?);
        let label_columns: Vec<_> = (0..targets.len()).collect();
        let is_supervised = layout.binning == Binning::Target
            && !targets.is_empty()
            && labels.entries(&label_columns) <= MOST_STATES;
        let classes: Vec<_> = all
            .iter()
            .filter(|_| is_supervised)
            .map(|&row| labels.entry(&label_columns, row))
            .collect();

        let column = |index: usize| match targets.iter().position(|&target| target == index) {
            Some(label) => Ok(labels.columns[label].clone()),
            None => build(index, training, &classes),
        };
        let mut columns: Vec<_> = (0..self.columns.len()).map(column).collect::<Result<_>>()?;
        for (name, unit) in &layout.units {
            let not_cut =
                || Error::new("usage", format!("{name} has no cut points, so it takes no --unit"));
            columns[self.find(name)?].cuts.as_mut().ok_or_else(not_cut)?.unit.clone_from(unit);
        }
        Ok(self.data(columns))
    }

    fn column(
        &self,
        written: &Written,
        given: Option<&[f32]>,
        rows: &[usize],
        classes: &[Option<usize>],
    ) -> Result<Column> {
        let refuse = |text: usize, kind, cause: String| {
            let error = Error::new(kind, format!("the column {:?} {cause}", written.name));
            Err(self.source.locate(written.offsets.get(text).copied().unwrap_or(0), error))
        };
        let (levels, bins) = (written.levels(), self.layout.bins);
        let first_text = written.numbers.iter().position(Option::is_none);
        if written.texts.is_empty() || (first_text.is_none() && levels.is_empty()) {
            return refuse(0, "model", "has no values; --ignore leaves it out".into());
        }
        let is_continuous =
            levels.len() > bins.unwrap_or(FEW_STATES) && 2 * levels.len() > written.texts.len();
        if let (Some(text), Some(fault)) =
            (first_text.filter(|_| is_continuous || given.is_some()), &written.first_fault)
        {
            return refuse(
                text,
                "syntax",
                format!(
                    "is numeric, but {}; --missing names marks of an absent value",
                    fault.cause()
                ),
            );
        }
        let present = written.cells.iter().filter(|&&cell| cell != ABSENT).count();
        let counts_rows = levels.len() == present
            && levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0 && pair[0].fract() == 0.0);
        let seldom_repeats = first_text.is_some() && 2 * written.texts.len() > present;
        if written.texts.len() > FEW_STATES && given.is_none() && (counts_rows || seldom_repeats) {
            let cause = format!(
                "looks like an identifier, with {} values in {present} rows; leave it out with --ignore, or name it with --run or --time",
                written.texts.len()
            );
            return refuse(FEW_STATES, "model", cause);
        }
        let points = match (given, bins) {
            (Some(points), _) => points.to_vec(),
            (None, Some(bins)) if is_continuous => {
                let samples = rows.iter().filter_map(|&row| {
                    Some((written.number(row)?, classes.get(row).copied().flatten()))
                });
                cut_points(samples.collect(), bins)
            }
            _ if is_continuous => {
                return refuse(
                    FEW_STATES,
                    "model",
                    format!(
                        "has {} different numbers; cut it into states with --bins or --cuts, or --ignore it",
                        levels.len()
                    ),
                );
            }
            _ if written.texts.len() > MOST_STATES => {
                return refuse(MOST_STATES, "limit", format!("has more than {MOST_STATES} states"));
            }
            _ => return Ok(self.listed(written, &levels)),
        };
        let cuts = Cuts { points, unit: String::new() };
        Ok(written.binned(cuts.clone(), cuts.state_names()))
    }

    /// A column with a state for each of its values: numbers by size, then text by its characters.
    fn listed(&self, written: &Written, levels: &[f32]) -> Column {
        let is_numeric = written.first_fault.is_none();
        let rank = |text: usize| {
            written.numbers[text]
                .map_or(levels.len(), |n| levels.partition_point(|&level| level < n))
        };
        let mut order: Vec<_> = (0..written.texts.len()).collect();
        order.sort_by_key(|&text| (rank(text), &written.texts[text]));
        if is_numeric && self.layout.bins.is_some() && levels.iter().all(|level| level.is_finite())
        {
            // Cuts between the few values let firmware pass any number.
            let points = levels
                .windows(2)
                .map(|pair| super::bins::between(pair[0], pair[1], true))
                .collect();
            return written.binned(
                Cuts { points, unit: String::new() },
                levels.iter().map(f32::to_string).collect(),
            );
        }
        let (mut states, mut state_of) = (Vec::<String>::new(), vec![MISSING; order.len()]);
        // "1" and "1.0" are one state.
        let exact = |text: &str| text.replace(',', ".").parse::<f64>().ok().filter(|_| is_numeric);
        for text in order
            .into_iter()
            .filter(|&text| !(is_numeric && written.numbers[text].is_some_and(f32::is_nan)))
        {
            let name = &written.texts[text];
            if states.last().is_none_or(|last| exact(last).is_none() || exact(last) != exact(name))
            {
                states.push(name.clone());
            }
            state_of[text] = states.len() as u16 - 1;
        }
        written.with_states(states, None, &state_of)
    }

    /// What looks like a slip in the log, though it could be meant.
    pub fn warnings(&self) -> Vec<String> {
        let slip = |column: &Written| {
            let what = format!("the states of {:?}", column.name);
            let (place, warning) = second_spelling(&what, &column.texts)?;
            let line = self.source.line_at(column.offsets[place]);
            Some(format!("{}, line {line}: {warning}", self.source.path().display()))
        };
        self.columns.iter().filter(|column| column.first_fault.is_some()).filter_map(slip).collect()
    }
}
