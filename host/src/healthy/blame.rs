//! The sensors that an alarm names.

use itertools::Itertools;
use surmise::Real;
use surmise::healthy::{Monitor, Verdict};

/// An alarm names at most so many sensors, and none with less than this share of the most blame.
const MOST_BLAMED: usize = 3;
const LEAST_SHARE: f32 = 0.5;

/// The sensors to blame for a monitor's last verdict: the most first, and none without an alarm.
pub fn blamed<T: Real>(verdict: Verdict<T>, monitor: &Monitor<T>) -> impl Iterator<Item = usize> {
    let mut most = Vec::new();
    if verdict.alarm() {
        let blame = Vec::from_iter(monitor.blame().map(|blame| blame.to_f32()));
        let least = LEAST_SHARE * blame[verdict.worst as usize];
        most.extend(blame.iter().positions(|&own| own >= least));
        most.sort_by(|&a, &b| blame[b].total_cmp(&blame[a]));
    }
    most.into_iter().take(MOST_BLAMED)
}
