//! Hidden Markov models and stochastic grammars.

mod grammar;
mod hmm;
mod hmm_training;
