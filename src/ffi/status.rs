//! Statuses, and the types that every object shares.

use core::ffi::c_char;

use crate::{Error, Progress, Result};

/// SURMISE_OK, SURMISE_PENDING, or a negative error.
pub type surmise_status = i32;

/// The unit of the memory that objects live in.
pub type surmise_word = u64;

/// The call succeeded.
pub const SURMISE_OK: surmise_status = 0;

/// The budget ran out before the work did; call again.
pub const SURMISE_PENDING: surmise_status = 1;

/// Describes a status in a few words. Never null, and never to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn surmise_status_name(status: surmise_status) -> *const c_char {
    match status {
        SURMISE_OK => c"ok",
        SURMISE_PENDING => c"pending",
        code => Error::from_code(code).map_or(c"unknown status", Error::text),
    }
    .as_ptr()
}

/// Runs the body of a C function.
#[inline(always)]
pub(super) fn status(body: impl FnOnce() -> Result<()>) -> surmise_status {
    progress(|| body().map(|()| Progress::Done))
}

/// Runs the body of a C function that takes a budget.
#[inline(always)]
pub(super) fn progress(body: impl FnOnce() -> Result<Progress>) -> surmise_status {
    match body() {
        Ok(Progress::Done) => SURMISE_OK,
        Ok(Progress::Pending) => SURMISE_PENDING,
        Err(error) => error.code(),
    }
}
