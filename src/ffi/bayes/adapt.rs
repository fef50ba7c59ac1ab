//! Learning a network's tables on the device.

use core::ffi::c_void;

use crate::Image;
use crate::bayes::adapt::Counts;
use crate::bayes::adapt::internal::HANDLE_WORDS;
use crate::ffi::boundary::{self, items, items_mut, live, live_mut, place};
use crate::ffi::snapshot::{self, surmise_store};
use crate::ffi::status::{status, surmise_status, surmise_word};

/// A count for each entry of a network's tables, so that it adapts to the cases that it meets.
pub struct surmise_counts(Counts<'static>);

/// Settings for surmise_counts_init. Start from SURMISE_COUNTS_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_counts_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// The cases that each row of the image's tables is worth. Default: 10.
    pub prior_cases: f32,
    /// In (0, 1]. A row remembers about 1/(1 - retention) of its own cases. Default: 1, all.
    pub retention: f32,
}

impl Default for surmise_counts_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0, prior_cases: 10.0, retention: 1.0 }
    }
}

/// Starts from an image made by `compile --method adaptive`, `polytree` or `gibbs`, or by the
/// builder. Takes NAME_COUNTS_WORDS or SURMISE_COUNTS_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_counts_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    counts: *mut *mut surmise_counts,
) -> surmise_status {
    status(|| unsafe {
        let (options, words) =
            (boundary::options(options)?, boundary::image_words(image, image_bytes)?);
        Image::unverified(words)?.require_interface(options.interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, counts, |memory| {
            Counts::new(words, options.prior_cases, options.retention, memory).map(surmise_counts)
        })
    })
}

/// Counts a case: a state or SURMISE_MISSING for each variable. A table learns only if its variable
/// and all its parents have readings. Noisy and sigmoid nodes stay as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_learn(
    counts: *mut surmise_counts,
    states: *const u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(counts)?.0.learn(items(states, count)?) })
}

/// Stops learning if `frozen` is not 0, and otherwise resumes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_freeze(
    counts: *mut surmise_counts,
    frozen: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(counts) }.map(|counts| counts.0.freeze(frozen != 0)))
}

/// A variable's learned table: a distribution for each combination of its parents' states, the last
/// parent fastest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_table(
    counts: *const surmise_counts,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(counts)?.0.table(variable, items_mut(out, count)?) })
}

/// Writes a copy of the counts' image with the learned tables, in linear time, to open like the
/// original. `buffer` is aligned to 4, and is not the original. A handle on its old contents must
/// be made again by its `init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_write_image(
    counts: *const surmise_counts,
    buffer: *mut c_void,
    buffer_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        live(counts)?
            .0
            .write_image(items_mut(buffer.cast(), buffer_bytes / size_of::<u32>())?)
            .map(drop)
    })
}

/// Writes the next chunk of a snapshot; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_save(
    counts: *const surmise_counts,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::save(counts, store, |counts| &counts.0) }
}

/// Loads the newer snapshot that fits; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_counts_load(
    counts: *mut surmise_counts,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::load(counts, store, |counts| &mut counts.0) }
}
