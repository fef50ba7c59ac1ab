//! Value iteration in integers, against brute force and the reference answers.

use surmise::mdp::internal::integer::{CERTAIN, FORBIDDING, ROOM};
use surmise::mdp::{IntegerMdp, IntegerSolver};
use surmise::{Error, Progress, Random, UNLIMITED};
use surmise_host::mdp::{Criterion, Mdp, Request, Stored, Transition};
use surmise_host::{CompileOptions, ModelKind};
use surmise_testing::worlds::World;
use surmise_testing::{Json, data, load, parse, read_json};

use crate::oracle::{Chain, best, random_mdp};
use crate::{TOTAL, distance, table};

const ONE: f64 = 65_536.0;

fn store(mdp: &Mdp, discount: f64) -> surmise_host::Result<Stored> {
    Stored::new(mdp, &Request::new(Criterion::Discounted(discount)))
}

fn size(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |size, value| value.abs().max(size))
}

/// The model that these numbers stand for, read by the layout's description, and its discount.
fn decoded(mdp: &Mdp, numbers: &[u32]) -> (Mdp, f64) {
    let (rewards, rest) = numbers[1..].split_at(mdp.pairs().count());
    let (unit, mut shares) = (2f64.powi(rest[rest.len() - 2] as i32), rest.iter());
    let mut transitions = Vec::new();
    for (pair, &reward) in mdp.pairs().zip(rewards) {
        for same in pair.chunk_by(|a, b| a.next == b.next) {
            let probability = f64::from(*shares.next().unwrap()) / f64::from(CERTAIN);
            transitions.push(Transition {
                probability,
                reward: f64::from(reward as i32) * unit,
                ..same[0]
            });
        }
    }
    (Mdp { transitions, ..mdp.clone() }, 1.0 - f64::from(numbers[0]) / f64::from(CERTAIN))
}

/// The values, their bound and the policy, if there are any yet.
fn answers(solver: &IntegerSolver, states: u32) -> Option<(Vec<f64>, f64, Vec<Option<u32>>)> {
    let values = (0..states).map(|state| Some(solver.value_q16(state).ok()? as f64 / ONE));
    let policy = (0..states).map(|state| solver.action(state).ok()).collect();
    Some((values.collect::<Option<_>>()?, solver.error_bound_q16().ok()? as f64 / ONE, policy))
}

#[test]
fn both_bounds_hold_on_random_models_at_every_scale() {
    let (mut refused, mut tightest) = (0, 0f64);
    for seed in 0..1200 {
        let scale = [1e-9, 1.0, 1e3, 1e8][seed as usize % 4];
        let discount = [0.0, 0.3, 0.9, 0.99, 0.999][seed as usize / 4 % 5];
        let mdp = random_mdp(seed, &[0.0, 0.0, -1.0, -2.5, 1.0, 0.3].map(|reward| reward * scale));
        let stored = store(&mdp, discount);
        let Ok(stored) = stored else {
            assert!(discount > 0.99, "{seed}: {stored:?}");
            refused += 1;
            continue;
        };
        let (own, own_discount) = decoded(&mdp, &stored.numbers);
        let truth = best(&mdp, |chain| chain.values(discount));
        let own_truth = best(&own, |chain| chain.values(own_discount));
        // The oracle's own rounding.
        let slack = 1e-12 * (size(&truth) + scale);
        assert!(distance(&truth, &own_truth) <= stored.storage_error + slack, "{seed}");
        tightest = tightest.max(distance(&truth, &own_truth) / (stored.storage_error + slack));

        let (values, bound) = (&stored.solution.values, stored.solution.error_bound());
        let earned = Chain::new(&own, &stored.solution.policy).values(own_discount);
        assert!(
            distance(values, &own_truth).max(distance(values, &earned)) <= bound + slack,
            "{seed}"
        );
        // Rewards that are far below 1 in 65,536 still get the right policy.
        assert!(distance(&earned, &own_truth) <= 1e-3 * (size(&truth) + scale), "{seed}");
    }
    assert!(refused < 24 && tightest > 0.9, "{refused}, {tightest}");
}

