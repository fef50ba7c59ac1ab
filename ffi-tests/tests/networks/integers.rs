//! Networks and filters on chips with no floating-point unit. No firmware here links a float helper.

use std::path::Path;

use surmise::Random;
use surmise_ffi_tests::{Board, Program, Results, c_integers, symbols};
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Answer, Gate, Network, Variable, answer};
use surmise_host::sequence::hmm::Hmm;
use surmise_host::{CompileOptions, ModelKind};
use surmise_testing::networks::{binary, variable};
use surmise_testing::{Json, data, read_json, repository};

use crate::cases::{
    Evidence, cases, exact_answers, header_of, leaves_and_roots, load, polytrees, program,
    reference_cases, sampled_cases,
};

const OVEN: &str = "examples/models/oven.bif";
/// 2e-4, in Q16.
const TOLERANCE: u32 = 13;

fn c_q16(name: &str, values: Vec<f64>) -> String {
    c_integers(name, values.into_iter().map(|value| (value * 65_536.0).round() as i32 as u32))
}

fn integer_program(
    name: &str,
    path: &Path,
    flags: &[&str],
    expected: &str,
    tolerance: u32,
) -> Program {
    let flags = [flags, &["--integer"]].concat();
    in_integers(program(&format!("integer-{name}"), path, &flags, expected), tolerance)
}

fn in_integers(program: Program, tolerance: u32) -> Program {
    program.flag("-DINTEGER").flag(format!("-DTOLERANCE={tolerance}u")).without_floats()
}

/// Runs the cases on every board, against their exact answers.
fn check(name: &str, path: &Path, flags: &[&str], cases: &[Evidence], asked: &[usize]) -> Results {
    let network = load(path);
    let expected = header_of(&network, cases, asked, &exact_answers(&network, cases), c_q16);
    integer_program(name, path, flags, &expected, TOLERANCE).run_everywhere()
}

fn all_of(network: &Network) -> Vec<usize> {
    (0..network.variables().len()).collect()
}

#[test]
fn the_check_for_float_helpers_sees_them() {
    for (name, statement) in
        [("product", "f *= f"), ("comparison", "n = f < 2.0f"), ("conversion", "f = n")]
    {
        let text =
            format!("volatile float f; volatile int n; void test_main(void) {{ {statement}; }}\n");
        let program = Program::new(&format!("float-{name}")).header("main.c", &text);
        let source = program.folder().join("main.c");
        let program = program.source(source);
        for board in [Board::M0, Board::Rv32].into_iter().filter(|board| board.is_selected()) {
            assert!(!symbols::float_helpers(board, &program.build(board)).is_empty(), "{name}");
        }
    }
}

#[test]
fn alarm_with_a_general_plan() {
    let path = data!("bn/alarm.bif");
    let (network, mut chosen) = (load(&path), Vec::new());
    let all = all_of(&network);
    for (first, step) in [(37, 1), (20, 20), (1, 5), (0, 2), (7, 1), (0, 1)] {
        let sensors: Vec<_> = (first..all.len()).step_by(step).collect();
        chosen.extend(cases(&network, &sensors, |p| p).take(2));
        chosen.extend(cases(&network, &sensors, |p| f64::from(p > 0.0)).take(2));
    }
    check("alarm", &path, &[], &chosen, &all)
        .record("alarm with a general integer plan. A query is from 0 to 37 readings, likely or not, a run and all marginals.")
        .at_most(Board::M0, "query: instructions", 95_000);
}

#[test]
fn alarm_with_a_plan_for_its_sensors() {
    let path = data!("bn/alarm.bif");
    let network = load(&path);
    let (childless, roots, flags) = leaves_and_roots(&network);
    let mut chosen = sampled_cases(&network, &childless);
    chosen.extend(cases(&network, &childless, |p| f64::from(p > 0.0)).take(12));
    check("alarm-sensors", &path, &[&flags[0], &flags[1]], &chosen, &roots)
        .record("alarm in integers, with its 11 childless variables `--observed`, and its 12 roots as the `--query`.")
        .at_most(Board::M0, "query: instructions", 55_000);
}

