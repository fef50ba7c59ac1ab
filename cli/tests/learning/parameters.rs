//! Tables: counting, EM, hidden variables and noisy-OR.

use surmise_host::bayes::{Gate, Network, Variable};
use surmise_testing::{Value, assert_near, data, read_json};

use crate::{Folder, load, number, run};

fn check_trace(learned: &Value, expected: &Value) {
    let trace: Vec<_> = learned["log_likelihoods"].as_array().unwrap().iter().map(number).collect();
    for (updates, value) in expected["em_log_likelihood"].as_object().unwrap() {
        assert_near(trace[updates.parse::<usize>().unwrap()], number(value), 1e-9, updates);
    }
    assert!(trace.len() == 31 && trace.windows(2).all(|pair| pair[1] >= pair[0] - 1e-8));
}

#[test]
fn counts_and_em_match_the_references() {
    let expected = read_json(data!("learn/expected.json"));
    for name in ["asia", "alarm"] {
        let (network, answers) = (data!("bn/{name}.bif"), &expected[name]);
        let counted =
            run("learn {} --structure {} --prior none", &[&data!("learn/{name}.csv"), &network]);
        for key in ["log_likelihood", "bic", "parameters"] {
            assert_near(number(&counted[key]), number(&answers["true_graph"][key]), 1e-9, key);
        }
        let paths = [&*data!("learn/{name}_missing.csv"), &network];
        check_trace(
            &run("learn {} --structure {} --prior none --iterations 30", &paths),
            &answers["missing"],
        );
        let unchanged = run("learn {} --structure {} --refine --iterations 0", &paths);
        assert_near(
            number(&unchanged["log_likelihood"]),
            number(&answers["missing"]["generating_log_likelihood"]),
            1e-7,
            name,
        );
    }
    for name in ["votes", "soybean"] {
        let line = "learn {} --method naive --target class --folds 0 --prior none --iterations 30";
        check_trace(
            &run(line, &[&data!("learn/{name}.csv")]),
            &expected[name]["naive_bayes_graph"],
        );
    }
}

#[test]
fn priors_add_their_counts() {
    let folder = Folder::new();
    let (cases, output) = (folder.file("c.csv", "a,b\nx,u\nx,u\nx,v\ny,v\n"), folder.path("n.bif"));
    for (prior, first_row) in
        [("none", 2.0 / 3.0), ("laplace", 3.0 / 5.0), ("bdeu --prior-cases 2", 2.5 / 4.0)]
    {
        run(&format!("learn {{}} --require a->b --prior {prior} -o {{}}"), &[&cases, &output]);
        assert_near(load(&output).variables()[1].numbers[0], first_row, 1e-12, prior);
    }
}

fn binary(name: &str, parents: &[usize], chances: &[f64]) -> Variable {
    let table = chances.iter().flat_map(|&chance| [1.0 - chance, chance]).collect();
    Variable::new(name, vec!["no".into(), "yes".into()], parents.to_vec(), table)
}

#[test]
fn a_hidden_cause_is_found() {
    let sensors = ["a", "b", "c", "d"].map(|name| binary(name, &[0], &[0.1, 0.8]));
    let folder = Folder::new();
    let truth = folder.network(
        "t.bif",
        &Network::new("t", [&[binary("h", &[], &[0.3])], &sensors[..]].concat()).unwrap(),
    );
    let (cases, output) = (folder.path("c.csv"), folder.path("n.bif"));
    run("sample {} --rows 20000 -o {}", &[&truth, &cases]);
    let learned = run("learn {} --structure {} --ignore h -o {}", &[&cases, &truth, &output]);
    assert_eq!(
        learned["log_likelihood"],
        run("learn {} --structure {} --ignore h", &[&cases, &truth])["log_likelihood"]
    );
    for sensor in &load(&output).variables()[1..] {
        // The hidden states may come out in either order.
        let (a, b) = (sensor.numbers[1], sensor.numbers[3]);
        assert!((a.min(b) - 0.1).abs() < 0.02 && (a.max(b) - 0.8).abs() < 0.02, "{sensor:?}");
    }
}

#[test]
fn noisy_or_links_and_leaks_are_recovered() {
    let gate = |name, parents, chances| Variable {
        gate: Gate::NoisyMax,
        ..binary(name, parents, chances)
    };
    let mut variables = ["flu", "cold", "rash"].map(|name| binary(name, &[], &[0.2])).to_vec();
    variables.extend([
        gate("fever", &[0, 1], &[0.0, 0.8, 0.0, 0.3, 0.02]),
        gate("itch", &[2], &[0.0, 0.6, 0.1]),
    ]);
    let folder = Folder::new();
    let truth = folder.network("t.bif", &Network::new("t", variables.clone()).unwrap());
    let (cases, output) = (folder.path("c.csv"), folder.path("links.csv"));
    run("sample {} --rows 40000 --missing 0.05 -o {}", &[&truth, &cases]);
    let learned = run("learn {} --noisy-or --target flu,cold,rash -o {}", &[&cases, &output]);
    assert!(number(&learned["log_loss"]) < 0.8 * number(&learned["baseline_log_loss"]));
    for (found, truth) in load(&output).variables().iter().zip(&variables) {
        assert_eq!((&found.name, &found.parents), (&truth.name, &truth.parents));
        assert!(
            found.numbers.iter().zip(&truth.numbers).all(|(a, b)| (a - b).abs() < 0.02),
            "{found:?}"
        );
    }
}
