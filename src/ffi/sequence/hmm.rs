//! Filtering, smoothing and decoding.

use core::ffi::c_void;

use crate::error::OrRefuse;
use crate::ffi::boundary::{self, answer, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::sequence::hmm::internal::{FILTER_HANDLE_WORDS, TRELLIS_HANDLE_WORDS};
use crate::sequence::hmm::{Filter, HmmView, Trellis};
use crate::{Error, Result};

/// The belief about a hidden Markov model's state, one reading at a time. Of its calls, only
/// surmise_hmm_belief and surmise_hmm_log_likelihood need a float helper.
pub struct surmise_hmm {
    filter: Filter<'static>,
}

/// A whole sequence of an HMM, to be smoothed or decoded.
pub struct surmise_hmm_trellis {
    trellis: Trellis<'static>,
}

/// Settings for opening an HMM's image. Start from SURMISE_HMM_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_hmm_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

pub(super) unsafe fn open(
    image: *const c_void,
    bytes: usize,
    options: *const surmise_hmm_options,
) -> Result<HmmView<'static>> {
    HmmView::from_image(unsafe {
        boundary::image(image, bytes, boundary::options(options)?.interface_id)
    }?)
}

unsafe fn for_each_state(
    states: u32,
    (out, count): (*mut f32, usize),
    get: impl Fn(u32) -> Result<f32>,
) -> Result<()> {
    let out = unsafe { items_mut(out, count) }?
        .get_mut(..states as usize)
        .or_refuse(Error::TooLittleMemory)?;
    (0..).zip(out).try_for_each(|(state, out)| get(state).map(|probability| *out = probability))
}

/// Opens an HMM for filtering. Takes NAME_MEMORY_WORDS or SURMISE_HMM_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_hmm_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    hmm: *mut *mut surmise_hmm,
) -> surmise_status {
    status(|| unsafe {
        let model = open(image, image_bytes, options)?;
        place::<FILTER_HANDLE_WORDS, _>(memory, memory_bytes, hmm, |memory| {
            Filter::new(model, memory).map(|filter| surmise_hmm { filter })
        })
    })
}

/// Starts a new sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_reset(hmm: *mut surmise_hmm) -> surmise_status {
    status(|| unsafe { live_mut(hmm) }.map(|hmm| hmm.filter.reset()))
}

/// Takes in an action (0 in a model without actions) and the symbol seen after it. A symbol
/// that the model rules out is SURMISE_IMPOSSIBLE_EVIDENCE, and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_update(
    hmm: *mut surmise_hmm,
    action: u32,
    symbol: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(hmm) }?.filter.update(action, symbol))
}

/// Like surmise_hmm_update, a budget at a time: call it with the same action and symbol while it
/// is SURMISE_PENDING. Until then the answers are the last step's. Another action or symbol
/// abandons a pending step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_advance(
    hmm: *mut surmise_hmm,
    action: u32,
    symbol: u32,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(hmm) }?.filter.advance(action, symbol, budget))
}

/// The probability of being in each state now; `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_belief(
    hmm: *const surmise_hmm,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let filter = &live(hmm)?.filter;
        for_each_state(filter.states(), (out, count), |state| filter.probability(state))
    })
}

/// The same, with SURMISE_CERTAIN_Q16 for 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_belief_q16(
    hmm: *const surmise_hmm,
    out: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(hmm)?.filter.belief_q16(items_mut(out, count)?) })
}

/// The log probability of the symbols so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_log_likelihood(
    hmm: *const surmise_hmm,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(hmm, out, |hmm| Ok(hmm.filter.log_likelihood())) }
}

/// The same, times 65,536.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_log_likelihood_q16(
    hmm: *const surmise_hmm,
    out: *mut i64,
) -> surmise_status {
    unsafe { answer(hmm, out, |hmm| Ok(hmm.filter.log_likelihood_q16())) }
}

/// Opens an HMM for sequences of up to `steps` steps. Takes SURMISE_HMM_TRELLIS_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_hmm_options,
    steps: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    trellis: *mut *mut surmise_hmm_trellis,
) -> surmise_status {
    status(|| unsafe {
        let model = open(image, image_bytes, options)?;
        place::<TRELLIS_HANDLE_WORDS, _>(memory, memory_bytes, trellis, |memory| {
            Trellis::new(model, steps as usize, memory)
                .map(|trellis| surmise_hmm_trellis { trellis })
        })
    })
}

/// Empties the sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_clear(
    trellis: *mut surmise_hmm_trellis,
) -> surmise_status {
    status(|| unsafe { live_mut(trellis) }.map(|handle| handle.trellis.clear()))
}

/// Adds a step to the sequence, and drops any answers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_push(
    trellis: *mut surmise_hmm_trellis,
    action: u32,
    symbol: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(trellis) }?.trellis.push(action, symbol))
}

/// Runs forward-backward, for surmise_hmm_trellis_posterior.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_smooth(
    trellis: *mut surmise_hmm_trellis,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(trellis) }?.trellis.smooth(budget))
}

/// Runs Viterbi's algorithm, for surmise_hmm_trellis_state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_decode(
    trellis: *mut surmise_hmm_trellis,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(trellis) }?.trellis.decode(budget))
}

/// After smoothing, the log probability of the symbols; after decoding, that with the best path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_log_probability(
    trellis: *const surmise_hmm_trellis,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(trellis, out, |handle| handle.trellis.log_probability()) }
}

/// After smoothing, each state's probability at a position; `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_posterior(
    trellis: *const surmise_hmm_trellis,
    position: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let trellis = &live(trellis)?.trellis;
        for_each_state(trellis.states(), (out, count), |state| {
            trellis.posterior(position as usize, state)
        })
    })
}

/// After decoding, the best path's state at a position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trellis_state(
    trellis: *const surmise_hmm_trellis,
    position: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(trellis, out, |handle| handle.trellis.state(position as usize)) }
}
