//! A POMDP's policy as JSON, with the names that tie it to its model.
//!
//! `{"kind": "alpha_vectors", "states": […], "actions": […], "observations": […], "vectors":
//! [{"action": name, "values": […]}]}`, or with `"kind": "controller"`, `"start"` and `"nodes":
//! [{"action": name, "next": {observation: node}}]`. Values are rewards, even if the model has costs.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Controller, Node, Pomdp, Vector};
use crate::bayes::draw::{self, Arrow, Graph};
use crate::input::{NameList, Source};
use crate::{CompileOptions, Compiled, Error, ModelKind, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    Vectors(Vec<Vector>),
    Controller(Controller),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedPolicy {
    pub states: NameList,
    pub actions: NameList,
    pub observations: NameList,
    pub policy: Policy,
}

fn fault(what: &str) -> Error {
    Error::new("model", format!("the policy needs {what}"))
}

fn list<'a>(json: &'a Value, key: &str) -> Result<&'a [Value]> {
    let items = json[key].as_array().filter(|items| !items.is_empty());
    items.map(Vec::as_slice).ok_or_else(|| fault(&format!("a list of {key:?}")))
}

impl NamedPolicy {
    pub fn new(model: &Pomdp, policy: Policy) -> Self {
        let Pomdp { states, actions, observations, .. } = model;
        Self {
            states: states.clone(),
            actions: actions.clone(),
            observations: observations.clone(),
            policy,
        }
    }

    /// The policy, if it names what `model` does, in the same order.
    pub fn for_model(&self, model: &Pomdp) -> Result<&Policy> {
        let needs_states = matches!(self.policy, Policy::Vectors(_));
        let fits = self.actions == model.actions
            && self.observations == model.observations
            && (!needs_states || self.states == model.states);
        let cause = "the policy's states, actions or observations are not the model's";
        fits.then_some(&self.policy).ok_or_else(|| Error::new("model", cause))
    }

    /// Gives `None` for JSON of another kind.
    pub(super) fn read(source: &Source) -> Result<Option<Self>> {
        let is_policy =
            ["\"controller\"", "\"alpha_vectors\""].iter().any(|kind| source.text().contains(kind));
        if !is_policy {
            return Ok(None);
        }
        let json: Value = serde_json::from_str(source.text())
            .map_err(|error| Error::new("syntax", error.to_string()).at_line(error.line()))?;
        let Some(kind @ ("controller" | "alpha_vectors")) = json["kind"].as_str() else {
            return Ok(None);
        };
        let names = |key: &str| {
            let items = list(&json, key)?;
            let names: NameList = items.iter().filter_map(Value::as_str).collect();
            (names.len() == items.len())
                .then_some(names)
                .ok_or_else(|| fault(&format!("distinct names in {key:?}")))
        };
        let states = if kind == "controller" { NameList::default() } else { names("states")? };
        let (actions, observations) = (names("actions")?, names("observations")?);
        let action = |item: &Value| {
            actions.find(
                "action",
                item["action"].as_str().ok_or_else(|| fault("an \"action\" in each entry"))?,
            )
        };
        let policy = if kind == "controller" {
            let items = list(&json, "nodes")?;
            let node_number =
                |json: &Value| json.as_u64().map(|n| n as usize).filter(|&n| n < items.len());
            let node = |(index, item): (usize, &Value)| {
                let next = observations.iter().map(|name| {
                    node_number(&item["next"][name])
                        .ok_or_else(|| fault(&format!("a node to follow {name:?} in node {index}")))
                });
                Ok(Node { action: action(item)?, next: next.collect::<Result<_>>()? })
            };
            let start = node_number(&json["start"]).ok_or_else(|| fault("a \"start\" node"))?;
            Policy::Controller(Controller {
                start,
                nodes: items.iter().enumerate().map(node).collect::<Result<_>>()?,
            })
        } else {
            let vector = |item: &Value| {
                let values: Option<Vec<_>> =
                    list(item, "values")?.iter().map(Value::as_f64).collect();
                let values = values.filter(|values| values.len() == states.len());
                Ok(Vector {
                    action: action(item)?,
                    values: values.ok_or_else(|| fault("a value for each state in each vector"))?,
                })
            };
            Policy::Vectors(list(&json, "vectors")?.iter().map(vector).collect::<Result<_>>()?)
        };
        Ok(Some(Self { states, actions, observations, policy }))
    }

    pub fn json(&self) -> Value {
        let (actions, observations) = (&self.actions[..], &self.observations[..]);
        match &self.policy {
            Policy::Vectors(vectors) => {
                let vector = |v: &Vector| json!({"action": actions[v.action], "values": v.values});
                json!({
                    "kind": "alpha_vectors",
                    "states": &self.states[..],
                    "actions": actions,
                    "observations": observations,
                    "vectors": vectors.iter().map(vector).collect::<Value>(),
                })
            }
            Policy::Controller(controller) => {
                let node = |node: &Node| {
                    let next =
                        observations.iter().cloned().zip(node.next.iter().map(|&next| next.into()));
                    json!({"action": actions[node.action], "next": next.collect::<Map<_, _>>()})
                };
                json!({
                    "kind": "controller",
                    "actions": actions,
                    "observations": observations,
                    "start": controller.start,
                    "nodes": controller.nodes.iter().map(node).collect::<Value>(),
                })
            }
        }
    }

    fn controller(&self) -> Result<&Controller> {
        match &self.policy {
            Policy::Controller(controller) => Ok(controller),
            Policy::Vectors(_) => Err(Error::new(
                "unsupported",
                "alpha vectors need their model; use the POMDP's own file",
            )),
        }
    }
}

impl ModelKind for NamedPolicy {
    fn noun(&self) -> &'static str {
        "a POMDP's policy"
    }

    fn facts(&self) -> Value {
        let (kind, key, size) = match &self.policy {
            Policy::Vectors(vectors) => ("alpha_vectors", "vectors", vectors.len()),
            Policy::Controller(controller) => ("controller", "nodes", controller.nodes.len()),
        };
        json!({"kind": kind, key: size, "actions": self.actions.len(), "observations": self.observations.len()})
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        options.allow_only("a controller", &[])?;
        super::compile::controller_image(
            self.controller()?,
            (&self.actions, &self.observations),
            options,
        )
    }

    fn write(&self, extension: &str) -> Result<String> {
        let refusal = || Error::new("unsupported", "a POMDP's policy can be saved only as .json");
        (extension == "json").then(|| format!("{:#}\n", self.json())).ok_or_else(refusal)
    }

    fn draw(&self) -> Result<String> {
        let controller = self.controller()?;
        let (mut graph, mut labels) = (Graph::default(), BTreeMap::<_, Vec<&str>>::new());
        for (index, node) in controller.nodes.iter().enumerate() {
            let title = format!("{index}: {}", self.actions[node.action]);
            graph.nodes.push(draw::Node {
                title,
                rows: Vec::new(),
                marked: index == controller.start,
            });
            for (name, &next) in self.observations.iter().zip(&node.next) {
                labels.entry((index, next)).or_default().push(name);
            }
        }
        for ((from, to), names) in labels {
            let is_always = names.len() == self.observations.len();
            graph.arrows.push(Arrow {
                from,
                to,
                label: if is_always { String::new() } else { names.join(", ") },
            });
        }
        graph.svg()
    }
}
