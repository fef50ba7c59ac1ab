//! Agents that learn on the device.

mod e3;
mod linear;
mod model;
mod phased;
mod q;

use super::boundary;
use crate::Result;
use crate::agents::Fallback;

/// The existing controller's action, and what it takes to overrule it. Start from
/// SURMISE_FALLBACK_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_fallback {
    /// The size of this struct.
    pub size: u32,
    /// An allowed action. It has no default.
    pub action: u32,
    /// The agent's choice must have been tried this often. Default: 0.
    pub min_visits: u32,
    /// If positive, the agent's choice must be worth this much more. Default: 0.
    pub margin: f32,
}

impl Default for surmise_fallback {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, action: u32::MAX, min_visits: 0, margin: 0.0 }
    }
}

unsafe fn read_fallback(pointer: *const surmise_fallback) -> Result<Fallback> {
    crate::error::require(!pointer.is_null(), crate::Error::NullPointer)?;
    let surmise_fallback { action, min_visits, margin, .. } =
        unsafe { boundary::options(pointer) }?;
    Ok(Fallback::new(action, min_visits, margin))
}
