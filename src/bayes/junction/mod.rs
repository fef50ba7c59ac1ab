//! Exact inference on any network, by running a plan that the host made.
//!
//! A plan is a junction tree in which every clique joins two tables. Its forward steps
//! multiply pairs of tables and sum variables out, until only P(evidence) is left. Its
//! backward steps send the messages the other way, and end in the marginals. Nothing is
//! divided, so zeros need no care.

mod adoption;
mod block;
mod check;
mod explanation;
mod incremental;
mod joint;
mod kernels;
mod pass;
pub mod plan;
mod readings;
mod sensors;
mod shares;
mod soft_float;
mod tables;
mod tree;
#[cfg(test)]
mod twin_test;

pub use explanation::Explanation;
pub use joint::Joint;
pub use pass::{LEAST_COST, WIDE_COST};
pub use plan::PlanView;
pub use sensors::SensorValues;
pub use tree::JunctionTree;
