//! `surmise.hpp`, and the dialogue manager that is built on it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::process::Command;

use surmise_ffi_tests::{Board, Program, run};
use surmise_testing::repository;

/// Action `a` pays if the switch is in state `a`.
const SWITCH: &str = "discount: 0.5
values: reward
states: 2
actions: 2
observations: 2
T: * identity
O: * 0.8 0.2 0.2 0.8
R: 0 : 0 : * : * 1
R: 1 : 1 : * : * 1
";

#[test]
fn memory_results_and_callbacks_work_on_every_board() {
    let folder = tempfile::tempdir().unwrap();
    let [leak, switch] = ["leak.csv", "switch.pomdp"].map(|name| folder.path().join(name));
    fs::write(&leak, "cause,effect,probability\n,fault,0.1\n,sign,0.11111111\nfault,sign,1\n")
        .unwrap();
    fs::write(&switch, SWITCH).unwrap();
    Program::new("wrapper")
        .model("fan", "examples/healthy/fan.json", &[])
        .model("leak", leak, &[])
        .model("switch", switch, &[])
        .source("ffi-tests/c/wrapper/basics.cpp")
        .model("burglar", "examples/models/burglar.bif", &[])
        .model("seal", "examples/models/seal-check.net", &[])
        .model("tree", "examples/models/burglar.bif", &["--method=polytree"])
        .model("wear", "ffi-tests/c/device/filter_rare_hazard.bif", &[])
        .model("battery", "examples/models/battery.csv", &["--discount=0.95"])
        .run_everywhere();
}

#[test]
fn the_classes_for_networks_work_on_every_board() {
    Program::new("wrapper-networks")
        .source("ffi-tests/c/wrapper/networks.cpp")
        .model("oven", "examples/models/oven.bif", &[])
        .model("faults", "examples/models/two-faults.xdsl", &[])
        .run_everywhere();
}

#[test]
fn the_classes_for_planning_work_on_every_board() {
    Program::new("wrapper-planning")
        .source("ffi-tests/c/wrapper/planning.cpp")
        .model("tiger", "examples/models/tiger.pomdp", &[])
        .model("machine", "examples/models/tiger.pomdp", &["--method=controller"])
        .run_everywhere();
}

#[test]
fn the_classes_for_sequences_work_on_every_board() {
    let program = Program::new("wrapper-sequences");
    let paths = [repository("examples/models/requests.csv"), program.folder().join("topics.json")];
    let [requests, topics] = paths.each_ref().map(|path| path.to_str().unwrap());
    surmise_cli::run(["classify", requests, "-o", topics]).unwrap();
    program
        .source("ffi-tests/c/wrapper/sequences.cpp")
        .model("lift", "examples/models/lift.pcfg", &["--max-ram=4096"])
        .model("topics", topics, &[])
        .run_everywhere();
}

#[test]
fn the_wrapper_makes_every_call_of_the_header() {
    let header = fs::read_to_string(repository("include/surmise.h")).unwrap();
    let declarations = header.lines().filter(|line| line.starts_with(char::is_lowercase));
    let calls = declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let calls: Vec<_> = calls.filter(|name| name.starts_with("surmise_")).collect();
    assert!(calls.len() > 300);

    let expanded = run(Command::new("g++").arg("-E").arg(repository("include/surmise.hpp")));
    let wrapper = expanded.split_once("namespace surmise").unwrap().1;
    let words: HashSet<_> = wrapper.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    assert_eq!(Vec::from_iter(calls.into_iter().filter(|call| !words.contains(call))), [""; 0]);
}

#[test]
fn the_classes_that_infer_in_integers_link_no_float_helper() {
    Program::new("wrapper-integer-networks")
        .source("ffi-tests/c/wrapper/integer_networks.cpp")
        .model("plan", "examples/models/oven.bif", &["--integer"])
        .model("tree", "examples/models/oven.bif", &["--integer", "--method=polytree"])
        .model("faults", "examples/models/two-faults.xdsl", &["--integer"])
        .without_floats()
        .run_everywhere();
}

#[test]
fn the_classes_that_plan_and_learn_in_integers_link_no_float_helper() {
    Program::new("wrapper-integer-planning")
        .model("average", "examples/models/press.csv", &["--average", "--policy-only"])
        .source("ffi-tests/c/wrapper/integer_planning.cpp")
        .model("actions", "examples/models/battery.csv", &["--discount=0.95", "--actions-only"])
        .model("battery", "examples/models/battery.csv", &["--discount=0.95", "--integer"])
        .without_floats()
        .run_everywhere();
}

#[test]
fn the_dialogue_manager_finds_callers_their_trains() {
    let program = Program::new("dialogue")
        .flag(format!("-I{}", repository("examples/dialogue").display()))
        .model("request", "examples/dialogue/request.bif", &[])
        .model("utterance", "examples/dialogue/utterance.bif", &[]);
    let folder = program.folder().to_owned();
    let [log, policy] = ["calls.csv", "policy"].map(|name| folder.join(name).display().to_string());
    let state = "--state=greeted,ac,ap,dc,dd,dh,confirmed";
    surmise_cli::run(["simulate-calls", "-o", &log]).unwrap();
    surmise_cli::run(["dialogue", &log, state, "--discount=0.95", "-o", &policy]).unwrap();
    program
        .source(folder.join("policy.c"))
        .source("examples/dialogue/words.cpp")
        .source("examples/dialogue/manager.cpp")
        .source("ffi-tests/c/dialogue.cpp")
        .run_everywhere()
        .record("The dialogue example's manager: two small networks and a learned policy.");

    let (binary, typed) = (folder.join("dialogue"), folder.join("typed.txt"));
    run(Command::new("g++")
        .args("-std=c++17 -Wall -Wextra -Wpedantic -Werror -I".split(' '))
        .args([repository("include"), "-I".into(), folder.clone()])
        .args(["request.c", "utterance.c", "policy.c"].map(|name| folder.join(name)))
        .args(
            ["words", "manager", "main"]
                .map(|name| repository(&format!("examples/dialogue/{name}.cpp"))),
        )
        .args([Board::Host.library(), "-o".as_ref(), &binary]));
    fs::write(&typed, "Washington to Baltimore, Tuesday at 5 in the morning\nyes\n").unwrap();
    let said = run(Command::new(binary).stdin(File::open(typed).unwrap()));
    assert!(said.contains("leaves at 5:15 am, arriving at 5:55 am"), "{said}");
}
