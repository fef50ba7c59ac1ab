//! Converting, drawing and reading the structure of models.

mod convert;
mod draw;
mod independent;

use surmise_host::bayes::Network;
use surmise_host::{Error, Result};

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Independent(independent::Independent),
    Convert(convert::Convert),
    Draw(draw::Draw),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Independent(command) => command.run(context),
            Self::Convert(command) => command.run(context),
            Self::Draw(command) => command.run(context),
        }
    }
}

/// The (variable, state) pairs of some `--given VAR=STATE` flags.
fn readings(network: &Network, given: &[String]) -> Result<Vec<(usize, usize)>> {
    let mut evidence = Vec::new();
    for reading in given {
        let (name, state) = reading.split_once('=').ok_or_else(|| {
            Error::new("usage", format!("--given {reading} needs the form VAR=STATE"))
        })?;
        let variable = network.find(name.trim())?;
        let state = network.variables()[variable].state(state.trim())?;
        match evidence.iter().find(|(earlier, _)| *earlier == variable) {
            None => evidence.push((variable, state)),
            Some(&(_, earlier)) if earlier == state => {}
            Some(_) => {
                return Err(Error::new("usage", format!("{name} is given two different states")));
            }
        }
    }
    Ok(evidence)
}
