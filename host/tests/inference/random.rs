//! Every method and every question, on random networks.

use surmise::bayes::{Explanation, Joint, JunctionTree, SensorValues};
use surmise::{Error, Random, Real};
use surmise_host::bayes::{Case, Exact, Network, Question, Reasoner, plan};
use surmise_testing::assert_near;
use surmise_testing::networks::Worlds;

use crate::brute_force::{self, below};
use crate::{calls, give};

fn tolerance<T>() -> f64 {
    if size_of::<T>() == 4 { 1e-5 } else { 1e-11 }
}

/// Rare states must have all their digits too, down to where plain floats may underflow.
#[track_caller]
fn assert_digits<T: Real>(actual: &[impl Real], expected: &[f64], seed: u64) {
    assert_eq!(actual.len(), expected.len());
    let underflow = if size_of::<T>() == 4 { 1e-14 } else { 1e-250 };
    for (actual, &expected) in actual.iter().map(|p| p.to_f64()).zip(expected) {
        let allowed = tolerance::<T>() * expected + underflow;
        assert!((actual - expected).abs() <= allowed, "{seed}: {actual:e}, not {expected:e}");
    }
}

#[track_caller]
fn assert_best<T>(worlds: &Worlds, states: &[usize], log_probability: f64, seed: u64) {
    let best = worlds.list.iter().map(|world| world.1).fold(0.0, f64::max).ln();
    let chosen = worlds.list.iter().find(|world| world.0 == states).unwrap().1.ln();
    assert_near(log_probability, best, tolerance::<T>(), seed);
    assert_near(chosen, best, tolerance::<T>(), seed);
}

fn some_variables(random: &mut Random, network: &Network, most: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    for _ in 0..=below(random, most) {
        let variable = below(random, network.variables().len());
        if !chosen.contains(&variable) {
            chosen.push(variable);
        }
    }
    chosen
}

fn check_answers<T: Real>(method: Exact) {
    let mut possible = 0;
    for seed in 0..600 {
        let random = &mut Random::new(seed);
        let network = brute_force::network(random, method == Exact::Polytree);
        let mut case = brute_force::case(random, &network, true);
        (case.mpe, case.joint) = (true, some_variables(random, &network, 3));
        case.target = Some(case.joint[0]);
        if seed % 2 == 0 {
            case.query = some_variables(random, &network, 2);
        }
        let worlds = Worlds::new(&network, &case);
        let answer = Reasoner::<T>::new(&network, method, None).unwrap().answer(&case);
        if worlds.evidence == 0.0 {
            assert_eq!(answer.unwrap_err().kind(), "impossible_evidence", "{seed}");
            continue;
        }
        let answer = answer.unwrap_or_else(|error| panic!("{seed}: {error}"));
        assert_near(answer.log_evidence, worlds.evidence.ln(), tolerance::<T>(), seed);
        for (&variable, marginal) in case.query.iter().zip(&answer.marginals) {
            assert_digits::<T>(marginal, &worlds.posterior(&[variable]), seed);
        }
        assert_digits::<T>(&answer.joint, &worlds.posterior(&case.joint), seed);
        let (states, log_probability) = answer.mpe.unwrap();
        assert_best::<T>(&worlds, &states, log_probability, seed);
        for (sensor, value) in answer.sensors {
            // A small P(evidence) leaves fewer digits for the ratios between runs.
            let expected = worlds.information(sensor, case.joint[0]);
            assert_near(value, expected, 3.0 * tolerance::<T>(), seed);
        }
        possible += 1;
    }
    assert!(possible > 400);
}

#[test]
fn every_method_matches_enumeration() {
    for method in [Exact::Polytree, Exact::Junction, Exact::Compiled, Exact::Cutset] {
        check_answers::<f64>(method);
        check_answers::<f32>(method);
    }
}

