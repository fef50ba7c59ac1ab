//! Planning with a simulator.

pub(super) mod simulator;
mod sparse;
mod uct;
