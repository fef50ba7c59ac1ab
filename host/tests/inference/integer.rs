//! Fixed-point logarithms, against enumeration and against doubles.

use surmise::bayes::{Explanation, IntegerPolytree, Joint, JunctionTree, SensorValues};
use surmise::{Error, Image, Random, UNLIMITED};
use surmise_host::bayes::dynamic::{Dynamic, Ticks};
use surmise_host::bayes::{Case, Exact, Gate, IntegerReasoner, Network, Reasoner, Variable};
use surmise_host::{CompileOptions, Compiled, Model, ModelKind};
use surmise_testing::networks::{Worlds, binary, network, variable};
use surmise_testing::{assert_near, data};

use crate::brute_force::{self, below};
use crate::{calls, give};

/// How close a marginal must be, whatever bound was reported.
const TOLERANCE: f64 = 2e-4;
/// What each soft reading may add to that bound.
const SOFT_ERROR: f64 = 6e-6;

fn options(method: &str) -> CompileOptions {
    let mut options = CompileOptions::default();
    (options.integer, options.method) = (true, Some(method.into()));
    options
}

fn error_bound(compiled: &Compiled) -> f64 {
    compiled.facts()["error_bound"].as_f64().unwrap()
}

fn largest_error(actual: &[Vec<f64>], expected: &[Vec<f64>]) -> f64 {
    let (actual, expected) = (actual.concat(), expected.concat());
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// The largest error of a marginal over some cases, each of which must be within the reported bound.
fn worst_error(network: &Network, method: Exact, cases: &[Case]) -> f64 {
    let name = format!("{method:?}").to_lowercase();
    let bound = error_bound(&network.compile(&options(&name)).unwrap());
    let integers = IntegerReasoner::new(network, method, None).unwrap();
    let doubles = Reasoner::<f64>::new(network, Exact::Junction, None).unwrap();
    let error = |case| match (integers.answer(case), doubles.answer(case)) {
        (Ok(actual), Ok(expected)) => {
            assert_near(actual.log_evidence, expected.log_evidence, 4.0 * bound, &name);
            largest_error(&actual.marginals, &expected.marginals)
        }
        (actual, expected) => {
            assert_eq!(actual.unwrap_err().kind(), expected.unwrap_err().kind());
            0.0
        }
    };
    let worst = cases.iter().map(error).fold(0.0, f64::max);
    println!("{name}: the worst error is {worst:.1e}, and its bound {bound:.1e}");
    assert!(worst <= bound);
    worst
}

fn asking_all(network: &Network, evidence: impl IntoIterator<Item = (usize, usize)>) -> Case {
    let query = (0..network.variables().len()).collect();
    Case { evidence: evidence.into_iter().collect(), query, ..Case::default() }
}

#[test]
fn every_method_matches_enumeration() {
    for method in [Exact::Polytree, Exact::Junction, Exact::Cutset] {
        let mut possible = 0;
        for seed in 0..600 {
            let random = &mut Random::new(seed);
            let network = brute_force::network(random, method == Exact::Polytree);
            let case = brute_force::case(random, &network, true);
            let worlds = Worlds::new(&network, &case);
            let answer = IntegerReasoner::new(&network, method, None).unwrap().answer(&case);
            if worlds.evidence == 0.0 {
                assert_eq!(answer.unwrap_err().kind(), "impossible_evidence", "{seed}");
                continue;
            }
            let answer = answer.unwrap_or_else(|error| panic!("{seed}: {error}"));
            let expected: Vec<_> = case.query.iter().map(|&v| worlds.posterior(&[v])).collect();
            let compiled = network.compile(&options(&format!("{method:?}").to_lowercase()));
            let bound =
                error_bound(&compiled.unwrap()) + SOFT_ERROR * case.likelihoods.len() as f64;
            let error = largest_error(&answer.marginals, &expected);
            assert!(error <= bound.min(TOLERANCE), "{method:?}, {seed}: {error} of {bound}");
            assert_near(answer.log_evidence, worlds.evidence.ln(), TOLERANCE, seed);
            possible += 1;
        }
        assert!(possible > 400);
    }
}

fn check_further_questions(tree: &JunctionTree, worlds: &Worlds, pair: [usize; 2], seed: u64) {
    let budget = 1 + seed as u32 % 50;
    let mut memory = vec![0; Explanation::memory_words(tree)];
    let mut explanation = Explanation::new(tree, &mut memory).unwrap();
    calls(|| explanation.run(budget)).unwrap();
    let states = (0..tree.plan().variables()).map(|v| explanation.state(v).unwrap() as usize);
    let states: Vec<_> = states.collect();
    let best = worlds.list.iter().map(|world| world.1).fold(0.0, f64::max).ln();
    let chosen = worlds.list.iter().find(|world| world.0 == states).unwrap().1.ln();
    assert_near(explanation.log_probability().unwrap(), best, TOLERANCE, seed);
    assert_near(chosen, best, TOLERANCE, seed);

    let mut memory = vec![0; SensorValues::memory_words(tree)];
    let mut values = SensorValues::new(tree, pair[1] as u32, &mut memory).unwrap();
    calls(|| values.run(budget)).unwrap();
    if let Ok(value) = values.value(pair[0] as u32) {
        assert_near(value, worlds.information(pair[0], pair[1]), 2.0 * TOLERANCE, seed);
    }
    if pair[0] != pair[1] {
        let expected = worlds.posterior(&pair);
        let mut memory = vec![0; Joint::memory_words(tree, expected.len())];
        let mut joint = Joint::new(tree, &pair.map(|v| v as u32), &mut memory).unwrap();
        calls(|| joint.run(budget)).unwrap();
        let table = joint.table().unwrap().iter().map(|&p| p.into()).collect();
        assert!(largest_error(&[table], &[expected]) <= TOLERANCE, "{seed}");
    }
}

#[test]
fn every_kind_of_plan_keeps_its_bits_under_any_budget_and_focus() {
    for seed in 0..600 {
        let random = &mut Random::new(seed);
        let network = brute_force::network(random, false);
        let count = network.variables().len();
        let mut options = options(if seed % 3 == 2 { "cutset" } else { "junction" });
        (options.mpe, options.incremental) = (true, seed % 3 == 1);
        let observed: Vec<_> = (0..count).filter(|_| random.below(5) == 0).collect();
        for (variable, name) in network.names().iter().enumerate() {
            let is_observed = observed.contains(&variable);
            if is_observed { &mut options.observed } else { &mut options.optional }
                .push(name.clone());
        }
        let compiled = network.compile(&options).unwrap();
        let image = Image::new(compiled.image()).unwrap();
        let (mut memory, mut more) =
            (vec![0; image.memory_words()], vec![0; network.total_states()]);
        let mut tree = JunctionTree::from_integer_image(image, &mut memory).unwrap();
        let has_soft = random.below(2) == 0;
        if has_soft {
            tree.enable_likelihoods(&mut more).unwrap();
        }
        for _ in 0..4 {
            let mut case = brute_force::case(random, &network, has_soft);
            case.evidence.retain(|reading| !observed.contains(&reading.0));
            case.likelihoods.retain(|reading| !observed.contains(&reading.0));
            case.evidence.extend(observed.iter().map(|&v| (v, below(random, network.states(v)))));
            let (worlds, asked) = (Worlds::new(&network, &case), below(random, count));
            let mut bits = Vec::new();
            for (budget, focus) in [(1, &[asked as u32][..]), (40, &[]), (UNLIMITED, &[])] {
                give(&mut tree, &case);
                tree.focus(focus).unwrap();
                let outcome = calls(|| tree.run(budget));
                if worlds.evidence == 0.0 {
                    assert_eq!(outcome, Err(Error::ImpossibleEvidence), "{seed}");
                    continue;
                }
                assert!(outcome.unwrap() as u64 <= compiled.facts()["work"].as_u64().unwrap());
                let log_evidence = f64::from(tree.log_evidence_q16().unwrap()) / 65_536.0;
                assert_near(log_evidence, worlds.evidence.ln(), TOLERANCE, seed);
                assert_near(tree.log_evidence().unwrap(), log_evidence, 2e-5, seed);
                let expected = worlds.posterior(&[asked]);
                let (mut whole, mut floats) = (vec![0; expected.len()], vec![0.0; expected.len()]);
                tree.marginal_q16(asked as u32, &mut whole).unwrap();
                tree.marginal(asked as u32, &mut floats).unwrap();
                for ((&whole, float), expected) in whole.iter().zip(floats).zip(expected) {
                    assert_near(f64::from(whole) / 65_536.0, float, 8e-6, seed);
                    // A logarithm keeps a rare state's digits.
                    assert!(
                        (f64::from(float) - expected).abs() <= 3e-4 * expected + 2e-38,
                        "{seed}"
                    );
                }
                bits.push(whole);
            }
            if worlds.evidence > 0.0 {
                assert!(bits.iter().all(|whole| *whole == bits[0]), "{seed}");
                check_further_questions(&tree, &worlds, [below(random, count), asked], seed);
            }
        }
    }
}

#[test]
fn public_networks_are_close_for_sampled_and_for_uniform_readings() {
    let names = "asia cancer earthquake survey sachs child insurance alarm hailfinder hepar2 win95pts \
                 pathfinder andes water pigs";
    for name in names.split_whitespace() {
        let model = Model::load(data!("bn/{name}.bif")).unwrap();
        let (network, random) = (model.get::<Network>().unwrap(), &mut Random::new(3));
        let count = if ["andes", "water", "pigs"].contains(&name) { 8 } else { 80 };
        let case = |index: u32| {
            // Half the worlds are drawn from the network, and half evenly from the possible ones.
            let bent = |&p: &f64| if index.is_multiple_of(2) || p == 0.0 { p } else { 1.0 };
            let mut world = vec![0; network.variables().len()];
            for &index in network.order() {
                let variable = &network.variables()[index];
                let row =
                    variable.parents.iter().fold(0, |row, &p| row * network.states(p) + world[p]);
                let row = variable.numbers.chunks(network.states(index)).nth(row).unwrap();
                world[index] = random.choose(&Vec::from_iter(row.iter().map(bent))).unwrap();
            }
            let readings = world.into_iter().enumerate();
            asking_all(network, readings.filter(|_| random.below(10) <= index % 8))
        };
        let cases: Vec<_> = (0..count).map(case).collect();
        println!("{name}");
        assert!(worst_error(network, Exact::Junction, &cases) <= TOLERANCE, "{name}");
    }
}

/// Nearly all the mass is in state 0. A plain sum of logarithms would drop each of the others.
fn long_tailed(states: usize, tail: f64) -> Vec<f64> {
    let mut row = vec![tail; states];
    row[0] = 1.0 - tail * (states - 1) as f64;
    row
}

#[test]
fn thousands_of_small_terms_count() {
    let others_fire = |rows: usize| Vec::from_iter((0..rows).map(|row| f64::from(row > 0)));
    let wide = network([
        variable("cause", 5_003, &[], &long_tailed(5_003, 2e-6)),
        binary("effect", &[0], &others_fire(5_003)),
    ]);
    let cause = |index| variable(&format!("cause{index}"), 20, &[], &long_tailed(20, 1.5e-3));
    let effect = binary("effect", &[0, 1, 2], &others_fire(8_000));
    let many = network((0..3).map(cause).chain([effect]));
    for network in [wide, many] {
        let effect = network.variables().len() - 1;
        let cases = [asking_all(&network, []), asking_all(&network, [(effect, 1)])];
        for method in [Exact::Junction, Exact::Polytree] {
            assert!(worst_error(&network, method, &cases) <= TOLERANCE);
        }
    }
}

/// One fault, and sensors that are wrong with this chance.
fn watched(sensors: usize, wrong: f64) -> Network {
    let sensor = |index| binary(&format!("sensor{index}"), &[0], &[wrong, 1.0 - wrong]);
    network([binary("fault", &[], &[0.3])].into_iter().chain((0..sensors).map(sensor)))
}

#[test]
fn the_roundings_of_many_like_sensors_do_not_add_up() {
    // So many of each reading leave the fault in doubt, where an error tells most.
    for (sensors, chances, fired) in [(400, [0.31, 0.42], 146), (1_500, [0.2, 0.27], 351)] {
        let sensor = |index| binary(&format!("sensor{index}"), &[0], &chances);
        let network =
            network([binary("fault", &[], &[0.5])].into_iter().chain((0..sensors).map(sensor)));
        let (random, mut order) = (&mut Random::new(1), Vec::from_iter(1..=sensors));
        let case = |_| {
            let readings =
                order.iter().enumerate().map(|(rank, &v)| (v, usize::from(rank < fired)));
            let case = Case { query: vec![0], ..asking_all(&network, readings) };
            (1..sensors).for_each(|index| order.swap(index, below(random, index + 1)));
            case
        };
        let cases: Vec<_> = (0..4).map(case).collect();
        for method in [Exact::Junction, Exact::Polytree] {
            assert!(worst_error(&network, method, &cases) <= TOLERANCE);
        }
    }
}

#[test]
fn the_whole_range_is_right_and_more_is_refused() {
    let network = watched(260, 1e-9);
    let split = asking_all(&network, (1..=260).map(|sensor| (sensor, usize::from(sensor > 130))));
    let one_way = asking_all(&network, (1..=260).map(|sensor| (sensor, 0)));
    let mut defiant = one_way.clone();
    defiant.evidence.push((0, 1));
    let mut soft = split.clone();
    soft.evidence.truncate(250);
    soft.likelihoods = (251..=260).map(|sensor| (sensor, vec![1e-30, 1.0])).collect();
    let sigmoid = Variable {
        gate: Gate::Sigmoid,
        numbers: vec![0.0, 1e9, 0.0],
        ..binary("steep", &[0], &[])
    };
    let steep = surmise_testing::networks::network([binary("cause", &[], &[0.5]), sigmoid]);
    assert_eq!(steep.compile(&options("polytree")).unwrap_err().kind(), "limit");
    for (method, name) in [(Exact::Junction, "junction"), (Exact::Polytree, "polytree")] {
        let cases = [split.clone(), one_way.clone(), defiant.clone()];
        assert!(worst_error(&network, method, &cases) <= TOLERANCE);
        let refusal = IntegerReasoner::new(&network, method, None).unwrap().answer(&soft);
        assert_eq!(refusal.unwrap_err().kind(), "limit");
        let refusal = watched(280, 1e-9).compile(&options(name)).unwrap_err();
        assert!(refusal.cause().contains("2^-8000"), "{refusal}");
    }
}

#[test]
fn a_filter_keeps_to_its_bound_and_to_a_slow_hazard() {
    let (hazard, ticks) = (1e-6, 200_000);
    let network = network([
        binary("worn0", &[], &[0.5]),
        binary("noise0", &[0], &[0.3, 0.31]),
        binary("wornt", &[0], &[hazard, 1.0]),
        binary("noiset", &[2], &[0.3, 0.31]),
    ]);
    let facts = network.compile(&options("filter")).unwrap().facts();
    let (bound, covered) = (facts["error_bound"].as_f64().unwrap(), &facts["error_bound_ticks"]);
    let covered = covered.as_u64().unwrap();
    assert!(bound <= TOLERANCE);
    let follow = |filter: &mut Ticks<f32>| {
        filter.is_integer = true;
        let (mut worn, random) = (0.5, &mut Random::new(1));
        for tick in 0..ticks {
            // The sensor is read at first, and then the hazard alone moves the belief.
            let reading = (tick < covered).then(|| usize::from(random.below(10) < 3));
            let [if_sound, if_worn] =
                reading.map_or([1.0; 2], |state| [[0.7, 0.69], [0.3, 0.31]][state]);
            worn = if_worn * worn / (if_worn * worn + if_sound * (1.0 - worn));
            let answer = filter.advance(reading.map(|state| (1, state)).as_slice(), &[0])?;
            assert_near(answer.marginals[0][1], worn, bound, tick);
            worn += (1.0 - worn) * hazard;
        }
        Ok(())
    };
    Dynamic::required(&network).unwrap().filter(follow).unwrap();
}

#[test]
fn a_likelihood_of_zeros_is_impossible() {
    let network = watched(2, 0.1);
    let case = Case { likelihoods: vec![(1, vec![0.0; 2])], ..asking_all(&network, []) };
    for method in [Exact::Junction, Exact::Polytree] {
        let integers = IntegerReasoner::new(&network, method, None).unwrap().answer(&case);
        let floats = Reasoner::<f32>::new(&network, method, None).unwrap().answer(&case);
        assert_eq!(
            [integers.unwrap_err().kind(), floats.unwrap_err().kind()],
            ["impossible_evidence"; 2]
        );
    }
}

#[test]
fn a_polytree_keeps_its_bits_under_any_budget() {
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let network = brute_force::network(random, true);
        let (case, compiled) = (
            brute_force::case(random, &network, false),
            network.compile(&options("polytree")).unwrap(),
        );
        let answer = |budget| {
            let image = Image::new(compiled.image())?;
            let mut memory = vec![0; image.memory_words()];
            let mut beliefs = IntegerPolytree::from_integer_image(image, &mut memory)?;
            for &(variable, state) in &case.evidence {
                beliefs.observe(variable as u32, state as u32)?;
            }
            assert!(
                calls(|| beliefs.run(budget))? as u64 <= compiled.facts()["work"].as_u64().unwrap()
            );
            let mut marginals = vec![[0; 5]; case.query.len()];
            (0..).zip(&mut marginals).try_for_each(|(v, out)| beliefs.marginal_q16(v, out))?;
            surmise::Result::Ok((marginals, beliefs.log_evidence_q16()?))
        };
        assert_eq!(answer(1 + seed as u32 % 40), answer(UNLIMITED), "{seed}");
    }
}
