//! What sparse sampling's two kinds of tree share.

use super::rollout::Rollout;
use super::root::Root;
use super::sampler::Sampler;

/// The decision that is being made.
#[derive(Debug)]
pub(super) struct Search<'a, T> {
    pub sampler: Sampler<T>,
    pub root: Root<'a, T>,
    pub rollout: Rollout<T>,
    pub rollout_steps: u32,
    /// All ones if each action has random numbers of its own, or else 0.
    pub own_luck: u32,
    /// The work units in copying a state and taking a step from it.
    pub draw_work: u32,
    /// The root's key.
    pub key: u64,
}

impl<T> Search<'_, T> {
    /// What tells a sample's random numbers from those of its parent's other samples.
    pub fn branch(&self, action: u32, sample: u32) -> u64 {
        u64::from(action & self.own_luck) << 32 | u64::from(sample)
    }
}
