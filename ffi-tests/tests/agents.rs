//! Agents, planners and snapshots through the C API.

use std::process::Command;

use surmise::agents::{Agent, QLearning, QSettings};
use surmise::snapshot::Store;
use surmise::{ALL_ACTIONS, Progress};
use surmise_ffi_tests::{Board, Program, c_floats, c_integers, run};
use surmise_testing::{read_image, repository};

fn program(name: &str, file: &str) -> Program {
    Program::new(name).source(format!("ffi-tests/c/agents/{file}.c"))
}

#[test]
fn q_learning_is_small_and_quick() {
    program("agent-q", "q")
        .run_everywhere()
        .at_most(Board::M4F, "act and observe: instructions", 240)
        .at_most(Board::M4F, "library code bytes", 2048)
        .record("Q-learning with 16 states and 4 actions: init, act and observe.");
}

#[test]
fn q_learning_in_integers_is_quick_with_no_fpu() {
    program("agent-q-integer", "integer_q")
        .without_floats()
        .run_everywhere()
        .at_most(Board::M0, "act and observe: instructions", 350)
        .record("Q-learning in integers with 16 states and 4 actions: init, act and observe.");
}

#[test]
fn sparse_sampling_adds_little_to_a_call_of_the_simulator() {
    program("lookahead-speed", "sparse_speed")
        .run_everywhere()
        .at_most(Board::M4F, "the default tree with 4 actions: instructions", 130)
        .at_most(Board::M4F, "the worst of the other trees: instructions", 130)
        .record(
            "Sparse sampling: a whole decision's instructions over its calls of a trivial simulator, which is included. \
             The other trees have 2 to 8 actions, depths of 2 to 4, widths of 3 to 100 and states of 1 to 64 bytes.",
        );
}

#[test]
fn a_tick_of_a_counting_agent_follows_its_budget() {
    for (name, flag, agent) in
        [("agent-e3", "-UMODEL", "E³"), ("agent-model", "-DMODEL", "MBIE-EB")]
    {
        let results = program(name, "counting").flag(flag).run_everywhere();
        // Planning that overran its budget would make the small budget's units the dearer by far.
        if let Some(larger) =
            results.figure(Board::M4F, "a unit of four times that budget: instructions")
        {
            results.at_most(Board::M4F, "a unit of the least budget: instructions", 3 * larger / 2);
        }
        results.record(&format!(
            "{agent} with 16 states, 4 actions and 2 successors. A call's figures are for four times the least budget."
        ));
    }
}

#[test]
fn the_other_agents_and_planners_run_on_every_board() {
    for (name, file, description) in [
        (
            "agent-phased",
            "phased",
            "Phased Q-learning with 16 states and 4 actions, the simulator included.",
        ),
        (
            "agent-linear",
            "linear",
            "SARSA(λ) with 8 tilings, 72 features, 2 actions and 64 traces.",
        ),
        (
            "lookahead-sparse",
            "sparse",
            "Sparse sampling to depth 3 with 4 actions, a small simulator included.",
        ),
        (
            "lookahead-uct",
            "uct",
            "UCT to depth 8 with 4 actions and 64 nodes, a small simulator included.",
        ),
    ] {
        program(name, file).run_everywhere().record(description);
    }
}

#[test]
fn every_agent_takes_the_controllers_orders() {
    program("agent-controls", "controls").run_everywhere();
}

#[test]
fn so_does_the_agent_in_integers() {
    program("agent-integer-controls", "integer_controls")
        .model("battery", "examples/models/battery.csv", &["--discount=0.95", "--integer"])
        .without_floats()
        .run_everywhere();
}

#[test]
fn boards_go_on_from_the_hosts_snapshot_with_the_same_bits() {
    let (mut memory, mut chunk, mut slots) = ([0; 67], [0; 16], [[0; 632]; 2]);
    let mut agent = QLearning::new(&QSettings::new(16, 4, 0.95), &mut memory).unwrap();
    let mut header = String::new();
    for step in 0..900 {
        let action = agent.act(step % 16, ALL_ACTIONS).unwrap().action;
        agent
            .observe(step % 16, action, (step % 7) as f32, (step + action) % 16, ALL_ACTIONS)
            .unwrap();
        if step % 300 == 299 {
            let mut store = Store::new(slots, 0, &mut chunk).unwrap();
            while store.save(&agent).unwrap() == Progress::Pending {}
            slots = store.into_medium();
        }
        if step == 299 || step == 899 {
            let words = slots[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            header += &c_integers(&format!("after_{}", step + 1), words);
        }
    }
    program("store", "store")
        .header("expected.h", &header)
        .run_everywhere()
        .record("Saving and loading a Q-learner of 16 states and 4 actions; the code includes the learner's.");
}

#[test]
fn the_examples_in_integers_reach_their_goals() {
    let folder = tempfile::tempdir().unwrap();
    let (model, stem) = (repository("examples/models/battery.csv"), folder.path().join("battery"));
    let [model, output] = [&model, &stem].map(|path| path.to_str().unwrap());
    surmise_cli::run(["compile", model, "-o", output, "--discount=0.95", "--integer"]).unwrap();
    for (name, expected) in [
        ("q_learning_integer", "cold: heat\nmild: wait\nwarm: wait\n"),
        ("value_iteration_integer", "full: action 0, worth 46.69\nlow: action 2, worth 44.35\n"),
    ] {
        let binary = folder.path().join(name);
        run(Command::new("gcc")
            .args("-std=c99 -Wall -Wextra -Werror -I".split(' '))
            .args([repository("include"), repository(&format!("examples/agents/{name}.c"))])
            .args(["-I".as_ref(), folder.path(), &stem.with_extension("c")])
            .args([Board::Host.library(), "-o".as_ref(), &binary]));
        let output = run(&mut Command::new(binary));
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn boards_start_from_what_train_wrote() {
    let model = repository("examples/models/battery.csv");
    let program =
        program("agent-trained", "trained").model("battery", &model, &["--discount=0.95"]);
    let path = program.folder().join("snapshot.bin");
    let [model, path] = [&model, &path].map(|path| path.to_str().unwrap());
    let id = surmise_cli::run(["info", program.folder().join("battery.smi").to_str().unwrap()]);
    let (tag, mut header) = (format!("--tag={}", id.unwrap()["interface_id"]), String::new());
    for (name, flags) in [
        ("q", &["--agent=q", "--episode-steps=20", "--random-actions=0.5"][..]),
        ("q_integer", &["--agent=q", "--episode-steps=20", "--random-actions=0.5", "--integer"]),
        ("model", &["--agent=optimistic"]),
        ("e3", &["--agent=e3"]),
        ("phased", &["--agent=phased"]),
    ] {
        let train =
            ["train", model, "--discount=0.95", "--runs=1", "--steps=20000", &tag, "-o", path];
        surmise_cli::run(train.iter().chain(flags)).unwrap();
        let shown = surmise_cli::run(["info", path, "--model", model]).unwrap();
        header += &c_integers(&format!("{name}_snapshot"), read_image(path));
        // Phased Q-learning keeps no visits.
        if let Some(visits) = shown["visits"]["low"]["charge"].as_u64() {
            header += &c_integers(&format!("{name}_visits"), [visits as u32]);
        }
        header += &c_floats(&format!("{name}_value"), shown["values"]["low"].as_f64());
    }
    program.header("expected.h", &header).run_everywhere();
}
