//! What devices store, given as bytes or as a file. Either may be a dump of flash.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use surmise_host::output::write_files;
use surmise_host::stored::Dump;
use surmise_host::{Error, ReadOptions, error};

use crate::failure::Result;

pub enum Source {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl FromPyObject<'_, '_> for Source {
    type Error = PyErr;

    fn extract(source: Borrowed<PyAny>) -> PyResult<Self> {
        let bytes = source.extract().map(Self::Bytes);
        bytes.or_else(|_| source.extract().map(Self::Path)).map_err(|_| {
            PyTypeError::new_err(format!("a path or bytes are needed, not {}", source.get_type()))
        })
    }
}

impl Source {
    /// Gives `choose` the images and snapshots in it. An error names the file, or says that there
    /// is no `wanted` thing.
    pub fn search<T>(
        &self,
        wanted: &str,
        choose: impl FnOnce(Dump) -> surmise_host::Result<T>,
    ) -> surmise_host::Result<T> {
        let choose = |dump: Option<Dump>| {
            choose(dump.ok_or_else(|| error!("unsupported", "there is no {wanted} here"))?)
        };
        match self {
            Self::Bytes(bytes) => choose(Dump::search(bytes, "")?),
            Self::Path(path) => {
                path.metadata().map_err(|error| Error::io(path, error))?;
                choose(Dump::open(path, &ReadOptions::default())?)
                    .map_err(|error| error.in_file(path))
            }
        }
    }
}

/// Writes the file whole or not at all.
#[pyfunction]
pub fn write_file(py: Python, path: PathBuf, contents: &[u8]) -> Result<()> {
    Ok(py.detach(|| write_files(&[(&path, contents)], &[]))?)
}
