//! Random POMDPs with penalties, against a plain search of every action and observation.

use surmise::Random;
use surmise::pomdp::{Belief, PomdpView};
use surmise_host::pomdp::{self, Pomdp};
use surmise_testing::{assert_all_near, assert_near, parse};

use crate::work;

const STATES: usize = 3;

/// The first action is forbidden in some states, and pays well in the others. The last one takes
/// every state to state 0, where nothing is forbidden.
fn random_pomdp(seed: u64, penalty: f64) -> Pomdp {
    let mut random = Random::new(seed);
    let mut text = format!("discount: 0.5 states: {STATES} actions: 3 observations: 2\n");
    for (action, state) in (0..3 * STATES).map(|row| (row / STATES, row % STATES)) {
        let moves = ["1 0 0", "0 1 0", "0.2 0.3 0.5", "0.9 0 0.1"];
        let moves = moves[if action == 2 { 0 } else { random.below(4) as usize }];
        let sights = ["1 0", "0.5 0.5", "0.1 0.9"][random.below(3) as usize];
        let reward = match (action, random.below(3)) {
            (0, 0 | 1) if state > 0 => penalty,
            (0, _) => 4.0,
            _ => f64::from(random.below(7)) - 3.0,
        };
        text += &format!("T: {action} : {state} {moves} O: {action} : {state} {sights}\n");
        text += &format!("R: {action} : {state} : * : * {reward:e}\n");
    }
    parse("m.pomdp", &text).unwrap()
}

/// For each observation, the mass that an action brings to each state with it.
fn later_masses(model: &Pomdp, masses: [f64; STATES], action: usize) -> [[f64; STATES]; 2] {
    let mut later = [[0.0; STATES]; 2];
    for (state, mass) in masses.iter().enumerate() {
        for &(next, p) in &model.transitions[action * STATES + state] {
            for &(seen, q) in &model.emissions[action * STATES + next as usize] {
                later[seen as usize][next as usize] += mass * p * q;
            }
        }
    }
    later
}

/// The best sum of so many rewards. The masses are never rescaled.
fn optimum(model: &Pomdp, masses: [f64; STATES], steps: u32) -> f64 {
    let value = |action: usize| {
        let mut total: f64 =
            (0..STATES).map(|s| masses[s] * model.rewards[action * STATES + s]).sum();
        if steps > 1 {
            let later = later_masses(model, masses, action);
            total +=
                later.map(|masses| 0.5 * optimum(model, masses, steps - 1)).iter().sum::<f64>();
        }
        total
    };
    (0..3).map(value).fold(f64::NEG_INFINITY, f64::max)
}

#[test]
fn a_belief_is_its_masses_rescaled() {
    for seed in 0..100 {
        let (model, random) = (&random_pomdp(seed, -9.0), &mut Random::new(!seed));
        let (structure, numbers) = model.parts::<f32>(&[]).unwrap();
        let mut memory = vec![0; Belief::<f32>::memory_words(STATES)];
        let view = PomdpView::from_parts(&structure, &numbers).unwrap();
        let (mut belief, mut masses) =
            (Belief::new(view, &mut memory).unwrap(), [1.0 / 3.0; STATES]);
        for _ in 0..12 {
            let (action, seen) = (random.below(3), random.below(2));
            let later = later_masses(model, masses, action as usize)[seen as usize];
            let [before, after] = [masses, later].map(|own| own.iter().sum::<f64>());
            if after == 0.0 {
                assert_eq!(belief.update(action, seen), Err(surmise::Error::ImpossibleEvidence));
                continue;
            }
            assert_near(belief.update(action, seen).unwrap(), after / before, 1e-5, seed);
            assert_all_near(belief.probabilities(), &later.map(|mass| mass / after), 1e-5);
            masses = later;
        }
    }
}

#[test]
fn qmdp_has_the_values_of_a_state_that_is_seen() {
    for seed in 0..45 {
        let (model, mut values) = (&random_pomdp(seed, -9.0), [[0.0f64; STATES]; 3]);
        for _ in 0..60 {
            let best = [0, 1, 2].map(|s| values[0][s].max(values[1][s]).max(values[2][s]));
            for (row, value) in values.as_flattened_mut().iter_mut().enumerate() {
                let later = model.transitions[row].iter().map(|&(next, p)| p * best[next as usize]);
                *value = model.rewards[row] + 0.5 * later.sum::<f64>();
            }
        }
        let found = model.qmdp(&work(1)).unwrap().into_iter().flat_map(|vector| vector.values);
        assert_all_near(&Vec::from_iter(found), values.as_flattened(), 1e-6);
    }
}

#[test]
fn a_horizon_has_its_optimum_whatever_the_penalty() {
    for seed in 0..45 {
        let model = &random_pomdp(seed, [-1e5, -1e12, -1e30][seed as usize % 3]);
        let truth = optimum(model, [1.0 / 3.0; STATES], 5);
        let tree = pomdp::expand(model, 5, &mut work(100)).unwrap().1;
        let (pruned, controller) = pomdp::plan(model, 5, &mut work(10_000)).unwrap();
        for bounds in [tree, pruned] {
            let is_tight = bounds.upper - bounds.lower < 1e-6;
            assert!(bounds.lower <= truth && truth <= bounds.upper && is_tight, "{seed}: {truth}");
        }
        let earned = controller.value_over(model, 5, &mut work(1)).unwrap();
        assert!((earned - truth).abs() < 1e-6, "{seed}: {earned} for {truth}");
    }
}

#[test]
fn bounds_close_whatever_the_penalty() {
    for seed in 0..45 {
        let model = &random_pomdp(seed, [-1e5, -1e12, -1e30][seed as usize % 3]);
        // After 8 steps, no more than 4 a step is left to win, or 3 to lose.
        let (truth, rest) = (optimum(model, [1.0 / 3.0; STATES], 8), 8.0 / 256.0);
        let solved = pomdp::point_based(model, 1e-3, 0, &mut work(300)).unwrap();
        let (lower, upper) = (solved.lower, solved.upper);
        assert!(upper - lower <= 1e-3, "{seed}: {lower} to {upper}");
        assert!(lower <= truth + rest && truth - rest <= upper, "{seed}: {lower} for {truth}");

        let kept = pomdp::keep_best(model, &solved.vectors, 30, &work(1)).unwrap();
        let earned = pomdp::simulate(model, &kept, (500, None, 0), &work(1)).unwrap().unwrap();
        let allowed = 5.0 * earned.standard_error + 0.01;
        assert!((earned.mean - lower).abs() < allowed, "{seed}: {earned:?}");
        let value =
            pomdp::search_controller(model, &solved, 12, 0, &mut work(10)).unwrap().1.unwrap();
        assert!(lower - 0.05 < value && value <= upper, "{seed}: {value} for {lower}");
    }
}
