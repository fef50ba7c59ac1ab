//! Networks from data, and data from networks.

mod learn;
mod sample;
mod show;

use surmise_host::Result;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Learn(Box<learn::Learn>),
    Sample(sample::Sample),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Learn(command) => command.run(context),
            Self::Sample(command) => command.run(context),
        }
    }
}
