//! Times, gaps and runs.

use surmise::Random;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_testing::networks::binary;
use surmise_testing::{Folder, Json, assert_near, json, repository};

const REPLAY: &str = "infer two-faults.xdsl --cases @log.csv";

/// A log of quiet ticks at these times.
fn quiet(heading: &str, times: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let rows: String = times.into_iter().map(|time| format!("{time};quiet\n")).collect();
    format!("{heading};Alarm\n{rows}")
}

/// The log evidence of the log's last row.
fn last_evidence(folder: &Folder, flags: &str) -> f64 {
    folder.run(&format!("{REPLAY} {flags}"))["cases"].items().last().unwrap()["log_evidence"]
        .number()
}

/// The last answer for rows at these ticks, when every tick between has an empty row.
fn stepped(ticks: &[u32]) -> f64 {
    let row = |tick| if ticks.contains(&tick) { "quiet\n" } else { "?\n" };
    let rows: String = (0..=ticks[ticks.len() - 1]).map(row).collect();
    last_evidence(&Folder::of("log.csv", format!("Alarm\n{rows}")), "")
}

#[test]
fn every_spelling_of_the_times_gives_the_same_ticks() {
    let expected = stepped(&[0, 1, 2, 1442]);
    for (heading, times) in [
        ("tick", "7|8|9|1449"),
        ("time", "0,5|1|1,5|721,5"),
        ("Time (ms)", "1740700680000|1740700740000|1740700800000|1740787200000"),
        (
            "time",
            "2025-02-27T23:58:00Z|2025-02-28T05:29:00+05:30|2025-02-27T19:00:00-0500|2025-03-01 00:00:00 UTC",
        ),
        (
            "timestamp",
            "2025-03-30 01:58:00+01:00|2025-03-30 01:59:00+01:00|2025-03-30 03:00:00+02:00|2025-03-31 03:00:00+02:00",
        ),
        ("date", "27.02.2025 23:58|27.02.2025 23:59|28.02.2025 00:00|01.03.2025 00:00"),
        ("time", "2/27/2025 11:58 PM|2/27/2025 11:59 PM|2/28/2025 12:00 AM|3/1/2025 12:00 AM"),
        ("time", "27/02/25 23:58|27/02/25 23:59|28/02/25 00:00|01/03/25 00:00"),
        ("time", "27 Feb 2025 23:58|27 Feb 2025 23:59|28 February 2025|1 March 2025"),
        (
            "time",
            "Thu, 27 Feb 2025 23:58:00 +0000|Thu, 27 Feb 2025 23:59:00 GMT|Fri, 28 Feb 2025 00:00:00 GMT|Sat, 01 Mar 2025 00:00:00 GMT",
        ),
        (
            "time",
            "Thu Feb 27 23:58:00 2025|Thu Feb 27 23:59:00 2025|Fri Feb 28 00:00:00 2025|Sat Mar  1 00:00:00 2025",
        ),
        (
            "time",
            "2025-02-27 23:58:00,250|2025-02-27 23:59:00,250|2025-02-28 00:00:00,250|2025-03-01 00:00:00,250",
        ),
        ("time", "20250227235800|20250227235900|20250228000000|20250301000000"),
        ("time", "23:59:58|23:59:59|00:00:00|00:24:00"),
        ("Date;Time", "2025/02/27;23:58|2025/02/27;23:59|2025/02/28;00:00|2025/03/01;00:00"),
        ("", "2025-02-27 23:58:00|2025-02-27 23:59:00|2025-02-28 00:00:00|2025-03-01 00:00:00"),
    ] {
        let folder = Folder::of("log.csv", quiet(heading, times.split('|')));
        assert_near(last_evidence(&folder, ""), expected, 1e-9, times);
    }
}

#[test]
fn times_that_could_mean_two_things_are_refused_until_a_flag_settles_them() {
    let folder = Folder::of("log.csv", quiet("date", ["01/02/2025", "02/02/2025", "04/02/2025"]));
    folder.refuses(REPLAY, &["01/02/2025", "--dates"]);
    assert_eq!(folder.run(&format!("{REPLAY} --dates day-first"))["tick"], "86400 s");

    folder.with("log.csv", quiet("tick", [0, 10, 20])).refuses(REPLAY, &["--tick"]);
    assert_near(last_evidence(&folder, "--tick 1"), stepped(&[0, 10, 20]), 1e-9, "ten ticks a row");
}

