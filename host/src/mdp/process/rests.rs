//! Where a policy may stop under the total criterion.
//!
//! To earn and pay nothing for ever is to stop. A policy cannot draw lots between that and going on,
//! though, so stops are put off for as long as free pairs lead anywhere else.

use crate::mdp::exact::{Ends, Graph};

/// Marks some states, and those that lead to them by pairs that it `takes`, the nearest first.
fn mark_callers(
    graph: &Graph,
    from: Vec<usize>,
    marks: &mut [bool],
    mut takes: impl FnMut(usize) -> bool,
) {
    let mut pending = std::collections::VecDeque::from(from);
    pending.iter().for_each(|&state| marks[state] = true);
    while let Some(state) = pending.pop_front() {
        for &pair in graph.callers(state) {
            let caller = graph.pairs[pair as usize].state;
            if !marks[caller] && takes(pair as usize) {
                marks[caller] = true;
                pending.push_back(caller);
            }
        }
    }
}

/// Points the pairs of the states that can rest towards those in which nothing more can happen.
/// Then gives one state of each set that those pairs never leave.
pub fn stops(graph: &Graph, Ends { rests, pairs, .. }: &mut Ends) -> Vec<bool> {
    let states = graph.states();
    let mut is_active = vec![false; states];
    let earning = graph.pairs.iter().filter(|pair| pair.reward != 0.0).map(|pair| pair.state);
    mark_callers(graph, earning.collect(), &mut is_active, |_| true);
    let inert = (0..states).filter(|&state| !is_active[state]).collect();
    mark_callers(graph, inert, &mut vec![false; states], |pair| {
        let stays_free = graph.moves(pair).iter().all(|entry| rests[entry.0 as usize]);
        let takes = stays_free && graph.pairs[pair].reward == 0.0;
        if takes {
            pairs[graph.pairs[pair].state] = Some(pair);
        }
        takes
    });

    // The last state to need a search of its own is in such a set, so a second pass runs backwards.
    let is_taken = |pair: usize| pairs[graph.pairs[pair].state] == Some(pair);
    let roots = |candidates: Vec<usize>| {
        let (mut marks, mut roots) = (vec![false; states], Vec::new());
        for state in candidates.into_iter().rev() {
            if !marks[state] {
                mark_callers(graph, vec![state], &mut marks, is_taken);
                roots.push(state);
            }
        }
        roots
    };
    let mut stops = vec![false; states];
    let resting = (0..states).filter(|&state| rests[state]).collect();
    roots(roots(resting)).into_iter().for_each(|state| stops[state] = true);
    stops
}
