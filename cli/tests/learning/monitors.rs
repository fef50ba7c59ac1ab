//! Monitors from raw logs: what validation chooses, sparse labels, memory, and relearning.

use std::array::from_fn;

use itertools::Itertools;
use surmise::Random;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_testing::{Folder, Json, Value, assert_all_near, assert_near, json};

use crate::saved;

/// About normal, with a deviation of 1.
fn noise(random: &mut Random) -> f64 {
    (0..12).map(|_| random.uniform::<f64>()).sum::<f64>() - 6.0
}

/// A run of slow sensors `s0`, `s1`…, of which the one called `shifted` rises during a fault in
/// the second half. One tick in `labelled` has its label.
fn run<const SENSORS: usize>(random: &mut Random, shifted: usize, labelled: usize) -> String {
    let mut text = format!("time,{},fault\n", (0..SENSORS).map(|s| format!("s{s}")).join(","));
    let mut levels = [0.0; SENSORS];
    for tick in 0..500 {
        let is_faulty = (253..427).contains(&tick);
        levels = levels.map(|level| 0.8 * level + 0.6 * noise(random));
        let readings: [f64; SENSORS] =
            from_fn(|own| 20.0 + levels[own] + if is_faulty && own == shifted { 4.0 } else { 0.0 });
        let label = if tick % labelled == 0 { ["0", "1"][usize::from(is_faulty)] } else { "" };
        let readings = readings.iter().map(|value| format!("{value:.3}")).join(",");
        text += &format!("{},{readings},{label}\n", 5 * tick);
    }
    text
}

/// Writes runs `NAME0.csv`, `NAME1.csv`…, and gives the words for them.
fn write_runs(folder: &Folder, name: &str, runs: impl Iterator<Item = String>) -> String {
    let write = |(place, text)| {
        folder.with(&format!("{name}{place}.csv"), text);
        format!("@{name}{place}.csv")
    };
    runs.enumerate().map(write).join(" ")
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().map_or(Vec::new(), |own| own.keys().map(String::as_str).sorted().collect())
}

#[test]
fn each_fault_gets_its_own_sensor_from_labels_on_every_tick_or_on_few() {
    for labelled in [1, 10] {
        let (folder, mut random) = (Folder::default(), Random::new(labelled as u64));
        let runs = (0..6).map(|place| run::<6>(&mut random, place % 3, labelled));
        let training = write_runs(&folder, "a", runs);
        let tests = write_runs(&folder, "b", (0..3).map(|place| run::<6>(&mut random, place, 1)));
        let learned =
            folder.run(&format!("learn {training} --target fault --test {tests} -o @m.json"));
        assert_eq!((&learned["runs"], &learned["tick"]), (&json!(6), &json!("5")));
        assert_eq!(learned["held_out"], "runs");
        assert_eq!(keys(&learned["weights"])[..3], ["s0", "s1", "s2"]);
        // Each run has one change in its 325 sound ticks, and one in its 174 faulty ones.
        let stays = &learned["persistence"]["fault"];
        assert_near(&stays["0"], 1.0 - 1.0 / 325.0, 1e-3, "staying sound");
        assert_near(&stays["1"], 1.0 - 1.0 / 174.0, 2e-3, "staying faulty");
        for file in learned["test"]["files"].items() {
            assert!(file["accuracy"].number() > 0.9, "{learned}");
        }

        // The saved model scores the same, and so does a replay that is counted here.
        let again = folder.run(&format!("learn @m.json --test {tests}"))["test"].clone();
        assert_eq!(again["confusion"], learned["test"]["confusion"]);
        assert_near(&again["log_loss"], learned["test"]["log_loss"].number(), 1e-12, "the loss");
        let (replay, log) = (folder.run("infer @m.json --cases @b0.csv"), folder.read("b0.csv"));
        let is_right = |(case, row): &(&Value, &str)| {
            (case["marginals"]["fault"]["1"].number() > 0.5) == row.ends_with('1')
        };
        let right =
            replay["cases"].items().iter().zip(log.lines().skip(1)).filter(is_right).count();
        assert_near(
            &learned["test"]["files"][0]["accuracy"],
            right as f64 / 500.0,
            1e-12,
            "replay",
        );
    }
}

