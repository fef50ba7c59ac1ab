//! An order of the states in which one in-place sweep carries values a long way.

use crate::mdp::exact::Graph;

/// States come after those that they lead to, as far as cycles allow. Where time goes round, as the
/// hours of a day do, each phase comes after the next one, and a sweep covers the whole period.
/// Otherwise a cycle's states go by falling `values`, or with none by their distance to the `centre`.
pub fn sweep_order(graph: &Graph, centre: usize, values: Option<&[f64]>) -> Vec<u32> {
    // Searching backwards from the last state to finish finds one strong component (Kosaraju).
    let mut places: Vec<Option<(usize, usize)>> = vec![None; graph.states()];
    let mut order = Vec::with_capacity(graph.states());
    for root in finishing_order(graph, centre).into_iter().rev() {
        if places[root].is_some() {
            continue;
        }
        let (first, mut searched, mut period) = (order.len(), order.len(), 0);
        places[root] = Some((root, 0));
        order.push(root as u32);
        while let Some(&state) = order.get(searched) {
            let level = places[state as usize].map_or(0, |place| place.1) + 1;
            for &pair in graph.callers(state as usize) {
                let caller = graph.pairs[pair as usize].state;
                match places[caller] {
                    Some((component, _)) if component != root => {}
                    Some((_, own)) => period = common_divisor(period, level - own),
                    None => {
                        places[caller] = Some((root, level));
                        order.push(caller as u32);
                    }
                }
            }
            searched += 1;
        }
        // Any grid has the period 2, and two phases would carry values only two steps a sweep.
        let phase = |level: usize| if period > 2 { level % period } else { level };
        let key = |&state: &u32| (places[state as usize].map(|place| phase(place.1)), state);
        order[first..].sort_unstable_by_key(key);
        if let Some(values) = values.filter(|_| period <= 2) {
            order[first..].sort_by(|&a, &b| values[b as usize].total_cmp(&values[a as usize]));
        }
        order[first..].reverse();
    }
    order.reverse();
    order
}

fn common_divisor(mut a: usize, mut b: usize) -> usize {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The states as a depth-first search leaves them.
fn finishing_order(graph: &Graph, first: usize) -> Vec<usize> {
    let successors = |state: usize| graph.choices[state].clone().flat_map(|pair| graph.moves(pair));
    let (mut is_seen, mut finished) = (vec![false; graph.states()], Vec::new());
    for root in [first].into_iter().chain(0..graph.states()) {
        let mut path = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, successors(root)));
        }
        while let Some((state, rest)) = path.last_mut() {
            match rest.find(|entry| !std::mem::replace(&mut is_seen[entry.0 as usize], true)) {
                Some(&(next, _)) => path.push((next as usize, successors(next as usize))),
                None => {
                    finished.push(*state);
                    path.pop();
                }
            }
        }
    }
    finished
}
