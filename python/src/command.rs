//! The command line, run in this process.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList};
use surmise_cli::{ByState, Caller, Returned};
use surmise_host::watch::Watch;

use crate::failure::Result;
use crate::model::Model;
use crate::{job, json};

/// What a command gave.
#[pyclass(frozen, get_all, module = "surmise._native")]
pub struct Reply {
    json: Py<PyAny>,
    /// The model that it read, if any.
    model: Option<Py<Model>>,
    files: HashMap<String, Py<PyBytes>>,
    /// The keys of each, whether it has a row for each state, and its entries.
    arrays: Vec<(Vec<String>, bool, Py<PyAny>)>,
}

/// The whole of the `surmise` command. Gives its exit status.
#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| surmise_cli::main(arguments))
}

/// Runs a command, for which `models` and `files` stand in for what is at their paths. Outputs at the
/// `kept` paths come back, and warnings are appended even if it fails.
#[pyfunction]
pub fn run(
    arguments: Vec<OsString>,
    models: HashMap<PathBuf, Py<Model>>,
    files: HashMap<PathBuf, PyBackedBytes>,
    kept: Vec<PathBuf>,
    warnings: &Bound<PyList>,
    show: &Bound<PyAny>,
) -> Result<Reply> {
    let (py, name) = (show.py(), arguments.first().cloned().unwrap_or_default());
    let models = models.into_iter().map(|(path, model)| (path, model.get().loaded())).collect();
    let files = files.into_iter().map(|(path, bytes)| (path, bytes.to_vec())).collect();
    let caller = Arc::new(Caller::new(models, files, kept));
    let progress = |watch: &Watch| {
        let own = || (format!("{} {}", name.display(), watch.news()).trim_end().into(), None);
        show.call1(caller.progress().unwrap_or_else(own)).map(drop)
    };
    let shared = Some(caller.clone());
    let outcome = job::run(py, 0, || surmise_cli::run_for(shared, arguments), progress)?;

    let Returned { warnings: said, loaded, files, arrays } =
        std::mem::take(&mut *caller.returned());
    said.iter().try_for_each(|warning| warnings.append(warning))?;
    let file = |(path, bytes): (PathBuf, Vec<u8>)| {
        (path.to_string_lossy().into(), PyBytes::new(py, &bytes).unbind())
    };
    let array = |(keys, array)| (keys, matches!(array, ByState::Rows(_)), to_numpy(py, array));
    Ok(Reply {
        json: json::to_python(py, &outcome?)?.unbind(),
        model: loaded.map(|loaded| Py::new(py, Model::from(loaded))).transpose()?,
        files: files.into_iter().map(file).collect(),
        arrays: arrays.into_iter().map(array).collect(),
    })
}

/// No action is −1.
fn to_numpy(py: Python, array: ByState) -> Py<PyAny> {
    match array {
        ByState::Numbers(numbers) | ByState::Rows(numbers) => numbers.into_pyarray(py).into_any(),
        ByState::Actions(actions) => {
            let numbers = actions.into_iter().map(|action| action.map_or(-1, i64::from));
            Vec::from_iter(numbers).into_pyarray(py).into_any()
        }
    }
    .unbind()
}
