//! Continuous readings, two-slice networks and counting, through the C API.

use surmise::Random;
use surmise_ffi_tests::{Board, Program, c_floats, c_integers, run};
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Network, answer};
use surmise_host::{Model, ModelKind};
use surmise_testing::mill::{mill, mill_over_time};
use surmise_testing::networks::sticky_sensors;
use surmise_testing::{Folder, Value, repository};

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
        (program.folder().join("make_log"), program.folder().join("pump.json"));
    let mut compiler = Board::Host.tool("gcc");
    run(compiler
        .args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(&simulator)
        .arg(example.join("make_log.c")));
    let log = example.join("simulated_log.csv");
    assert!(
        run(&mut std::process::Command::new(simulator)) == std::fs::read_to_string(&log).unwrap()
    );

    let learned = surmise("learn {} --target wear,inlet -o {}", &[&log, &network]);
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

/// Rows of the mill's speed, torque, air and spindle. Many have a derived value at or beside a cut.
fn mill_rows() -> Vec<[f32; 4]> {
    let random = &mut Random::new(3);
    let row = |index: usize| {
        let mut near =
            |value: f32| [value.next_down(), value, value.next_up()][random.below(3) as usize];
        let (speed, air) = (600.0 + 57.3 * index as f32, 1.7 * index as f32 - 30.0);
        let mut row = [speed, near([35e3, 85e3, 25e4][index % 3] / speed), air, near(air + 8.6)];
        let odd = [f32::NAN, f32::INFINITY, -f32::INFINITY, 0.0, -1e-42, 3e38, -7.0];
        for _ in 0..random.below(3) {
            row[random.below(4) as usize] = odd[random.below(7) as usize];
        }
        row
    };
    (0..64).map(row).collect()
}

/// Those rows' bits, states and far readings, by the processor's own arithmetic.
fn mill_readings() -> String {
    let cuts: [&[f32]; 6] = [&[1500.0], &[40.0], &[25.0], &[45.0], &[35e3, 85e3], &[8.6, 30.0]];
    let ranges = [(0, 500.0, 4e3), (1, -10.0, 120.0), (2, -20.0, 60.0), (4, -2e4, 25e4)];
    let (mut states, mut fars) = (Vec::new(), Vec::new());
    for [speed, torque, air, spindle] in mill_rows() {
        states.push(u32::MAX);
        fars.push(0);
        for (index, value) in
            [speed, torque, air, spindle, speed * torque, spindle - air].into_iter().enumerate()
        {
            let state = cuts[index].iter().filter(|&&cut| value >= cut).count() as u32;
            states.push(if value.is_nan() { u32::MAX } else { state });
            let is_far = |&(own, low, high): &(usize, f32, f32)| {
                own == index && (value < low || value > high)
            };
            fars.push(ranges.iter().any(is_far).into());
        }
    }
    c_integers("value_bits", mill_rows().concat().into_iter().map(f32::to_bits))
        + &c_integers("states", states)
        + &c_integers("fars", fars)
}

