//! `surmise dialogue` and `surmise simulate-calls`.

use surmise_host::ReadOptions;
use surmise_host::dialogue::{Columns, Log};
use surmise_host::input::Source;
use surmise_testing::{Folder, Json, Value, assert_fault, assert_near, data, json, read_json};

const BITS: &str = "greeted,ac,ap,dc,dd,dh,confirmed";
const STUDY: &str = "dialogue @log.csv --discount 0.95";

#[track_caller]
fn same(actual: &Value, expected: &Value) {
    match (actual.as_f64(), expected.as_f64()) {
        (Some(actual), Some(expected)) => assert_near(actual, expected, 1e-8, "value"),
        _ => assert!(actual.is_null() && expected.is_null(), "{actual} is not {expected}"),
    }
}

fn features(estimator: &Value) -> String {
    estimator["features"].items().iter().map(Json::text).collect::<Vec<_>>().join(",")
}

#[test]
fn the_real_corpus_gives_the_reference_values_and_policies() {
    let log = Folder::of("log.csv", std::fs::read(data!("dialogue/dstc2.csv")).unwrap());
    let expected = read_json(data!("dialogue/expected.json"));
    let [slots, rich] = ["slots", "rich"].map(|name| &expected["estimators"][name]);
    let both = format!("--state {} --state {} --held-out 506", features(slots), features(rich));
    for (index, min_count) in [1, 5, 20, 50].into_iter().enumerate() {
        let report = log.run(&format!("{STUDY} {both} --min-count {min_count}"));
        same(&report["mean_return"], &expected["mean_discounted_return"]);
        for (study, expected) in [(&report, slots), (&report["alternatives"][0], rich)] {
            let (held, policy) = (&study["held_out"], &expected["held_out"]["policies"][index]);
            same(&study["logged_value"], &expected["behaviour_start_value"]);
            same(&study["exploration"]["pairs_seen_once"], &expected["pairs_seen_once"]);
            same(&held["logged_value"], &expected["held_out"]["dev_behaviour_value"]);
            same(&held["fitted_value"], &policy["train_value"]);
            same(&held["value"], &policy["dev_model_value"]);
            same(&held["coverage"], &policy["dev_coverage"]);
            same(&held["importance_sampled"], &policy["dev_wis"]["value"]);
            same(&held["effective_sample_size"], &policy["dev_wis"]["effective_sample_size"]);
            for (state, expected) in expected["states"].fields().iter().filter(|_| min_count == 1) {
                same(&study["values"][state], &expected["optimal_value"]);
                same(&study["logged_values"][state], &expected["behaviour_value"]);
                assert_eq!(study["policy"][state], expected["optimal_actions"][0], "{state}");
            }
        }
    }
    for (feature, levels) in rich["browse"].fields() {
        let state = features(rich);
        let report = log.run(&format!("{STUDY} --state {state} --min-count 1 --browse {feature}"));
        same(&report["start_value"], &rich["optimal_start_value"]);
        let cells = report["browse"]["cells"].items();
        assert_eq!(cells.len(), levels.fields().len());
        for cell in cells {
            let expected = &levels[cell["levels"][0].text()];
            same(&cell["turns"], &expected["rows"]);
            same(&cell["fitted_value"], &expected["optimal"]);
            same(&cell["logged_value"], &expected["behaviour"]);
        }
    }
}

/// It greets first, never asks for one slot that it holds, confirms only when full, and closes
/// only when confirmed.
fn is_sensible(policy: &Value) -> bool {
    policy.fields().iter().all(|(state, action)| {
        let bits: Vec<_> = state.split(',').map(|bit| bit == "1").collect();
        let asked =
            ["AskAC", "AskAP", "AskDC", "AskDD", "AskDH"].iter().position(|ask| action == ask);
        (action == "SayGreeting") != bits[0]
            && asked.is_none_or(|slot| !bits[1 + slot])
            && (action != "ConfirmAll" || bits[1..6] == [true; 5])
            && (action != "Close" || bits[6])
    })
}

