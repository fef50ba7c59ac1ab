//! Agents whose values are linear in a state's features.

pub(super) mod features;
pub(super) mod sarsa;
mod traces;
