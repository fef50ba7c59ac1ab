//! Every criterion and method against brute force. The bounds must hold in both precisions.

use surmise::mdp::{MdpView, Solver};
use surmise::{Progress, UNLIMITED};
use surmise_host::mdp::{Criterion, Mdp, Method, Policy, Request, Solution, Transition};
use surmise_testing::assert_all_near;

use crate::oracle::{Chain, best, names, random_mdp};
use crate::{TOTAL, distance, requests, table};

const REWARDS: [f64; 6] = [0.0, 0.0, -1.0, -2.5, 1.0, 0.3];
/// The oracle's own rounding.
const ORACLE: f64 = 1e-9;

/// The answers of every method in both precisions, each with the error that it may have.
fn answers(
    mdp: &Mdp,
    criterion: Criterion,
    tolerance: f64,
) -> Vec<(surmise_host::Result<Solution>, f64)> {
    let requests = requests(criterion).map(|request| Request { tolerance, ..request });
    let both = |request| [(mdp.solve::<f64>(&request), 1e-6), (mdp.solve::<f32>(&request), 0.2)];
    requests.flat_map(both).map(|(answer, allowed)| (answer, tolerance.max(allowed))).collect()
}

/// Asserts that a solution has converged. Returns how far it may be from the oracle's, and itself.
#[track_caller]
fn converged(outcome: surmise_host::Result<Solution>, allowed: f64, seed: u64) -> (f64, Solution) {
    let solution = outcome.unwrap();
    assert!(solution.converged && solution.error_bound() <= allowed, "{seed}: {solution:?}");
    (solution.error_bound() + ORACLE, solution)
}

/// The states that a refusal names.
fn named(error: &surmise_host::Error) -> Vec<usize> {
    error.cause().split('"').skip(1).step_by(2).map(|name| name.parse().unwrap()).collect()
}

/// The same model with one more action, the first, that leads anywhere for a penalty.
fn with_forbidden_action(mdp: &Mdp, penalty: f64, seed: u64) -> Mdp {
    let mut random = surmise::Random::new(seed);
    let mut transitions: Vec<_> =
        mdp.transitions.iter().map(|t| Transition { action: t.action + 1, ..*t }).collect();
    for own in mdp.transitions.chunk_by(|a, b| a.state == b.state) {
        let (state, next) = (own[0].state, random.below(mdp.states.len() as u32));
        transitions.push(Transition { state, action: 0, next, probability: 1.0, reward: penalty });
    }
    transitions.sort_by_key(|t| (t.state, t.action, t.next));
    Mdp { actions: names(mdp.actions.len() as u32 + 1), transitions, ..mdp.clone() }
}

#[test]
fn a_huge_penalty_on_a_forbidden_action_changes_nothing() {
    let horizon = Criterion::Horizon { steps: 9, discount: 1.0 };
    let criteria = [Criterion::Discounted(0.95), TOTAL, Criterion::Average, horizon];
    let mut compared = [0; 4];
    for seed in 0..600 {
        let (plain, kind) = (random_mdp(seed, &REWARDS), seed as usize % 4);
        let Ok(truth) = plain.solve::<f64>(&Request::new(criteria[kind])) else { continue };
        // Even a forbidden action is better than a trap.
        if truth.values.contains(&f64::NEG_INFINITY) {
            continue;
        }
        compared[kind] += 1;
        let mdp = with_forbidden_action(&plain, [-1e6, -1e12, -3.4e38][seed as usize % 3], seed);
        for (solution, allowed) in answers(&mdp, criteria[kind], 0.0) {
            let solution = solution.unwrap_or_else(|error| panic!("{seed}: {error}"));
            let answer = |s: &Solution| s.gain.map_or(s.values.clone(), |gain| vec![gain]);
            let error = distance(&answer(&solution), &answer(&truth));
            assert!(error <= 1e-3 * allowed + 1e-8, "{seed}: {error:e} in {solution:?}");
            assert!(solution.error_bound() <= 0.1 * allowed, "{seed}: {solution:?}");
            assert!(!solution.policy.contains(&Some(0)), "{seed}: {solution:?}");
            let policy = Policy::deterministic(&mdp, &solution.policy);
            if kind < 3 {
                let earned = policy.evaluate::<f32>(&mdp, &Request::new(criteria[kind])).unwrap();
                assert!(distance(&answer(&earned), &answer(&truth)) < 1e-3, "{seed}: {earned:?}");
            }
        }
    }
    assert!(compared.iter().all(|&count| count > 30), "{compared:?}");
}

