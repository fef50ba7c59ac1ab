//! Splitting text into words. Training and the device share this code.

use crate::Result;

/// Calls `visit` with each lower-case letter or digit of a word, and then with `None`. Bytes that
/// are not UTF-8 separate words.
#[inline(always)]
pub fn for_each_letter(
    text: &[u8],
    mut visit: impl FnMut(Option<char>) -> Result<()>,
) -> Result<()> {
    let mut in_word = false;
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars().chain([' ']).flat_map(char::to_lowercase) {
            let was_in_word = core::mem::replace(&mut in_word, letter.is_alphanumeric());
            if in_word || was_in_word {
                // Greek has two lower-case forms of one capital.
                visit(in_word.then_some(if letter == 'ς' { 'σ' } else { letter }))?;
            }
        }
    }
    Ok(())
}

/// Calls `visit` with a hash of each word, which is never 0. Images and snapshots hold these, so
/// the function never changes.
pub fn for_each_hash(
    text: &[u8],
    seed: u32,
    visit: &mut dyn FnMut(u32) -> Result<()>,
) -> Result<()> {
    let start = seed ^ 0x811c_9dc5;
    let mut hash = start;
    for_each_letter(text, |letter| {
        let Some(letter) = letter else {
            return visit(core::mem::replace(&mut hash, start).max(1));
        };
        hash = (hash ^ u32::from(letter)).wrapping_mul(0x9e37_79b1);
        hash ^= hash >> 15;
        Ok(())
    })
}
