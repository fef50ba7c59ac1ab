use surmise::bounds::{Layered, Link, NoisyOr};
use surmise::{Error, Progress, Random, UNLIMITED};
use surmise_testing::assert_near;
use surmise_testing::layered::{Layers, distinct, log_uniform, observe};

use crate::{answers, random_evidence, run_checked, truths};

/// A probability that is extreme in `wildness` cases out of 40.
pub fn probability(random: &mut Random, wildness: u32) -> f64 {
    if random.below(40) >= wildness {
        return log_uniform(random, 1e-3, 1.0);
    }
    match random.below(5) {
        0 => 0.0,
        1 => 1.0,
        2 => f64::from(1.0 - log_uniform(random, 1e-7, 1e-2) as f32),
        3 => log_uniform(random, 1e-12, 1e-4),
        _ => log_uniform(random, 1e-44, 1e-12),
    }
}

fn random_layers(random: &mut Random) -> Layers {
    let (wildness, causes) =
        ([0, 4, 12, 30][random.below(4) as usize], 1 + random.below(8) as usize);
    let mut layers =
        Layers::of_causes(false, (0..causes).map(|_| probability(random, wildness)).collect());
    for _ in 0..1 + random.below(14) {
        let degree = 1 + random.below(5) as usize;
        let parents = distinct(random, degree, causes).into_iter();
        let arcs = parents.map(|cause| (cause, probability(random, wildness))).collect();
        layers.add_effect(probability(random, wildness), arcs);
    }
    layers
}

#[test]
fn no_bound_is_violated_in_ten_thousand_cases() {
    let (mut impossible, mut rare, mut wide) = (0, 0, 0);
    for seed in 0..10_000 {
        let random = &mut Random::new(seed);
        let layers = random_layers(random);
        let evidence = random_evidence(random, &layers);
        let (truths, view) = (truths(&layers, &evidence), layers.view());
        let (causes, effects) = (layers.causes, view.effects() as usize);
        // No tables, small ones, and enough for all: splitting, hybrids, and the recurrence.
        for exact in [0, 1 + seed as usize % 4, effects] {
            let case = (seed, exact, &layers, &evidence);
            let mut memory =
                vec![u64::MAX; NoisyOr::<f32>::memory_words(causes, effects, effects, exact)];
            let mut bounds = NoisyOr::new(view, &mut memory).unwrap();
            observe(&mut bounds, &evidence);
            let Some(sliced) = run_checked(&mut bounds, 2000, &truths, &case) else { continue };
            assert!(truths[0].is_finite(), "{case:?}");
            let is_wide = sliced.iter().any(|answer| answer.high() - answer.low() > 0.01);
            wide += u32::from(is_wide);
            if bounds.is_exact().unwrap() {
                assert!(!is_wide, "{sliced:?} {case:?}");
                for (answer, &truth) in sliced.iter().zip(&truths).skip(1) {
                    let error = (f64::from(answer.estimate()) - truth).abs();
                    assert!(error <= 1e-3 * truth + 1e-30, "{answer:?} {truth} {case:?}");
                }
            }
            if exact == effects {
                assert!(bounds.is_exact().unwrap(), "{case:?}");
                for (answer, &truth) in sliced.iter().zip(&truths) {
                    assert_near(answer.estimate(), truth, 2e-5, format_args!("{case:?}"));
                }
            }
            bounds.set_tolerance(0.0).unwrap();
            bounds.run(UNLIMITED).unwrap();
            assert_eq!(answers(&bounds).unwrap(), sliced, "{case:?}");
        }
        impossible += u32::from(truths[0].is_infinite());
        rare += u32::from(truths[0].is_finite() && truths[0] < 1e-45f64.ln());
    }
    assert!(impossible > 300 && rare > 100 && wide < 30, "{impossible} {rare} {wide}");
}

/// Whatever the memory held before, it gives the same bits.
#[test]
fn the_small_object_violates_no_bound_and_is_exact_when_its_tables_fit() {
    let (mut bounded, mut close) = (0, 0);
    for seed in 10_000..20_000 {
        let random = &mut Random::new(seed);
        let layers = random_layers(random);
        let evidence = random_evidence(random, &layers);
        let (truths, view) = (truths(&layers, &evidence), layers.view());
        let (causes, effects) = (layers.causes, view.effects() as usize);
        for exact in [0, effects] {
            let case = (seed, exact, &layers, &evidence);
            let run = |(filling, budget)| {
                let words = NoisyOr::<f32>::memory_words(causes, effects, effects, exact);
                let mut memory = vec![filling; words];
                let mut bounds = NoisyOr::new_small(view, &mut memory).unwrap();
                observe(&mut bounds, &evidence);
                let answers = run_checked(&mut bounds, budget, &truths, &case)?;
                Some((answers, bounds.is_exact().unwrap()))
            };
            let [sliced, whole] = [(u64::MAX, 300), (0x3f00_0001_4000_0003, UNLIMITED)].map(run);
            assert_eq!((&sliced, sliced.is_some()), (&whole, truths[0].is_finite()), "{case:?}");
            let Some((answers, is_exact)) = whole else { continue };
            assert!(is_exact || exact == 0, "{case:?}");
            bounded += u32::from(!is_exact);
            close += u32::from(!is_exact && answers[0].high() - answers[0].low() < 5.0);
        }
    }
    assert!(bounded > 2000 && close > bounded / 2, "{bounded} {close}");
}

