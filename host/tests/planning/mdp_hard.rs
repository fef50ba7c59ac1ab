//! Models on which sweeps alone are slow or lose digits, with answers known in closed form.

use surmise::Random;
use surmise::mdp::{MdpView, Solver};
use surmise_host::mdp::{Criterion, Mdp, Method, Policy, Request, Solution, Transition};

use crate::TOTAL;

/// A state, an action, the next state, its probability and the reward.
type Row = (usize, u32, usize, f64, f64);

/// A model whose states are numbered at random, with each state's number.
struct Shuffled {
    mdp: Mdp,
    places: Vec<usize>,
}

fn shuffled(rows: impl IntoIterator<Item = Row>) -> Shuffled {
    let rows: Vec<_> = rows.into_iter().filter(|row| row.3 > 0.0).collect();
    let states = 1 + rows.iter().map(|row| row.0.max(row.2)).max().unwrap();
    let places = crate::permutation(states);
    let transition = |&(state, action, next, probability, reward): &Row| {
        let (state, next) = (places[state] as u32, places[next] as u32);
        Transition { state, action, next, probability, reward }
    };
    let mut transitions: Vec<_> = rows.iter().map(transition).collect();
    transitions.sort_by_key(|t| (t.state, t.action, t.next));
    let mut names = vec![String::new(); states];
    places.iter().enumerate().for_each(|(state, &place)| names[place] = format!("s{state}"));
    let actions =
        (0..=rows.iter().map(|row| row.1).max().unwrap()).map(|a| a.to_string()).collect();
    let mdp = Mdp { states: names.into_iter().collect(), actions, transitions, ..Mdp::default() };
    Shuffled { mdp, places }
}

impl Shuffled {
    /// Checks the answer, and what its policy earns, to nine digits and against their bounds.
    #[track_caller]
    fn check(&self, request: &Request, truth: impl Fn(usize) -> f64) -> Solution {
        let solution = self.mdp.solve::<f64>(request).unwrap();
        let policy = Policy::deterministic(&self.mdp, &solution.policy);
        let earned = policy.evaluate::<f64>(&self.mdp, &Request::new(request.criterion)).unwrap();
        for answer in [&solution, &earned] {
            for (state, &place) in self.places.iter().enumerate() {
                let (found, truth) = (answer.gain.unwrap_or(answer.values[place]), truth(state));
                let error = crate::distance(&[found], &[truth]);
                let allowed = (1e-9 * truth.abs()).min(answer.errors[place] + 1e-11 * truth.abs());
                assert!(error <= allowed, "state {state}, {request:?}: {found} for {truth}");
            }
        }
        solution
    }

    fn refusal(&self, criterion: Criterion, method: Method) -> String {
        let request = Request { method, ..Request::new(criterion) };
        self.mdp.solve::<f64>(&request).unwrap_err().cause().to_owned()
    }
}

/// State 0 is the end. Action 1 heads for it and action 0 away, and each may slip the other way.
fn corridor(length: usize, ahead: f64) -> impl Iterator<Item = Row> {
    (1..=length).flat_map(move |state| {
        let (near, far) = (state - 1, (state + 1).min(length));
        [(1, near, ahead), (1, far, 1.0 - ahead), (0, far, ahead), (0, near, 1.0 - ahead)]
            .map(|(action, next, probability)| (state, action, next, probability, -1.0))
    })
}

/// Minus the mean time to the end, from the time that each cell takes to pass.
fn corridor_values(length: usize, ahead: f64) -> Vec<f64> {
    let mut passing = vec![0.0; length + 2];
    (1..=length).rev().for_each(|s| passing[s] = (1.0 + (1.0 - ahead) * passing[s + 1]) / ahead);
    let add = |total: &mut f64, time: &f64| {
        *total -= time;
        Some(*total)
    };
    passing.iter().scan(0.0, add).collect()
}

#[test]
fn long_corridors_have_their_totals_in_any_order() {
    for ahead in [1.0, 0.8, 0.5] {
        let values = corridor_values(30_000, ahead);
        shuffled(corridor(30_000, ahead)).check(&Request::new(TOTAL), |state| values[state]);
    }
    let (model, values) = (shuffled(corridor(400, 0.5)), corridor_values(400, 0.5));
    for method in Method::ALL {
        model.check(&Request { method, ..Request::new(TOTAL) }, |state| values[state]);
    }
}

