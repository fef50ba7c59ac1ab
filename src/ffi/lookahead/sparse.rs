//! Sparse sampling.

use core::ffi::c_void;

use super::simulator::surmise_simulator;
use crate::ffi::boundary::{self, answer, live, live_mut, place};
use crate::ffi::decision::{decide, surmise_decision};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::lookahead::{SparseSampling, SparseSettings};

const HANDLE_WORDS: usize = 64;
const NO_FALLBACK: u32 = u32::MAX;

/// Sparse sampling: chooses an action from a tree of simulated futures, at a cost that does not
/// depend on the number of states. For each decision: start, run, then decision.
pub struct surmise_lookahead {
    planner: SparseSampling<'static>,
    simulator: surmise_simulator,
}

/// Settings for surmise_lookahead_init. Start from SURMISE_LOOKAHEAD_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_lookahead_options {
    /// The size of this struct.
    pub size: u32,
    /// Default: 0.
    pub seed: u32,
    /// The levels of choice. Default: 2.
    pub depth: u32,
    /// Samples of each action at each level. Default: 8.
    pub width: u32,
    /// Steps of the rollout policy below the last level. Default: 0.
    pub rollout_steps: u32,
    /// Not 0 to give every action the same random numbers. Default: 1.
    pub common_numbers: u32,
    /// Not 0 to search to depth 1, 2 and so on, so that there is an answer early. Default: 0.
    pub deepen: u32,
    /// The standard errors by which an action must beat the fallback. Default: 1.
    pub caution: f32,
}

impl Default for surmise_lookahead_options {
    fn default() -> Self {
        let settings = SparseSettings::new(0, 0, 0.0);
        Self {
            size: size_of::<Self>() as u32,
            seed: 0,
            depth: settings.depth,
            width: settings.width,
            rollout_steps: settings.rollout_steps,
            common_numbers: settings.common_numbers.into(),
            deepen: settings.deepen.into(),
            caution: settings.caution,
        }
    }
}

/// Makes a planner, with a copy of `simulator`, in SURMISE_LOOKAHEAD_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_init(
    simulator: *const surmise_simulator,
    options: *const surmise_lookahead_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    planner: *mut *mut surmise_lookahead,
) -> surmise_status {
    status(|| unsafe {
        let simulator = surmise_simulator::copied(simulator)?;
        let options = boundary::options(options)?;
        let settings = SparseSettings {
            state_bytes: simulator.state_bytes as usize,
            actions: simulator.actions,
            discount: simulator.discount,
            depth: options.depth,
            width: options.width,
            rollout_steps: options.rollout_steps,
            common_numbers: options.common_numbers != 0,
            deepen: options.deepen != 0,
            caution: options.caution,
            seed: options.seed.into(),
        };
        place::<HANDLE_WORDS, _>(memory, memory_bytes, planner, |memory| {
            Ok(surmise_lookahead { planner: SparseSampling::new(&settings, memory)?, simulator })
        })
    })
}

/// Sets the samples of each action at one level, the root being 0, and abandons the decision in
/// progress. Wide near the root and narrow below is usually best.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_set_width(
    planner: *mut surmise_lookahead,
    level: u32,
    width: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(planner) }?.planner.set_width(level, width))
}

/// Begins a decision in a copy of `state`, among the `allowed` actions. `fallback` is the existing
/// controller's action, which is the answer until another is shown to be better, or else
/// SURMISE_NO_FALLBACK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_start(
    planner: *mut surmise_lookahead,
    state: *const c_void,
    allowed: u32,
    fallback: u32,
) -> surmise_status {
    status(|| unsafe {
        let surmise_lookahead { planner, simulator } = live_mut(planner)?;
        planner.start(
            simulator.state(state)?,
            allowed,
            (fallback != NO_FALLBACK).then_some(fallback),
        )
    })
}

/// Goes on with the decision. A call to the simulator's `step` costs its `work`, and the search
/// round it a unit or a few more. After a callback
/// fails, calling again retries the same sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_run(
    planner: *mut surmise_lookahead,
    budget: u32,
) -> surmise_status {
    progress(|| {
        let surmise_lookahead { planner, simulator } = unsafe { live_mut(planner) }?;
        planner.run(simulator, budget)
    })
}

/// The choice of the deepest finished tree. Before there is one: the fallback, with no visits, or
/// else SURMISE_NOT_READY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_decision(
    planner: *const surmise_lookahead,
    decision: *mut surmise_decision,
) -> surmise_status {
    unsafe { decide(decision, || live(planner)?.planner.decision()) }
}

/// An allowed action's value in the deepest finished tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_value(
    planner: *const surmise_lookahead,
    action: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(planner, out, |handle| handle.planner.value(action)) }
}

/// The depth of the deepest finished tree, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_lookahead_finished_depth(
    planner: *const surmise_lookahead,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(planner, out, |handle| Ok(handle.planner.finished_depth())) }
}