#[test]
fn fourteen_positives_of_a_large_network_are_exact() {
    for positives in 1..=14 {
        let random = &mut Random::new(positives as u64);
        let mut layers = Layers::diagnosis(random, 600, 4000);
        let evidence = layers.case(random, positives);
        let mut memory = vec![0; NoisyOr::<f32>::memory_words(600, 4000, positives, positives)];
        let mut bounds = NoisyOr::new(layers.view(), &mut memory).unwrap();
        observe(&mut bounds, &evidence);
        let truth = layers.log_evidence_by_subsets(&evidence);
        let estimate =
            run_checked(&mut bounds, 1_000_000, &[truth], &positives).unwrap()[0].estimate();
        assert!(bounds.is_exact().unwrap());
        assert!((f64::from(estimate) - truth).abs() <= 1e-5, "{positives}: {estimate} {truth}");

        let mut likeliest = [0; 3];
        assert_eq!(bounds.rank(&mut likeliest), Ok(3));
        let estimate = |cause| bounds.posterior(cause).unwrap().estimate();
        let estimates = likeliest.map(estimate);
        assert_eq!((0..600).filter(|&cause| estimate(cause) > estimates[2]).count(), 2);
        for (cause, estimate) in likeliest.into_iter().zip(estimates) {
            let prior = std::mem::replace(&mut layers.bases[cause as usize], 1.0);
            let posterior = prior * (layers.log_evidence_by_subsets(&evidence) - truth).exp();
            layers.bases[cause as usize] = prior;
            assert_near(f64::from(estimate) / posterior, 1.0, 1e-5, positives);
        }
    }
}

#[test]
fn bounds_hold_on_a_large_network_in_little_memory() {
    for seed in 0..4 {
        let random = &mut Random::new(seed);
        let layers = Layers::diagnosis(random, 600, 4000);
        let (evidence, view, mut memory) =
            (layers.case(random, 16), layers.view(), vec![0; 1 << 22]);
        let mut exact = NoisyOr::new(layers.view::<f64>(), &mut memory).unwrap();
        observe(&mut exact, &evidence);
        exact.run(UNLIMITED).unwrap();
        let posteriors = (0..600).map(|cause| exact.posterior(cause).unwrap().estimate());
        let truths: Vec<_> =
            [layers.log_evidence_by_subsets(&evidence)].into_iter().chain(posteriors).collect();

        let mut small = NoisyOr::new_small(view, &mut memory[..31 * 128]).unwrap();
        observe(&mut small, &evidence);
        let first = run_checked(&mut small, 100_000, &truths, &seed).unwrap()[0];
        assert!(first.high() - first.low() < 35.0 && small.work() < 1_000_000, "{first:?}");

        let mut bounds = NoisyOr::new(view, &mut memory[..31 * 128]).unwrap();
        observe(&mut bounds, &evidence);
        bounds.set_work_limit(200_000_000);
        let last = run_checked(&mut bounds, 1_000_000, &truths, &seed).unwrap()[0];
        assert!(!bounds.is_exact().unwrap() && last.high() - last.low() < 5.0);
        assert!(bounds.work() < 210_000_000);
    }
}

#[test]
fn a_tolerance_ends_the_run_or_is_reported_missed() {
    let random = &mut Random::new(1);
    let layers = Layers::diagnosis(random, 600, 4000);
    let mut memory = vec![0; 4096];
    let mut bounds = NoisyOr::new(layers.view::<f32>(), &mut memory).unwrap();
    observe(&mut bounds, &layers.case(random, 30));
    bounds.set_tolerance(8.0).unwrap();
    assert_eq!(bounds.run(UNLIMITED), Ok(Progress::Done));
    let reached = bounds.log_evidence().unwrap();
    assert!(reached.high() - reached.low() <= 8.0 && bounds.work() < 1_000_000_000);
    bounds.set_work_limit(0);
    assert_eq!(bounds.run(UNLIMITED), Err(Error::NotConverged));
    assert!(bounds.log_evidence().unwrap().high() > reached.high());
    observe(&mut bounds, &(600..2000).map(|finding| (finding, 1)).collect::<Vec<_>>());
    assert_eq!(bounds.run(UNLIMITED), Err(Error::TooLittleMemory));
}

#[test]
fn the_builder_refuses_without_changing_anything() {
    let mut network = Layered::<4, 3>::new(Link::NoisyOr);
    assert_eq!(network.add_cause(1.5), Err(Error::BadProbability));
    assert_eq!((network.add_cause(0.5), network.add_cause(0.25)), (Ok(0), Ok(1)));
    assert_eq!(network.add_effect(0.0, &[0, 2], &[0.5, 0.5]), Err(Error::Cycle));
    assert_eq!(network.add_effect(0.0, &[1, 1], &[0.5, 0.5]), Err(Error::Duplicate));
    assert_eq!(network.add_effect(0.0, &[1], &[f32::NAN]), Err(Error::BadProbability));
    assert_eq!(network.add_effect(0.0, &[1, 0], &[1.0, 0.5]), Ok(2));
    assert_eq!(network.add_effect(0.0, &[1, 0], &[1.0, 0.5]), Err(Error::Full));
    assert_eq!(network.add_cause(0.5), Err(Error::OutOfOrder));

    let mut memory = [0; NoisyOr::<f32>::memory_words(2, 1, 1, 1)];
    let mut bounds = NoisyOr::new(network.view(), &mut memory).unwrap();
    bounds.observe(2, 1).unwrap();
    assert_eq!(bounds.run(1), Ok(Progress::Pending));
    bounds.observe(2, 0).unwrap();
    for truth in [0.4375f64, 0.5625] {
        bounds.run(UNLIMITED).unwrap();
        let estimate = bounds.log_evidence().unwrap().estimate();
        assert_near(estimate, truth.ln(), 1e-6, "a late reading waits");
    }
    assert_eq!(bounds.posterior(2), Err(Error::OutsidePlan));
}
