//! A healthy monitor as a kind of model.

use serde_json::{Value, json};

use super::model::{Healthy, Sensor, Term};
use super::{compile, file, standalone};
use crate::compiled::interface_id;
use crate::{CompileOptions, Compiled, ModelKind, Result, bail};

impl ModelKind for Healthy {
    fn noun(&self) -> &'static str {
        "a healthy monitor"
    }

    fn facts(&self) -> Value {
        let arcs = |term: fn(&Sensor) -> &Option<Term>| {
            self.sensors.iter().flat_map(term).map(|term| term.parents.len()).sum::<usize>()
        };
        let mut facts = json!({
            "kind": "healthy",
            "sensors": self.names[..],
            "arcs_within": arcs(|sensor| &sensor.within),
            "arcs_across": arcs(|sensor| &sensor.across),
            "memory_bytes": compile::memory_bytes(self.sensors.len()),
            "interface_id": interface_id(&[&self.names]),
        });
        if let Some(tick) = self.tick {
            facts["tick"] = tick.to_string().into();
        }
        facts
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        options.allow_only(self.noun(), &["standalone"])?;
        if options.standalone { standalone::compile(self, options) } else { self.image(options) }
    }

    fn write(&self, extension: &str) -> Result<String> {
        if extension != "json" {
            bail!("unsupported", "a healthy monitor is saved as .json, not .{extension}");
        }
        Ok(file::write(self))
    }
}
