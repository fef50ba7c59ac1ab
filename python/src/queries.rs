//! Marginals from a plan that is kept for each choice of sensors. Reading flags and planning take
//! a hundred times as long as a small network's arithmetic.
//!
//! Whatever is unusual, a fault included, gets no answer here and is left to the command. The
//! first query is answered as the later ones are, so that no result depends on what came before.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rustc_hash::FxHashMap;
use surmise::UNLIMITED;
use surmise::bayes::{JunctionTree, PlanView};
use surmise_host::Model;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Network, Plan, Question, plan};
use surmise_host::learn::Saved;

use crate::failure::Result;
use crate::job;

/// Past this many multiply-adds, a plan for the very readings may save more than it takes to make.
const MOST_WORK: f64 = 4e6;
/// A shorter run is over before another thread could have used the interpreter.
const LEAST_UNLOCKED_WORK: u64 = 100_000;
/// When the plans take more than this in all, they are forgotten.
const MOST_KEPT_BYTES: usize = 64 << 20;
/// About what is kept for each variable besides the plan, mostly in Python's objects.
const BYTES_A_VARIABLE: usize = 512;

type View<'a> = PlanView<'a, f64>;

self_cell::self_cell!(
    /// A plan that has been checked once and for all.
    struct Checked {
        owner: Plan<f64>,
        #[covariant]
        dependent: View,
    }
);

/// The variables with readings, rising, and those that are asked about, if any are named.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Choice {
    sensors: Vec<usize>,
    query: Vec<usize>,
}

/// A variable that is asked about, with its names as Python holds them.
struct Asked {
    variable: u32,
    name: Py<PyString>,
    states: Vec<Py<PyString>>,
}

struct Prepared {
    plan: Checked,
    asked: Vec<Asked>,
}

#[derive(Default)]
struct Kept {
    /// `None` where the command must answer.
    plans: FxHashMap<Choice, Option<Arc<Prepared>>>,
    bytes: usize,
}

#[derive(Default)]
pub struct Queries(Mutex<Kept>);

impl Queries {
    pub fn answer<'py>(
        &self,
        model: &Arc<Model>,
        given: &Bound<'py, PyDict>,
        query: &[Bound<'py, PyAny>],
    ) -> Result<Option<Bound<'py, PyDict>>> {
        let (py, start) = (given.py(), Instant::now());
        let Some(network) = network_of(model) else { return Ok(None) };
        let Some((evidence, choice)) = look_up(network, given, query) else { return Ok(None) };
        let Some(prepared) = self.prepared(py, (model, network), choice)? else { return Ok(None) };
        let run = || prepared.run(&evidence);
        let is_long = prepared.plan.borrow_owner().work >= LEAST_UNLOCKED_WORK;
        let Ok((probabilities, log_evidence)) = (if is_long { py.detach(run) } else { run() })
        else {
            return Ok(None);
        };
        let is_certain = evidence.is_empty() && network.is_normalized();
        let answer = PyDict::new(py);
        answer.set_item(intern!(py, "method"), intern!(py, "junction"))?;
        answer.set_item(intern!(py, "quality"), intern!(py, "exact"))?;
        answer
            .set_item(intern!(py, "log_evidence"), if is_certain { 0.0 } else { log_evidence })?;
        answer.set_item(intern!(py, "marginals"), prepared.named(py, &probabilities)?)?;
        answer.set_item(intern!(py, "seconds"), start.elapsed().as_secs_f64())?;
        Ok(Some(answer))
    }

    fn prepared(
        &self,
        py: Python,
        (model, network): (&Arc<Model>, &Network),
        choice: Choice,
    ) -> Result<Option<Arc<Prepared>>> {
        if let Some(prepared) = self.0.lock().unwrap().plans.get(&choice) {
            return Ok(prepared.clone());
        }
        let mut query = choice.query.clone();
        if query.is_empty() {
            let all = 0..network.variables().len();
            query.extend(all.filter(|variable| choice.sensors.binary_search(variable).is_err()));
        }
        let text = |name: &String| PyString::intern(py, name).unbind();
        let asked = query.iter().map(|&variable| {
            let own = &network.variables()[variable];
            let states = own.states.iter().map(text).collect();
            Asked { variable: variable as u32, name: text(&own.name), states }
        });
        let asked = asked.collect();
        let (model, own) = (model.clone(), choice.clone());
        let plan = job::run(py, 1, move || check(network_of(&model)?, own, query), |_| Ok(()))?;

        let tables = plan.as_ref().map(Checked::borrow_owner);
        let bytes = tables
            .map_or(0, |own| size_of_val(&*own.structure) + size_of_val(&*own.numbers))
            + BYTES_A_VARIABLE * network.variables().len();
        let prepared = plan.map(|plan| Arc::new(Prepared { plan, asked }));
        let mut kept = self.0.lock().unwrap();
        if kept.bytes + bytes > MOST_KEPT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += bytes;
        kept.plans.insert(choice, prepared.clone());
        Ok(prepared)
    }
}