#[test]
fn a_far_prize_reaches_every_state_in_a_few_rounds() {
    let step =
        |s: usize| [(s, 0, 0, 1.0, 0.0), (s, 1, s - 1, 1.0, if s == 1 { 1e6 } else { -1.0 })];
    let request = Request { method: Method::Exact, ..Request::new(TOTAL) };
    let truth = |state: usize| if state == 0 { 0.0 } else { 1e6 + 1.0 - state as f64 };
    assert!(shuffled((1..20_000).flat_map(step)).check(&request, truth).sweeps <= 3);
}

#[test]
fn firmware_takes_a_corridor_in_order_in_a_few_sweeps() {
    let mut model = shuffled(corridor(20_000, 1.0));
    let order: Vec<u32> = model.mdp.states.iter().map(|name| name[1..].parse().unwrap()).collect();
    for t in &mut model.mdp.transitions {
        (t.state, t.next) = (order[t.state as usize], order[t.next as usize]);
    }
    model.mdp.transitions.sort_by_key(|t| (t.state, t.action, t.next));
    let solution = model.mdp.solve::<f32>(&Request::new(TOTAL)).unwrap();
    assert!(solution.sweeps < 30 && solution.values[20_000] == -20_000.0, "{}", solution.sweeps);
}

#[test]
fn a_rare_exit_keeps_its_digits() {
    for exit in [1e-3, 1e-7, 1e-13] {
        // The second action pays a little more each step, which the values' last digit hides.
        let rows = |action: u32, back: usize| {
            let reward = 1.0 + 1e-6 * f64::from(action);
            [
                (0, action, back, 1.0 - exit, reward),
                (0, action, 2, exit, reward),
                (1, action, 0, 1.0, 0.0),
            ]
        };
        let truth = |state: usize| if state == 2 { 0.0 } else { (1.0 + 1e-6) / exit };
        let [alone, in_a_cycle] =
            [0, 1].map(|back| shuffled([rows(0, back), rows(1, back)].concat()));
        for method in Method::ALL.into_iter().filter(|&method| method != Method::Linear) {
            alone.check(&Request { method, ..Request::new(TOTAL) }, truth);
        }
        in_a_cycle.check(&Request::new(TOTAL), truth);
        let narrow = alone.mdp.solve::<f32>(&Request::new(TOTAL)).unwrap();
        assert!((narrow.values[alone.places[0]] / truth(0) - 1.0).abs() < 1e-5, "{narrow:?}");
    }
}

#[test]
fn firmware_says_when_a_total_is_beyond_32_bits() {
    let model = shuffled([(0, 0, 1, 1.0 - 1e-6, 1.0), (0, 0, 2, 1e-6, 1.0), (1, 0, 0, 1.0, 0.0)]);
    let (structure, numbers) = model.mdp.parts::<f32>(1.0).unwrap();
    let (view, mut memory) = (MdpView::from_parts(&structure, &numbers).unwrap(), [0; 8]);
    let outcome = Solver::total(view, &mut memory).unwrap().run(surmise::UNLIMITED);
    assert_eq!(outcome, Err(surmise::Error::NotConverged));
    let error = model.mdp.solve::<f32>(&Request::new(TOTAL)).unwrap_err();
    assert!(error.cause().contains("32 bits"), "{error}");
}

#[test]
fn a_large_tangle_with_a_rare_exit_needs_no_elimination() {
    // The rewards are made to fit chosen values, with action 1 the better by a little.
    const STATES: usize = 4_000;
    let truth =
        |state: usize| if state == STATES { 0.0 } else { (1 << 30) as f64 + (state % 7) as f64 };
    let (mut random, mut rows) = (Random::new(2), Vec::new());
    for (state, action) in (0..2 * STATES).map(|pair| (pair / 2, pair as u32 % 2)) {
        let exit = if state % 5 == 0 { 0.5f64.powi(27) } else { 0.0 };
        let mut outcomes = vec![(STATES, exit)];
        outcomes.extend((0..8).map(|_| (random.below(STATES as u32) as usize, (1.0 - exit) / 8.0)));
        let fall: f64 = outcomes.iter().map(|&(next, p)| p * (truth(state) - truth(next))).sum();
        let reward = fall - 0.01 * f64::from(1 - action);
        rows.extend(outcomes.into_iter().map(|(next, p)| (state, action, next, p, reward)));
    }
    shuffled(rows).check(&Request::new(TOTAL), truth);
}

