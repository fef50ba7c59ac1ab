use surmise::bounds::{LargeDeviation, Sigmoid};
use surmise::{Error, Random, UNLIMITED};
use surmise_testing::layered::{Layers, between, distinct, observe};

use crate::noisy_or::probability;
use crate::{answers, random_evidence, run_checked, truths};

fn random_layers(random: &mut Random, is_sigmoid: bool, is_deep: bool) -> Layers {
    let (scale, causes) =
        ([0.01, 0.3, 3.0, 40.0][random.below(4) as usize], 1 + random.below(7) as usize);
    let mut layers =
        Layers::of_causes(is_sigmoid, (0..causes).map(|_| probability(random, 8)).collect());
    let number = |random: &mut Random| {
        if is_sigmoid { between(random, -scale, scale) } else { probability(random, 4) }
    };
    for _ in 0..1 + random.below(6) {
        let (degree, earlier) =
            (1 + random.below(8) as usize, if is_deep { layers.bases.len() } else { causes });
        let parents = distinct(random, degree, earlier).into_iter();
        let arcs = parents.map(|parent| (parent, number(random))).collect();
        layers.add_effect(number(random), arcs);
    }
    layers
}

#[test]
fn no_variational_bound_is_violated_in_ten_thousand_cases() {
    for seed in 0..10_000 {
        let random = &mut Random::new(seed);
        let layers = random_layers(random, true, false);
        let (evidence, mut memory) = (random_evidence(random, &layers), [u64::MAX; 100]);
        let mut bounds = Sigmoid::new(layers.view(), &mut memory).unwrap();
        observe(&mut bounds, &evidence);
        let case = (seed, &layers, &evidence);
        let sliced = run_checked(&mut bounds, 1000, &truths(&layers, &evidence), &case);
        if seed % 20 == 0 {
            let mut whole = Sigmoid::new(layers.view(), &mut memory).unwrap();
            observe(&mut whole, &evidence);
            assert_eq!(whole.run(UNLIMITED).ok().and_then(|_| answers(&whole)), sliced);
        }
    }
}

#[test]
fn no_large_deviation_bound_is_violated_in_ten_thousand_cases() {
    for seed in 0..10_000 {
        let random = &mut Random::new(seed);
        let layers = random_layers(random, seed % 2 == 0, seed % 4 < 2);
        let (evidence, mut memory) = (random_evidence(random, &layers), [u64::MAX; 100]);
        let mut bounds = LargeDeviation::new(layers.view(), &mut memory).unwrap();
        observe(&mut bounds, &evidence);
        run_checked(&mut bounds, 20_000, &truths(&layers, &evidence), &(seed, &layers, &evidence));
    }
}

/// P(the last four variables are on) and its standard error, by forward sampling.
fn monte_carlo(layers: &Layers, random: &mut Random, transfer: impl Fn(f64) -> f64) -> (f64, f64) {
    const SAMPLES: usize = 400;
    let first_output = layers.bases.len() - 4;
    let mut sample = |_| {
        let mut states = Vec::new();
        let chance = |variable: usize, states: &[bool]| {
            let (base, active) = (layers.bases[variable], layers.arcs[variable].iter());
            let input: f64 = active.filter(|arc| states[arc.0]).map(|arc| arc.1).sum();
            if variable < layers.causes { base } else { transfer(base + input) }
        };
        for variable in 0..first_output {
            states.push(random.uniform::<f64>() < chance(variable, &states));
        }
        (first_output..first_output + 4).map(|output| chance(output, &states)).product::<f64>()
    };
    let samples: Vec<_> = (0..SAMPLES).map(&mut sample).collect();
    let mean = samples.iter().sum::<f64>() / SAMPLES as f64;
    let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
    (mean, squares.sqrt() / SAMPLES as f64)
}

fn outputs_on(layers: &Layers) -> Vec<(usize, usize)> {
    (layers.bases.len() - 4..layers.bases.len()).map(|output| (output, 1)).collect()
}

fn logistic(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

#[test]
fn gaps_shrink_as_weak_weights_multiply() {
    for n in [50, 100, 200, 500, 1000] {
        let mut widths = Vec::new();
        for seed in 0..11 {
            let random = &mut Random::new(seed);
            let layers = Layers::weak_sigmoid(random, n, &[4]);
            let (truth, error) = monte_carlo(&layers, random, logistic);
            let (view, mut memory) = (layers.view::<f64>(), vec![0; 20 * n]);

            let mut variational = Sigmoid::new(view, &mut memory).unwrap();
            observe(&mut variational, &outputs_on(&layers));
            variational.run(UNLIMITED).unwrap();
            let tight = variational.log_evidence().unwrap();
            assert!(tight.high() - tight.low() <= 1.0 / n as f64, "{n}: {tight:?}");
            assert!(tight.low().exp() <= truth + 4.0 * error);
            assert!(truth - 4.0 * error <= tight.high().exp());

            let mut deviation = LargeDeviation::new(view, &mut memory).unwrap();
            observe(&mut deviation, &outputs_on(&layers));
            deviation.run(UNLIMITED).unwrap();
            let loose = deviation.log_evidence().unwrap();
            assert!(loose.low() < tight.low() && tight.high() < loose.high());
            widths.push(loose.high().exp() - loose.low().exp());
        }
        widths.sort_by(f64::total_cmp);
        let rate = ((n as f64).ln() / n as f64).sqrt();
        assert!(widths[5] <= 0.5 * rate && (n < 1000 || widths[5] <= 0.04), "{n}: {widths:?}");
    }
}

#[test]
fn a_hidden_layer_and_the_callers_transfer_are_bounded() {
    let random = &mut Random::new(1);
    let layers = Layers::weak_sigmoid(random, 200, &[200, 4]);
    let (view, mut memory) = (layers.view::<f64>(), vec![0; 4000]);
    assert_eq!(Sigmoid::new(view, &mut memory).err(), Some(Error::Unsupported));
    for transfer in [logistic, |z: f64| (0.6 + z / 5.0).clamp(0.0, 1.0)] {
        let mut bounds =
            LargeDeviation::with_transfer(view, |z| Ok(transfer(z)), &mut memory).unwrap();
        observe(&mut bounds, &outputs_on(&layers));
        bounds.run(UNLIMITED).unwrap();
        let (log, truth) =
            (bounds.log_evidence().unwrap(), monte_carlo(&layers, random, transfer).0.ln());
        assert!(log.low() < truth && truth < log.high() && log.high() - log.low() < 2.0, "{log:?}");
    }
    let mut falling =
        LargeDeviation::with_transfer(view, |z: f64| Ok(logistic(-z)), &mut memory).unwrap();
    observe(&mut falling, &outputs_on(&layers));
    assert_eq!(falling.run(UNLIMITED), Err(Error::BadProbability));
}
