//! Defining a Bayesian network from C.

use core::ffi::c_void;

use crate::bayes::draft::NetworkDraft;
use crate::bayes::internal::{Gate, Sizes, SliceColumns};
use crate::error::OrRefuse;
use crate::ffi::boundary::{hand_over, items, live_mut, optional, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::{Error, Result};

/// A network under construction. Add parents before their children. Each `add` gives the new
/// variable's index, counting from 0, unless `variable` is null.
pub struct surmise_network_builder {
    /// `None` once finished.
    draft: Option<NetworkDraft<'static>>,
}

/// Starts a network with room for so many variables, arcs and table entries in all.
/// Takes SURMISE_NETWORK_BUILDER_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_init(
    variables: u32,
    arcs: u32,
    parameters: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    builder: *mut *mut surmise_network_builder,
) -> surmise_status {
    let [variables, arcs, numbers] = [variables, arcs, parameters].map(|size| size as usize);
    let make = |memory| {
        let draft = NetworkDraft::new(Sizes { variables, arcs, numbers }, memory)?;
        Ok(surmise_network_builder { draft: Some(draft) })
    };
    status(|| unsafe { place::<24, _>(memory, memory_bytes, builder, make) })
}

unsafe fn add(
    builder: *mut surmise_network_builder,
    variable: *mut u32,
    add: impl FnOnce(&mut SliceColumns<f32>) -> Result<u32>,
) -> surmise_status {
    status(|| unsafe {
        let mut unwanted = 0;
        let variable = optional(variable, &mut unwanted)?;
        *variable = live_mut(builder)?.draft.as_mut().or_refuse(Error::OutOfOrder)?.extend(add)?;
        Ok(())
    })
}

/// Adds a variable. `table` has a row of `states` probabilities for each combination of the
/// parents' states, the last parent changing fastest. Each row must sum to within 1e-4 of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_add(
    builder: *mut surmise_network_builder,
    states: u32,
    parents: *const u32,
    parent_count: usize,
    table: *const f32,
    table_count: usize,
    variable: *mut u32,
) -> surmise_status {
    unsafe {
        add(builder, variable, |columns| {
            columns.add(
                Gate::Table,
                states,
                items(parents, parent_count)?,
                items(table, table_count)?,
            )
        })
    }
}

/// Adds a two-state variable that each two-state parent, when in state 1, switches to state 1
/// with the probability in `links`; `leak` does so with no cause. Takes four table entries a
/// parent, and two more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_add_noisy_or(
    builder: *mut surmise_network_builder,
    parents: *const u32,
    links: *const f32,
    parent_count: usize,
    leak: f32,
    variable: *mut u32,
) -> surmise_status {
    unsafe {
        add(builder, variable, |columns| {
            columns.add_noisy_or(items(parents, parent_count)?, items(links, parent_count)?, leak)
        })
    }
}

/// Adds a variable that takes the highest of the states drawn by its parents and a leak. `rows`
/// has a distribution for each state of each parent in turn, then the leak's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_add_noisy_max(
    builder: *mut surmise_network_builder,
    states: u32,
    parents: *const u32,
    parent_count: usize,
    rows: *const f32,
    count: usize,
    variable: *mut u32,
) -> surmise_status {
    unsafe {
        add(builder, variable, |columns| {
            columns.add(Gate::NoisyMax, states, items(parents, parent_count)?, items(rows, count)?)
        })
    }
}

/// Adds a two-state variable whose state 1 has probability 1/(1 + exp(-z)). `weights` has a term
/// of z for each state of each parent in turn, then the bias.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_add_sigmoid(
    builder: *mut surmise_network_builder,
    parents: *const u32,
    parent_count: usize,
    weights: *const f32,
    count: usize,
    variable: *mut u32,
) -> surmise_status {
    unsafe {
        add(builder, variable, |columns| {
            columns.add(Gate::Sigmoid, 2, items(parents, parent_count)?, items(weights, count)?)
        })
    }
}

/// Turns the builder's memory into an image for surmise_polytree_init or surmise_gibbs_init.
/// Nothing more can be added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_network_builder_finish(
    builder: *mut surmise_network_builder,
    image: *mut *const c_void,
    image_bytes: *mut usize,
) -> surmise_status {
    let finish =
        || unsafe { live_mut(builder) }?.draft.take().or_refuse(Error::OutOfOrder)?.finish();
    status(|| unsafe { hand_over(image, image_bytes, finish) })
}
