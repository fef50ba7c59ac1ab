//! Bayesian networks.

mod builder;
pub(super) mod junction;
mod polytree;
mod questions;
