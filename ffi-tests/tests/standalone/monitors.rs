//! Two-slice networks, on this computer.

use surmise::{Error, Random};
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Network, Variable};
use surmise_testing::networks::{binary, variable};

use crate::brute_force::{self, below};
use crate::code::{Code, SANITIZED};
use crate::{NONE, Outcome, Readings, all, cases, exact, names, options};

/// Each tick's outcome, from one network of all the ticks so far that were possible.
pub fn unrolled(model: &Dynamic, ticks: &[Readings], query: &[usize]) -> Vec<Outcome> {
    let mut past = Vec::new();
    let outcome = |readings: &Readings| {
        let all = [&past[..], readings].concat();
        let query: Vec<_> = query.iter().map(|variable| past.len() + variable).collect();
        let outcome = exact(&model.unroll(all.len() / model.count()).unwrap(), &all, &query);
        past.extend(readings.iter().filter(|_| outcome.is_ok()));
        outcome
    };
    ticks.iter().map(outcome).collect()
}

/// The later slice has the first one's arcs, and some from the tick before, with tables of its own.
fn random_model(random: &mut Random) -> Dynamic {
    let is_small = |network: &Network| network.variables().len() <= 5;
    let first =
        std::iter::repeat_with(|| brute_force::network(random, false)).find(is_small).unwrap();
    let count = first.variables().len();
    let later = |own: &Variable| {
        let mut parents: Vec<_> = own.parents.iter().map(|parent| count + parent).collect();
        parents.extend((0..count).filter(|_| below(random, 3) == 0).take(2));
        let rows: usize = parents.iter().map(|parent| first.states(parent % count)).product();
        let mut row = |_| {
            let mut row = Vec::from_iter(
                own.states.iter().map(|_| [0.0, 1e-12, random.uniform()][below(random, 4).min(2)]),
            );
            row[below(random, own.states.len())] += 0.1;
            let sum: f64 = row.iter().sum();
            row.into_iter().map(move |p| p / sum)
        };
        Variable::new(
            &own.name,
            own.states.clone(),
            parents,
            (0..rows).flat_map(&mut row).collect(),
        )
    };
    Dynamic::new(
        "random",
        first.variables().to_vec(),
        first.variables().iter().map(later).collect(),
    )
    .unwrap()
}

#[test]
fn random_monitors_match_their_unrolled_networks() {
    for seed in 0..30 {
        let random = &mut Random::new(seed);
        let model = random_model(random);
        let (mut options, [mut sensors, mut query]) =
            (options(seed % 2 == 1), [0; 2].map(|_| all(&model.first)));
        if seed % 3 == 0 {
            sensors.retain(|&variable| variable == 0 || random.below(2) == 0);
            query.retain(|&variable| variable + 1 == model.count() || random.below(2) == 0);
            (options.optional, options.query) =
                (names(&model.first, &sensors), names(&model.first, &query));
        }
        let (code, ticks) =
            (Code::new(&model.both, &options), cases(&model.first, &sensors, true, 9));
        let outcomes = code.on_host(if seed % 5 == 0 { SANITIZED } else { "" }, &ticks);
        code.assert_right(&format!("seed {seed}"), &outcomes, &unrolled(&model, &ticks, &query));
    }
}

#[test]
fn pruned_monitors_match_them_too_or_refuse_a_tick() {
    let mut remembering = 0;
    for seed in 100..112 {
        let random = &mut Random::new(seed);
        let model = random_model(random);
        let (mut options, [mut sensors, query]) =
            (options(seed % 2 == 1), [0; 2].map(|_| all(&model.first)));
        sensors.retain(|&variable| variable == 0 || random.below(2) == 0);
        options.observed = names(&model.first, &sensors);
        let (code, whole) =
            (Code::new(&model.both, &options), cases(&model.first, &sensors, false, 9));
        let mut expected = unrolled(&model, &whole, &query);
        let mut ticks = whole.clone();
        if !code.facts["must_be_read"].is_null() {
            ticks.insert(2, vec![NONE; model.count()]);
            expected.insert(2, Err(Error::MissingReading));
        }
        remembering += usize::from(code.shell("cat model.h").contains("uint16_t last["));
        let outcomes = code.on_host(if seed % 4 == 0 { SANITIZED } else { "" }, &ticks);
        code.assert_right(&format!("seed {seed}"), &outcomes, &expected);
    }
    assert!(remembering >= 4, "{remembering}");
}

