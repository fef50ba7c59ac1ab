//! What a log's columns are for.

use crate::input::{Absent, Tick};

/// What a log's rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rows {
    /// Ticks if there are runs, times or several files, and otherwise cases.
    #[default]
    AsTheyLook,
    Cases,
    Ticks,
}

/// The headings of the columns that are no variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asides {
    pub run: Option<String>,
    pub time: Option<String>,
    pub ignored: Vec<String>,
}

/// How to read a log's columns.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub missing: Absent,
    pub ignore: Vec<String>,
    /// What columns were for in the log that a model was learned from. This one need not have them.
    pub recalled: Asides,
    pub rows: Rows,
    pub run: Option<String>,
    pub time: Option<String>,
    pub tick: Option<Tick>,
    /// A sensor with more different numbers than this is left as numbers, to be cut. With 0, all are.
    pub bins: Option<usize>,
    pub cuts: Vec<(String, Vec<f32>)>,
    pub units: Vec<(String, String)>,
    pub targets: Vec<String>,
}
