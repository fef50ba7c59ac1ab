//! The picture of a training.

use pyo3::prelude::*;
use surmise_host::output::{Chart, Series};

use crate::failure::Result;

/// Each point is an episode's number, and the mean return since the point before.
#[pyfunction]
pub fn learning_curve(title: &str, points: Vec<(f64, f64)>) -> Result<String> {
    let series = Series { name: title.into(), points };
    Ok(Chart::new(title, "episode", "mean return", [series]).svg()?)
}
