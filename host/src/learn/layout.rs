//! What a log's columns are for.

use super::Binning;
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
    pub binning: Binning,
    pub cuts: Vec<(String, Vec<f32>)>,
    pub units: Vec<(String, String)>,
    pub targets: Vec<String>,
}
