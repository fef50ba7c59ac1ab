//! The file of `--cases`: which column is what, and each row as a case.

use itertools::Itertools;
use surmise_host::bayes::diagram::Diagram;
use surmise_host::bayes::{Case, Network};
use surmise_host::input::{Absent, Row, TIME_HEADINGS, Table, heads_remarks, is_headed};
use surmise_host::{Error, Result};

use super::cases::settle;
use super::flags::Infer;

/// Where rows are separate cases, these columns need no `--ignore`, unless a variable has their
/// name. In a series they might mark the runs.
const LABELS: [&str; 7] = ["id", "case", "case_id", "row", "run", "sample", "#"];

pub struct CaseReader<'a> {
    table: &'a Table<'a>,
    network: &'a Network,
    diagram: Option<&'a Diagram>,
    /// What the flags say.
    common: Case,
    absent: Absent,
    /// Each column of readings, with its variable.
    columns: Vec<(usize, usize)>,
}

impl Infer {
    pub(super) fn ignored_columns(&self, table: &Table) -> Result<Vec<usize>> {
        self.ignore.iter().map(|name| table.column(name.trim())).collect()
    }

    pub(super) fn absent(&self) -> Absent {
        Absent(self.missing.as_ref().map(|marks| marks.iter().map(|m| m.trim().into()).collect()))
    }
}

impl<'a> CaseReader<'a> {
    /// For a series, `places_rows` tells the columns of its runs and times.
    pub fn new(
        table: &'a Table<'a>,
        network: &'a Network,
        (flags, common): (&Infer, Case),
        diagram: Option<&'a Diagram>,
        places_rows: Option<&dyn Fn(usize) -> bool>,
    ) -> Result<Self> {
        let (ignored, mut columns) = (flags.ignored_columns(table)?, Vec::new());
        let mut has_column = vec![false; network.variables().len()];
        for (column, heading) in table.headings().iter().enumerate() {
            if ignored.contains(&column) || places_rows.is_some_and(|places| places(column)) {
                continue;
            }
            let labels = LABELS.iter().filter(|_| places_rows.is_none());
            let mut others = ["note"].iter().chain(&TIME_HEADINGS).chain(labels);
            let is_aside = table.is_index(column)
                || heads_remarks(heading)
                || others.any(|name| is_headed(heading, name));
            let loosely = || {
                let alike = network.names().iter().positions(|name| is_headed(heading, name));
                let is_in_own_unit = |&variable: &usize| match &network.variables()[variable].cuts {
                    Some(cuts) if heading.ends_with([')', ']']) => {
                        heading[..heading.len() - 1].rsplit(['(', '[']).next() == Some(&cuts.unit)
                    }
                    _ => true,
                };
                alike.exactly_one().ok().filter(is_in_own_unit)
            };
            let variable = match network.find(heading).or_else(|error| loosely().ok_or(error)) {
                Ok(variable) => variable,
                Err(_) if is_aside => continue,
                Err(error) => {
                    let hint = places_rows.map_or("", |_| ", and --run or --time names its job");
                    let hinted =
                        |cause: &str| format!("{cause}; --ignore leaves a column out{hint}");
                    return Err(table.at_header(error.reworded(hinted)));
                }
            };
            if std::mem::replace(&mut has_column[variable], true) {
                let cause = format!("the column {heading:?} appears twice");
                return Err(table.at_header(Error::new("syntax", cause)));
            }
            let has_cuts = network.variables()[variable].cuts.is_some();
            let column =
                if has_cuts { table.use_column(column) } else { table.holds_names(column) };
            columns.push((column, variable));
        }
        if columns.is_empty() && ignored.is_empty() && places_rows.is_none() {
            let cause = "no column is named after a variable, so no case has a reading";
            return Err(table.at_header(Error::new("syntax", cause)));
        }
        Ok(Self { table, network, diagram, common, absent: flags.absent(), columns })
    }

    pub fn case(&self, row: &Row) -> Result<Case> {
        let mut case = self.common.clone();
        for &(column, variable) in &self.columns {
            let text = row.text_or_mark(column, &self.absent);
            let number = || self.table.read_number(column, text);
            case.read((self.network, variable), text, &self.absent, number)?;
        }
        settle(self.network, self.diagram, &mut case).map(|()| case)
    }
}
