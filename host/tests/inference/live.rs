//! Budgets, and readings that arrive at any time.

use surmise::bayes::gibbs::Gibbs;
use surmise::bayes::{NetworkView, Polytree};
use surmise::{Error, Progress, Random, UNLIMITED};
use surmise_host::bayes::{Question, plan};
use surmise_testing::networks::evidence;
use surmise_testing::{Json, assert_near, data, load, read_json};

use crate::{calls, chain, marginals};

#[test]
fn slicing_never_changes_a_bit() {
    for name in ["alarm", "hailfinder", "pigs"] {
        let network = load(data!("bn/{name}.bif"));
        let plan = plan::<f32>(&network, &Question::general(&network)).unwrap();
        for case in read_json(data!("bn/{name}.expected.json"))["cases"].items() {
            let results = [UNLIMITED, 1, 777, 100_000].map(|budget| {
                let mut memory = Vec::new();
                let mut tree = plan.start(&mut memory).unwrap();
                for (variable, state) in evidence(&network, case) {
                    tree.observe(variable as u32, state as u32).unwrap();
                }
                let calls = calls(|| tree.run(budget)).unwrap() as u64;
                if budget == 100_000 {
                    // Even pigs, whose P(evidence) is below any float, has no need of the wide form.
                    let expected = plan.work / 100_000..=3 * plan.work / 100_000 + 1;
                    assert!(expected.contains(&calls), "{name}: {calls} calls, not {expected:?}");
                }
                (marginals(&tree), tree.log_evidence().unwrap())
            });
            assert!(results.iter().all(|result| *result == results[0]), "{name}");
        }
    }
}

/// Both algorithms follow the same rules.
macro_rules! check_live_loop {
    ($net:expr) => {{
        let mut net = $net;
        assert_eq!(net.log_evidence(), Err(Error::NotReady));
        net.observe(0, 0).unwrap();
        assert_eq!(net.run(1), Ok(Progress::Pending));
        net.observe(0, 1).unwrap();
        assert_eq!(net.log_evidence(), Err(Error::NotReady));
        calls(|| net.run(1)).unwrap();
        assert_near(net.log_evidence().unwrap(), 0.3f64.ln(), 1e-12, "the run keeps its readings");
        calls(|| net.run(1)).unwrap();
        assert_near(net.log_evidence().unwrap(), 0.7f64.ln(), 1e-12, "the next takes the latest");

        net.observe(0, 1).unwrap();
        assert_eq!(net.observe(0, 2), Err(Error::OutOfRange));
        assert_eq!(net.observe(9, 0), Err(Error::OutOfRange));
        assert!(net.log_evidence().is_ok());
        assert_eq!(net.run(0), Ok(Progress::Done));

        net.forget(0).unwrap();
        assert_eq!(net.log_evidence(), Err(Error::NotReady));
        assert_eq!(net.run(0), Ok(Progress::Pending));
        net.observe(1, 0).unwrap();
        net.abandon();
        net.run(UNLIMITED).unwrap();
        assert_near(net.log_evidence().unwrap(), 0.41f64.ln(), 1e-12, "after abandoning");

        net.forget_all().unwrap();
        assert_eq!(net.observe_value(0, 1.0), Err(Error::Unsupported));
        assert_eq!(net.observe_likelihood(0, &[1.0, 2.0]), Err(Error::TooLittleMemory));
        net.enable_likelihoods(vec![0; 200].leak()).unwrap();
        assert_eq!(net.enable_likelihoods(vec![0; 200].leak()), Err(Error::OutOfOrder));
        assert_eq!(net.observe_likelihood(0, &[1.0]), Err(Error::BadArgument));
        assert_eq!(net.observe_likelihood(0, &[1.0, -1.0]), Err(Error::BadProbability));
        net.observe_likelihood(0, &[1.0, 2.0]).unwrap();
        assert_eq!(net.run(1), Ok(Progress::Pending));
        for later in [5.0, 3.0] {
            net.observe_likelihood(0, &[1.0, later]).unwrap();
        }
        for expected in [1.7f64, 2.4] {
            calls(|| net.run(1)).unwrap();
            assert_near(net.log_evidence().unwrap(), expected.ln(), 1e-12, "a likelihood waits");
        }
        net.observe_likelihood(0, &[1.0, 3.0]).unwrap();
        assert!(net.log_evidence().is_ok());
    }};
}

