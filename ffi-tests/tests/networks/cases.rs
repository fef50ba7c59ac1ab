//! Networks, readings and their answers, for `bn_cases.h`.

use std::path::Path;

use surmise::Random;
use surmise_ffi_tests::{Program, c_floats, c_integers};
use surmise_host::Model;
use surmise_host::bayes::{Answer, Network, Variable, answer};
use surmise_testing::Value;

pub type Evidence = Vec<(usize, usize)>;

pub fn load(path: &Path) -> Network {
    Model::load(path).unwrap().get::<Network>().unwrap().clone()
}

pub fn reference_cases(network: &Network, cases: &Value) -> Vec<Evidence> {
    let reading = |(name, state): (&String, &Value)| {
        let variable = network.find(name).unwrap();
        (variable, network.variables()[variable].state(state.as_str().unwrap()).unwrap())
    };
    let evidence =
        |case: &Value| case["evidence"].as_object().unwrap().iter().map(reading).collect();
    cases.as_array().unwrap().iter().map(evidence).collect()
}

/// Readings of these sensors in worlds drawn from the network, with each probability `bent`.
pub fn cases<'a>(
    network: &'a Network,
    sensors: &'a [usize],
    bent: fn(f64) -> f64,
) -> impl Iterator<Item = Evidence> + 'a {
    let mut random = Random::new(5);
    std::iter::repeat_with(move || {
        let mut world = vec![0; network.variables().len()];
        for &index in network.order() {
            let variable = &network.variables()[index];
            let row = variable.parents.iter().fold(0, |row, &p| row * network.states(p) + world[p]);
            let row = variable.numbers.chunks(network.states(index)).nth(row).unwrap();
            world[index] = random.choose(&Vec::from_iter(row.iter().copied().map(bent))).unwrap();
        }
        sensors.iter().map(|&sensor| (sensor, world[sensor])).collect()
    })
}

pub fn sampled_cases(network: &Network, sensors: &[usize]) -> Vec<Evidence> {
    cases(network, sensors, |probability| probability).take(6).collect()
}

/// The answers are those of `f64` and another plan, which the host's tests hold to the references.
pub fn expected_header(network: &Network, cases: &[Evidence], asked: &[usize]) -> String {
    header_of(network, cases, asked, &exact_answers(network, cases), |name, all| {
        c_floats(name, all)
    })
}

pub fn exact_answers(network: &Network, cases: &[Evidence]) -> Vec<Option<Answer>> {
    cases.iter().map(|evidence| answer::<f64>(network, evidence).ok()).collect()
}

/// The cases with these answers, whose numbers `define` writes in C.
pub fn header_of(
    network: &Network,
    cases: &[Evidence],
    asked: &[usize],
    answers: &[Option<Answer>],
    define: fn(&str, Vec<f64>) -> String,
) -> String {
    let integers =
        |name, values: Vec<usize>| c_integers(name, values.into_iter().map(|value| value as u32));
    let marginals = answers.iter().flat_map(|answer| {
        let of = move |&v: &usize| {
            answer.as_ref().map_or(vec![0.0; network.states(v)], |a| a.marginals[v].clone())
        };
        asked.iter().flat_map(of)
    });
    [
        integers("asked", asked.to_vec()),
        integers("asked_states", asked.iter().map(|&variable| network.states(variable)).collect()),
        integers("case_starts", (0..=cases.len()).map(|end| cases[..end].concat().len()).collect()),
        integers("case_sensors", cases.concat().iter().map(|reading| reading.0).collect()),
        integers("case_states", cases.concat().iter().map(|reading| reading.1).collect()),
        integers("is_possible", answers.iter().map(|answer| answer.is_some().into()).collect()),
        define(
            "log_evidence",
            answers.iter().map(|answer| answer.as_ref().map_or(0.0, |a| a.log_evidence)).collect(),
        ),
        define("marginals", marginals.collect()),
    ]
    .concat()
}

pub fn program(name: &str, path: &Path, flags: &[&str], expected: &str) -> Program {
    let is_polytree = flags.contains(&"--method=polytree");
    Program::new(name)
        .source(if is_polytree { "ffi-tests/c/bn_polytree.c" } else { "ffi-tests/c/bn_junction.c" })
        .model("model", path, &[flags, &["--strip-names"]].concat())
        .header("expected.h", expected)
}

/// The childless variables and the roots, and the flags that observe the first and query the second.
pub fn leaves_and_roots(network: &Network) -> (Vec<usize>, Vec<usize>, [String; 2]) {
    let variables = network.variables();
    let childless: Vec<_> =
        (0..variables.len()).filter(|v| !variables.iter().any(|c| c.parents.contains(v))).collect();
    let roots: Vec<_> = (0..variables.len()).filter(|&v| variables[v].parents.is_empty()).collect();
    let names = |list: &[usize]| {
        list.iter().map(|&v| variables[v].name.as_str()).collect::<Vec<_>>().join(",")
    };
    let flags = [format!("--observed={}", names(&childless)), format!("--query={}", names(&roots))];
    (childless, roots, flags)
}

/// Fifty variables of 2 or 3 states, each joined to one of the `reach` before it by an arc that
/// points either way.
fn random_polytree(random: &mut Random, reach: u32) -> Network {
    let mut parents = vec![Vec::new(); 50];
    for new in 1..50 {
        let old = new - 1 - random.below(reach.min(new as u32)) as usize;
        let [parent, child] = if random.below(2) == 0 { [old, new] } else { [new, old] };
        parents[child].push(parent);
    }
    let sizes: Vec<_> = (0..50).map(|_| 2 + random.below(2) as usize).collect();
    let variable = |(index, parents): (usize, Vec<usize>)| {
        let entries = parents.iter().fold(sizes[index], |entries, &parent| entries * sizes[parent]);
        let mut table: Vec<_> = (0..entries).map(|_| 0.01 + random.uniform::<f64>()).collect();
        for row in table.chunks_mut(sizes[index]) {
            let sum: f64 = row.iter().sum();
            row.iter_mut().for_each(|probability| *probability /= sum);
        }
        let states = (0..sizes[index]).map(|state| format!("s{state}")).collect();
        Variable::new(format!("v{index}"), states, parents, table)
    };
    Network::new("random", parents.into_iter().enumerate().map(variable).collect()).unwrap()
}

/// From a chain to bushy trees, each with the rows that its tables have at least.
pub fn polytrees() -> impl Iterator<Item = (usize, Network)> {
    let shapes = [(1, 100), (4, 140), (50, 160), (50, 200), (50, 240), (50, 270)];
    (1..).zip(shapes).map(|(seed, (reach, rows))| {
        let has_rows = |network: &Network| {
            let of = |variable: &Variable| variable.numbers.len() / variable.states.len();
            (rows..rows + 30).contains(&network.variables().iter().map(of).sum::<usize>())
        };
        let random = &mut Random::new(seed);
        (rows, std::iter::repeat_with(|| random_polytree(random, reach)).find(has_rows).unwrap())
    })
}