#[test]
fn one_long_log_is_held_out_in_blocks_and_its_drift_predicts_nothing() {
    // Labels and sensors wander on their own, so only a tick's neighbours could predict it.
    let mut random = Random::new(3);
    let (mut levels, mut label) = ([0.0; 4], 0);
    let row = |tick| {
        levels = levels.map(|level| 0.995 * level + noise(&mut random));
        label ^= u32::from(random.below(60) == 0);
        format!("{tick},{},{label}\n", levels.iter().map(|level| format!("{level:.3}")).join(","))
    };
    let folder = Folder::of("a.csv", format!("tick,a,b,c,d,y\n{}", (0..3_000).map(row).join("")));
    for flags in ["", "--ignore tick", "--bins 4"] {
        let learned = folder.run(&format!("learn @a.csv --target y {flags}"));
        assert_eq!(
            (&learned["held_out"], &learned["held_out_rows"]),
            (&json!("blocks"), &json!(3_000))
        );
        assert!(learned["accuracy"].number() < 0.62, "{flags}: {learned}");
    }
}

#[test]
fn a_fault_that_came_once_is_still_learned() {
    let (folder, mut random) = (Folder::default(), Random::new(4));
    let sound = |text: String| text.lines().take(250).map(|row| format!("{row}\n")).collect();
    let runs = (0..6).map(|place| (place, run::<3>(&mut random, 1, 1)));
    let logs =
        write_runs(&folder, "a", runs.map(|(at, text)| if at == 2 { text } else { sound(text) }));
    let learned = folder.run(&format!("learn {logs} --target fault"));
    assert!(learned["f1"]["1"].number() > 0.85 && learned["held_out"] == "blocks", "{learned}");
}

/// Separate cases of four sensors, and a label that is wrong one time in fifty.
fn cases(rule: impl Fn([f64; 4]) -> bool) -> Folder {
    let mut random = Random::new(5);
    let row = |_| {
        let shared = 30.0 * random.uniform::<f64>();
        let values =
            [0.0, 0.0, shared, shared].map(|own| own + 1.0 + 9.0 * random.uniform::<f64>());
        let label = rule(values) != (random.below(50) == 0);
        format!("{},{label}\n", values.iter().map(|value| format!("{value:.3}")).join(","))
    };
    Folder::of("a.csv", format!("speed,torque,inlet,outlet,y\n{}", (0..2_000).map(row).join("")))
}

#[test]
fn derived_readings_are_kept_only_where_they_earn_their_place() {
    let learn = |folder: &Folder| folder.run("learn @a.csv --target y -o @m.json");
    let folder =
        cases(|[speed, torque, inlet, outlet]| speed * torque > 55.0 || inlet - outlet > 4.0);
    let learned = learn(&folder);
    let expected = json!({
        "inlet_minus_outlet": {"difference": ["inlet", "outlet"]},
        "speed_times_torque": {"product": ["speed", "torque"]},
    });
    assert_eq!(learned["derived"], expected);
    assert!(learned["accuracy"].number() > 0.96, "{learned}");
    for (speed, is_true) in [(7, false), (8, true)] {
        let given =
            format!("--given speed={speed} --given torque=7.5 --given inlet=9 --given outlet=9");
        let answer = folder.run(&format!("infer @m.json {given}"));
        assert_eq!(answer["marginals"]["y"]["true"].number() > 0.5, is_true);
    }
    let plain = folder.run("learn @a.csv --target y --derived 0");
    assert!(plain["derived"].is_null() && plain["accuracy"].number() < 0.9, "{plain}");

    let learned = learn(&cases(|values| values[0] > 6.0));
    assert_eq!((keys(&learned["weights"]), keys(&learned["derived"])), (vec!["speed"], vec![]));
    assert_near(&learned["cuts"]["speed"][0], 6.0, 0.05, "the rule's own cut");
    assert_eq!(keys(&learn(&cases(|_| false))["weights"]), [""; 0]);
}

