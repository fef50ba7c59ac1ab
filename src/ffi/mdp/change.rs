//! Changing a pair of an MDP whose image is in RAM.

use core::ffi::c_void;

use super::solver::surmise_mdp;
use crate::Result;
use crate::ffi::boundary::{image_length, image_words, items, items_mut, live_mut};
use crate::ffi::status::{status, surmise_status};
use crate::mdp::change::{Change, change_pair, parts};

unsafe fn change_image(
    (image, image_bytes): (*mut c_void, usize),
    (state, action): (u32, u32),
    new: Change,
) -> Result<()> {
    let words = unsafe { items_mut(image.cast(), image_length(image_bytes)) }?;
    change_pair(words, state, action, new)
}

unsafe fn change_and_replan(
    mdp: *mut surmise_mdp,
    (image, image_bytes): (*mut c_void, usize),
    pair: (u32, u32),
    new: Change,
) -> Result<()> {
    let solver = unsafe { live_mut(mdp) }?.solver_mut()?;
    let old = solver.model();
    let renewed = || old.renewed(parts(unsafe { image_words(image, image_bytes) }?)?, new.0);
    solver.accepts(&renewed()?)?;
    unsafe { change_image((image, image_bytes), pair, new) }?;
    solver.replan(renewed()?)
}

/// Changes one pair's mean reward in the handle's own image, which must be in RAM, and starts the
/// run again from the values so far. The time does not depend on the model's size. Gives
/// SURMISE_WRONG_MODEL for any other image. Other handles on the image need surmise_mdp_replan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_set_reward(
    mdp: *mut surmise_mdp,
    image: *mut c_void,
    image_bytes: usize,
    state: u32,
    action: u32,
    reward: f32,
) -> surmise_status {
    status(|| unsafe {
        change_and_replan(mdp, (image, image_bytes), (state, action), (reward, None))
    })
}

/// Like surmise_mdp_set_reward, and also gives the pair at most as many successors as it had at
/// first. The time is linear in those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_replace(
    mdp: *mut surmise_mdp,
    image: *mut c_void,
    image_bytes: usize,
    state: u32,
    action: u32,
    reward: f32,
    next_states: *const u32,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let new = (reward, Some((items(next_states, count)?, items(probabilities, count)?)));
        change_and_replan(mdp, (image, image_bytes), (state, action), new)
    })
}

/// Like surmise_mdp_replace, with no handle. The rest of the image is not read: if it was damaged,
/// it stays so. A handle on the image must be given surmise_mdp_replan before it is used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_image_replace(
    image: *mut c_void,
    image_bytes: usize,
    state: u32,
    action: u32,
    reward: f32,
    next_states: *const u32,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let new = (reward, Some((items(next_states, count)?, items(probabilities, count)?)));
        change_image((image, image_bytes), (state, action), new)
    })
}
