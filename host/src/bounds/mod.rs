//! Dense layered networks.

mod answer;
mod compile;
mod layered;
mod table;

pub use answer::{Answer, Limits, Range, Solver};
pub use layered::Layered;
use serde_json::{Value, json};
use surmise::bounds::Link;

use crate::bayes::Network;
use crate::input::{Source, Table};
use crate::mdp::table::ACTION;
use crate::{CompileOptions, Compiled, ModelKind, Result};

const COLUMNS: [&str; 2] = ["cause", "effect"];

/// Reads a CSV file, unless its header is of another kind of model.
pub(crate) fn read(source: &Source) -> Result<Option<Layered>> {
    let has = |column: &str| Table::having(source, &[column]).is_some();
    // A header with only one of the two is told of the other, unless it is an MDP's.
    let has_one = || COLUMNS.into_iter().any(has) && !ACTION.iter().copied().any(has);
    let table = match Table::having(source, &COLUMNS) {
        Some(table) => table,
        None if has_one() => Table::requiring(source, &COLUMNS)?,
        None => return Ok(None),
    };
    table::read(source, &table).map(Some)
}

impl ModelKind for Layered {
    fn noun(&self) -> &'static str {
        "a layered network"
    }

    fn facts(&self) -> Value {
        let (general, causes) = (self.network.facts(), self.causes());
        json!({
            "kind": "layered",
            "link": if self.link == Link::Sigmoid { "sigmoid" } else { "noisy-or" },
            "variables": general["variables"],
            "causes": causes,
            "effects": self.network.variables().len() - causes,
            "layers": self.layers(),
            "arcs": general["arcs"],
            "parameters": general["parameters"],
            "polytree": general["polytree"],
        })
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        compile::compile(self, options)
    }

    fn write(&self, extension: &str) -> Result<String> {
        self.network.write(extension)
    }

    fn to_network(&self) -> Option<Result<Network>> {
        Some(Ok(self.network.clone()))
    }
}
