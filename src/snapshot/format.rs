//! The fixed words of a snapshot, and reading words from a slot.

use super::contents::Identity;
use super::medium::Medium;
use crate::{Error, Result};

/// "SURS".
pub const MAGIC: u32 = u32::from_le_bytes(*b"SURS");
/// The words before the first section.
pub const HEADER_WORDS: usize = 9;

impl Identity {
    pub(super) fn kind_word(&self) -> u32 {
        self.kind as u32 | u32::from(self.version) << 16
    }
}

/// Reads from a position, in words.
pub fn read_words(
    medium: &mut dyn Medium,
    slot: u32,
    position: usize,
    to: &mut [u32],
) -> Result<()> {
    let bytes = bytemuck::try_cast_slice_mut(to).map_err(|_| Error::Misaligned)?;
    medium.read(slot, position * size_of::<u32>(), bytes).map_err(|_| Error::CallbackFailed)
}
