//! Running the core's agents and planners against an MDP from a file.

mod environment;
mod integer;
mod plan;
mod theory;
mod train;

pub use environment::{Environment, allocate};
pub use plan::{Plan, PlanOptions, Search, plan};
pub use theory::Accuracy;
pub use train::{Learner, MOST_SUCCESSORS, TrainOptions, Training, snapshot, train};
