//! Public logs with labels, as they were published, by the protocols in their README.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use surmise_testing::{Folder, Json, Value, data};

/// The valves' files with even numbers, or with odd ones.
fn valves(parity: usize) -> Vec<String> {
    let numbers = |count: usize| (parity..count).step_by(2);
    let files = numbers(16).map(|own| (1, own)).chain(numbers(4).map(|own| (2, own)));
    files.map(|(valve, number)| format!("skab/data/valve{valve}/{number}.csv")).collect()
}

fn learn_valves(folder: &Folder, training: &str) -> Value {
    let flags = "--target anomaly --ignore changepoint --folds 0";
    let learned = folder.run(&format!("learn {training} {flags} --test {}", valves(1).join(" ")));
    assert_eq!(
        (learned["rows"].number(), learned["test"]["held_out_rows"].number()),
        (11_294.0, 11_178.0)
    );
    assert!(learned["memory_bytes"].number() <= 4_096.0);
    learned
}

fn lines(path: &Path) -> Vec<String> {
    fs::read_to_string(path).unwrap().lines().map(String::from).collect()
}

#[test]
fn occupancy_is_predicted_on_both_test_files() {
    let line = "learn datatraining.txt --target Occupancy --test datatest.txt datatest2.txt";
    let learned = Folder::beside(data!("sensors/occupancy")).run(line);
    let accuracy = |file: usize| learned["test"]["files"][file]["accuracy"].number();
    assert!(accuracy(0) >= 0.97 && accuracy(1) >= 0.98, "{learned}");
    assert_eq!(learned["tick"], "60 s");
}

#[test]
fn the_valves_are_followed_with_every_label_and_with_one_in_ten() {
    let sensors = data!("sensors");
    let folder = Folder::beside(sensors.clone());
    let learned = learn_valves(&folder, &valves(0).join(" "));
    assert!(learned["test"]["accuracy"].number() >= 0.925, "{learned}");

    let thinned = |(place, file): (usize, &String)| {
        let row = |(line, text): (usize, String)| {
            let mut cells = text.split(';').collect_vec();
            cells[9] = if line == 0 || line % 10 == 1 { cells[9] } else { "" };
            cells.join(";")
        };
        let text = lines(&sensors.join(file)).into_iter().enumerate().map(row).join("\n");
        folder.with(&format!("{place}.csv"), text);
        format!("@{place}.csv")
    };
    let learned = learn_valves(&folder, &valves(0).iter().enumerate().map(thinned).join(" "));
    assert!(learned["test"]["accuracy"].number() >= 0.91, "{learned}");
    for state in ["0", "1"] {
        assert!(learned["persistence"]["anomaly"][state].number() > 0.99, "{learned}");
    }
}

#[test]
fn the_milling_machine_needs_its_derived_readings() {
    let (rows, folder) = (lines(&data!("sensors/ai4i").join("ai4i2020.csv")), Folder::default());
    for (name, is_test) in [("train.csv", false), ("test.csv", true)] {
        // Each row's place is its UDI.
        let kept = rows.iter().enumerate().filter(|own| own.0 == 0 || (own.0 % 10 < 3) == is_test);
        folder.with(name, kept.map(|own| own.1).join("\n"));
    }
    let flags = "--target Machine_failure --ignore UDI,Product_ID,TWF,HDF,PWF,OSF,RNF --folds 0";
    let learned = folder.run(&format!("learn @train.csv {flags} --test @test.csv"));
    assert!(learned["test"]["f1"]["1"].number() >= 0.75, "{learned}");
    assert!(!learned["derived"].is_null());
}