/// The numbers are ones that `compile` would not choose: up to the ends of their ranges, and in a
/// unit so large that every bit of rounding shows in Q16.
#[test]
fn any_numbers_give_a_bound_that_holds_after_every_sweep_or_else_an_error() {
    let mut outcomes = [0; 2];
    for seed in 0..1500 {
        let (mdp, mut random) = (random_mdp(seed, &[1.0]), Random::new(seed));
        let Stored { structure, mut numbers, .. } = store(&mdp, 0.5).unwrap();
        let (last, states) = (numbers.len() - 1, mdp.states.len() as u32);
        numbers[0] = [CERTAIN, CERTAIN / 3, CERTAIN / 100, CERTAIN / 777][random.below(4) as usize];
        let most = [3, 1000, ROOM / 50, ROOM][random.below(4) as usize];
        for reward in &mut numbers[1..=mdp.pairs().count()] {
            let any = random.below(2 * most as u32) as i32 - most;
            *reward = [any, any, any, most, -most, FORBIDDING][random.below(6) as usize] as u32;
        }
        (numbers[last - 1], numbers[last]) = (0, random.below(2 * states));
        let (own, discount) = decoded(&mdp, &numbers);
        let truth = best(&own, |chain| chain.values(discount));
        let slack = 1e-12 * (size(&truth) + f64::from(most));

        let (model, mut memory) = (IntegerMdp::from_parts(&structure, &numbers).unwrap(), [0; 9]);
        let mut solver = IntegerSolver::new(model, 0, &mut memory).unwrap();
        let outcome = loop {
            let outcome = solver.run(seed as u32 % 30);
            if let Some((values, bound, _)) = answers(&solver, states) {
                assert!(distance(&values, &truth) <= bound + slack, "{seed}");
            }
            if outcome != Ok(Progress::Pending) {
                break outcome;
            }
        };
        let sliced = (outcome, answers(&solver, states));
        if let Some((values, bound, policy)) = &sliced.1 {
            let earned = Chain::new(&own, policy).values(discount);
            assert!(distance(values, &earned) <= bound + slack, "{seed}");
        }
        assert!(matches!(outcome, Ok(_) | Err(Error::TooLarge)), "{seed}: {outcome:?}");
        outcomes[usize::from(outcome.is_ok())] += 1;
        let mut solver = IntegerSolver::new(model, 0, &mut memory).unwrap();
        assert_eq!((solver.run(UNLIMITED), answers(&solver, states)), sliced, "{seed}");
    }
    assert!(outcomes.iter().all(|&count| count > 200), "{outcomes:?}");
}

#[test]
fn slicing_a_large_state_changes_no_bit() {
    let world = World::random(90, 3, 70, 1);
    let stored = store(&parse("m.csv", &world.csv()).unwrap(), 0.9).unwrap();
    let (model, optimum) =
        (IntegerMdp::from_parts(&stored.structure, &stored.numbers).unwrap(), world.optimum(0.9));
    for budget in [0, 7, 100, 200, UNLIMITED] {
        let mut memory = [0; IntegerSolver::memory_words(90)];
        let mut solver = IntegerSolver::new(model, 0, &mut memory).unwrap();
        while solver.run(budget).unwrap() == Progress::Pending {}
        let (values, bound, policy) = answers(&solver, 90).unwrap();
        assert_eq!((&values, &policy), (&stored.solution.values, &stored.solution.policy));
        for (state, action) in (0..270).map(|pair| (pair / 3, pair % 3)) {
            let value = solver.action_value_q16(state, action).unwrap() as f64 / ONE;
            assert!(
                (value - optimum[state as usize][action as usize]).abs()
                    <= bound + stored.storage_error
            );
        }
    }
}

#[test]
fn the_public_models_match() {
    let expected = read_json(data!("mdp/expected.json"));
    for (file, answers) in expected["models"].fields() {
        let mdp = &load(data!("mdp/{file}"));
        for (discount, answer) in answers["discounted"].fields() {
            let Stored { solution, storage_error, .. } =
                store(mdp, discount.parse().unwrap()).unwrap();
            let values = answer["values"].numbers();
            let (error, bound) =
                (distance(&solution.values, &values), solution.error_bound() + storage_error);
            let scale = size(&values).max(1.0);
            println!("{file} at {discount}: {:.1e} within {:.1e}", error / scale, bound / scale);
            assert!(
                error <= bound && bound <= 1e-4 * scale,
                "{file} at {discount}: {error:e}, {bound:e}"
            );
            for (action, optimal) in
                solution.policy.iter().zip(answer["optimal_actions"].as_array().unwrap())
            {
                assert!(
                    optimal.numbers().contains(&action.unwrap().into()),
                    "{file} at {discount}"
                );
            }
        }
        // Far nearer 1, against the host's own solver.
        let truth = mdp.solve::<f64>(&Request::new(Criterion::Discounted(0.9999))).unwrap().values;
        let error = distance(&store(mdp, 0.9999).unwrap().solution.values, &truth);
        assert!(error <= 1e-4 * size(&truth).max(1.0), "{file}: {error:e}");
    }
}

/// A walk back and forth has a period of 2, round which rounding could echo for ever.
#[test]
fn a_long_corridor_comes_to_rest_at_discounts_near_1() {
    let row =
        |at: u32| format!("{at},0,{},0.6,-1\n{at},0,{},0.4,-1\n", at + 1, at.saturating_sub(1));
    let mdp = table(&String::from_iter((0..300).map(row))).unwrap();
    for discount in [0.9999, 0.999_999] {
        let truth =
            mdp.solve::<f64>(&Request::new(Criterion::Discounted(discount))).unwrap().values;
        let solution = store(&mdp, discount).unwrap().solution;
        assert!(
            distance(&solution.values, &truth) < 0.1 && solution.sweeps < 5000,
            "{}",
            solution.sweeps
        );
    }
}