/// A fault that lasts, and a sensor of three states with these rows.
fn lasting_fault(prior: f64, hazard: f64, rows: [f64; 6]) -> Network {
    let sensor = |fault| variable("sensor", 3, &[fault], &rows);
    let first = vec![binary("fault", &[], &[prior]), sensor(0)];
    Dynamic::new("lasting", first, vec![binary("fault", &[0], &[hazard, 1.0]), sensor(2)])
        .unwrap()
        .both
}

/// Runs each stretch of equal readings, and checks the chance of the fault at its end.
#[track_caller]
fn check_run(network: &Network, stretches: &[(u32, u16, f64)]) {
    for is_integer in [false, true] {
        let mut options = options(is_integer);
        // Nothing depends on the sensor, so it may go without a reading all the same.
        (options.observed, options.query) = (vec!["sensor".into()], vec!["fault".into()]);
        let code = Code::new(network, &options);
        let ticks: Vec<_> =
            stretches.iter().map(|&(ticks, state, _)| (ticks, vec![NONE, state])).collect();
        let expected = Vec::from_iter(stretches.iter().map(|&(.., p)| Ok(vec![1.0 - p, p])));
        let actual = code.repeat("-O2", &ticks);
        let worst = code.assert_right("a long run", &actual, &expected);
        assert!(is_integer || worst < 1e-7, "{worst}");
    }
}

#[test]
fn a_tiny_hazard_adds_up_and_no_row_acts_as_a_reading() {
    let (hazard, ticks) = (1e-8, 3_000_000);
    let healthy = 0.5 * (f64::from(ticks - 1) * f64::ln_1p(-hazard)).exp();
    // These rows sum to 1 as nearly as a file's must, and the middle state tells nothing.
    let rows = [0.1, 0.3, 0.6, 0.55, 0.3, 0.15];
    let rough = [0.1, 0.3, 0.6 + 5e-10, 0.55, 0.3, 0.15];
    check_run(&lasting_fault(0.5, hazard, rough), &[(ticks, NONE, 1.0 - healthy)]);
    check_run(&lasting_fault(0.5, hazard, rows), &[(ticks, 1, 1.0 - healthy)]);
}

#[test]
fn a_long_unlikely_state_comes_back() {
    let network = lasting_fault(0.25, 0.0, [0.7, 0.2, 0.1, 0.1, 0.2, 0.7]);
    check_run(&network, &[(500_000, 0, 1e-300), (500_000, 2, 0.25), (1, 2, 0.7)]);
}

#[test]
fn a_refused_tick_does_not_pass() {
    let network = lasting_fault(0.25, 0.5, [0.7, 0.3, 0.0, 0.4, 0.6, 0.0]);
    let ticks =
        [[NONE, 2], [NONE, 3], [NONE, NONE], [NONE, 2], [2, NONE], [NONE, NONE]].map(Vec::from);
    let mut options = options(false);
    options.query = vec!["fault".into()];
    let [impossible, out_of_range] = [Error::ImpossibleEvidence, Error::OutOfRange].map(Err);
    let expected = [
        impossible.clone(),
        out_of_range.clone(),
        Ok(vec![0.75, 0.25]),
        impossible,
        out_of_range,
        Ok(vec![0.375, 0.625]),
    ];
    assert_eq!(Code::new(&network, &options).on_host(SANITIZED, &ticks), expected);
}
