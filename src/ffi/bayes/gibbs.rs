//! Gibbs sampling.

use core::ffi::c_void;

use super::checked_network;
use crate::bayes::NetworkView;
use crate::bayes::gibbs::{Gibbs, HANDLE_WORDS};
use crate::error::OrRefuse;
use crate::ffi::boundary::{self, Record, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::{Error, Result};

/// A network being sampled.
pub struct surmise_gibbs {
    sampler: Gibbs<'static>,
}

/// Settings for surmise_gibbs_init. Start from SURMISE_GIBBS_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_gibbs_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
    /// The sweeps of each of the four chains; fewer than 100 count as 100. Default: 2000.
    pub sweeps: u32,
    /// Every run starts from this seed. Default: 1.
    pub seed: u32,
}

impl Default for surmise_gibbs_options {
    fn default() -> Self {
        Self { size: size_of::<Self>() as u32, interface_id: 0, sweeps: 2000, seed: 1 }
    }
}

/// Why a run was or was not trusted. Start from SURMISE_GIBBS_CONVERGENCE_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_gibbs_convergence {
    /// The size of this struct.
    pub size: u32,
    /// The largest split R-hat of any state. Above 1.01, the chains disagree.
    pub r_hat: f32,
    /// 1 if zeros in the tables may have kept the chains from some possible states.
    pub may_be_trapped: u32,
}

/// Opens a network image from `compile --method gibbs` or from a builder. Takes
/// NAME_MEMORY_WORDS or SURMISE_GIBBS_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_gibbs_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    gibbs: *mut *mut surmise_gibbs,
) -> surmise_status {
    status(|| unsafe {
        let options = boundary::options(options)?;
        let network = checked_network(image, image_bytes, options.interface_id)?;
        open(&network, &options, memory, memory_bytes, gibbs)
    })
}

/// Out of line, the new handle is not on the stack while the image is checked.
#[inline(never)]
unsafe fn open(
    network: &NetworkView<'static>,
    options: &surmise_gibbs_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    gibbs: *mut *mut surmise_gibbs,
) -> Result<()> {
    let make = |memory| {
        let sampler = Gibbs::new(*network, options.sweeps, options.seed.into(), memory)?;
        Ok(surmise_gibbs { sampler })
    };
    unsafe { place::<HANDLE_WORDS, _>(memory, memory_bytes, gibbs, make) }
}

/// Records a reading. A pending run finishes on the evidence that it started with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_observe(
    gibbs: *mut surmise_gibbs,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(gibbs) }?.sampler.observe(variable, state))
}

/// Like surmise_gibbs_observe, for a variable with cut points. NaN withdraws the reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_observe_value(
    gibbs: *mut surmise_gibbs,
    variable: u32,
    value: f32,
) -> surmise_status {
    status(|| unsafe { live_mut(gibbs) }?.sampler.observe_value(variable, value))
}

/// Withdraws a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_forget(
    gibbs: *mut surmise_gibbs,
    variable: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(gibbs) }?.sampler.forget(variable))
}

/// Withdraws every reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_forget_all(gibbs: *mut surmise_gibbs) -> surmise_status {
    status(|| unsafe { live_mut(gibbs) }?.sampler.forget_all())
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_abandon(gibbs: *mut surmise_gibbs) -> surmise_status {
    status(|| unsafe { live_mut(gibbs) }.map(|gibbs| gibbs.sampler.abandon()))
}

/// Samples until the chains end or the budget is spent. After SURMISE_NOT_CONVERGED the
/// estimates can be read, but not trusted. SURMISE_NOT_FOUND means that no state agreeing with
/// the evidence was found, as happens when it is impossible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_run(
    gibbs: *mut surmise_gibbs,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(gibbs) }?.sampler.run(budget))
}

unsafe fn for_each_state(
    gibbs: *const surmise_gibbs,
    variable: u32,
    (out, count): (*mut f32, usize),
    get: fn(&Gibbs<'static>, u32, u32) -> Result<f32>,
) -> surmise_status {
    status(|| unsafe {
        let sampler = &live(gibbs)?.sampler;
        let out = items_mut(out, count)?.get_mut(..sampler.states(variable)? as usize);
        for (state, out) in (0..).zip(out.or_refuse(Error::TooLittleMemory)?) {
            *out = get(sampler, variable, state)?;
        }
        Ok(())
    })
}

/// The estimated posterior of each of a variable's states; `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_marginal(
    gibbs: *const surmise_gibbs,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    unsafe { for_each_state(gibbs, variable, (out, count), Gibbs::probability) }
}

/// The standard errors of those estimates. They are not bounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_standard_errors(
    gibbs: *const surmise_gibbs,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    unsafe { for_each_state(gibbs, variable, (out, count), Gibbs::standard_error) }
}

/// The checks behind the last run's status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_gibbs_check(
    gibbs: *const surmise_gibbs,
    out: *mut surmise_gibbs_convergence,
) -> surmise_status {
    status(|| unsafe {
        let sampler = &live(gibbs)?.sampler;
        let (r_hat, may_be_trapped) = (sampler.r_hat()?, sampler.may_be_trapped()?.into());
        Record::new(out)?.write(surmise_gibbs_convergence { size: 0, r_hat, may_be_trapped });
        Ok(())
    })
}
