//! Readings: how a sensor's number becomes a state, and where an engine keeps what it was told.

pub(crate) mod cuts;
mod derived;
pub(super) mod store;
pub(super) mod values;

pub use cuts::{Cuts, DISCRETE, FAR_NATS, Grid, bin, fixed, is_far, value_words};
pub use derived::{Derivation, Operator};