#[test]
fn with_no_target_the_bins_follow_what_the_columns_share() {
    let states = |slope: f64| {
        let mut random = Random::new(6);
        let row = |_| {
            let cause = noise(&mut random);
            format!("{cause:.3},{:.3}\n", slope * cause + noise(&mut random))
        };
        let folder = Folder::of("a.csv", format!("x,y\n{}", (0..2_000).map(row).join("")));
        folder.run("learn @a.csv")["states"]["x"].items().len()
    };
    assert!(states(0.0) <= 3 && states(10.0) == 8);
}

#[test]
fn a_step_of_em_on_sparse_labels_equals_a_sum_over_every_history() {
    // Tick 6 is a gap, and the readings count at a quarter of their weight.
    let (labels, readings) = ("0...1.-..1.0..1", "001011-0101001.");
    let row = |(tick, (label, reading)): (usize, (char, char))| match label {
        '-' => String::new(),
        _ => format!("{tick},{label},{reading}\n").replace('.', "?"),
    };
    let rows = labels.chars().zip(readings.chars()).enumerate().map(row).join("");
    let folder = Folder::of("a.csv", format!("tick,y,x\n{rows}"));
    let [before, after] = [0, 1].map(|iterations| {
        let flags = format!("--method naive --prior laplace --folds 0 --iterations {iterations}");
        folder.run(&format!("learn @a.csv --time tick --target y {flags} -o @m.json"));
        Dynamic::find(&saved(&folder, "m.json")).unwrap().later().to_vec()
    });
    assert_eq!(before[1].numbers, after[1].numbers, "the sensor's table stays");

    let digit =
        |text: &str, tick: usize| text.chars().nth(tick)?.to_digit(2).map(|own| own as usize);
    let (mut counts, mut total) = ([0.0; 4], 0.0);
    for history in 0..1usize << labels.len() {
        let state = |tick: usize| history >> tick & 1;
        if (0..labels.len()).any(|tick| digit(labels, tick).is_some_and(|own| own != state(tick))) {
            continue;
        }
        let steps = (1..labels.len()).map(|tick| 2 * state(tick - 1) + state(tick));
        let seen = (0..labels.len()).filter_map(|t| Some(2 * state(t) + digit(readings, t)?));
        let weight = steps.clone().map(|entry| before[0].numbers[entry]).product::<f64>()
            * seen.map(|entry| before[1].numbers[entry].powf(0.25)).product::<f64>();
        steps.for_each(|entry| counts[entry] += weight);
        total += weight;
    }
    let counts = counts.map(|count| 1.0 + count / total);
    let expected: [f64; 4] = from_fn(|entry| counts[entry] / (counts[entry] + counts[entry ^ 1]));
    assert_all_near(&after[0].numbers, &expected, 1e-12);
}

#[test]
fn a_monitor_fits_in_four_kilobytes_unless_more_is_allowed() {
    let (folder, mut random) = (Folder::default(), Random::new(7));
    let logs = write_runs(&folder, "a", (0..3).map(|_| run::<5>(&mut random, 0, 1)));
    let memory = |flags: &str| {
        let learned = folder.run(&format!("learn {flags} --target fault --folds 0 -o @m.json"));
        assert_eq!(learned["memory_bytes"], folder.run("compile @m.json -o @m")["memory_bytes"]);
        learned["memory_bytes"].number()
    };
    assert!(memory(&format!("{logs} --bins 3")) <= 4_096.0);
    assert!(memory(&format!("{logs} --bins 3 --max-ram 1000000")) > 4_096.0);

    // So many sensors do not fit, until those that are of no use are left out.
    folder.with("wide.csv", run::<150>(&mut random, 77, 1));
    assert!(memory("@wide.csv --derived 0") <= 4_096.0);
    assert!(folder.run("learn @m.json --test @wide.csv")["test"]["accuracy"].number() > 0.95);
    folder.run("infer @m.json --cases @wide.csv");
    let naive = "learn @wide.csv --target fault --bins 3 --method naive -o @n.json";
    folder.refuses(naive, &["bytes", "--max-ram"]);
    assert!(!folder.path("n.json").exists());
}

