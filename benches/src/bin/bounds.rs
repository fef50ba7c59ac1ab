//! Gaps and times of the bounds. `bounds gaps`, `sweep`, `sigmoid`, `plot FILE` or `case CAUSES POSITIVES`.

use std::time::Instant;

use serde_json::{Value, json};
use surmise::bounds::internal::Method;
use surmise::bounds::{Bounds, LargeDeviation, NoisyOr, Sigmoid};
use surmise::{Progress, Random, Real, UNLIMITED};
use surmise_benches::fastest;
use surmise_host::output::{Chart, Series};
use surmise_testing::layered::{Layers, observe};

const POSITIVES: [usize; 3] = [20, 30, 40];
const CASES: u64 = 21;
/// A case is stopped once this long has passed, so that it ends within a second.
const SECONDS: f64 = 0.99;
/// A microcontroller's 32 KB, less the C handle.
const SMALL_WORDS: usize = 31 * 128;

fn gap<T: Real, M: Method<T>>(bounds: &Bounds<T, M>) -> f64 {
    bounds.log_evidence().map_or(f64::INFINITY, |log| (log.high() - log.low()).to_f64())
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

/// Lends `read` a new network and case, with the readings made.
fn with_case<R>(
    positives: usize,
    seed: u64,
    words: usize,
    read: impl FnOnce(&mut NoisyOr) -> R,
) -> R {
    let random = &mut Random::new(seed);
    let layers = Layers::diagnosis(random, 600, 4000);
    let mut memory = vec![0; words];
    let mut bounds = NoisyOr::new(layers.view(), &mut memory).unwrap();
    observe(&mut bounds, &layers.case(random, positives));
    read(&mut bounds)
}

fn gaps() -> Value {
    let row = |positives| {
        let run = |bounds: &mut NoisyOr| {
            let start = Instant::now();
            while bounds.run(1_000_000).unwrap() == Progress::Pending
                && start.elapsed().as_secs_f64() < SECONDS
            {}
            (gap(bounds), start.elapsed().as_secs_f64())
        };
        let (gaps, seconds): (Vec<_>, Vec<_>) =
            (0..CASES).map(|seed| with_case(positives, seed, 8 << 20, run)).unzip();
        json!({"positives": positives, "median": quantile(gaps.clone(), 0.5), "ninetieth": quantile(gaps, 0.9), "seconds": quantile(seconds, 0.5)})
    };
    [14].into_iter().chain(POSITIVES).map(row).collect()
}

/// The first bounds, twelve sweeps, with every finding positive.
fn sweep() -> Value {
    let row = |scale: usize| {
        let layers = Layers::diagnosis(&mut Random::new(1), 600 * scale, 4000 * scale);
        let (view, mut memory) = (layers.view::<f32>(), vec![0; 1 << 20]);
        let mut bounds = NoisyOr::new(view, &mut memory).unwrap();
        observe(
            &mut bounds,
            &Vec::from_iter((600 * scale..4600 * scale).map(|finding| (finding, 1))),
        );
        let seconds = fastest(1.0, || (bounds.set_work_limit(0), bounds.run(UNLIMITED).unwrap()));
        json!({"arcs": layers.arcs.iter().map(Vec::len).sum::<usize>(), "seconds": seconds})
    };
    [1, 10].into_iter().map(row).collect()
}

fn sigmoid() -> Value {
    let row = |n: usize| {
        let case = |seed| {
            let layers = Layers::weak_sigmoid(&mut Random::new(seed), n, &[4]);
            let evidence: Vec<_> = (n..n + 4).map(|output| (output, 1)).collect();
            let mut memory = vec![0; 20 * n];
            let mut deviation = LargeDeviation::new(layers.view::<f64>(), &mut memory).unwrap();
            observe(&mut deviation, &evidence);
            let log = deviation.run(UNLIMITED).and_then(|_| deviation.log_evidence()).unwrap();
            let width = log.high().exp() - log.low().exp();
            [variational::<f64>(&layers, &evidence), variational::<f32>(&layers, &evidence), width]
        };
        let cases: Vec<_> = (0..41).map(case).collect();
        let column =
            |index: usize, share| quantile(cases.iter().map(|case| case[index]).collect(), share);
        json!({"n": n, "worst_f64": column(0, 1.0), "worst_f32": column(1, 1.0), "deviation": column(2, 0.5)})
    };
    [50, 100, 200, 500, 1000].into_iter().map(row).collect()
}

fn variational<T: Real>(layers: &Layers, evidence: &[(usize, usize)]) -> f64 {
    let mut memory = vec![0; 20 * layers.causes];
    let mut bounds = Sigmoid::new(layers.view::<T>(), &mut memory).unwrap();
    observe(&mut bounds, evidence);
    bounds.run(UNLIMITED).unwrap();
    gap(&bounds)
}

/// The median gap against the work, in 32 KB.
fn plot(path: &str) -> Value {
    let budgets: Vec<u64> = (0..11).map(|doublings| 2_000_000 << doublings).collect();
    let line = |positives| {
        let trace = |bounds: &mut NoisyOr| {
            let at = |&budget: &u64| {
                while bounds.work() < budget && bounds.run(100_000) == Ok(Progress::Pending) {}
                gap(bounds)
            };
            budgets.iter().map(at).collect::<Vec<_>>()
        };
        let traces: Vec<_> =
            (0..CASES).map(|seed| with_case(positives, seed, SMALL_WORDS, trace)).collect();
        let median =
            |index: usize| quantile(traces.iter().map(|trace| trace[index]).collect(), 0.5);
        let points = budgets.iter().enumerate().map(|(i, &budget)| (budget as f64, median(i)));
        Series { name: format!("{positives} positive findings"), points: points.collect() }
    };
    let chart = Chart {
        title: "Noisy-OR, 600 causes and 4,000 findings, in 32 KB".into(),
        x_label: "work units".into(),
        y_label: "median ln(upper / lower)".into(),
        log_x: true,
        log_y: true,
        series: POSITIVES.map(line).into(),
    };
    std::fs::write(path, chart.svg().unwrap()).unwrap();
    chart.series.iter().map(|series| json!(series.points)).collect()
}

/// A network for the peer, in the proportions of the large one, with our answer.
fn case(causes: usize, positives: usize) -> Value {
    let random = &mut Random::new(1);
    let layers = Layers::diagnosis(random, causes, causes * 20 / 3);
    let (evidence, view) = (layers.case(random, positives), layers.view::<f64>());
    let mut memory = vec![0; 8 << 20];
    let mut log = None;
    let seconds = fastest(0.5, || {
        let mut bounds = NoisyOr::new(view, &mut memory).unwrap();
        observe(&mut bounds, &evidence);
        bounds.run(UNLIMITED).unwrap();
        log = bounds.log_evidence().ok();
    });
    json!({"bases": layers.bases, "arcs": layers.arcs, "evidence": evidence, "low": log.unwrap().low(), "high": log.unwrap().high(), "seconds": seconds})
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments[0].as_str() {
        "gaps" => gaps(),
        "sweep" => sweep(),
        "sigmoid" => sigmoid(),
        "plot" => plot(&arguments[1]),
        _ => case(arguments[1].parse().unwrap(), arguments[2].parse().unwrap()),
    };
    println!("{result}");
}
