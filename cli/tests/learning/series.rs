//! Two-slice networks.

use surmise::bayes::dynamic::{DynamicView, Filter};
use surmise::{Error, Image, Progress, Random, UNLIMITED};
use surmise_host::CompileOptions;
use surmise_host::bayes::answer;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_testing::networks::variable;
use surmise_testing::{Folder, Json, assert_all_near, assert_near, json, parse};

use crate::{folder_with, saved};

/// Up to five variables, with any arcs, some zeros, and the slices in opposite orders.
fn random_model(random: &mut Random) -> Dynamic {
    let sizes: Vec<_> = (0..=random.below(5)).map(|_| 1 + random.below(3) as usize).collect();
    let count = sizes.len();
    let mut draw = |own: usize, candidates: Vec<usize>| {
        let parents: Vec<_> = candidates.into_iter().filter(|_| random.below(3) == 0).collect();
        let mut table = Vec::new();
        for _ in 0..parents.iter().map(|parent| sizes[parent % count]).product() {
            let row: Vec<_> = (0..sizes[own])
                .map(|state| f64::from(random.below(6) + u32::from(state == 0)))
                .collect();
            table.extend(row.iter().map(|weight| weight / row.iter().sum::<f64>()));
        }
        variable(&format!("v{own}x"), sizes[own], &parents, &table)
    };
    let first = (0..count).map(|own| draw(own, (0..own).collect())).collect();
    let later = (0..count)
        .map(|own| draw(own, (0..count).chain(count + own + 1..2 * count).rev().collect()))
        .collect();
    Dynamic::new("random", first, later).unwrap()
}

#[test]
fn filtering_and_forecasts_equal_the_unrolled_network() {
    let mut random = Random::new(8);
    for _ in 0..150 {
        let model = random_model(&mut random);
        let (count, unrolled) = (model.count(), model.unroll(8).unwrap());
        let (all, mut evidence, mut earlier): (Vec<_>, Vec<_>, _) =
            ((0..count).collect(), Vec::new(), 0.0);
        let close = |found: &[Vec<f64>], exact: &[Vec<f64>]| {
            assert_all_near(&found.concat(), &exact[..count].concat(), 1e-5);
        };
        let filtered = model.filter::<f32, _>(|ticks| {
            for tick in 0..5 {
                let mut reading = |&v: &usize| {
                    (random.below(3) == 0)
                        .then(|| (v, random.below(model.first.states(v) as u32) as usize))
                };
                let readings: Vec<_> = all.iter().filter_map(&mut reading).collect();
                let mut more = evidence.clone();
                more.extend(readings.iter().map(|&(v, state)| (tick * count + v, state)));
                let (found, exact) =
                    (ticks.advance(&readings, &all), answer::<f64>(&unrolled, &more));
                assert_eq!(found.is_ok(), exact.is_ok());
                let (Ok(found), Ok(exact)) = (found, exact) else { continue };
                close(&found.marginals, &exact.marginals[tick * count..]);
                close(&ticks.predict(3, &all)?, &exact.marginals[(tick + 3) * count..]);
                assert_near(found.log_evidence, exact.log_evidence - earlier, 1e-5, "the evidence");
                (evidence, earlier) = (more, exact.log_evidence);
            }
            Ok(())
        });
        filtered.unwrap();
    }
}

