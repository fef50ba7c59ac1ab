//! Monitors from healthy logs: against dense algebra, on simulated plants, and on SKAB.

use std::ops::Range;

use surmise::Random;
use surmise::healthy::Monitor;
use surmise_host::healthy::{Healthy, Tally, auc, memory_bytes};
use surmise_host::{CompileOptions, Model, ModelKind, ReadOptions};
use surmise_testing::sensor_logs::{SensorLog, normal};
use surmise_testing::{Folder, Value, data};

const NEVER: usize = usize::MAX;

fn alarm_rate(verdicts: &[(f32, usize)], rows: Range<usize>) -> f64 {
    verdicts[rows.clone()].iter().filter(|verdict| verdict.0 > 1.0).count() as f64
        / rows.len() as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// What least squares leaves of the last column, by Gram–Schmidt on the whole columns.
fn residuals(mut columns: Vec<Vec<f64>>) -> Vec<f64> {
    while columns.len() > 1 {
        let first = columns.remove(0);
        for column in &mut columns {
            let along = dot(column, &first) / dot(&first, &first);
            column.iter_mut().zip(&first).for_each(|(own, first)| *own -= along * first);
        }
    }
    columns.remove(0)
}

#[test]
fn every_regression_is_least_squares_on_the_rows_that_have_its_readings() {
    let log = SensorLog::process(1, 14, 600, NEVER).with_dropouts(0.1);
    let (model, mut largest_term) = (log.learn(600).0, 0);
    let value = |sensor: usize, row: usize| {
        let own = &model.sensors[sensor];
        (f64::from(log.columns[sensor][row]) - f64::from(own.mean)) / f64::from(own.deviation)
    };
    for (sensor, own) in model.sensors.iter().enumerate() {
        for (lag, term) in [&own.within, &own.across].into_iter().flatten().enumerate() {
            largest_term = largest_term.max(term.regressions.len());
            for (set, regression) in term.regressions.iter().enumerate() {
                let parents = term.parents.iter().enumerate().filter(|p| set >> p.0 & 1 == 1);
                let mut inputs = vec![(0, sensor, 1); lag];
                inputs.extend(parents.map(|(place, &parent)| (lag + place, parent, 0)));
                let error = |row: usize| {
                    let part = |&(place, from, lag): &(usize, usize, usize)| {
                        f64::from(regression.weights[place]) * value(from, row - lag)
                    };
                    let expected = inputs.iter().map(part).sum::<f64>();
                    value(sensor, row) - f64::from(regression.intercept) - expected
                };
                let rows = Vec::from_iter((lag..600).filter(|&row| !error(row).is_nan()));
                let column =
                    |from, lag: usize| rows.iter().map(|row| value(from, row - lag)).collect();
                let mut columns = vec![vec![1.0; rows.len()]];
                columns.extend(inputs.iter().map(|&(_, from, lag)| column(from, lag)));
                columns.push(column(sensor, 0));
                for (&row, expected) in rows.iter().zip(residuals(columns)) {
                    assert!((error(row) - expected).abs() < 1e-5, "{sensor} {lag} {set}");
                }
            }
        }
    }
    assert_eq!(largest_term, 4);
}

/// With every arc, a network's squared errors add up to the Mahalanobis distance of the sensors that
/// have a reading. A lasting reading shows each error as its sensor's level.
#[test]
fn the_levels_within_a_tick_add_up_to_the_mahalanobis_distance() {
    let random = &mut Random::new(2);
    let log = SensorLog::of((0..2_000).map(|_| {
        let [a, b, c] = [0; 3].map(|_| normal(random));
        vec![a, 5.0 + a + b, 0.5 * a - 2.0 * b + c]
    }));
    let model = log.learn(2_000).0;
    let centre = |column: &Vec<f32>| column.iter().map(|&x| f64::from(x)).sum::<f64>() / 2e3;
    let centred =
        |column: &Vec<f32>| Vec::from_iter(column.iter().map(|&x| f64::from(x) - centre(column)));
    for (read, reading) in [(vec![0, 1, 2], [1.0, 4.0, 2.5]), (vec![0, 2], [-2.0, f32::NAN, 3.0])] {
        let columns = Vec::from_iter(read.iter().map(|&sensor| centred(&log.columns[sensor])));
        let offsets = read.iter().map(|&at| f64::from(reading[at]) - centre(&log.columns[at]));
        let offsets = Vec::from_iter(offsets);
        // Gauss–Seidel on covariance × solution = offsets.
        let mut solution = vec![0.0; read.len()];
        let covariances = |own| Vec::from_iter(columns.iter().map(|other| dot(own, other) / 2e3));
        let covariance = Vec::from_iter(columns.iter().map(|own| covariances(own)));
        for at in (0..read.len()).cycle().take(3_000) {
            solution[at] += (offsets[at] - dot(&covariance[at], &solution)) / covariance[at][at];
        }
        let remembered = model.parts().monitor(|monitor: &mut Monitor<f64>| {
            (0..300).try_for_each(|_| monitor.tick(&reading).map(drop))?;
            Ok(monitor.remembered().to_vec())
        });
        let (remembered, mut distance) = (remembered.unwrap(), 0.0);
        for (place, &sensor) in read.iter().enumerate() {
            let (own, term) =
                (&model.sensors[sensor], model.sensors[sensor].within.as_ref().unwrap());
            let bits = term.parents.iter().enumerate().filter(|parent| read.contains(parent.1));
            let regression = &term.regressions[bits.map(|bit| 1 << bit.0).sum::<usize>()];
            let errors = residuals(columns[..=place].to_vec());
            let tolerance = f64::from(regression.tolerance * own.deviation);
            distance +=
                remembered[8 * sensor + 3] * tolerance.powi(2) / (dot(&errors, &errors) / 2e3);
        }
        assert!((distance / dot(&offsets, &solution) - 1.0).abs() < 1e-4, "{distance}");
    }
}

/// The shares of healthy and of faulty rows that alarm, over some seeds: as the logs are, with a
/// fifth of the cells dropped after learning, then before it too, and with each sensor dead in turn.
fn rates(plant: impl Fn(u64) -> SensorLog, learned: usize, fault: usize) -> [[f64; 2]; 4] {
    const SEEDS: u64 = 6;
    let mut rates = [[0.0; 2]; 4];
    for seed in 0..SEEDS {
        let log = plant(seed);
        let (model, dropped, mut dead) =
            (log.learn(learned).0, log.with_dropouts(0.2), log.clone());
        dead.columns[[0, 1, 3, 4, 5, 7][seed as usize]][learned..].fill(f32::NAN);
        let relearned = dropped.learn(learned).0;
        let trials = [(&log, &model), (&dropped, &model), (&dropped, &relearned), (&dead, &model)];
        for (rates, (log, model)) in rates.iter_mut().zip(trials) {
            let verdicts = log.watch(model);
            rates[0] += alarm_rate(&verdicts, learned..fault) / SEEDS as f64;
            rates[1] += alarm_rate(&verdicts, fault..log.rows()) / SEEDS as f64;
        }
    }
    println!("{rates:.3?}");
    rates
}

#[test]
fn a_process_with_52_sensors_is_watched_through_dropouts() {
    for [false_alarms, found] in
        rates(|seed| SensorLog::process(seed, 52, 1_500, 1_000), 500, 1_000)
    {
        assert!(false_alarms < 0.03 && found > 0.75);
    }
}

#[test]
fn a_switched_pump_with_a_daily_cycle_is_watched_through_dropouts() {
    let plant = |seed| SensorLog::waterworks(seed, 10_080, 7_200);
    // The wear shows only while the pump runs, which is about half the time.
    for [false_alarms, found] in rates(plant, 4_320, 7_200) {
        assert!(false_alarms < 0.01 && found > 0.4);
    }
    assert_eq!(plant(0).learn(4_320).1.drifting, [""; 0]);
}

#[test]
fn a_far_reading_alarms_at_once_is_blamed_and_passes() {
    let log = SensorLog::waterworks(3, 3_200, NEVER);
    let model = log.learn(2_880).0;
    for far in [1e4, -1e9, 3e38, f32::INFINITY, f32::NEG_INFINITY] {
        for (sensor, row) in (0..9).flat_map(|sensor| [(sensor, 0), (sensor, 3_000)]) {
            let mut log = log.clone();
            log.columns[sensor][row] = far;
            let verdicts = log.watch(&model);
            assert_eq!(verdicts[row], (100.0, sensor));
            assert!(verdicts[row + 30].0 < 1.0 && verdicts.iter().all(|verdict| verdict.0 >= 0.0));
        }
    }
}

#[test]
fn a_biased_sensor_is_blamed_and_not_its_children() {
    let mut first = 0;
    for seed in 0..5 {
        let log = SensorLog::process(seed, 20, 2_100, NEVER);
        let model = log.learn(2_000).0;
        for sensor in 0..20 {
            let (mut log, bias) = (log.clone(), 6.0 * model.sensors[sensor].deviation);
            log.columns[sensor][2_050..].iter_mut().for_each(|reading| *reading += bias);
            let (score, worst) = log.watch(&model)[2_099];
            assert!(score > 1.0);
            first += usize::from(worst == sensor);
        }
    }
    // Where a sensor's one close relative is its child, their faults look alike.
    assert!(first >= 95, "{first}");
}

#[test]
fn skipping_is_ticking_with_no_readings_and_a_dead_sensor_holds_no_alarm() {
    let mut log = SensorLog::process(5, 8, 500, 400);
    let parts = log.learn(400).0.parts();
    log.columns[2][490] = 1e9;
    for gap in [0, 1, 5, 19, 20, 21, 29, 30, 31, 100] {
        let after = |skips: bool| {
            let run = |monitor: &mut Monitor| {
                (0..500).try_for_each(|row| monitor.tick(&log.row(row)).map(drop))?;
                match skips {
                    true => monitor.skip(gap),
                    false => (0..gap).try_for_each(|_| monitor.tick(&[f32::NAN; 8]).map(drop))?,
                }
                Ok([monitor.tick(&[f32::NAN; 8])?, monitor.tick(&log.row(0))?])
            };
            parts.monitor(run).unwrap()
        };
        assert_eq!(after(true), after(false));
        assert!(gap < 30 || after(true)[0].score == 0.0);
    }
}

#[test]
fn a_gap_in_a_smooth_reading_is_no_alarm_and_hides_no_jump() {
    let log = SensorLog::of((0..6_000).map(|row| vec![(f64::from(row) / 80.0).sin()]));
    let parts = log.learn(6_000).0.parts();
    let alarms = |gap: usize, jump: f32| {
        let run = |monitor: &mut Monitor| {
            (400..500).try_for_each(|row| monitor.tick(&log.row(row)).map(drop))?;
            monitor.skip(gap as u32);
            Ok(monitor.tick(&[log.columns[0][500 + gap] + jump])?.alarm())
        };
        parts.monitor(run).unwrap()
    };
    assert!((0..400).all(|gap| !alarms(gap, 0.0)));
    assert!((0..4).all(|gap| alarms(gap, 0.5)));
}

#[test]
fn awkward_sensors_raise_no_false_alarm_and_show_their_faults() {
    let random = &mut Random::new(6);
    let mut log = SensorLog::of((0..3_000).map(|row| {
        let [a, b, c, d, e, f] = [0; 6].map(|_| normal(random));
        let slow = if row % 60 == 0 { e } else { f64::NAN };
        vec![1e6 + 0.2 * a, 7.0, b, b, (20.0 + 0.2 * c).round(), 1e-20 * d, slow, f, 0.0]
    }));
    log.columns[7][100] = -9999.0;
    let (model, findings) = log.learn(2_000);
    assert_eq!(findings.constant, ["s1", "s8"]);
    assert_eq!(findings.glitches, [("s7".to_owned(), 1)]);
    assert_eq!(alarm_rate(&log.watch(&model), 200..3_000), 0.0);
    for (sensor, bias) in [1.5, 0.1, 0.1, 0.1, 3.0, 8e-20, 8.0, 8.0, 1.0].into_iter().enumerate() {
        let mut log = log.clone();
        log.columns[sensor][2_500..].iter_mut().for_each(|reading| *reading += bias);
        let (score, worst) = log.watch(&model)[2_999];
        let is_twin = [sensor, worst].iter().all(|own| [2, 3].contains(own));
        assert!(score > 1.0 && (worst == sensor || is_twin), "{sensor}: {score}, {worst}");
    }
}

fn parse(text: &str) -> surmise_host::Result<Model> {
    Model::parse("model.json", text.as_bytes(), &ReadOptions::default())
}

#[test]
fn a_saved_monitor_is_the_same_monitor_and_a_spoilt_one_is_refused() {
    let mut log = SensorLog::waterworks(7, 1_500, NEVER);
    log.columns[3].iter_mut().step_by(2).for_each(|reading| *reading = f32::NAN);
    log.columns[7].fill(f32::NAN);
    let model = log.learn(1_500).0;
    let text = model.write("json").unwrap();
    assert_eq!(parse(&text).unwrap().get::<Healthy>().unwrap().sensors, model.sensors);

    let whole: serde_json::Value = serde_json::from_str(&text).unwrap();
    for (place, value, words) in [
        ("/version", "2", "later release"),
        ("/sensors/1", "\"s0\"", "twice"),
        ("/means", "[1]", "a list of 9"),
        ("/means/2", "1e39", "\"s2\" a number"),
        ("/deviations/2", "0", "above 0"),
        ("/reaches/1", "[9, 1]", "above 0"),
        ("/patience/0", "0.5", "whole number"),
        ("/within_parents/2", "[\"s2\"]", "come before it"),
        ("/within/2", "[]", "rows of a tolerance"),
        ("/within/2/0/0", "-1", "tolerance above 0"),
        ("/within/2/0/2", "1", "does without"),
        ("/across/0/0", "[1, 0]", "1 weights"),
    ] {
        let mut spoilt = whole.clone();
        *spoilt.pointer_mut(place).unwrap() = serde_json::from_str(value).unwrap();
        let error = parse(&format!("{spoilt:#}")).unwrap_err().to_string();
        assert!(error.contains(words), "{place}: {error}");
    }
    let error = parse(&text.replace("strides", "stride")).unwrap_err();
    assert!(error.to_string().contains("\"stride\" is not a key"), "{error}");
}

#[test]
fn the_interface_is_the_names_and_123_sensors_fit_4_kb() {
    let compile = |log: &SensorLog| log.learn(100).0.compile(&CompileOptions::default()).unwrap();
    let [first, mut second] = [1, 2].map(|seed| SensorLog::process(seed, 9, 100, NEVER));
    assert_eq!(compile(&first).interface_id(), compile(&second).interface_id());
    second.names.swap(0, 1);
    assert_ne!(compile(&first).interface_id(), compile(&second).interface_id());
    assert_eq!(compile(&first).memory_bytes(), memory_bytes(9));
    assert!(memory_bytes(123) <= 4_096);
}

/// Learns from the first rows of one of SKAB's files, as published, and gives the report.
fn learn_skab(folder: &Folder, text: &str, rows: usize) -> Value {
    let ignored = if text.contains("anomaly") { "--ignore anomaly,changepoint" } else { "" };
    let head: String = text.split_inclusive('\n').take(1 + rows).collect();
    folder
        .with("head.csv", head)
        .run(&format!("learn @head.csv --healthy {ignored} -o @model.json"))
}

/// Each row's score, without the readings of the sensors for which `is_lost` says so in that row.
fn replay_skab(folder: &Folder, text: &str, mut is_lost: impl FnMut(usize) -> bool) -> Vec<f64> {
    let (header, rows) = text.split_once('\n').unwrap();
    let mut log = format!("{header}\n");
    for row in rows.lines() {
        let mut cells = Vec::from_iter(row.split(';'));
        (0..8).filter(|&sensor| is_lost(sensor)).for_each(|sensor| cells[1 + sensor] = "");
        log += &(cells.join(";") + "\n");
    }
    let answer = folder.with("log.csv", log).run("infer @model.json --cases @log.csv");
    answer["cases"].as_array().unwrap().iter().map(|case| case["score"].as_f64().unwrap()).collect()
}

#[test]
fn skab_is_watched_with_no_labels() {
    let (data, folder) = (data!("sensors/skab/data"), Folder::default());
    let files = ["valve1", "valve2", "other"].map(|name| data.join(name).read_dir().unwrap());
    let files = Vec::from_iter(files.into_iter().flatten().map(|file| file.unwrap().path()));
    assert_eq!(files.len(), 34);
    let mut trials = [0.0, 0.2].map(|dropped| (dropped, Tally::default(), 0.0));
    for text in files.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        learn_skab(&folder, &text, 400);
        for (dropped, tally, mean_auc) in &mut trials {
            let mut random = Random::new(text.len() as u64);
            let scores = replay_skab(&folder, &text, |_| random.uniform::<f64>() < *dropped);
            let labels = text.lines().skip(1).map(|row| row.split(';').nth(9) == Some("1.0"));
            let rows = Vec::from_iter(scores.into_iter().zip(labels).skip(400));
            rows.iter().for_each(|row| tally.add(row.0 > 1.0, Some(row.1)));
            *mean_auc += auc(rows).unwrap() / 34.0;
        }
    }
    for (dropped, tally, mean_auc) in trials {
        let (f1, false_alarms) = (tally.f1().unwrap(), tally.false_alarm_rate().unwrap());
        println!(
            "{dropped} dropped: AUC {mean_auc:.3}, F1 {f1:.3}, false alarms {false_alarms:.3}"
        );
        assert_eq!(tally.rows(), 23_801);
        assert!(mean_auc >= 0.86 && f1 >= 0.8 && false_alarms <= 0.2);
    }
}

