//! A state variable whose values are Python's objects, met one by one.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rustc_hash::FxHashMap;
use surmise_host::error;
use surmise_host::input::{NameList, identity};
use surmise_host::mdp::StateVariable;

use crate::failure::Result;

/// Numbers that differ only in so many last bits, one part in 10¹², are one that rounding has split.
const ROUNDING_BITS: u32 = 12;

pub struct Variable<'py> {
    pub name: Bound<'py, PyString>,
    /// In the order in which they were met.
    pub values: Vec<Bound<'py, PyAny>>,
    pub texts: NameList,
    /// From each value to its place in those.
    places: Bound<'py, PyDict>,
    /// From a number's leading bits to the first number that had them.
    nearby: FxHashMap<u64, f64>,
}

impl<'py> Variable<'py> {
    pub fn new(name: Bound<'py, PyString>) -> Self {
        let places = PyDict::new(name.py());
        let nearby = FxHashMap::default();
        Self { name, values: Vec::new(), texts: NameList::default(), places, nearby }
    }

    /// Adding 0.1 and taking it away again would give one level of the plant several states.
    fn refuse_drift(&mut self, number: f64) -> Result<()> {
        let leading = number.to_bits().wrapping_add(1 << (ROUNDING_BITS - 1)) >> ROUNDING_BITS;
        let (name, other) = (&self.name, *self.nearby.entry(leading).or_insert(number));
        let are_whole = other.fract() == 0.0 && number.fract() == 0.0;
        if other.to_bits() == number.to_bits() || are_whole {
            return Ok(());
        }
        let cause = format!("{name} is both {other} and {number}, which differ only by rounding");
        Err(error!("model", "{cause}; round it, or count it in whole steps").into())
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
        value.extract().map_or(Ok(()), |number| self.refuse_drift(number))?;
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
