//! Reading logs, cutting numbers into states, and testing on held-out rows.

use surmise::Random;
use surmise_testing::{assert_near, data, json};

use crate::{Folder, number, run, try_run};

#[test]
fn states_do_not_depend_on_the_order_of_rows() {
    let folder = Folder::new();
    let mut rows: Vec<_> = (0..100)
        .map(|i| {
            format!(
                "{}.5,{},{}\n",
                i * 37 % 100,
                ["10", "9", "0", "9.0", "NA"][i % 5],
                ["None", "b", "?", ""][i % 4]
            )
        })
        .collect();
    for _ in 0..2 {
        let cases = folder.file("c.csv", format!("heat,gear,mode\n{}", rows.concat()));
        let learned = run("learn {} --bins 4", &[&cases]);
        assert_eq!(learned["cuts"], json!({"heat": [25.0, 50.0, 75.0], "gear": [4.0, 9.5]}));
        assert_eq!(
            (&learned["states"]["mode"], &learned["missing_cells"]),
            (&json!(["None", "b"]), &json!(70))
        );
        assert_eq!(
            run("learn {} --ignore heat", &[&cases])["states"]["gear"],
            json!(["0", "9", "10"])
        );
        assert_eq!(
            run("learn {} --ignore heat --missing ?,", &[&cases])["states"]["gear"],
            json!(["0", "9", "10", "NA"])
        );
        rows.reverse();
    }
}

#[test]
fn cuts_suit_the_target_and_take_raw_readings() {
    let (folder, mut random) = (Folder::new(), Random::new(0));
    let mut row = |_| {
        let heat = random.below(1_000);
        format!("{},{};{}\n", heat / 10, heat % 10, if heat >= 715 { "hot" } else { "fine" })
    };
    let cases = folder.file(
        "c.csv",
        format!("Oven log\r\n\r\nheat;state\n{}", (0..5_000).map(&mut row).collect::<String>()),
    );
    let (network, plot) = (folder.path("n.xdsl"), folder.path("p.svg"));
    let learned =
        run("learn {} --bins 5 --target state -o {} --plot {}", &[&cases, &network, &plot]);
    assert_eq!((&learned["cuts"]["heat"], &learned["accuracy"]), (&json!([71.45]), &json!(1.0)));
    assert_near(number(&learned["baseline_accuracy"]), 0.715, 0.02, "the majority");
    assert!(roxmltree::Document::parse(&std::fs::read_to_string(plot).unwrap()).is_ok());
    for (reading, hot) in
        [("71.45", 1.0), ("71.44", 0.0), ("-inf", 0.0), ("71,5", 1.0), ("NaN", 0.285)]
    {
        let answer = run(&format!("infer {{}} --given heat={reading}"), &[&network]);
        assert_near(number(&answer["marginals"]["state"]["hot"]), hot, 0.02, reading);
    }
}

#[test]
fn nothing_leaks_into_the_held_out_rows() {
    // Each run has a label and a sensor value of its own, so only a split by row could predict it.
    let (folder, mut random) = (Folder::new(), Random::new(0));
    let rows: String =
        (0..30).map(|run| format!("{run},s{run},{}\n", random.below(2)).repeat(40)).collect();
    let cases = folder.file("c.csv", format!("run,sensor,label\n{rows}"));
    assert!(number(&run("learn {} --ignore run --target label", &[&cases])["accuracy"]) > 0.99);
    let by_run = run("learn {} --run run --target label --method naive", &[&cases]);
    assert!(number(&by_run["accuracy"]) < 0.7 && by_run["held_out_rows"] == 1_200, "{by_run}");
}

#[test]
fn votes_are_predicted_beside_the_baseline() {
    let learned = run("learn {} --target class", &[&data!("learn/votes.csv")]);
    let cell = |truth: &str, predicted: &str| number(&learned["confusion"][truth][predicted]);
    assert_eq!(cell("democrat", "democrat") + cell("democrat", "republican"), 267.0);
    assert_near(number(&learned["baseline_accuracy"]), 267.0 / 435.0, 1e-12, "the majority");
    assert_near(
        number(&learned["accuracy"]),
        (cell("democrat", "democrat") + cell("republican", "republican")) / 435.0,
        1e-12,
        "accuracy",
    );
    assert!(
        number(&learned["accuracy"]) > 0.92 && number(&learned["log_loss"]) < 0.25,
        "{learned}"
    );
}

#[test]
fn faults_name_their_line() {
    let folder = Folder::new();
    let rows = |row: fn(usize) -> String| (0..50).map(row).collect::<String>();
    let burglar = surmise_testing::repository("examples/models/burglar.bif");
    for (text, flags, message) in [
        ("a,b\nx,y\nx\n".to_owned(), "", "line 3: this row has 1 cells"),
        ("a,a\nx,y\n".to_owned(), "", "line 1: the column \"a\" appears twice"),
        (
            format!("a,b\n{}", rows(|i| format!("id{i},x\n"))),
            "",
            "line 34: the column \"a\" looks like an identifier",
        ),
        (
            format!("a,b\n{}", rows(|i| format!("{i},x\n"))),
            " --bins 3",
            "line 34: the column \"a\" looks like an identifier",
        ),
        (
            format!("a,b\n{}", rows(|i| format!("{}.5,x\n", i * i))),
            "",
            "cut it into states with --bins",
        ),
        (
            format!("a,b\n{}ERR,x\n", rows(|i| format!("{},x\n", i * i))),
            " --bins 3",
            "line 52: the column \"a\" is numeric, but \"ERR\"",
        ),
        ("a,b\n1,x\n".to_owned(), " --cuts a=5,2", "the cut points of a must be rising"),
        (
            "r,t,a\n1,1,x\n2,0,x\n1,0.5,x\n".to_owned(),
            " --run r --time t",
            "line 4: the time 0.5 runs backwards",
        ),
        (
            "t,a\n2025-01-09 9:59,x\n2025-01-09 10:00,x\n2025-01-08 11:00,x\n".to_owned(),
            " --time t",
            "line 4: the time 2025-01-08 11:00 runs",
        ),
        (
            "Burglary,Alarm\nyes,no\nno,maybe\n".to_owned(),
            " --structure {}",
            "line 3: unknown state of Alarm: \"maybe\"",
        ),
    ] {
        let output = folder.path("n.bif");
        let error = try_run(
            &format!("learn {{}} -o {{}}{flags}"),
            &[&folder.file("c.csv", text), &output, &burglar],
        )
        .unwrap_err();
        assert!(error.to_string().contains(message) && !output.exists(), "{error}");
    }
}
