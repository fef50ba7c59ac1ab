//! POMDPs. Searches are limited by work, so every machine gives the same answers.

use surmise::pomdp::{Belief, PomdpView};
use surmise_host::mdp;
use surmise_host::pomdp::{self, NamedPolicy, Policy, Pomdp, World};
use surmise_testing::{
    Json, Value, assert_all_near, assert_near, data, load, parse, read_json, repository,
};

use crate::{distance, work};

fn at_start(model: &Pomdp, values: &[f64]) -> f64 {
    model.start.iter().zip(values).map(|(p, v)| p * v).sum()
}

fn simulate(model: &Pomdp, vectors: &[pomdp::Vector], episodes: usize) -> pomdp::Estimate {
    pomdp::simulate(model, vectors, (episodes, None, 0), &work(1)).unwrap().unwrap()
}

pub fn check_trace(model: &Pomdp, answers: &Value) {
    let (structure, parameters) = model.parts::<f64>(&[]).unwrap();
    let mut memory = vec![0; Belief::<f64>::memory_words(model.states.len())];
    let mut belief =
        Belief::new(PomdpView::from_parts(&structure, &parameters).unwrap(), &mut memory).unwrap();
    assert!(distance(belief.probabilities(), &answers["start"].numbers()) < 1e-9);
    for step in answers["trace"].items() {
        let action = model.actions.get(step["action"].text()).unwrap() as u32;
        let seen = model.observations.get(step["observation"].text()).unwrap() as u32;
        if let Some(reward) = step["expected_reward"].as_f64() {
            let found = model.as_written(belief.expected_reward(action).unwrap());
            assert_near(found, reward, 1e-9, "reward");
        }
        match (belief.update(action, seen), step["observation_probability"].number()) {
            (outcome, 0.0) => assert_eq!(outcome, Err(surmise::Error::ImpossibleEvidence)),
            (outcome, expected) => assert_near(outcome.unwrap(), expected, 1e-9, "evidence"),
        }
        assert!(distance(belief.probabilities(), &step["belief"].numbers()) < 1e-9);
    }
}

#[test]
fn every_file_matches_its_reference() {
    let expected = read_json(data!("pomdp/expected.json"));
    for (file, answers) in expected["models"].fields() {
        if file.ends_with(".mdp") {
            let model: &mdp::Mdp = &load(data!("pomdp/{file}"));
            let solution = mdp::solve::<f64>(model, model.discount.unwrap(), 0.0).unwrap();
            assert!(distance(&solution.values, &answers["mdp_values"].numbers()) < 1e-7);
            continue;
        }
        let model = &load(data!("pomdp/{file}"));
        check_trace(model, answers);

        let steps = answers["finite_horizon"]["horizon"].as_u64().unwrap() as u32;
        let value = answers["finite_horizon"]["start_value"].number();
        let expanded = pomdp::expand(model, steps, &mut work(1_000)).unwrap().1;
        assert_near(model.as_written(expanded.lower), value, 1e-9, file);
        if model.states.len() <= 16 {
            let (exact, played) = pomdp::plan(model, steps, &mut work(10_000)).unwrap();
            let earned = played.value_over(model, steps, &mut work(1)).unwrap();
            assert_near(model.as_written(earned), value, 1e-9, file);
            assert_near(model.as_written(exact.lower), value, 1e-9, file);
        }

        let Some(qmdp) = answers["qmdp_start_value"].as_f64() else { continue };
        let values =
            model.qmdp(&work(1)).unwrap().into_iter().map(|vector| at_start(model, &vector.values));
        assert_near(model.as_written(values.fold(f64::MIN, f64::max)), qmdp, 1e-7, file);
        let bounds = pomdp::point_based(model, 1e-4, 0, &mut work(100)).unwrap();
        let [a, b] =
            [0, 1].map(|end| model.as_written(answers["optimal_start_value"][end].number()));
        assert!(bounds.lower <= a.max(b) && bounds.upper >= a.min(b), "{file}");
        let name = file.trim_end_matches(".pomdp");
        if ["tiger", "cheese", "4x3", "4x4", "paint", "shuttle"].contains(&name) {
            let earned = simulate(model, &bounds.vectors, 1_000);
            assert!(bounds.upper - bounds.lower < 0.01, "{file}");
            let allowed = 4.0 * earned.standard_error + 0.01;
            assert!((earned.mean - bounds.lower).abs() < allowed, "{file}: {earned:?}");
        }
    }
}

