//! Exact inference from a compiled plan.

use core::ffi::c_void;

use crate::bayes::internal::plan::PLAN_HANDLE_WORDS;
use crate::bayes::{JunctionTree, PlanView};
use crate::ffi::boundary::{self, answer, items, items_mut, live, live_mut, place, words};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};

/// Exact inference on a compiled Bayesian network.
pub struct surmise_bn {
    pub(in crate::ffi) tree: JunctionTree<'static>,
}

/// Settings for surmise_bn_init, surmise_polytree_init and surmise_decider_init. Start from
/// SURMISE_BN_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_bn_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

impl Default for surmise_bn_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0 }
    }
}

/// Opens a network from `surmise compile`, with no readings. Takes NAME_MEMORY_WORDS of memory,
/// and checks the whole image, in linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_bn,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        let plan = PlanView::from_image(image)?;
        place::<PLAN_HANDLE_WORDS, _>(memory, memory_bytes, net, |memory| {
            Ok(surmise_bn { tree: JunctionTree::new(plan, memory)? })
        })
    })
}

/// Like surmise_bn_init, for an image from `compile --integer`. Giving readings, focusing and running
/// then need no float helper, and nor do the two calls that end in _q16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_init_integer(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_bn,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<PLAN_HANDLE_WORDS, _>(memory, memory_bytes, net, |memory| {
            Ok(surmise_bn { tree: JunctionTree::from_integer_image(image, memory)? })
        })
    })
}

/// Sets or changes a reading; repeating one costs nothing. While a run is pending, the reading
/// waits for the next. Otherwise a change withdraws the answers until the next run ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_observe(
    net: *mut surmise_bn,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.tree.observe(variable, state))
}

/// Like surmise_bn_observe, for a variable with cut points; one without gives SURMISE_UNSUPPORTED.
/// A value on a cut belongs to the state above, and NaN removes the reading. A derived variable has
/// its reading for as long as both its operands have raw values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_observe_value(
    net: *mut surmise_bn,
    variable: u32,
    value: f32,
) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.tree.observe_value(variable, value))
}

/// Removes a reading, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_forget(net: *mut surmise_bn, variable: u32) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.tree.forget(variable))
}

/// Removes every reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_forget_all(net: *mut surmise_bn) -> surmise_status {
    status(|| unsafe { live_mut(net) }?.tree.forget_all())
}

/// Makes room for soft evidence, once, in NAME_LIKELIHOOD_WORDS of further memory. Abandons any run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_enable_likelihoods(
    net: *mut surmise_bn,
    memory: *mut surmise_word,
    memory_bytes: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(net)?.tree.enable_likelihoods(words(memory, memory_bytes)?) })
}

/// Sets a soft reading: for each of the variable's `count` states, how likely what was seen is
/// in that state. Only the ratios affect the marginals; the scale is part of P(evidence).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_observe_likelihood(
    net: *mut surmise_bn,
    variable: u32,
    likelihood: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        live_mut(net)?.tree.observe_likelihood(variable, items(likelihood, count)?)
    })
}

/// Limits later runs to the marginals of `count` variables; 0 lifts the limit. Abandons any run,
/// and withdraws the answers. With `compile --incremental`, a run then costs only the messages
/// between the changed readings and these variables; until the first call, it does them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_focus(
    net: *mut surmise_bn,
    variables: *const u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(net)?.tree.focus(items(variables, count)?) })
}

/// Works on the readings that the run began with, until it ends or the budget is spent. After
/// SURMISE_IMPOSSIBLE_EVIDENCE or SURMISE_MISSING_READING, change a reading and run again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_run(net: *mut surmise_bn, budget: u32) -> surmise_status {
    progress(|| unsafe { live_mut(net) }?.tree.run(budget))
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_abandon(net: *mut surmise_bn) -> surmise_status {
    status(|| unsafe { live_mut(net) }.map(|net| net.tree.abandon()))
}

/// Writes P(state | evidence) for each of a variable's states. `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_marginal(
    net: *const surmise_bn,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(net)?.tree.marginal(variable, items_mut(out, count)?) })
}

/// Like surmise_bn_marginal, with SURMISE_CERTAIN_Q16 for 1. Only after surmise_bn_init_integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_marginal_q16(
    net: *const surmise_bn,
    variable: u32,
    out: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(net)?.tree.marginal_q16(variable, items_mut(out, count)?) })
}

/// The natural logarithm of P(evidence), less SURMISE_FAR_NATS for each far reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_log_evidence(
    net: *const surmise_bn,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(net, out, |net| net.tree.log_evidence()) }
}

/// The same times 65,536. Only after surmise_bn_init_integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_log_evidence_q16(
    net: *const surmise_bn,
    out: *mut i32,
) -> surmise_status {
    unsafe { answer(net, out, |net| net.tree.log_evidence_q16()) }
}

/// The number of variables, even in an image without names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_variable_count(
    net: *const surmise_bn,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(net, out, |net| Ok(net.tree.plan().variables())) }
}

/// How many states a variable has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bn_state_count(
    net: *const surmise_bn,
    variable: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(net, out, |net| net.tree.plan().states(variable)) }
}
