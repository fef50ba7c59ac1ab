//! Markov decision processes.

mod builder;
mod change;
pub(super) mod handle;
mod integer;
mod methods;
pub(super) mod solver;
