//! Hidden Markov models and stochastic grammars.

pub mod grammar;
pub mod hmm;
pub mod json;