#[test]
fn a_pruned_filter_is_exact_or_refuses() {
    let (mut random, mut met) = (Random::new(9), [0; 5]);
    for _ in 0..300 {
        let model = random_model(&mut random);
        let (count, unrolled, names) =
            (model.count(), model.unroll(9).unwrap(), model.first.names());
        let mut options = CompileOptions::default();
        for (index, name) in names.iter().enumerate() {
            match random.below(if index == 0 { 2 } else { 3 }) {
                0 => options.observed.push(name.clone()),
                1 => options.optional.push(name.clone()),
                _ => {}
            }
            options
                .query
                .extend((index + 1 == count || random.below(2) == 0).then(|| name.clone()));
        }
        let compiled = model.compile(&options).unwrap();
        assert_eq!(
            compiled.interface_id(),
            model.compile(&Default::default()).unwrap().interface_id()
        );
        let facts = compiled.facts();
        let must_be_read = |v: usize| {
            facts["must_be_read"].as_array().is_some_and(|list| list.contains(&json!(names[v])))
        };
        let image = Image::new(compiled.image()).unwrap();
        let mut memory = vec![0; image.memory_words()];
        let mut filter = Filter::new(DynamicView::from_image(image).unwrap(), &mut memory).unwrap();
        let (mut evidence, mut tick, mut earlier) = (Vec::new(), 0, 0.0);
        for _ in 0..6 {
            let (mut more, mut is_missing) = (evidence.clone(), false);
            for v in 0..count {
                let state = random.below(model.first.states(v) as u32);
                let is_observed = options.observed.contains(&names[v]);
                if !is_observed && !options.optional.contains(&names[v]) {
                    assert_eq!(filter.observe(v as u32, state), Err(Error::OutsidePlan));
                } else if random.below(if is_observed { 10 } else { 2 }) > 0 {
                    filter.observe(v as u32, state).unwrap();
                    more.push((tick * count + v, state as usize));
                } else {
                    is_missing |= must_be_read(v);
                }
            }
            let budget = [1, 50, UNLIMITED][random.below(3) as usize];
            let mut calls = std::iter::repeat_with(|| filter.advance(budget));
            let outcome = calls.find(|outcome| *outcome != Ok(Progress::Pending)).unwrap();
            let exact = match answer::<f64>(&unrolled, &more) {
                Ok(exact) if !is_missing => exact,
                _ => {
                    let fault =
                        if is_missing { Error::MissingReading } else { Error::ImpossibleEvidence };
                    assert_eq!(outcome, Err(fault));
                    met[usize::from(is_missing)] += 1;
                    continue;
                }
            };
            assert_near(
                filter.log_evidence().unwrap(),
                exact.log_evidence - earlier,
                1e-5,
                "the evidence",
            );
            filter.predict(3, UNLIMITED).unwrap();
            for v in 0..count {
                let (now, ahead) = (filter.marginal(v as u32), filter.forecast(v as u32));
                if !options.query.contains(&names[v]) && !options.observed.contains(&names[v]) {
                    assert_eq!([now, ahead], [Err(Error::OutsidePlan); 2]);
                    met[2] += 1;
                    continue;
                }
                assert_all_near(now.unwrap(), &exact.marginals[tick * count + v], 1e-5);
                match ahead {
                    Ok(ahead) => {
                        assert_all_near(ahead, &exact.marginals[(tick + 3) * count + v], 1e-5)
                    }
                    Err(error) => assert_eq!(error, Error::MissingReading),
                }
                met[3 + usize::from(ahead.is_ok())] += usize::from((0..count).any(must_be_read));
            }
            (evidence, earlier, tick) = (more, exact.log_evidence, tick + 1);
        }
    }
    assert!(met.iter().all(|&times| times > 50), "{met:?}");
}

#[test]
fn a_reading_that_is_repeated_as_a_tick_starts_holds_for_the_next() {
    let slice = Vec::from_iter((0..600).map(|v| variable(&format!("v{v}x"), 2, &[], &[0.5, 0.5])));
    let (structure, numbers, _) =
        Dynamic::new("", slice.clone(), slice).unwrap().parts::<f32>().unwrap();
    let view = DynamicView::from_parts(&structure, &numbers).unwrap();
    let mut memory = vec![0; view.memory_words()];
    let mut filter = Filter::new(view, &mut memory).unwrap();
    filter.observe(599, 1).unwrap();
    assert_eq!(filter.advance(1), Ok(Progress::Pending));
    filter.observe(599, 1).unwrap();
    for expected in [1.0, 1.0, 0.5] {
        filter.advance(UNLIMITED).unwrap();
        assert_eq!(filter.marginal(599).unwrap()[1], expected);
    }
}

#[test]
fn a_monitor_that_does_not_fit_is_told_what_would() {
    let folder = folder_with("m.bif", surmise_testing::networks::sticky_sensors(8).both);
    for back_end in ["", "--standalone"] {
        let line = format!("compile @m.bif -o @m --max-ram 4096 {back_end}");
        let cause = folder.error(&line).to_string();
        let (flags, rest) =
            cause.split_once("; with ").unwrap().1.split_once(" it needs ").unwrap();
        let report = folder.run(&format!("{line} {}", flags.replace('"', "")));
        assert_eq!(format!("{} bytes of memory", report["memory_bytes"]), rest);
        assert_eq!(report["persistent"], json!(["fault"]));
    }
    folder.refuses("compile @m.bif -o @m --max-ram 100", &["more than --max-ram 100; even with"]);
}

/// Two lasting causes and a sensor of both.
fn machine() -> Dynamic {
    let sensor = [0.7, 0.2, 0.1, 0.3, 0.5, 0.2, 0.2, 0.3, 0.5, 0.1, 0.1, 0.8];
    let first = vec![
        variable("load", 2, &[], &[0.5, 0.5]),
        variable("wear", 2, &[], &[0.9, 0.1]),
        variable("heat", 3, &[0, 1], &sensor),
    ];
    let wear = [0.95, 0.05, 0.7, 0.3, 0.2, 0.8, 0.05, 0.95];
    let later = vec![
        variable("load", 2, &[0], &[0.8, 0.2, 0.3, 0.7]),
        variable("wear", 2, &[1, 3], &wear),
        variable("heat", 3, &[3, 4], &sensor),
    ];
    Dynamic::new("machine", first, later).unwrap()
}

