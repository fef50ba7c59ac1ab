use surmise::bayes::NetworkView;
use surmise::bayes::gibbs::Gibbs;
use surmise::{Error, Progress, Random, UNLIMITED};
use surmise_host::Result;
use surmise_host::bayes::sampling::{Sampled, sample};
use surmise_host::bayes::{Case, Network};
use surmise_testing::networks::{Worlds, evidence, network, reading, variable};
use surmise_testing::{Json, NETWORKS, Value, assert_near, data, load, read_json};

use crate::random_network;

/// How the estimates of unflagged runs compare with the truth.
#[derive(Debug, Default)]
struct Coverage {
    runs: u32,
    flagged: u32,
    estimates: u32,
    within_three_errors: u32,
    worst_miss: f64,
}

impl Coverage {
    fn add(
        &mut self,
        sampled: Result<Sampled>,
        truths: impl IntoIterator<Item = (usize, usize, f64)>,
    ) {
        self.runs += 1;
        let Ok(sampled) = sampled.inspect_err(|error| assert_eq!(error.kind(), "no_answer")) else {
            self.flagged += 1;
            return;
        };
        for (variable, state, truth) in truths {
            let miss = (sampled.marginals[variable][state] - truth).abs();
            self.estimates += 1;
            self.within_three_errors +=
                u32::from(miss <= 3.0 * sampled.standard_errors[variable][state] + 1e-6);
            self.worst_miss = self.worst_miss.max(miss);
        }
    }

    fn check(&self, name: &str) {
        println!("{name}: {self:?}");
        assert!(self.within_three_errors * 100 >= self.estimates * 95, "{name}: {self:?}");
        assert!(self.worst_miss < 0.1, "{name}: {self:?}");
    }
}

fn reference_coverage(network: &Network, expected: &Value, seeds: u64, work: u64) -> Coverage {
    let mut coverage = Coverage::default();
    for case in expected["cases"].items() {
        let evidence = evidence(network, case);
        let mut truths = Vec::new();
        for (name, marginal) in case["marginals"].as_object().into_iter().flatten() {
            for (state, truth) in marginal.fields() {
                let (variable, state) = reading(network, name, state);
                truths.push((variable, state, truth.number()));
            }
        }
        for seed in 0..seeds {
            match sample::<f32>(network, &evidence, Some(work), seed) {
                Err(error) if error.kind() != "no_answer" => {
                    assert!(case["error"].is_string(), "{}: {error}", case["name"]);
                }
                sampled => coverage.add(sampled, truths.iter().copied()),
            }
        }
    }
    coverage
}

#[test]
fn unflagged_runs_on_the_public_networks_are_within_their_errors() {
    for (index, name) in NETWORKS.into_iter().enumerate() {
        let expected = read_json(data!("bn/{name}.expected.json"));
        let (seeds, work) = if index < 5 { (5, 3_000_000) } else { (2, 20_000_000) };
        let coverage = reference_coverage(&load(data!("bn/{name}.bif")), &expected, seeds, work);
        coverage.check(name);
        // With no evidence the samples are independent; asia's zeros tie three variables.
        assert!(coverage.flagged < coverage.runs, "{name}");
        assert!(index >= 4 || coverage.flagged == 0, "{name}");
    }
}

#[test]
fn edge_cases_are_right_and_unflagged() {
    for expected in read_json(data!("bn/edge/expected.json")).items() {
        let name = expected["network"].text();
        if expected["cases"].is_array() {
            let coverage =
                reference_coverage(&load(data!("bn/edge/{name}")), expected, 5, 2_000_000);
            coverage.check(name);
            assert_eq!(coverage.flagged, 0, "{name}");
        }
    }
}

#[test]
fn random_networks_with_gates_and_zeros_match_enumeration() {
    let (random, mut coverage) = (&mut Random::new(2), Coverage::default());
    for seed in 0..150 {
        let network = random_network(random, 7, [0.0, 0.5, 0.9][seed as usize % 3]);
        let joint = Worlds::new(&network, &Case::default()).list;
        let weights: Vec<_> = joint.iter().map(|entry| entry.1).collect();
        let world = &joint[random.choose(&weights).unwrap()].0;
        let evidence = (0..7).filter(|_| random.below(3) == 0).map(|v| (v, world[v])).collect();
        let case = Case { evidence, ..Case::default() };
        let worlds = Worlds::new(&network, &case);
        let truths = |v| (0..).zip(worlds.posterior(&[v])).map(move |(state, p)| (v, state, p));
        let sampled = sample::<f64>(&network, &case.evidence, Some(2_000_000), seed);
        coverage.add(sampled, (0..7).flat_map(truths));
    }
    coverage.check("random");
    assert!(coverage.flagged < 10, "{coverage:?}");
}

#[test]
fn a_rare_fault_behind_a_copy_is_found_or_refused() {
    let network = network([
        variable("Fault", 2, &[], &[1.0 - 1e-6, 1e-6]),
        variable("Copy", 2, &[0], &[1.0, 0.0, 0.0, 1.0]),
        variable("Alarm", 2, &[1], &[1.0 - 1e-9, 1e-9, 0.0, 1.0]),
    ]);
    match sample::<f32>(&network, &[(2, 1)], None, 1) {
        Ok(sampled) => assert!((sampled.marginals[0][1] - 0.999).abs() < 0.001, "{sampled:?}"),
        Err(error) => assert!(error.cause().contains("zeros"), "{error}"),
    }
    let error = sample::<f32>(&network, &[(2, 1)], Some(10_000), 1).unwrap_err();
    assert!(error.kind() == "no_answer" && error.cause().contains("--budget"), "{error}");
}

#[test]
fn two_thousand_readings_do_not_underflow() {
    let sensor = |index: usize| {
        let table = if index < 1000 { [0.1, 0.9, 0.9, 0.1] } else { [0.9, 0.1, 0.1, 0.9] };
        variable(&format!("S{index}"), 2, &[0], &table)
    };
    let variables = [variable("X", 2, &[], &[0.5, 0.5])].into_iter().chain((0..2001).map(sensor));
    let evidence: Vec<_> = (1..2002).map(|variable| (variable, 1)).collect();
    let sampled = sample::<f32>(&network(variables), &evidence, Some(0), 1).unwrap();
    assert_near(sampled.marginals[0][1], 0.9, 1e-4, "one more for than against");
}

#[test]
fn slices_keep_the_bits_and_late_readings_wait() {
    let (structure, numbers) = random_network(&mut Random::new(3), 9, 0.0).parts::<f32>().unwrap();
    let view = NetworkView::from_parts(&structure, &numbers).unwrap();
    let mut memory = vec![0; Gibbs::memory_words_for(&view)];
    let mut gibbs = Gibbs::new(view, 1000, 5, &mut memory).unwrap();
    let answers = |gibbs: &Gibbs| {
        (0..9).map(|v| gibbs.probability(v, 1)).collect::<surmise::Result<Vec<_>>>()
    };
    gibbs.observe(8, 1).unwrap();
    assert_eq!(gibbs.run(UNLIMITED), Ok(Progress::Done));
    let whole = answers(&gibbs).unwrap();

    gibbs.forget(8).unwrap();
    assert_eq!(answers(&gibbs), Err(Error::NotReady));
    gibbs.observe(8, 1).unwrap();
    while gibbs.run(37).unwrap() == Progress::Pending {
        gibbs.observe(8, 0).unwrap();
    }
    assert_eq!(answers(&gibbs).unwrap(), whole);
    assert_eq!(gibbs.run(UNLIMITED), Ok(Progress::Done));
    assert_eq!(gibbs.probability(8, 1), Ok(0.0));
}