#[test]
fn skabs_healthy_file_seldom_alarms_and_too_little_of_it_is_said_to_drift() {
    let path = data!("sensors/skab/data/anomaly-free/anomaly-free.csv");
    let (text, folder) = (std::fs::read_to_string(path).unwrap(), Folder::default());
    let rate = |learned: usize, is_lost: &mut dyn FnMut(usize) -> bool| {
        let later = &replay_skab(&folder, &text, is_lost)[learned..];
        later.iter().filter(|&&score| score > 1.0).count() as f64 / later.len() as f64
    };
    learn_skab(&folder, &text, 4_000);
    let mut random = Random::new(1);
    let mut rates = vec![rate(4_000, &mut |_| false), rate(4_000, &mut |_| random.below(5) == 0)];
    rates.extend((0..8).map(|dead| rate(4_000, &mut |sensor| sensor == dead)));
    println!("whole, with dropouts, and with each sensor dead: {rates:.3?}");
    assert!(rates.iter().all(|&rate| rate <= 0.03));

    let report = learn_skab(&folder, &text, 400);
    println!(
        "from 400 rows: {:.3}, with {} held out",
        rate(400, &mut |_| false),
        report["false_alarm_rate"]
    );
    assert_eq!(report["drifting"], serde_json::json!(["Temperature", "Thermocouple"]));
    assert_eq!(report["covers_drift"], false);
}
