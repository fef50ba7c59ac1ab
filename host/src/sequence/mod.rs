//! Hidden Markov models and stochastic grammars.

pub mod grammar;
pub mod hmm;
pub mod json;

use crate::input::Source;
use crate::{Model, Result};

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<Model>> {
    Ok(match source.extension().as_str() {
        "json" if source.text().contains("\"emission\"") => Some(Model::new(hmm::read(source)?)),
        "pcfg" => Some(Model::new(grammar::read(source)?)),
        _ => None,
    })
}

/// Each line that is not empty, with its byte offset.
pub fn lines(source: &Source) -> impl Iterator<Item = (usize, &str)> {
    let text = source.text();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}
