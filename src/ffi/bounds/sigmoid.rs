//! Two-layer sigmoid networks.

use core::ffi::c_void;

use super::{surmise_bounded, write};
use crate::bounds::internal::HANDLE_WORDS;
use crate::bounds::{LayeredView, Sigmoid};
use crate::ffi::boundary::{self, answer, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};

/// A two-layer sigmoid network, with its readings and its variational bounds.
pub struct surmise_sigmoid {
    bounds: Sigmoid<'static>,
}

/// Settings for surmise_sigmoid_init. Start from SURMISE_SIGMOID_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_sigmoid_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

/// Opens the image of a two-layer sigmoid network. Takes NAME_MEMORY_WORDS or
/// SURMISE_SIGMOID_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_sigmoid_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    handle: *mut *mut surmise_sigmoid,
) -> surmise_status {
    status(|| unsafe {
        let options = boundary::options(options)?;
        let network =
            LayeredView::from_image(boundary::image(image, image_bytes, options.interface_id)?)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, handle, |memory| {
            let bounds = Sigmoid::new(network, memory)?;
            Ok(surmise_sigmoid { bounds })
        })
    })
}

/// Records that a variable is off (0) or on (1). A pending run finishes on the evidence that
/// it started with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_observe(
    handle: *mut surmise_sigmoid,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.observe(variable, state))
}

/// Withdraws a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_forget(
    handle: *mut surmise_sigmoid,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.forget(variable))
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_abandon(handle: *mut surmise_sigmoid) -> surmise_status {
    status(|| unsafe { live_mut(handle) }.map(|handle| handle.bounds.abandon()))
}

/// Tightens the bounds until they stop improving or the budget is spent. Once there are first
/// bounds they can be read at any time, and only narrow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_run(
    handle: *mut surmise_sigmoid,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(handle) }?.bounds.run(budget))
}

/// Bounds on ln P(evidence).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_log_evidence(
    handle: *const surmise_sigmoid,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe { write(&live(handle)?.bounds, out, |bounds| bounds.log_evidence()) })
}

/// Bounds on the probability that a cause is on. For an effect, see surmise_bounded_posterior.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_posterior(
    handle: *const surmise_sigmoid,
    cause: u32,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe { write(&live(handle)?.bounds, out, |bounds| bounds.posterior(cause)) })
}

/// Writes the `room` likeliest causes in falling order, or all if there are fewer, and their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sigmoid_rank(
    handle: *const surmise_sigmoid,
    causes: *mut u32,
    room: usize,
    count: *mut usize,
) -> surmise_status {
    unsafe { answer(handle, count, |handle| handle.bounds.rank(items_mut(causes, room)?)) }
}