#[test]
fn relearning_can_keep_the_interface_and_the_memory() {
    let (folder, mut random) = (Folder::default(), Random::new(8));
    let [old, new] = ["a", "b"]
        .map(|name| write_runs(&folder, name, (0..2).map(|_| run::<3>(&mut random, 0, 1))));
    let compiled = |flags: String| {
        folder.run(&format!("learn {flags} --folds 0 -o @new.json"));
        let facts = folder.run("compile @new.json -o @m");
        (facts["interface_id"].clone(), facts["memory_bytes"].number(), folder.read("new.json"))
    };
    let deployed = compiled(format!("{old} --target fault"));
    folder.with("old.json", &deployed.2);
    assert_ne!(compiled(format!("{new} --target fault")).0, deployed.0);
    for flag in ["--keep-interface", "--structure"] {
        let (id, memory, text) = compiled(format!("{new} {flag} @old.json"));
        assert!(id == deployed.0 && memory <= deployed.1 && text != deployed.2, "{flag}");
    }
}

#[test]
fn a_reading_far_outside_the_log_is_a_surprise() {
    let (folder, mut random) = (Folder::default(), Random::new(9));
    folder.with("a.csv", run::<2>(&mut random, 0, 1));
    for flags in ["-o @m.json", "--bins 3 -o @m.json", "--unordered --ignore time -o @m.json"] {
        folder.run(&format!("learn @a.csv --target fault --folds 0 {flags}"));
        let replay = folder.run("infer @m.json --cases @a.csv");
        let evidence = replay["cases"].items().iter().map(|case| case["log_evidence"].number());
        let worst = evidence.fold(0.0, f64::min);
        for given in ["s0=1000", "s1=-1000"] {
            let far = folder.run(&format!("infer @m.json --given {given}"));
            assert!(far["log_evidence"].number() < worst - 10.0, "{flags}: {far}");
        }
    }
}

#[test]
fn files_saved_in_different_ways_make_the_same_log() {
    let (folder, mut random) = (Folder::default(), Random::new(10));
    let named = |text: String| text.replace(",0\n", ",sound\n").replace(",1\n", ",worn\n");
    let [first, second] = [0, 1].map(|_| named(run::<2>(&mut random, 0, 1)));
    let learn = |second: &str| {
        folder.with("a.csv", &first).with("b.csv", second);
        let learned = folder.try_run("learn @a.csv @b.csv --target fault --folds 0 -o @m.json");
        learned.map(|_| folder.read("m.json"))
    };
    let reversed = second.lines().map(|row| row.split(',').rev().join(";").replace('.', ","));
    let altered = format!("Line 2\r\n\r\n{}", reversed.format("\r\n")).to_uppercase();
    assert_eq!(learn(&altered).unwrap(), learn(&second).unwrap());

    let unlabelled = second.lines().filter_map(|row| Some(row.rsplit_once(',')?.0)).join("\n");
    let blank = second.replace(",sound\n", ",\n").replace(",worn\n", ",\n");
    assert_eq!(learn(&unlabelled).unwrap(), learn(&blank).unwrap());

    let row = second.lines().nth(7).unwrap();
    for (text, line, words) in [
        (second.replace("s1", "s9"), 1, "\"s9\" is not in the first file"),
        (second.replace(row, "30,1,ERR,sound"), 8, "\"s1\" is numeric, but \"ERR\""),
        (second.replace(row, "20,1,2,sound"), 8, "runs backwards"),
        (second.replace("worn", "wo rn").replace("sound", "sOUnd"), 2, "in an earlier file"),
    ] {
        let error = learn(&text).unwrap_err();
        let place = (error.file().unwrap().ends_with("b.csv"), error.line());
        assert!(error.cause().contains(words) && place == (true, Some(line)), "{error}");
    }
}

#[test]
fn marks_and_faults_count_as_much_late_in_a_long_log_as_early() {
    let rows =
        (0..5_000).map(|row| format!("{}.25,{}\n", row * 7 % 5_000, row * 7 % 5_000 / 2_500));
    let mut rows = rows.collect_vec();
    let learn = |rows: &[String]| {
        let folder = Folder::of("a.csv", format!("x,y\n{}", rows.concat()));
        let learned =
            folder.try_run("learn @a.csv --target y --missing=-999 --folds 0 -o @m.json")?;
        let again = folder.run("learn @a.csv --structure @m.json --missing=-999 --folds 0");
        assert_eq!(again["missing_cells"], learned["missing_cells"]);
        assert_near(&again["log_likelihood"], learned["log_likelihood"].number(), 1e-9, "again");
        Ok::<_, surmise_host::Error>(learned)
    };
    (rows[10], rows[4_900]) = ("-999,0\n".into(), "-999,0\n".into());
    let learned = learn(&rows).unwrap();
    assert_eq!((&learned["missing_cells"], &learned["cuts"]["x"]), (&json!(2), &json!([2499.8])));
    rows[4_950] = "ERR,0\n".into();
    assert_eq!(learn(&rows).unwrap_err().line(), Some(4_952));
}

