//! Solving an MDP in integers, and reading any policy's numbers with no float.

use core::ffi::c_void;

use super::handle::{IntegerCalls, Plan, Source, surmise_mdp};
use crate::Error;
use crate::ffi::boundary::{self, answer, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::image::Kind;
use crate::mdp::internal::HANDLE_WORDS;
use crate::mdp::{IntegerMdp, IntegerSolver, Policy};

/// Settings for surmise_mdp_init_integer. Start from SURMISE_MDP_INTEGER_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_mdp_integer_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// Below 65,536, which is 1. If the values then outgrow the image's unit, the run gives
    /// SURMISE_TOO_LARGE. Default: negative, the image's.
    pub discount_q16: i32,
    /// Stop once the error bound is this small. Default: 0, as small as rounding allows.
    pub tolerance_q16: u32,
}

impl Default for surmise_mdp_integer_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0, discount_q16: -1, tolerance_q16: 0 }
    }
}

/// Like surmise_mdp_init, for an image from `compile --integer`, or any from `--policy-only`. Then
/// call surmise_mdp_run, surmise_mdp_action, surmise_mdp_action_at and those that end in `_q16`,
/// none of which links a float helper. On a model in integers, the others are SURMISE_WRONG_KIND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_init_integer(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_mdp_integer_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mdp: *mut *mut surmise_mdp,
) -> surmise_status {
    status(|| unsafe {
        let surmise_mdp_integer_options { interface_id, discount_q16, tolerance_q16, .. } =
            boundary::options(options)?;
        let checked = boundary::image(image, image_bytes, interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, mdp, |memory| {
            let plan = if checked.is(Kind::Policy) {
                Plan::Solved(Policy::from_image(checked)?)
            } else {
                let mut model = IntegerMdp::from_image(checked)?;
                if let Ok(discount_q16) = discount_q16.try_into() {
                    model = model.with_discount_q16(discount_q16)?;
                }
                let calls = IntegerCalls { run: IntegerSolver::run, action: IntegerSolver::action };
                Plan::Integer(IntegerSolver::new(model, tolerance_q16, memory)?, calls)
            };
            Ok(surmise_mdp::new(plan, Source::of(image)))
        })
    })
}

/// As surmise_mdp_value, where 65,536 is 1, for a model in integers or a solved policy. A trap is
/// worth INT64_MIN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_value_q16(
    mdp: *const surmise_mdp,
    state: u32,
    out: *mut i64,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solved(policy) => policy.value_q16(state),
            _ => mdp.integer_solver()?.value_q16(state),
        })
    }
}

/// As surmise_mdp_error_bound, for the answers in which 65,536 is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_error_bound_q16(
    mdp: *const surmise_mdp,
    out: *mut i64,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solved(policy) => policy.error_bound_q16(),
            _ => mdp.integer_solver()?.error_bound_q16(),
        })
    }
}

/// As surmise_mdp_action_value, where 65,536 is 1, for a model in integers. A penalty that was too
/// large to store gives SURMISE_TOO_LARGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_action_value_q16(
    mdp: *const surmise_mdp,
    state: u32,
    action: u32,
    out: *mut i64,
) -> surmise_status {
    unsafe { answer(mdp, out, |mdp| mdp.integer_solver()?.action_value_q16(state, action)) }
}

/// The average reward a step, where 65,536 is 1, after `compile --average --policy-only`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_gain_q16(
    mdp: *const surmise_mdp,
    out: *mut i64,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solved(policy) => policy.gain_q16(),
            _ => mdp.integer_solver().and(Err(Error::Unsupported)),
        })
    }
}
