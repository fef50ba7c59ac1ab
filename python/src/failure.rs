//! Our errors as Python's exceptions.

use pyo3::prelude::*;
use surmise_host::Error;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    /// Becomes a `surmise.Error`, with the command line's message.
    Ours(Error),
    /// Raised by Python's own code, such as a callback, and passed on as it is.
    Raised(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl From<surmise::Error> for Failure {
    fn from(error: surmise::Error) -> Self {
        Self::Ours(error.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Ours(error) => error,
            Failure::Raised(raised) => return raised,
        };
        Python::attach(|py| {
            let file = error.file().map(|path| path.to_string_lossy());
            let parts = (error.to_string(), error.kind(), file, error.line());
            let module = py.import("surmise._errors");
            module
                .and_then(|module| module.call_method1("of_kind", parts))
                .map_or_else(|broken| broken, PyErr::from_value)
        })
    }
}
