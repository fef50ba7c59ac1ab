//! Discrete Bayesian networks.

mod builder;
mod junction;
mod network;
mod polytree;

pub mod adapt;
pub mod dynamic;
pub mod gibbs;
pub mod readings;
pub mod separation;

pub use builder::Network;
pub use junction::{Explanation, Joint, JunctionTree, PlanView, SensorValues};
pub use network::NetworkView;
pub use polytree::Polytree;

#[doc(hidden)]
pub mod internal {
    pub use super::builder::NetworkColumns;
    pub use super::junction::{LEAST_COST, WIDE_COST, plan};
    pub use super::network::{Family, Gate, MAX_STATES, NETWORK_VERSION, Node};
    pub use super::polytree::POLYTREE_HANDLE_WORDS;
}
