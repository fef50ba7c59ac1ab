use surmise::sequence::hmm::{BaumWelch, Filter, Hmm, HmmView, Trellis};
use surmise::{Error, Progress, Random, UNLIMITED};
use surmise_host::input::NameList;
use surmise_host::sequence::hmm;
use surmise_testing::{Folder, Json, assert_fault, assert_near, data, json, read_json, repository};

use crate::assert_close;

#[test]
fn the_references_are_matched() {
    let folder = Folder::beside(data!("hmm"));
    for case in read_json(data!("hmm/expected.json"))["cases"].fields().values() {
        let [model, sequences, path] =
            ["model", "data", "viterbi_path"].map(|key| case[key].text());
        let ask = |command: &str| folder.run(&format!("hmm {command} {model} {sequences}"));
        assert_close(&ask("score")["log_likelihood"], &case["log_likelihood"], 1e-10);
        assert_close(&ask("score --device")["log_likelihood"], &case["log_likelihood"], 1e-6);

        let decoded = ask("decode --posteriors");
        assert_close(&decoded["viterbi_log_probability"], &case["viterbi_log_probability"], 1e-10);
        let flat =
            |key: &str| decoded[key].items().iter().flat_map(Json::items).collect::<Vec<_>>();
        let posteriors = flat("posteriors");
        for (position, posterior) in case["posteriors"].fields() {
            assert_close(posteriors[position.parse::<usize>().unwrap()], posterior, 1e-8);
        }
        let digits = std::fs::read_to_string(data!("hmm/{path}")).unwrap().replace('\n', "");
        let states = flat("paths");
        let pairs = states.iter().zip(digits.chars());
        let differing = pairs.filter(|(state, digit)| **state != &json!(digit)).count();
        assert_eq!(states.len(), digits.len());
        assert!(differing < digits.len() / 100, "only ties may differ: {differing}");

        let once = ask("train --iterations 1");
        for key in ["start", "transition", "emission"] {
            assert_close(&once["model"][key], &case["model_after_1"][key], 1e-8);
        }
        let checkpoints = case["baum_welch_log_likelihood"].fields();
        let last = checkpoints.keys().next_back().unwrap();
        let trace = &ask(&format!("train --iterations {last}"))["trace"];
        for (updates, value) in checkpoints {
            assert_close(&trace[updates.parse::<usize>().unwrap()], value, 1e-8);
        }
        assert!(trace.numbers().is_sorted());
    }
}

/// Every path with its joint probability. With actions, a path starts one state earlier.
fn paths(model: &hmm::Hmm, steps: &[[usize; 2]]) -> Vec<(Vec<usize>, f64)> {
    let (states, symbols) = (model.states.len(), model.symbols.len());
    let mut paths: Vec<_> = (0..states).map(|state| (vec![state], model.start[state])).collect();
    for (position, &[action, symbol]) in steps.iter().enumerate() {
        if position > 0 || !model.actions.is_empty() {
            let extend = |(path, p): (Vec<usize>, f64)| {
                let row = &model.transitions[(action * states + path[path.len() - 1]) * states..];
                (0..states).map(move |next| ([&path[..], &[next]].concat(), p * row[next]))
            };
            paths = paths.into_iter().flat_map(extend).collect();
        }
        paths
            .iter_mut()
            .for_each(|(path, p)| *p *= model.emissions[path[path.len() - 1] * symbols + symbol]);
    }
    paths
}

