//! Two-slice networks: an ordinary network whose names say which slice each variable is in.

mod filter;
mod gap;
mod program;
mod pruning;
mod slices;

pub use filter::{Belief, Ticks};
pub(super) use pruning::Pruning;
pub use slices::Dynamic;

pub use super::derived::SUFFIXES;
