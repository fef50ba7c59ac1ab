//! Limits on costs, against one linear program over every pair's flow, and against dense matrices.

use std::collections::BTreeMap;

use microlp::{ComparisonOp, OptimizationDirection};
use surmise::Random;
use surmise_host::mdp::limits::{CostLimit, Problem};
use surmise_host::mdp::{Cost, Criterion, Mdp, Policy, Request, Transition};

use crate::TOTAL;
use crate::oracle::{Chain, all_policies, names, random_mdp};

/// The most reward from state 0, or `None` if the limits cannot be met. Under the total criterion
/// every flow must reach a terminal state.
fn full_program(mdp: &Mdp, criterion: Criterion, limits: &[CostLimit]) -> Option<f64> {
    let mut program = microlp::Problem::new(OptimizationDirection::Maximize);
    let steps = if let Criterion::Horizon { steps, .. } = criterion { Some(steps) } else { None };
    let mut balances = BTreeMap::<_, BTreeMap<_, f64>>::new();
    let (mut spent, mut all) = (vec![Vec::new(); limits.len()], Vec::new());
    for step in 0..steps.unwrap_or(1) {
        let mut first = 0;
        for pair in mdp.pairs() {
            let reward = pair.iter().map(|t| t.probability * t.reward).sum();
            let flow = program.add_var(reward, (0.0, f64::INFINITY));
            *balances.entry((step, pair[0].state)).or_default().entry(flow).or_default() += 1.0;
            let later = step + u32::from(steps.is_some());
            for t in
                pair.iter().filter(|t| Some(later) != steps && !mdp.is_terminal(t.next as usize))
            {
                let balance = balances.entry((later, t.next)).or_default();
                *balance.entry(flow).or_default() -= criterion.discount() * t.probability;
            }
            for (terms, limit) in spent.iter_mut().zip(limits) {
                let amounts = pair.iter().zip(&mdp.costs[limit.cost].amounts[first..]);
                terms.push((flow, amounts.map(|(t, amount)| t.probability * amount).sum()));
            }
            all.push((flow, 1.0));
            first += pair.len();
        }
    }
    let is_average = criterion == Criterion::Average;
    // For the average, one balance follows from the others.
    for (place, terms) in balances.into_iter().skip(is_average.into()) {
        program.add_constraint(terms, ComparisonOp::Eq, f64::from(place == (0, 0) && !is_average));
    }
    if is_average {
        program.add_constraint(all, ComparisonOp::Eq, 1.0);
    }
    for (terms, limit) in spent.into_iter().zip(limits) {
        program.add_constraint(terms, ComparisonOp::Le, limit.most);
    }
    Some(program.solve().ok()?.into_solution().unwrap().objective())
}

/// The reward from state 0, and then each cost.
fn apart(mdp: &Mdp, policy: &Policy, criterion: Criterion) -> Vec<f64> {
    let total = |amounts: &Vec<f64>| {
        let mut mdp = mdp.clone();
        mdp.transitions.iter_mut().zip(amounts).for_each(|(t, &amount)| t.reward = amount);
        let at =
            |step| Chain::mixed(&mdp, |state, a| policy.probability(&mdp, step, state, a as usize));
        let last = vec![0.0; mdp.states.len()];
        match criterion {
            Criterion::Average => at(0).gains()[0],
            Criterion::Discounted(discount) if last.len() <= 20 => at(0).values(discount)[0],
            Criterion::Discounted(discount) => {
                let chain = at(0);
                (0..300).fold(last, |later, _| chain.step(discount, &later))[0]
            }
            Criterion::Horizon { steps, discount } => (0..steps as usize)
                .rev()
                .fold(last, |later, step| at(step).step(discount, &later))[0],
        }
    };
    let rewards = mdp.transitions.iter().map(|t| t.reward).collect();
    [&rewards].into_iter().chain(mdp.costs.iter().map(|cost| &cost.amounts)).map(total).collect()
}

