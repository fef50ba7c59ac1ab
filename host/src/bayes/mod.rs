//! Bayesian networks with their names: reading, planning, answering and compiling.

mod answer;
mod compile;
mod network;
mod planner;

pub mod draw;
pub mod dynamic;
pub mod formats;
pub mod readings;
pub mod sampling;

pub use answer::{Answer, Case, Exact, Reasoner, answer};
pub(crate) use formats::read;
pub use network::{Network, Variable};
pub use planner::{Plan, Planner, Question, plan};
pub use surmise::bayes::internal::Gate;
