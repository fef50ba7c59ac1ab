//! A greedy elimination order for the moral graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use surmise::Random;

use super::problem::{Problem, Scope};

/// A clique of more variables than this has over 10¹⁴ entries.
const MAX_DEGREE: usize = 47;

/// What makes a variable the next to go.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rule {
    /// The fewest new edges, each weighed by the states at its ends.
    WeightedFill,
    /// The fewest new edges.
    Fill,
    /// The smallest clique.
    Weight,
}

struct Graph<'a> {
    sizes: &'a [f64],
    /// Eliminated variables linger in a long list, so that a hub does not take quadratic time.
    neighbours: Vec<Scope>,
    degrees: Vec<usize>,
    is_gone: Vec<bool>,
    edges: FxHashSet<u64>,
}

fn edge(a: u32, b: u32) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

fn pairs(variables: &[u32]) -> impl Iterator<Item = (u32, u32)> {
    variables.iter().enumerate().flat_map(|(i, &a)| variables[..i].iter().map(move |&b| (a, b)))
}

impl Graph<'_> {
    /// Says whether the edge is new.
    fn connect(&mut self, a: u32, b: u32) -> bool {
        let is_new = self.edges.insert(edge(a, b));
        if is_new {
            for (from, to) in [(a, b), (b, a)] {
                self.neighbours[from as usize].push(to);
                self.degrees[from as usize] += 1;
            }
        }
        is_new
    }

    /// Lower goes first, and a variable that adds no edge goes before any that does.
    fn score(&mut self, variable: usize, rule: Rule) -> f64 {
        if self.degrees[variable] > MAX_DEGREE {
            return f64::INFINITY;
        }
        let size = |variable: u32| self.sizes[variable as usize];
        let neighbours = &mut self.neighbours[variable];
        neighbours.retain(|neighbour| !self.is_gone[*neighbour as usize]);
        let weight = neighbours.iter().map(|&v| size(v)).product::<f64>() * self.sizes[variable];
        let new_edges = pairs(neighbours).filter(|&(a, b)| !self.edges.contains(&edge(a, b)));
        let cost = match rule {
            Rule::WeightedFill => new_edges.map(|(a, b)| size(a) * size(b)).sum(),
            Rule::Fill => new_edges.count() as f64,
            Rule::Weight => new_edges.take(1).count() as f64 * weight,
        };
        cost + 0.5 - 1.0 / weight
    }
}

/// The variables in the problem's tables, in the order to sum them out; `None` if every choice
/// leads to a vast clique. Each score is raised by a random share of up to `noise`.
pub(super) fn elimination_order(
    problem: &Problem,
    rule: Rule,
    noise: f64,
    random: &mut Random,
) -> Option<Vec<u32>> {
    let count = problem.sizes.len();
    let mut graph = Graph {
        sizes: &problem.sizes,
        neighbours: vec![Scope::new(); count],
        degrees: vec![0; count],
        is_gone: vec![true; count],
        edges: FxHashSet::with_capacity_and_hasher(4 * problem.leaves.len(), Default::default()),
    };
    for leaf in &problem.leaves {
        leaf.scope.iter().for_each(|&variable| graph.is_gone[variable as usize] = false);
        pairs(&leaf.scope).for_each(|(a, b)| _ = graph.connect(a, b));
    }
    let mut changed: Vec<u32> = (0..count as u32).filter(|&v| !graph.is_gone[v as usize]).collect();
    let (mut order, total) = (Vec::with_capacity(changed.len()), changed.len());
    let (mut queue, mut scores) = (BinaryHeap::with_capacity(2 * total), vec![0; count]);
    while order.len() < total {
        changed.sort_unstable();
        changed.dedup();
        for variable in changed.drain(..) {
            let score =
                graph.score(variable as usize, rule) * (1.0 + noise * random.uniform::<f64>());
            // The bits of non-negative floats are in the same order as the floats.
            scores[variable as usize] = score.to_bits();
            queue.push(Reverse((score.to_bits(), variable)));
        }
        let Reverse((score, variable)) = queue.pop()?;
        if graph.is_gone[variable as usize] || score != scores[variable as usize] {
            continue;
        }
        if f64::from_bits(score).is_infinite() {
            return None;
        }
        order.push(variable);
        graph.is_gone[variable as usize] = true;
        let clique = std::mem::take(&mut graph.neighbours[variable as usize]);
        clique.iter().for_each(|&neighbour| graph.degrees[neighbour as usize] -= 1);
        changed.extend(&clique);
        for (a, b) in pairs(&clique) {
            if graph.connect(a, b) {
                // Whoever has both as neighbours now adds one edge less.
                let has_fewer = graph.degrees[a as usize] < graph.degrees[b as usize];
                let (few, other) = if has_fewer { (a, b) } else { (b, a) };
                let has_both = |&&v: &&u32| {
                    !graph.is_gone[v as usize] && graph.edges.contains(&edge(v, other))
                };
                changed.extend(graph.neighbours[few as usize].iter().filter(has_both));
            }
        }
    }
    Some(order)
}