fn with_costs(mut mdp: Mdp, count: u32, mut amount: impl FnMut(&Transition) -> f64) -> Mdp {
    let cost = |name| Cost {
        name: format!("c{name}"),
        amounts: mdp.transitions.iter().map(&mut amount).collect(),
    };
    mdp.costs = (0..count).map(cost).collect();
    mdp
}

/// Each pair has so many successors. State `states` is terminal, and every pair has the chance `exit`
/// of leading to `target`.
fn connected(
    random: &mut Random,
    (states, successors): (u32, u32),
    (target, exit): (u32, f64),
) -> Mdp {
    let mut transitions = Vec::new();
    for (state, action) in (0..states).flat_map(|s| (0..3).map(move |a| (s, a))) {
        let reward = f64::from(random.below(9)) - 2.0;
        let row = |next, probability| Transition { state, action, next, probability, reward };
        let probability = (1.0 - exit) / f64::from(successors);
        transitions.extend((0..successors).map(|_| row(random.below(states), probability)));
        transitions.push(row(target, exit));
    }
    transitions.sort_by_key(|t| (t.state, t.action, t.next));
    Mdp { states: names(states.max(target + 1)), actions: names(3), transitions, ..Mdp::default() }
}

/// Limits from well below to a little above what a policy costs that takes any action.
fn some_limits(mdp: &Mdp, criterion: Criterion, random: &mut Random) -> Vec<CostLimit> {
    let mut rows = vec![0.0; mdp.states.len() * mdp.actions.len()];
    mdp.pairs().for_each(|pair| {
        rows[pair[0].state as usize * mdp.actions.len() + pair[0].action as usize] = 1.0
    });
    for row in rows.chunks_mut(mdp.actions.len()) {
        let count = row.iter().sum::<f64>().max(1.0);
        row.iter_mut().for_each(|weight| *weight /= count);
    }
    let costs = apart(mdp, &Policy::Stationary(rows), criterion);
    let share = |random: &mut Random| 0.4013 + f64::from(random.below(90)) / 100.0;
    (0..mdp.costs.len())
        .map(|cost| CostLimit { cost, most: costs[1 + cost] * share(random) })
        .collect()
}

fn assert_close(found: f64, expected: f64, what: &str) {
    assert!(
        (found - expected).abs() <= 1e-6 * (1.0 + expected.abs()),
        "{what}: {found}, not {expected}"
    );
}

