//! Long corridors, whose values are known in closed form.

use std::fmt::Write;

use surmise_host::mdp::{Criterion, Method, Request};

const DISCOUNT: f64 = 0.99;

/// Action 0 leads away from the goal and action 1 towards it, for −1 a step. The cells are
/// numbered at random.
fn check(length: usize, method: Method) {
    let cells = crate::permutation(length);
    let mut text = format!("{0},0,{0},1,0\n", cells[0]);
    for steps in 1..length {
        let (here, away) = (cells[steps], cells[(steps + 1).min(length - 1)]);
        writeln!(text, "{here},0,{away},1,-1\n{here},1,{},1,-1", cells[steps - 1]).unwrap();
    }
    let request =
        Request { method, tolerance: 1e-3, ..Request::new(Criterion::Discounted(DISCOUNT)) };
    let solution = crate::table(&text).unwrap().solve::<f64>(&request).unwrap();

    assert!(solution.converged && solution.error_bound() <= 1e-3, "{method:?}");
    for (steps, &cell) in (0..).zip(&cells) {
        let truth = (DISCOUNT.powi(steps) - 1.0) / (1.0 - DISCOUNT);
        assert!((solution.values[cell] - truth).abs() <= solution.error_bound() + 1e-9);
        // Further out, the two actions differ by less than the tolerance.
        assert!(!(1..500).contains(&steps) || solution.policy[cell] == Some(1), "{method:?}");
    }
}

#[test]
fn every_method_converges_though_the_first_policy_walks_away() {
    Method::ALL.into_iter().for_each(|method| check(300, method));
}

#[test]
fn a_model_large_enough_to_be_renumbered_keeps_its_own_numbers() {
    check(30_000, Method::Auto);
}
