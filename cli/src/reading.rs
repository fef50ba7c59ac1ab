//! The flags that settle a file which could be read in two ways.

use surmise_host::{DateOrder, DecimalMark, ReadOptions, Spelling, TableOrder};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Dates {
    #[value(name = "day-first")]
    Day,
    #[value(name = "month-first")]
    Month,
    #[value(name = "year-first")]
    Year,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tables {
    Standard,
    Pyagrum,
    Pgmpy,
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
    #[arg(long, global = true, value_enum, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The order of day and month, where 01/02/2025 could be read in two ways
    #[arg(long, global = true, value_enum, value_name = "ORDER")]
    dates: Option<Dates>,
    /// Whose order the tables of a UAI or XDSL file are in
    #[arg(long, global = true, value_enum, value_name = "WRITER")]
    table_order: Option<Tables>,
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
        options.spelling = self
            .exact_names
            .then_some(Spelling::Exact)
            .or(self.merge_names.then_some(Spelling::Merged));
        options.decimal_mark = self.decimal.map(|mark| match mark {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        options.date_order = self.dates.map(|order| match order {
            Dates::Day => DateOrder::DayFirst,
            Dates::Month => DateOrder::MonthFirst,
            Dates::Year => DateOrder::YearFirst,
        });
        options.table_order = self.table_order.map(|writer| match writer {
            Tables::Standard => TableOrder::Standard,
            Tables::Pyagrum => TableOrder::PyAgrum,
            Tables::Pgmpy => TableOrder::Pgmpy,
        });
        (options.terminal_states, options.any_terminal) =
            (self.terminal.clone(), self.any_terminal);
        options
    }
}
