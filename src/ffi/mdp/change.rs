//! Changing a pair of an MDP whose image is in RAM.

use core::ffi::c_void;

use super::handle::{Source, surmise_mdp};
use crate::error::require;
use crate::ffi::boundary::{image_length, image_words, items, items_mut, live_mut};
use crate::ffi::status::{status, surmise_status};
use crate::mdp::change::Change;
use crate::{Error, Image, Result};

type NewRow = Option<(&'static [u32], &'static [f32])>;

unsafe fn change_image(
    (image, image_bytes): (*mut c_void, usize),
    pair: (u32, u32),
    reward: f32,
    row: NewRow,
) -> Result<Change<'static>> {
    let change = Change::checked(unsafe { image_words(image, image_bytes) }?, pair, reward, row)?;
    change.apply(unsafe { items_mut(image.cast(), image_length(image_bytes)) }?)?;
    Ok(change)
}

unsafe fn change_and_replan(
    mdp: *mut surmise_mdp,
    (image, image_bytes): (*mut c_void, usize),
    pair: (u32, u32),
    reward: f32,
    row: NewRow,
) -> Result<()> {
    let words = || unsafe { image_words(image, image_bytes) };
    let source = || Image::unverified(words()?).map(|_| unsafe { Source::of(image) });
    let mdp = unsafe { live_mut(mdp) }?;
    let findings = mdp.solver()?.model().findings;
    require(mdp.reads(source()?), Error::WrongModel)?;
    require(mdp.solver()?.optimises(), Error::Unsupported)?;
    let change = unsafe { change_image((image, image_bytes), pair, reward, row) }?;
    mdp.replan(change.view_after(words()?, findings)?, source()?)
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
        change_and_replan(mdp, (image, image_bytes), (state, action), reward, None)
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
        let row = Some((items(next_states, count)?, items(probabilities, count)?));
        change_and_replan(mdp, (image, image_bytes), (state, action), reward, row)
    })
}

/// Like surmise_mdp_replace, with no handle. The rest of the image is not read: if it was damaged,
/// it stays so. A handle on the image then gives SURMISE_OUT_OF_ORDER, until surmise_mdp_replan.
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
        let row = Some((items(next_states, count)?, items(probabilities, count)?));
        change_image((image, image_bytes), (state, action), reward, row).map(drop)
    })
}
