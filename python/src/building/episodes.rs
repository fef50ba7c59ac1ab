//! An MDP from a table in which some outcomes end the episode, as in Gymnasium.

use pyo3::prelude::*;
use surmise_host::mdp::{Builder, Mdp, Outcome};

use super::names::{MDP, States, outline};
use crate::failure::Result;
use crate::model::Model;

/// A probability, a next state, a reward, and whether the episode ends. If it does, the next state
/// may be one that the table lacks.
type Entry = (f64, Option<u32>, f64, bool);
/// For each state, its actions, rising, with their outcomes.
type Table = [Vec<(u32, Vec<Entry>)>];

fn entries(table: &Table, state: usize) -> impl Iterator<Item = &Entry> {
    table[state].iter().flat_map(|pair| &pair.1).filter(|entry| entry.0 != 0.0)
}

/// For each state, whether episodes end in it and none goes on from it. With no `starts`, an episode
/// may start wherever none ends.
fn ends(table: &Table, starts: Option<Vec<usize>>) -> Vec<bool> {
    let mut is_end = vec![false; table.len()];
    let all = (0..table.len()).flat_map(|state| entries(table, state));
    all.filter_map(|entry| entry.1.filter(|_| entry.3)).for_each(|end| is_end[end as usize] = true);
    let mut pending = starts.unwrap_or_else(|| (0..table.len()).filter(|&s| !is_end[s]).collect());
    let mut is_live = vec![false; table.len()];
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut is_live[state], true) {
            is_end[state] = false;
            let onward = entries(table, state).filter_map(|entry| entry.1.filter(|_| !entry.3));
            pending.extend(onward.map(|next| next as usize));
        }
    }
    is_end
}

/// An end keeps its number, and its actions stay there and earn nothing. An episode that ends in any
/// other state leads to a new one, `done`.
#[pyfunction]
pub fn mdp_from_episodes(
    py: Python,
    states: States,
    actions: Vec<String>,
    is_numbered_by_place: bool,
    table: Vec<Vec<(u32, Vec<Entry>)>>,
    starts: Option<Vec<usize>>,
    normalize: bool,
) -> Result<Model> {
    py.detach(|| {
        let (is_end, done) = (ends(&table, starts), table.len() as u32);
        let next = |&(_, next, _, ends): &Entry| {
            next.filter(|&next| !ends || is_end[next as usize]).unwrap_or(done)
        };
        let mut outline = Mdp { is_numbered_by_place, ..outline(states, &actions, table.len())? };
        let going_on = (0..table.len()).filter(|&state| !is_end[state]);
        if going_on.flat_map(|state| entries(&table, state)).any(|entry| next(entry) == done) {
            outline.states.insert_new("done");
        }
        let mut builder = Builder::new(outline, &[], 0, normalize)?;
        for (state, pairs) in (0..).zip(&table) {
            let stay = vec![(1.0, Some(state), 0.0, true)];
            for (action, own) in pairs {
                let own = if is_end[state as usize] { &stay } else { own };
                let outcome =
                    |e: &Entry| Outcome { next: next(e), probability: e.0, reward: e.2, source: 0 };
                let mut outcomes: Vec<_> = own.iter().map(outcome).collect();
                if !outcomes.is_empty() {
                    builder.add_pair((state, *action), &mut outcomes, |_, _| 0.0)?;
                }
            }
        }
        Ok(Model::built(builder.finish()?, MDP))
    })
}
