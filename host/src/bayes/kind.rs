//! A network as one of the kinds of model.

use serde_json::{Value, json};

use super::network::Network;
use super::{compile, formats, standalone};
use crate::{CompileOptions, Compiled, ModelKind, Result};

impl ModelKind for Network {
    fn noun(&self) -> &'static str {
        "a Bayesian network"
    }

    fn facts(&self) -> Value {
        let mut facts = json!({
            "kind": "network",
            "variables": self.variables().len(),
            "arcs": self.variables().iter().map(|v| v.parents.len()).sum::<usize>(),
            "parameters": self.free_parameters(),
            "table_entries": self.variables().iter().map(|v| v.numbers.len()).sum::<usize>(),
            "polytree": self.is_polytree(),
        });
        if let Some(tick) = self.tick() {
            facts["tick"] = tick.to_string().into();
        }
        facts
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        match options.standalone {
            true => standalone::compile(self, options),
            false => compile::compile(self, options),
        }
    }

    fn write(&self, extension: &str) -> Result<String> {
        formats::write(self, extension)
    }
}
