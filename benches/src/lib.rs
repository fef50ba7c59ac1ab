//! What the benchmark programs in `src/bin` share.

use std::hint::black_box;
use std::time::Instant;

/// The seconds that `work` takes: the fastest of the runs that fit in `budget` seconds, and of
/// at least three. The peers are timed by the same rule, which ignores a busy machine's pauses.
pub fn fastest<R>(budget: f64, mut work: impl FnMut() -> R) -> f64 {
    let (start, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    while runs < 3 || start.elapsed().as_secs_f64() < budget {
        let run = Instant::now();
        black_box(work());
        best = best.min(run.elapsed().as_secs_f64());
        runs += 1;
    }
    best
}