#[test]
fn a_state_with_a_huge_penalty_leaves_the_others_their_digits() {
    for seed in 0..300 {
        let mdp = random_mdp(seed, &[1.0, 0.3, -2.5, [-1e9, -1e15, -1e30][seed as usize % 3]]);
        let optimum = best(&mdp, |chain| chain.values(0.9));
        let answers = answers(&mdp, Criterion::Discounted(0.9), 0.0);
        for (index, (solution, _)) in answers.iter().enumerate() {
            let (solution, accuracy) = match solution {
                Ok(solution) => (solution, [1e-5, 1e-3][index % 2]),
                Err(error) if index % 2 == 1 && error.cause().contains("32 bits") => continue,
                Err(error) => panic!("{seed}: {error}"),
            };
            for (value, truth) in solution.values.iter().zip(&optimum) {
                let error = (value - truth).abs();
                assert!(error <= accuracy * truth.abs().max(2.5), "{seed}: {truth} {solution:?}");
            }
        }
    }
}

#[test]
fn discounted_values_and_policies_are_within_their_bounds() {
    for seed in 0..300 {
        let (mdp, discount) =
            (random_mdp(seed, &REWARDS), [0.0, 0.5, 0.9, 0.99][seed as usize % 4]);
        let optimum = best(&mdp, |chain| chain.values(discount));
        let tolerance = [0.0, 0.5, 0.0][seed as usize % 3];
        for (solution, allowed) in answers(&mdp, Criterion::Discounted(discount), tolerance) {
            let (bound, solution) = converged(solution, allowed, seed);
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).values(discount)] {
                assert!(distance(&solution.values, truth) <= bound, "{seed}: {solution:?}");
            }
        }
    }
}

#[test]
fn totals_are_earned_or_named_as_unbounded() {
    let (mut counts, mut with_traps) = ([0, 0], 0);
    for seed in 0..2_000 {
        let mdp = random_mdp(seed, &[0.0, 0.0, 0.0, -1.0, -2.7, 0.37]);
        let optimum = best(&mdp, Chain::totals);
        let gains = best(&mdp, Chain::gains);
        let is_trap = |state: u32| optimum[state as usize] == f64::NEG_INFINITY;
        let has_traps = optimum.contains(&f64::NEG_INFINITY);
        let only_traps = mdp.transitions.iter().all(|t| is_trap(t.state) || t.next == t.state);
        let pays = gains.iter().any(|&gain| gain > ORACLE);
        let is_unbounded = pays || (has_traps && only_traps);
        with_traps += usize::from(has_traps && !is_unbounded);
        counts[usize::from(is_unbounded)] += 1;
        for (solution, allowed) in answers(&mdp, TOTAL, 0.0) {
            if is_unbounded {
                let error = solution.unwrap_err();
                assert!(error.cause().contains("unbounded"), "{seed}");
                let state = named(&error)[0];
                assert!(is_trap(state as u32) || gains[state] > ORACLE, "{seed}: {error}");
                continue;
            }
            let (bound, solution) = converged(solution, allowed, seed);
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).totals()] {
                // The stored rewards' rounding is not in the bound.
                let error = distance(&solution.values, truth);
                assert!(error <= bound + 1e-5 * allowed, "{seed}: {solution:?}");
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100) && with_traps > 10, "{counts:?} {with_traps}");
}

