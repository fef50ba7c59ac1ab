//! Readings: how a sensor's number becomes a state, and where an engine keeps what it was told.

pub(super) mod cuts;
mod derived;
pub(super) mod store;

pub use cuts::{Cuts, DISCRETE, FAR_NATS, Grid, bin, fixed, is_far};
pub use derived::{Derivation, Operator};
