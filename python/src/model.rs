//! A model that Python holds.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use crate::failure::Result;
use crate::json;

#[pyclass(frozen, module = "surmise._native")]
pub struct Model {
    pub inner: Arc<surmise_host::Model>,
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(path: PathBuf) -> Result<Self> {
        Ok(Self { inner: surmise_host::Model::load(path)?.into() })
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.inner.kind().facts())
    }
}
