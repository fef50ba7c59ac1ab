//! Firmware looks a state up by the number that the file gave it.

use surmise::mdp::{MdpView, Solver};
use surmise::{Error, Progress};
use surmise_testing::{Folder, assert_near, data};

use crate::{image, policy};

/// States 9, 2 and `idle`, and actions 3 and 1. The best cycle earns 4, 1 and 1.
const GAPS: &str = "state,action,next_state,probability,reward
9,3,idle,1,4\n9,1,9,1,1\nidle,1,2,1,1\n2,1,2,1,0\n2,3,9,1,1\n";

#[test]
fn taxis_reachable_states_keep_their_numbers() {
    let whole = std::fs::read_to_string(data!("mdp/taxi.csv")).unwrap();
    let folder = Folder::default();
    let solved = folder.with("whole.csv", &whole).run("solve @whole.csv --discount 0.95");
    // No passenger waits at their own destination, except once they have been set down.
    let is_reachable = |state: u32| (state / 4) % 5 != state % 4;
    let state_of = |row: &str| row.split(',').next().unwrap().parse().ok();
    let mut rows: Vec<_> =
        whole.lines().filter(|row| state_of(row).is_none_or(is_reachable)).collect();
    rows[1..].reverse();
    folder.with("part.csv", rows.join("\n"));
    folder.run("compile @part.csv --discount 0.95 --policy-only -o @part");

    let policy = policy(&folder, "part.smi");
    for state in (0..500).filter(|&state| is_reachable(state)) {
        let value = &solved["values"][state.to_string()];
        assert_near(policy.value(state).unwrap(), value, 1e-5, "the value");
    }
    assert_eq!(policy.action(20), Err(Error::NoAction));
}

#[test]
fn words_come_after_the_highest_number() {
    let folder = Folder::of("m.csv", GAPS);
    folder.run("compile @m.csv --horizon 1 --policy-only -o @m");
    let header = folder.read("m.h");
    let macros: Vec<_> = header.lines().filter(|line| line.contains("M_STATE")).collect();
    let wanted =
        ["COUNT 11", "2 2", "9 9", "IDLE 10"].map(|rest| format!("#define M_STATE_{rest}"));
    assert_eq!(macros, wanted);

    let policy = policy(&folder, "m.smi");
    let actions = [2, 9, 10, 0].map(|state| policy.action(state));
    assert_eq!(actions, [Ok(3), Ok(3), Ok(1), Err(Error::NoAction)]);
    assert_eq!(policy.action_at(1, 9), Ok(3));
}

#[test]
fn unused_numbers_do_not_spoil_the_average_on_the_device() {
    let folder = Folder::of("m.csv", GAPS);
    folder.run("compile @m.csv --average -o @m");
    let model = MdpView::from_image(image(&folder, "m.smi")).unwrap();
    let mut memory = vec![0; Solver::<f32>::memory_words(11)];
    let mut solver = Solver::average(model, &mut memory).unwrap();
    while solver.run(1000).unwrap() == Progress::Pending {}
    assert_near(solver.gain().unwrap(), 2.0, 1e-4, "the gain");
    assert_eq!([2, 9, 10].map(|state| solver.action(state)), [Ok(3), Ok(3), Ok(1)]);
}

#[test]
fn a_dialogues_states_and_actions_keep_their_numbers() {
    let log = "dialogue,turn,slots,action,reward\n1,1,5,7,0\n1,2,2,4,1\n2,1,5,4,-1\n";
    let folder = Folder::of("log.csv", log);
    folder.run("dialogue @log.csv --state slots --discount 0.9 --min-count 1 -o @d");
    let policy = policy(&folder, "d.smi");
    assert_eq!([5, 2, 0].map(|state| policy.action(state)), [Ok(7), Ok(4), Err(Error::NoAction)]);
}

#[test]
fn serial_numbers_are_refused_until_they_are_renumbered() {
    let folder = Folder::of("m.csv", GAPS.replace('9', "18446744073709551615"));
    let compile = "compile @m.csv --discount 0.9 -o @m";
    folder.refuses(compile, &["state 18446744073709551615", "--renumber"]);
    folder.run(&format!("{compile} --renumber"));
    assert!(folder.read("m.h").contains("#define M_STATE_18446744073709551615 1\n"));
}
