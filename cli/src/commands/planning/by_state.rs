//! Answers about an MDP's states, as JSON and for people. Combinations of variables that never
//! occur are left out.

use itertools::Itertools;
use serde_json::Value;
use surmise_host::mdp::Mdp;

use crate::caller::ByState;
use crate::context::Context;
use crate::report::{aligned, number};

/// A model with variables and more states than this is summed up for people.
const MOST_LISTED: usize = 200;

pub fn occurring(mdp: &Mdp) -> impl Iterator<Item = usize> + use<> {
    mdp.occurring().into_iter().positions(|occurs| occurs)
}

/// An object with something for each state.
pub fn by_state<T: Into<Value>>(mdp: &Mdp, item: impl Fn(usize) -> T) -> Value {
    occurring(mdp).map(|state| (&mdp.states[state], item(state))).collect()
}

/// Puts a number for each state under these keys, or gives them to the caller as an array.
pub fn add_numbers(json: &mut Value, keys: &[&str], mdp: &Mdp, numbers: &[f64], context: &Context) {
    match &context.caller {
        Some(caller) => caller.add_array(keys, ByState::Numbers(numbers.to_vec())),
        None => {
            let place = keys.iter().fold(json, |json, &key| &mut json[key]);
            *place = by_state(mdp, |state| numbers[state]);
        }
    }
}

pub fn is_summed_up(mdp: &Mdp) -> bool {
    !mdp.variables.is_empty() && mdp.states.len() - mdp.unused.len() > MOST_LISTED
}

/// A line for each of these states, by its variables if it has any, and then by `cells`.
pub fn listing(
    mdp: &Mdp,
    states: impl Iterator<Item = usize>,
    headings: Vec<String>,
    cells: impl Fn(usize) -> Vec<String>,
) -> String {
    let mut header = mdp.variables.iter().map(|variable| variable.name.clone()).collect_vec();
    header.extend(header.is_empty().then(|| "state".into()));
    let row = |state: usize| {
        let mut own = mdp.state_cells(state).into_iter().map(String::from).collect_vec();
        if own[0].is_empty() {
            own[0].clone_from(&mdp.states[state]);
        }
        [own, cells(state)].concat()
    };
    aligned([[header, headings].concat()].into_iter().chain(states.map(row)))
}

/// The least, the mean and the greatest of each of these numbers, over the states.
pub fn ranges(mdp: &Mdp, columns: &[(&str, &[f64])]) -> String {
    let count = mdp.states.len() - mdp.unused.len();
    let row = |&(name, numbers): &(&str, &[f64])| {
        let extremes = occurring(mdp).minmax_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        let (least, greatest) = extremes.into_option().unwrap_or_default();
        let mean = occurring(mdp).map(|state| numbers[state]).sum::<f64>() / count as f64;
        let at = |state: usize| format!("{} at {}", number(numbers[state]), mdp.states[state]);
        [name.to_owned(), at(least), number(mean), at(greatest)]
    };
    let header = [&format!("over {count} states"), "least", "mean", "greatest"].map(String::from);
    aligned([header].into_iter().chain(columns.iter().map(row)))
}
