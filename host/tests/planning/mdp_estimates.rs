//! Models that are large enough to start from an estimate, against the textbook's value iteration.

use surmise::Random;
use surmise_host::mdp::{Criterion, Mdp, Method, Request, Solution, Transition};

use crate::oracle::names;
use crate::{TOTAL, distance, permutation};

/// The oracle's own error.
const ORACLE: f64 = 1e-9;

/// With the states numbered at random.
fn model(states: u32, mut transitions: Vec<Transition>) -> Mdp {
    let places = permutation(states as usize);
    for t in &mut transitions {
        (t.state, t.next) = (places[t.state as usize] as u32, places[t.next as usize] as u32);
    }
    transitions.retain(|t| t.probability > 0.0);
    transitions.sort_by_key(|t| (t.state, t.action, t.next));
    Mdp { states: names(states), actions: names(4), transitions, ..Mdp::default() }
}

/// Rows of up to `widest` random successors in the next of `period` phases. Some actions are missing.
fn tangle(random: &mut Random, states: u32, widest: u32, period: u32) -> Vec<Transition> {
    let mut transitions = Vec::new();
    for (state, action) in (0..states).flat_map(|s| (0..4).map(move |a| (s, a))) {
        let count = if action > 0 && random.below(5) == 0 { 0 } else { 1 + random.below(widest) };
        let reward = random.uniform::<f64>() * f64::from(1 + state % period) - 0.7;
        let weights: Vec<_> = (0..count).map(|_| f64::from(1 + random.below(9))).collect();
        for weight in &weights {
            let next = period * random.below(states / period) + (state + 1) % period;
            let probability = weight / weights.iter().sum::<f64>();
            transitions.push(Transition { state, action, next, probability, reward });
        }
    }
    transitions
}

/// Each move may slip to either side. `reward` is given the cell that is left and the one entered.
fn grid(side: u32, slip: f64, reward: impl Fn(u32, u32) -> f64) -> Vec<Transition> {
    let mut transitions = Vec::new();
    for (state, action) in (0..side * side).flat_map(|s| (0..4).map(move |a| (s, a))) {
        for (turn, probability) in [(0, 1.0 - 2.0 * slip), (1, slip), (3, slip)] {
            let (down, right) = [(0, 1), (1, 0), (0, -1), (-1, 0)][(action + turn) as usize % 4];
            let moved = |at: u32, by| at.saturating_add_signed(by).min(side - 1);
            let next = moved(state / side, down) * side + moved(state % side, right);
            let reward = reward(state, next);
            transitions.push(Transition { state, action, next, probability, reward });
        }
    }
    transitions
}

/// Makes a state terminal, or else one that stays put for this reward.
fn end_at(transitions: &mut Vec<Transition>, state: u32, reward: Option<f64>) {
    transitions.retain(|t| t.state != state);
    let stay = |reward| Transition { state, action: 1, next: state, probability: 1.0, reward };
    transitions.extend(reward.map(stay));
}

/// A grid with up to three ends, which may hold prizes, and with swamps that are worth going round.
fn errand(random: &mut Random, resting_reward: f64) -> Mdp {
    let (side, slip) = (16 + random.below(8), [0.0, 0.1, 0.2, 1.0 / 3.0][random.below(4) as usize]);
    let ends: Vec<_> = (0..=random.below(3)).map(|_| random.below(side * side)).collect();
    let (prize, swamp) = (f64::from(40 * random.below(2)), f64::from(15 * random.below(2)));
    let costs: Vec<_> =
        (0..side * side).map(|_| 1.0 + swamp * f64::from(random.below(4) / 3)).collect();
    let reward = |from, to| prize * f64::from(to == ends[0]) - costs[from as usize];
    let mut transitions = grid(side, slip, reward);
    for end in ends {
        end_at(&mut transitions, end, (random.below(2) == 0).then_some(resting_reward));
    }
    model(side * side, transitions)
}

/// The values of the best of the pairs that are `allowed`.
fn iterated(mdp: &Mdp, discount: f64, allowed: impl Fn(&Transition) -> bool) -> Vec<f64> {
    let mut values = vec![0.0; mdp.states.len()];
    let pairs: Vec<_> = mdp.pairs().filter(|pair| allowed(&pair[0])).collect();
    for _ in 0..100_000 {
        let mut new = vec![None; values.len()];
        for pair in &pairs {
            let term =
                |t: &Transition| t.probability * (t.reward + discount * values[t.next as usize]);
            let (best, worth) =
                (&mut new[pair[0].state as usize], pair.iter().map(term).sum::<f64>());
            *best = Some(best.map_or(worth, |best: f64| best.max(worth)));
        }
        let new = new.into_iter().map(|best| best.unwrap_or(0.0)).collect();
        if distance(&std::mem::replace(&mut values, new), &values) < 1e-12 {
            return values;
        }
    }
    panic!("the values never settle");
}

