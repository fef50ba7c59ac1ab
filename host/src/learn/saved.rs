//! A learned network as JSON, which also remembers what its log's columns were for.

use itertools::Itertools;
use serde_json::{Value, from_value, json};

use super::Asides;
use crate::bayes::readings::{Cuts, Formula, Operator};
use crate::bayes::{Gate, Network, Variable};
use crate::input::{NameList, normalize_row, unknown_name};
use crate::sequence::json::{self, Document};
use crate::{CompileOptions, Compiled, ModelKind, Result, error};

const VERSION: u32 = 1;
const GATES: [(&str, Gate); 4] = [
    ("table", Gate::Table),
    ("noisy_max", Gate::NoisyMax),
    ("noisy_min", Gate::NoisyMin),
    ("sigmoid", Gate::Sigmoid),
];
const OPERATORS: [(&str, Operator); 2] =
    [("product", Operator::Product), ("difference", Operator::Difference)];

pub struct Saved {
    /// For a time series, both slices.
    pub network: Network,
    pub targets: Vec<String>,
    pub asides: Asides,
}

/// A 32-bit number through its shortest digits, so that it reads as it was chosen.
pub fn as_chosen(number: f32) -> f64 {
    let short = number.to_string().parse().ok();
    short.filter(|&short: &f64| short as f32 == number).unwrap_or(number.into())
}

fn write_variable(variable: &Variable, names: &[String]) -> Value {
    let parents = variable.parents.iter().map(|&parent| &names[parent]).collect_vec();
    let mut object = json!({"name": variable.name, "states": variable.states, "parents": parents});
    if let Some(Cuts { points, unit, range, formula }) = &variable.cuts {
        object["cuts"] = points.iter().copied().map(as_chosen).collect();
        if !unit.is_empty() {
            object["unit"] = json!(unit);
        }
        if let Some(range) = range {
            object["range"] = json!(range.map(as_chosen));
        }
        for (key, operator) in OPERATORS {
            if let Some(formula) = formula.as_ref().filter(|own| own.operator == operator) {
                object[key] = json!(formula.operands);
            }
        }
    }
    for (key, _) in GATES.iter().filter(|own| own.1 == variable.gate) {
        object[key] = json!(variable.numbers);
    }
    object
}

/// A key's value, if it is there. `what` says what it must be.
fn optional<T>(
    object: &Value,
    key: &str,
    what: &str,
    read: impl Fn(Value) -> serde_json::Result<Option<T>>,
) -> Result<Option<T>> {
    read(object[key].clone()).map_err(|_| error!("model", "\"{key}\" must be {what}"))
}

fn read_cuts(object: &Value, states: usize) -> Result<Option<Cuts>> {
    let unit = optional(object, "unit", "text", from_value)?;
    let range = optional(object, "range", "two numbers", from_value)?;
    let mut formulas = Vec::new();
    for (key, operator) in OPERATORS {
        let operands = optional(object, key, "two names", from_value)?;
        formulas.extend(operands.map(|operands| Formula { operator, operands }));
    }
    let formula = formulas.into_iter().at_most_one();
    let formula = formula.map_err(|_| error!("model", "it has two formulas"))?;
    let points: Option<Vec<f32>> = optional(object, "cuts", "a list of numbers", from_value)?;
    if points.is_none() && unit.is_none() && range.is_none() && formula.is_none() {
        return Ok(None);
    }
    let points = points.filter(|points| Cuts::are_points_for(points, states));
    let points = points.ok_or_else(|| {
        error!("model", "\"cuts\" must list {} rising numbers", states.saturating_sub(1))
    })?;
    Ok(Some(Cuts { points, unit: unit.unwrap_or_default(), range, formula }))
}

