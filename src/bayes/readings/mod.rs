//! Readings: how a sensor's number becomes a state, and where an engine keeps what it was told.

pub(super) mod cuts;
pub(super) mod store;

pub use cuts::{Cuts, DISCRETE, Grid, bin, fixed};