#[test]
fn a_column_called_run_names_runs_unless_it_is_a_switch() {
    for (period, values, runs) in [(50, 2, 2), (10, 2, 1), (10, 10, 10)] {
        let row = |tick: usize| format!("{tick},{},{}\n", tick / period % values, tick / 7 % 2);
        let folder = Folder::of("a.csv", format!("time,run,x\n{}", (0..100).map(row).join("")));
        let learned = folder.run("learn @a.csv");
        assert_eq!(
            (&learned["runs"], learned["states"]["run"].is_null()),
            (&json!(runs), runs > 1)
        );
    }
}

#[test]
fn a_plot_of_a_long_log_is_small_and_keeps_its_spike_and_its_names() {
    let mut random = Random::new(11);
    let mut log = |rows: usize, spike: usize| {
        let row = |tick| {
            let heat =
                if tick == spike { 500.0 } else { noise(&mut random) + (tick / 100 % 2) as f64 };
            format!("{tick},{heat:.3},{}\n", ["<ok>", "worn"][tick / 100 % 2])
        };
        format!("tick,a&<b>,state\n{}", (0..rows).map(row).join(""))
    };
    let folder = Folder::of("a.csv", log(1_000, usize::MAX));
    folder.with("b.csv", log(20_000, 12_345));
    for (flags, title) in [("--folds 0", "belief in state"), ("--healthy --plot @a.svg", "score")] {
        folder.run(&format!("learn @a.csv --target state {flags} -o @m.json"));
        folder.run("infer @m.json --cases @b.csv --plot @b.svg");
        let svg = folder.read("b.svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let texts =
            document.descendants().filter_map(|node| Some(node.text()?.trim())).collect_vec();
        // The sensor's axis reaches 400 only if the one high row was drawn.
        for text in [title, "a&<b>", "state: 0 is <ok>, 1 is worn", "400"] {
            assert!(texts.contains(&text), "{text}: {texts:?}");
        }
        assert!(svg.len() < 200_000);
    }
    assert!(folder.read("a.svg").contains("alarm level"));
}

#[test]
fn a_saved_model_is_the_same_in_json_and_refused_by_line_when_damaged() {
    let folder = cases(|[speed, torque, ..]| speed * torque > 40.0);
    for name in ["m.json", "m.bif"] {
        folder.run(&format!("learn @a.csv --target y --unit speed=r/s --folds 0 -o @{name}"));
    }
    let [json, bif] = ["m.json", "m.bif"].map(|name| saved(&folder, name));
    for (own, other) in json.variables().iter().zip_eq(bif.variables()) {
        assert_eq!(
            (&own.name, &own.parents, &own.cuts),
            (&other.name, &other.parents, &other.cuts)
        );
        assert_all_near(&own.numbers, &other.numbers, 1e-12);
    }
    let text = folder.read("m.json");
    let line = |words: &str| text.lines().position(|line| line.contains(words)).map(|at| at + 1);
    for (old, new, words) in [
        ("\"version\": 1", "\"version\": 2", "newer"),
        ("\"product\"", "\"prodcut\"", "unknown key \"prodcut\""),
        ("\"parents\":[\"y\"]", "\"parents\":[\"z\"]", "unknown parent \"z\""),
        ("\"table\":[1.0]", "\"table\":[0.5]", "sum to 0.5"),
        ("\"cuts\":[]", "\"cuts\":[1]", "0 rising numbers"),
    ] {
        let error = folder.with("m.json", text.replacen(old, new, 1)).error("info @m.json");
        assert!(error.cause().contains(words) && error.line() == line(old), "{error}");
    }
}
