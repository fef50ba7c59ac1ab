//! Tables: counting, EM, hidden variables and noisy-OR.

use surmise::Random;
use surmise_host::bayes::{Gate, Variable};
use surmise_testing::networks::{binary, network, variable};
use surmise_testing::{Folder, Json, Value, assert_all_near, assert_near, data, read_json};

use crate::{folder_with, saved};

fn check_trace(learned: &Value, expected: &Value) {
    let trace = learned["log_likelihoods"].numbers();
    for (updates, value) in expected["em_log_likelihood"].fields() {
        assert_near(trace[updates.parse::<usize>().unwrap()], value, 1e-9, updates);
    }
    assert!(trace.len() == 31 && trace.windows(2).all(|pair| pair[1] >= pair[0] - 1e-8));
}

#[test]
fn counts_and_em_match_the_references() {
    let (folder, expected) = (Folder::beside(data!("")), read_json(data!("learn/expected.json")));
    for name in ["asia", "alarm"] {
        let learn = |cases, flags| {
            folder.run(&format!("learn learn/{name}{cases} --structure bn/{name}.bif {flags}"))
        };
        let counted = learn(".csv", "--prior none");
        for key in ["log_likelihood", "bic", "parameters"] {
            assert_near(&counted[key], &expected[name]["true_graph"][key], 1e-9, key);
        }
        let answers = &expected[name]["missing"];
        check_trace(&learn("_missing.csv", "--prior none --iterations 30"), answers);
        let unchanged = &learn("_missing.csv", "--refine --iterations 0")["log_likelihood"];
        assert_near(unchanged, &answers["generating_log_likelihood"], 1e-7, name);
    }
    for name in ["votes", "soybean"] {
        let flags = "--method naive --target class --folds 0 --prior none --iterations 30";
        let learned = folder.run(&format!("learn learn/{name}.csv {flags}"));
        check_trace(&learned, &expected[name]["naive_bayes_graph"]);
    }
}

#[test]
fn a_step_of_em_and_its_scores_equal_sums_over_every_completion() {
    const ROWS: usize = 60;
    // A loop of four variables, each with three states.
    let families: [(&str, &[usize]); 4] = [("a", &[]), ("b", &[0]), ("c", &[0]), ("d", &[1, 2])];
    let worlds: Vec<_> = (0..81).map(|code| [1, 3, 9, 27].map(|unit| code / unit % 3)).collect();
    let entry = |child: usize, world: &[usize; 4]| {
        3 * families[child].1.iter().fold(0, |row, &parent| 3 * row + world[parent]) + world[child]
    };
    let normalised = |table: &Vec<f64>| -> Vec<f64> {
        table.chunks(3).flat_map(|row| row.iter().map(|p| p / row.iter().sum::<f64>())).collect()
    };
    for seed in 0..10 {
        let random = &mut Random::new(seed);
        let tables = families.map(|(_, parents)| {
            let entries = 0..3usize.pow(parents.len() as u32 + 1);
            normalised(&entries.map(|_| f64::from(1 + random.below(9))).collect())
        });
        let start = network((0..4).map(|v| variable(families[v].0, 3, families[v].1, &tables[v])));
        // A cell of 3 is missing.
        let mut row = |_| [3, 4, 4, 4].map(|count| random.below(count) as usize);
        let mut rows: Vec<_> = (0..ROWS).map(&mut row).collect();
        rows.iter_mut().enumerate().for_each(|(index, row)| row.rotate_left(index % 4));

        let expectation = |tables: &[Vec<f64>; 4]| {
            let joint =
                |world: &[usize; 4]| (0..4).map(|v| tables[v][entry(v, world)]).product::<f64>();
            let (mut counts, mut log_likelihood) =
                (tables.each_ref().map(|own| vec![0.0; own.len()]), 0.0);
            for row in &rows {
                let fitting =
                    worlds.iter().filter(|world| (0..4).all(|v| [3, world[v]].contains(&row[v])));
                let total: f64 = fitting.clone().map(joint).sum();
                log_likelihood += total.ln();
                for world in fitting {
                    (0..4).for_each(|v| counts[v][entry(v, world)] += joint(world) / total);
                }
            }
            (counts, log_likelihood)
        };
        let (counts, before) = expectation(&tables);
        let updated = counts.each_ref().map(normalised);
        let after = expectation(&updated).1;

        let cell =
            |v: usize, state| start.variables()[v].states.get(state).map_or("?", String::as_str);
        let line = |row: &[usize; 4]| [0, 1, 2, 3].map(|v| cell(v, row[v])).join(",") + "\n";
        let folder = folder_with("t.bif", start.clone());
        folder.with("c.csv", format!("a,b,c,d\n{}", String::from_iter(rows.iter().map(line))));
        let learned = folder
            .run("learn @c.csv --structure @t.bif --refine --prior none --iterations 1 -o @n.bif");
        assert_all_near(&learned["log_likelihoods"].numbers(), &[before, after], 1e-10);
        let parameters = 2.0 * (1.0 + 3.0 + 3.0 + 9.0);
        assert_near(&learned["bic"], after - parameters * (ROWS as f64).ln() / 2.0, 1e-10, seed);
        for (found, expected) in saved(&folder, "n.bif").variables().iter().zip(&updated) {
            assert_all_near(&found.numbers, expected, 1e-10);
        }
    }
}

#[test]
fn priors_add_their_counts() {
    let folder = Folder::of("c.csv", "a,b\nx,u\nx,u\nx,v\ny,v\n");
    for (prior, first_row) in
        [("none", 2.0 / 3.0), ("laplace", 3.0 / 5.0), ("bdeu --prior-cases 2", 2.5 / 4.0)]
    {
        folder.run(&format!("learn @c.csv --require a->b --prior {prior} -o @n.bif"));
        assert_near(saved(&folder, "n.bif").variables()[1].numbers[0], first_row, 1e-12, prior);
    }
}

#[test]
fn a_hidden_cause_is_found() {
    let sensors = ["a", "b", "c", "d"].map(|name| binary(name, &[0], &[0.1, 0.8]));
    let folder =
        folder_with("t.bif", network([binary("h", &[], &[0.3])].into_iter().chain(sensors)));
    folder.run("sample @t.bif --rows 20000 -o @c.csv");
    let learn = || folder.run("learn @c.csv --structure @t.bif --ignore h -o @n.bif");
    assert_eq!(learn()["log_likelihood"], learn()["log_likelihood"]);
    for sensor in &saved(&folder, "n.bif").variables()[1..] {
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
    let folder = folder_with("t.bif", network(variables.clone()));
    folder.run("sample @t.bif --rows 40000 --missing 0.05 -o @c.csv");
    let learned = folder.run("learn @c.csv --noisy-or --target flu,cold,rash -o @links.csv");
    assert!(learned["log_loss"].number() < 0.8 * learned["baseline_log_loss"].number());
    for (found, truth) in saved(&folder, "links.csv").variables().iter().zip(&variables) {
        assert_eq!((&found.name, &found.parents), (&truth.name, &truth.parents));
        assert_all_near(&found.numbers, &truth.numbers, 0.02);
    }
}
