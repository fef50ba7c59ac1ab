//! What each fuzz target does with an input. None may crash, hang, overflow or run out of memory.

mod calls;
#[cfg(feature = "files")]
pub mod files;
mod stored;

pub use calls::{calls, every_object, images, snapshots, successes};