#[test]
fn a_run_finishes_on_the_readings_that_it_began_with() {
    let network = chain(9);
    for incremental in [false, true] {
        let plan = plan::<f64>(&network, &Question { incremental, ..Question::general(&network) })
            .unwrap();
        let mut memory = Vec::new();
        let mut tree = plan.start(&mut memory).unwrap();
        tree.focus(&[]).unwrap();
        check_live_loop!(tree);
    }
    let (structure, numbers) = network.parts::<f64>().unwrap();
    let mut memory = [0; Polytree::<f64>::memory_words_at_most(9, 2)];
    check_live_loop!(
        Polytree::new(NetworkView::from_parts(&structure, &numbers).unwrap(), &mut memory).unwrap()
    );
}

#[test]
fn gibbs_sampling_draws_from_the_callers_generator() {
    let (structure, numbers) = chain(3).parts::<f32>().unwrap();
    let view = NetworkView::from_parts(&structure, &numbers).unwrap();
    let estimate = |generator: Option<&mut Random>| {
        let mut memory = vec![0; Gibbs::memory_words_for(&view)];
        let mut gibbs = Gibbs::new(view, 1000, 7, &mut memory).unwrap();
        gibbs.observe(2, 0).unwrap();
        let Some(generator) = generator else {
            return gibbs.run(UNLIMITED).and_then(|_| gibbs.probability(0, 0)).unwrap();
        };
        let mut gibbs = gibbs.with_generator(generator);
        gibbs.run(UNLIMITED).and_then(|_| gibbs.probability(0, 0)).unwrap()
    };
    let generator = &mut Random::new(7);
    assert_eq!(estimate(Some(generator)), estimate(None));
    let second = estimate(Some(generator));
    assert_ne!(second, estimate(None));
    assert_near(second, 0.3 * 0.83 / (0.3 * 0.83 + 0.7 * 0.34), 0.03, "with the next draws");
}

#[test]
fn a_plan_refuses_what_it_was_not_made_for() {
    let question =
        Question { observed: vec![3], optional: vec![2], query: vec![0], ..Question::default() };
    let plan = plan::<f32>(&chain(5), &question).unwrap();
    let (mut memory, out) = (Vec::new(), &mut [0.0; 2]);
    let mut tree = plan.start(&mut memory).unwrap();
    assert_eq!(tree.observe(1, 0), Err(Error::OutsidePlan));
    assert_eq!(tree.run(UNLIMITED), Err(Error::MissingReading));
    assert_eq!(tree.marginal(0, out), Err(Error::MissingReading));
    tree.observe(3, 1).unwrap();
    assert_eq!(tree.run(UNLIMITED), Ok(Progress::Done));
    assert_eq!(tree.marginal(1, out), Err(Error::OutsidePlan));
    assert_eq!(tree.focus(&[1]), Err(Error::OutsidePlan));
    assert_eq!(tree.marginal(0, &mut out[..1]), Err(Error::TooLittleMemory));
    assert_eq!(tree.marginal(0, out), Ok(()));
}

#[test]
fn an_incremental_update_costs_only_the_path() {
    let network = chain(2000);
    let question = Question { incremental: true, ..Question::general(&network) };
    let plan = plan::<f32>(&network, &question).unwrap();
    let mut memory = Vec::new();
    let mut tree = plan.start(&mut memory).unwrap();
    let whole = calls(|| tree.run(1)).unwrap();
    for (changed, asked) in [(10, 12), (1000, 990), (1999, 1899)] {
        tree.focus(&[asked]).unwrap();
        tree.observe(changed, 0).unwrap();
        tree.run(UNLIMITED).unwrap();
        tree.observe(changed, 1).unwrap();
        let blocks = calls(|| tree.run(1)).unwrap();
        let path = changed.abs_diff(asked) as usize;
        assert!(blocks <= 6 * (path + 4) && 20 * blocks < whole, "{blocks}");
    }
}

#[test]
fn focus_skips_the_other_marginals() {
    let network = load(data!("bn/hepar2.bif"));
    let plan = plan::<f32>(&network, &Question::general(&network)).unwrap();
    let (mut memory, mut out) = (Vec::new(), [0.0; 4]);
    let mut tree = plan.start(&mut memory).unwrap();
    let (whole, expected) = (calls(|| tree.run(1)).unwrap(), marginals(&tree));
    tree.focus(&[0]).unwrap();
    assert!(2 * calls(|| tree.run(1)).unwrap() < whole);
    tree.marginal(0, &mut out).unwrap();
    assert_eq!(out[..2], expected[..2]);
    assert_eq!(tree.marginal(1, &mut out), Err(Error::OutsidePlan));
}
