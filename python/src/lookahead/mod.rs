//! The look-ahead planners, over a simulator that is written in Python.

mod key;
mod planner;
mod random;
mod simulator;
mod states;

pub use planner::Planner;
pub use random::Random;