fn read_variable(name: &str, object: &Value, names: &NameList, force: bool) -> Result<Variable> {
    let known = ["name", "states", "parents", "cuts", "unit", "range"].into_iter();
    let known = known.chain(GATES.map(|own| own.0)).chain(OPERATORS.map(|own| own.0)).collect_vec();
    for key in object.as_object().into_iter().flat_map(|object| object.keys()) {
        if !known.contains(&key.as_str()) {
            return Err(unknown_name("key", key, &known));
        }
    }
    let list = |key| -> Result<Vec<String>> {
        Ok(optional(object, key, "a list of names", from_value)?.unwrap_or_default())
    };
    let states = list("states")?;
    let parents = list("parents")?.iter().map(|own| names.find("parent", own)).try_collect()?;
    let gate = GATES.into_iter().filter(|own| !object[own.0].is_null()).exactly_one();
    let (key, gate) = gate.map_err(|_| error!("model", "it needs one \"table\""))?;
    let mut numbers: Vec<f64> =
        optional(object, key, "a list of numbers", from_value)?.unwrap_or_default();
    if gate != Gate::Sigmoid && !states.is_empty() && numbers.len().is_multiple_of(states.len()) {
        for (place, row) in numbers.chunks_mut(states.len()).enumerate() {
            normalize_row(row, force, || format!("its row {}", place + 1))?;
        }
    }
    let cuts = read_cuts(object, states.len())?;
    Ok(Variable { name: name.to_owned(), states, parents, gate, numbers, cuts })
}

impl Saved {
    pub(crate) fn read(document: &Document) -> Result<Self> {
        if document.get("version")?.as_f64() != Some(VERSION.into()) {
            return Err(
                document.refuse("version", format!("must be {VERSION}; is the file newer?"))
            );
        }
        let objects = document.get("variables")?.as_array();
        let objects = objects.ok_or_else(|| document.refuse("variables", "must be a list"))?;
        let locate = |place: usize, error| document.at_use("name", place, error);
        let name = |(place, object): (usize, &'_ Value)| {
            let name = object["name"].as_str().filter(|name| !name.contains('\0'));
            let nameless = || error!("model", "variable {} has no \"name\"", place + 1);
            name.map(str::to_owned).ok_or_else(|| document.at("variables", nameless()))
        };
        let listed: Vec<_> = objects.iter().enumerate().map(name).try_collect()?;
        let names = listed.iter().collect();
        let variable = |(place, (name, object)): (usize, (&String, _))| {
            let variable = read_variable(name, object, &names, document.source.options().normalize);
            variable.map_err(|e| locate(place, e.reworded(|cause| format!("{name}: {cause}"))))
        };
        let variables = listed.iter().zip(objects).enumerate().map(variable).try_collect()?;

        let text = |key: &str| {
            let text =
                || document.get(key)?.as_str().ok_or_else(|| document.refuse(key, "must be text"));
            document.has(key).then(|| text().map(str::to_owned)).transpose()
        };
        let list = |key: &str| -> Result<Vec<String>> {
            Ok(if document.has(key) { document.names(key)?.to_vec() } else { Vec::new() })
        };
        let tick = text("tick")?.map(|tick| tick.parse()).transpose();
        let tick = tick.map_err(|error| document.at("tick", error))?;
        Ok(Self {
            network: Network::located("learned", variables, locate)?.with_tick(tick),
            targets: list("targets")?,
            asides: Asides { run: text("run")?, time: text("time")?, ignored: list("ignored")? },
        })
    }

    fn text(&self) -> String {
        let Self { network, targets, asides } = self;
        let variable = |variable| write_variable(variable, network.names());
        json::write(&json!({
            "kind": "network",
            "version": VERSION,
            "targets": targets,
            "run": asides.run,
            "time": asides.time,
            "tick": network.tick().map(|tick| tick.to_string()),
            "ignored": asides.ignored,
            "variables": network.variables().iter().map(variable).collect_vec(),
        }))
    }
}

impl ModelKind for Saved {
    fn noun(&self) -> &'static str {
        self.network.noun()
    }

    fn facts(&self) -> Value {
        let mut facts = self.network.facts();
        if !self.targets.is_empty() {
            facts["targets"] = json!(self.targets);
        }
        facts
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        self.network.compile(options)
    }

    fn write(&self, extension: &str) -> Result<String> {
        if extension == "json" { Ok(self.text()) } else { self.network.write(extension) }
    }

    fn to_network(&self) -> Option<Result<Network>> {
        Some(Ok(self.network.clone()))
    }
}
