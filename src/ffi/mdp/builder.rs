//! Defining an MDP from C.

use core::ffi::c_void;

use crate::Error;
use crate::error::OrRefuse;
use crate::ffi::boundary::{hand_over, items, live_mut, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::mdp::draft::MdpDraft;
use crate::mdp::internal::Sizes;

/// An MDP under construction.
pub struct surmise_mdp_builder {
    /// `None` once finished.
    draft: Option<MdpDraft<'static>>,
}

/// Starts an MDP with room for `pairs` available state-action pairs and `transitions`
/// transitions in all. Takes SURMISE_MDP_BUILDER_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_init(
    states: u32,
    actions: u32,
    pairs: u32,
    transitions: u32,
    discount: f32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    builder: *mut *mut surmise_mdp_builder,
) -> surmise_status {
    let [states, actions, pairs, transitions] =
        [states, actions, pairs, transitions].map(|size| size as usize);
    let make = |memory| {
        let draft = MdpDraft::new(Sizes { states, actions, pairs, transitions }, discount, memory)?;
        Ok(surmise_mdp_builder { draft: Some(draft) })
    };
    status(|| unsafe { place::<32, _>(memory, memory_bytes, builder, make) })
}

/// Makes `action` available in `state`, with its mean reward and `count` successors. Add pairs
/// in order of state, then action; a state with none is terminal. The probabilities must sum
/// to within 1e-4 of 1, and are rescaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_add(
    builder: *mut surmise_mdp_builder,
    state: u32,
    action: u32,
    reward: f32,
    next_states: *const u32,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let draft = live_mut(builder)?.draft.as_mut().or_refuse(Error::OutOfOrder)?;
        draft.add(
            (state, action),
            reward,
            (items(next_states, count)?, items(probabilities, count)?),
        )
    })
}

/// Turns the builder's memory into an image for surmise_mdp_init. Nothing more can be added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_finish(
    builder: *mut surmise_mdp_builder,
    image: *mut *const c_void,
    image_bytes: *mut usize,
) -> surmise_status {
    let finish =
        || unsafe { live_mut(builder) }?.draft.take().or_refuse(Error::OutOfOrder)?.finish();
    status(|| unsafe { hand_over(image, image_bytes, finish) })
}