#[test]
fn jitter_is_no_gap_and_a_lost_row_is_one() {
    let (folder, mut random) = (Folder::default(), Random::new(4));
    for trial in 0..40 {
        let ticks: Vec<_> = (0..200).filter(|_| random.below(20) > 0).collect();
        // Either each stamp is off its beat, or each step is a little long or short.
        let mut drift = 0.0;
        let mut time = |&tick: &u32| {
            drift = drift * f64::from(trial % 2) + 0.3 * (random.uniform::<f64>() - 0.5);
            format!("{:.4}", 1e9 + 5.0 * (f64::from(tick) + drift))
        };
        let replay = folder.with("log.csv", quiet("time", ticks.iter().map(&mut time))).run(REPLAY);
        assert_eq!(replay["gaps"], ticks.windows(2).filter(|pair| pair[1] > pair[0] + 1).count());
    }
    let late = [0.0, 1.0, 2.0, 2.7, 4.3, 5.0, 6.0, 7.0];
    assert_eq!(folder.with("log.csv", quiet("time", late)).run(REPLAY)["gaps"], 0);
}

#[test]
fn a_learned_model_remembers_its_tick_in_every_format() {
    let state = |minute: u32| if minute % 10 < 5 { "open" } else { "shut" };
    let rows: String =
        (0..60).map(|minute| format!("2025-01-01 08:{minute:02}:00,{}\n", state(minute))).collect();
    let folder = Folder::of("train.csv", format!("time,valve\n{rows}"));
    let replay = |model: &str, text: &str| {
        let replay = folder.with("log.csv", text).run(&format!("infer @{model} --cases @log.csv"));
        replay["cases"].items().last().unwrap()["marginals"]["valve"]["open"].number()
    };
    for model in ["m.bif", "m.xml", "m.net", "m.xdsl"] {
        let learned = folder.run(&format!("learn @train.csv --time time -o @{model}"));
        assert_eq!(learned["tick"], "60 s");
        let sparse = replay(model, "time,valve\n2025-06-01 10:00,open\n2025-06-01 10:03,?\n");
        assert_near(sparse, replay(model, "valve\nopen\n?\n?\n?\n"), 1e-12, model);
    }
    folder.run("compile @m.bif -o @m");
    assert!(folder.read("m.h").contains("M_TICK_MICROSECONDS 60000000\n"));
    for [first, second] in [["2025-06-01 10:00:00", "2025-06-01 10:00:01"], ["0", "60000"]] {
        folder.with("log.csv", format!("time;valve\n{first};open\n{second};open\n"));
        folder.refuses("infer @m.bif --cases @log.csv", &["60 s", "--tick"]);
    }
}

#[test]
fn learning_across_a_gap_equals_learning_from_its_empty_ticks() {
    let (folder, mut random) = (Folder::default(), Random::new(2));
    let (mut sparse, mut dense) = ("tick,u,v\n".to_owned(), "tick,u,v\n".to_owned());
    for tick in 0..600 {
        let row = format!("{tick},{},{}\n", tick / 7 % 2, random.below(2));
        if tick % 200 < 150 || tick == 599 {
            (sparse, dense) = (sparse + &row, dense + &row);
        } else {
            dense += &format!("{tick},?,?\n");
        }
    }
    let learn = |text: &str| {
        let line = "learn @log.csv --time tick --method naive --target u --folds 0 -o @m.bif";
        let learned = folder.with("log.csv", text).run(line);
        (folder.read("m.bif"), learned["log_likelihood"].number())
    };
    let (sparse, dense) = (learn(&sparse), learn(&dense));
    assert_eq!(sparse.0, dense.0);
    assert_near(sparse.1, dense.1, 1e-12, "the log likelihood");
}

#[test]
fn interleaved_runs_are_answered_as_they_would_be_alone() {
    let (folder, mut random) = (Folder::default(), Random::new(6));
    let row = |tick| (random.below(4), tick, ["quiet", "ringing", "?"][random.below(3) as usize]);
    let rows: Vec<_> = (0..120).map(row).collect();
    let cases = |keep: &dyn Fn(u32) -> bool| {
        let kept = rows.iter().filter(|row| keep(row.0));
        let lines: String =
            kept.map(|(run, tick, alarm)| format!("{run},{tick},{alarm}\n")).collect();
        folder.with("log.csv", format!("run,tick,Alarm\n{lines}"));
        folder.untimed(&format!("{REPLAY} --tick 1 --device"))["cases"].items().to_vec()
    };
    let together = cases(&|_| true);
    for run in 0..4 {
        let own =
            rows.iter().zip(&together).filter(|pair| pair.0.0 == run).map(|pair| pair.1.clone());
        assert_eq!(own.collect::<Vec<_>>(), cases(&|other| other == run));
    }
}

