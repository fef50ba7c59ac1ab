//! Bayesian networks with their names: reading, planning, answering and compiling.

mod answer;
mod case;
mod compile;
mod contents;
mod cuts;
mod kind;
mod network;
mod planner;

pub mod draw;
pub mod dynamic;
pub mod formats;
pub mod readings;
pub mod sampling;

pub use answer::{Exact, Reasoner, answer};
pub use case::{Answer, Case};
pub use network::{Network, Variable, states_in_row};
pub use planner::{Plan, Planner, Question, plan};
pub use surmise::bayes::internal::Gate;
