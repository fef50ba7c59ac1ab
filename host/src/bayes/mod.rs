//! Bayesian networks with their names: reading, planning, answering and compiling.

mod answer;
mod case;
mod compile;
mod contents;
mod cuts;
mod derived;
mod integer;
mod kind;
mod network;
mod planner;
mod standalone;

pub mod diagram;
pub mod draw;
pub mod dynamic;
pub mod formats;
pub mod readings;
pub mod sampling;
pub mod separation;

pub use answer::{Exact, Reasoner, answer};
pub use case::{Answer, Case};
pub(crate) use integer::with_filter_error;
pub use integer::{IntegerReasoner, from_q16};
pub use network::{Network, Variable, states_in_row};
pub use planner::{Plan, Planner, Question, plan};
pub use surmise::bayes::internal::Gate;
