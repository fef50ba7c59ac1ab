//! Parsing with a stochastic grammar.

use core::ffi::c_void;

use crate::ffi::boundary::{self, answer, exclusive, items, items_mut, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::sequence::grammar::internal::HANDLE_WORDS;
use crate::sequence::grammar::{GrammarView, Parser};

/// A grammar, a sentence and its chart.
pub struct surmise_grammar {
    parser: Parser<'static>,
}

/// Settings for surmise_grammar_init. Start from SURMISE_GRAMMAR_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_grammar_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

/// Opens a grammar for sentences of up to `words` words. Takes SURMISE_GRAMMAR_MEMORY_WORDS of
/// memory; NAME_MEMORY_WORDS is that for NAME_MOST_WORDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_grammar_options,
    words: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    grammar: *mut *mut surmise_grammar,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        let view = GrammarView::from_image(image)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, grammar, |memory| {
            Parser::new(view, words as usize, memory).map(|parser| surmise_grammar { parser })
        })
    })
}

/// Copies a sentence of `count` words, each a NAME_WORD_ constant or from surmise_names_find.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_set_sentence(
    grammar: *mut surmise_grammar,
    words: *const u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live_mut(grammar)?.parser.set_sentence(items(words, count)?) })
}

/// Sums over all parses of the sentence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_inside(
    grammar: *mut surmise_grammar,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(grammar) }?.parser.inside(budget))
}

/// Finds the likeliest parse of the sentence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_best(
    grammar: *mut surmise_grammar,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(grammar) }?.parser.best(budget))
}

/// The log probability from the last of those two; minus infinity if there is no parse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_log_probability(
    grammar: *const surmise_grammar,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(grammar, out, |grammar| grammar.parser.log_probability()) }
}

/// Writes the rules of the best parse, numbered as in the file, each before those of its children
/// from left to right. SURMISE_NOT_FOUND if there is no parse. If `room` is too small, the
/// status says so and `rules` has the first of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grammar_derivation(
    grammar: *mut surmise_grammar,
    rules: *mut u32,
    room: usize,
    count: *mut usize,
) -> surmise_status {
    status(|| unsafe {
        let count = exclusive(count)?;
        *count = live_mut(grammar)?.parser.derivation(items_mut(rules, room)?)?;
        Ok(())
    })
}
