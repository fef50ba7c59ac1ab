//! A generative model made of Python's callbacks.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyTuple};
use surmise::ALL_ACTIONS;
use surmise::lookahead::Outcome;
use surmise_host::error;

use super::key::Key;
use super::random::Random;
use super::states::{STATE_BYTES, State, States};
use crate::failure::{Failure, Result};

/// The last bit of a mask, which also stands for all the actions after it.
const SHARED_BIT: u32 = u32::BITS - 1;
const CALLS_BETWEEN_NEWS: u64 = 1024;

/// `surmise._lookahead.Simulator`.
#[derive(FromPyObject)]
pub struct Callbacks<'py> {
    step: Bound<'py, PyAny>,
    pub actions: Bound<'py, PyTuple>,
    /// Each action's number.
    numbers: Bound<'py, PyDict>,
    allowed: Option<Bound<'py, PyAny>>,
    leaf_value: Option<Bound<'py, PyAny>>,
    rollout_action: Option<Bound<'py, PyAny>>,
    sample_hidden: Option<Bound<'py, PyAny>>,
}

/// The callbacks, for the length of one decision.
pub struct Simulator<'py> {
    pub callbacks: Callbacks<'py>,
    states: States<'py>,
    random: Bound<'py, Random>,
    /// The core's errors carry nothing, so the cause of its `CallbackFailed` waits here.
    pub failure: Option<Failure>,
    /// Is told the progress.
    show: Bound<'py, PyAny>,
    /// Of `step`.
    pub calls: u64,
}

fn refuse<T>(cause: String) -> Result<T> {
    Err(error!("model", "{cause}").into())
}

fn finite(number: &Bound<PyAny>, place: impl FnOnce() -> String) -> Result<f32> {
    match number.extract::<f32>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => refuse(format!("{} is {number:?}, not a finite 32-bit number", place())),
    }
}

/// The core's code for an observation. Small whole numbers are themselves, as in C.
fn code(observation: &Bound<PyAny>) -> Result<u32> {
    Ok((Key::of(observation)?.bits % u64::from(u32::MAX)) as u32)
}

impl<'py> Simulator<'py> {
    pub fn new(callbacks: Callbacks<'py>, show: Bound<'py, PyAny>) -> PyResult<Self> {
        let py = callbacks.step.py();
        let random = Bound::new(py, Random(surmise::Random::new(0)))?;
        Ok(Self { callbacks, states: States::new(py)?, random, failure: None, show, calls: 0 })
    }

    /// Writes the state to decide in, and gives its mask. `root` must outlive the search.
    pub fn start(&mut self, root: &mut [u8; STATE_BYTES], state: Bound<'py, PyAny>) -> Result<u32> {
        let state = self.states.write(root, state)?;
        self.mask(&state)
    }

    /// The number of an action that `source` gave for a state, and that a mask must allow.
    pub fn number(
        &self,
        action: &Bound<PyAny>,
        allowed: u32,
        (source, state): (&str, &Bound<PyAny>),
    ) -> Result<u32> {
        let number = self.callbacks.numbers.get_item(action).ok().flatten();
        let fault = match number.map(|number| number.extract::<u32>()).transpose()? {
            Some(number) if allowed >> number.min(SHARED_BIT) & 1 != 0 => return Ok(number),
            Some(_) => "is not allowed there",
            None => "is not one of the actions",
        };
        refuse(format!("{source} gave {action:?} in the state {state:?}, which {fault}"))
    }

    fn mask(&self, state: &State<'py>) -> Result<u32> {
        let Some(allowed) = &self.callbacks.allowed else { return Ok(ALL_ACTIONS) };
        let (listed, state) = (allowed.call1((self.states.lend(state)?,))?, &state.value);
        let Ok(actions) = listed.try_iter() else {
            return refuse(format!("allowed gave {listed:?} in the state {state:?}, not a list"));
        };
        let mut is_allowed = vec![false; self.callbacks.actions.len()];
        for action in actions {
            let action = action?;
            action.py().check_signals()?;
            // Python takes False and True for 0 and 1, which would misread a list of flags.
            let is_flag = |value: &Bound<PyAny>| value.extract::<bool>().is_ok();
            let number = self.number(&action, ALL_ACTIONS, ("allowed", state))? as usize;
            if is_flag(&action) && !is_flag(&self.callbacks.actions.get_item(number)?) {
                return refuse(format!("allowed must list the actions, not flags: {listed:?}"));
            }
            is_allowed[number] = true;
        }
        let last = is_allowed.get(SHARED_BIT as usize..).unwrap_or_default();
        if last.contains(&true) && last.contains(&false) {
            return refuse(format!(
                "in the state {state:?}, the actions after the first {SHARED_BIT} must be allowed \
                 all together or not at all, since they share one bit of the device's mask"
            ));
        }
        match (0..=SHARED_BIT).zip(is_allowed).map(|(bit, is_set)| u32::from(is_set) << bit).sum() {
            0 => refuse(format!("no action is allowed in the state {state:?}, and it is not done")),
            mask => Ok(mask),
        }
    }

