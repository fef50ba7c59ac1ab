//! An MDP from a function of named state variables, explored breadth first.

mod found;
mod variable;

use itertools::Itertools;
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use rustc_hash::FxHashMap;
use surmise_host::input::MAX_ENTRIES;
use surmise_host::mdp::Outcome;
use surmise_host::{Error, error};

use self::found::{ENDS, Found};
use self::variable::Variable;
use super::names::MDP;
use crate::failure::{Failure, Result};
use crate::model::Model;

const STATES_BETWEEN_NEWS: usize = 256;

struct Explorer<'py> {
    variables: Vec<Variable<'py>>,
    /// From each variable's name to its place.
    places: Bound<'py, PyDict>,
    spell: Bound<'py, PyAny>,
    /// The number of each state, by the places of its values.
    numbers: FxHashMap<Vec<u32>, u32>,
    max_states: usize,
    found: Found,
}

fn fault(cause: String) -> Failure {
    Error::new("model", cause).into()
}

fn items<'py>(sequence: &Bound<'py, PyAny>) -> Option<Bound<'py, PyTuple>> {
    let list = || sequence.cast::<PyList>().ok().map(PyListMethods::to_tuple);
    let array = || {
        let row = sequence.cast::<PyUntypedArray>().ok()?.call_method0("tolist").ok()?;
        row.cast::<PyList>().ok().map(PyListMethods::to_tuple)
    };
    sequence.cast::<PyTuple>().ok().cloned().or_else(list).or_else(array)
}

fn number(what: &str, value: &Bound<PyAny>) -> Result<f64> {
    value.extract().map_err(|_| fault(format!("{what} is {value:?}, which is no number")))
}

impl<'py> Explorer<'py> {
    /// The number of the state that `change` makes of `state`, which is new if that state is.
    fn visit(&mut self, mut state: Vec<u32>, change: &Bound<'py, PyAny>) -> Result<u32> {
        let names = |all: &[Variable]| all.iter().map(|variable| &variable.name).join(", ");
        if let Ok(changes) = change.cast::<PyDict>() {
            // The user's code may run while a value is hashed, and must not find this being read.
            for (name, value) in changes.iter().collect_vec() {
                let unknown = || {
                    fault(format!("{name:?} is none of the variables {}", names(&self.variables)))
                };
                let place: usize = self.places.get_item(&name)?.ok_or_else(unknown)?.extract()?;
                state[place] = self.variables[place].place(&value, &self.spell)?;
            }
        } else {
            let values = items(change).map_or_else(|| PyTuple::new(change.py(), [change]), Ok)?;
            if values.len() != state.len() {
                let names = names(&self.variables);
                return Err(fault(format!(
                    "{change:?} does not have one value for each of {names}"
                )));
            }
            for (place, value) in values.iter().enumerate() {
                state[place] = self.variables[place].place(&value, &self.spell)?;
            }
        }
        if let Some(&number) = self.numbers.get(&state) {
            return Ok(number);
        }
        if self.numbers.len() >= self.max_states {
            return Err(self.too_many_states().into());
        }
        self.found.states.extend(&state);
        let number = self.numbers.len() as u32;
        self.numbers.insert(state, number);
        Ok(number)
    }

    fn too_many_states(&self) -> Error {
        let counts =
            self.variables.iter().map(|own| format!("{} of {}", own.values.len(), own.name));
        error!(
            "limit",
            "over {} states can be reached, with these counts of values: {}; bound or round a \
             variable that has too many, or raise max_states",
            self.max_states,
            counts.format(", ")
        )
    }

