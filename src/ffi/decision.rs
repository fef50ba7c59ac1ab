//! The record of a choice, and the generator that callbacks draw from.

#![allow(dead_code, reason = "the constants are for the header")]

use super::boundary::{exclusive, rarely_refused, shared, words};
use super::status::{status, surmise_status, surmise_word};
use crate::error::{OrRefuse, require};
use crate::memory::words_for;
use crate::{Decision, Error, Random, Result};

/// Why an action was chosen: one of the SURMISE_REASON_ constants. Later releases may add more.
pub type surmise_reason = u32;

/// It has the best estimated value.
pub const SURMISE_REASON_EXPLOITING: surmise_reason = 0;
/// It was drawn at random, or leads towards what is not yet known.
pub const SURMISE_REASON_EXPLORING: surmise_reason = 1;
/// The state is not yet known, and it is the least tried there.
pub const SURMISE_REASON_WANDERING: surmise_reason = 2;
/// It is the existing controller's, and the evidence for another is too thin.
pub const SURMISE_REASON_DEFERRING: surmise_reason = 3;
/// It has the best estimated value, which misses the target, and nothing is left to explore.
pub const SURMISE_REASON_TARGET_UNREACHABLE: surmise_reason = 4;

/// A chosen action, with the evidence for it. Start from SURMISE_DECISION_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_decision {
    /// The size of this struct.
    pub size: u32,
    /// An allowed action.
    pub action: u32,
    /// Why it was chosen.
    pub reason: surmise_reason,
    /// Its estimated return.
    pub value: f32,
    /// The samples behind that estimate.
    pub visits: u32,
}

/// A surmise_decision in integers. Start from SURMISE_DECISION_Q16_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_decision_q16 {
    /// The size of this struct.
    pub size: u32,
    /// An allowed action.
    pub action: u32,
    /// Why it was chosen.
    pub reason: surmise_reason,
    /// The samples behind its estimate.
    pub visits: u32,
    /// Its estimated return, where 65,536 is 1.
    pub value_q16: i64,
}

/// Checks `out`, then decides, then fills `out` in.
#[inline(always)]
pub(super) unsafe fn decide(
    out: *mut surmise_decision,
    choose: impl FnOnce() -> Result<Decision>,
) -> surmise_status {
    const WHOLE: u32 = size_of::<surmise_decision>() as u32;
    status(|| {
        // No release has had a shorter record, and copying part of one would double a tick's cost.
        let size = *unsafe { shared(out.cast::<u32>()) }?;
        if size != WHOLE {
            return Err(if size > WHOLE { Error::NewerFormat } else { Error::BadArgument });
        }
        let Decision { action, reason, value, visits } = choose()?;
        let out = unsafe { exclusive(out) }?;
        (out.action, out.reason, out.value, out.visits) = (action, reason as u32, value, visits);
        Ok(())
    })
}

/// The same in integers.
#[inline(always)]
pub(super) unsafe fn decide_q16(
    out: *mut surmise_decision_q16,
    choose: impl FnOnce() -> Result<Decision<i64>>,
) -> surmise_status {
    const WHOLE: u32 = size_of::<surmise_decision_q16>() as u32;
    status(|| {
        rarely_refused(move || {
            require(out.is_aligned(), Error::Misaligned)?;
            let size = *unsafe { shared(out.cast::<u32>()) }?;
            require(
                size == WHOLE,
                if size > WHOLE { Error::NewerFormat } else { Error::BadArgument },
            )
        })?;
        let Decision { action, reason, value, visits } = choose()?;
        let out = unsafe { exclusive(out) }?;
        (out.action, out.reason, out.visits) = (action, reason as u32, visits);
        out.value_q16 = value;
        Ok(())
    })
}

/// A xoshiro128++ generator, with the same draws on every target. Not for secrets.
pub struct surmise_random(pub(super) Random);

/// What a callback is given.
pub(super) fn lend(random: &mut Random) -> *mut surmise_random {
    // The wrapper has one field and the same size, so the field is at its start.
    const { assert!(size_of::<surmise_random>() == size_of::<Random>()) };
    core::ptr::from_mut(random).cast()
}

/// Makes a generator of your own, in SURMISE_RANDOM_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_random_init(
    seed: u64,
    memory: *mut surmise_word,
    memory_bytes: usize,
    random: *mut *mut surmise_random,
) -> surmise_status {
    status(|| unsafe {
        // No seal: callbacks are lent bare generators, and a refused `init` never writes this early.
        const WORDS: usize = words_for::<surmise_random>(1);
        let out = exclusive(random)?;
        let room =
            words(memory, memory_bytes)?.get_mut(..WORDS).or_refuse(Error::TooLittleMemory)?;
        *out = room.as_mut_ptr().cast();
        out.write(surmise_random(Random::new(seed)));
        Ok(())
    })
}

/// 32 random bits, or 0 from a null generator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_random_bits(random: *mut surmise_random) -> u32 {
    unsafe { exclusive(random) }.map_or(0, |random| random.0.bits())
}

/// A number in [0, 1), or 0 from a null generator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_random_uniform(random: *mut surmise_random) -> f32 {
    unsafe { exclusive(random) }.map_or(0.0, |random| random.0.uniform())
}

/// A number below `count`, or 0 if that is 0 or the generator is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_random_below(random: *mut surmise_random, count: u32) -> u32 {
    unsafe { exclusive(random) }.map_or(0, |random| random.0.below(count))
}
