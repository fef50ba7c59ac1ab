//! What splitting words needs to know of Unicode, beyond what `core` does.

use super::unicode::{COMPOSITES, FIRST_PARTS, MARKS, SECOND_PARTS};

const HANGUL: core::ops::Range<u32> = 0xAC00..0xD7A4;
const VOWELS: u32 = 21;
/// The consonants that may end a syllable, and none.
const FINALS: u32 = 28;

/// A lower-case character's canonical decomposition, and then zeros. Wide ASCII becomes plain.
pub fn decomposed(character: char) -> [char; 4] {
    let mut parts = [character.into(), 0, 0, 0];
    if HANGUL.contains(&parts[0]) {
        let syllable = parts[0] - HANGUL.start;
        let (open, last) = (syllable / FINALS, syllable % FINALS);
        let last = if last == 0 { 0 } else { 0x11A7 + last };
        parts = [0x1100 + open / VOWELS, 0x1161 + open % VOWELS, last, 0];
    } else if ('！'..='～').contains(&character) {
        parts[0] -= u32::from('！') - u32::from('!');
    }
    while let Some((first, second)) = split(parts[0]) {
        let [_, a, b, c] = parts;
        parts = if second == 0 { [first, a, b, c] } else { [first, second, a, b] };
    }
    parts.map(|part| char::from_u32(part).unwrap_or_default())
}

/// A composite's two parts. Only the first may be a composite again, and the second may be 0.
fn split(character: u32) -> Option<(u32, u32)> {
    let index = COMPOSITES.binary_search_by_key(&character, |entry| entry >> 15).ok()?;
    let (entry, low) = (*COMPOSITES.get(index)?, *FIRST_PARTS.get(index)?);
    let first = (character & 0x1_0000) | (entry & 0xFF) << 8 | u32::from(low);
    Some((first, *SECOND_PARTS.get((entry >> 8 & 0x7F) as usize)?))
}

/// Whether this is a combining mark: an accent, a vowel sign, a tone or the like.
pub fn is_mark(character: char) -> bool {
    let code = u32::from(character);
    let after = MARKS.partition_point(|run| run >> 8 <= code);
    MARKS.get(after.wrapping_sub(1)).is_some_and(|run| code - (run >> 8) <= run & 0xFF)
}

/// Soft hyphens, joiners, marks of direction and variation selectors only shape what is shown.
pub fn is_ignored(character: char) -> bool {
    matches!(u32::from(character), 0xAD | 0x200C..=0x200F | 0x2060 | 0xFE00..=0xFE0F | 0xE_0100..=0xE_01EF)
}

/// Whether a letter is of a script that puts no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    const BLOCKS: [[u16; 2]; 10] = [
        [0x0E00, 0x0EFF], // Thai and Lao
        [0x1000, 0x109F], // Myanmar
        [0x1780, 0x17FF], // Khmer
        [0x1950, 0x1AAF], // Tai
        [0x1B00, 0x1B7F], // Balinese
        [0x3000, 0x312F], // kana and Bopomofo
        [0x31A0, 0xA4CF], // Han and Yi
        [0xA980, 0xA9FF], // Javanese
        [0xF900, 0xFAFF], // more Han
        [0xFF66, 0xFF9F], // narrow kana
    ];
    match u16::try_from(u32::from(letter)) {
        Ok(code) => BLOCKS.iter().any(|&[first, last]| (first..=last).contains(&code)),
        // Planes 2 and 3 are Han.
        Err(_) => letter >= '\u{2_0000}',
    }
}
