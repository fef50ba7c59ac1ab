//! Reading logs, cutting numbers into states, and testing on held-out rows.

use surmise::Random;
use surmise_testing::{Folder, Json, assert_near, data, json};

#[test]
fn states_do_not_depend_on_the_order_of_rows() {
    let (gears, modes) = (["10", "9", "0", "9.0", "NA"], ["None", "b", "?", ""]);
    let row = |i: usize| format!("{}.5,{},{}\n", i * 37 % 100, gears[i % 5], modes[i % 4]);
    let mut rows: Vec<_> = (0..100).map(row).collect();
    for _ in 0..2 {
        let folder = Folder::of("c.csv", format!("heat,gear,mode\n{}", rows.concat()));
        let learn = |flags| folder.run(&format!("learn @c.csv {flags}"));
        let learned = learn("--bins 4");
        assert_eq!(learned["cuts"], json!({"heat": [25.0, 50.0, 75.0], "gear": [4.0, 9.5]}));
        assert_eq!(learned["states"]["mode"], json!(["None", "b"]));
        assert_eq!(learned["missing_cells"], 70);
        assert_eq!(learn("--ignore heat")["states"]["gear"], json!(["0", "9", "10"]));
        let marked = learn("--ignore heat --missing ?,");
        assert_eq!(marked["states"]["gear"], json!(["0", "9", "10", "NA"]));
        rows.reverse();
    }
}

#[test]
fn cuts_suit_the_target_and_take_raw_readings() {
    let mut random = Random::new(0);
    let row = |_| {
        let heat = random.below(1_000);
        format!("{},{};{}\n", heat / 10, heat % 10, if heat >= 715 { "hot" } else { "fine" })
    };
    let rows: String = (0..5_000).map(row).collect();
    let folder = Folder::of("c.csv", format!("Oven log\r\n\r\nheat;state\n{rows}"));
    let learned = folder.run("learn @c.csv --bins 5 --target state -o @n.xdsl --plot @p.svg");
    assert_eq!((&learned["cuts"]["heat"], &learned["accuracy"]), (&json!([71.45]), &json!(1.0)));
    assert_near(&learned["baseline_accuracy"], 0.715, 0.02, "the majority");
    assert!(roxmltree::Document::parse(&folder.read("p.svg")).is_ok());
    for (reading, hot) in
        [("71.45", 1.0), ("71.44", 0.0), ("-inf", 0.0), ("71,5", 1.0), ("NaN", 0.285)]
    {
        let answer = folder.run(&format!("infer @n.xdsl --given heat={reading}"));
        assert_near(&answer["marginals"]["state"]["hot"], hot, 0.02, reading);
    }
}

#[test]
fn nothing_leaks_into_the_held_out_rows() {
    // Each run has a label and a sensor value of its own, so only a split by row could predict it.
    let (folder, mut random) = (Folder::default(), Random::new(0));
    let rows: String =
        (0..30).map(|run| format!("{run},s{run},{}\n", random.below(2)).repeat(40)).collect();
    folder.with("c.csv", format!("run,sensor,label\n{rows}"));
    assert!(folder.run("learn @c.csv --ignore run --target label")["accuracy"].number() > 0.99);
    let by_run = folder.run("learn @c.csv --run run --target label --method naive");
    assert!(by_run["accuracy"].number() < 0.7 && by_run["held_out_rows"] == 1_200, "{by_run}");
}

#[test]
fn votes_are_predicted_beside_the_baseline() {
    let learned = Folder::beside(data!("learn")).run("learn votes.csv --target class");
    let cell = |truth: &str, predicted: &str| learned["confusion"][truth][predicted].number();
    assert_eq!(cell("democrat", "democrat") + cell("democrat", "republican"), 267.0);
    assert_near(&learned["baseline_accuracy"], 267.0 / 435.0, 1e-12, "the majority");
    let right = cell("democrat", "democrat") + cell("republican", "republican");
    assert_near(&learned["accuracy"], right / 435.0, 1e-12, "accuracy");
    assert!(learned["accuracy"].number() > 0.92, "{learned}");
    assert!(learned["log_loss"].number() < 0.25, "{learned}");
}

#[test]
fn faults_name_their_line() {
    let rows = |row: fn(usize) -> String| format!("a,b\n{}", (0..50).map(row).collect::<String>());
    let identifier = "line 34: the column \"a\" looks like an identifier";
    for (text, flags, message) in [
        ("a,b\nx,y\nx\n".to_owned(), "", "line 3: this row has 1 cells"),
        ("a,a\nx,y\n".to_owned(), "", "line 1: the column \"a\" appears twice"),
        (rows(|i| format!("id{i},x\n")), "", identifier),
        (rows(|i| format!("{i},x\n")), " --bins 3", identifier),
        (
            rows(|i| format!("{},x\n", i * i)) + "ERR,x\n",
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
            " --structure burglar.bif",
            "line 3: unknown state of Alarm: \"maybe\"",
        ),
    ] {
        let folder = Folder::of("c.csv", text);
        let error = folder.error(&format!("learn @c.csv -o @n.bif{flags}"));
        assert!(error.to_string().contains(message) && !folder.path("n.bif").exists(), "{error}");
    }
}
