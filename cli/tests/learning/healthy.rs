//! `learn --healthy`, and `infer` with what it learns.

use surmise_testing::sensor_logs::SensorLog;
use surmise_testing::{Folder, Value, json, repository};

const NEVER: usize = usize::MAX;

/// With the example's monitor as `@fan.json`.
fn fan() -> Folder {
    let folder = Folder::beside(repository("examples/healthy"));
    folder.run("learn fan.csv --healthy -o @fan.json");
    folder
}

fn cases(answer: &Value) -> &[Value] {
    answer["cases"].as_array().unwrap()
}

#[test]
fn test_figures_are_those_of_the_rows_that_infer_gives() {
    let folder = fan();
    let answer = folder.run("infer @fan.json --cases fan-later.csv --device");
    assert_eq!(answer["unused_columns"], json!(["clogged"]));
    assert_eq!(cases(&answer)[119]["blamed"][0], "pressure");
    let (healthy, faulty) = cases(&answer).split_at(80);
    let alarms = |rows: &[Value]| rows.iter().filter(|row| row["alarm"] == true).count() as f64;
    let pairs = faulty.iter().flat_map(|high| healthy.iter().map(move |low| [high, low]));
    let wins = pairs.filter(|[high, low]| high["score"].as_f64() > low["score"].as_f64()).count();
    let expected = json!({
        "rows": 120,
        "alarm_rate": alarms(cases(&answer)) / 120.0,
        "auc": wins as f64 / 3_200.0,
        "f1": 2.0 * alarms(faulty) / (alarms(cases(&answer)) + 40.0),
        "false_alarm_rate": alarms(healthy) / 80.0,
        "miss_rate": (40.0 - alarms(faulty)) / 40.0,
    });
    assert!(alarms(healthy) == 0.0 && alarms(faulty) > 35.0);
    for learner in ["@fan.json", "fan.csv --healthy"] {
        let mut report =
            folder.run(&format!("learn {learner} --target clogged --test fan-later.csv"));
        report["test"].as_object_mut().unwrap().remove("files");
        assert_eq!(report["test"], expected);
    }
    let test = folder.run("learn @fan.json --test fan.csv fan-later.csv")["test"].take();
    assert_eq!([&test["rows"], &test["files"][0]["alarm_rate"]], [&json!(720), &json!(0.0)]);
    assert!(test["auc"].is_null());
}

#[test]
fn the_rate_is_measured_on_later_rows_or_not_given() {
    let mut log = SensorLog::process(1, 4, 2_000, NEVER);
    let learn = |log: &SensorLog, rows| {
        Folder::of("log.csv", log.csv(0..rows)).run("learn @log.csv --healthy")
    };
    let (short, steady) = (learn(&log, 399), learn(&log, 2_000));
    assert!(short["false_alarm_rate"].is_null() && short["held_out_rows"] == 0);
    assert!(steady["false_alarm_rate"].as_f64().unwrap() < 0.02 && steady["covers_drift"] == true);

    (1_700..2_000).for_each(|row| log.columns[1][row] += 0.1 * (row - 1_700) as f32);
    let (drifting, verdicts) = (learn(&log, 2_000), log.watch(&log.learn(1_500).0));
    let alarms = verdicts[1_500..].iter().filter(|verdict| verdict.0 > 1.0).count();
    assert!(alarms > 100 && drifting["false_alarm_rate"] == alarms as f64 / 500.0);
    assert_eq!([&drifting["drifting"], &drifting["covers_drift"]], [&json!(["s1"]), &json!(false)]);
}

#[test]
fn gaps_are_empty_ticks_and_interleaved_runs_are_apart() {
    let log = SensorLog::process(2, 5, 700, 640);
    let folder = Folder::of("log.csv", log.csv(0..600).replacen("tick", "stamp", 1));
    folder.run("learn @log.csv --healthy --time stamp -o @model.json");
    let infer = |text: String| {
        let text = text.replacen("tick", "stamp", 1);
        cases(&folder.with("cases.csv", text).run("infer @model.json --cases @cases.csv")).to_vec()
    };
    let mut emptied = log.clone();
    emptied.columns.iter_mut().for_each(|column| column[650..660].fill(f32::NAN));
    assert_eq!(
        infer(log.csv((600..650).chain(660..700)))[50..],
        infer(emptied.csv(600..700))[60..]
    );

    let runs = [log.csv(0..100), log.csv(600..700)];
    let pairs = runs[0].lines().zip(runs[1].lines()).skip(1);
    let rows: String = pairs.map(|(first, second)| format!("a,{first}\nb,{second}\n")).collect();
    let together = infer(format!("run,tick,s0,s1,s2,s3,s4\n{rows}"));
    for (run, text) in runs.into_iter().enumerate() {
        assert_eq!(Vec::from_iter(together.iter().skip(run).step_by(2).cloned()), infer(text));
    }
}

