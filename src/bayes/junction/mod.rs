//! Exact inference on any network, by running a plan that the host made.
//!
//! A plan is a junction tree in which every clique joins two tables. Its forward steps
//! multiply pairs of tables and sum variables out, until only P(evidence) is left. Its
//! backward steps send the messages the other way, and end in the marginals. Nothing is
//! divided, so zeros need no care.
//!
//! A plan's numbers are floats, or for a chip with no floating-point unit, fixed-point logarithms.

pub(super) mod block;
mod check;
pub mod decider;
#[cfg(not(target_os = "none"))]
mod desktop;
mod evidence;
mod explanation;
mod floats;
mod focus;
mod joint;
mod kernels;
mod log_kernel;
#[cfg(all(target_arch = "arm", target_abi = "eabi", target_os = "none"))]
mod log_thumb;
mod logarithms;
mod machine;
mod marks;
pub mod plan;
mod run;
mod sensors;
mod tables;
mod tree;
#[cfg(test)]
mod twin_test;
mod values;

pub use decider::{Choice, Decider};
pub use explanation::Explanation;
pub use joint::Joint;
pub use plan::PlanView;
pub use sensors::SensorValues;
pub use tree::JunctionTree;
