//! Making an HMM's image on the device, from tables or by Baum–Welch.

use core::ffi::c_void;

use super::hmm::{open, surmise_hmm_options};
use crate::error::require;
use crate::ffi::boundary::{exclusive, items, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::number::kernels;
use crate::sequence::hmm::BaumWelch;
use crate::sequence::hmm::internal::{TRELLIS_HANDLE_WORDS, in_stored_order, write_image};
use crate::{Error, Image};

/// An HMM being improved by Baum-Welch.
pub struct surmise_hmm_trainer {
    trainer: BaumWelch<'static>,
    interface_id: u32,
}

/// Writes an image of SURMISE_HMM_IMAGE_WORDS words. `transitions` has a matrix for each action,
/// or one if `actions` is 0; row i of it, and of `emissions`, is the distribution in state i.
/// Each must sum to within 1e-4 of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_build(
    states: u32,
    symbols: u32,
    actions: u32,
    start: *const f32,
    transitions: *const f32,
    emissions: *const f32,
    image: *mut u32,
    image_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        require(states > 0 && symbols > 0, Error::BadArgument)?;
        let (height, width) = (states as usize, symbols as usize);
        let (start, emissions) =
            (items(start, height)?, items(emissions, height.saturating_mul(width))?);
        let transitions = items(
            transitions,
            height.saturating_mul(height).saturating_mul(actions.max(1) as usize),
        )?;
        for (table, length) in [(start, height), (transitions, height), (emissions, width)] {
            table
                .chunks_exact(length.max(1))
                .try_for_each(|row| kernels::distribution_sum(row).map(drop))?;
        }
        let numbers = in_stored_order(start, transitions, emissions, width).copied();
        write_image(
            items_mut(image, image_bytes / size_of::<u32>())?,
            [states, symbols, actions],
            0,
            numbers,
        )
    })
}

/// Copies an HMM, to be trained on sequences of up to `steps` steps. Takes
/// SURMISE_HMM_TRAINER_WORDS of memory. For each sequence, push its steps and run; then update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trainer_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_hmm_options,
    steps: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    trainer: *mut *mut surmise_hmm_trainer,
) -> surmise_status {
    status(|| unsafe {
        let model = open(image, image_bytes, options)?;
        let interface_id =
            Image::unverified(crate::ffi::boundary::image_words(image, image_bytes)?)?
                .interface_id();
        place::<TRELLIS_HANDLE_WORDS, _>(memory, memory_bytes, trainer, |memory| {
            BaumWelch::new(model, steps as usize, memory)
                .map(|trainer| surmise_hmm_trainer { trainer, interface_id })
        })
    })
}

/// Adds a step to the next sequence. Not while a run is pending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trainer_push(
    trainer: *mut surmise_hmm_trainer,
    action: u32,
    symbol: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(trainer) }?.trainer.push(action, symbol))
}

/// Adds the sequence's expected counts, and then empties it. A sequence that the model rules
/// out is SURMISE_IMPOSSIBLE_EVIDENCE, and counts for nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trainer_run(
    trainer: *mut surmise_hmm_trainer,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(trainer) }?.trainer.run(budget))
}

/// Re-estimates the model from the counts, and clears them. Gives the log likelihood of the
/// counted sequences before this update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trainer_update(
    trainer: *mut surmise_hmm_trainer,
    log_likelihood: *mut f32,
) -> surmise_status {
    status(|| unsafe {
        let log_likelihood = exclusive(log_likelihood)?;
        *log_likelihood = live_mut(trainer)?.trainer.update()?;
        Ok(())
    })
}

/// Writes the model as it is now, as an image of SURMISE_HMM_IMAGE_WORDS words to use or to
/// store. It keeps the interface id, but has no names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_hmm_trainer_image(
    trainer: *const surmise_hmm_trainer,
    image: *mut u32,
    image_bytes: usize,
) -> surmise_status {
    status(|| unsafe {
        let handle = live(trainer)?;
        let (model, words) =
            (handle.trainer.model()?, items_mut(image, image_bytes / size_of::<u32>())?);
        write_image(
            words,
            [model.states(), model.symbols(), model.actions()],
            handle.interface_id,
            model.numbers(),
        )
    })
}
