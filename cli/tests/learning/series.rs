//! Two-slice networks.

use surmise::Random;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Variable, answer};
use surmise_testing::{assert_near, json, repository};

use crate::{Folder, load, number, run, try_run};

fn variable(name: &str, states: usize, parents: &[usize], table: &[f64]) -> Variable {
    Variable::new(
        name,
        (0..states).map(|state| format!("s{state}")).collect(),
        parents.to_vec(),
        table.to_vec(),
    )
}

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
            found
                .iter()
                .flatten()
                .zip(exact.iter().flatten())
                .for_each(|(&a, &b)| assert_near(a, b, 1e-5, "a marginal"));
        };
        let filtered = model.filter::<f32, _>(|ticks| {
            for tick in 0..5 {
                let mut reading = |&v: &usize| {
                    (random.below(3) == 0)
                        .then(|| (v, random.below(model.first.states(v) as u32) as usize))
                };
                let readings: Vec<_> = all.iter().filter_map(&mut reading).collect();
                let more = [
                    evidence.clone(),
                    readings.iter().map(|&(v, state)| (tick * count + v, state)).collect(),
                ]
                .concat();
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
    assert!(
        follow::<f32>()
            .into_iter()
            .zip(follow::<f64>())
            .all(|(narrow, wide)| (narrow - wide).abs() < 1e-5)
    );
}

#[test]
fn a_state_that_was_very_unlikely_comes_back() {
    let sensor = |parent| variable("seen", 2, &[parent], &[0.9, 0.1, 0.1, 0.9]);
    let first = vec![variable("kind", 2, &[], &[0.5, 0.5]), sensor(0)];
    let model =
        Dynamic::new("", first, vec![variable("kind", 2, &[0], &[1.0, 0.0, 0.0, 1.0]), sensor(2)])
            .unwrap();
    let last = model.filter::<f32, _>(|ticks| {
        (0..2_001)
            .map(|tick| ticks.advance(&[(1, usize::from(tick >= 1_000))], &[0]))
            .collect::<Result<Vec<_>, _>>()
    });
    assert_near(last.unwrap()[2_000].marginals[0][1], 0.9, 1e-5, "one more for than against");
}

#[test]
fn a_known_network_is_recovered_from_its_log() {
    let (folder, truth) = (Folder::new(), machine());
    let (given, log, output) =
        (folder.network("t.net", &truth.both), folder.path("log.csv"), folder.path("n.bif"));
    for (missing, flags) in [("0", ""), ("0.2", " --structure {}")] {
        run(
            &format!("sample {{}} --rows 100000 --runs 50 --missing {missing} -o {{}}"),
            &[&given, &log],
        );
        let learned = run(
            &format!("learn {{}} --run run --time tick -o {{}}{flags}"),
            &[&log, &output, &given],
        );
        assert_eq!(
            learned["parents"],
            json!({"load": ["load[t-1]"], "wear": ["wear[t-1]", "load"], "heat": ["load", "wear"]})
        );
        for (found, truth) in
            Dynamic::find(&load(&output)).unwrap().later().iter().zip(truth.later())
        {
            assert!(
                found.numbers.iter().zip(&truth.numbers).all(|(a, b)| (a - b).abs() < 0.02),
                "{found:?}"
            );
        }
    }
}

#[test]
fn infer_filters_a_log_by_run() {
    let (folder, model) = (Folder::new(), repository("examples/models/two-faults.xdsl"));
    let log =
        folder.file("log.csv", format!("run,Alarm\n{},\nb,quiet\na,?\n", "a,ringing\n".repeat(10)));
    let answer = run("infer {} --cases {} --predict 100 --device", &[&model, &log]);
    let leak = |case: usize, key: &str| number(&answer["cases"][case][key]["Leak"]["yes"]);
    assert!(
        (leak(9, "marginals") - 0.5).abs() < 0.01
            && (leak(11, "marginals") - 0.5).abs() < 0.01
            && leak(10, "marginals") < 0.002
    );
    assert_near(
        1.0 - leak(9, "forecast"),
        (1.0 - leak(9, "marginals")) * 0.9999f64.powi(100),
        1e-5,
        "the forecast",
    );

    // With their suffixes, the names are an ordinary network's.
    let plain = run("infer {} --given Alarm_0=ringing --given Alarm_t=ringing", &[&model]);
    assert_near(
        number(&plain["marginals"]["Leak_t"]["yes"]),
        leak(1, "marginals"),
        1e-5,
        "two ticks",
    );
    let backwards = folder.file("log.csv", "time,Alarm\n2,quiet\n1,quiet\n");
    assert_eq!(try_run("infer {} --cases {}", &[&model, &backwards]).unwrap_err().line(), Some(3));
}

#[test]
fn temporal_xdsl_puts_earlier_parents_last() {
    let states = "<state id='a'/><state id='b'/>";
    let text = format!(
        "<smile><nodes><cpt id='Site'>{states}<probabilities>.5 .5</probabilities></cpt>\
         <cpt id='Rain' dynamic='plate'>{states}<parents>Site</parents><probabilities>.7 .3 .1 .9</probabilities></cpt></nodes>\
         <dynamic numslices='5'><cpt id='Rain' order='1'><parents>Rain</parents><probabilities>.6 .4 .2 .8 .3 .7 0 1</probabilities></cpt></dynamic></smile>"
    );
    let folder = Folder::new();
    let model = Dynamic::find(&load(&folder.file("m.xdsl", &text))).unwrap();
    assert_eq!(
        (&model.later()[0].numbers[..], &model.later()[1].parents[..]),
        (&[1.0, 0.0, 0.0, 1.0][..], &[2, 1][..])
    );
    let error =
        try_run("info {}", &[&folder.file("m.xdsl", text.replace("order='1'", "order='2'"))])
            .unwrap_err();
    assert!(error.cause().contains("Rain (arcs that skip a slice)"), "{error}");
}

#[test]
fn too_much_persistent_state_is_refused_with_its_size() {
    let first = (0..30).map(|v| variable(&format!("f{v}x"), 2, &[], &[0.5, 0.5])).collect();
    let later = (0..30).map(|v| variable("", 2, &[v], &[0.9, 0.1, 0.1, 0.9])).collect();
    let folder = Folder::new();
    let model = folder.network("m.bif", &Dynamic::new("", first, later).unwrap().both);
    let error = try_run("compile {} -o {}", &[&model, &folder.path("m")]).unwrap_err();
    assert!(error.cause().contains("1073741824 entries"), "{error}");
}
