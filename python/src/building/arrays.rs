//! An MDP from a sparse matrix for each action.

use itertools::Itertools;
use numpy::PyReadonlyArray1 as Array;
use pyo3::prelude::*;
use surmise_host::mdp::{Builder, LaidOut, Mdp, Outcome, Pair};
use surmise_host::{bail, error};

use super::names::{MDP, States, outline};
use crate::failure::Result;
use crate::model::Model;

/// The states between looks for Ctrl-C have about so many transitions.
const TRANSITIONS_A_SLICE: usize = 1 << 20;

/// Compressed sparse rows: where each starts, and then the columns and the probabilities.
type Matrix<'py> = (Array<'py, i64>, Array<'py, u32>, Array<'py, f64>);

/// Rewards or costs.
#[derive(FromPyObject)]
pub enum GivenAmounts<'py> {
    /// A row for each state.
    ByPair(Array<'py, f64>),
    /// For each action, one for each entry of its matrix.
    ByEntry(Vec<Array<'py, f64>>),
}

enum Amounts<'a> {
    ByPair(&'a [f64]),
    ByEntry(Vec<&'a [f64]>),
}

struct Arrays<'a> {
    states: usize,
    matrices: Vec<(&'a [i64], &'a [u32], &'a [f64])>,
    /// The rewards, and then each cost.
    amounts: Vec<Amounts<'a>>,
    /// By pair.
    available: &'a [bool],
}

impl Arrays<'_> {
    /// The quick way, for a model with a finite reward for each pair, no costs and no fault.
    fn lay_out(&self, outline: Mdp, normalize: bool) -> Option<LaidOut> {
        let [Amounts::ByPair(rewards)] = self.amounts[..] else { return None };
        let actions = self.matrices.len();
        let pairs = (0..self.states).cartesian_product(0..actions);
        let pairs = pairs.filter(|&(state, action)| self.available[state * actions + action]);
        let pair = |(state, action): (usize, usize)| {
            let (starts, columns, probabilities) = self.matrices[action];
            // A damaged row is taken to be empty, which is refused.
            let entries = starts[state] as usize..starts[state + 1] as usize;
            Pair {
                state: state as u32,
                action: action as u32,
                reward: rewards[state * actions + action],
                successors: columns.get(entries.clone()).unwrap_or_default(),
                probabilities: probabilities.get(entries).unwrap_or_default(),
            }
        };
        LaidOut::new(outline, pairs.map(pair), normalize).ok()
    }

    fn add_state(
        &self,
        state: usize,
        builder: &mut Builder,
        outcomes: &mut Vec<Outcome>,
    ) -> surmise_host::Result<()> {
        for (action, &(starts, columns, probabilities)) in self.matrices.iter().enumerate() {
            let pair = state * self.matrices.len() + action;
            if !self.available[pair] {
                continue;
            }
            let amount = |which: usize, entry: usize| match &self.amounts[which] {
                Amounts::ByPair(amounts) => amounts[pair],
                Amounts::ByEntry(amounts) => amounts[action][entry],
            };
            let entries = starts[state] as usize..starts[state + 1] as usize;
            let is_sound = |row: &[u32]| row.iter().all(|&next| (next as usize) < self.states);
            if !columns.get(entries.clone()).is_some_and(is_sound) {
                bail!("model", "row {state} of the sparse matrix P[{action}] is damaged");
            }
            outcomes.clear();
            outcomes.extend(entries.map(|source| Outcome {
                next: columns[source],
                probability: probabilities[source],
                reward: amount(0, source),
                source,
            }));
            if outcomes.iter().all(|outcome| outcome.probability == 0.0) {
                if matches!(self.amounts[0], Amounts::ByPair(own) if own[pair] == f64::NEG_INFINITY)
                {
                    continue;
                }
                bail!(
                    "model",
                    "P[{action}, {state}]: the probabilities of state {state}, action {action} sum to 0; \
                     if that action is not available there, say so in `available`"
                );
            }
            let cost = |cost, entry| amount(cost + 1, entry);
            builder
                .add_pair((state as u32, action as u32), outcomes, cost)
                .map_err(|fault| error!("model", "P[{action}, {state}]: {}", fault.cause()))?;
        }
        Ok(())
    }
}

/// `names` are those of the states, the actions and the costs. `amounts` are the rewards and then
/// the costs.
#[pyfunction]
pub fn mdp_from_arrays<'py>(
    py: Python<'py>,
    names: (States, Vec<String>, Vec<String>),
    matrices: Vec<Matrix<'py>>,
    amounts: Vec<GivenAmounts<'py>>,
    available: Array<'py, bool>,
    normalize: bool,
) -> Result<Model> {
    fn slice<'a, T: numpy::Element>(array: &'a Array<T>) -> PyResult<&'a [T]> {
        Ok(array.as_slice()?)
    }
    let (states, actions, costs) = names;
    let matrices = matrices.iter().map(|own| Ok((slice(&own.0)?, slice(&own.1)?, slice(&own.2)?)));
    let amounts = amounts.iter().map(|amounts| match amounts {
        GivenAmounts::ByPair(amounts) => slice(amounts).map(Amounts::ByPair),
        GivenAmounts::ByEntry(all) => all.iter().map(slice).try_collect().map(Amounts::ByEntry),
    });
    let available = slice(&available)?;
    let arrays = Arrays {
        states: available.len() / actions.len(),
        matrices: matrices.collect::<PyResult<_>>()?,
        amounts: amounts.try_collect()?,
        available,
    };
    let transitions = arrays.matrices.iter().map(|matrix| matrix.1.len()).sum();
    let outline = || {
        let outline = outline(states.clone(), &actions, arrays.states);
        outline.map(|outline| Mdp { is_numbered_by_place: true, ..outline })
    };
    if let Some(model) = py.detach(|| outline().map(|own| arrays.lay_out(own, normalize)))? {
        return Ok(Model::built(model, MDP));
    }
    let mut builder = py.detach(|| Builder::new(outline()?, &costs, transitions, normalize))?;
    let states_a_slice = (TRANSITIONS_A_SLICE / (1 + transitions / arrays.states)).max(1);
    let mut outcomes = Vec::new();
    for first in (0..arrays.states).step_by(states_a_slice) {
        py.check_signals()?;
        let mut states = first..arrays.states.min(first + states_a_slice);
        py.detach(|| {
            states.try_for_each(|own| arrays.add_state(own, &mut builder, &mut outcomes))
        })?;
    }
    Ok(Model::built(builder.finish()?, MDP))
}