#[test]
fn a_million_ticks_in_32_bits_agree_with_64() {
    fn follow<T: surmise::Real>() -> Vec<f64> {
        let mut random = Random::new(3);
        let mut tick = |ticks: &mut surmise_host::bayes::dynamic::Ticks<T>| {
            ticks.advance(&[(2, random.below(3) as usize)], &[1]).unwrap().marginals[0][1]
        };
        machine().filter(|ticks| Ok((0..1_000_000).map(|_| tick(ticks)).collect())).unwrap()
    }
    assert_all_near(&follow::<f32>(), &follow::<f64>(), 1e-5);
}

#[test]
fn a_state_that_was_very_unlikely_comes_back() {
    let sensor = |parent| variable("seen", 2, &[parent], &[0.9, 0.1, 0.1, 0.9]);
    let first = vec![variable("kind", 2, &[], &[0.5, 0.5]), sensor(0)];
    let later = vec![variable("kind", 2, &[0], &[1.0, 0.0, 0.0, 1.0]), sensor(2)];
    let last = Dynamic::new("", first, later).unwrap().filter::<f32, _>(|ticks| {
        let advance = |tick| ticks.advance(&[(1, usize::from(tick >= 1_000))], &[0]);
        (0..2_001).map(advance).collect::<Result<Vec<_>, _>>()
    });
    assert_near(last.unwrap()[2_000].marginals[0][1], 0.9, 1e-5, "one more for than against");
}

#[test]
fn a_known_network_is_recovered_from_its_log() {
    let folder = folder_with("t.net", machine().both);
    for (missing, flags) in [("0", ""), ("0.2", "--structure @t.net")] {
        folder
            .run(&format!("sample @t.net --rows 100000 --runs 50 --missing {missing} -o @log.csv"));
        let learned =
            folder.run(&format!("learn @log.csv --run run --time tick -o @n.bif {flags}"));
        assert_eq!(
            learned["parents"],
            json!({"load": ["load[t-1]"], "wear": ["wear[t-1]", "load"], "heat": ["load", "wear"]})
        );
        let model = Dynamic::find(&saved(&folder, "n.bif")).unwrap();
        for (found, truth) in model.later().iter().zip(machine().later()) {
            assert_all_near(&found.numbers, &truth.numbers, 0.02);
        }
    }
}

#[test]
fn infer_filters_a_log_by_run() {
    let rings = "a,ringing\n".repeat(10);
    let folder = Folder::of("log.csv", format!("run,Alarm\n{rings},\nb,quiet\na,?\n"));
    let answer = folder.run("infer two-faults.xdsl --cases @log.csv --predict 100 --device");
    let leak = |case: usize, key: &str| answer["cases"][case][key]["Leak"]["yes"].number();
    assert_all_near(&[leak(9, "marginals"), leak(11, "marginals")], &[0.5; 2], 0.01);
    assert!(leak(10, "marginals") < 0.002);
    let sound = (1.0 - leak(9, "marginals")) * 0.9999f64.powi(100);
    assert_near(1.0 - leak(9, "forecast"), sound, 1e-5, "the forecast");

    // With their suffixes, the names are an ordinary network's.
    let plain = folder.run("infer two-faults.xdsl --given Alarm_0=ringing --given Alarm_t=ringing");
    assert_near(&plain["marginals"]["Leak_t"]["yes"], leak(1, "marginals"), 1e-5, "two ticks");
    folder.with("log.csv", "time,Alarm\n2,quiet\n1,quiet\n");
    assert_eq!(folder.error("infer two-faults.xdsl --cases @log.csv").line(), Some(3));
}

#[test]
fn temporal_xdsl_puts_earlier_parents_last() {
    let states = "<state id='a'/><state id='b'/>";
    let text = format!(
        "<smile><nodes><cpt id='Site'>{states}<probabilities>.5 .5</probabilities></cpt>\
         <cpt id='Rain' dynamic='plate'>{states}<parents>Site</parents><probabilities>.7 .3 .1 .9</probabilities></cpt></nodes>\
         <dynamic numslices='5'><cpt id='Rain' order='1'><parents>Rain</parents><probabilities>.6 .4 .2 .8 .3 .7 0 1</probabilities></cpt></dynamic></smile>"
    );
    let model = Dynamic::find(&parse("m.xdsl", &text).unwrap()).unwrap();
    assert_eq!(model.later()[0].numbers, [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(model.later()[1].parents, [2, 1]);
    let error = Folder::of("m.xdsl", text.replace("order='1'", "order='2'")).error("info @m.xdsl");
    assert!(error.cause().contains("Rain (arcs that skip a slice)"), "{error}");
}

#[test]
fn too_much_persistent_state_is_refused_with_its_size() {
    let first = (0..30).map(|v| variable(&format!("f{v}x"), 2, &[], &[0.5, 0.5])).collect();
    let later = (0..30).map(|v| variable("", 2, &[v], &[0.9, 0.1, 0.1, 0.9])).collect();
    let folder = folder_with("m.bif", Dynamic::new("", first, later).unwrap().both);
    folder.refuses("compile @m.bif -o @m", &["1073741824 entries"]);
}