#[test]
fn exact_iteration_and_controllers_reach_the_tigers_optimum() {
    let tiger = "discount: 0.95 states: 2 actions: listen left right observations: 2
        T: * uniform T: listen identity O: * uniform O: listen 0.85 0.15 0.15 0.85
        R: * : * : * : * 10 R: listen : * : * : * -1
        R: left : 0 : * : * -100 R: right : 1 : * : * -100";
    let (model, optimum) = (&parse("tiger.pomdp", tiger).unwrap(), 19.371_368_4);
    let exact = pomdp::value_iteration(model, 1e-3, &mut work(10_000)).unwrap();
    assert!(exact.lower <= optimum + 1e-7 && optimum <= exact.upper);
    assert!(exact.upper - exact.lower <= 1e-3);

    let solved = pomdp::point_based(model, 1e-3, 0, &mut work(100)).unwrap();
    let (searched, value) = pomdp::search_controller(model, &solved, 5, 0, &mut work(500)).unwrap();
    assert_near(value.unwrap(), optimum, 1e-6, "the value that the search reports");
    let learned =
        pomdp::learn_controller(&mut World::new(model), (3, 2, 0.95), 5, 0, &mut work(3_000))
            .unwrap();
    for controller in [searched, learned] {
        assert!(controller.nodes.len() <= 5);
        let value = controller.value(model, &mut work(100)).unwrap().unwrap();
        assert_near(value, optimum, 1e-3, "a controller's value");
    }
}

#[test]
fn hallway_keeps_its_value_in_32_kb() {
    let model = &load(data!("pomdp/hallway.pomdp"));
    let solved = pomdp::point_based(model, 0.0, 0, &mut work(2_000)).unwrap();
    let (structure, parameters) = model.parts::<f32>(&[]).unwrap();
    let names_and_envelope = 1_024;
    let room = (32_768 - names_and_envelope - 4 * (structure.len() + parameters.len())) / (4 * 61);
    let kept = pomdp::keep_best(model, &solved.vectors, room, &work(1)).unwrap();
    let [whole, part] = [&solved.vectors, &kept].map(|v| simulate(model, v, 2_000));
    assert!(solved.lower >= 0.98);
    assert!(whole.mean + 3.0 * whole.standard_error >= solved.lower, "{whole:?}");
    assert!(kept.len() <= room && part.mean >= 0.95 * whole.mean, "{part:?} of {whole:?}");
}

#[test]
fn policies_come_back_from_json() {
    let model = &load(repository("examples/models/corridor.pomdp"));
    let solved = pomdp::point_based(model, 0.0, 0, &mut work(10)).unwrap();
    let controller = pomdp::search_controller(model, &solved, 4, 0, &mut work(10)).unwrap().0;
    let (first, played) = pomdp::plan(model, 3, &mut work(1_000)).unwrap();
    let plan = Policy::Plan { steps: 3, vectors: first.vectors, controller: played };
    for policy in [Policy::Vectors(solved.vectors), Policy::Controller(controller), plan] {
        let text = NamedPolicy::new(model, policy.clone()).json().to_string();
        let read: NamedPolicy = parse("p.json", &text).unwrap();
        assert_eq!(read.for_model(model, Some(3)).unwrap(), &policy);
    }
}

fn belief_in(text: &str) -> Belief<'static> {
    let (structure, parameters) = parse::<Pomdp>("m.pomdp", text).unwrap().parts(&[]).unwrap();
    let model = PomdpView::from_parts(structure.leak(), parameters.leak()).unwrap();
    Belief::new(model, vec![0; Belief::<f32>::memory_words(model.states() as usize)].leak())
        .unwrap()
}

#[test]
fn a_rare_hazard_adds_up_over_a_long_life() {
    for (hazard, ticks) in [(1e-7, 10_000_000), (1e-8, 100_000_000)] {
        let mut belief = belief_in(&format!(
            "discount: 0.9 states: 2 actions: 1 observations: 1 O: 0 uniform T: 0 {} {hazard} 0 1",
            1.0 - hazard
        ));
        (0..ticks).for_each(|_| belief.predict(0).unwrap());
        let sound = 0.5 * (f64::from(ticks) * f64::ln_1p(-hazard)).exp();
        assert_near(belief.probabilities()[0], sound, 1e-5, hazard);
    }
}

#[test]
fn rounding_in_the_rows_is_no_evidence() {
    // Two kinds of machine look alike. As floats, the rows of only one sum to 1.
    let mut belief = belief_in(
        "discount: 0.9 states: 4 actions: 1 observations: 2
        T: 0  0.1 0.9 0 0  0.1 0.9 0 0  0 0 0.5 0.5  0 0 0.5 0.5
        O: 0  0.3 0.7  0.3 0.7  0.3 0.7  0.3 0.7",
    );
    (0..10_000_000).for_each(|tick| assert!(belief.update(0, tick % 2).is_ok()));
    assert_all_near(belief.probabilities(), &[0.05, 0.45, 0.25, 0.25], 1e-5);
}

#[test]
fn an_unlikely_state_is_never_lost() {
    let text = "discount: 0.9 states: 2 actions: 1 observations: 3 T: 0 identity O: 0 0.9 0.1 0 0.1 0.8 0.1";
    let mut belief = belief_in(text);
    for observation in [[0; 200], [1; 200]].concat() {
        belief.update(0, observation).unwrap();
    }
    let odds = (9.0f64 / 8.0).powi(200);
    assert_near(f64::from(belief.probabilities()[1]) * (1.0 + odds), 1.0, 1e-4, "the odds");
    (0..200).for_each(|_| assert!(belief.update(0, 0).is_ok()));
    assert_eq!(belief.probabilities(), [1.0, 0.0]);
    assert_eq!((belief.update(0, 2), belief.probabilities()), (Ok(0.0), &[0.0, 1.0][..]));
}
