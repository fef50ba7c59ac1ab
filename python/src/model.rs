//! A model that Python holds, and what it tells of itself.

use std::ffi::OsStr;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use surmise_cli::Loaded;
use surmise_host::ModelKind;
use surmise_host::bayes::Network;
use surmise_host::bayes::diagram::Diagram;
use surmise_host::bounds::Layered;
use surmise_host::mdp::{LaidOut, Mdp};

use crate::failure::Result;
use crate::queries::{Queries, network_of};

#[pyclass(frozen, module = "surmise._native")]
pub struct Model {
    pub inner: Arc<surmise_host::Model>,
    unused_columns: Option<Vec<String>>,
    queries: Queries,
}

impl From<Loaded> for Model {
    fn from(Loaded { model, unused_columns }: Loaded) -> Self {
        Self { inner: model, unused_columns, queries: Queries::default() }
    }
}

impl Model {
    /// One that came from no file.
    pub fn built(kind: impl ModelKind, name: &str) -> Self {
        Loaded { model: surmise_host::Model::named(kind, name).into(), unused_columns: None }.into()
    }

    pub fn loaded(&self) -> Loaded {
        Loaded { model: self.inner.clone(), unused_columns: self.unused_columns.clone() }
    }

    /// An MDP's names, perhaps without its transitions.
    fn outline(&self) -> Result<&Mdp> {
        let outline = self.inner.get().map(LaidOut::outline);
        Ok(outline.map_or_else(|| self.inner.require("an MDP"), Ok)?)
    }

    fn network(&self) -> Result<&Network> {
        let model = &self.inner;
        let inside = (model.get().map(Diagram::network))
            .or(model.get().map(Layered::network))
            .or(network_of(model));
        Ok(inside.map_or_else(|| model.require("a Bayesian network"), Ok)?)
    }
}

/// A variable's name, its states and its parents.
type Node<'a> = (&'a str, &'a [String], Vec<&'a str>);
type Numbers<'py> = Bound<'py, PyArray1<u32>>;

#[pymethods]
impl Model {
    #[getter]
    fn path(&self) -> &OsStr {
        self.inner.path().as_os_str()
    }

    #[getter]
    fn noun(&self) -> &str {
        self.inner.kind().noun()
    }

    #[getter]
    fn is_mdp(&self) -> bool {
        self.outline().is_ok()
    }

    #[getter]
    fn is_network(&self) -> bool {
        self.network().is_ok()
    }

    /// The JSON of `infer`, if this is a query that a kept plan can answer.
    fn answer<'py>(
        &self,
        given: &Bound<'py, PyDict>,
        query: Vec<Bound<'py, PyAny>>,
    ) -> Result<Option<Bound<'py, PyDict>>> {
        self.queries.answer(&self.inner, given, &query)
    }

    fn nodes(&self) -> Result<Vec<Node<'_>>> {
        let network = self.network()?;
        let name = |&variable: &usize| network.names()[variable].as_str();
        let variables = network.variables().iter();
        Ok(variables
            .map(|v| (&*v.name, &*v.states, v.parents.iter().map(name).collect()))
            .collect())
    }

    fn states_of(&self, variable: &str) -> Result<&[String]> {
        let network = self.network()?;
        Ok(&network.variables()[network.find(variable)?].states)
    }

    /// A variable's proper name, and its full table.
    fn table(&self, variable: &str) -> Result<(&str, Vec<f64>)> {
        let network = self.network()?;
        let variable = network.find(variable)?;
        Ok((&network.names()[variable], network.table(variable)?))
    }

    /// An MDP's states, in its own order.
    fn states(&self) -> Result<&[String]> {
        Ok(&self.outline()?.states)
    }

    fn actions(&self) -> Result<&[String]> {
        Ok(&self.outline()?.actions)
    }

    /// The variables of its states, with their values.
    fn variables(&self) -> Result<Vec<(&str, &[String])>> {
        Ok(self.outline()?.variables.iter().map(|own| (&*own.name, &*own.values)).collect())
    }

    /// The image's number for each state and for each action, and the states that never occur.
    fn numbering<'py>(&self, py: Python<'py>) -> Result<[Numbers<'py>; 3]> {
        let mdp = self.outline()?;
        // Numbers that are too far apart for an image are too far apart for an array.
        let numbers = || mdp.numbers_in_image(false).or_else(|_| mdp.numbers_in_image(true));
        let [states, actions] = py.detach(numbers)?;
        Ok([states, actions, mdp.unused.clone()].map(|numbers| numbers.into_pyarray(py)))
    }

    /// For each state, whether it has no action.
    fn terminal(&self, py: Python) -> Result<Vec<bool>> {
        let mdp: &Mdp = py.detach(|| self.inner.require("an MDP"))?;
        let mut is_terminal = vec![true; mdp.states.len()];
        mdp.transitions.iter().for_each(|own| is_terminal[own.state as usize] = false);
        Ok(is_terminal)
    }

    /// A state's place in the model's own order.
    fn find_state(&self, name: &str) -> Result<usize> {
        Ok(self.outline()?.find_state(name)?)
    }
}