/// Gives the number of states in which the optimum draws lots, if there is one.
fn check(mdp: &Mdp, criterion: Criterion, limits: &[CostLimit], what: &str) -> Option<usize> {
    let problem = Problem::new(mdp, &Request::new(criterion), 0, limits).expect(what);
    let (mut solved, best) = match (problem.solve(), full_program(mdp, criterion, limits)) {
        (Ok(solved), Some(best)) => (solved, best),
        (Err(error), None) if error.cause().contains("be met") => return None,
        (found, best) => panic!("{what}: {:?}, not {best:?}", found.map(|own| own.optimum)),
    };
    let optimum = solved.optimum.clone();
    let is_kept = |totals: &[f64]| {
        limits.iter().all(|l| totals[1 + l.cost] <= l.most + 1e-7 * (1.0 + l.most))
    };
    let totals = apart(mdp, &optimum.policy, criterion);
    assert!(is_kept(&totals), "{what}: {totals:?}");
    assert_close(totals[0], best, what);
    assert_close(optimum.totals.value, best, what);
    optimum.totals.costs.iter().zip(&totals[1..]).for_each(|(&a, &b)| assert_close(a, b, what));
    let places = (0..optimum.policy.steps().unwrap_or(1))
        .flat_map(|step| (0..mdp.states.len()).map(move |s| (step, s)));
    let counts: Vec<_> = places
        .map(|(step, state)| (state, optimum.policy.lots(mdp, step, state).count()))
        .collect();
    assert!(counts.iter().all(|&(state, count)| (count == 0) == mdp.is_terminal(state)), "{what}");
    let lots = counts.iter().filter(|own| own.1 > 1).count();
    assert!(lots <= limits.len(), "{what}: lots in {lots} states");

    if mdp.states.len() <= 20 {
        for (dropped, loss) in solved.losses().unwrap().into_iter().enumerate() {
            let mut eased = limits.to_vec();
            // The optimum is concave in each limit, and a price is the slope of a tangent.
            for change in [-0.01, 0.01] {
                eased[dropped].most = limits[dropped].most + change;
                let tangent = best + change * optimum.prices[dropped] + 1e-6 * (1.0 + best.abs());
                assert!(
                    full_program(mdp, criterion, &eased).is_none_or(|own| own <= tangent),
                    "{what}"
                );
            }
            eased.remove(dropped);
            assert_close(
                best + loss,
                full_program(mdp, criterion, &eased).unwrap(),
                &format!("{what}, the loss"),
            );
        }
    }
    let stored = solved.deterministic().map(|found| {
        let totals = apart(
            mdp,
            &match criterion {
                Criterion::Horizon { .. } => Policy::Schedule(found.steps),
                _ => Policy::deterministic(mdp, &found.steps[0]),
            },
            criterion,
        );
        assert!(is_kept(&totals), "{what}: {totals:?}");
        assert_close(found.totals.value, totals[0], what);
        totals[0]
    });
    assert!(
        stored.is_ok() || limits.len() > 1,
        "{what}: the least cost is a deterministic policy's"
    );
    if mdp.states.len() <= 5 && optimum.policy.steps().is_none() {
        let all = all_policies(mdp)
            .into_iter()
            .map(|own| apart(mdp, &Policy::deterministic(mdp, &own), criterion));
        let best = all.filter(|totals| is_kept(totals)).map(|totals| totals[0]).reduce(f64::max);
        assert_eq!(stored.is_ok(), best.is_some(), "{what}");
        stored.into_iter().zip(best).for_each(|(found, best)| assert_close(found, best, what));
    } else if mdp.states.len() > 100 {
        // The start alone has a tenth of the flow, so its action is a coarse step.
        assert!(stored.expect(what) > 0.95 * best, "{what}");
    }
    Some(lots)
}

/// Checks a model for each seed, and that both refusals and lots were common.
fn check_many(seeds: u64, criterion: Criterion, model: impl Fn(u64, &mut Random) -> Mdp) {
    let outcome = |seed| {
        let random = &mut Random::new(seed);
        let mdp = model(seed, random);
        let mdp =
            with_costs(mdp, 1 + seed as u32 % 3, |_| f64::from(random.below(5).saturating_sub(1)));
        let limits = some_limits(&mdp, criterion, random);
        check(&mdp, criterion, &limits, &format!("seed {seed}"))
    };
    let outcomes: Vec<_> = (0..seeds).map(outcome).collect();
    for kind in [None, Some(0), Some(1), Some(2)] {
        assert!(outcomes.contains(&kind), "{kind:?}");
    }
}

fn small(seed: u64, _: &mut Random) -> Mdp {
    let mdp = (0..).map(|tries| random_mdp(seed + (tries << 32), &[0.0, 0.0, 1.0, 2.0, -1.0]));
    mdp.into_iter().find(|mdp| mdp.actions.len() > 1).unwrap()
}

#[test]
fn discounted_optima_match_the_full_program() {
    check_many(300, Criterion::Discounted(0.9), small);
    check_many(60, Criterion::Discounted(0.999), |_, random| connected(random, (12, 2), (3, 0.01)));
}

#[test]
fn optima_to_a_horizon_match_the_full_program() {
    check_many(150, Criterion::Horizon { steps: 4, discount: 1.0 }, small);
    check_many(150, Criterion::Horizon { steps: 7, discount: 0.8 }, small);
}

