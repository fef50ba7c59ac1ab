//! Beliefs, and acting on them.

use core::ffi::c_void;

use crate::Error;
use crate::error::{At, require};
use crate::ffi::boundary::{
    self, Record, answer, exclusive, items, items_mut, live, live_mut, optional, place,
};
use crate::ffi::decision::{decide, surmise_decision, surmise_random};
use crate::ffi::lookahead::simulator::{surmise_outcome, surmise_simulator};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::lookahead::Simulator;
use crate::number::kernels;
use crate::pomdp::internal::HANDLE_WORDS;
use crate::pomdp::{Belief, PomdpView};

/// A distribution over the states of a POMDP, with the alpha vectors that choose its actions.
pub struct surmise_belief(Belief<'static>);

/// Settings for surmise_belief_init and surmise_controller_init. Start from
/// SURMISE_POMDP_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_pomdp_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

impl Default for surmise_pomdp_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0 }
    }
}

/// Opens a POMDP image, with the model's start belief. Takes NAME_MEMORY_WORDS or
/// SURMISE_BELIEF_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_pomdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    belief: *mut *mut surmise_belief,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, belief, |memory| {
            Belief::new(PomdpView::from_image(image)?, memory).map(surmise_belief)
        })
    })
}

/// Goes back to the start belief.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_reset(belief: *mut surmise_belief) -> surmise_status {
    status(|| unsafe { live_mut(belief) }.map(|belief| belief.0.reset()))
}

/// Replaces the belief, with a probability for each state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_set(
    belief: *mut surmise_belief,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(belief)?.0.set(items(probabilities, count)?) })
}

/// Takes in an action and what was observed after it, in time linear in that action's transitions.
/// `probability` gets the observation's, and may be null. SURMISE_IMPOSSIBLE_EVIDENCE leaves the
/// belief as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_update(
    belief: *mut surmise_belief,
    action: u32,
    observation: u32,
    probability: *mut f32,
) -> surmise_status {
    status(|| unsafe {
        let mut unwanted = 0.0;
        let probability = optional(probability, &mut unwanted)?;
        *probability = live_mut(belief)?.0.update(action, observation)?;
        Ok(())
    })
}

/// Takes in an action after which nothing was observed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_predict(
    belief: *mut surmise_belief,
    action: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(belief) }?.0.predict(action))
}

/// Copies out the probability of each state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_probabilities(
    belief: *const surmise_belief,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let probabilities = live(belief)?.0.probabilities();
        require(count >= probabilities.len(), Error::TooLittleMemory)?;
        kernels::copy(items_mut(out, count)?, probabilities);
        Ok(())
    })
}

/// The probability of one state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_probability(
    belief: *const surmise_belief,
    state: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(belief, out, |belief| belief.0.probabilities().at(state as usize).copied()) }
}

/// The mean reward of taking `action` now. A model's costs are negative rewards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_expected_reward(
    belief: *const surmise_belief,
    action: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(belief, out, |belief| belief.0.expected_reward(action)) }
}

/// The allowed action of the best alpha vector, with that vector's value. Gives SURMISE_NO_ACTION
/// if no vector's action is allowed; an image from `compile --method qmdp` has one for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_act(
    belief: *const surmise_belief,
    allowed: u32,
    decision: *mut surmise_decision,
) -> surmise_status {
    unsafe { decide(decision, || live(belief)?.0.decide(allowed)) }
}

/// Fills in a simulator for surmise_lookahead_init or surmise_uct_init. Its states are arrays from
/// surmise_belief_probabilities, and the alpha vectors value its leaves. It works in the handle's
/// scratch, and leaves the belief alone. Start from SURMISE_SIMULATOR_INIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_belief_simulator(
    belief: *mut surmise_belief,
    simulator: *mut surmise_simulator,
) -> surmise_status {
    status(|| unsafe {
        let handle = &live(belief)?.0;
        let model = handle.model();
        Record::new(simulator)?.write(surmise_simulator {
            state_bytes: model.states() * size_of::<f32>() as u32,
            actions: model.actions(),
            discount: model.discount(),
            user: belief.cast(),
            step: Some(step),
            leaf_value: Some(leaf_value),
            work: handle.work() as usize,
            ..surmise_simulator::default()
        });
        Ok(())
    })
}

unsafe extern "C" fn step(
    user: *mut c_void,
    state: *mut c_void,
    action: u32,
    random: *mut surmise_random,
    outcome: *mut surmise_outcome,
) -> surmise_status {
    status(|| unsafe {
        let belief = &mut live_mut(user.cast::<surmise_belief>())?.0;
        let state = items_mut(state.cast(), size_of_val(belief.probabilities()))?;
        exclusive(outcome)?.reward = belief.step(state, action, &mut exclusive(random)?.0)?.reward;
        Ok(())
    })
}

unsafe extern "C" fn leaf_value(
    user: *mut c_void,
    state: *const c_void,
    random: *mut surmise_random,
    value: *mut f32,
) -> surmise_status {
    status(|| unsafe {
        let belief = &mut live_mut(user.cast::<surmise_belief>())?.0;
        let state = items(state.cast(), size_of_val(belief.probabilities()))?;
        *exclusive(value)? = belief.leaf_value(state, &mut exclusive(random)?.0)?;
        Ok(())
    })
}
