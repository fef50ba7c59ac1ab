//! Markov decision processes.

mod builder;
mod change;
pub(super) mod handle;
mod methods;
pub(super) mod solver;