#[test]
fn total_optima_match_the_full_program() {
    check_many(150, TOTAL, |seed, random| {
        let states = 2 + seed as u32 % 7;
        connected(random, (states, 2), (states, 0.05))
    });
}

#[test]
fn average_optima_match_the_full_program() {
    let model = |seed, random: &mut _| connected(random, (2 + seed as u32 % 7, 1), (1, 0.05));
    check_many(150, Criterion::Average, model);
}

/// These are too large and too tangled for elimination to be tried first.
#[test]
fn larger_models_match_the_full_program() {
    for costs in 1..4 {
        let (random, criterion) = (&mut Random::new(costs.into()), Criterion::Discounted(0.9));
        let mdp = connected(random, (200, 30), (0, 0.01));
        let mdp = with_costs(mdp, costs, |t| t.reward.max(0.0) + f64::from(random.below(20)));
        let limits = (0..mdp.costs.len()).map(|cost| CostLimit { cost, most: 115.0 });
        assert!(check(&mdp, criterion, &Vec::from_iter(limits), "large").unwrap() > 0);
    }
}

/// Where the reward is the sum of the costs, every policy is the best at the right prices.
#[test]
fn ties_in_every_state_still_leave_few_lots() {
    for (states, costs) in [(15, 1), (15, 3), (150, 1), (150, 2)] {
        let (random, criterion) = (&mut Random::new(costs.into()), Criterion::Discounted(0.9));
        let mdp = connected(random, (states, 4), (0, 0.01));
        let mut mdp = with_costs(mdp, costs, |_| f64::from(random.below(9)));
        for (place, t) in mdp.transitions.iter_mut().enumerate() {
            t.reward = mdp.costs.iter().map(|cost| cost.amounts[place]).sum();
        }
        let limits = (0..mdp.costs.len()).map(|cost| CostLimit { cost, most: 40.0 });
        assert!(check(&mdp, criterion, &Vec::from_iter(limits), "ties").unwrap() > 0);
    }
}

/// Traps, rests, cycles that pay and several closed classes are all common in these models.
#[test]
fn awkward_totals_and_averages_are_right_or_refused() {
    let mut answers = 0;
    for seed in 0..400 {
        let (random, criterion) =
            (&mut Random::new(seed), [TOTAL, Criterion::Average][seed as usize % 2]);
        let mdp = random_mdp(seed, &[0.0, 0.0, 0.0, -1.0, -2.0, 1.0]);
        let mdp = with_costs(mdp, 1, |t| {
            f64::from((t.state + t.action + seed as u32 / 2).is_multiple_of(3))
        });
        let limits = [CostLimit { cost: 0, most: f64::from(random.below(20)) / 10.3 }];
        let kept = all_policies(&mdp)
            .into_iter()
            .map(|own| apart(&mdp, &Policy::deterministic(&mdp, &own), criterion));
        let kept = kept.filter(|totals| totals[1] <= limits[0].most && totals[0] > -1e6);
        let rival = kept.map(|totals| totals[0]).reduce(f64::max);
        let problem = Problem::new(&mdp, &Request::new(criterion), 0, &limits);
        match problem.and_then(|problem| Ok(problem.solve()?.optimum)) {
            Ok(optimum) => {
                let totals = apart(&mdp, &optimum.policy, criterion);
                assert_close(optimum.totals.value, totals[0], &format!("seed {seed}"));
                assert!(totals[1] <= limits[0].most + 1e-6, "seed {seed}");
                assert!(rival.is_none_or(|rival| rival <= totals[0] + 1e-6), "seed {seed}");
                answers += 1;
            }
            Err(error) if error.cause().contains("be met") => {
                assert_eq!(rival, None, "seed {seed}")
            }
            Err(error) => assert_eq!(error.kind(), "no_answer", "seed {seed}: {error}"),
        }
    }
    assert!(answers > 150, "{answers}");
}