#[test]
fn gains_are_earned_or_named_as_multichain() {
    let mut counts = [0, 0];
    for seed in 0..300 {
        let mdp = random_mdp(seed, &REWARDS);
        let optimum = best(&mdp, Chain::gains);
        let is_multichain = optimum.iter().any(|gain| (gain - optimum[0]).abs() > ORACLE);
        counts[usize::from(is_multichain)] += 1;
        for (solution, allowed) in answers(&mdp, Criterion::Average, 0.0) {
            if is_multichain {
                let error = solution.unwrap_err();
                assert!(error.cause().contains("multichain"), "{seed}");
                let [high, low] = named(&error)[..] else { panic!("{error}") };
                assert!(optimum[high] > optimum[low] + ORACLE, "{seed}: {error}");
                continue;
            }
            let (bound, solution) = converged(solution, allowed, seed);
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).gains()] {
                let error = distance(&vec![solution.gain.unwrap(); truth.len()], truth);
                assert!(error <= bound, "{seed}: {solution:?}");
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 20), "{counts:?}");
}

#[test]
fn a_schedule_earns_the_best_finite_sum() {
    for seed in 0..100 {
        let (mdp, discount, steps) =
            (random_mdp(seed, &REWARDS), [1.0, 0.8][seed as usize % 2], 1 + seed as u32 % 7);
        let zero = vec![0.0; mdp.states.len()];
        let optimum = (0..steps)
            .fold(zero.clone(), |later, _| best(&mdp, |chain| chain.step(discount, &later)));
        for (solution, _) in answers(&mdp, Criterion::Horizon { steps, discount }, 0.0) {
            let solution = solution.unwrap();
            let play =
                |later: Vec<f64>, policy: &Vec<_>| Chain::new(&mdp, policy).step(discount, &later);
            let earned = solution.schedule.iter().rev().fold(zero.clone(), play);
            let request = Request::new(Criterion::Horizon { steps, discount });
            let played =
                Policy::Schedule(solution.schedule.clone()).evaluate::<f64>(&mdp, &request);
            assert!(distance(&played.unwrap().values, &earned) < ORACLE);
            assert!(solution.error_bound() < 1e-3 && solution.schedule[0] == solution.policy);
            for truth in [&optimum, &earned] {
                assert!(distance(&solution.values, truth) <= solution.error_bound() + ORACLE);
            }
        }
    }
}

#[test]
fn randomised_policies_have_their_values() {
    for seed in 0..200 {
        let mdp = random_mdp(seed, &REWARDS);
        let actions = mdp.actions.len();
        let mut probabilities = vec![0.0; mdp.states.len() * actions];
        for Transition { state, action, .. } in mdp.pairs().map(|pair| pair[0]) {
            probabilities[state as usize * actions + action as usize] = 1.0 + f64::from(action);
        }
        for row in probabilities.chunks_mut(actions) {
            let total = row.iter().sum::<f64>().max(1.0);
            row.iter_mut().for_each(|p| *p /= total);
        }
        let chain =
            Chain::mixed(&mdp, |state, action| probabilities[state * actions + action as usize]);
        let policy = Policy::Stationary(probabilities.clone());
        let evaluate = |criterion| policy.evaluate::<f64>(&mdp, &Request::new(criterion));

        let (solution, values) = (evaluate(Criterion::Discounted(0.9)).unwrap(), chain.values(0.9));
        let backup = |pair: &[Transition]| {
            pair.iter().map(|t| t.probability * (t.reward + 0.9 * values[t.next as usize])).sum()
        };
        assert!(distance(&solution.values, &values) <= solution.error_bound() + ORACLE);
        let backups: Vec<_> = mdp.pairs().map(backup).collect();
        assert!(distance(&solution.action_values, &backups) < 1e-7);
        let gains = chain.gains();
        match evaluate(Criterion::Average) {
            Ok(solution) => {
                assert!(gains.iter().all(|g| (g - solution.gain.unwrap()).abs() < 1e-8))
            }
            Err(_) => assert!(gains.iter().any(|gain| (gain - gains[0]).abs() > ORACLE)),
        }
        match evaluate(TOTAL) {
            Ok(solution) => assert!(distance(&solution.values, &chain.totals()) < 1e-7, "{seed}"),
            Err(_) => assert!(chain.totals().contains(&f64::NEG_INFINITY), "{seed}"),
        }
    }
}

