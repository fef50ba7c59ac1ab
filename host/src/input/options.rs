//! What settles a file that could be read in two ways.

use super::held::HeldFiles;

/// How to read a file. By default, one that could mean two things is refused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A label such as `windows-1252`. Default: what an XML file declares, or else UTF-8.
    /// A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// Rescale rows of probabilities that miss 1 by more than their rounding explains, instead of
    /// refusing them.
    pub normalize: bool,
    /// What to make of names that are nearly the same, such as `Aa` and `AA`.
    pub spelling: Option<Spelling>,
    /// The decimal mark of a table, which settles `1.450`.
    pub decimal_mark: Option<DecimalMark>,
    /// The order of day and month, which settles `01/02/2025`.
    pub date_order: Option<DateOrder>,
    /// The order of the entries in a UAI or XDSL file's tables.
    pub table_order: Option<TableOrder>,
    /// States of an MDP that are meant to have no rows, although they look like slips.
    pub terminal_states: Vec<String>,
    /// The same for every state that has no rows.
    pub any_terminal: bool,
    #[doc(hidden)]
    pub held: HeldFiles,
}

/// What to make of names that are nearly the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// Every spelling is a name of its own: `Aa` and `AA`, and also `1` and `01`.
    Exact,
    /// Letter case and spacing never matter.
    Merged,
}

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,450.5`
    Point,
    /// `1.450,5`
    Comma,
}

/// Which comes first in a date that does not start with four digits of its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// `31/01/2025`
    DayFirst,
    /// `01/31/2025`
    MonthFirst,
    /// `25/01/31`
    YearFirst,
}

/// Whose order a network's tables are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableOrder {
    /// The format's own.
    Standard,
    /// As pyAgrum writes it.
    PyAgrum,
    /// As pgmpy writes it.
    Pgmpy,
}
