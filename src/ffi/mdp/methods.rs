//! Changing what an MDP's handle does. Each call starts its run again, in linear time.

use core::ffi::c_void;

use super::handle::{Source, surmise_mdp};
use crate::ffi::boundary::{self, items, live_mut, words};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::mdp::MdpView;

/// Starts again with policy iteration, for the discounted or the average reward. Each policy is
/// evaluated by at most `evaluation_sweeps`, or if that is 0, to the tolerance. The handle keeps
/// `extra`, which is SURMISE_MDP_EXTRA_WORDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_use_policy_iteration(
    mdp: *mut surmise_mdp,
    evaluation_sweeps: u32,
    extra: *mut surmise_word,
    extra_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        live_mut(mdp)?
            .solver_mut()?
            .use_policy_iteration(evaluation_sweeps, words(extra, extra_bytes)?)
    })
}

/// Starts again with in-place sweeps, ordered back from the states that no action leaves, for
/// the discounted reward. The handle keeps `extra`, which is SURMISE_MDP_EXTRA_WORDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_use_in_place_sweeps(
    mdp: *mut surmise_mdp,
    extra: *mut surmise_word,
    extra_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        live_mut(mdp)?.solver_mut()?.use_in_place_sweeps(words(extra, extra_bytes)?)
    })
}

/// Starts a finite horizon again, keeping every step's actions for surmise_mdp_action_at. The
/// handle keeps `extra`, which is SURMISE_MDP_SCHEDULE_WORDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_keep_schedule(
    mdp: *mut surmise_mdp,
    extra: *mut surmise_word,
    extra_bytes: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(mdp)?.solver_mut()?.keep_schedule(words(extra, extra_bytes)?) })
}

/// Starts again, to evaluate the policy that takes `actions[state]`, which is copied. A terminal
/// state's entry is ignored. Does not apply after surmise_mdp_init_total.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_follow(
    mdp: *mut surmise_mdp,
    actions: *const u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(mdp)?.solver_mut()?.follow(items(actions, count)?) })
}

/// Like surmise_mdp_follow, for `probabilities[state * actions + action]`. The handle goes on
/// reading them, so they must not move or change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_follow_randomised(
    mdp: *mut surmise_mdp,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        live_mut(mdp)?.solver_mut()?.follow_randomised(items(probabilities, count)?)
    })
}

/// Starts again from a value for each state, for the discounted or the average reward.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_warm_start(
    mdp: *mut surmise_mdp,
    values: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(mdp)?.solver_mut()?.warm_start(items(values, count)?) })
}

/// Starts again on a changed image with the same states, from the values so far and with the same
/// discount. It checks the whole image; to change one pair, surmise_mdp_replace is quicker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_replan(
    mdp: *mut surmise_mdp,
    image: *const c_void,
    image_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        let (mdp, checked) = (live_mut(mdp)?, boundary::image(image, image_bytes, 0)?);
        mdp.replan(MdpView::from_image(checked)?, Source::of(image))
    })
}
