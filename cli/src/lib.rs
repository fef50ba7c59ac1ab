//! The `surmise` command: arguments and printing only. This library exists for the binary,
//! the Python package and the tests, and promises nothing.

#![doc(hidden)]
#![warn(clippy::disallowed_methods)]

mod caller;
mod commands;
mod context;
mod interrupts;
mod output;
mod reading;
mod report;
#[cfg(windows)]
mod wildcards;

use std::ffi::OsString;
use std::sync::Arc;

use clap::Parser;
use serde_json::Value;
use surmise_host::{Error, Result};

pub use crate::caller::{ByState, Caller, Loaded, Returned};
use crate::commands::Arguments;
use crate::output::Output;
use crate::report::Report;

/// Runs a command in this process, and returns what `--json` would print.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Value> {
    run_for(None, arguments)
}

/// The same for a caller, who is given what is not in the JSON.
pub fn run_for(
    caller: Option<Arc<Caller>>,
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<Value> {
    let mut arguments = parse(arguments).map_err(|error| usage(&error))?;
    (arguments.context.json, arguments.context.caller) = (true, caller);
    *arguments.context.output() = Output::captured();
    let (outcome, output) = arguments.run();
    output.into_document(outcome?.json)
}

fn parse(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> clap::error::Result<Arguments> {
    let name = OsString::from("surmise");
    Arguments::try_parse_from([name].into_iter().chain(arguments.into_iter().map(Into::into)))
}

fn usage(error: &clap::Error) -> Error {
    Error::new("usage", error.to_string().trim_start_matches("error: ").trim_end())
}

/// Is the whole of a process that was given these arguments after its name. Gives the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let wants_json = arguments.iter().any(|argument| argument == "--json");
    let (outcome, mut output) = match parse(arguments) {
        Ok(arguments) => interrupts::deferred_while_writing(|| arguments.run()),
        Err(error) if wants_json && error.use_stderr() => (Err(usage(&error)), Output::default()),
        Err(error) => error.exit(),
    };
    let printed = match &outcome {
        Ok(report) if wants_json => output.end_document(&report.json),
        Ok(report) => output.write(&report.text),
        Err(error) if wants_json => output.end_document(&Report::of_failure(error).json),
        Err(_) => Ok(()),
    };
    let printed = printed.and_then(|()| output.flush());
    match outcome.and(printed) {
        Err(error) if error.kind() != output::CLOSED => {
            context::say("error", &error);
            if error.kind() == "usage" { 2 } else { 1 }
        }
        _ => 0,
    }
}
