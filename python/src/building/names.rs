//! The names of an MDP that is built in Python.

use pyo3::prelude::*;
use surmise_host::input::NameList;
use surmise_host::mdp::{Mdp, StateVariable};
use surmise_host::{Result, bail};

/// What errors call an MDP that has no file.
pub const MDP: &str = "the MDP";

#[derive(Clone, FromPyObject)]
pub enum States {
    /// They are named by their numbers.
    Count(usize),
    Named(Vec<String>),
    /// They are every combination of these variables' values, the last changing fastest.
    Combined(Vec<(String, Vec<String>)>),
}

/// `what` is in the plural.
pub fn distinct(what: &str, names: &[String]) -> Result<NameList> {
    let mut list = NameList::default();
    for (place, name) in names.iter().enumerate() {
        if name.trim().is_empty() {
            bail!("model", "among {what}, the name at {place} is empty");
        } else if list.insert(name) != place {
            bail!("model", "{name:?} appears twice among {what}");
        }
    }
    Ok(list)
}

/// An MDP with its names and nothing else. Of its combinations, about so many are `occurring`.
pub fn outline(states: States, actions: &[String], occurring: usize) -> Result<Mdp> {
    let mut mdp = Mdp { actions: distinct("the actions", actions)?, ..Mdp::default() };
    mdp.states = match states {
        States::Count(count) => NameList::counting(count),
        States::Named(names) => distinct("the states", &names)?,
        States::Combined(variables) => {
            for (name, values) in variables {
                distinct(&format!("the values of {name}"), &values)?;
                mdp.variables.push(StateVariable { name, values });
            }
            StateVariable::combine(&mdp.variables, occurring)?
        }
    };
    Ok(mdp)
}
