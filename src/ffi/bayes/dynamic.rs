//! Two-slice networks.

use core::ffi::c_void;
use core::iter::zip;

use super::junction::surmise_bn_options;
use crate::bayes::dynamic::internal::HANDLE_WORDS;
use crate::bayes::dynamic::{DynamicView, Filter};
use crate::error::require;
use crate::ffi::boundary::{self, answer, items_mut, live, live_mut, place};
use crate::ffi::snapshot::{self, surmise_store};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::number::kernels;
use crate::{Error, Result, to_q16};

/// Follows a two-slice network over time, exactly, in constant memory. For each tick: observe,
/// advance, then marginal. It works in integers: only surmise_filter_log_evidence needs a float helper.
pub struct surmise_filter(Filter<'static>);

unsafe fn copy_out(probabilities: &[f32], out: *mut f32, count: usize) -> Result<()> {
    require(count >= probabilities.len(), Error::TooLittleMemory)?;
    unsafe { items_mut(out, count) }.map(|out| kernels::copy(out, probabilities))
}

unsafe fn copy_out_q16(probabilities: &[f32], out: *mut u32, count: usize) -> Result<()> {
    require(count >= probabilities.len(), Error::TooLittleMemory)?;
    zip(unsafe { items_mut(out, count) }?, probabilities).for_each(|(out, &p)| *out = to_q16(p));
    Ok(())
}

/// Opens a two-slice network from `surmise compile`, before its first tick. Takes NAME_MEMORY_WORDS
/// of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    filter: *mut *mut surmise_filter,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, filter, |memory| {
            Filter::new(DynamicView::from_image(image)?, memory).map(surmise_filter)
        })
    })
}

/// Goes back to before the first tick, with no readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_reset(filter: *mut surmise_filter) -> surmise_status {
    status(|| unsafe { live_mut(filter) }.map(|filter| filter.0.reset()))
}

/// Sets a reading for the next tick that starts. A reading holds for that tick alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_observe(
    filter: *mut surmise_filter,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(filter) }?.0.observe(variable, state))
}

/// Like surmise_filter_observe, for a variable with cut points. NaN is no reading. A derived variable
/// has a reading in each tick for which both its operands are given raw values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_observe_value(
    filter: *mut surmise_filter,
    variable: u32,
    value: f32,
) -> surmise_status {
    status(|| unsafe { live_mut(filter) }?.0.observe_value(variable, value))
}

/// Takes back a reading for the next tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_forget(
    filter: *mut surmise_filter,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(filter) }?.0.forget(variable))
}

/// Takes back every reading for the next tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_forget_all(filter: *mut surmise_filter) -> surmise_status {
    status(|| unsafe { live_mut(filter) }?.0.forget_all())
}

/// Starts a tick with the readings so far, or goes on with one that is pending. Until it ends, the
/// answers are the last tick's. SURMISE_IMPOSSIBLE_EVIDENCE drops the tick and its readings, and
/// leaves the belief as it was; to let the time pass all the same, advance again. SURMISE_MISSING_READING
/// does the same, if a plan from `--observed` needs a reading that the tick lacks; time passes only with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_advance(
    filter: *mut surmise_filter,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(filter) }?.0.advance(budget))
}

/// The probability of each of a variable's states at the last tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_marginal(
    filter: *const surmise_filter,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { copy_out(live(filter)?.0.marginal(variable)?, out, count) })
}

/// The same, with SURMISE_CERTAIN_Q16 for 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_marginal_q16(
    filter: *const surmise_filter,
    variable: u32,
    out: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { copy_out_q16(live(filter)?.0.marginal(variable)?, out, count) })
}

/// The joint belief over the persistent variables, the last changing fastest. It has
/// NAME_BELIEF_SIZE entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_joint(
    filter: *const surmise_filter,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(filter)?.0.joint(items_mut(out, count)?) })
}

/// ln P(the last tick's readings | all earlier ones), less SURMISE_FAR_NATS for each far one. A low
/// value marks a surprise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_log_evidence(
    filter: *const surmise_filter,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(filter, out, |filter| filter.0.log_evidence()) }
}

/// The same times 65,536. It stops at INT32_MIN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_log_evidence_q16(
    filter: *const surmise_filter,
    out: *mut i32,
) -> surmise_status {
    unsafe { answer(filter, out, |filter| filter.0.log_evidence_q16()) }
}

/// Works on a forecast for `ticks` after the last, from 1, and leaves the belief alone. The next
/// tick abandons it. While a tick is pending, this is SURMISE_OUT_OF_ORDER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_predict(
    filter: *mut surmise_filter,
    ticks: u32,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(filter) }?.0.predict(ticks, budget))
}

/// The probability of each of a variable's states at the tick that was predicted. One that depends on
/// an `--observed` variable has no forecast, and gives SURMISE_MISSING_READING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_forecast(
    filter: *const surmise_filter,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { copy_out(live(filter)?.0.forecast(variable)?, out, count) })
}

/// The same, with SURMISE_CERTAIN_Q16 for 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_forecast_q16(
    filter: *const surmise_filter,
    variable: u32,
    out: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { copy_out_q16(live(filter)?.0.forecast(variable)?, out, count) })
}

/// Writes the next chunk of a snapshot; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_save(
    filter: *const surmise_filter,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::save(filter, store, |filter| &filter.0) }
}

/// Loads the newer snapshot that fits; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_filter_load(
    filter: *mut surmise_filter,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::load(filter, store, |filter| &mut filter.0) }
}
