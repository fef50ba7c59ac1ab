//! Running the core's agents and planners against an MDP from a file.

mod environment;
mod plan;
mod theory;
mod train;

pub use environment::Environment;
pub use plan::{Plan, PlanOptions, Search, plan};
pub use theory::Accuracy;
pub use train::{Learner, TrainOptions, Training, train};
