//! Healthy monitors on the boards, with the library and without.

use surmise_ffi_tests::{Board, Program, avr, c_integers, run};
use surmise_host::ModelKind;
use surmise_host::healthy::Healthy;
use surmise_testing::sensor_logs::{SensorLog, normal};
use surmise_testing::{Folder, repository};

use crate::code::{Code, STRICT};
use crate::options;

/// Eight sensors with all the parents that they can have, so no model of that size costs more. The
/// log then has dropouts, a dead sensor, a bias and far readings.
fn plant() -> (Healthy, SensorLog) {
    let random = &mut surmise::Random::new(1);
    let mut log = SensorLog::of((0..1_400).map(|row| {
        let common = normal(random) + (f64::from(row) / 9.0).sin();
        (0..8).map(|sensor| f64::from(10 * sensor) + common + 0.4 * normal(random)).collect()
    }));
    let model = log.learn(1_000).0;
    assert_eq!([&model.facts()["arcs_within"], &model.facts()["arcs_across"]], [13, 13]);
    let dropped = log.with_dropouts(0.2);
    for (column, dropped) in log.columns.iter_mut().zip(&dropped.columns) {
        column[1_050..].copy_from_slice(&dropped[1_050..]);
    }
    log.columns[1][1_100..1_160].fill(f32::NAN);
    log.columns[4][1_120..1_140].iter_mut().for_each(|reading| *reading += 5.0);
    log.columns[2][1_200..1_203].copy_from_slice(&[f32::INFINITY, -3e38, 900.0]);
    log.columns[7][1_010] = 1e9;
    (model, log)
}

/// A `log.h` for these rows, with what `infer --device` makes of them.
fn expectations(model: &Healthy, log: &SensorLog, rows: &[usize]) -> (String, Vec<u32>) {
    let folder = Folder::of("model.json", model.write("json").unwrap());
    let answer = folder
        .with("log.csv", log.csv(rows.iter().copied()))
        .run("infer @model.json --cases @log.csv --device");
    let cases = answer["cases"].as_array().unwrap();
    let steps = [0].into_iter().chain(rows.windows(2).map(|pair| (pair[1] - pair[0]) as u32));
    let scores = cases.iter().map(|case| (case["score"].as_f64().unwrap() as f32).to_bits());
    let culprits = cases.iter().map(|case| case["blamed"][0].as_str());
    let culprits =
        culprits.map(|name| name.map_or(8, |name| model.names.get(name).unwrap() as u32));
    let culprits = Vec::from_iter(culprits);
    let header = c_integers("steps", steps)
        + &c_integers("reading_bits", rows.iter().flat_map(|&row| log.row(row)).map(f32::to_bits))
        + &c_integers("score_bits", scores)
        + &c_integers("culprits", culprits.iter().copied());
    (header, culprits)
}

#[test]
fn a_healthy_monitor_gives_the_commands_bits_with_the_library_and_without() {
    let (model, log) = plant();
    let rows = Vec::from_iter((1_000..1_145).chain(1_149..1_300).chain(1_350..1_400));
    let (mut header, culprits) = expectations(&model, &log, &rows);
    assert!([2, 4, 7, 8].iter().all(|culprit| culprits.contains(culprit)));
    let code = Code::new(&model, &options(false));
    let conditions = ["__ARM_ARCH == 6", "__ARM_ARCH == 7", "__riscv"];
    for (board, condition) in [Board::M0, Board::M4F, Board::Rv32].into_iter().zip(conditions) {
        let bytes = code.flash_bytes(board);
        header += &format!("#if {condition}\n#define FLASH_BYTES {bytes}\n#endif\n");
    }
    let replay = |name: &str, flags: &[&str]| {
        let program = Program::new(name).header("model.json", &model.write("json").unwrap());
        let path = program.folder().join("model.json");
        let program = program.model("model", path, flags).header("log.h", &header);
        program.source("ffi-tests/c/healthy/replay.c")
    };
    let about = "A healthy monitor of eight sensors with every parent that they can have";
    let library = replay("healthy", &[]).run_everywhere();
    library.record(&format!("{about}. The worst of {} ticks.", rows.len()));
    let standalone = replay("standalone-healthy", &["--standalone"]).run_everywhere();
    standalone
        .record(&format!("{about}, as standalone C. The worst of {} ticks.", rows.len()))
        .at_most(Board::M4F, "flash bytes", code.number("flash_bytes").min(3_000));
    let digests = [library, standalone].map(|results| {
        let blaming = results.figure(Board::M4F, "every sensor's blame: instructions");
        results.at_most(Board::M4F, "tick: instructions", 1_500 - blaming.unwrap_or(0));
        let output = Board::ALL.iter().find_map(|&board| results.output(board)).unwrap();
        output.split_once("passed with digest ").unwrap().1.to_owned()
    });
    assert_eq!(digests[0], digests[1]);

    // GCC's own dialect would fuse multiplications and additions, if the code let it.
    let mut compiler = Board::M4F.tool("gcc");
    compiler.args(Board::M4F.compiler_flags()).args(STRICT.split(' ')).current_dir(code.path());
    assert!(!run(compiler.args(["-O2", "-S", "model.c", "-o", "-"])).contains("vfm"));
    code.shell(&format!("g++ -x c++ {STRICT} -c model.c"));
}

#[test]
fn the_manuals_fan_runs_from_its_log_to_the_boards() {
    let (folder, example) = (Folder::default(), repository("examples/healthy"));
    let mut compiler = Board::Host.tool("gcc");
    compiler.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-o"]).arg(folder.path("make_log"));
    run(compiler.arg(example.join("make_log.c")));
    for (name, arguments) in [("fan.csv", &[][..]), ("fan-later.csv", &["later"])] {
        let log = run(std::process::Command::new(folder.path("make_log")).args(arguments));
        assert!(log == std::fs::read_to_string(example.join(name)).unwrap());
        folder.with(name, log);
    }
    folder.run("learn @fan.csv --healthy -o @fan.json");
    assert!(folder.read("fan.json") == std::fs::read_to_string(example.join("fan.json")).unwrap());
    Program::new("healthy-fan")
        .model("fan", folder.path("fan.json"), &[])
        .source("examples/healthy/watch.c")
        .source("ffi-tests/c/healthy/fan.c")
        .flag(format!("-I{}", example.display()))
        .run_everywhere();
}

#[test]
fn a_healthy_monitor_runs_on_an_avr() {
    let (model, log) = plant();
    let (header, culprits) = expectations(&model, &log, &Vec::from_iter(1_112..1_136));
    assert!(culprits.contains(&4) && culprits.contains(&8));
    let code = Code::new(&model, &options(false));
    std::fs::write(code.path().join("log.h"), header).unwrap();
    let printed = avr::run_sketch(&repository("ffi-tests/c/healthy/avr.cpp"), code.path(), &[]);
    assert_eq!(Vec::from_iter(printed.lines().map(|line| line.parse::<u32>().unwrap())), culprits);
}
