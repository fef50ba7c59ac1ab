//! Large-deviation bounds.

use core::ffi::c_void;

use super::{surmise_bounded, write};
use crate::bounds::internal::{HANDLE_WORDS, Transfer};
use crate::bounds::{LargeDeviation, LayeredView};
use crate::error::require;
use crate::ffi::boundary::{self, live, live_mut, place};
use crate::ffi::status::{SURMISE_OK, progress, status, surmise_status, surmise_word};
use crate::{Error, Result};

/// A network of any number of layers, with its readings and its large-deviation bounds.
pub struct surmise_deviation {
    bounds: LargeDeviation<'static, f32, Callback>,
}

struct Callback {
    function: unsafe extern "C" fn(*mut c_void, f32, *mut f32) -> surmise_status,
    user: *mut c_void,
}

impl Transfer<f32> for Callback {
    fn at(&mut self, input: f32) -> Result<f32> {
        let mut probability = f32::NAN;
        let status = unsafe { (self.function)(self.user, input, &mut probability) };
        require(status == SURMISE_OK, Error::CallbackFailed).map(|()| probability)
    }
}

/// Settings for surmise_deviation_init. Start from SURMISE_DEVIATION_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_deviation_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// Replaces the sigmoid of a sigmoid network. It writes a probability that never falls as
    /// the input rises. Default: NULL, the network's own link.
    pub transfer: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            input: f32,
            probability: *mut f32,
        ) -> surmise_status,
    >,
    /// Passed to `transfer`.
    pub user: *mut c_void,
}

impl Default for surmise_deviation_options {
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u32,
            interface_id: 0,
            transfer: None,
            user: core::ptr::null_mut(),
        }
    }
}

/// Opens the image of any layered network. Takes NAME_MEMORY_WORDS or
/// SURMISE_DEVIATION_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_deviation_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    handle: *mut *mut surmise_deviation,
) -> surmise_status {
    status(|| unsafe {
        let options = boundary::options(options)?;
        let network =
            LayeredView::from_image(boundary::image(image, image_bytes, options.interface_id)?)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, handle, |memory| {
            let transfer =
                options.transfer.map(|function| Callback { function, user: options.user });
            let bounds = LargeDeviation::with_optional_transfer(network, transfer, memory)?;
            Ok(surmise_deviation { bounds })
        })
    })
}

/// Records that a variable is off (0) or on (1). A pending run finishes on the evidence that
/// it started with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_observe(
    handle: *mut surmise_deviation,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.observe(variable, state))
}

/// Withdraws a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_forget(
    handle: *mut surmise_deviation,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }?.bounds.forget(variable))
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_abandon(
    handle: *mut surmise_deviation,
) -> surmise_status {
    status(|| unsafe { live_mut(handle) }.map(|handle| handle.bounds.abandon()))
}

/// Tightens the bounds until they stop improving or the budget is spent. Once there are first
/// bounds they can be read at any time, and only narrow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_run(
    handle: *mut surmise_deviation,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(handle) }?.bounds.run(budget))
}

/// Bounds on ln P(evidence).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_deviation_log_evidence(
    handle: *const surmise_deviation,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe { write(&live(handle)?.bounds, out, |bounds| bounds.log_evidence()) })
}
