//! Bounds for layered networks, against enumeration.

mod noisy_or;
mod sigmoid;

use surmise::bounds::internal::Method;
use surmise::bounds::{Bounded, Bounds};
use surmise::{Error, Progress, Random};
use surmise_testing::layered::Layers;

/// Readings of most effects and a few causes.
fn random_evidence(random: &mut Random, layers: &Layers) -> Vec<(usize, usize)> {
    let reading = |variable| {
        let is_read = random.below(10) < if variable < layers.causes { 1 } else { 8 };
        is_read.then(|| (variable, usize::from(random.below(3) > 0)))
    };
    (0..layers.bases.len()).filter_map(reading).collect()
}

fn holds(bounded: Bounded, truth: f64) -> bool {
    let (low, estimate, high) = (bounded.low(), bounded.estimate(), bounded.high());
    f64::from(low) <= truth && truth <= f64::from(high) && low <= estimate && estimate <= high
}

/// The log evidence, and the posteriors that the method gives.
fn answers<M: Method<f32>>(bounds: &Bounds<f32, M>) -> Option<Vec<Bounded>> {
    let posteriors = (0..).map_while(|cause| bounds.posterior(cause).ok());
    Some([bounds.log_evidence().ok()?].into_iter().chain(posteriors).collect())
}

/// Runs in slices of `budget`. After each, every interval must hold its truth, with no
/// tolerance, and lie inside the last. Returns the final answers, unless the evidence is impossible.
#[track_caller]
fn run_checked<M: Method<f32>>(
    bounds: &mut Bounds<f32, M>,
    budget: u32,
    truths: &[f64],
    case: &dyn std::fmt::Debug,
) -> Option<Vec<Bounded>> {
    let mut last: Vec<Bounded> = Vec::new();
    loop {
        let progress = bounds.run(budget);
        if progress == Err(Error::ImpossibleEvidence) {
            assert_eq!(truths[0], f64::NEG_INFINITY, "{case:?}");
            return None;
        }
        let now = answers(bounds).unwrap_or_default();
        for (index, (&bounded, &truth)) in now.iter().zip(truths).enumerate() {
            assert!(holds(bounded, truth), "answer {index}: {truth} {bounded:?} {case:?}");
        }
        let narrows = |(a, b): (&Bounded, &Bounded)| a.low() <= b.low() && b.high() <= a.high();
        assert!(last.iter().zip(&now).all(narrows), "{case:?}");
        last = now;
        if progress.unwrap() == Progress::Done {
            assert!(!last.is_empty());
            return Some(last);
        }
    }
}

/// The log evidence, then each variable's posterior.
fn truths(layers: &Layers, evidence: &[(usize, usize)]) -> Vec<f64> {
    let (mut log_evidence, posteriors) = layers.enumerate(evidence);
    if log_evidence > -1e-3 {
        // Near certainty, only the sum over the other worlds is precise.
        let first_to_differ = |(index, &(variable, state)): (usize, &(usize, usize))| {
            layers.enumerate(&[&evidence[..index], &[(variable, 1 - state)]].concat()).0.exp()
        };
        log_evidence = (-evidence.iter().enumerate().map(first_to_differ).sum::<f64>()).ln_1p();
    }
    [log_evidence].into_iter().chain(posteriors).collect()
}