#[test]
fn traps_are_avoided_along_a_corridor() {
    // Running is quicker, but risks the pit. Past the middle there is no other way.
    let pit = 10_001;
    let rows = (1..pit).flat_map(|s| {
        let walk = if s <= 5_000 { 1.0 } else { 0.0 };
        [(s, 0, s - 1, 0.999, -1.0), (s, 0, pit, 0.001, 3.0), (s, 1, s - 1, walk, -2.0)]
    });
    let model = shuffled(rows.chain([(pit, 0, pit + 1, 1.0, 1.0), (pit + 1, 0, pit, 1.0, -3.0)]));
    let truth = |state: usize| if state <= 5_000 { -2.0 * state as f64 } else { f64::NEG_INFINITY };
    model.check(&Request::new(TOTAL), truth);
}

#[test]
fn refusals_name_the_cycle_and_not_the_way_to_it() {
    // The way in pays more than the cycle does.
    let way_in = || (1..40).map(|state| (state, 0, state + 1, 1.0, 9.0));
    let cycle = |there, back| [(40, 0, 41, 1.0, there), (41, 0, 40, 1.0, back)];
    let exits = [(41, 1, 0, 1.0, 0.0), (42, 0, 0, 1.0, -1.0)];
    for method in [Method::Auto, Method::Exact] {
        for (rows, criterion) in [
            ([&cycle(2.0, -1.0)[..], &exits].concat(), TOTAL),
            ([&cycle(1.0, -1.0)[..], &exits[1..]].concat(), TOTAL),
            (cycle(1.0, -2.0).to_vec(), TOTAL),
            (cycle(1.0, 2.0).to_vec(), Criterion::Average),
        ] {
            let cause = shuffled(way_in().chain(rows)).refusal(criterion, method);
            assert!(cause.contains("\"s40\"") || cause.contains("\"s41\""), "{cause}");
        }
    }
}

#[test]
fn long_cycles_have_their_average() {
    for length in [720, 20_000] {
        let lap = length as f64;
        let step = |s: usize| {
            let prize = if s == 0 { 2.0 * lap } else { 0.0 };
            [(s, 0, s, 1.0, (s % 19) as f64 / 10.0), (s, 1, (s + 1) % length, 1.0, prize)]
        };
        let model = shuffled((0..length).flat_map(step));
        let methods = [Method::Auto, Method::Value, Method::Policy, Method::Modified];
        for &method in &methods[..if length == 720 { 4 } else { 1 }] {
            let solution =
                model.check(&Request { method, ..Request::new(Criterion::Average) }, |_| 2.0);
            assert!(solution.sweeps < 20 && !solution.policy.contains(&Some(0)));
        }
        if length == 720 {
            let narrow = model.mdp.solve::<f32>(&Request::new(Criterion::Average)).unwrap();
            assert!(narrow.sweeps < 1_000 && (narrow.gain.unwrap() - 2.0).abs() < 1e-3);
        }
    }
}

#[test]
fn a_queue_whose_far_end_is_never_seen_has_its_average() {
    // The queue's length is geometric with ratio 1/2, so its mean is 1.
    let step = |s: usize| {
        let cost = -(s as f64);
        [
            (s, 0, (s + 1).min(4_999), 0.25, cost),
            (s, 0, s.max(1) - 1, 0.5, cost),
            (s, 0, s, 0.25, cost),
        ]
    };
    shuffled((0..5_000).flat_map(step)).check(&Request::new(Criterion::Average), |_| -1.0);
}

#[test]
fn a_discount_near_1_is_solved_round_a_cycle() {
    let (length, stopping) = (1_000, 0.5f64.powi(30));
    let model = shuffled((0..length).map(|s| (s, 0, (s + 1) % length, 1.0, f64::from(s == 0))));
    let log_power = |steps: usize| steps as f64 * (-stopping).ln_1p();
    let truth = |s: usize| log_power((length - s) % length).exp() / -log_power(length).exp_m1();
    model.check(&Request::new(Criterion::Discounted(1.0 - stopping)), truth);
}
