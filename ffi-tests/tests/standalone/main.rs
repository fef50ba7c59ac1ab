//! Generated C that needs no library, against exact answers.

#[path = "../../../host/tests/inference/brute_force.rs"]
#[allow(dead_code)]
mod brute_force;
mod chips;
mod code;
mod healthy;
mod monitors;
mod networks;
mod source;

use surmise::{Error, Random};
use surmise_host::CompileOptions;
use surmise_host::bayes::{Network, answer};

/// A state for each variable, or [`NONE`].
type Readings = Vec<u16>;
/// The queried marginals, one after another, or a fault.
type Outcome = Result<Vec<f64>, Error>;

const NONE: u16 = u16::MAX;

fn options(is_integer: bool) -> CompileOptions {
    let mut options = CompileOptions::default();
    (options.standalone, options.integer) = (true, is_integer);
    options
}

fn all(network: &Network) -> Vec<usize> {
    (0..network.variables().len()).collect()
}

fn names(network: &Network, variables: &[usize]) -> Vec<String> {
    variables.iter().map(|&variable| network.names()[variable].clone()).collect()
}

/// The variables with no children, and those with no parents.
fn leaves_and_roots(network: &Network) -> [Vec<usize>; 2] {
    let (variables, [mut leaves, mut roots]) = (network.variables(), [all(network), all(network)]);
    leaves.retain(|leaf| !variables.iter().any(|child| child.parents.contains(leaf)));
    roots.retain(|&root| variables[root].parents.is_empty());
    [leaves, roots]
}

fn evidence(readings: &[u16]) -> Vec<(usize, usize)> {
    readings
        .iter()
        .map(|&state| state.into())
        .enumerate()
        .filter(|r| r.1 != usize::from(NONE))
        .collect()
}

/// By the library in `f64`, which the host's tests hold to other tools' answers.
fn exact(network: &Network, readings: &[u16], query: &[usize]) -> Outcome {
    match answer::<f64>(network, &evidence(readings)) {
        Ok(answer) => Ok(query.iter().flat_map(|&v| answer.marginals[v].clone()).collect()),
        Err(error) if error.kind() == "impossible_evidence" => Err(Error::ImpossibleEvidence),
        Err(error) => panic!("{error}"),
    }
}

/// Readings of these sensors: in turn from a world that the network draws, from one that favours
/// what is rare, and uniformly at random. With `may_miss`, each case lacks a random share of them.
fn cases(network: &Network, sensors: &[usize], may_miss: bool, count: usize) -> Vec<Readings> {
    let mut random = Random::new(count as u64);
    let bends: [fn(f64) -> f64; 3] = [|p| p, |p| if p > 0.0 { p.powf(-0.5) } else { 0.0 }, |_| 1.0];
    let tables: Vec<_> = all(network).iter().map(|&v| network.table(v).unwrap()).collect();
    let case = |index: usize| {
        let mut world = vec![0; tables.len()];
        for &variable in network.order() {
            let parents = network.variables()[variable].parents.iter();
            let row = parents.fold(0, |row, &p| row * network.states(p) + world[p]);
            let row = tables[variable].chunks(network.states(variable)).nth(row).unwrap();
            let weights: Vec<_> = row.iter().copied().map(bends[index % 3]).collect();
            world[variable] = random.choose(&weights).unwrap_or(0);
        }
        let share = if may_miss { 1.2 * random.uniform::<f64>().powi(2) } else { 1.0 };
        let mut readings = vec![NONE; world.len()];
        for &sensor in sensors.iter().filter(|_| random.uniform::<f64>() < share) {
            readings[sensor] = world[sensor] as u16;
        }
        readings
    };
    (0..count).map(case).collect()
}