#[test]
fn random_polytrees_of_fifty_variables() {
    for (seed, (rows, network)) in (1..).zip(polytrees()) {
        let name = format!("polytree-{rows}-rows");
        let model = Program::new(&format!("integer-{name}-model"))
            .header("model.bif", &network.write("bif").unwrap());
        let mut chosen = sampled_cases(&network, &Vec::from_iter((seed % 5..50).step_by(5)));
        chosen.push(Vec::new());
        let path = model.folder().join("model.bif");
        let results = check(&name, &path, &["--method=polytree"], &chosen, &all_of(&network));
        results.at_most(Board::M0, "query: instructions", 250_000);
        if seed == 6 {
            results.record("A bushy random polytree of 50 variables with 2 or 3 states, in integers. A query is up to 10 readings, a run and all marginals.");
        }
    }
}

#[test]
fn other_plans_and_impossible_evidence() {
    for (model, flag) in [("alarm", "--incremental"), ("hailfinder", "--max-ram=5000")] {
        let path = data!("bn/{model}.bif");
        let network = load(&path);
        let cases =
            reference_cases(&network, &read_json(data!("bn/{model}.expected.json"))["cases"]);
        check(&format!("{model}-other"), &path, &[flag], &cases, &all_of(&network));
    }
    let models = read_json(data!("bn/edge/expected.json"));
    for model in models.items().iter().filter(|model| model["network"].text().contains("evidence"))
    {
        let file = model["network"].text();
        let path = data!("bn/edge/{file}");
        let network = load(&path);
        for method in ["junction", "polytree"] {
            let (name, flag) = (format!("{file}-{method}"), format!("--method={method}"));
            check(
                &name,
                &path,
                &[&flag],
                &reference_cases(&network, &model["cases"]),
                &all_of(&network),
            );
        }
    }
}

#[test]
fn a_polytree_with_gates() {
    let gated = |gate, name, parents: &[usize], numbers: &[f64]| Variable {
        gate,
        ..variable(name, 2, parents, numbers)
    };
    let network = surmise_testing::networks::network([
        binary("a", &[], &[0.1]),
        binary("b", &[], &[0.02]),
        gated(
            Gate::NoisyMax,
            "either",
            &[0, 1],
            &[1.0, 0.0, 0.2, 0.8, 1.0, 0.0, 0.4, 0.6, 0.99, 0.01],
        ),
        gated(Gate::Sigmoid, "alarm", &[2], &[0.0, 5.0, -3.0]),
    ]);
    let cases = [vec![], vec![(3, 1)], vec![(3, 1), (0, 0)]];
    let (all, mut options) = (all_of(&network), CompileOptions::default());
    (options.integer, options.method) = (true, Some("polytree".into()));
    let expected = header_of(&network, &cases, &all, &exact_answers(&network, &cases), c_q16);
    // No file holds both kinds of gate, so the image is made here.
    let program = Program::new("integer-gates");
    let stem = program.folder().join("model");
    network.compile(&options).unwrap().save(&stem).unwrap();
    let program = program.source("ffi-tests/c/bn_polytree.c").source(stem.with_extension("c"));
    in_integers(program.header("expected.h", &expected), TOLERANCE).run_everywhere();
}

#[test]
fn the_command_gives_the_chips_bits() {
    for (model, method) in [("hepar2", "auto"), ("asia", "cutset"), ("cancer", "polytree")] {
        let (path, random) = (data!("bn/{model}.bif"), &mut Random::new(2));
        let (network, flag) = (load(&path), format!("--method={method}"));
        let all = all_of(&network);
        let sensors: Vec<_> =
            all.iter().copied().filter(|&v| v == 1 || random.below(3) == 0).collect();
        let chosen = sampled_cases(&network, &sensors);
        let infer = |evidence: &Evidence| {
            let named = |variable: usize| &network.variables()[variable];
            let given = evidence
                .iter()
                .map(|&(v, s)| format!("--given={}={}", named(v).name, named(v).states[s]));
            let asked = network.names().iter().map(|name| format!("--query={name}"));
            let line = ["infer", path.to_str().unwrap(), "--json", "--device", "--integer", &flag]
                .map(str::to_owned);
            let json = surmise_cli::run(line.into_iter().chain(given).chain(asked)).unwrap();
            let marginal = |&variable: &usize| {
                let of = |state| json["marginals"][&named(variable).name][state].as_f64().unwrap();
                named(variable).states.iter().map(of).collect()
            };
            Some(Answer::new(
                json["log_evidence"].as_f64().unwrap(),
                all.iter().map(marginal).collect(),
            ))
        };
        let expected =
            header_of(&network, &chosen, &all, &Vec::from_iter(chosen.iter().map(infer)), c_q16);
        integer_program(&format!("{model}-bits"), &path, &[&flag], &expected, 0).run_everywhere();
    }
}

