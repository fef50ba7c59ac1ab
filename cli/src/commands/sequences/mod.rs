//! Sequences and text.

mod classify;
mod grammar;
mod hmm;

use std::path::Path;

use surmise_host::input::extension;
use surmise_host::output::write_files;
use surmise_host::{ModelKind, Result};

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

/// Writes a model in the format that the extension names, but never over one of `inputs`.
fn save(model: &dyn ModelKind, path: &Path, inputs: &[&Path]) -> Result<()> {
    let text = model.write(&extension(path)).map_err(|error| error.in_file(path))?;
    write_files(&[(path, text.as_bytes())], inputs)
}
