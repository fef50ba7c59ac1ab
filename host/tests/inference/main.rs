//! Exact inference, against enumeration and against other tools' answers.

mod adaptive;
mod brute_force;
mod decisions;
mod healthy;
mod integer;
mod limits;
mod live;
mod old_age;
mod polytree;
mod random;
mod reference;
mod unlikely;

use surmise::bayes::JunctionTree;
use surmise::{Progress, Real};
use surmise_host::bayes::{Case, Network, Variable};
use surmise_host::{CompileOptions, ModelKind};
use surmise_testing::networks::{network, variable};

/// A variable of two states, named by its index.
fn numbered(index: usize, parents: &[usize], table: &[f64]) -> Variable {
    variable(&format!("v{index}"), 2, parents, table)
}

fn chain(length: usize) -> Network {
    network((0..length).map(|index| match index {
        0 => numbered(0, &[], &[0.3, 0.7]),
        _ => numbered(index, &[index - 1], &[0.9, 0.1, 0.2, 0.8]),
    }))
}

fn adaptive_image(variables: impl IntoIterator<Item = Variable>) -> Vec<u32> {
    let mut options = CompileOptions::default();
    options.method = Some("adaptive".into());
    network(variables).compile(&options).unwrap().image().to_vec()
}

/// Replaces a tree's readings with a case's.
fn give<T: Real>(tree: &mut JunctionTree<T>, case: &Case) {
    tree.forget_all().unwrap();
    for &(variable, state) in &case.evidence {
        tree.observe(variable as u32, state as u32).unwrap();
    }
    for (variable, weights) in &case.likelihoods {
        let weights: Vec<_> = weights.iter().map(|&weight| T::from_f64(weight)).collect();
        tree.observe_likelihood(*variable as u32, &weights).unwrap();
    }
}

/// Every marginal of a finished run, one after another.
fn marginals<T: Real>(tree: &JunctionTree<T>) -> Vec<T> {
    let marginal = |variable| {
        let mut out = vec![T::ZERO; tree.plan().states(variable).unwrap() as usize];
        tree.marginal(variable, &mut out).unwrap();
        out
    };
    (0..tree.plan().variables()).flat_map(marginal).collect()
}

/// How many calls it takes to finish.
fn calls(mut run: impl FnMut() -> surmise::Result<Progress>) -> surmise::Result<usize> {
    let mut calls = 1;
    while run()? == Progress::Pending {
        calls += 1;
    }
    Ok(calls)
}