    /// Calls back with a state, perhaps an action, and the core's generator.
    fn call(
        &self,
        callback: &Bound<'py, PyAny>,
        (state, action): (&State<'py>, Option<&Bound<'py, PyAny>>),
        random: &mut surmise::Random,
    ) -> PyResult<Bound<'py, PyAny>> {
        callback.py().check_signals()?;
        let state = self.states.lend(state)?;
        self.random.try_borrow_mut()?.0 = random.clone();
        let result = match action {
            Some(action) => callback.call1((state, action, &self.random)),
            None => callback.call1((state, &self.random)),
        }?;
        *random = self.random.try_borrow()?.0.clone();
        Ok(result)
    }

    fn outcome(
        &mut self,
        place: &mut [u8],
        action: u32,
        random: &mut surmise::Random,
    ) -> Result<Outcome> {
        let (state, action) =
            (self.states.read(place)?, self.callbacks.actions.get_item(action as usize)?);
        self.calls += 1;
        if self.calls.is_multiple_of(CALLS_BETWEEN_NEWS) {
            self.show.call1((format!("{} calls of the simulator", self.calls),))?;
        }
        let result = self.call(&self.callbacks.step, (&state, Some(&action)), random)?;
        let of_step = || format!("for the action {action:?} in the state {:?}", state.value);
        let Some(parts) = result.cast::<PyTuple>().ok().filter(|own| (2..=4).contains(&own.len()))
        else {
            return refuse(format!(
                "step gave {result:?} {}, where it must give (next_state, reward), and may add \
                 done and then an observation",
                of_step()
            ));
        };
        let reward = finite(&parts.get_item(1)?, || format!("the reward {}", of_step()))?;
        let optional = |index| (index < parts.len()).then(|| parts.get_item(index)).transpose();
        let done = optional(2)?.unwrap_or_else(|| PyBool::new(parts.py(), false).as_any().clone());
        let is_done = match done.extract::<bool>().map(u8::from).or_else(|_| done.extract()) {
            Ok(number @ (0 | 1)) => number == 1,
            _ => return refuse(format!("done is {done:?} {}, not True or False", of_step())),
        };
        if is_done {
            return Ok(Outcome::terminal(reward));
        }
        let next = self.states.write(place, parts.get_item(0)?)?;
        let outcome = Outcome::allowing(reward, self.mask(&next)?);
        Ok(match optional(3)?.filter(|observation| !observation.is_none()) {
            Some(observation) => outcome.observing(code(&observation)?),
            None => outcome,
        })
    }

    fn for_core<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> surmise::Result<T> {
        work(self).map_err(|failure| {
            self.failure = Some(failure);
            surmise::Error::CallbackFailed
        })
    }
}

impl surmise::lookahead::Simulator for Simulator<'_> {
    fn step(
        &mut self,
        place: &mut [u8],
        action: u32,
        random: &mut surmise::Random,
    ) -> surmise::Result<Outcome> {
        self.for_core(|this| this.outcome(place, action, random))
    }

    fn leaf_value(&mut self, place: &[u8], random: &mut surmise::Random) -> surmise::Result<f32> {
        self.for_core(|this| {
            let Some(estimate) = &this.callbacks.leaf_value else { return Ok(0.0) };
            let state = this.states.read(place)?;
            let value = this.call(estimate, (&state, None), random)?;
            finite(&value, || format!("the leaf value of the state {:?}", state.value))
        })
    }

    fn rollout_action(
        &mut self,
        place: &[u8],
        allowed: u32,
        random: &mut surmise::Random,
    ) -> surmise::Result<Option<u32>> {
        self.for_core(|this| {
            let Some(policy) = &this.callbacks.rollout_action else { return Ok(None) };
            let state = this.states.read(place)?;
            let action = this.call(policy, (&state, None), random)?;
            this.number(&action, allowed, ("rollout_action", &state.value)).map(Some)
        })
    }

    fn sample_hidden(
        &mut self,
        place: &mut [u8],
        random: &mut surmise::Random,
    ) -> surmise::Result<()> {
        self.for_core(|this| {
            let Some(sample) = &this.callbacks.sample_hidden else { return Ok(()) };
            let whole = this.call(sample, (&this.states.read(place)?, None), random)?;
            if whole.is_none() {
                return refuse("sample_hidden gave None, where it must give the state".into());
            }
            this.states.write(place, whole).map(drop)
        })
    }
}
