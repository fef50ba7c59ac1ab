//! Value iteration in integers, for chips with no floating-point unit.

mod bellman;
mod kernel;
pub mod model;
pub(super) mod solver;
mod sweep;
