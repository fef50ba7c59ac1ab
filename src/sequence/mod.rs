//! Models of sequences: hidden Markov models and stochastic grammars.

pub mod grammar;
pub mod hmm;
