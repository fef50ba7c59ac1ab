//! The `surmise` command: arguments and printing only. This library exists for the binary
//! and the tests, and promises nothing.

#![doc(hidden)]

mod commands;
mod context;
mod reading;
mod report;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use serde_json::{Value, json};
use surmise_host::{Error, Result};

use crate::commands::Command;
use crate::context::Context;
use crate::report::Report;

const EXAMPLES: &str = "Examples:
  surmise infer burglar.bif --given JohnCalls=yes
  surmise solve battery.csv --discount 0.95
  surmise compile pump.bif -o out/pump";

/// Probabilistic reasoning, planning and learning for controllers.
#[derive(Parser)]
#[command(name = "surmise", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

impl Arguments {
    /// Runs the command, and names the columns that it had no use for.
    fn run(self) -> Result<Report> {
        let mut report = self.command.run(&self.context)?;
        if let Some(columns) = self.context.take_unused_columns() {
            if !columns.is_empty() && !self.context.json {
                context::say("unused columns", columns.join(", ").replace(char::is_control, " "));
            }
            report.json["unused_columns"] = columns.into();
        }
        Ok(report)
    }
}

/// Runs a command in this process, and returns what `--json` would print.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Value> {
    let arguments = ["surmise".into()].into_iter().chain(arguments.into_iter().map(Into::into));
    let arguments = Arguments::try_parse_from::<_, OsString>(arguments)
        .map_err(|error| Error::new("usage", error.to_string()))?;
    arguments.run().map(|report| report.json)
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    let outcome = match Arguments::try_parse() {
        Ok(arguments) => arguments.run(),
        Err(error) if wants_json && error.use_stderr() => {
            Err(Error::new("usage", error.to_string().trim_start_matches("error: ").trim_end()))
        }
        Err(error) => error.exit(),
    };
    let (text, status) = match outcome {
        Ok(report) if wants_json => (format!("{:#}\n", report.json), 0),
        Ok(report) => (report.text, 0),
        Err(error) => {
            context::say("error", &error);
            let failure = json!({"error": {"kind": error.kind(), "message": error.to_string()}});
            let text = if wants_json { format!("{failure:#}\n") } else { String::new() };
            (text, if error.kind() == "usage" { 2 } else { 1 })
        }
    };
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            context::say("error", format!("cannot write the output: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::from(status),
    }
}
