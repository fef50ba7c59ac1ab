//! Random networks, small enough to enumerate.

use surmise::Random;
use surmise_host::bayes::{Case, Gate, Network, Variable};
use surmise_testing::networks::variable;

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
        let sizes_above = parents.iter().map(|&parent| sizes[parent]);
        let rows = if gate == Gate::Table {
            sizes_above.product()
        } else {
            sizes_above.sum::<usize>() + 1
        };
        let numbers: Vec<_> = match gate {
            Gate::Sigmoid => (0..rows).map(|_| 6.0 * random.uniform::<f64>() - 3.0).collect(),
            Gate::Table => (0..rows).flat_map(|_| row(random, sizes[index], depth)).collect(),
            // A gate multiplies its rows, and `f32` must still hold the result.
            _ => (0..rows).flat_map(|_| row(random, sizes[index], depth / 5)).collect(),
        };
        let plain = variable(&format!("v{index}"), sizes[index], &parents, &numbers);
        variables[index] = Some(Variable { gate, ..plain });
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
