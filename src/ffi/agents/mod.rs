//! Agents that learn on the device.

mod e3;
mod integer_q;
mod linear;
mod model;
mod phased;
mod q;

use super::boundary;
use crate::Result;
use crate::agents::{DEFAULT_MIN_VISITS, Fallback};

/// The existing controller's action, and what it takes to overrule it. Start from
/// SURMISE_FALLBACK_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_fallback {
    /// The size of this struct.
    pub size: u32,
    /// An allowed action. It has no default.
    pub action: u32,
    /// Another action must have been tried this often. Default: 20.
    pub min_visits: u32,
    /// It must be worth more, and by at least this much. With this and `min_visits` both 0, the
    /// agent acts freely. Default: 0.
    pub margin: f32,
}

impl Default for surmise_fallback {
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u32,
            action: u32::MAX,
            min_visits: DEFAULT_MIN_VISITS,
            margin: 0.0,
        }
    }
}

unsafe fn read_fallback(pointer: *const surmise_fallback) -> Result<Fallback> {
    crate::error::require(!pointer.is_null(), crate::Error::NullPointer)?;
    let surmise_fallback { action, min_visits, margin, .. } =
        unsafe { boundary::options(pointer) }?;
    Ok(Fallback::new(action, min_visits, margin))
}

/// An end of the range of rewards, which SURMISE_ANY_REWARD leaves open.
fn reward_limit(limit: f32) -> f32 {
    if limit.abs() == f32::MAX { limit * f32::INFINITY } else { limit }
}