fn check_further_questions<T: Real>(
    tree: &JunctionTree<T>,
    question: &Question,
    worlds: &Worlds,
    seed: u64,
) {
    let (budget, target) = (1 + seed as u32 % 50, question.query[0]);
    if question.explains {
        let mut memory = vec![0; Explanation::memory_words(tree)];
        let mut explanation = Explanation::new(tree, &mut memory).unwrap();
        calls(|| explanation.run(budget)).unwrap();
        let states: Vec<_> =
            (0..tree.plan().variables()).map(|v| explanation.state(v).unwrap() as usize).collect();
        assert_best::<T>(worlds, &states, explanation.log_probability().unwrap().to_f64(), seed);
    }

    let others =
        question.optional.iter().chain(&question.observed).copied().filter(|&v| v != target);
    let variables: Vec<_> = others.take(2).chain([target]).collect();
    let expected = worlds.posterior(&variables);
    let mut memory = vec![0; Joint::memory_words(tree, expected.len())];
    let variables: Vec<_> = variables.iter().map(|&variable| variable as u32).collect();
    let mut joint = Joint::new(tree, &variables, &mut memory).unwrap();
    calls(|| joint.run(budget)).unwrap();
    assert_digits::<T>(joint.table().unwrap(), &expected, seed);

    let mut memory = vec![0; SensorValues::memory_words(tree)];
    let mut values = SensorValues::new(tree, target as u32, &mut memory).unwrap();
    calls(|| values.run(budget)).unwrap();
    for sensor in 0..tree.plan().variables() {
        if let Ok(value) = values.value(sensor) {
            let expected = worlds.information(sensor as usize, target);
            assert_near(value.to_f64(), expected, 3.0 * tolerance::<T>(), seed);
            assert!(values.value(values.best().unwrap()).unwrap() >= value);
        }
    }
}

/// One plan with random roles and options, given one set of readings after another.
fn check_plans<T: Real>() {
    for seed in 0..800 {
        let random = &mut Random::new(seed);
        let network = brute_force::network(random, false);
        let mut question =
            Question { is_reused: true, explains: random.below(2) == 0, ..Question::default() };
        for variable in 0..network.variables().len() {
            match random.below(5) {
                0 => question.observed.push(variable),
                1 => {}
                _ => question.optional.push(variable),
            }
        }
        question.query = some_variables(random, &network, 8);
        question.joints = vec![some_variables(random, &network, 3)];
        (question.incremental, question.cuts_loops) = (seed % 3 == 1, seed % 3 == 2);
        let plan = plan::<T>(&network, &question).unwrap();
        let (mut memory, mut more) = (Vec::new(), vec![0; plan.header.likelihood_words::<T>()]);
        let mut tree = plan.start(&mut memory).unwrap();
        let has_soft = random.below(2) == 0;
        if has_soft {
            tree.enable_likelihoods(&mut more).unwrap();
        }
        let mut case = Case::default();
        for round in 0..6 {
            // Most readings stay, so that an incremental plan has messages to keep.
            let new = brute_force::case(random, &network, has_soft);
            let changed = some_variables(random, &network, 3);
            let is_new = |variable: usize| {
                question.optional.contains(&variable) && changed.contains(&variable)
            };
            case.evidence.retain(|reading| !changed.contains(&reading.0));
            case.likelihoods.retain(|reading| !changed.contains(&reading.0));
            case.evidence.extend(new.evidence.into_iter().filter(|reading| is_new(reading.0)));
            case.likelihoods
                .extend(new.likelihoods.into_iter().filter(|reading| is_new(reading.0)));
            for &variable in question.observed.iter().filter(|v| round == 0 || changed.contains(v))
            {
                case.evidence.push((variable, below(random, network.states(variable))));
            }
            give(&mut tree, &case);
            let (mut asked, mut focus) = (&question.query[..], None);
            if round % 2 == 1 {
                asked = &asked[below(random, asked.len())..][..1];
                focus = Some(asked[0] as u32);
            }
            tree.focus(focus.as_slice()).unwrap();

            let (worlds, budget) =
                (Worlds::new(&network, &case), [1, 40, surmise::UNLIMITED][round % 3]);
            let outcome = calls(|| tree.run(budget));
            if worlds.evidence == 0.0 {
                assert_eq!(outcome, Err(Error::ImpossibleEvidence), "{seed}");
                continue;
            }
            assert!(outcome.unwrap() as u64 <= plan.worst_work, "{seed}");
            let log_evidence = tree.log_evidence().unwrap().to_f64();
            assert_near(log_evidence, worlds.evidence.ln(), tolerance::<T>(), seed);
            for &variable in asked {
                let mut marginal = vec![T::ZERO; network.states(variable)];
                tree.marginal(variable as u32, &mut marginal).unwrap();
                assert_digits::<T>(&marginal, &worlds.posterior(&[variable]), seed);
            }
            if round % 2 == 0 {
                let expected = worlds.posterior(&question.joints[0]);
                let mut table = vec![0.0; expected.len()];
                let reading = |variable| {
                    case.evidence.iter().find(|reading| reading.0 == variable).unwrap().1
                };
                plan.add_joint(&tree, 0, reading, 1.0, &mut table).unwrap();
                assert_digits::<T>(&table, &expected, seed);
                check_further_questions(&tree, &question, &worlds, seed);
            }
        }
    }
}

#[test]
fn every_kind_of_plan_matches_enumeration_as_readings_change() {
    check_plans::<f64>();
    check_plans::<f32>();
}
