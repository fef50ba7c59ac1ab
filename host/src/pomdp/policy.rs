//! A POMDP's policy as JSON, with the names that tie it to its model.
//!
//! `{"kind": "alpha_vectors", "states": […], "actions": […], "observations": […], "vectors":
//! [{"action": name, "values": […]}]}`, or with `"kind": "controller"`, `"start"` and `"nodes":
//! [{"action": name, "next": {observation: node}}]`. Values are rewards, even if the model has costs.
//! A plan for a horizon has the first step's vectors, and `"horizon"`, `"start"` and `"nodes"`.

use serde_json::{Map, Value, json};

use super::{Controller, Node, Pomdp, Vector};
use crate::input::{NameList, Source};
use crate::{Error, Result, bail, error};

#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    Vectors(Vec<Vector>),
    Controller(Controller),
    /// For a horizon: the first step's vectors, and a controller that plays every step.
    Plan {
        steps: u32,
        vectors: Vec<Vector>,
        controller: Controller,
    },
}

impl Policy {
    pub fn vectors(&self) -> Option<&[Vector]> {
        match self {
            Self::Vectors(vectors) | Self::Plan { vectors, .. } => Some(vectors),
            Self::Controller(_) => None,
        }
    }

    pub fn controller(&self) -> Option<&Controller> {
        match self {
            Self::Controller(controller) | Self::Plan { controller, .. } => Some(controller),
            Self::Vectors(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedPolicy {
    pub states: NameList,
    pub actions: NameList,
    pub observations: NameList,
    pub policy: Policy,
}

fn fault(what: &str) -> Error {
    error!("model", "the policy needs {what}")
}

fn list<'a>(json: &'a Value, key: &str) -> Result<&'a [Value]> {
    let items = json[key].as_array().filter(|items| !items.is_empty());
    items.map(Vec::as_slice).ok_or_else(|| fault(&format!("a list of {key:?}")))
}

impl NamedPolicy {
    pub fn new(model: &Pomdp, policy: Policy) -> Self {
        let [states, actions, observations] =
            [&model.states, &model.actions, &model.observations].map(NameList::clone);
        Self { states, actions, observations, policy }
    }

    /// The policy, if it names what `model` does, in the same order, and suits the horizon.
    pub fn for_model(&self, model: &Pomdp, horizon: Option<u32>) -> Result<&Policy> {
        if let Policy::Plan { steps, .. } = self.policy
            && horizon != Some(steps)
        {
            bail!("model", "the policy is a plan for {steps} steps, so it needs --horizon {steps}");
        }
        let needs_states = self.policy.vectors().is_some();
        let fits = self.actions == model.actions
            && self.observations == model.observations
            && (!needs_states || self.states == model.states);
        let cause = "the policy's states, actions or observations are not the model's";
        fits.then_some(&self.policy).ok_or_else(|| Error::new("model", cause))
    }

    /// Gives `None` for JSON of another kind.
    pub(crate) fn read(source: &Source) -> Result<Option<Self>> {
        let is_policy =
            ["\"controller\"", "\"alpha_vectors\""].iter().any(|kind| source.text().contains(kind));
        if !is_policy {
            return Ok(None);
        }
        let json = source.json()?;
        let Some(kind @ ("controller" | "alpha_vectors")) = json["kind"].as_str() else {
            return Ok(None);
        };
        let names = |key: &str| {
            let items = list(&json, key)?;
            let names: NameList = items.iter().filter_map(Value::as_str).collect();
            let is_distinct = names.len() == items.len();
            is_distinct.then_some(names).ok_or_else(|| fault(&format!("distinct names in {key:?}")))
        };
        let states = if kind == "controller" { NameList::default() } else { names("states")? };
        let (actions, observations) = (names("actions")?, names("observations")?);
        let action = |item: &Value| {
            let name =
                item["action"].as_str().ok_or_else(|| fault("an \"action\" in each entry"))?;
            actions.find("action", name)
        };
        let controller = || -> Result<_> {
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
            let nodes = items.iter().enumerate().map(node).collect::<Result<_>>()?;
            Ok(Controller { start, nodes })
        };
        let vectors = || -> Result<Vec<_>> {
            let vector = |item: &Value| {
                let values: Option<Vec<_>> =
                    list(item, "values")?.iter().map(Value::as_f64).collect();
                let values = values.filter(|values| values.len() == states.len());
                let action = action(item)?;
                let values =
                    values.ok_or_else(|| fault("a value for each state in each vector"))?;
                Ok(Vector { action, values })
            };
            list(&json, "vectors")?.iter().map(vector).collect()
        };
        let policy = match json.get("horizon") {
            _ if kind == "controller" => Policy::Controller(controller()?),
            None => Policy::Vectors(vectors()?),
            Some(steps) => {
                let steps = steps.as_u64().and_then(|steps| u32::try_from(steps).ok());
                let steps = steps.ok_or_else(|| fault("a whole number as its \"horizon\""))?;
                Policy::Plan { steps, vectors: vectors()?, controller: controller()? }
            }
        };
        Ok(Some(Self { states, actions, observations, policy }))
    }

    pub fn json(&self) -> Value {
        let (actions, observations) = (&self.actions[..], &self.observations[..]);
        let mut json =
            json!({"kind": "controller", "actions": actions, "observations": observations});
        if let Some(vectors) = self.policy.vectors() {
            let vector = |v: &Vector| json!({"action": actions[v.action], "values": v.values});
            (json["kind"], json["states"]) = ("alpha_vectors".into(), self.states[..].into());
            json["vectors"] = vectors.iter().map(vector).collect();
        }
        if let Policy::Plan { steps, .. } = self.policy {
            json["horizon"] = steps.into();
        }
        if let Some(controller) = self.policy.controller() {
            let node = |node: &Node| {
                let next =
                    observations.iter().cloned().zip(node.next.iter().map(|&next| next.into()));
                json!({"action": actions[node.action], "next": next.collect::<Map<_, _>>()})
            };
            json["start"] = controller.start.into();
            json["nodes"] = controller.nodes.iter().map(node).collect();
        }
        json
    }

    pub(super) fn controller(&self) -> Result<&Controller> {
        let cause = "alpha vectors need their model: give that first, and this file as --policy";
        self.policy.controller().ok_or_else(|| Error::new("unsupported", cause))
    }
}
