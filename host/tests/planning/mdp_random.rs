//! Every criterion and method against brute force. The bounds must hold in both precisions.

use surmise::mdp::{MdpView, Solver};
use surmise::{Progress, UNLIMITED};
use surmise_host::mdp::{Criterion, Mdp, Method, Policy, Request, Solution};

use crate::distance;
use crate::oracle::{Chain, best, random_mdp};

const REWARDS: [f64; 6] = [0.0, 0.0, -1.0, -2.5, 1.0, 0.3];
/// The oracle's own rounding.
const ORACLE: f64 = 1e-9;

/// The answers of every method in both precisions, each with the error that it may have.
fn answers(
    mdp: &Mdp,
    criterion: Criterion,
    tolerance: f64,
) -> Vec<(surmise_host::Result<Solution>, f64)> {
    let methods = Method::ALL.into_iter().filter(|method| method.applies_to(criterion));
    let requests = methods.map(|method| Request { criterion, method, tolerance });
    let both = |request| [(mdp.solve::<f64>(&request), 1e-6), (mdp.solve::<f32>(&request), 0.2)];
    requests.flat_map(both).map(|(answer, allowed)| (answer, tolerance.max(allowed))).collect()
}

#[test]
fn discounted_values_and_policies_are_within_their_bounds() {
    for seed in 0..300 {
        let (mdp, discount) =
            (random_mdp(seed, &REWARDS), [0.0, 0.5, 0.9, 0.99][seed as usize % 4]);
        let optimum = best(&mdp, |chain| chain.values(discount));
        for (solution, allowed) in
            answers(&mdp, Criterion::Discounted(discount), [0.0, 0.5, 0.0][seed as usize % 3])
        {
            let solution = solution.unwrap();
            assert!(solution.converged && solution.error_bound <= allowed, "{seed}: {solution:?}");
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).values(discount)] {
                assert!(
                    distance(&solution.values, truth) <= solution.error_bound + ORACLE,
                    "{seed}: {solution:?}"
                );
            }
        }
    }
}

#[test]
fn totals_are_earned_or_named_as_unbounded() {
    let mut counts = [0, 0];
    for seed in 0..600 {
        let mdp = random_mdp(seed, &[0.0, 0.0, 0.0, -1.0, -2.7, 0.37]);
        let optimum = best(&mdp, Chain::totals);
        let is_unbounded = optimum.contains(&f64::NEG_INFINITY)
            || best(&mdp, Chain::gains).iter().any(|&g| g > ORACLE);
        counts[usize::from(is_unbounded)] += 1;
        for (solution, allowed) in answers(&mdp, Criterion::Discounted(1.0), 0.0) {
            if is_unbounded {
                assert!(solution.unwrap_err().cause().contains("unbounded"), "{seed}");
                continue;
            }
            let solution = solution.unwrap();
            assert!(solution.converged && solution.error_bound <= allowed, "{seed}: {solution:?}");
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).totals()] {
                // The stored rewards' rounding is not in the bound.
                let error = distance(&solution.values, truth);
                assert!(
                    error <= solution.error_bound + 1e-5 * allowed + ORACLE,
                    "{seed}: {solution:?}"
                );
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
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
                assert!(solution.unwrap_err().cause().contains("multichain"), "{seed}");
                continue;
            }
            let solution = solution.unwrap();
            assert!(solution.converged && solution.error_bound <= allowed, "{seed}: {solution:?}");
            for truth in [&optimum, &Chain::new(&mdp, &solution.policy).gains()] {
                let error = distance(&vec![solution.gain.unwrap(); truth.len()], truth);
                assert!(error <= solution.error_bound + ORACLE, "{seed}: {solution:?}");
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
            assert!(solution.error_bound < 1e-3 && solution.schedule[0] == solution.policy);
            assert!(
                distance(&solution.values, &optimum).max(distance(&solution.values, &earned))
                    <= solution.error_bound + ORACLE
            );
        }
    }
}

#[test]
fn randomised_policies_have_their_values() {
    for seed in 0..200 {
        let mdp = random_mdp(seed, &REWARDS);
        let actions = mdp.actions.len();
        let mut probabilities = vec![0.0; mdp.states.len() * actions];
        mdp.pairs().for_each(|p| {
            probabilities[p[0].state as usize * actions + p[0].action as usize] =
                1.0 + f64::from(p[0].action)
        });
        for row in probabilities.chunks_mut(actions) {
            let total = row.iter().sum::<f64>().max(1.0);
            row.iter_mut().for_each(|p| *p /= total);
        }
        let chain =
            Chain::mixed(&mdp, |state, action| probabilities[state * actions + action as usize]);
        let policy = Policy { probabilities };
        let evaluate = |criterion| policy.evaluate::<f64>(&mdp, &Request::new(criterion));

        let (solution, values) = (evaluate(Criterion::Discounted(0.9)).unwrap(), chain.values(0.9));
        let backup = |pair: &[surmise_host::mdp::Transition]| {
            pair.iter().map(|t| t.probability * (t.reward + 0.9 * values[t.next as usize])).sum()
        };
        assert!(distance(&solution.values, &values) <= solution.error_bound + ORACLE);
        assert!(
            distance(&solution.action_values, &mdp.pairs().map(backup).collect::<Vec<_>>()) < 1e-7
        );
        match evaluate(Criterion::Average) {
            Ok(solution) => assert!(
                chain.gains().iter().all(|gain| (gain - solution.gain.unwrap()).abs() < 1e-8)
            ),
            Err(_) => {
                assert!(chain.gains().iter().any(|gain| (gain - chain.gains()[0]).abs() > ORACLE))
            }
        }
        match evaluate(Criterion::Discounted(1.0)) {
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
fn a_cycle_that_sums_to_zero_ends() {
    let table = |rows| {
        crate::parse("m.csv", &format!("state,action,next_state,probability,reward\n{rows}"))
            .unwrap()
    };
    let model = table("a,on,b,1,1\nb,on,a,1,-1\na,stop,end,1,0\nb,stop,end,1,0\n");
    let solution = model
        .get::<Mdp>()
        .unwrap()
        .solve::<f64>(&Request::new(Criterion::Discounted(1.0)))
        .unwrap();
    assert!(
        solution.converged && distance(&solution.values, &[1.0, 0.0, 0.0]) < 1e-12,
        "{solution:?}"
    );
}
