//! Random networks, and their whole joint distribution.

use surmise::Random;
use surmise_host::bayes::{Case, Gate, Network, Variable};

pub fn states(count: usize) -> Vec<String> {
    (0..count).map(|state| format!("s{state}")).collect()
}

pub fn below(random: &mut Random, count: usize) -> usize {
    random.below(count as u32) as usize
}

/// A row with zeros in it, and with entries down to `10^-depth`.
fn row(random: &mut Random, states: usize, depth: usize) -> Vec<f64> {
    let mut entry = || match random.below(6) {
        0 => 0.0,
        1 | 2 => 10f64.powi(-(below(random, depth + 1) as i32)),
        _ => random.uniform(),
    };
    let mut row: Vec<f64> = (0..states).map(|_| entry()).collect();
    row[below(random, states)] += 0.1;
    let sum: f64 = row.iter().sum();
    row.iter().map(|p| p / sum).collect()
}

/// Up to eight variables, in any order, of every gate. A third of the networks have
/// probabilities small enough for the scaled form, and a third for the wide one.
pub fn network(random: &mut Random, is_polytree: bool) -> Network {
    let (count, depth) = (1 + below(random, 8), [1, 15, 30][below(random, 3)]);
    let mut order: Vec<_> = (0..count).collect();
    (1..count).for_each(|i| order.swap(i, below(random, i + 1)));
    let sizes: Vec<_> = (0..count).map(|_| [1, 2, 2, 2, 3, 3, 4, 5][below(random, 8)]).collect();
    let (mut variables, mut trees) = (vec![None; count], (0..count).collect::<Vec<_>>());
    for (rank, &index) in order.iter().enumerate() {
        let mut parents = Vec::new();
        for &parent in &order[..rank] {
            let (own, other) = (trees[index], trees[parent]);
            if random.below(2) == 0 && parents.len() < 4 && !(is_polytree && own == other) {
                parents.insert(below(random, parents.len() + 1), parent);
                trees.iter_mut().filter(|tree| **tree == other).for_each(|tree| *tree = own);
            }
        }
        let gate = match random.below(8) {
            0 | 1 => Gate::NoisyMax,
            2 => Gate::NoisyMin,
            3 if sizes[index] == 2 => Gate::Sigmoid,
            _ => Gate::Table,
        };
        let parent_sizes = parents.iter().map(|&parent| sizes[parent]);
        let rows = if gate == Gate::Table {
            parent_sizes.product()
        } else {
            parent_sizes.sum::<usize>() + 1
        };
        let numbers = match gate {
            Gate::Sigmoid => (0..rows).map(|_| 6.0 * random.uniform::<f64>() - 3.0).collect(),
            Gate::Table => (0..rows).flat_map(|_| row(random, sizes[index], depth)).collect(),
            // A gate multiplies its rows, and `f32` must still hold the result.
            _ => (0..rows).flat_map(|_| row(random, sizes[index], depth / 5)).collect(),
        };
        variables[index] = Some(Variable {
            gate,
            ..Variable::new(format!("v{index}"), states(sizes[index]), parents, numbers)
        });
    }
    Network::new("random", variables.into_iter().flatten().collect()).unwrap()
}

/// Any readings, whether or not they are possible.
pub fn case(random: &mut Random, network: &Network, has_soft: bool) -> Case {
    let mut case = Case { query: (0..network.variables().len()).collect(), ..Case::default() };
    for &variable in &case.query {
        let states = network.states(variable);
        match random.below(6) {
            0 | 1 => case.evidence.push((variable, below(random, states))),
            2 if has_soft => {
                let scale = [1.0, 1.0, 7.0, 1e-12][below(random, 4)];
                case.likelihoods
                    .push((variable, row(random, states, 12).iter().map(|p| p * scale).collect()));
            }
            _ => {}
        }
    }
    case
}

/// P(state | parents), from the definition of each gate.
fn conditional(network: &Network, index: usize, world: &[usize]) -> f64 {
    let variable = &network.variables()[index];
    let (states, state) = (variable.states.len(), world[index]);
    if variable.gate == Gate::Table {
        let row = variable.parents.iter().fold(0, |row, &p| row * network.states(p) + world[p]);
        return variable.numbers[row * states + state];
    }
    let (mut rows, mut first) = (Vec::new(), 0);
    for &parent in &variable.parents {
        rows.push(first + world[parent]);
        first += network.states(parent);
    }
    rows.push(first);
    if variable.gate == Gate::Sigmoid {
        let z: f64 = rows.iter().map(|&row| variable.numbers[row]).sum();
        return 1.0 / (1.0 + (if state == 1 { -z } else { z }).exp());
    }
    // Sums over which row is the first to draw `state`, with no row drawing a stronger one.
    let weaker = if variable.gate == Gate::NoisyMax { 0..state } else { state + 1..states };
    let equal = |row: usize| variable.numbers[row * states + state];
    let less = |row: usize| variable.numbers[row * states..][weaker.clone()].iter().sum::<f64>();
    let first_at = |k: usize| {
        let before: f64 = rows[..k].iter().map(|&row| less(row)).product();
        before
            * equal(rows[k])
            * rows[k + 1..].iter().map(|&row| less(row) + equal(row)).product::<f64>()
    };
    (0..rows.len()).map(first_at).sum()
}

/// Every world that the evidence allows, with its joint probability.
pub struct Worlds<'a> {
    network: &'a Network,
    pub list: Vec<(Vec<usize>, f64)>,
    pub evidence: f64,
}

impl<'a> Worlds<'a> {
    pub fn new(network: &'a Network, case: &Case) -> Self {
        let mut worlds = vec![Vec::new()];
        for variable in 0..network.variables().len() {
            let allowed =
                |&state: &usize| case.evidence.iter().all(|&r| r.0 != variable || r.1 == state);
            let states: Vec<_> = (0..network.states(variable)).filter(allowed).collect();
            worlds = worlds
                .iter()
                .flat_map(|world| states.iter().map(move |&s| [world, &[s][..]].concat()))
                .collect();
        }
        let weigh = |world: Vec<usize>| {
            let soft: f64 =
                case.likelihoods.iter().map(|(v, weights)| weights[world[*v]]).product();
            let prior: f64 =
                (0..world.len()).map(|variable| conditional(network, variable, &world)).product();
            (world, soft * prior)
        };
        let list: Vec<_> = worlds.into_iter().map(weigh).collect();
        Self { network, evidence: list.iter().map(|world| world.1).sum(), list }
    }

    pub fn posterior(&self, variables: &[usize]) -> Vec<f64> {
        let mut table = vec![0.0; variables.iter().map(|&v| self.network.states(v)).product()];
        for (world, weight) in &self.list {
            table[variables
                .iter()
                .fold(0, |entry, &v| entry * self.network.states(v) + world[v])] +=
                weight / self.evidence;
        }
        table
    }

    pub fn information(&self, x: usize, y: usize) -> f64 {
        let entropy = |variables: &[usize]| -> f64 {
            self.posterior(variables).iter().filter(|p| **p > 0.0).map(|p| -p * p.ln()).sum()
        };
        entropy(&[x]) + entropy(&[y]) - entropy(&[x, y])
    }
}
