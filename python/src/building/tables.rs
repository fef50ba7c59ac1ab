//! A Bayesian network from a table for each variable.

use itertools::Itertools;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use surmise_host::bayes::{Network, Variable, states_in_row};
use surmise_host::input::normalize_row;

use super::names::distinct;
use crate::failure::Result;
use crate::model::Model;

/// A variable's name, its states, the places of its parents, and its table's rows end to end.
type Node<'py> = (String, Vec<String>, Vec<usize>, PyReadonlyArray1<'py, f64>);

#[pyfunction]
pub fn network_from_tables(name: &str, nodes: Vec<Node>, normalize: bool) -> Result<Model> {
    distinct("the variables", &nodes.iter().map(|node| node.0.clone()).collect_vec())?;
    let mut variables = Vec::new();
    for (name, states, parents, table) in &nodes {
        distinct(&format!("the states of {name}"), states)?;
        let lists = parents.iter().map(|&parent| &nodes[parent].1[..]).collect_vec();
        let mut table = table.as_array().to_vec();
        for (index, row) in table.chunks_mut(states.len()).enumerate() {
            let place = || {
                let given = parents.iter().zip(states_in_row(&lists, index));
                match given
                    .map(|(&parent, state)| format!("{}={state}", nodes[parent].0))
                    .join(", ")
                {
                    given if given.is_empty() => name.clone(),
                    given => format!("{name} given {given}"),
                }
            };
            normalize_row(row, normalize, place)?;
        }
        variables.push(Variable::new(name, states.clone(), parents.clone(), table));
    }
    Ok(Model::built(Network::new(name, variables)?, "the network"))
}