#[test]
fn a_leap_over_a_gap_equals_its_steps() {
    let mut random = Random::new(9);
    for _ in 0..100 {
        let count = 1 + random.below(5) as usize;
        let mut draw = |own: usize, candidates: usize| {
            let parents: Vec<_> =
                (0..candidates).filter(|&other| other == own || random.below(5) == 0).collect();
            let row = |_| [0.0, 1.0, 0.001, 0.999, 0.3][random.below(5) as usize];
            let chances: Vec<_> = (0..1 << parents.len()).map(row).collect();
            binary(&format!("v{own}x"), &parents, &chances)
        };
        let first = (0..count).map(|own| draw(own, own)).collect();
        let later = (0..count).map(|own| draw(own, count + own)).collect();
        let (model, all): (_, Vec<_>) =
            (Dynamic::new("", first, later).unwrap(), (0..count).collect());
        let gap = 200 + random.below(300);
        let compared = model.filter::<f64, _>(|ticks| {
            ticks.advance(&[], &[])?;
            let stepped = ticks.predict(gap, &all)?;
            ticks.skip_to(gap.into())?;
            for (leapt, stepped) in ticks.advance(&[], &all)?.marginals.iter().zip(stepped) {
                assert_near(leapt[1], stepped[1], 1e-10, "a marginal");
            }
            Ok(())
        });
        compared.unwrap();
    }
}

#[test]
fn years_of_silence_follow_the_closed_form() {
    fn check<T: surmise::Real>(tolerance: f64) {
        // Twelve faults that never heal. The first is by now all but certain.
        let hazard = |fault: usize| if fault == 0 { 1e-4 } else { 1e-10 * fault as f64 };
        let first = (0..12).map(|fault| binary(&format!("f{fault}x"), &[], &[0.0])).collect();
        let wear = |fault| binary("", &[fault], &[hazard(fault), 1.0]);
        let model = Dynamic::new("", first, (0..12).map(wear).collect()).unwrap();
        let (gap, survival) = (1_000_000_000, |fault| 1e9 * (-hazard(fault)).ln_1p());
        let answer = model.filter::<T, _>(|ticks| {
            ticks.advance(&[], &[])?;
            ticks.skip_to(gap)?;
            ticks.advance(&[(0, 0)], &[1, 11])
        });
        let answer = answer.unwrap();
        assert_near(answer.log_evidence, survival(0), tolerance, "still healthy, at e^-100000");
        assert_near(answer.marginals[0][0], survival(1).exp(), tolerance, "the slowest");
        assert_near(answer.marginals[1][0], survival(11).exp(), tolerance, "the fastest");
    }
    check::<f64>(1e-7);
    check::<f32>(1e-4);
}

#[test]
fn a_row_of_no_known_run_is_refused() {
    let folder = Folder::of("log.csv", "run,Alarm\n1,ringing\n#N/A,ringing\n");
    folder.refuses("infer two-faults.xdsl --cases @log.csv", &["line 3", "#N/A", "--exact-names"]);
    folder.with("log.csv", "dialogue,turn,mode,action,reward\nNaN,1,a,ask,0\n");
    folder.refuses("dialogue @log.csv --state mode --discount 0.5", &["line 2", "NaN"]);
}

#[test]
fn remarks_are_neither_readings_nor_variables() {
    let folder = Folder::of("log.csv", "note,Remarks\nC,checked\nD,\n");
    assert_eq!(folder.run("learn @log.csv")["unused_columns"], json!(["Remarks"]));
    folder.refuses("infer pump.bif --cases @log.csv", &["line 1", "no column"]);
}

#[test]
fn the_order_of_the_columns_does_not_change_what_is_learned() {
    let log = repository("examples/monitor/simulated_log.csv");
    let (folder, log) = (Folder::default(), std::fs::read_to_string(log).unwrap());
    let rows: Vec<_> = log.lines().take(150).collect();
    let reversed = rows.iter().map(|row| row.rsplit(',').collect::<Vec<_>>().join(","));
    folder.with("a.csv", rows.join("\n")).with("b.csv", reversed.collect::<Vec<_>>().join("\n"));
    for flags in ["--run run --time tick", "--ignore run,tick --require flow,current"] {
        let [a, b] =
            ["a", "b"].map(|name| folder.run(&format!("learn @{name}.csv --bins 3 {flags}")));
        assert_near(&a["bic"], &b["bic"], 1e-9, flags);
    }
}
