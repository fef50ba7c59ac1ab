//! Solving an MDP, and look-up in a solved policy.

use core::ffi::c_void;

use super::handle::{Plan, Source, surmise_mdp};
use crate::error::require;
use crate::ffi::boundary::{self, answer, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::image::Kind;
use crate::mdp::internal::HANDLE_WORDS;
use crate::mdp::{MdpView, Policy, Solver};
use crate::{Error, Progress, Result, Word};

/// Settings for surmise_mdp_init. Start from SURMISE_MDP_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_mdp_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// In [0, 1]. Default: negative, the image's.
    pub discount: f32,
    /// Stop once the error bound is this small. Default: 0, as small as rounding allows.
    pub tolerance: f32,
}

impl Default for surmise_mdp_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0, discount: -1.0, tolerance: 0.0 }
    }
}

type Memory = &'static mut [Word];

/// What every `init` does. A solved policy is looked up, whichever criterion it was solved for.
unsafe fn open(
    (image, image_bytes): (*const c_void, usize),
    options: *const surmise_mdp_options,
    (memory, memory_bytes): (*mut surmise_word, usize),
    mdp: *mut *mut surmise_mdp,
    start: impl Fn(MdpView<'static>, Memory) -> Result<Solver<'static>>,
) -> surmise_status {
    status(|| unsafe {
        let surmise_mdp_options { interface_id, discount, tolerance, .. } =
            boundary::options(options)?;
        let checked = boundary::image(image, image_bytes, interface_id)?;
        require(tolerance >= 0.0, Error::BadArgument)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, mdp, |memory| {
            let plan = if checked.is(Kind::Policy) {
                Plan::Solved(Policy::from_image(checked)?)
            } else {
                let model = MdpView::from_image(checked)?;
                let model = if discount < 0.0 { model } else { model.with_discount(discount)? };
                Plan::Solving(start(model, memory)?.with_tolerance(tolerance))
            };
            Ok(surmise_mdp::new(plan, Source::of(image)))
        })
    })
}

/// The rarer criteria share one copy of [`open`].
#[inline(never)]
unsafe fn open_shared(
    image: (*const c_void, usize),
    options: *const surmise_mdp_options,
    memory: (*mut surmise_word, usize),
    mdp: *mut *mut surmise_mdp,
    start: fn(MdpView<'static>, u32, Memory) -> Result<Solver<'static>>,
    steps: u32,
) -> surmise_status {
    unsafe { open(image, options, memory, mdp, |model, memory| start(model, steps, memory)) }
}

/// Opens an MDP image, to maximise the discounted reward by value iteration, or one from
/// `compile --policy-only` for look-up. The discount must be below 1; for 1, see
/// surmise_mdp_init_total. Takes NAME_MEMORY_WORDS or SURMISE_MDP_MEMORY_WORDS of memory, and
/// linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_mdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mdp: *mut *mut surmise_mdp,
) -> surmise_status {
    unsafe { open((image, image_bytes), options, (memory, memory_bytes), mdp, Solver::new) }
}

/// Like surmise_mdp_init, for the undiscounted total until a terminal state, or one that can earn
/// 0 for ever. A trap, from which no policy is sure to reach one, is worth minus infinity. The run
/// gives SURMISE_UNBOUNDED if a cycle pays, or if every state that can be left is a trap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_init_total(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_mdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mdp: *mut *mut surmise_mdp,
) -> surmise_status {
    let start = |model, _, memory| Solver::total(model, memory);
    unsafe { open_shared((image, image_bytes), options, (memory, memory_bytes), mdp, start, 0) }
}

/// Like surmise_mdp_init, for the average reward a step. The run gives SURMISE_MULTICHAIN if the
/// best average differs between states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_init_average(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_mdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mdp: *mut *mut surmise_mdp,
) -> surmise_status {
    let start = |model, _, memory| Solver::average(model, memory);
    unsafe { open_shared((image, image_bytes), options, (memory, memory_bytes), mdp, start, 0) }
}

/// Like surmise_mdp_init, for the sum of the next `steps` rewards. The discount may be 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_init_horizon(
    image: *const c_void,
    image_bytes: usize,
    steps: u32,
    options: *const surmise_mdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mdp: *mut *mut surmise_mdp,
) -> surmise_status {
    let memory = (memory, memory_bytes);
    unsafe { open_shared((image, image_bytes), options, memory, mdp, Solver::horizon, steps) }
}

/// Sweeps until the tolerance is met or the budget is spent. SURMISE_NOT_CONVERGED means that
/// the bound stays above the tolerance, or a total's above a thousandth of the largest value; the
/// values and their bound still hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_run(mdp: *mut surmise_mdp, budget: u32) -> surmise_status {
    progress(|| match unsafe { live_mut(mdp) }?.plan_mut()? {
        Plan::Solving(solver) => solver.run(budget),
        Plan::Solved(_) => Ok(Progress::Done),
        Plan::Integer(solver, calls) => (calls.run)(solver, budget),
    })
}

/// The value of a state, to within the error bound. Discounted values are ready after the first
/// sweep, and improve. For the average reward, only their differences mean anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_value(
    mdp: *const surmise_mdp,
    state: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solving(solver) => solver.value(state),
            Plan::Solved(policy) => policy.value(state),
            Plan::Integer(..) => Err(Error::WrongKind),
        })
    }
}

/// The best action in a state, or SURMISE_NO_ACTION if the state is terminal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_action(
    mdp: *const surmise_mdp,
    state: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solving(solver) => solver.action(state),
            Plan::Solved(policy) => policy.action(state),
            Plan::Integer(solver, calls) => (calls.action)(solver, state),
        })
    }
}

/// No value is further than this from the truth, rounding included, nor, once the run has ended,
/// from what the policy earns. For the average reward, it bounds the gain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_error_bound(
    mdp: *const surmise_mdp,
    out: *mut f32,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solving(solver) => solver.error_bound(),
            Plan::Solved(policy) => Ok(policy.error_bound()),
            Plan::Integer(..) => Err(Error::WrongKind),
        })
    }
}

/// The value of taking `action` once and then following the policy, or SURMISE_NO_ACTION if
/// it is not available.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_action_value(
    mdp: *const surmise_mdp,
    state: u32,
    action: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(mdp, out, |mdp| mdp.solver()?.action_value(state, action)) }
}

/// The average reward a step, after surmise_mdp_init_average or `compile --average --policy-only`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_gain(
    mdp: *const surmise_mdp,
    out: *mut f32,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solving(solver) => solver.gain(),
            Plan::Solved(policy) => policy.gain(),
            Plan::Integer(..) => Err(Error::WrongKind),
        })
    }
}

/// The best action when so many steps are left, after surmise_mdp_keep_schedule or
/// `compile --horizon H --policy-only`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_action_at(
    mdp: *const surmise_mdp,
    steps_left: u32,
    state: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe {
        answer(mdp, out, |mdp| match mdp.plan()? {
            Plan::Solving(solver) => solver.action_at(steps_left, state),
            Plan::Solved(policy) => policy.action_at(steps_left, state),
            Plan::Integer(..) => Err(Error::OutsidePlan),
        })
    }
}

/// After SURMISE_UNBOUNDED, a state on a cycle that pays, or one that never reaches an end. After
/// SURMISE_MULTICHAIN, one whose average is higher than another's. Otherwise SURMISE_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_state_at_fault(
    mdp: *const surmise_mdp,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(mdp, out, |mdp| mdp.solver()?.state_at_fault()) }
}
