//! Opening the files of a log.

use std::path::PathBuf;

use itertools::Itertools;
use surmise_host::Result;
use surmise_host::bayes::Network;
use surmise_host::input::Table;
use surmise_host::learn::{Layout, Log};

use crate::context::Context;

/// As [`Log::read`].
pub fn read(
    paths: &[PathBuf],
    layout: &Layout,
    given: Option<&Network>,
    context: &Context,
) -> Result<Log> {
    let inputs: Vec<_> = paths.iter().map(|path| context.input(path)).try_collect()?;
    let tables: Vec<_> = inputs.iter().map(|input| Table::open(input)).try_collect()?;
    Log::read(&tables, layout, given)
}
