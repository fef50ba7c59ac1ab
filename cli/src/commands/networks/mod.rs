//! Converting, drawing and reading the structure of models.

mod convert;
mod draw;
mod independent;
mod readings;

use surmise_host::Result;

use self::readings::readings;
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
