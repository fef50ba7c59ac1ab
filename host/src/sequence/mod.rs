//! Hidden Markov models and stochastic grammars.

pub mod grammar;
pub mod hmm;
pub mod json;

use crate::Result;
use crate::input::Source;
use crate::kind::{AnyModel, any_model};

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<AnyModel>> {
    Ok(match source.extension().as_str() {
        "json" if source.text().contains("\"emission\"") => Some(any_model(hmm::read(source)?)),
        "pcfg" => Some(any_model(grammar::read(source)?)),
        _ => None,
    })
}