#[test]
fn derived_and_far_readings_have_the_hosts_bits() {
    let log = mill_rows()
        .iter()
        .map(|row| row.map(|value| format!("{value:e}")).join(",") + "\n")
        .collect::<String>();
    let folder = Folder::of("log.csv", format!("speed,torque,air,spindle\n{log}"));
    folder.with("tree.bif", mill()).with("polytree.bif", mill());
    folder.with("filter.bif", mill_over_time(false));
    let kinds = ["tree", "polytree", "filter"];
    for (kind, is_integer) in kinds.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let form = if is_integer { "integer" } else { "device" };
        let method = (kind == "polytree").then_some("--method=polytree");
        let flags = &Vec::from_iter(method.into_iter().chain(is_integer.then_some("--integer")));
        let line = format!("infer @{kind}.bif --cases @log.csv --{form} {}", method.unwrap_or(""));
        let report = folder.run(line.trim_end());
        let bits = |name: &str, pointer: &str| {
            let of = |case: &Value| match case.pointer(pointer).unwrap().as_f64().unwrap() {
                number if is_integer => (number * 65_536.0) as i32 as u32,
                number => (number as f32).to_bits(),
            };
            c_integers(name, report["cases"].as_array().unwrap().iter().map(of))
        };
        let answers = bits("highs", "/marginals/strain/high") + &bits("logs", "/log_evidence");
        let program = Program::new(&format!("derived-{kind}-{form}"))
            .source("ffi-tests/c/monitor_derived.c")
            .flag(format!("-D{}", kind.to_uppercase()))
            .flag(format!("-D{}", form.to_uppercase()))
            .model("mill", folder.path(&format!("{kind}.bif")), flags)
            .header("expected.h", &(mill_readings() + &answers));
        let results = if is_integer { program.without_floats() } else { program }.run_everywhere();
        if (kind, is_integer) == ("tree", true) {
            results.record(
                "The mill in integers: four sensors, two derived readings and four ranges.",
            );
        }
    }
}

#[test]
fn standalone_c_derives_the_same_readings() {
    let random = &mut Random::new(5);
    let mut draw = || {
        let fraction =
            [random.bits(), random.bits() << random.below(23), !0, 0][random.below(4) as usize];
        let field = [random.below(256), 110 + random.below(36), random.below(3), 58, 191, 255]
            [random.below(6) as usize];
        f32::from_bits(random.bits() << 31 | field << 23 | fraction & 0x7f_ffff)
    };
    let sums = (0..8_000).map(|_| (draw(), draw())).flat_map(|(a, b)| [a, b, a * b, a - b]);
    let sums = c_integers(
        "sums",
        sums.map(|value| if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }),
    );
    let folder = Folder::of("time.bif", mill_over_time(false));
    for (name, model) in [("network", "mill.bif"), ("monitor", "@time.bif --integer")] {
        let program = Program::new(&format!("derived-standalone-{name}"));
        let stem = program.folder().join("mill");
        folder.run(&format!("compile {model} --standalone -o {}", stem.display()));
        let program = if name == "monitor" { program.without_floats() } else { program };
        program
            .source("ffi-tests/c/standalone/derived.c")
            .header("expected.h", &(mill_readings() + &sums))
            .run_everywhere();
    }
}

#[test]
fn sensors_that_are_always_read_leave_the_belief() {
    let (model, random) = (sticky_sensors(8), &mut Random::new(2));
    let states = Vec::from_iter((0..12 * 8).map(|_| random.below(4)));
    let unrolled = model.unroll(17).unwrap();
    let fault = |read: usize, tick: usize| {
        let reading = |at: usize| (at / 8 * 9 + at % 8 + 1, states[at] as usize);
        answer::<f64>(&unrolled, &Vec::from_iter((0..8 * read).map(reading))).unwrap().marginals
            [9 * tick][1]
    };
    let faults = (0..12).map(|tick| fault(tick + 1, tick)).chain([fault(12, 16)]);
    let expected = c_integers("states", states.iter().copied()) + &c_floats("faults", faults);
    let program =
        Program::new("monitor-pruned").header("sticky.bif", &model.both.write("bif").unwrap());
    let (path, flags) = (
        program.folder().join("sticky.bif"),
        ["--observed=s1,s2,s3,s4,s5,s6,s7,s8", "--query=fault"],
    );
    let results = program
        .source("ffi-tests/c/monitor_pruned.c")
        .model("sticky", &path, &flags)
        .model("alone", &path, &[flags[0], flags[1], "--standalone"])
        .header("expected.h", &expected)
        .run_everywhere();
    results
        .record("A fault and eight `--observed` sensors of four states, each of which depends on its last reading.")
        .at_most(Board::M4F, "RAM bytes", 2_048)
        .at_most(Board::M4F, "tick: instructions", 40_000);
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
