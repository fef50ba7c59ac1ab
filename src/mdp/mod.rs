//! Markov decision processes: planning with a known model.

mod average;
mod bellman;
mod builder;
#[cfg(feature = "ffi")]
pub(crate) mod change;
mod discounted;
mod ends;
mod evaluation;
mod fault;
mod horizon;
mod in_place;
mod model;
mod policy;
mod policy_iteration;
mod scan;
mod solver;
mod sweep;
mod total;

pub use builder::Mdp;
pub use model::MdpView;
pub use policy::Policy;
pub use solver::Solver;

#[doc(hidden)]
pub mod internal {
    pub use super::builder::MdpColumns;
    pub use super::fault::Fault;
    pub use super::model::{HANDLE_WORDS, Pair, Row, VERSION};
    pub use super::policy::{NO_ACTION, POLICY_VERSION};
    pub use super::total::TRIAL_BONUS;
}