#[test]
fn random_models_with_zeros_tiny_numbers_and_actions_match_enumeration() {
    let names = |count: u32| (0..count).map(|index| index.to_string()).collect::<NameList>();
    for seed in 0..1500 {
        let random = &mut Random::new(seed);
        let (states, actions) = (1 + random.below(4) as usize, random.below(3));
        let mut model = hmm::Hmm::random(states, names(3), names(actions), random).unwrap();
        for (table, width) in [
            (&mut model.start, states),
            (&mut model.transitions, states),
            (&mut model.emissions, 3),
        ] {
            for row in table.chunks_mut(width) {
                row.iter_mut().skip(1).for_each(|p| {
                    *p *= [1.0, 1.0, 0.0, 1e-15][random.below(2 + seed as u32 % 3) as usize]
                });
                row.rotate_left(random.below(width as u32) as usize);
                surmise_host::input::normalize_row(row, true, String::new).unwrap();
            }
        }
        let length = 1 + random.below(if states > 2 { 6 } else { 11 }) as usize;
        let steps: Vec<_> = (0..length)
            .map(|_| [random.below(actions) as usize, random.below(3) as usize])
            .collect();
        let (paths, (structure, numbers)) = (paths(&model, &steps), model.parts::<f32>().unwrap());
        let mass = |keep: &dyn Fn(&[usize]) -> f64| {
            paths.iter().map(|(path, p)| p * keep(path)).sum::<f64>()
        };
        let (total, lead) = (mass(&|_| 1.0), usize::from(actions > 0));

        let view = HmmView::from_parts(&structure, &numbers).unwrap();
        let [first, second, third] = &mut [[u64::MAX; 300]; 3];
        let mut filter = Filter::new(view, first).unwrap();
        let mut trellis = Trellis::new(view, length, second).unwrap();
        let mut trainer = BaumWelch::new(view, length, third).unwrap();
        let filtered = steps
            .iter()
            .try_for_each(|&[action, symbol]| filter.update(action as u32, symbol as u32));
        for &[action, symbol] in &steps {
            trellis.push(action as u32, symbol as u32).unwrap();
            trainer.push(action as u32, symbol as u32).unwrap();
        }
        if total == 0.0 {
            let ends = [trellis.smooth(UNLIMITED), trainer.run(UNLIMITED)];
            assert_eq!(filtered, Err(Error::ImpossibleEvidence));
            assert_eq!(ends, [Err(Error::ImpossibleEvidence); 2]);
            continue;
        }
        let near = |actual: f32, expected: f64| assert_near(actual, expected, 1e-5, seed);
        let in_state_0 = |position: usize| mass(&|path| f64::from(path[position] == 0)) / total;
        near(filter.log_likelihood(), total.ln());
        near(filter.probability(0).unwrap(), in_state_0(lead + length - 1));
        while trellis.smooth(1).unwrap() == Progress::Pending {}
        near(trellis.log_probability().unwrap(), total.ln());
        for position in 0..length {
            near(trellis.posterior(position, 0).unwrap(), in_state_0(lead + position));
        }
        while trellis.decode(1).unwrap() == Progress::Pending {}
        let best = paths.iter().map(|path| path.1).fold(0.0, f64::max);
        let decoded: Vec<_> =
            (0..length).map(|position| trellis.state(position).unwrap() as usize).collect();
        near(trellis.log_probability().unwrap(), best.ln());
        let mut decoded = paths.iter().filter(|(path, _)| path[lead..] == decoded);
        assert!(decoded.any(|(_, p)| *p >= best * (1.0 - 1e-5)), "{seed}");

        while trainer.run(1).unwrap() == Progress::Pending {}
        near(trainer.update().unwrap(), total.ln());
        let moves = |to: Option<usize>| {
            let counts = |(pair, step): &(&[usize], &[usize; 2])| {
                pair[0] == 0 && step[0] == 0 && to.is_none_or(|to| pair[1] == to)
            };
            mass(&|path| path.windows(2).zip(&steps[1 - lead..]).filter(counts).count() as f64)
                / total
        };
        let learned = trainer.model().unwrap();
        near(learned.start()[0], in_state_0(0));
        if moves(None) > 1e-12 {
            near(learned.transitions(0).unwrap()[0], moves(Some(0)) / moves(None));
        }
        let showings = |symbol: Option<usize>| -> f64 {
            let fitting =
                (0..length).filter(|&step| symbol.is_none_or(|own| steps[step][1] == own));
            fitting.map(|step| in_state_0(lead + step)).sum()
        };
        if showings(None) > 1e-12 {
            near(learned.emissions(1).unwrap()[0], showings(Some(1)) / showings(None));
        }
    }
}

