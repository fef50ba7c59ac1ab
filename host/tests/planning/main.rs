//! MDPs and POMDPs, against brute force and the reference answers.

mod cassandra;
mod mdp_corridor;
mod mdp_files;
mod mdp_hard;
mod mdp_random;
mod mdp_reference;
mod oracle;
mod pomdp;
mod pomdp_random;

use surmise_host::{Model, ReadOptions};
use surmise_testing::Value;

fn parse(name: &str, text: &str) -> surmise_host::Result<Model> {
    Model::parse(name, text.as_bytes(), &ReadOptions::default())
}

fn numbers(json: &Value) -> Vec<f64> {
    json.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    // Two traps are no distance apart.
    a.iter()
        .zip(b)
        .map(|(a, b)| if a == b { 0.0 } else { (a - b).abs() })
        .max_by(f64::total_cmp)
        .unwrap()
}
