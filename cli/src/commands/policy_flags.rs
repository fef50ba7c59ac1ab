//! The flags by which `compile` and `draw` choose a policy.

use std::path::PathBuf;

use surmise_host::CompileOptions;

use super::planning::criterion::Goal;
use crate::context::Context;

#[derive(clap::Args)]
pub struct PolicyFlags {
    #[command(flatten)]
    goal: Goal,
    /// Take this policy, as from `solve -o`, a snapshot or a policy's image, in place of solving
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The state from which an MDP's value and costs are counted
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Option<String>,
    /// Keep an expected cost from --start within a limit; repeat for more
    #[arg(long, value_name = "COST=MOST")]
    limit: Vec<String>,
}

impl PolicyFlags {
    pub fn is_empty(&self) -> bool {
        let Goal { discount, horizon, average, tolerance } = self.goal;
        let has_goal = average || horizon.is_some() || discount.or(tolerance).is_some();
        !has_goal && self.policy.is_none() && self.start.is_none() && self.limit.is_empty()
    }

    /// Options with these flags, and the context's ways of reading.
    pub fn options(&self, context: &Context) -> CompileOptions {
        let mut options = CompileOptions::default();
        options.discount = self.goal.discount;
        options.horizon = self.goal.horizon;
        options.average = self.goal.average;
        options.tolerance = self.goal.tolerance;
        options.policy = self.policy.clone();
        options.start = self.start.clone();
        options.limits = self.limit.clone();
        options.read_options = context.read_options();
        options
    }
}
