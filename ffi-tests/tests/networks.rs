//! Exact inference through the C API.

use std::path::Path;

use surmise::Random;
use surmise_ffi_tests::{Board, Program, c_floats, c_integers};
use surmise_host::Model;
use surmise_host::bayes::{Network, answer};
use surmise_testing::{Value, data, read_json};

const BURGLAR: &str = "examples/models/burglar.bif";

type Evidence = Vec<(usize, usize)>;

fn load(path: &Path) -> Network {
    Model::load(path).unwrap().get::<Network>().unwrap().clone()
}

fn reference_cases(network: &Network, cases: &Value) -> Vec<Evidence> {
    let reading = |(name, state): (&String, &Value)| {
        let variable = network.find(name).unwrap();
        (variable, network.variables()[variable].state(state.as_str().unwrap()).unwrap())
    };
    let evidence =
        |case: &Value| case["evidence"].as_object().unwrap().iter().map(reading).collect();
    cases.as_array().unwrap().iter().map(evidence).collect()
}

/// Readings of these sensors in worlds drawn from the network.
fn sampled_cases(network: &Network, sensors: &[usize]) -> Vec<Evidence> {
    let mut random = Random::new(5);
    let case = |_| {
        let mut world = vec![0; network.variables().len()];
        for &index in network.order() {
            let variable = &network.variables()[index];
            let row = variable.parents.iter().fold(0, |row, &p| row * network.states(p) + world[p]);
            world[index] = random
                .choose(variable.numbers.chunks(network.states(index)).nth(row).unwrap())
                .unwrap();
        }
        sensors.iter().map(|&sensor| (sensor, world[sensor])).collect()
    };
    (0..6).map(case).collect()
}

/// The answers are those of `f64` and another plan, which the host's tests hold to the references.
fn expected_header(network: &Network, cases: &[Evidence], asked: &[usize]) -> String {
    let integers =
        |name, values: Vec<usize>| c_integers(name, values.into_iter().map(|value| value as u32));
    let answers: Vec<_> =
        cases.iter().map(|evidence| answer::<f64>(network, evidence).ok()).collect();
    let marginals = answers.iter().flat_map(|answer| {
        let of = move |&v: &usize| {
            answer.as_ref().map_or(vec![0.0; network.states(v)], |a| a.marginals[v].clone())
        };
        asked.iter().flat_map(of)
    });
    [
        integers("asked", asked.to_vec()),
        integers("asked_states", asked.iter().map(|&variable| network.states(variable)).collect()),
        integers("case_starts", (0..=cases.len()).map(|end| cases[..end].concat().len()).collect()),
        integers("case_sensors", cases.concat().iter().map(|reading| reading.0).collect()),
        integers("case_states", cases.concat().iter().map(|reading| reading.1).collect()),
        integers("is_possible", answers.iter().map(|answer| answer.is_some().into()).collect()),
        c_floats(
            "log_evidence",
            answers.iter().map(|answer| answer.as_ref().map_or(0.0, |a| a.log_evidence)),
        ),
        c_floats("marginals", marginals),
    ]
    .concat()
}

fn program(name: &str, path: &Path, flags: &[&str], expected: &str) -> Program {
    let is_polytree = flags.contains(&"--method=polytree");
    Program::new(name)
        .source(if is_polytree { "ffi-tests/c/bn_polytree.c" } else { "ffi-tests/c/bn_junction.c" })
        .model("model", path, &[flags, &["--strip-names"]].concat())
        .header("expected.h", expected)
}

fn all_marginals(name: &str, path: &Path, flags: &[&str], cases: &Value) -> Program {
    let network = load(path);
    let all: Vec<_> = (0..network.variables().len()).collect();
    program(name, path, flags, &expected_header(&network, &reference_cases(&network, cases), &all))
}

#[test]
fn alarm_with_a_general_plan() {
    let path = data!("bn/alarm.bif");
    let network = load(&path);
    let all: Vec<_> = (0..network.variables().len()).collect();
    let sensors: Vec<_> = (1..all.len()).step_by(5).take(7).collect();
    let expected = expected_header(&network, &sampled_cases(&network, &sensors), &all);
    program("bn-alarm", &path, &[], &expected)
        .run_everywhere()
        .record("alarm (37 variables) with a general plan. A query is 7 readings, a run and all marginals.")
        .at_most(Board::M4F, "query: instructions", 36_000)
        .at_most(Board::M4F, "query: stack bytes", 512)
        .at_most(Board::M4F, "RAM bytes", 2560)
        .at_most(Board::M4F, "library code bytes", 12 * 1024)
        .at_most(Board::M0, "query: instructions", 320_000);
}

#[test]
fn alarm_with_a_plan_for_its_sensors() {
    let path = data!("bn/alarm.bif");
    let network = load(&path);
    let variables = network.variables();
    let childless: Vec<_> =
        (0..variables.len()).filter(|v| !variables.iter().any(|c| c.parents.contains(v))).collect();
    let roots: Vec<_> = (0..variables.len()).filter(|&v| variables[v].parents.is_empty()).collect();
    let names = |list: &[usize]| {
        list.iter().map(|&v| variables[v].name.as_str()).collect::<Vec<_>>().join(",")
    };
    let expected = expected_header(&network, &sampled_cases(&network, &childless), &roots);
    program(
        "bn-alarm-sensors",
        &path,
        &["--observed", &names(&childless), "--query", &names(&roots)],
        &expected,
    )
    .run_everywhere()
    .record(
        "alarm with its 11 childless variables `--observed`, and its 12 roots as the `--query`.",
    )
    .at_most(Board::M4F, "query: instructions", 18_000)
    .at_most(Board::M4F, "RAM bytes", 1280);
}

