//! Sequences and text.

pub mod classify;
pub mod grammar;
pub mod hmm;
mod training;
