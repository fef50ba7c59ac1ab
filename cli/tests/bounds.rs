//! The command line on layered networks.

use surmise::Random;
use surmise_host::bayes::sampling::sample;
use surmise_host::{Model, ReadOptions, Result};
use surmise_testing::layered::Layers;
use surmise_testing::{Folder, Json, Value, assert_fault, assert_near};

/// Runs a command on a model file with this text.
fn run(command: &str, model: &str, flags: &str) -> Result<Value> {
    Folder::of("model.csv", model).try_run(&format!("{command} @model.csv {flags}"))
}

fn given(evidence: &[(usize, usize)]) -> String {
    let flag =
        |&(variable, state): &(_, usize)| format!(" --given V{variable}={}", ["no", "yes"][state]);
    evidence.iter().map(flag).collect()
}

fn holds(interval: &Value, truth: f64) -> bool {
    interval[0].as_f64().is_none_or(|low| low <= truth) && truth <= interval[1].number()
}

#[test]
fn every_method_agrees_with_enumeration_whatever_the_order_of_rows() {
    let random = &mut Random::new(1);
    let models = [
        Layers::diagnosis(random, 7, 8),
        Layers::weak_sigmoid(random, 8, &[6]),
        Layers::weak_sigmoid(random, 5, &[4, 5]),
    ];
    for (kind, layers) in models.iter().enumerate() {
        let evidence = [(0, 0), (9, 1), (10, 1), (11, 0), (12, 1)];
        let (log_evidence, posteriors) = layers.enumerate(&evidence);
        let text = layers.csv();
        let (header, rows) = text.split_once('\n').unwrap();
        let text = [header].into_iter().chain(rows.lines().rev()).collect::<Vec<_>>().join("\n");
        for method in ["auto", "junction", "bounds", "bounds --device"] {
            let answer =
                run("infer", &text, &format!("--method {method}{}", given(&evidence))).unwrap();
            let (marginals, is_bounded) =
                (answer["marginals"].fields(), method.starts_with("bounds"));
            let is_exact = kind == 0 || !is_bounded;
            assert_eq!(answer["quality"] == "exact", is_exact, "{kind} {method}");
            assert_eq!(marginals.len(), posteriors.len() - evidence.len());
            for (name, marginal) in marginals {
                let truth = posteriors[name[1..].parse::<usize>().unwrap()];
                if is_exact {
                    assert_near(&marginal["yes"], truth, 1e-5, method);
                }
                if is_bounded {
                    assert!(holds(&answer["intervals"][name]["yes"], truth), "{kind} {name}");
                    assert!(holds(&answer["intervals"][name]["no"], 1.0 - truth), "{kind} {name}");
                }
            }
            assert!(!is_bounded || holds(&answer["log_evidence_bounds"], log_evidence));
        }
    }
}

#[test]
fn effects_that_get_no_run_of_their_own_are_still_bounded() {
    let random = &mut Random::new(2);
    let layers = Layers::diagnosis(random, 200, 1000);
    let (flags, text) = (given(&layers.case(random, 11)), layers.csv());
    let exact = run("infer", &text, &flags).unwrap();
    let rough = run("infer", &text, &format!("{flags} --max-ram 20000 --budget 20000000")).unwrap();
    assert_eq!((&exact["quality"], &rough["quality"]), (&"exact".into(), &"bounded".into()));
    assert_eq!(exact["ranking"][0], rough["ranking"][0]);
    for (name, marginal) in exact["marginals"].fields() {
        assert!(holds(&rough["intervals"][name]["yes"], marginal["yes"].number()), "{name}");
    }
}

#[test]
fn faults_are_named() {
    let model = "cause,effect,probability\n,Belt,0.1\nBelt,Squeal,1\nBelt,Slip,0.5\n";
    assert_eq!(run("info", model, "").unwrap()["effects"], 2);
    for (row, line, cause) in [
        ("Belt,Slip,0.2", 5, "the edge Belt -> Slip is repeated; it was first on line 4"),
        (",Belt,0.2", 5, "Belt with no cause is repeated"),
        ("Slip,Belt,0.2", 4, "cycle: Slip -> Belt -> Slip"),
        ("Belt,Heat,1.2", 5, "Belt -> Heat has the probability 1.2, outside [0, 1]"),
        ("Blet,Heat,0.2", 5, "Blet has no prior"),
    ] {
        assert_fault(run("info", &format!("{model}{row}"), "").unwrap_err(), line, cause);
    }
    let error = run("infer", model, "--given Squeal=no --given Slip=yes").unwrap_err();
    assert_eq!(error.kind(), "impossible_evidence");
    assert!(error.cause().contains("Slip cannot be yes"), "{error}");
    let error = run("info", "cause,effect,weight\n,A,-2\nA,B,1", "").unwrap_err();
    assert!(error.cause().contains("-2 is its prior probability"), "{error}");
}