    fn add_outcome(&mut self, state: &[u32], outcome: &Bound<'py, PyAny>) -> Result<()> {
        let Some(parts) = items(outcome).filter(|parts| matches!(parts.len(), 3 | 4)) else {
            return Err(fault(format!(
                "{outcome:?} is not (probability, next state, reward), with perhaps a dict of costs"
            )));
        };
        let probability = number("the probability", &parts.get_item(0)?)?;
        let (change, source) = (parts.get_item(1)?, self.found.outcomes.len());
        let reward = number("the reward", &parts.get_item(2)?)?;
        if source >= MAX_ENTRIES {
            return Err(error!("limit", "there are more than {MAX_ENTRIES} transitions").into());
        }
        // What cannot happen may lie outside the states, and what follows a ban never happens.
        let leads_nowhere = probability == 0.0 || reward == f64::NEG_INFINITY || change.is_none();
        let next = if leads_nowhere { ENDS } else { self.visit(state.to_vec(), &change)? };
        self.found.has_end |= change.is_none() && probability != 0.0;
        self.found.outcomes.push(Outcome { next, probability, reward, source });
        if parts.len() == 4 {
            let costs = parts.get_item(3)?;
            let no_dict =
                |_| fault(format!("the costs {costs:?} are not a dict of names and amounts"));
            for (name, amount) in costs.cast::<PyDict>().map_err(no_dict)?.iter().collect_vec() {
                self.found.add_cost(name.str()?.to_str()?, source, number("a cost", &amount)?);
            }
        }
        Ok(())
    }

    fn expand(
        &mut self,
        number: usize,
        function: &Bound<'py, PyAny>,
        actions: &[Action<'py>],
    ) -> Result<()> {
        let (py, width) = (function.py(), self.variables.len());
        let (state, keywords) =
            (self.found.states[number * width..][..width].to_vec(), PyDict::new(py));
        for (variable, &place) in self.variables.iter().zip(&state) {
            keywords.set_item(&variable.name, &variable.values[place as usize])?;
        }
        for (action, name) in actions {
            let mut add_all = || {
                let outcomes = function.call((action,), Some(&keywords))?;
                if outcomes.is_none() {
                    return Ok(());
                }
                let no_list = |_| fault(format!("{outcomes:?} is not a list of outcomes"));
                for outcome in outcomes.try_iter().map_err(no_list)? {
                    py.check_signals()?;
                    self.add_outcome(&state, &outcome?)?;
                }
                Ok(())
            };
            add_all().map_err(|failure| match failure {
                Failure::Ours(error) if error.kind() == "model" => {
                    fault(format!("in state {keywords}, action {name}: {}", error.cause()))
                }
                other => other,
            })?;
            self.found.pair_ends.push(self.found.outcomes.len());
        }
        Ok(())
    }
}

/// What the function is given, and its name.
type Action<'py> = (Bound<'py, PyAny>, String);

/// `starts` has the variables' names, and a tuple of their values for each start. `spell` gives a
/// value's name, and `show` is told the progress.
#[pyfunction]
pub fn mdp_from_function<'py>(
    function: &Bound<'py, PyAny>,
    starts: (Vec<Bound<'py, PyString>>, Vec<Bound<'py, PyAny>>),
    actions: Vec<Action<'py>>,
    max_states: u32,
    normalize: bool,
    spell: Bound<'py, PyAny>,
    show: &Bound<'py, PyAny>,
) -> Result<Model> {
    let (names, starts) = starts;
    let (py, width) = (function.py(), names.len());
    let places = PyDict::new(py);
    names.iter().enumerate().try_for_each(|(place, name)| places.set_item(name, place))?;
    let mut explorer = Explorer {
        variables: names.into_iter().map(Variable::new).collect(),
        places,
        spell,
        numbers: FxHashMap::default(),
        max_states: max_states as usize,
        found: Found::default(),
    };
    for start in &starts {
        explorer.visit(vec![0; width], start)?;
    }
    let mut expanded = 0;
    while expanded < explorer.numbers.len() {
        if expanded % STATES_BETWEEN_NEWS == 0 {
            show.call1((format!(
                "exploring state {expanded} of {} found",
                explorer.numbers.len()
            ),))?;
        }
        explorer.expand(expanded, function, &actions)?;
        expanded += 1;
    }

    let Explorer { variables, found, .. } = explorer;
    let variables = variables.into_iter().map(|own| (own.name.to_string(), own.order(), own.texts));
    let (variables, actions) = (variables.collect_vec(), actions.into_iter().map(|own| own.1));
    let actions = actions.collect_vec();
    Ok(Model::built(py.detach(|| found.into_mdp(&variables, &actions, normalize))?, MDP))
}
