//! Where the total reward comes to an end. The core finds the same by sweeps; searching backwards
//! takes linear time in whatever order the states come.

use std::collections::VecDeque;

use surmise::Random;

use super::graph::Graph;
use super::{Halt, charge};
use crate::mdp::SearchLimit;
use crate::mdp::refusal::Refusal;

pub struct Ends {
    /// Whether each state is terminal, or can earn 0 for ever.
    pub rests: Vec<bool>,
    /// Whether no policy is sure to come to rest from each state.
    pub traps: Vec<bool>,
    /// A pair that stays at rest, or else one that heads for rest and risks no trap.
    pub pairs: Vec<Option<usize>>,
}

impl Ends {
    pub fn find(graph: &Graph, limit: &mut SearchLimit) -> Result<Self, Halt> {
        let states = 0..graph.states();
        let terminals: Vec<_> = graph.choices.iter().map(|pairs| pairs.is_empty()).collect();
        let mut free: Vec<_> = graph.pairs.iter().map(|pair| pair.reward == 0.0).collect();
        let rests = prune(graph, &mut free, &terminals);

        let mut safe: Vec<_> = (0..free.len()).map(|pair| !graph.moves(pair).is_empty()).collect();
        let mut distances = distances_to(graph, &rests, &safe);
        let endless = distances.iter().position(Option::is_none);
        // Giving up the states with no path may cut the paths of others.
        loop {
            charge(limit, 4 * graph.work())?;
            for (pair, is_safe) in graph.pairs.iter().zip(&mut safe) {
                *is_safe &= distances[pair.state].is_some();
            }
            let kept = prune(graph, &mut safe, &rests);
            distances = distances_to(graph, &rests, &safe);
            if kept.iter().zip(&distances).all(|(&kept, distance)| kept == distance.is_some()) {
                break;
            }
        }
        let traps: Vec<_> = distances.iter().map(Option::is_none).collect();
        if let Some(state) =
            endless.filter(|_| states.clone().all(|s| traps[s] || graph.is_goal(s)))
        {
            return Err(Halt::Refused(Refusal::NoEnd(wander(graph, state))));
        }
        let pair = |state: usize| {
            let pairs = graph.choices[state].clone();
            if rests[state] {
                return pairs.into_iter().find(|&pair| free[pair]);
            }
            let drifts =
                pairs.filter(|&p| safe[p]).filter_map(|p| Some((p, drift(graph, &distances, p)?)));
            drifts.min_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
        };
        Ok(Self { pairs: states.map(pair).collect(), rests, traps })
    }
}

/// Drops each state that has no live pair, unless it is exempt, then the pairs that lead to it,
/// and so on. Tells which states are kept.
fn prune(graph: &Graph, live: &mut [bool], exempt: &[bool]) -> Vec<bool> {
    let count = |state: usize| graph.choices[state].clone().filter(|&pair| live[pair]).count();
    let mut counts: Vec<_> =
        (0..graph.states()).map(|s| count(s) + usize::from(exempt[s])).collect();
    let mut dropped: Vec<_> = (0..graph.states()).filter(|&state| counts[state] == 0).collect();
    while let Some(state) = dropped.pop() {
        for &pair in graph.callers(state) {
            if std::mem::take(&mut live[pair as usize]) {
                let caller = graph.pairs[pair as usize].state;
                counts[caller] -= 1;
                dropped.extend((counts[caller] == 0).then_some(caller));
            }
        }
    }
    counts.into_iter().map(|count| count > 0).collect()
}

/// The fewest steps by live pairs from each state to a target.
fn distances_to(graph: &Graph, targets: &[bool], live: &[bool]) -> Vec<Option<u32>> {
    let mut distances: Vec<_> = targets.iter().map(|&is_target| is_target.then_some(0)).collect();
    let mut queue: VecDeque<_> =
        (0..targets.len()).filter(|&s| targets[s]).map(|s| (s, 0)).collect();
    while let Some((state, distance)) = queue.pop_front() {
        for &pair in graph.callers(state).iter().filter(|&&pair| live[pair as usize]) {
            let caller = graph.pairs[pair as usize].state;
            if distances[caller].is_none() {
                distances[caller] = Some(distance + 1);
                queue.push_back((caller, distance + 1));
            }
        }
    }
    distances
}

/// The mean change in distance under a pair that can shorten it. One that does so only by a slip
/// could take longer to end than a float can count.
fn drift(graph: &Graph, distances: &[Option<u32>], pair: usize) -> Option<f64> {
    let own = f64::from(distances[graph.pairs[pair].state]?);
    let (mut drift, mut can_shorten) = (0.0, false);
    for &(next, probability) in graph.moves(pair) {
        let change = f64::from(distances[next as usize]?) - own;
        (drift, can_shorten) = (drift + probability * change, can_shorten || change < 0.0);
    }
    can_shorten.then_some(drift)
}

/// Where a long random walk from `state` is: on a cycle, and not merely on the way to one.
fn wander(graph: &Graph, mut state: usize) -> u32 {
    let mut random = Random::new(0);
    for _ in 0..graph.states() + 100 {
        let pairs = &graph.choices[state];
        let moves = graph.moves(pairs.start + random.below(pairs.len() as u32) as usize);
        if !moves.is_empty() {
            state = moves[random.below(moves.len() as u32) as usize].0 as usize;
        }
    }
    state as u32
}