#[test]
fn gibbs_sampling_runs_on_dense_networks() {
    let random = &mut Random::new(3);
    let (noisy_or, sigmoid) =
        (Layers::diagnosis(random, 60, 400), Layers::weak_sigmoid(random, 30, &[4]));
    for (layers, evidence) in
        [(&noisy_or, noisy_or.case(random, 6)), (&sigmoid, vec![(30, 1), (31, 0)])]
    {
        let model =
            Model::parse("model.csv", layers.csv().as_bytes(), &ReadOptions::default()).unwrap();
        let sampled = sample::<f32>(&model.network().unwrap(), &evidence, None, 1).unwrap();
        let bounded = run("infer", &layers.csv(), &given(&evidence)).unwrap();
        for cause in 0..layers.causes {
            let truth = &bounded["marginals"][format!("V{cause}")]["yes"];
            let tolerance = 5.0 * sampled.standard_errors[cause][1] + 1e-4;
            assert_near(sampled.marginals[cause][1], truth, tolerance, cause);
        }
    }
}

#[test]
fn a_rare_effect_keeps_its_digits() {
    for (rare, flags) in [(2f64.powi(-24), "--device"), (2f64.powi(-60), "--device"), (1e-18, "")] {
        let mut layers = Layers::of_causes(false, vec![0.25, 0.125]);
        layers.add_effect(0.0625, vec![(0, 0.5), (1, 0.75)]);
        layers.add_effect(rare, vec![(0, rare), (1, 2.0 * rare)]);
        layers.add_effect(0.0, vec![(0, rare)]);
        let posteriors = layers.enumerate(&[(2, 1)]).1;
        let answer = run("infer", &layers.csv(), &format!("--given V2=yes {flags}")).unwrap();
        assert_eq!(answer["quality"], "exact");
        for effect in [3, 4] {
            let estimate = answer["marginals"][format!("V{effect}")]["yes"].number();
            assert_near(estimate / posteriors[effect], 1.0, 1e-4, rare);
        }
    }
}

#[test]
fn compile_picks_the_method_that_infer_does() {
    let random = &mut Random::new(4);
    let mut deep = Layers::diagnosis(random, 3, 2);
    deep.add_effect(0.01, vec![(0, 0.7), (4, 0.4)]);
    for (layers, flags, method) in [
        (Layers::diagnosis(random, 7, 8), "", "bounds"),
        (Layers::diagnosis(random, 7, 8), "--mpe", "junction"),
        (deep.clone(), "", "junction"),
        (deep, "--method bounds", "bounds"),
        (Layers::weak_sigmoid(random, 5, &[4]), "", "junction"),
        (Layers::weak_sigmoid(random, 5, &[4, 5]), "", "junction"),
        (Layers::weak_sigmoid(random, 30, &[4]), "", "bounds"),
        (Layers::weak_sigmoid(random, 100, &[1]), "", "bounds"),
    ] {
        assert_eq!(run("infer", &layers.csv(), flags).unwrap()["method"], method);
        let compiled = run("compile", &layers.csv(), &format!("{flags} -o @image"));
        assert_eq!(compiled.unwrap()["method"], method);
    }
    for flag in ["--integer", "--standalone"] {
        let compiled =
            run("compile", &Layers::diagnosis(random, 7, 8).csv(), &format!("{flag} -o @image"));
        assert_eq!(compiled.unwrap()["method"], "junction");
    }
    let dense = Layers::weak_sigmoid(random, 40, &[40, 4]).csv();
    let error = run("compile", &dense, "-o unwritten").unwrap_err();
    assert!(error.cause().contains("--method bounds"), "{error}");
}