/// Checks each state's bound, at several tolerances, against the optimum and what the policy earns.
#[track_caller]
fn check(mdp: &Mdp, discount: f64, seed: u64) {
    let optimum = iterated(mdp, discount, |_| true);
    for tolerance in [0.0, 1e-3, 2.0] {
        let request = Request { tolerance, ..Request::new(Criterion::Discounted(discount)) };
        let solution = mdp.solve::<f64>(&request).unwrap();
        let Solution { values, errors, policy, .. } = &solution;
        assert!(solution.converged && solution.error_bound() <= tolerance.max(1e-7), "{seed}");
        let earned = iterated(mdp, discount, |t| policy[t.state as usize] == Some(t.action));
        for truth in [&optimum, &earned] {
            let is_wrong = |&s: &usize| (values[s] - truth[s]).abs() > errors[s] + ORACLE;
            assert_eq!((0..values.len()).find(is_wrong), None, "{seed}, to {tolerance}");
        }
    }
}

#[test]
fn tangles_are_within_their_bounds() {
    for seed in 0..36 {
        let (random, period) = (&mut Random::new(seed), [1, 1, 2, 12][seed as usize % 4]);
        let mut transitions = tangle(random, 600, [1, 3, 12][seed as usize % 3], period);
        if seed % 5 == 0 {
            end_at(&mut transitions, 7, None);
        }
        if seed % 7 == 0 {
            transitions.iter_mut().filter(|t| t.action == 3).for_each(|t| t.reward = -1e200);
        }
        check(&model(600, transitions), [0.95, 0.5, 0.0, 0.95, 0.95][seed as usize % 5], seed);
    }
}

#[test]
fn discounted_grids_are_within_their_bounds() {
    for seed in 0..24 {
        let random = &mut Random::new(seed);
        check(&errand(random, [0.0, 0.5, -3.0][seed as usize % 3]), 0.97, seed);
        let prizes: Vec<_> = (0..400).map(|_| f64::from(random.below(100) / 98)).collect();
        check(&model(400, grid(20, 0.1, |_, to| prizes[to as usize])), 0.95, seed);
    }
}

#[test]
fn totals_on_grids_are_within_their_bounds() {
    (0..60).for_each(|seed| check(&errand(&mut Random::new(seed), 0.0), 1.0, seed));
}

#[test]
fn totals_with_free_steps_or_no_end_are_left_to_the_general_method() {
    let with_end = |reward: fn(u32, u32) -> f64, resting_reward| {
        let mut transitions = grid(20, 0.1, reward);
        end_at(&mut transitions, 0, resting_reward);
        model(400, transitions)
    };
    // Far from the end, it is best to stay for ever in the free half.
    let idle = with_end(|from, _| -f64::from(from < 200), None);
    let values = idle.solve::<f64>(&Request::new(TOTAL)).unwrap().values;
    assert!(distance(&values, &iterated(&idle, 1.0, |_| true)) < 1e-7);
    let paying = with_end(|from, _| if from == 399 { 1.0 } else { -1.0 }, None);
    for mdp in [paying, with_end(|_, _| -1.0, Some(1.0)), with_end(|_, _| -1.0, Some(-1.0))] {
        let error = mdp.solve::<f64>(&Request::new(TOTAL)).unwrap_err();
        assert!(error.cause().contains("unbounded"), "{error}");
    }
}

#[test]
fn slow_models_take_a_fraction_of_the_sweeps_of_value_iteration() {
    let mut to_a_corner = grid(60, 0.1, |_, _| -1.0);
    end_at(&mut to_a_corner, 0, None);
    for (mdp, discount) in [
        (model(1_200, tangle(&mut Random::new(1), 1_200, 12, 24)), 0.998),
        (model(1_600, grid(40, 0.1, |_, to| f64::from(to == 333 || to == 1_230))), 0.998),
        (model(3_600, to_a_corner), 0.999),
    ] {
        let request = Request::new(Criterion::Discounted(discount));
        let quick = mdp.solve::<f64>(&request).unwrap();
        let plain = mdp.solve::<f64>(&Request { method: Method::Value, ..request }).unwrap();
        assert!(
            distance(&quick.values, &plain.values) <= quick.error_bound() + plain.error_bound()
        );
        assert!(3 * quick.sweeps < plain.sweeps, "{} and {}", quick.sweeps, plain.sweeps);
    }
}