#[test]
fn policies_learned_from_simulated_calls_are_sensible_and_earn_more() {
    let folder = Folder::default();
    let earned =
        |flags: &str| folder.run(&format!("simulate-calls {flags}"))["mean_return"].number();
    let (mut sensible, mut claimed, mut fresh) = (0, 0.0, 0.0);
    for seed in 0..30 {
        earned(&format!("--seed {seed} -o @log.csv"));
        let report = folder.run(&format!("{STUDY} --state {BITS} --policy @p.csv"));
        assert_eq!((&report["simulated"], &report["dialogues"]), (&json!(true), &json!(146)));
        sensible += u32::from(is_sensible(&report["policy"]));
        claimed += report["start_value"].number() / 30.0;
        fresh += earned(&format!("--seed {} --dialogues 5000 --policy @p.csv", 100 + seed)) / 30.0;
    }
    let logging = earned("--dialogues 100000");
    println!("sensible {sensible}, claimed {claimed:.3}, earned {fresh:.3}, logging {logging:.3}");
    assert!(sensible >= 28 && fresh >= 0.30);
    assert_near(logging, 0.10, 0.02, "the logging policy");
}

const SMALL: &str = "dialogue,turn,mood,action,reward
1,0,calm,ask,0
1,1,<cross>,sorry,1
2,0,calm,ask,0
2,1,<cross>,ask,-1
3,0,calm,close,0.5
";

#[test]
fn a_small_log_gives_the_answer_worked_by_hand_however_it_is_saved() {
    let messy = "\u{feff}Calls in May\r\n\r\nCall;Step;Mood;Did;Score\r\n3;0;calm;close;0,5\r\n2;7; <cross> ;ask;-1\r\n\
                 1;1;<cross>;sorry;1\r\n;;;;\r\n1;0;calm;ask;0\r\n2;2;calm;ask;0\r\n";
    let renamed =
        " --dialogue-column call --turn-column step --action-column did --reward-column score";
    for (text, flags) in [(SMALL, ""), (messy, renamed)] {
        let folder = Folder::of("log.csv", text);
        let files = "--browse mood --plot @v.svg --mdp @m.csv -o @p";
        let report = folder.run(&format!("{STUDY} --state mood --min-count 1 {files}{flags}"));
        same(&report["start_value"], &json!(0.95));
        same(&report["logged_value"], &json!(0.5 / 3.0));
        assert_eq!(report["policy"], json!({"calm": "ask", "<cross>": "sorry"}));
        assert_eq!(report["counts"]["calm"], json!({"ask": 2, "close": 1}));
        same(&folder.run("solve @m.csv --discount 0.95")["values"]["calm"], &json!(0.95));
        roxmltree::Document::parse(&folder.read("v.svg")).unwrap();
        assert!(folder.path("p.smi").exists());

        let guarded = folder.run(&format!("{STUDY} --state mood --min-count 2{flags}"));
        assert_eq!(guarded["policy"], json!({"calm": "ask", "<cross>": null}));
        same(&guarded["start_value"], &json!(0.0));
    }
}

#[test]
fn a_faulty_log_is_refused_with_its_line() {
    for (from, to, line, cause) in [
        ("reward", "score", 1, "no column \"reward\""),
        ("mood", "mode", 1, "unknown column \"mood\""),
        ("2,1,", "2,0,", 5, "also on line 4"),
        ("0.5", "good", 6, "not a finite number"),
        ("0.5", "", 6, "reward is empty"),
    ] {
        let folder = Folder::of("log.csv", SMALL.replace(from, to));
        assert_fault(folder.error(&format!("{STUDY} --state mood")), line, cause);
    }
}

#[test]
fn two_spellings_of_one_value_are_one() {
    let read = |from: &str, to: &str| {
        let text = SMALL.replace(from, to);
        let source = Source::decode("log.csv".as_ref(), text, &ReadOptions::default()).unwrap();
        let log = Log::read(&source, &Columns::default(), &["mood"]).unwrap();
        (log.dialogue_count(), log.actions.len(), log.trajectories(&["mood"]).states.len())
    };
    let clean = read("", "");
    assert_eq!(read("calm,close", "Calm,close"), clean);
    assert_eq!(read("2,1,", "2.0,1,"), clean);
    assert_eq!(read("close", "ASK"), (clean.0, clean.1 - 1, clean.2));
}
