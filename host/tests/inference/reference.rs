//! The public networks and the edge cases.

use surmise::Real;
use surmise_host::bayes::{Case, Exact, Network, Reasoner};
use surmise_testing::networks::evidence;
use surmise_testing::{Json, NETWORKS, Value, assert_near, data, load, read_json};

fn check<T: Real>(network: &Network, method: Exact, max_bytes: Option<usize>, cases: &Value) {
    let tolerance = if size_of::<T>() == 4 { 1e-5 } else { 1e-7 };
    let reasoner = Reasoner::<T>::new(network, method, max_bytes).unwrap();
    for expected in cases.items() {
        let (name, bytes) = (network.name(), size_of::<T>());
        let what = format!("{name} by {method:?} in {bytes} bytes, {}", expected["name"]);
        let mpe = method == Exact::Junction && expected["mpe_log_probability"].is_number();
        let query = (0..network.variables().len()).collect();
        let case = Case { evidence: evidence(network, expected), query, mpe, ..Case::default() };
        let answer = reasoner.answer(&case);
        if !expected["error"].is_null() {
            assert_eq!(answer.unwrap_err().kind(), "impossible_evidence");
            continue;
        }
        let answer = answer.unwrap_or_else(|error| panic!("{what}: {error}"));
        assert_near(answer.log_evidence, &expected["log_evidence"], tolerance, &what);
        for (name, marginal) in expected["marginals"].fields() {
            let variable = network.find(name).unwrap();
            let states = &network.variables()[variable].states;
            for (state, &actual) in states.iter().zip(&answer.marginals[variable]) {
                assert_near(actual, &marginal[state], tolerance, format!("{what}: {name}"));
            }
        }
        if let Some((states, log_probability)) = answer.mpe {
            assert_near(log_probability, &expected["mpe_log_probability"], tolerance, &what);
            let world =
                Case { evidence: states.into_iter().enumerate().collect(), ..Case::default() };
            let of_world = reasoner.answer(&world).unwrap().log_evidence;
            assert_near(of_world, log_probability, tolerance, &what);
        }
    }
}

#[test]
fn the_public_networks_match() {
    for name in NETWORKS {
        let network = load(data!("bn/{name}.bif"));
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
        check::<f32>(&load(data!("bn/{name}.bif")), method, max_bytes, cases);
    }
}

#[test]
fn the_edge_cases_match() {
    for model in read_json(data!("bn/edge/expected.json")).items() {
        let network = load(data!("bn/edge/{}", model["network"].text()));
        let methods = [Exact::Junction, Exact::Compiled, Exact::Cutset, Exact::Polytree];
        for method in methods.into_iter().filter(|_| model["cases"].is_array()) {
            check::<f64>(&network, method, None, &model["cases"]);
            check::<f32>(&network, method, None, &model["cases"]);
        }
    }
}
