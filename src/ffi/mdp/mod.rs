//! Markov decision processes.

mod builder;
mod change;
mod methods;
pub(super) mod solver;
