//! Sequences and text.

mod classify;
mod grammar;
mod hmm;
mod save;

use surmise_host::Result;

use self::save::save;
use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Score, decode or train a hidden Markov model
    #[command(subcommand, after_help = hmm::EXAMPLES)]
    Hmm(hmm::Command),
    /// Parse sentences with a stochastic grammar, or train it
    #[command(subcommand, after_help = grammar::EXAMPLES)]
    Grammar(grammar::Command),
    Classify(classify::Classify),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Hmm(command) => command.run(context),
            Self::Grammar(command) => command.run(context),
            Self::Classify(command) => command.run(context),
        }
    }
}
