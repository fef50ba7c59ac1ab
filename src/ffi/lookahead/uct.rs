//! UCT.

use core::ffi::c_void;

use super::simulator::surmise_simulator;
use crate::ffi::boundary::{self, answer, live, live_mut, place};
use crate::ffi::decision::{decide, surmise_decision};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::lookahead::{Uct, UctSettings};

const HANDLE_WORDS: usize = 56;

/// UCT: tree search in a fixed pool, for states that recur or a long horizon. Equal states must
/// have equal bytes, padding included. For each decision: start, run, then decision.
pub struct surmise_uct {
    planner: Uct<'static>,
    simulator: surmise_simulator,
}

/// Settings for surmise_uct_init. Start from SURMISE_UCT_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_uct_options {
    /// The size of this struct.
    pub size: u32,
    /// Default: 0.
    pub seed: u32,
    /// The levels of choice. Default: 8.
    pub depth: u32,
    /// The size of the pool. Default: 256.
    pub nodes: u32,
    /// Simulations for one decision. Default: 1,000.
    pub simulations: u32,
    /// Steps of the rollout policy below the last level. Default: 0.
    pub rollout_steps: u32,
    /// The weight of uncertainty, in units of return. Default: negative, which follows the spread
    /// of the returns met.
    pub exploration: f32,
}

impl Default for surmise_uct_options {
    fn default() -> Self {
        let UctSettings { depth, nodes, simulations, rollout_steps, exploration, .. } =
            UctSettings::new(0, 0, 0.0);
        let size = size_of::<Self>() as u32;
        Self { size, seed: 0, depth, nodes, simulations, rollout_steps, exploration }
    }
}

/// Makes a planner, with a copy of `simulator`, in SURMISE_UCT_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_uct_init(
    simulator: *const surmise_simulator,
    options: *const surmise_uct_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    planner: *mut *mut surmise_uct,
) -> surmise_status {
    status(|| unsafe {
        let simulator = surmise_simulator::copied(simulator)?;
        let options = boundary::options(options)?;
        let settings = UctSettings {
            state_bytes: simulator.state_bytes as usize,
            actions: simulator.actions,
            discount: simulator.discount,
            depth: options.depth,
            nodes: options.nodes,
            simulations: options.simulations,
            rollout_steps: options.rollout_steps,
            exploration: options.exploration,
            seed: options.seed.into(),
        };
        place::<HANDLE_WORDS, _>(memory, memory_bytes, planner, |memory| {
            Ok(surmise_uct { planner: Uct::new(&settings, memory)?, simulator })
        })
    })
}

/// Empties the pool, and begins a decision in a copy of `state`, among the `allowed` actions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_uct_start(
    planner: *mut surmise_uct,
    state: *const c_void,
    allowed: u32,
) -> surmise_status {
    status(|| unsafe {
        let surmise_uct { planner, simulator } = live_mut(planner)?;
        planner.start(simulator.state(state)?, allowed)
    })
}

/// Goes on with the decision. A call to the simulator's `step` costs its `work`, and the search round
/// it a few units more. After a callback fails, calling again retries the same simulation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_uct_run(planner: *mut surmise_uct, budget: u32) -> surmise_status {
    progress(|| {
        let surmise_uct { planner, simulator } = unsafe { live_mut(planner) }?;
        planner.run(simulator, budget)
    })
}

/// The action with the highest value so far. Ready after the first simulation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_uct_decision(
    planner: *const surmise_uct,
    decision: *mut surmise_decision,
) -> surmise_status {
    unsafe { decide(decision, || live(planner)?.planner.decision()) }
}

/// The estimated return after an action that has been tried.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_uct_value(
    planner: *const surmise_uct,
    action: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(planner, out, |handle| handle.planner.value(action)) }
}
