//! Bounds for dense layered networks.

mod builder;
mod deviation;
mod noisy_or;
mod sigmoid;

use super::boundary::{self, Record};
use super::status::{status, surmise_status};
use crate::bounds::internal::Method;
use crate::bounds::{Bounded, Bounds};
use crate::error::require;
use crate::{Error, Result};

/// An interval that is certain to hold a value. Start from SURMISE_BOUNDED_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_bounded {
    /// The size of this struct.
    pub size: u32,
    /// The value is at least this.
    pub low: f32,
    /// The best guess.
    pub estimate: f32,
    /// The value is at most this.
    pub high: f32,
    /// 1 if only rounding separates the two ends.
    pub is_exact: u32,
}

impl surmise_bounded {
    fn new(value: Bounded, is_exact: bool) -> Self {
        Self {
            size: 0,
            low: value.low(),
            estimate: value.estimate(),
            high: value.high(),
            is_exact: is_exact.into(),
        }
    }
}

unsafe fn write<M: Method<f32>>(
    bounds: &Bounds<f32, M>,
    out: *mut surmise_bounded,
    get: impl FnOnce(&Bounds<f32, M>) -> Result<Bounded>,
) -> Result<()> {
    unsafe { Record::new(out) }?.write(surmise_bounded::new(get(bounds)?, bounds.is_exact()?));
    Ok(())
}

/// Bounds on the posterior of any variable, from the log evidence of two runs that also observed
/// it, as on and as off. Pass NULL for a run whose evidence was impossible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_bounded_posterior(
    on: *const surmise_bounded,
    off: *const surmise_bounded,
    out: *mut surmise_bounded,
) -> surmise_status {
    status(|| unsafe {
        require(!(on.is_null() && off.is_null()), Error::ImpossibleEvidence)?;
        let mut is_exact = true;
        let mut read = |run: *const surmise_bounded| -> Result<_> {
            let fields = boundary::options(run)?;
            is_exact &= run.is_null() || fields.is_exact != 0;
            Ok((!run.is_null()).then_some(Bounded::new(fields.low, fields.estimate, fields.high)))
        };
        let posterior = Bounded::posterior(read(on)?, read(off)?);
        Record::new(out)?.write(surmise_bounded::new(posterior, is_exact));
        Ok(())
    })
}
