//! The flags that settle a file which could be read in two ways.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use surmise_host::{DateOrder, DecimalMark, ReadOptions, Spelling, TableOrder};

const MARKS: &[(&str, DecimalMark)] =
    &[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)];
const DATES: &[(&str, DateOrder)] = &[
    ("day-first", DateOrder::DayFirst),
    ("month-first", DateOrder::MonthFirst),
    ("year-first", DateOrder::YearFirst),
];
const WRITERS: &[(&str, TableOrder)] = &[
    ("standard", TableOrder::Standard),
    ("pyagrum", TableOrder::PyAgrum),
    ("pgmpy", TableOrder::Pgmpy),
];

/// A parser that takes one of these names, and gives its value.
fn one_of<T: Copy + Send + Sync>(named: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(named.iter().map(|choice| choice.0))
        .map(|name| named.iter().find(|choice| choice.0 == name).expect("the name is listed").1)
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options for reading any file")]
pub struct Reading {
    /// Rescale rows of probabilities that do not sum to 1
    #[arg(long, global = true)]
    normalize: bool,
    /// The encoding, such as windows-1252 [default: what XML declares, or UTF-8]
    #[arg(long, global = true, value_name = "NAME")]
    encoding: Option<String>,
    /// Every spelling is a name of its own: Aa and AA, 1 and 01
    #[arg(long, global = true, conflicts_with = "merge_names")]
    exact_names: bool,
    /// Letter case and spacing never tell names apart
    #[arg(long, global = true)]
    merge_names: bool,
    /// The decimal mark, where 1.450 could be read in two ways
    #[arg(long, global = true, value_parser = one_of(MARKS), value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The order of day and month, where 01/02/2025 could be read in two ways
    #[arg(long, global = true, value_parser = one_of(DATES), value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// Whose order the tables of a UAI or XDSL file are in
    #[arg(long, global = true, value_parser = one_of(WRITERS), value_name = "WRITER")]
    table_order: Option<TableOrder>,
    /// A state of an MDP that is meant to have no rows; repeat for more
    #[arg(long, global = true, value_name = "STATE", allow_hyphen_values = true)]
    terminal: Vec<String>,
    /// Every state of an MDP that has no rows is meant to
    #[arg(long, global = true)]
    any_terminal: bool,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        (options.normalize, options.encoding) = (self.normalize, self.encoding.clone());
        let merged = self.merge_names.then_some(Spelling::Merged);
        options.spelling = self.exact_names.then_some(Spelling::Exact).or(merged);
        options.decimal_mark = self.decimal;
        options.date_order = self.dates;
        options.table_order = self.table_order;
        options.terminal_states = self.terminal.clone();
        options.any_terminal = self.any_terminal;
        options
    }
}
