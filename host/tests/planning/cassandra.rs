//! Cassandra's format.

use surmise_host::mdp::Mdp;
use surmise_host::pomdp::Pomdp;
use surmise_testing::parse;

const HEAD: &str = "discount: 0.9\nstates: a b c\nactions: go\nobservations: x y\n";
const BODY: &str = "T: go identity\nO: * uniform\n";

fn pomdp(text: &str) -> Pomdp {
    parse("m.pomdp", text).unwrap()
}

#[test]
fn every_form_of_start() {
    for (start, expected) in [
        ("", [1.0 / 3.0; 3]),
        ("start: uniform", [1.0 / 3.0; 3]),
        ("start: b", [0.0, 1.0, 0.0]),
        ("start: 2", [0.0, 0.0, 1.0]),
        ("start:\n.25 0 7.5e-1", [0.25, 0.0, 0.75]),
        ("start: 1 0 0", [1.0, 0.0, 0.0]),
        ("start include: a 2", [0.5, 0.0, 0.5]),
        ("START EXCLUDE : a", [0.0, 0.5, 0.5]),
    ] {
        assert_eq!(pomdp(&format!("{HEAD}{start}\n{BODY}")).start, expected, "{start}");
    }
}

#[test]
fn later_lines_replace_earlier_ones() {
    let model = pomdp(&format!(
        "{HEAD}values: cost\nstart: c\n{BODY}T: * : a reset\nT: go : b : * 0.5\nT: 0 : b : a 0\n\
         O: go : c 1 0\nR: go : b : c : x 7\nR: * : * : * : * 1\nR: go : b\n0 0 2 4 8 100 # rows\nR: go : a : c 3 100"
    ));
    assert_eq!(model.transitions, [vec![(2, 1.0)], vec![(1, 0.5), (2, 0.5)], vec![(2, 1.0)]]);
    assert_eq!(model.rewards, [-3.0, -5.5, -1.0]);
}

#[test]
fn lines_that_name_an_observation_or_a_state_leave_the_others_alike() {
    let model = pomdp(
        "states: a b c actions: go observations: x y z T: go uniform O: go : * 0.5 0.3 0.2
         R: * : * : * : * 1 R: * : * : c : y 31 R: go : b : * : x 7",
    );
    assert!(crate::distance(&model.rewards, &[4.0, 7.0, 4.0]) < 1e-12, "{:?}", model.rewards);
}

#[test]
fn a_file_without_observations_is_an_mdp() {
    let text = "\u{feff}states:2\r\nactions:1\r\nT:0\r\n0 1 .5 .5\r\nR:0\r\n1 2 3 4\r\nR:0:1:0 9";
    let model: Mdp = parse("m.mdp", text).unwrap();
    let rewards: Vec<_> = model.transitions.iter().map(|t| t.reward).collect();
    assert_eq!(rewards, [2.0, 9.0, 4.0]);
}

#[test]
fn faults_name_their_line() {
    for (rest, message) in [
        ("T: go : d : a 1", "line 7: unknown state \"d\""),
        ("T: go : a : b 0.5", "line 7: the probabilities of T: go : a sum to 1.5"),
        ("T: go : a\n0.5 0.5\nR: go : a : a : x 1", "line 8: 3 numbers are needed here, not 2"),
        ("T: go : a 1 0 0 0", "line 7: the number 0 is one too many"),
        (
            "O: go : a 0,5 0,5",
            "line 7: \"0,5\" is not a finite number; this format has decimal points",
        ),
        ("O: go : a 1.5 -0.5", "line 7: the probabilities of O: go : a include -0.5"),
        ("R: go : a : a : x nan", "line 7: \"nan\" is not a finite number"),
        ("states: 4", "line 7: `states` must come once"),
        ("Q: go", "line 7: \"Q\" does not start a statement"),
    ] {
        let error = parse::<Pomdp>("m.pomdp", &format!("{HEAD}{BODY}{rest}")).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    for text in ["", "states: 99999999999", "states: 60000 actions: 60000", "states: a a", HEAD] {
        assert!(parse::<Pomdp>("m.pomdp", text).unwrap_err().line().is_some(), "{text}");
    }
}