pub fn network_of(model: &Model) -> Option<&Network> {
    model.get().or(model.get().map(|saved: &Saved| &saved.network))
}

/// The (variable, state) pairs and the choice, if every name is spelled just as in the model.
fn look_up(
    network: &Network,
    given: &Bound<PyDict>,
    query: &[Bound<PyAny>],
) -> Option<(Vec<(usize, usize)>, Choice)> {
    let variable = |name: &Bound<PyAny>| network.names().get(name.extract().ok()?);
    let reading = |(name, state): (Bound<PyAny>, Bound<PyAny>)| {
        let (variable, state) = (variable(&name)?, state.extract::<&str>().ok()?);
        let states = &network.variables()[variable].states;
        Some((variable, states.iter().position(|own| own == state)?))
    };
    let mut evidence = Vec::with_capacity(given.len());
    for pair in given {
        evidence.push(reading(pair)?);
    }
    evidence.sort_unstable();
    let sensors = evidence.iter().map(|reading| reading.0).collect();
    Some((evidence, Choice { sensors, query: query.iter().map(variable).collect::<Option<_>>()? }))
}

/// A plan for a small network that has one slice and takes its readings as they are.
fn check(network: &Network, choice: Choice, query: Vec<usize>) -> Option<Checked> {
    let named = choice.sensors.iter().chain(&choice.query);
    let named: Vec<_> = named.map(|&variable| &network.names()[variable]).collect();
    let takes_numbers = network.has_ranges() || !network.derived().is_empty();
    if takes_numbers || Dynamic::meant_by(network, &named).is_some() {
        return None;
    }
    let question = Question {
        observed: choice.sensors,
        query,
        max_work: Some(MOST_WORK),
        ..Question::default()
    };
    Checked::try_new(plan(network, &question).ok()?, Plan::view).ok()
}

impl Prepared {
    /// The marginals end to end, and ln P(evidence).
    fn run(&self, evidence: &[(usize, usize)]) -> surmise::Result<(Vec<f64>, f64)> {
        let view = *self.plan.borrow_dependent();
        let mut memory = vec![0; view.memory_words()];
        let mut tree = JunctionTree::new(view, &mut memory)?;
        for &(variable, state) in evidence {
            tree.observe(variable as u32, state as u32)?;
        }
        tree.run(UNLIMITED)?;
        let mut probabilities = vec![0.0; self.asked.iter().map(|own| own.states.len()).sum()];
        let mut rest = &mut probabilities[..];
        for Asked { variable, states, .. } in &self.asked {
            let marginal;
            (marginal, rest) = rest.split_at_mut(states.len());
            tree.marginal(*variable, marginal)?;
        }
        Ok((probabilities, tree.log_evidence()?))
    }

    fn named<'py>(&self, py: Python<'py>, probabilities: &[f64]) -> PyResult<Bound<'py, PyDict>> {
        let (marginals, mut probabilities) = (PyDict::new(py), probabilities.iter());
        for Asked { name, states, .. } in &self.asked {
            let marginal = PyDict::new(py);
            for (state, probability) in states.iter().zip(&mut probabilities) {
                marginal.set_item(state, probability)?;
            }
            marginals.set_item(name, marginal)?;
        }
        Ok(marginals)
    }
}
