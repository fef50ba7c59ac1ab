//! Sparse sampling's inner loop, for a frame whose children are leaves with no rollout.
//!
//! Most calls to the simulator are made here. It does the work of `draw` and `back_up` in
//! [`sparse_sampling`](super::sparse_sampling) at a quarter of the cost: the frame is found, the
//! budget is paid and the calls are counted once for a batch of samples, and not for each.

use super::keys::leaf_stream;
use super::sampler::Sample;
use super::search::Search;
use super::simulator::{NO_OBSERVATION, Simulator};
use super::stack::{Frame, Top};
use crate::number::kernels;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result, Word};

/// The work units in a leaf, beyond copying the state and the simulator's own.
const LEAF: u32 = 1;

/// Why a batch of leaves ended.
pub(super) enum End {
    /// The frame's `best` is its value.
    LastAction,
    /// There are more than the budget was sure to cover.
    Budget,
    Observation,
}

/// Samples as many of the top frame's leaves as the budget covers.
#[inline]
pub(super) fn draw<T: Real>(
    top: Top<T>,
    states: (&[Word], &mut [Word]),
    search: &mut Search<T>,
    simulator: &mut impl Simulator<T>,
    budget: &mut Budget,
) -> Flow<End> {
    let cost = search.draw_work + LEAF;
    budget.pay(cost)?;
    let further = budget.left().checked_div(cost).unwrap_or(0);
    let mut unused = further;
    let end = draw_batch(top, states, search, simulator, &mut unused);
    budget.spend((further - unused) * cost);
    search.sampler.calls += u64::from(further - unused) + 1;
    Ok(end?)
}

/// Samples one leaf, and then counts down the `further` ones that it samples.
#[inline]
fn draw_batch<T: Real>(
    mut top: Top<T>,
    (parent, leaf): (&[Word], &mut [Word]),
    search: &Search<T>,
    simulator: &mut impl Simulator<T>,
    further: &mut u32,
) -> Result<End> {
    let sampler = &search.sampler;
    loop {
        kernels::copy(leaf, parent);
        let Frame { key, action, samples, .. } = *top.frame;
        let random = &mut leaf_stream(key ^ search.branch(action, 0), samples);
        let state = sampler.bytes(leaf);
        let step = Sample::new(simulator.step(state, action, random)?, sampler.every_action)?;
        if step.observation != NO_OBSERVATION {
            return Ok(End::Observation);
        }
        let value =
            if step.allowed == 0 { T::ZERO } else { simulator.leaf_value(state, random)? };
        if top.add(step.reward + sampler.discount * value, sampler.every_action)? {
            return Ok(End::LastAction);
        }
        let Some(rest) = further.checked_sub(1) else { return Ok(End::Budget) };
        *further = rest;
    }
}
