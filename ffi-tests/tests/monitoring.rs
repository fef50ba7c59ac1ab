//! Continuous readings, two-slice networks and counting, through the C API.

use surmise_ffi_tests::{Board, Program, c_floats, c_integers, run};
use surmise_host::Model;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Network, answer};
use surmise_testing::repository;

fn surmise(line: &str, paths: &[&std::path::Path]) -> surmise_testing::Value {
    let mut paths = paths.iter();
    let words = line
        .split(' ')
        .map(|word| if word == "{}" { paths.next().unwrap().as_os_str() } else { word.as_ref() });
    surmise_cli::run(words).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_tutorial_runs_from_the_log_to_the_boards() {
    let (program, example) = (Program::new("monitor-pump"), repository("examples/monitor"));
    let (simulator, network) =
        (program.folder().join("make_log"), program.folder().join("pump.bif"));
    let mut compiler = Board::Host.tool("gcc");
    run(compiler
        .args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(&simulator)
        .arg(example.join("make_log.c")));
    let log = example.join("simulated_log.csv");
    assert!(
        run(&mut std::process::Command::new(simulator)) == std::fs::read_to_string(&log).unwrap()
    );

    let learned = surmise(
        "learn {} --run run --time tick --bins 4 --target wear,inlet -o {}",
        &[&log, &network],
    );
    assert!(learned["accuracy"].as_f64().unwrap() > 0.85, "{learned}");
    let results = program
        .model("pump", &network, &[])
        .source("examples/monitor/monitor.c")
        .source("ffi-tests/c/monitor_pump.c")
        .flag(format!("-I{}", example.display()))
        .run_everywhere();
    results
        .record("The tutorial's pump monitor: the worst of 600 ticks, with a fifth of the readings missing.")
        .at_most(Board::M4F, "tick: instructions", 100_000)
        .at_most(Board::M4F, "tick with no readings: instructions", 100_000);
    let figure = |name| results.figure(Board::M4F, name).unwrap_or(0);
    assert!(figure("RAM bytes") + figure("tick: stack bytes") <= 4_096);
}

#[test]
fn two_faults_are_filtered_as_in_the_unrolled_network() {
    let path = repository("examples/models/two-faults.xdsl");
    let dynamic = Dynamic::find(Model::load(&path).unwrap().get().unwrap()).unwrap();
    let unrolled = dynamic.unroll(30).unwrap();
    let leak = |tick: usize| {
        let alarms: Vec<_> = (0..=tick.min(9)).map(|tick| (3 * tick + 2, 1)).collect();
        answer::<f64>(&unrolled, &alarms).unwrap().marginals[3 * tick][1]
    };
    Program::new("monitor-filter")
        .source("ffi-tests/c/monitor_filter.c")
        .model("faults", &path, &[])
        .header("expected.h", &c_floats("filtered", (0..10).chain([29]).map(leak)))
        .run_everywhere();
}

#[test]
fn host_and_boards_bin_alike() {
    let program = Program::new("readings")
        .header("oven.csv", "door,heat\nopen,-3\nshut,0.05\nshut,70\nopen,1e9\n");
    let (cases, network) = (program.folder().join("oven.csv"), program.folder().join("oven.bif"));
    surmise(
        "learn {} --cuts heat=-40,0,0.1,71.3,16777216 --unit heat=°C -o {}",
        &[&cases, &network],
    );
    let model = Model::load(&network).unwrap();
    let (heat, cuts) =
        (&model.get::<Network>().unwrap().variables()[1], [-40.0f32, 0.0, 0.1, 71.3, 16_777_216.0]);
    let near = cuts.into_iter().flat_map(|cut| [cut.next_down(), cut, cut.next_up()]);
    let values: Vec<_> =
        near.chain([-0.0, f32::MIN, f32::MAX, f32::NEG_INFINITY, f32::INFINITY]).collect();
    let states = values.iter().map(|&value| {
        let state = heat.state(&value.to_string()).unwrap();
        assert_eq!(state, cuts.iter().filter(|&&cut| value >= cut).count());
        state as u32
    });
    let header = c_integers("value_bits", values.iter().map(|value| value.to_bits()))
        + &c_integers("states", states);
    Program::new("readings-polytree")
        .source("ffi-tests/c/monitor_readings.c")
        .flag("-DPOLYTREE")
        .model("oven", &network, &["--method=polytree"])
        .header("expected.h", &header)
        .run_everywhere();
    program
        .source("ffi-tests/c/monitor_readings.c")
        .model("oven", &network, &[])
        .header("expected.h", &header)
        .run_everywhere()
        .record(
            "A reading among five cut points, with a junction tree, and a grid of two readings.",
        );
}

#[test]
fn a_deployed_network_adapts() {
    let declare = |name| format!("variable {name} {{ type discrete [2] {{ off, on }}; }}\n");
    let define = |family| format!("probability ( {family} ) {{ default 0.5, 0.5; }}\n");
    let text = ["A", "B", "C", "D"].map(declare).concat()
        + &["A", "B | A", "C | A", "D | B, C"].map(define).concat();
    let program =
        Program::new("counts").header("diamond.bif", &format!("network diamond {{}}\n{text}"));
    let path = program.folder().join("diamond.bif");
    program
        .source("ffi-tests/c/counts.c")
        .model("diamond", path, &["--method=adaptive"])
        .run_everywhere()
        .record("Counting on a network of four variables, with its junction tree and snapshots.");
}
