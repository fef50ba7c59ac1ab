//! Small Bayesian networks, and their whole joint distribution.

use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Case, Gate, Network, Variable};

use crate::{Json, Value};

/// A variable whose states are `s0`, `s1` and so on.
pub fn variable(name: &str, states: usize, parents: &[usize], table: &[f64]) -> Variable {
    let states = (0..states).map(|state| format!("s{state}")).collect();
    Variable::new(name, states, parents.to_vec(), table.to_vec())
}

/// A variable that is `no` or `yes`, with the chance of `yes` in each row.
pub fn binary(name: &str, parents: &[usize], chances: &[f64]) -> Variable {
    let table = chances.iter().flat_map(|&chance| [1.0 - chance, chance]).collect();
    Variable::new(name, vec!["no".into(), "yes".into()], parents.to_vec(), table)
}

pub fn network(variables: impl IntoIterator<Item = Variable>) -> Network {
    Network::new("test", variables.into_iter().collect()).unwrap()
}

/// The numbers of a variable and of one of its states.
pub fn reading(network: &Network, name: &str, state: &str) -> (usize, usize) {
    let variable = network.find(name).unwrap();
    (variable, network.variables()[variable].state(state).unwrap())
}

/// The readings of a case in the reference data.
pub fn evidence(network: &Network, case: &Value) -> Vec<(usize, usize)> {
    let readings = case["evidence"].fields().iter();
    readings.map(|(name, state)| reading(network, name, state.text())).collect()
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
            let extend = |world| states.iter().map(move |&s| [world, &[s][..]].concat());
            worlds = worlds.iter().map(Vec::as_slice).flat_map(extend).collect();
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
            let entry = variables.iter().fold(0, |i, &v| i * self.network.states(v) + world[v]);
            table[entry] += weight / self.evidence;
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

/// A lasting fault, and sensors of four states that depend on it and on their own last reading.
pub fn sticky_sensors(sensors: usize) -> Dynamic {
    let row = |sensor: usize, fault: usize, last: Option<usize>| {
        let weight = move |state: usize| {
            (1 + (state + sensor) * (fault + 1) % 5 + 9 * usize::from(last == Some(state))) as f64
        };
        (0..4).map(move |state| weight(state) / (0..4).map(weight).sum::<f64>())
    };
    let (mut first, mut later) =
        (vec![binary("fault", &[], &[0.1])], vec![binary("fault", &[0], &[0.02, 0.95])]);
    for sensor in 1..=sensors {
        let table = Vec::from_iter((0..2).flat_map(|fault| row(sensor, fault, None)));
        first.push(variable(&format!("s{sensor}"), 4, &[0], &table));
        let table = Vec::from_iter((0..8).flat_map(|own| row(sensor, own / 4, Some(own % 4))));
        later.push(variable("", 4, &[sensors + 1, sensor], &table));
    }
    Dynamic::new("sticky", first, later).unwrap()
}
