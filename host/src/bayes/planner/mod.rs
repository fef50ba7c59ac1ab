//! Making a plan for exact inference.
//!
//! The network becomes factors; those that cannot matter, and the states that cannot occur,
//! are dropped; a search finds a cheap order in which to multiply the rest in pairs; and each
//! product, forward and backward, becomes a step with its own loops and cells.

mod anneal;
pub mod cells;
pub mod circuit;
mod conditioning;
mod contraction;
mod domains;
mod emit;
mod factors;
mod loops;
mod lowering;
mod plan;
mod problem;
mod question;
pub mod rounding;
mod scales;
mod schedule;
mod search;
mod triangulate;

pub use factors::Planner;
pub use plan::Plan;
pub use question::Question;
pub use search::plan;
