//! What a log's columns are for.

use crate::input::{Absent, Tick};

/// How to read a log's columns.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub missing: Absent,
    pub ignore: Vec<String>,
    pub run: Option<String>,
    pub time: Option<String>,
    pub tick: Option<Tick>,
    pub bins: Option<usize>,
    /// Cut into equal shares of the rows, and not by what tells most about the targets.
    pub by_quantile: bool,
    pub cuts: Vec<(String, Vec<f32>)>,
    pub units: Vec<(String, String)>,
    pub targets: Vec<String>,
}
