//! MDPs and POMDPs, against brute force and the reference answers.

mod cassandra;
mod mdp_corridor;
mod mdp_estimates;
mod mdp_files;
mod mdp_hard;
mod mdp_integer;
mod mdp_limits;
mod mdp_random;
mod mdp_reference;
mod oracle;
mod pomdp;
mod pomdp_random;
mod trees;

use surmise::Random;
use surmise_host::mdp::{Criterion, Mdp, Method, Request};
use surmise_host::pomdp::SearchLimit;
use surmise_testing::parse;

const TOTAL: Criterion = Criterion::Discounted(1.0);

/// The MDP with these rows, under the usual header.
fn table(rows: &str) -> surmise_host::Result<Mdp> {
    parse("m.csv", &format!("state,action,next_state,probability,reward\n{rows}"))
}

/// A request for each method that suits the criterion.
fn requests(criterion: Criterion) -> impl Iterator<Item = Request> {
    let methods = Method::ALL.into_iter().filter(move |method| method.applies_to(criterion));
    methods.map(move |method| Request { method, ..Request::new(criterion) })
}

/// The numbers below `count`, in a random order.
fn permutation(count: usize) -> Vec<usize> {
    let (mut places, mut random) = (Vec::from_iter(0..count), Random::new(1));
    (1..count).for_each(|last| places.swap(last, random.below(last as u32 + 1) as usize));
    places
}

fn work(millions: u64) -> SearchLimit {
    SearchLimit::work(millions * 1_000_000)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    // Two traps are no distance apart.
    let gaps = a.iter().zip(b).map(|(a, b)| if a == b { 0.0 } else { (a - b).abs() });
    gaps.max_by(f64::total_cmp).unwrap()
}
