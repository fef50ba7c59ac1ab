//! A state variable whose values are Python's objects, met one by one.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use surmise_host::error;
use surmise_host::input::{NameList, identity};
use surmise_host::mdp::StateVariable;

use crate::failure::Result;

pub struct Variable<'py> {
    pub name: Bound<'py, PyString>,
    /// In the order in which they were met.
    pub values: Vec<Bound<'py, PyAny>>,
    pub texts: NameList,
    /// From each value to its place in those.
    places: Bound<'py, PyDict>,
}

impl<'py> Variable<'py> {
    pub fn new(name: Bound<'py, PyString>) -> Self {
        let places = PyDict::new(name.py());
        Self { name, values: Vec::new(), texts: NameList::default(), places }
    }

    /// A value's place, which is new if the value is. `spell` gives a value's name.
    pub fn place(&mut self, value: &Bound<'py, PyAny>, spell: &Bound<'py, PyAny>) -> Result<u32> {
        let name = &self.name;
        let unusable = || error!("model", "{name} cannot be {value:?}; give a number or a word");
        if let Some(place) = self.places.get_item(value).map_err(|_| unusable())? {
            return Ok(place.extract()?);
        }
        if value.is_none() || value.extract().is_ok_and(f64::is_nan) {
            return Err(unusable().into());
        }
        let place = self.texts.insert(&identity(spell.call1((value,))?.extract()?));
        if let Some(other) = self.values.get(place) {
            return Err(error!(
                "model",
                "{name} is both {other:?} and {value:?}, which look alike"
            )
            .into());
        }
        self.places.set_item(value, place)?;
        self.values.push(value.clone());
        Ok(place as u32)
    }

    /// The places in the order of a table's values: numbers first and rising, then words as they
    /// were met.
    pub fn order(&self) -> Vec<usize> {
        let on = StateVariable::word_for_on(&self.texts);
        let rank = |(value, text): (&Bound<PyAny>, &String)| match on {
            Some(on) => f64::from(text.eq_ignore_ascii_case(on)),
            None => value.extract().ok().or_else(|| text.parse().ok()).unwrap_or(f64::INFINITY),
        };
        let ranks: Vec<_> = self.values.iter().zip(self.texts.iter()).map(rank).collect();
        let mut order: Vec<_> = (0..ranks.len()).collect();
        order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
        order
    }
}
