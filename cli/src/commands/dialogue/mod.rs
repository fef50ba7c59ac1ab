//! Learning a dialogue policy from logs.

mod calls;
mod learn;
mod study;
mod timetable;

use surmise_host::Result;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Dialogue(Box<learn::Dialogue>),
    SimulateCalls(calls::SimulateCalls),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Dialogue(command) => command.run(context),
            Self::SimulateCalls(command) => command.run(context),
        }
    }
}
