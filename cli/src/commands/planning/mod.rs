//! Planning with a known model.

mod criterion;
mod evaluate;
mod solve;
mod solve_flags;
mod solve_pomdp;
mod time_limit;
mod track;

use surmise_host::Result;

pub use self::criterion::Goal;
pub use self::time_limit::TimeLimit;
use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Solve(solve_flags::Solve),
    Evaluate(evaluate::Evaluate),
    Track(track::Track),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Solve(command) => command.run(context),
            Self::Evaluate(command) => command.run(context),
            Self::Track(command) => command.run(context),
        }
    }
}