#[test]
fn the_reference_cases_on_every_board() {
    for (name, model, flags) in [
        ("bn-alarm-reference", "alarm", &[][..]),
        ("bn-alarm-incremental", "alarm", &["--incremental"]),
        ("bn-asia-cutset", "asia", &["--method=cutset"]),
        ("bn-hailfinder", "hailfinder", &["--max-ram=8192"]),
        ("bn-hailfinder-conditioned", "hailfinder", &["--max-ram=5000"]),
    ] {
        let cases = &read_json(data!("bn/{model}.expected.json"))["cases"];
        let results = all_marginals(name, &data!("bn/{model}.bif"), flags, cases).run_everywhere();
        if name == "bn-hailfinder" {
            results.record("hailfinder (56 variables) with `--max-ram 8192`, all marginals.");
        }
    }
}

#[test]
fn vector_code_gives_the_boards_bits_on_large_tables() {
    let cases = &read_json(data!("bn/pathfinder.expected.json"))["cases"];
    all_marginals("bn-pathfinder", &data!("bn/pathfinder.bif"), &[], cases)
        .run_on(&[Board::Host, Board::M4F]);
}

#[test]
fn tiny_and_impossible_evidence() {
    for model in read_json(data!("bn/edge/expected.json")).as_array().unwrap() {
        let file = model["network"].as_str().unwrap();
        for method in ["junction", "polytree"].iter().filter(|_| file.contains("evidence")) {
            let (name, flag) = (format!("bn-{file}-{method}"), format!("--method={method}"));
            all_marginals(&name, &data!("bn/edge/{file}"), &[&flag], &model["cases"])
                .run_everywhere();
        }
    }
}

#[test]
fn a_rare_fault_keeps_its_digits() {
    let declare = |name| format!("variable {name} {{ type discrete [2] {{ yes, no }}; }}\n");
    let link = |family| format!("probability ({family}) {{ table .9 .5 .4 .1 .1 .5 .6 .9; }}\n");
    let text = ["Fault", "A", "B", "C"].map(declare).concat()
        + "probability (Fault) { table 1e-9 0.999999999; }\n"
        + "probability (A | Fault) { table .9 .2 .1 .8; }\n"
        + &["B | Fault, A", "C | Fault, B"].map(link).concat();
    for method in ["cutset", "adaptive"] {
        let program = Program::new(&format!("bn-rare-{method}")).header("rare.bif", &text);
        let path = program.folder().join("rare.bif");
        program
            .source("ffi-tests/c/bn_rare_fault.c")
            .model("model", path, &[&format!("--method={method}")])
            .run_everywhere();
    }
}

#[test]
fn a_compiled_polytree() {
    let cases = &read_json(data!("bn/cancer.expected.json"))["cases"];
    all_marginals("polytree", &data!("bn/cancer.bif"), &["--method=polytree"], cases)
        .run_everywhere()
        .record("The polytree algorithm on cancer (5 variables), all marginals.");
}

#[test]
fn a_network_can_be_built_on_the_device() {
    Program::new("bn-builder").source("ffi-tests/c/bn_builder.c").run_everywhere();
}

#[test]
fn further_questions() {
    let world = |index: usize| [4, 3, 2, 1, 0].map(|bit| index >> bit & 1);
    let chance = |state: usize, yes: f64| if state == 1 { yes } else { 1.0 - yes };
    let weight = |&index: &usize| {
        let [burglary, earthquake, alarm, john, mary] = world(index);
        chance(burglary, 0.001)
            * chance(earthquake, 0.002)
            * chance(alarm, [[0.001, 0.29], [0.94, 0.95]][burglary][earthquake])
            * (chance(john, [0.05, 0.9][alarm]) * [0.0, 1.0][john])
            * (chance(mary, [0.01, 0.7][alarm]) * [0.02, 2.0][mary])
    };
    let weights: Vec<f64> = (0..32).map(|index| weight(&index)).collect();
    let best = (0..32).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap();
    let both: Vec<f64> = weights
        .chunks(8)
        .map(|part| part.iter().sum::<f64>() / weights.iter().sum::<f64>())
        .collect();
    let term = |i: usize| {
        both[i] * (both[i] / (both[i & 2] + both[i | 1]) / (both[i & 1] + both[i | 2])).ln()
    };
    let expected = c_integers("best_world", world(best).map(|state| state as u32))
        + &c_floats("best_log_probability", [weights[best].ln()])
        + &c_floats("information_in_earthquake", [(0..4).map(term).sum()])
        + &c_floats("both_causes", both);
    Program::new("bn-questions")
        .source("ffi-tests/c/bn_questions.c")
        .model("model", BURGLAR, &[])
        .header("expected.h", &expected)
        .run_everywhere()
        .record(
            "Soft evidence, an explanation, a joint and the sensors' values, on the burglar alarm.",
        );
}

#[test]
fn a_damaged_image_is_refused() {
    let program = Program::new("image-damage").source("ffi-tests/c/image_damage.c").model(
        "model",
        BURGLAR,
        &[],
    );
    program.run_everywhere();
}
