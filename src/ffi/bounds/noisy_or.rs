//! Two-layer noisy-OR networks.

use core::ffi::c_void;

use super::{surmise_bounded, write};
use crate::bounds::internal::{DEFAULT_WORK_LIMIT, HANDLE_WORDS};
use crate::bounds::{LayeredView, NoisyOr};
use crate::error::require;
use crate::ffi::boundary::{self, answer, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::{Error, Result, UNLIMITED};

/// A two-layer noisy-OR network, with its readings and its bounds so far.
pub struct surmise_noisy_or {
    bounds: NoisyOr<'static>,
}

/// Settings for surmise_noisy_or_init. Start from SURMISE_NOISY_OR_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_noisy_or_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// End a run once ln(upper/lower) on P(evidence) is this small. Default: 0, never.
    pub tolerance: f32,
    /// End a run after about this many units in all, or SURMISE_UNLIMITED. Default: 2e9.
    pub work_limit: u32,
}

impl Default for surmise_noisy_or_options {
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u32,
            interface_id: 0,
            tolerance: 0.0,
            work_limit: DEFAULT_WORK_LIMIT as u32,
        }
    }
}

/// Opens the image of a two-layer noisy-OR network. Takes NAME_MEMORY_WORDS or
/// SURMISE_NOISY_OR_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_noisy_or_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    handle: *mut *mut surmise_noisy_or,
) -> surmise_status {
    status(|| unsafe {
        open(image, image_bytes, options, memory, memory_bytes, handle)?.allow_refining();
        Ok(())
    })
}

/// As surmise_noisy_or_init, but links only the variational bounds and the exact method, in a
/// quarter less code. Where an exact answer does not fit the memory or the work limit, a run ends at
/// the variational bounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_init_small(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_noisy_or_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    handle: *mut *mut surmise_noisy_or,
) -> surmise_status {
    status(|| unsafe { open(image, image_bytes, options, memory, memory_bytes, handle) }.map(drop))
}

/// Makes the small object, and returns it.
unsafe fn open<'a>(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_noisy_or_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    handle: *mut *mut surmise_noisy_or,
) -> Result<&'a mut NoisyOr<'static>> {
    unsafe {
        let options = boundary::options(options)?;
        require(options.tolerance >= 0.0, Error::BadArgument)?;
        let network =
            LayeredView::from_image(boundary::image(image, image_bytes, options.interface_id)?)?;
        place::<HANDLE_WORDS, _>(
            memory,
            memory_bytes,
            handle,
            #[inline(always)]
            |memory| NoisyOr::new_small(network, memory).map(|bounds| surmise_noisy_or { bounds }),
        )?;
        let (bounds, limit) = (&mut live_mut(*handle)?.bounds, options.work_limit);
        bounds.set_work_limit(if limit == UNLIMITED { u64::MAX } else { limit.into() });
        bounds.set_tolerance(options.tolerance).map(|()| bounds)
    }
}

/// Records that a variable is off (0) or on (1). A pending run finishes on the evidence that
/// it started with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_observe(
    handle: *mut surmise_noisy_or,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.observe(variable, state))
}

/// Withdraws a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_forget(
    handle: *mut surmise_noisy_or,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.forget(variable))
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_abandon(handle: *mut surmise_noisy_or) -> surmise_status {
    status(|| unsafe { live_mut(handle) }.map(|handle| handle.bounds.abandon()))
}

/// Tightens the bounds until they are exact, the tolerance is met, the work limit is reached or
/// the budget is spent. Once there are first bounds they can be read at any time, and only narrow.
/// SURMISE_NOT_CONVERGED means that a tolerance was missed; the bounds still hold.
/// SURMISE_TOO_LITTLE_MEMORY means more positive findings than NAME_MOST_POSITIVES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_run(
    handle: *mut surmise_noisy_or,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(handle) }?.bounds.run(budget))
}

/// Bounds on ln P(evidence).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_log_evidence(
    handle: *const surmise_noisy_or,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe { write(&live(handle)?.bounds, out, |bounds| bounds.log_evidence()) })
}

/// Bounds on the probability that a cause is on. For an effect, see surmise_bounded_posterior.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_posterior(
    handle: *const surmise_noisy_or,
    cause: u32,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe { write(&live(handle)?.bounds, out, |bounds| bounds.posterior(cause)) })
}

/// Writes the `room` likeliest causes in falling order, or all if there are fewer, and their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_noisy_or_rank(
    handle: *const surmise_noisy_or,
    causes: *mut u32,
    room: usize,
    count: *mut usize,
) -> surmise_status {
    unsafe { answer(handle, count, |handle| handle.bounds.rank(items_mut(causes, room)?)) }
}
