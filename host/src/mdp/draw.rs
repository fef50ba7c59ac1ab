//! A picture of a small MDP, or of a policy.

use std::collections::BTreeMap;

use super::chosen::{self, Chosen};
use super::{Mdp, Policy, StateVariable, Transition, map};
use crate::bayes::draw::{Arrow, Graph, Node};
use crate::input::NameList;
use crate::{CompileOptions, Result, bail};

const MOST_TRANSITIONS: usize = 400;
/// A row of states is a multiple of this, so that their numbers are easy to add up.
const ROUND_WIDTH: usize = 10;

/// A box for each state, with its actions' mean rewards, and arrows labelled with the actions
/// and their probabilities.
pub fn svg(mdp: &Mdp) -> Result<String> {
    if mdp.transitions.len() > MOST_TRANSITIONS {
        bail!(
            "limit",
            "an MDP with more than {MOST_TRANSITIONS} transitions cannot be drawn, but its policy \
             can: give --discount, --horizon, --average or --policy"
        );
    }
    let rounded = |number: f64| (number * 1e3).round() / 1e3 + 0.0;
    let node = |(state, name): (usize, &String)| Node {
        title: name.clone(),
        marked: mdp.is_terminal(state),
        ..Node::default()
    };
    let mut nodes: Vec<_> = mdp.states.iter().enumerate().map(node).collect();
    let mut labels: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for pair in mdp.pairs() {
        let (from, action) = (pair[0].state as usize, &mdp.actions[pair[0].action as usize]);
        let reward = mdp.as_written(pair.iter().map(|t| t.probability * t.reward).sum());
        nodes[from].rows.push((format!("{action}: {}", rounded(reward)), None));
        for same in pair.chunk_by(|a, b| a.next == b.next) {
            let probability = rounded(same.iter().map(|t| t.probability).sum());
            let label = labels.entry((from, same[0].next as usize)).or_default();
            label.push(format!("{action} {probability}"));
        }
    }
    let arrow = |((from, to), label): (_, Vec<_>)| Arrow {
        from,
        to,
        label: label.join(", "),
        is_dashed: false,
    };
    Graph { nodes, arrows: labels.into_iter().map(arrow).collect() }.svg()
}

/// The policy that `compile` would store, or a saved one's likeliest actions; for a horizon, the first
/// step's. It is the model with no other action, or if that is large or has variables, a map.
pub fn policy_svg(mdp: &Mdp, options: &CompileOptions) -> Result<String> {
    let policy = match &options.policy {
        Some(path) if options.limits.is_empty() => {
            likeliest(mdp, chosen::load(mdp, path, options)?)
        }
        _ => Chosen::new(mdp, options, false)?.solution.policy,
    };
    if !mdp.variables.is_empty() {
        return Ok(map::svg(mdp, &policy));
    }
    let is_taken = |t: &&Transition| policy[t.state as usize] == Some(t.action);
    if mdp.transitions.iter().filter(is_taken).count() > MOST_TRANSITIONS {
        return Ok(map_in_rows(mdp, policy));
    }
    let transitions = mdp.transitions.iter().filter(is_taken).copied().collect();
    let (states, actions) = (mdp.states.clone(), mdp.actions.clone());
    svg(&Mdp { states, actions, transitions, is_cost: mdp.is_cost, ..Mdp::default() })
}

/// States that have no variables are laid out in their order, in rows that make about a square.
fn map_in_rows(mdp: &Mdp, mut policy: Vec<Option<u32>>) -> String {
    let width = policy.len().isqrt().next_multiple_of(ROUND_WIDTH);
    policy.resize(policy.len().next_multiple_of(width), None);
    let rows = mdp.states.iter().step_by(width).cloned().collect();
    let variables = [("from state", rows), ("states further", NameList::counting(width).to_vec())];
    let variables = variables.map(|(name, values)| StateVariable { name: name.into(), values });
    let actions = mdp.actions.clone();
    map::svg(&Mdp { variables: variables.into(), actions, ..Mdp::default() }, &policy)
}

fn likeliest(mdp: &Mdp, policy: Policy) -> Vec<Option<u32>> {
    let action = |state| policy.lots(mdp, 0, state).max_by(|a, b| a.1.total_cmp(&b.1));
    (0..mdp.states.len()).map(|state| action(state).map(|lot| lot.0 as u32)).collect()
}
