//! Q-learning in integers.
//!
//! It has a handle of its own, since asking a handle which arithmetic it has would slow every tick.

use super::q::{HANDLE_WORDS, rate};
use crate::Error;
use crate::agents::{DEFAULT_MIN_VISITS, Fallback, IntegerQ, IntegerQSettings};
use crate::error::require;
use crate::ffi::boundary::{self, answer, live_mut, place, rarely_refused};
use crate::ffi::decision::{decide_q16, surmise_decision_q16};
use crate::ffi::mdp::handle::surmise_mdp;
use crate::ffi::snapshot::{self, surmise_store};
use crate::ffi::status::{status, surmise_status, surmise_word};

/// Q-learning in integers, for a chip with no floating-point unit.
pub struct surmise_q_integer(IntegerQ<'static>);

/// Settings for surmise_q_init_integer. Start from SURMISE_Q_INTEGER_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_q_integer_options {
    /// The size of this struct.
    pub size: u32,
    /// Default: 0.
    pub seed: u32,
    /// From 0 to 65,536; that only where every episode ends. Default: 62,259, which is 0.95.
    pub discount_q16: u32,
    /// The chance of a random action. Default: 6,554, which is 0.1.
    pub epsilon_q16: u32,
    /// Where every value starts. A high one makes the agent try everything. Default: 0.
    pub initial_value_q16: i64,
}

impl Default for surmise_q_integer_options {
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u32,
            seed: 0,
            discount_q16: 62_259,
            epsilon_q16: 6554,
            initial_value_q16: 0,
        }
    }
}

/// A surmise_fallback in integers. Start from SURMISE_FALLBACK_Q16_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_fallback_q16 {
    /// The size of this struct.
    pub size: u32,
    /// An allowed action. It has no default.
    pub action: u32,
    /// Another action must have been tried this often. Default: 20.
    pub min_visits: u32,
    /// It must be worth more, and by at least this much, where 65,536 is 1. With this and
    /// `min_visits` both 0, the agent acts freely. Default: 0.
    pub margin_q16: u32,
}

impl Default for surmise_fallback_q16 {
    fn default() -> Self {
        let size = size_of::<Self>() as u32;
        Self { size, action: u32::MAX, min_visits: DEFAULT_MIN_VISITS, margin_q16: 0 }
    }
}

/// Like surmise_q_init, in integers, for rewards in the range given. In each number that ends in
/// `_q16`, 65,536 is 1. Takes SURMISE_Q_MEMORY_WORDS of memory. None of this agent's calls links a
/// float helper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_init_integer(
    states: u32,
    actions: u32,
    lowest_reward_q16: i32,
    highest_reward_q16: i32,
    options: *const surmise_q_integer_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    agent: *mut *mut surmise_q_integer,
) -> surmise_status {
    status(|| unsafe {
        let options = boundary::options(options)?;
        let settings = IntegerQSettings {
            states,
            actions,
            discount_q16: options.discount_q16,
            lowest_reward_q16,
            highest_reward_q16,
            epsilon_q16: options.epsilon_q16,
            initial_value_q16: options.initial_value_q16,
            seed: options.seed.into(),
        };
        place::<HANDLE_WORDS, _>(memory, memory_bytes, agent, |memory| {
            IntegerQ::new(&settings, memory).map(surmise_q_integer)
        })
    })
}

/// Changes the learning rate to one of the SURMISE_RATE_ kinds, but for the polynomial, which is
/// SURMISE_UNSUPPORTED. It never falls below 1 in 65,536.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_set_rate(
    agent: *mut surmise_q_integer,
    kind: u32,
    parameter_q16: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(agent) }?.0.set_rate(rate(kind, parameter_q16)?))
}

/// Changes the chance of a random action.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_set_epsilon(
    agent: *mut surmise_q_integer,
    epsilon_q16: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(agent) }?.0.set_epsilon(epsilon_q16))
}

/// Sets one value, as if it came from so many visits. One that is larger than any return of the
/// stated rewards may be SURMISE_TOO_LARGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_set_value(
    agent: *mut surmise_q_integer,
    state: u32,
    action: u32,
    value_q16: i64,
    visits: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(agent) }?.0.set_value(state, action, value_q16, visits))
}

/// Chooses among the `allowed` actions; see SURMISE_ALL_ACTIONS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_act(
    agent: *mut surmise_q_integer,
    state: u32,
    allowed: u32,
    decision: *mut surmise_decision_q16,
) -> surmise_status {
    unsafe {
        decide_q16(decision, || rarely_refused(move || live_mut(agent))?.0.act(state, allowed))
    }
}

/// Keeps to the existing controller's action until another has enough evidence of being better.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_act_or_defer(
    agent: *mut surmise_q_integer,
    state: u32,
    allowed: u32,
    fallback: *const surmise_fallback_q16,
    decision: *mut surmise_decision_q16,
) -> surmise_status {
    unsafe {
        decide_q16(decision, || {
            require(!fallback.is_null(), Error::NullPointer)?;
            let surmise_fallback_q16 { action, min_visits, margin_q16, .. } =
                boundary::options(fallback)?;
            let fallback = Fallback::new(action, min_visits, margin_q16.into());
            live_mut(agent)?.0.act_or_defer(state, allowed, &fallback)
        })
    }
}

/// Learns from one step, as surmise_q_observe does. A reward outside the stated range is
/// SURMISE_BAD_ARGUMENT. With no discount, a return that does not fit is SURMISE_DIVERGED; 4,096
/// times the largest reward always does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_observe(
    agent: *mut surmise_q_integer,
    state: u32,
    action: u32,
    reward_q16: i32,
    next_state: u32,
    next_allowed: u32,
) -> surmise_status {
    status(|| {
        rarely_refused(move || unsafe { live_mut(agent) })?.0.observe(
            state,
            action,
            reward_q16,
            next_state,
            next_allowed,
        )
    })
}

/// The estimated return after an action.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_value(
    agent: *const surmise_q_integer,
    state: u32,
    action: u32,
    out_q16: *mut i64,
) -> surmise_status {
    unsafe { answer(agent, out_q16, |agent| agent.0.value(state, action)) }
}

/// The samples behind that estimate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_visits(
    agent: *const surmise_q_integer,
    state: u32,
    action: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(agent, out, |agent| agent.0.visits(state, action)) }
}

/// As surmise_q_warm_start, from a model in integers. If any of its values is larger than the
/// stated rewards allow, the call gives SURMISE_TOO_LARGE and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_warm_start(
    agent: *mut surmise_q_integer,
    solved: *const surmise_mdp,
    visits: u32,
) -> surmise_status {
    status(|| unsafe {
        live_mut(agent)?.0.warm_start(boundary::live(solved)?.integer_solver()?, visits)
    })
}

/// As surmise_q_freeze.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_freeze(
    agent: *mut surmise_q_integer,
    frozen: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(agent) }.map(|agent| agent.0.freeze(frozen != 0)))
}

/// Writes the next chunk of a snapshot; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_save(
    agent: *const surmise_q_integer,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::save(agent, store, |agent| &agent.0) }
}

/// Loads the newer snapshot that fits; see surmise_store_init. Its discount must be the same, and
/// its range of rewards may differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_q_integer_load(
    agent: *mut surmise_q_integer,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::load(agent, store, |agent| &mut agent.0) }
}
