//! An HMM as a network, and as a POMDP.

use itertools::Itertools;

use super::Hmm;
use crate::bayes::{Network, Variable};
use crate::input::MAX_ENTRIES;
use crate::{Result, bail};

impl Hmm {
    /// The variables `State1`, `Symbol1`, `State2` and so on. With actions, `State0` comes
    /// first, and each step starts with an `Action` whose values are equally likely.
    pub fn unroll(&self, length: usize) -> Result<Network> {
        let entries = length.saturating_mul(64 + self.transitions.len() + self.emissions.len());
        if length == 0 || entries > MAX_ENTRIES / 8 {
            bail!("limit", "{length} steps are too few or too many to unroll");
        }
        let mut variables = Vec::new();
        let mut add = |name: String, states: &[String], parents: &[usize], table: &[f64]| {
            variables.push(Variable::new(name, states.to_vec(), parents.to_vec(), table.to_vec()));
            variables.len() - 1
        };
        let has_actions = !self.actions.is_empty();
        let mut last = has_actions.then(|| add("State0".into(), &self.states, &[], &self.start));
        let uniform = vec![1.0 / self.actions.len() as f64; self.actions.len()];
        for step in 1..=length {
            let action =
                has_actions.then(|| add(format!("Action{step}"), &self.actions, &[], &uniform));
            let parents: Vec<_> = action.into_iter().chain(last).collect();
            let table = if last.is_some() { &self.transitions } else { &self.start };
            let state = add(format!("State{step}"), &self.states, &parents, table);
            add(format!("Symbol{step}"), &self.symbols, &[state], &self.emissions);
            last = Some(state);
        }
        Network::new("unrolled", variables)
    }

    /// Cassandra's format, with no rewards yet.
    pub(super) fn pomdp(&self) -> Result<String> {
        if self.actions.is_empty() {
            bail!("unsupported", "only a model with actions can be saved as a POMDP");
        }
        let rows = |table: &[f64], width: usize| -> String {
            let row = |row: &[f64]| row.iter().map(|p| format!("{p:?}")).join(" ") + "\n";
            table.chunks(width).map(row).collect()
        };
        let states = self.states.len();
        let mut text = "# Logs have no rewards. Add lines such as: R: ACTION : STATE : * : * 1.0\ndiscount: 0.95\nvalues: reward\n".to_owned();
        text += &declaration("states", &self.states);
        text += &declaration("actions", &self.actions);
        text += &declaration("observations", &self.symbols);
        text += &format!("start:\n{}", rows(&self.start, states));
        for (action, matrix) in self.transitions.chunks(states * states).enumerate() {
            text += &format!("\nT: {action}\n{}", rows(matrix, states));
        }
        Ok(text + "\nO: *\n" + &rows(&self.emissions, self.symbols.len()))
    }
}

/// The names, or if the format cannot spell them their count, with the names in a comment.
fn declaration(key: &str, names: &[String]) -> String {
    const RESERVED: &str = "discount values states actions observations T O R uniform identity reward cost start include exclude reset";
    let is_name = |name: &String| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && !RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name))
    };
    if names.iter().all(is_name) {
        format!("{key}: {}\n", names.join(" "))
    } else {
        format!("{key}: {} # {names:?}\n", names.len())
    }
}
