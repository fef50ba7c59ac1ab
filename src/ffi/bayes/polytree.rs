//! Pearl's algorithm, straight from a network's tables.

use core::ffi::c_void;

use super::checked_network;
use super::junction::surmise_bn_options;
use crate::bayes::internal::POLYTREE_HANDLE_WORDS;
use crate::bayes::{NetworkView, Polytree};
use crate::ffi::boundary::{self, answer, items, items_mut, live, live_mut, place, words};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::{Error, Result};

/// Exact inference on a network with no undirected loop. Each call behaves as surmise_bn's does.
pub struct surmise_polytree {
    beliefs: Polytree<'static>,
}

/// Opens a network from `compile --method polytree` or surmise_network_builder_finish, or gives
/// SURMISE_NOT_POLYTREE. Takes NAME_MEMORY_WORDS or SURMISE_POLYTREE_MEMORY_WORDS of memory.
/// After that refusal, a handle that lived in the memory may give SURMISE_DEAD_HANDLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_polytree,
) -> surmise_status {
    status(|| unsafe {
        let network =
            checked_network(image, image_bytes, boundary::options(options)?.interface_id)?;
        open(&network, memory, memory_bytes, net)
    })
}

/// Out of line, the new handle is not on the stack while the image is checked.
#[inline(never)]
unsafe fn open(
    network: &NetworkView<'static>,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_polytree,
) -> Result<()> {
    let make = |memory| Ok(surmise_polytree { beliefs: Polytree::new(*network, memory)? });
    let placed = unsafe { place::<POLYTREE_HANDLE_WORDS, _>(memory, memory_bytes, net, make) };
    // With fewer arcs than variables, only a search through the memory finds a loop.
    if placed == Err(Error::NotPolytree) && network.arcs() < network.variables() {
        unsafe { boundary::break_seal(memory) };
    }
    placed
}

/// Sets or changes a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe(
    net: *mut surmise_polytree,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.beliefs.observe(variable, state))
}

/// Like surmise_polytree_observe, for a variable with cut points. NaN removes the reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe_value(
    net: *mut surmise_polytree,
    variable: u32,
    value: f32,
) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.beliefs.observe_value(variable, value))
}

/// Removes a reading, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_forget(
    net: *mut surmise_polytree,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.beliefs.forget(variable))
}

/// Removes every reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_forget_all(net: *mut surmise_polytree) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.beliefs.forget_all())
}

/// Makes room for soft evidence, once, in NAME_LIKELIHOOD_WORDS or
/// SURMISE_POLYTREE_LIKELIHOOD_WORDS of further memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_enable_likelihoods(
    net: *mut surmise_polytree,
    memory: *mut surmise_word,
    memory_bytes: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(net)?.beliefs.enable_likelihoods(words(memory, memory_bytes)?) })
}

/// Sets a soft reading: a weight for each of the variable's `count` states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe_likelihood(
    net: *mut surmise_polytree,
    variable: u32,
    likelihood: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        live_mut(net)?.beliefs.observe_likelihood(variable, items(likelihood, count)?)
    })
}

/// Works on the readings that the run began with, until it ends or the budget is spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_run(
    net: *mut surmise_polytree,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(net) }?.beliefs.run(budget))
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_abandon(net: *mut surmise_polytree) -> surmise_status {
    status(|| unsafe { live_mut(net) }.map(|net| net.beliefs.abandon()))
}

/// Writes P(state | evidence) for each of a variable's states. `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_marginal(
    net: *const surmise_polytree,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(net)?.beliefs.marginal(variable, items_mut(out, count)?) })
}

/// The natural logarithm of P(evidence).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_log_evidence(
    net: *const surmise_polytree,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(net, out, |net| net.beliefs.log_evidence()) }
}
