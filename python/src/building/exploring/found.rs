//! What exploring has found, with the states numbered as they were met.

use itertools::Itertools;
use surmise_host::Result;
use surmise_host::input::NameList;
use surmise_host::mdp::{Builder, Mdp, Outcome};

use crate::building::names::{States, outline};

/// In place of a next state, where the episode ends.
pub const ENDS: u32 = u32::MAX;

#[derive(Default)]
pub struct Found {
    /// For each state, the place of each variable's value among those that were met.
    pub states: Vec<u32>,
    pub outcomes: Vec<Outcome>,
    /// For each state and action, where its outcomes end.
    pub pair_ends: Vec<usize>,
    pub has_end: bool,
    cost_names: NameList,
    /// By outcome, as far as the last that has the cost.
    costs: Vec<Vec<f64>>,
}

impl Found {
    pub fn add_cost(&mut self, name: &str, outcome: usize, amount: f64) {
        let cost = self.cost_names.insert(name);
        self.costs.resize(self.cost_names.len(), Vec::new());
        self.costs[cost].resize(outcome, 0.0);
        self.costs[cost].push(amount);
    }

    /// Each variable has its name, the order of its values, and their names as they were met.
    pub fn into_mdp(
        mut self,
        variables: &[(String, Vec<usize>, NameList)],
        actions: &[String],
        normalize: bool,
    ) -> Result<Mdp> {
        let ordered = variables.iter().map(|(name, order, texts)| {
            (name.clone(), order.iter().map(|&met| texts[met].clone()).collect())
        });
        let count = self.states.len() / variables.len();
        let mut mdp = outline(States::Combined(ordered.collect()), actions, count)?;

        let inverse =
            |order: &[usize]| (0..order.len()).sorted_by_key(|&at| order[at]).collect_vec();
        let places = variables.iter().map(|variable| inverse(&variable.1)).collect_vec();
        let number = |state: &[u32]| {
            mdp.state_at(state.iter().zip(&places).map(|(&met, places)| places[met as usize]))
        };
        let numbers = self.states.chunks(variables.len()).map(number).collect_vec();
        let mut met_as = vec![None; mdp.states.len()];
        numbers.iter().enumerate().for_each(|(met, &number)| met_as[number] = Some(met));
        mdp.unused = met_as.iter().positions(Option::is_none).map(|state| state as u32).collect();
        let done = mdp.states.len();
        if self.has_end {
            mdp.states.insert_new("done");
        }
        for outcome in &mut self.outcomes {
            outcome.next = *numbers.get(outcome.next as usize).unwrap_or(&done) as u32;
        }

        let mut builder = Builder::new(mdp, &self.cost_names, self.outcomes.len(), normalize)?;
        let cost =
            |cost: usize, outcome: usize| self.costs[cost].get(outcome).copied().unwrap_or(0.0);
        for (state, met) in (0..).zip(met_as).filter_map(|(state, met)| Some((state, met?))) {
            for (action, pair) in (0..).zip(met * actions.len()..(met + 1) * actions.len()) {
                let start = pair.checked_sub(1).map_or(0, |before| self.pair_ends[before]);
                if let outcomes @ [_, ..] = &mut self.outcomes[start..self.pair_ends[pair]] {
                    builder.add_pair((state, action), outcomes, cost)?;
                }
            }
        }
        builder.finish()
    }
}
