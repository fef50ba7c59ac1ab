//! A generative model made of C callbacks.

use core::ffi::c_void;

use crate::error::require;
use crate::ffi::boundary;
use crate::ffi::decision::{lend, surmise_random};
use crate::ffi::snapshot::called;
use crate::ffi::status::surmise_status;
use crate::lookahead::simulator::{NO_OBSERVATION, Outcome, Simulator};
use crate::{ALL_ACTIONS, Error, Random, Result};

/// What one step brought. The library fills in the defaults before each call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_outcome {
    /// The size of this struct.
    pub size: u32,
    /// Default: 0.
    pub reward: f32,
    /// The mask of actions allowed in the new state. Default: all.
    pub allowed: u32,
    /// Not 0 if nothing more is earned. Default: 0.
    pub terminal: u32,
    /// For hidden state: a code for all that the controller sees of this step. Once a simulator
    /// has reported one, choices below the root depend only on the actions, observations and masks
    /// before them. Default: SURMISE_NO_OBSERVATION, which then shows nothing.
    pub observation: u32,
}

/// A generative model. Start from SURMISE_SIMULATOR_INIT.
///
/// States are aligned to 8 bytes, and are copied as bytes. Draw all randomness from `random`: that
/// is how a planner gives different actions the same luck. A callback must not call its planner.
/// Any status from it but SURMISE_OK ends the run with SURMISE_CALLBACK_FAILED.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_simulator {
    /// The size of this struct.
    pub size: u32,
    /// The size of a state.
    pub state_bytes: u32,
    /// The number of actions.
    pub actions: u32,
    /// In [0, 1]. Default: 0.95.
    pub discount: f32,
    /// Passed to the callbacks.
    pub user: *mut c_void,
    /// Required. Takes an allowed action, and changes `state` into a sample of what follows.
    pub step: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            state: *mut c_void,
            action: u32,
            random: *mut surmise_random,
            outcome: *mut surmise_outcome,
        ) -> surmise_status,
    >,
    /// Estimates the return from a state where the search ends. Default: 0.
    pub leaf_value: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            state: *const c_void,
            random: *mut surmise_random,
            value: *mut f32,
        ) -> surmise_status,
    >,
    /// The rollout policy. Default: any allowed action, with equal chance.
    pub rollout_action: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            state: *const c_void,
            allowed: u32,
            random: *mut surmise_random,
            action: *mut u32,
        ) -> surmise_status,
    >,
    /// Draws the parts of a copy of the root state that the controller cannot see, once for each
    /// sample. To keep them from later choices too, report observations. Default: nothing is hidden.
    pub sample_hidden: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            root: *mut c_void,
            random: *mut surmise_random,
        ) -> surmise_status,
    >,
    /// The units of a budget that each step costs, for a simulator that is slow. Default: 1.
    pub work: usize,
}

impl Default for surmise_simulator {
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u32,
            state_bytes: 0,
            actions: 0,
            discount: 0.95,
            user: core::ptr::null_mut(),
            step: None,
            leaf_value: None,
            rollout_action: None,
            sample_hidden: None,
            work: 1,
        }
    }
}

impl surmise_simulator {
    /// A copy of the caller's simulator, which must have a `step`.
    #[inline]
    pub(in crate::ffi) unsafe fn copied(pointer: *const Self) -> Result<Self> {
        let simulator = unsafe { boundary::options(pointer) }?;
        require(simulator.step.is_some(), Error::NullPointer).map(|()| simulator)
    }

    /// The bytes of one of the caller's states.
    pub(super) unsafe fn state<'a>(&self, state: *const c_void) -> Result<&'a [u8]> {
        unsafe { boundary::items(state.cast(), self.state_bytes as usize) }
    }
}

impl Simulator for surmise_simulator {
    #[inline]
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
        // SAFETY: the library calls only simulators that came through `copied`.
        let step = unsafe { self.step.unwrap_unchecked() };
        let size = size_of::<surmise_outcome>() as u32;
        let mut outcome = surmise_outcome {
            size,
            reward: 0.0,
            allowed: ALL_ACTIONS,
            terminal: 0,
            observation: NO_OBSERVATION,
        };
        let state = state.as_mut_ptr().cast();
        called(unsafe { step(self.user, state, action, lend(random), &raw mut outcome) })?;
        Ok(match outcome.terminal {
            0 => Outcome::allowing(outcome.reward, outcome.allowed).observing(outcome.observation),
            _ => Outcome::terminal(outcome.reward),
        })
    }

    #[inline]
    fn leaf_value(&mut self, state: &[u8], random: &mut Random) -> Result<f32> {
        let Some(estimate) = self.leaf_value else { return Ok(0.0) };
        let mut value = 0.0;
        called(unsafe {
            estimate(self.user, state.as_ptr().cast(), lend(random), &raw mut value)
        })?;
        Ok(value)
    }

    fn rollout_action(
        &mut self,
        state: &[u8],
        allowed: u32,
        random: &mut Random,
    ) -> Result<Option<u32>> {
        let Some(policy) = self.rollout_action else { return Ok(None) };
        let (state, mut action) = (state.as_ptr().cast(), u32::MAX);
        called(unsafe { policy(self.user, state, allowed, lend(random), &raw mut action) })?;
        Ok(Some(action))
    }

    fn sample_hidden(&mut self, root: &mut [u8], random: &mut Random) -> Result<()> {
        let Some(sample) = self.sample_hidden else { return Ok(()) };
        called(unsafe { sample(self.user, root.as_mut_ptr().cast(), lend(random)) })
    }

    fn work(&self) -> u32 {
        u32::try_from(self.work).unwrap_or(u32::MAX)
    }
}
