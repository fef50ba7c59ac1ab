//! d-separation, Gibbs sampling, raw readings, `decide`, `convert` and `draw`.

mod decisions;
mod files;
mod gibbs;
mod readings;
mod separation;

use surmise::Random;
use surmise_host::bayes::{Gate, Network, Variable};

/// A small network with every kind of gate, in which about `zeros` of the entries are zero.
fn random_network(random: &mut Random, count: usize, zeros: f64) -> Network {
    let mut variables: Vec<Variable> = Vec::new();
    for index in 0..count {
        let gate = [Gate::Table, Gate::Table, Gate::NoisyMax, Gate::NoisyMin, Gate::Sigmoid]
            [random.below(5) as usize];
        let states = if gate == Gate::Sigmoid { 2 } else { 2 + random.below(2) as usize };
        let parents: Vec<_> = (0..index).filter(|_| random.below(index as u32 + 1) < 2).collect();
        let sizes = parents.iter().map(|&parent| variables[parent].states.len());
        let rows = if gate == Gate::Table { sizes.product() } else { sizes.sum::<usize>() + 1 };
        let row = |_| {
            if gate == Gate::Sigmoid {
                return vec![4.0 * random.uniform::<f64>() - 2.0];
            }
            let kept = random.below(states as u32) as usize;
            let weight = |state| {
                let is_zero = state != kept && random.uniform::<f64>() < zeros;
                if is_zero { 0.0 } else { 0.02 + random.uniform::<f64>() }
            };
            let weights: Vec<_> = (0..states).map(weight).collect();
            weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
        };
        let numbers = (0..rows).flat_map(row).collect();
        let names = (0..states).map(|state| state.to_string()).collect();
        variables
            .push(Variable { gate, ..Variable::new(format!("V{index}"), names, parents, numbers) });
    }
    Network::new("random", variables).unwrap()
}