#[test]
fn a_rare_disaster_decides_the_policy() {
    // Running pays 1, and resting 0.5. A crash costs a million, at once or in the state that follows.
    for (crash, after) in [(-1e6, 0.0), (0.0, -1e6)] {
        for (chance, action, value) in [(1e-6, 1, 5.0), (1e-8, 0, 9.905)] {
            let rows = format!(
                "up,run,up,{},1\nup,run,down,{chance},{crash}\nup,rest,up,1,0.5\ndown,run,end,1,{after}\n",
                1.0 - chance
            );
            let stored = store(&table(&rows).unwrap(), 0.9);
            // A million in the values leaves a unit of 1/256, which may be too coarse beside 5.
            let Ok(Stored { solution, .. }) = stored else {
                assert!(after < 0.0 && stored.unwrap_err().cause().contains("--policy-only"));
                continue;
            };
            assert!(
                solution.policy[0] == Some(action) && (solution.values[0] - value).abs() < 0.01
            );
        }
    }
}

#[test]
fn a_model_that_pays_nothing_is_worth_nothing_in_any_arithmetic() {
    let mdp = table("a,go,b,1,0\na,try,a,0.5,0\na,try,b,0.5,0\nb,try,a,1,0\n").unwrap();
    let request = Request::new(Criterion::Discounted(0.3));
    assert_eq!(mdp.solve::<f64>(&request).unwrap().values, [0.0; 2]);
    assert_eq!(mdp.solve::<f32>(&request).unwrap().values, [0.0; 2]);
    assert_eq!(store(&mdp, 0.3).unwrap().solution.values, [0.0; 2]);
}

#[test]
fn a_penalty_that_nobody_pays_costs_no_accuracy() {
    let mdp =
        table("a,forbidden,b,1,-1e30\na,go,b,1,0.001\nb,go,a,1,0.002\nb,off,a,1,-inf\n").unwrap();
    let Stored { structure, numbers, storage_error, solution, .. } = store(&mdp, 0.5).unwrap();
    assert!(storage_error < 1e-10 && distance(&solution.values, &[0.008 / 3.0, 0.01 / 3.0]) < 1e-5);
    let (model, mut memory) = (IntegerMdp::from_parts(&structure, &numbers).unwrap(), [0; 3]);
    let mut solver = IntegerSolver::new(model, 0, &mut memory).unwrap();
    solver.run(UNLIMITED).unwrap();
    assert_eq!(solver.action_value_q16(0, 0), Err(Error::TooLarge));
    assert_eq!(solver.action_value_q16(1, 0), Err(Error::NoAction));
}

#[test]
fn what_a_chip_cannot_do_is_refused_with_what_to_do() {
    let plain = table("a,go,b,1,1\nb,go,end,1,2\n").unwrap();
    let horizon = Criterion::Horizon { steps: 3, discount: 0.9 };
    let nearly = Criterion::Discounted(1.0 - 1e-11);
    for (criterion, name) in [
        (TOTAL, "--discount 1"),
        (horizon, "--horizon"),
        (Criterion::Average, "--average"),
        (nearly, "so near 1"),
    ] {
        let error = Stored::new(&plain, &Request::new(criterion)).unwrap_err();
        assert!(error.cause().contains(name) && error.cause().contains("--policy-only"), "{error}");
    }
    let error = store(&table("a,go,a,1,1\npit,go,pit,1,-1e9\n").unwrap(), 0.9).unwrap_err();
    assert!(
        error.cause().contains("state \"a\" comes to") && error.cause().contains("--policy-only")
    );
    for policy_only in [false, true] {
        let mut options = CompileOptions::default();
        (options.integer, options.discount, options.policy_only) = (true, Some(0.9), policy_only);
        let error = table("a,go,a,1,1e15\n").unwrap().compile(&options).unwrap_err();
        assert!(error.cause().contains("larger unit"), "{error}");
    }
    let request = Request { tolerance: 1e-9, ..Request::new(Criterion::Discounted(0.9)) };
    assert!(!Stored::new(&plain, &request).unwrap().solution.converged);
}

#[test]
fn a_row_that_does_not_sum_to_exactly_1_is_damage() {
    let Stored { structure, numbers, .. } =
        store(&table("a,go,a,0.3,1\na,go,b,0.7,1\n").unwrap(), 0.5).unwrap();
    // The discount, the reward, the two probabilities and the exponent.
    for (place, word) in
        [(0, 0), (1, 1 << 30), (2, numbers[2] + 1), (3, numbers[3] - 1), (4, 1 << 31)]
    {
        let mut damaged = numbers.clone();
        damaged[place] = word;
        assert_eq!(IntegerMdp::from_parts(&structure, &damaged).err(), Some(Error::DamagedImage));
    }
}
