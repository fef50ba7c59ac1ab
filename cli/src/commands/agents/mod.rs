//! Learning and looking ahead against a model.

mod plan;
mod theory;
mod train;

use surmise_host::Result;

use self::theory::{Theory, add_theory, refuse_idle_flags};
use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Train(train::Train),
    Plan(plan::Plan),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Train(command) => command.run(context),
            Self::Plan(command) => command.run(context),
        }
    }
}
