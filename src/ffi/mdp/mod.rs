//! Markov decision processes.

mod builder;
mod methods;
pub(super) mod solver;