#[test]
fn slicing_never_changes_the_bits() {
    for seed in 0..150 {
        let (structure, numbers) = random_mdp(seed, &REWARDS).parts::<f32>(0.9).unwrap();
        let model = MdpView::from_parts(&structure, &numbers).unwrap();
        let solve = |budget: u32| {
            let (mut memory, mut extra) = ([0; 16], [0; 16]);
            let mut solver = match seed % 6 {
                0 => Solver::total(model, &mut memory),
                1 => Solver::average(model, &mut memory),
                2 => Solver::horizon(model, 5, &mut memory),
                _ => Solver::new(model, &mut memory),
            }
            .unwrap();
            match seed % 6 {
                2 => solver.keep_schedule(&mut extra).unwrap(),
                3 => solver.use_in_place_sweeps(&mut extra).unwrap(),
                4 => solver.use_policy_iteration(3, &mut extra).unwrap(),
                _ => {}
            }
            while solver.run(budget) == Ok(Progress::Pending) {}
            let answers: Vec<_> = (0..model.states())
                .map(|s| (solver.value(s).map(f32::to_bits), solver.action(s)))
                .collect();
            (solver.run(budget), solver.sweeps(), solver.error_bound(), answers)
        };
        assert!([0, 7, 30].into_iter().all(|budget| solve(budget) == solve(UNLIMITED)), "{seed}");
    }
}

#[test]
fn shaping_the_rewards_only_shifts_the_totals() {
    // Free cycles then have rewards that cancel, but for rounding.
    const POTENTIALS: [f64; 5] = [0.1, 0.7, 2.3, 0.0, -1.9];
    for seed in 0..300 {
        let mut mdp = random_mdp(seed, &[0.0, 0.0, -1.0]);
        let (end, stop) = (mdp.states.len() as u32, mdp.actions.len() as u32);
        for state in 0..end {
            let (action, next, reward) = (stop, end, 3.0 + f64::from(state));
            mdp.transitions.push(Transition { state, action, next, probability: 1.0, reward });
        }
        mdp.transitions.sort_by_key(|t| (t.state, t.action, t.next));
        (mdp.states, mdp.actions) = (names(end + 1), names(stop + 1));
        let potential = |state: u32| if state == end { 0.0 } else { POTENTIALS[state as usize] };
        let plain = (0..).zip(best(&mdp, Chain::totals));
        let truth: Vec<_> = plain.map(|(state, total)| total - potential(state)).collect();
        mdp.transitions.iter_mut().for_each(|t| t.reward += potential(t.next) - potential(t.state));
        let method = if seed % 10 == 0 { Method::Auto } else { Method::Exact };
        let solution = mdp.solve::<f64>(&Request { method, ..Request::new(TOTAL) });
        assert!(distance(&solution.unwrap().values, &truth) < ORACLE, "{seed}");
    }
}

#[test]
fn a_cycle_that_sums_to_zero_ends() {
    let model = table("a,on,b,1,1\nb,on,a,1,-1\na,stop,end,1,0\nb,stop,end,1,0\n").unwrap();
    let solution = model.solve::<f64>(&Request::new(TOTAL)).unwrap();
    assert!(solution.converged, "{solution:?}");
    assert_all_near(&solution.values, &[1.0, 0.0, 0.0], 1e-12);
}