#[test]
fn a_state_far_below_the_smallest_float_comes_back() {
    let model =
        Hmm::<2, 2>::new([0.5; 2], [[1.0, 0.0], [0.0, 1.0]], [[0.9, 0.1], [0.1, 0.9]]).unwrap();
    let (mut small, mut large) =
        ([0; Filter::<f32>::memory_words(2)], vec![0; Trellis::<f32>::memory_words(2, 2001)]);
    let mut filter = Filter::new(model.view(), &mut small).unwrap();
    let mut trellis = Trellis::new(model.view(), 2001, &mut large).unwrap();
    for position in 0..2001 {
        filter.update(0, u32::from(position >= 1000)).unwrap();
        trellis.push(0, u32::from(position >= 1000)).unwrap();
    }
    assert_eq!(trellis.push(0, 0), Err(Error::Full));
    assert_eq!(filter.update(1, 0), Err(Error::OutOfRange));
    trellis.smooth(UNLIMITED).unwrap();
    assert_near(filter.probability(1).unwrap(), 0.9, 1e-4, "filter");
    assert_near(trellis.posterior(999, 1).unwrap(), 0.9, 1e-4, "smoother");
    assert_eq!(trellis.decode(UNLIMITED).and_then(|_| trellis.state(0)), Ok(1));
}

#[test]
fn polytree_inference_on_the_unrolled_model_equals_forward_backward() {
    let symbols = ["hum", "squeal", "hum", "squeal", "rattle", "squeal"];
    let folder = Folder::of("log.txt", symbols.join(" "));
    let smoothed = folder.run("hmm decode drill.json @log.txt --posteriors");
    folder.run("hmm unroll drill.json --length 6 -o @net.bif");
    let mut infer = "infer @net.bif --method=polytree".to_owned();
    infer
        .extend((1..).zip(symbols).map(|(step, symbol)| format!(" --given=Symbol{step}={symbol}")));
    let inferred = folder.run(&infer);
    assert_close(&inferred["log_evidence"], &smoothed["log_likelihood"], 1e-12);
    for position in 0..6 {
        let marginal = inferred["marginals"][format!("State{}", position + 1)].fields().values();
        assert_close(&marginal.cloned().collect(), &smoothed["posteriors"][0][position], 1e-12);
    }
}

#[test]
fn a_switch_is_learned_from_a_log_of_actions() {
    let random = &mut Random::new(1);
    let step = |is_on: &mut bool, _| {
        let flips = random.below(2) == 0;
        *is_on ^= flips;
        let looks_lit = *is_on != (random.below(10) == 0);
        let action = if flips { "flip" } else { "wait" };
        Some(format!("{action}/{} ", if looks_lit { "lit" } else { "dark" }))
    };
    let folder = Folder::of("log.txt", (0..3000).scan(false, step).collect::<String>());
    folder.run("hmm init @log.txt --states 2 --actions -o @start.json");
    let model =
        &folder.run("hmm train @start.json @log.txt --restarts 3 -o @switch.pomdp")["model"];
    let flip = usize::from(model["actions"][1] == "flip");
    assert!(model["transition"][flip].numbers()[1] > 0.99, "{model}");
    assert!(model["transition"][1 - flip].numbers()[0] > 0.99, "{model}");
    assert_near((model["emission"].numbers()[0] - 0.5).abs(), 0.4, 0.03, "the sensor");
    let tracked = folder.run("track @switch.pomdp --step flip,lit");
    assert_near(tracked["beliefs"].numbers().iter().sum::<f64>(), 1.0, 1e-9, "the saved POMDP");
}

#[test]
fn faults_are_named_with_their_lines() {
    let good = std::fs::read_to_string(repository("examples/models/drill.json")).unwrap();
    for (from, to, log, line, cause) in [
        ("", "", "hum\n\nhum squel", 3, "unknown symbol \"squel\"; nearest: \"squeal\""),
        ("[0.9, 0.1, 0]", "[0, 0, 1]", "rattle\nrattle hum", 2, "probability zero"),
        ("0.09", "0.2", "hum", 5, "the transition from state sharp sum to 1.11"),
        ("[0, 0.2, 0.8]", "[0.2, 0.8]", "hum", 10, "its list 3 is not a list of 3"),
        ("\"rattle\"", "\"hum\"", "hum", 3, "has \"hum\" twice"),
        ("0.1, 0],", "0.1, 0]", "hum", 5, "not valid JSON"),
    ] {
        let folder = Folder::of("m.json", good.replace(from, to));
        assert_fault(folder.with("log.txt", log).error("hmm score @m.json @log.txt"), line, cause);
    }
}