#[test]
fn raw_and_soft_readings_need_no_float() {
    for method in ["junction", "polytree"] {
        Program::new(&format!("integer-readings-{method}"))
            .source("ffi-tests/c/integer/readings.c")
            .flag(format!("-D{}", method.to_uppercase()))
            .model("oven", OVEN, &["--integer", "--method", method])
            .model("floats", OVEN, &["--method", method])
            .without_floats()
            .run_everywhere();
    }
}

#[test]
fn the_manuals_example_runs() {
    Program::new("integer-oven")
        .source("examples/integer/oven.c")
        .source("ffi-tests/c/integer/oven.c")
        .model("oven", OVEN, &["--integer"])
        .without_floats()
        .run_everywhere();
}

#[test]
fn the_float_calls_read_an_integer_image_but_not_the_reverse() {
    Program::new("integer-mixed")
        .source("ffi-tests/c/integer/mixed.c")
        .model("plan", OVEN, &[])
        .model("tree", OVEN, &["--method=polytree"])
        .model("integer_plan", OVEN, &["--integer"])
        .model("integer_tree", OVEN, &["--integer", "--method=polytree"])
        .run_everywhere();
}

#[test]
fn both_filters_need_no_float() {
    let (faults, drill) =
        (repository("examples/models/two-faults.xdsl"), repository("examples/models/drill.json"));
    let unrolled = Dynamic::find(&load(&faults)).unwrap().unroll(30).unwrap();
    let rung = |tick: usize| {
        answer::<f64>(&unrolled, &Vec::from_iter((0..=tick.min(9)).map(|tick| (3 * tick + 2, 1))))
            .unwrap()
    };
    let leaks = (0..10).chain([29]).map(|tick| rung(tick).marginals[3 * tick][1]);
    let mut header = c_q16("leaks", leaks.collect())
        + &c_q16("surprise", vec![rung(9).log_evidence - rung(8).log_evidence]);

    // The drill has zeros, and is followed in fine numbers. This one mixes, so it takes the quick way.
    let program = Program::new("integer-filters").header(
        "weather.json",
        r#"{"states": ["a", "b", "c"], "symbols": ["x", "y", "z"], "start": [0.5, 0.5, 1e-40],
            "transition": [[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]],
            "emission": [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.1, 0.8]]}"#,
    );
    let (weather, symbols) =
        (program.folder().join("weather.json"), [0, 0, 1, 0, 2, 0, 1, 1, 2, 2]);
    header += &c_integers("symbols", symbols.map(|symbol| symbol as u32));
    for (name, path) in [("drill", &drill), ("weather", &weather)] {
        let unrolled = surmise_testing::load::<Hmm>(path).unroll(symbols.len()).unwrap();
        let evidence: Vec<_> = (1..).step_by(2).zip(symbols).collect();
        let last = answer::<f64>(&unrolled, &evidence).unwrap();
        let numbers = [&last.marginals[2 * symbols.len() - 2][..], &[last.log_evidence]].concat();
        header += &c_q16(&format!("{name}_answers"), numbers);
    }
    program
        .source("ffi-tests/c/integer/filters.c")
        .model("faults", &faults, &["--integer"])
        .model("drill", &drill, &["--integer"])
        .model("weather", &weather, &["--integer"])
        .header("expected.h", &header)
        .without_floats()
        .run_everywhere()
        .record("A filter for two faults behind one alarm, with its snapshots, and one for HMMs of 3 states.");
}
