//! Given policies: the CSV `state,action[,probability]`, and their values.

use serde_json::Value;
use surmise::Real;
use surmise::mdp::{MdpView, Solver};

use super::solve::{finish, start};
use super::{Mdp, Request, Solution, Transition};
use crate::input::{MAX_ENTRIES, Source, Table, normalize_row};
use crate::{Error, Result};

/// The probability of each action in each state, a row for each state.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub probabilities: Vec<f64>,
}

impl Policy {
    /// Reads CSV, or the JSON that `solve` writes. Every state that is not terminal needs an
    /// available action.
    pub fn read(source: &Source, mdp: &Mdp) -> Result<Self> {
        let (states, actions) = (mdp.states.len(), mdp.actions.len());
        if states * actions > MAX_ENTRIES {
            return Err(Error::new("limit", "the model has too many states and actions"));
        }
        let mut probabilities = vec![0.0; states * actions];
        let mut offsets = vec![None; states];
        let mut add = |state: &str, action: &str, probability: f64, offset: usize| {
            let state = mdp.states.find("state", state)?;
            if action.is_empty() && mdp.is_terminal(state) {
                return Ok(());
            }
            let action = mdp.actions.find("action", action)?;
            let pair = format_args!("{:?} in state {:?}", mdp.actions[action], mdp.states[state]);
            if probability < 0.0 {
                return Err(Error::new("model", format!("the probability of {pair} is negative")));
            }
            if probability > 0.0 && mdp.outcomes(state, action).is_empty() {
                return Err(Error::new("model", format!("the action {pair} is not available")));
            }
            probabilities[state * actions + action] += probability;
            offsets[state].get_or_insert(offset);
            Ok(())
        };
        if source.extension() == "json" {
            let in_file = |error: Error| error.in_file(source.path());
            let json: Value = serde_json::from_str(source.text())
                .map_err(|error| in_file(Error::new("syntax", error.to_string())))?;
            let policy = json["policy"].as_object();
            let missing = || in_file(Error::new("syntax", "there is no \"policy\" object"));
            for (state, action) in policy.ok_or_else(missing)? {
                add(state, action.as_str().unwrap_or(""), 1.0, 0).map_err(in_file)?;
            }
        } else {
            let table = Table::requiring(source, &["state", "action"])?;
            let (state, action) = (table.column("state")?, table.column("action")?);
            let weight = table.find_column("probability");
            table.for_each_row(|row| {
                let weight = weight.filter(|&column| !row.text(column).is_empty());
                let probability = weight.map_or(Ok(1.0), |column| row.number(column))?;
                add(row.name(state)?, row.text(action), probability, row.offset())
            })?;
        }
        for (state, row) in probabilities.chunks_mut(actions).enumerate() {
            let name = || format!("the actions in state {:?}", mdp.states[state]);
            match offsets[state] {
                _ if mdp.is_terminal(state) => {}
                Some(offset) => normalize_row(row, source.options().normalize, name)
                    .map_err(|error| source.locate(offset, error))?,
                None => {
                    let cause = format!("state {:?} has no action", mdp.states[state]);
                    return Err(Error::new("model", cause).in_file(source.path()));
                }
            }
        }
        Ok(Self { probabilities })
    }

    /// The policy that always takes these actions.
    pub fn deterministic(mdp: &Mdp, actions: &[Option<u32>]) -> Self {
        let row = |&taken| (0..mdp.actions.len() as u32).map(move |a| f64::from(Some(a) == taken));
        Self { probabilities: actions.iter().flat_map(row).collect() }
    }

    /// The policy's values, and the Q-value of each pair.
    pub fn evaluate<T: Real>(&self, mdp: &Mdp, request: &Request) -> Result<Solution> {
        if request.criterion.is_total() {
            let solution = self.chain(mdp).solve::<T>(request)?;
            let outcome =
                |t: &Transition| t.probability * (t.reward + solution.values[t.next as usize]);
            let action_values = mdp.pairs().map(|pair| pair.iter().map(outcome).sum()).collect();
            return Ok(Solution { action_values, ..solution });
        }
        let (structure, numbers) = mdp.parts::<T>(request.criterion.discount())?;
        let model = MdpView::from_parts(&structure, &numbers)?;
        let weights: Vec<_> = self.probabilities.iter().map(|&p| T::from_f64(p)).collect();
        let mut memory = vec![0; Solver::<T>::memory_words(mdp.states.len())];
        let mut solver = start(model, request, &mut memory)?;
        solver.follow_randomised(&weights)?;
        let mut solution = finish(&mut solver, model, request)?;
        let origin = solver.value(0)?.to_f64() - solution.values[0];
        for pair in mdp.pairs() {
            let value = solver.action_value(pair[0].state, pair[0].action)?;
            solution.action_values.push(value.to_f64() - origin);
        }
        Ok(solution)
    }

    /// The Markov chain that the policy makes of the model, as an MDP with one action.
    fn chain(&self, mdp: &Mdp) -> Mdp {
        let weighted = |t: &Transition| {
            let weight =
                self.probabilities[t.state as usize * mdp.actions.len() + t.action as usize];
            Transition { action: 0, probability: weight * t.probability, ..*t }
        };
        let mut transitions: Vec<_> =
            mdp.transitions.iter().map(weighted).filter(|t| t.probability > 0.0).collect();
        transitions.sort_by_key(|t| (t.state, t.next));
        Mdp {
            states: mdp.states.clone(),
            actions: mdp.actions.clone(),
            transitions,
            ..Mdp::default()
        }
    }
}
