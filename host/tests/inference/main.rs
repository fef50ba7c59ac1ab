//! Exact inference, against enumeration and against other tools' answers.

mod adaptive;
mod brute_force;
mod limits;
mod live;
mod old_age;
mod polytree;
mod random;
mod reference;
mod unlikely;

use surmise::bayes::JunctionTree;
use surmise::{Progress, Real};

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
