//! `surmise._native`, on which the Python package stands. `surmise/_native.pyi` gives its types.

#![warn(clippy::disallowed_methods)]

mod failure;
mod json;
mod model;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::model::Model;
}
