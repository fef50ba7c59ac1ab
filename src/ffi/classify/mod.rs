//! Classifying text.

use core::ffi::{c_char, c_void};

use super::boundary::{self, answer, exclusive, items, items_mut, live, live_mut, place};
use super::snapshot::{self, surmise_store};
use super::status::{status, surmise_status, surmise_word};
use crate::classify::internal::HANDLE_WORDS;
use crate::classify::{Classifier, Events, NaiveBayes};
use crate::error::OrRefuse;
use crate::internal::Arithmetic;
use crate::{Error, Result};

/// A trained text classifier.
pub struct surmise_classifier {
    classifier: Classifier<'static>,
}

/// A naive Bayes classifier that learns on the device.
pub struct surmise_naive_bayes {
    learner: NaiveBayes<'static>,
}

/// Settings for surmise_classifier_init. Start from SURMISE_CLASSIFIER_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_classifier_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

unsafe fn write_probabilities(
    labels: u32,
    (out, count): (*mut f32, usize),
    log: impl Fn(u32) -> Result<f32>,
) -> Result<()> {
    let out = unsafe { items_mut(out, count) }?
        .get_mut(..labels as usize)
        .or_refuse(Error::TooLittleMemory)?;
    (0..).zip(out).try_for_each(|(label, out)| log(label).map(|log| *out = Arithmetic::exp(log)))
}

/// Opens a classifier's image. Takes NAME_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_classifier_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_classifier_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    classifier: *mut *mut surmise_classifier,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, classifier, |memory| {
            Classifier::from_image(image, memory)
                .map(|classifier| surmise_classifier { classifier })
        })
    })
}

/// Gives the likeliest label of `bytes` bytes of UTF-8, which need not end in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_classifier_classify(
    classifier: *mut surmise_classifier,
    text: *const c_char,
    bytes: usize,
    label: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        let label = exclusive(label)?;
        *label = live_mut(classifier)?.classifier.classify(items(text.cast::<u8>(), bytes)?)?;
        Ok(())
    })
}

/// Each label's probability for the last text; `count` is the room in `out`. In a model of
/// several labels to a text they need not sum to 1: take those above 0.5.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_classifier_probabilities(
    classifier: *const surmise_classifier,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let classifier = &live(classifier)?.classifier;
        write_probabilities(classifier.labels(), (out, count), |label| {
            classifier.log_probability(label)
        })
    })
}

/// Starts a learner with SURMISE_EVENTS_MULTINOMIAL or SURMISE_EVENTS_BERNOULLI, and room for a
/// vocabulary of `words`. Takes SURMISE_NAIVE_BAYES_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_init(
    events: u32,
    labels: u32,
    words: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    learner: *mut *mut surmise_naive_bayes,
) -> surmise_status {
    status(|| unsafe {
        let events = *[Events::Multinomial, Events::Bernoulli]
            .get(events as usize)
            .or_refuse(Error::BadArgument)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, learner, |memory| {
            NaiveBayes::new(events, labels, words, memory)
                .map(|learner| surmise_naive_bayes { learner })
        })
    })
}

/// Counts `bytes` bytes of UTF-8 under a label. Once the vocabulary is full, new words are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_learn(
    learner: *mut surmise_naive_bayes,
    text: *const c_char,
    bytes: usize,
    label: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(learner)?.learner.learn(items(text.cast::<u8>(), bytes)?, label) })
}

/// Gives the likeliest label of a text, or SURMISE_NOT_READY before anything is learned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_classify(
    learner: *mut surmise_naive_bayes,
    text: *const c_char,
    bytes: usize,
    label: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        let label = exclusive(label)?;
        *label = live_mut(learner)?.learner.classify(items(text.cast::<u8>(), bytes)?)?;
        Ok(())
    })
}

/// Each label's probability for the last text classified; `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_probabilities(
    learner: *const surmise_naive_bayes,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let learner = &live(learner)?.learner;
        write_probabilities(learner.labels(), (out, count), |label| learner.log_probability(label))
    })
}

/// The words known so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_words(
    learner: *const surmise_naive_bayes,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(learner, out, |handle| Ok(handle.learner.words())) }
}

/// Writes the next chunk of a snapshot; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_save(
    learner: *const surmise_naive_bayes,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::save(learner, store, |handle| &handle.learner) }
}

/// Loads the newer snapshot that fits; see surmise_store_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_naive_bayes_load(
    learner: *mut surmise_naive_bayes,
    store: *mut surmise_store,
) -> surmise_status {
    unsafe { snapshot::load(learner, store, |handle| &mut handle.learner) }
}