#[test]
fn switches_are_sensors_and_counters_words_and_labels_are_not() {
    let log = SensorLog::waterworks(1, 1_000, NEVER);
    let line = |row: usize| {
        let [on, flow] = [0, 2].map(|sensor| log.columns[sensor][row]);
        let (pump, shift) = (["OFF", "ON"][on as usize], ["early", "late"][row / 500]);
        format!("{flow},{pump},{},{shift},0\n", row as f64 / 60.0)
    };
    let rows: String = (0..1_000).map(line).collect();
    let folder = Folder::of("log.csv", format!("flow,pump,hours,shift,anomaly\n{rows}"));
    let report = folder.run("learn @log.csv --healthy -o @model.json");
    assert_eq!(report["sensors"], json!(["flow", "pump"]));
    assert_eq!(report["left_out"].as_object().unwrap().len(), 3);
    assert_eq!(folder.run("infer @model.json --cases @log.csv")["alarms"], 0);
    folder.with("dry.csv", format!("Pump,Flow\n{}", "on,0\n".repeat(10)));
    assert_eq!(cases(&folder.run("infer @model.json --cases @dry.csv"))[9]["alarm"], true);
}

#[test]
fn relearning_can_keep_the_interface() {
    let (folder, mut log) = (fan(), SensorLog::process(3, 5, 100, NEVER));
    log.names = ["pressure", "noise", "Speed", "temperature", "current"].map(String::from).into();
    let id = |line: &str| folder.run(line)["interface_id"].take();
    folder.with("log.csv", log.csv(0..100));
    let old = id("compile @fan.json -o @fan");
    assert_ne!(id("learn @log.csv --healthy"), old);
    folder.run("learn @log.csv --healthy --keep-interface @fan.json -o @new.json");
    assert_eq!(id("compile @new.json -o @new --standalone"), old);
    folder.refuses(
        "learn @log.csv --healthy --keep-interface @fan.json --ignore current",
        &["\"current\""],
    );
}

#[test]
fn more_than_4_kb_must_be_allowed() {
    let folder = Folder::of("log.csv", SensorLog::process(4, 124, 40, NEVER).csv(0..40));
    folder.refuses("learn @log.csv --healthy", &["124 sensors", "--max-ram 4128"]);
    assert_eq!(folder.run("learn @log.csv --healthy --max-ram 4128")["memory_bytes"], 4_128);
    assert_eq!(folder.run("learn @log.csv --healthy --ignore s0")["memory_bytes"], 4_096);
}

#[test]
fn infer_tells_of_lacking_sensors_and_refuses_what_it_cannot_read() {
    let folder = fan();
    let line = "infer @fan.json --cases @log.csv";
    let answer = folder
        .with("log.csv", "speed,current\n1200,2.9\n-1,inf\n")
        .run(&format!("{line} --missing -1"));
    assert_eq!(answer["missing_sensors"], json!(["pressure", "temperature"]));
    assert_eq!(cases(&answer)[1], json!({"score": 100.0, "alarm": true, "blamed": ["current"]}));
    folder.with("log.csv", "speed\n1200\nfast\n").refuses(line, &["line 3", "speed"]);
    folder.with("log.csv", "a,b\n1,2\n").refuses(line, &["no column is one of the sensors"]);
    assert_eq!(folder.error("infer @fan.json --given speed=1 --mpe").kind(), "usage");
    let once = |current: &str| {
        folder.run(&format!("infer @fan.json --given speed=1200 --given current={current}"))
    };
    assert_eq!([&once("2.9")["alarm"], &once("3.6")["alarm"]], [false, true]);
}
