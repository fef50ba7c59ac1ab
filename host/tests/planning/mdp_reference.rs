//! The public MDPs and the edge cases, by every method.

use surmise_host::Model;
use surmise_host::mdp::{Criterion, Mdp, Policy, Request, Solution};
use surmise_testing::{Json, Value, assert_near, data, load, read_json};

use crate::{TOTAL, distance, requests};

fn check(mdp: &Mdp, criterion: Criterion, answer: &Value, name: &str) {
    let values = answer["values"].numbers();
    let scale = values.iter().fold(1.0, |scale: f64, value| scale.max(value.abs()));
    for request in requests(criterion) {
        let rough = Request { tolerance: 0.01, ..request };
        for (solution, tolerance) in [
            (mdp.solve::<f64>(&request), 1e-7),
            (mdp.solve::<f32>(&request), 1e-5),
            (mdp.solve::<f64>(&rough), 0.01),
        ] {
            let solution = solution.unwrap();
            let error_bound = solution.error_bound();
            let Solution { values: found, policy, converged, .. } = solution;
            let error = distance(&found, &values);
            assert!(converged && error <= tolerance * scale, "{name}, {request:?}: {error:e}");
            // The reference has ten digits.
            assert!(error <= error_bound + 1e-9 * scale, "{name}, {request:?}: {error:e}");
            let optimal = answer["optimal_actions"].as_array().filter(|_| tolerance < 1e-6);
            for (action, optimal) in policy.iter().zip(optimal.into_iter().flatten()) {
                let optimal = optimal.numbers();
                let is_optimal = action.map_or(optimal.is_empty(), |a| optimal.contains(&a.into()));
                assert!(is_optimal, "{name}, {request:?}");
            }
        }
    }
}

#[test]
fn every_criterion_matches_by_every_method() {
    let expected = read_json(data!("mdp/expected.json"));
    for (file, answers) in expected["models"].fields() {
        let mdp = &load(data!("mdp/{file}"));
        for (discount, answer) in answers["discounted"].fields() {
            check(mdp, Criterion::Discounted(discount.parse().unwrap()), answer, file);
        }
        check(mdp, Criterion::Horizon { steps: 20, discount: 1.0 }, &answers["horizon_20"], file);
        for request in requests(Criterion::Average) {
            // The episodic models all end, and then earn 0.
            let gain = answers["average_reward"]["gain"].as_f64().unwrap_or(0.0);
            assert_near(mdp.solve::<f64>(&request).unwrap().gain.unwrap(), gain, 1e-7, file);
        }
    }
}

#[test]
fn undiscounted_policies_earn_their_values() {
    for file in ["frozenlake_4x4", "frozenlake_8x8", "taxi", "cliffwalking"] {
        let mdp: &Mdp = &load(data!("mdp/{file}.csv"));
        let long = Request::new(Criterion::Horizon { steps: 5_000, discount: 1.0 });
        let solution = mdp.solve::<f64>(&Request::new(TOTAL)).unwrap();
        let earned =
            Policy::deterministic(mdp, &solution.policy).evaluate::<f64>(mdp, &long).unwrap();
        let bound = solution.error_bound();
        assert!(solution.converged && bound < 1e-9, "{file}: {bound}");
        for other in [earned, mdp.solve::<f64>(&long).unwrap()] {
            assert!(distance(&solution.values, &other.values) < 1e-7, "{file}");
        }
    }
}

#[test]
fn edge_cases_behave_as_described() {
    let expected = read_json(data!("mdp/edge/expected.json"));
    for (file, answer) in expected.fields() {
        let model = Model::load(data!("mdp/edge/{file}"));
        match answer["outcome"].text() {
            "solved" => {
                let criterion = Criterion::Discounted(answer["discount"].number());
                check(model.unwrap().get().unwrap(), criterion, answer, file);
            }
            "rejected" => {
                assert!(model.unwrap_err().cause().contains("state 1, action 1 sum to 1.3"))
            }
            _ => crate::pomdp::check_trace(model.unwrap().get().unwrap(), answer),
        }
    }
}
