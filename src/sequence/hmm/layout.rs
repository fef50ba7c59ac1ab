//! The one writer of an HMM's image, whose layout `model` describes.

use super::filter::Filter;
use super::model::VERSION;
use crate::error::require;
use crate::image::{Header, ImageWriter, Kind, image_words, tag};
use crate::{Error, Result};

/// The room for the C handle of a filter.
pub const FILTER_HANDLE_WORDS: usize = 24;
/// The room for the C handle of a trellis or a trainer.
pub const TRELLIS_HANDLE_WORDS: usize = 64;

/// The numbers in an image's order, from tables that have a row for each state.
pub fn in_stored_order<'a, P>(
    start: &'a [P],
    transitions: &'a [P],
    emissions: &'a [P],
    symbols: usize,
) -> impl Iterator<Item = &'a P> {
    let by_symbol = (0..symbols).flat_map(move |symbol| {
        (0..start.len()).filter_map(move |state| emissions.get(state * symbols + symbol))
    });
    start.iter().chain(transitions).chain(by_symbol)
}

/// Writes an image with no names. `sizes` are the states, symbols and actions.
pub fn write_image(
    words: &mut [u32],
    sizes: [u32; 3],
    interface_id: u32,
    numbers: impl Iterator<Item = f32>,
) -> Result<()> {
    let [states, symbols, actions] = sizes.map(|size| size as usize);
    let row = states.saturating_mul(actions.max(1)).saturating_add(symbols).saturating_add(1);
    let count = states.saturating_mul(row);
    let fits = count <= words.len() && image_words(2, sizes.len() + count) <= words.len();
    require(fits, Error::TooLittleMemory)?;
    let mut writer = ImageWriter::new(words);
    writer.section(tag::STRUCTURE)?;
    writer.append(&sizes)?;
    writer.section(tag::NUMBERS)?;
    for number in numbers {
        writer.append(&[number.to_bits()])?;
    }
    let memory_words = FILTER_HANDLE_WORDS + Filter::<f32>::memory_words(states);
    writer
        .finish(Header { kind: Kind::Hmm, version: VERSION, memory_words, interface_id })
        .map(drop)
}
