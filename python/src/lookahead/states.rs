//! The Python values behind the core's states.
//!
//! The core's state is a value's [`Key`]. The core has a place for each level of its search, and
//! copies a state only to step from it at once. So the last value that was written in each place is
//! all that it can ask for, and memory is linear in the depth here too.

use pyo3::prelude::*;
use surmise_host::error;

use super::key::Key;
use crate::failure::Result;

pub const STATE_BYTES: usize = size_of::<u64>();

#[derive(Clone)]
pub struct State<'py> {
    /// If it is mutable, no callback has a reference to it.
    pub value: Bound<'py, PyAny>,
    key: Key,
}

pub struct States<'py> {
    /// Each with the address of its place.
    kept: Vec<(usize, State<'py>)>,
    deepcopy: Bound<'py, PyAny>,
}

impl<'py> States<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        Ok(Self { kept: Vec::new(), deepcopy: py.import("copy")?.getattr("deepcopy")? })
    }

    /// The state's value for a callback, which may change it in place.
    pub fn lend(&self, state: &State<'py>) -> PyResult<Bound<'py, PyAny>> {
        match state.key.is_mutable {
            true => self.deepcopy.call1((&state.value,)),
            false => Ok(state.value.clone()),
        }
    }

    /// Writes a value in one of the core's places. It is copied, since a simulator may return the
    /// same list or array each time.
    pub fn write(&mut self, place: &mut [u8], value: Bound<'py, PyAny>) -> Result<State<'py>> {
        let mut state = State { key: Key::of(&value)?, value };
        state.value = self.lend(&state)?;
        place.copy_from_slice(&state.key.bits.to_le_bytes());
        let address = place.as_ptr().addr();
        match self.kept.iter_mut().find(|kept| kept.0 == address) {
            Some(kept) => kept.1 = state.clone(),
            None => self.kept.push((address, state.clone())),
        }
        Ok(state)
    }

    pub fn read(&self, place: &[u8]) -> Result<State<'py>> {
        let found = self.kept.iter().find(|kept| kept.1.key.bits.to_le_bytes() == place);
        Ok(found.ok_or_else(|| error!("model", "the planner has lost a state"))?.1.clone())
    }
}
