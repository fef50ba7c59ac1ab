//! The public networks and the edge cases.

use std::path::Path;

use surmise::Real;
use surmise_host::Model;
use surmise_host::bayes::{Case, Exact, Network, Reasoner};
use surmise_testing::{NETWORKS, Value, assert_near, data, read_json};

pub fn load(path: &Path) -> Network {
    Model::load(path).unwrap().get::<Network>().unwrap().clone()
}

pub fn evidence(network: &Network, case: &Value) -> Vec<(usize, usize)> {
    let reading = |(name, state): (&String, &Value)| {
        let variable = network.find(name).unwrap();
        (variable, network.variables()[variable].state(state.as_str().unwrap()).unwrap())
    };
    case["evidence"].as_object().unwrap().iter().map(reading).collect()
}

fn check<T: Real>(network: &Network, method: Exact, max_bytes: Option<usize>, cases: &Value) {
    let tolerance = if size_of::<T>() == 4 { 1e-5 } else { 1e-7 };
    let reasoner = Reasoner::<T>::new(network, method, max_bytes).unwrap();
    for expected in cases.as_array().unwrap() {
        let what = format!(
            "{} by {method:?} in {} bytes, {}",
            network.name(),
            size_of::<T>(),
            expected["name"]
        );
        let mpe = method == Exact::Junction && expected["mpe_log_probability"].is_number();
        let query = (0..network.variables().len()).collect();
        let answer = reasoner.answer(&Case {
            evidence: evidence(network, expected),
            query,
            mpe,
            ..Case::default()
        });
        if !expected["error"].is_null() {
            assert_eq!(answer.unwrap_err().kind(), "impossible_evidence");
            continue;
        }
        let answer = answer.unwrap_or_else(|error| panic!("{what}: {error}"));
        assert_near(
            answer.log_evidence,
            expected["log_evidence"].as_f64().unwrap(),
            tolerance,
            &what,
        );
        for (name, marginal) in expected["marginals"].as_object().unwrap() {
            let variable = network.find(name).unwrap();
            for (state, &actual) in
                network.variables()[variable].states.iter().zip(&answer.marginals[variable])
            {
                assert_near(
                    actual,
                    marginal[state].as_f64().unwrap(),
                    tolerance,
                    format!("{what}: {name}"),
                );
            }
        }
        if let Some((states, log_probability)) = answer.mpe {
            assert_near(
                log_probability,
                expected["mpe_log_probability"].as_f64().unwrap(),
                tolerance,
                &what,
            );
            let world =
                Case { evidence: states.into_iter().enumerate().collect(), ..Case::default() };
            assert_near(
                reasoner.answer(&world).unwrap().log_evidence,
                log_probability,
                tolerance,
                &what,
            );
        }
    }
}

#[test]
fn the_public_networks_match() {
    for name in NETWORKS {
        let network = load(&data!("bn/{name}.bif"));
        let cases = &read_json(data!("bn/{name}.expected.json"))["cases"];
        for method in [Exact::Junction, Exact::Compiled] {
            check::<f64>(&network, method, None, cases);
            check::<f32>(&network, method, None, cases);
        }
    }
}

#[test]
fn conditioning_gives_the_same_answers() {
    for (name, method, max_bytes) in [
        ("asia", Exact::Cutset, None),
        ("alarm", Exact::Cutset, None),
        ("hailfinder", Exact::Cutset, None),
        ("hailfinder", Exact::Compiled, Some(5000)),
        ("insurance", Exact::Junction, Some(4000)),
        ("pigs", Exact::Junction, Some(400_000)),
    ] {
        let cases = &read_json(data!("bn/{name}.expected.json"))["cases"];
        check::<f32>(&load(&data!("bn/{name}.bif")), method, max_bytes, cases);
    }
}

#[test]
fn the_edge_cases_match() {
    for model in read_json(data!("bn/edge/expected.json")).as_array().unwrap() {
        let network = load(&data!("bn/edge/{}", model["network"].as_str().unwrap()));
        let methods = [Exact::Junction, Exact::Compiled, Exact::Cutset, Exact::Polytree];
        for method in methods.into_iter().filter(|_| model["cases"].is_array()) {
            check::<f64>(&network, method, None, &model["cases"]);
            check::<f32>(&network, method, None, &model["cases"]);
        }
    }
}
