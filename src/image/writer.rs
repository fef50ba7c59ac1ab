//! Writing an image, on the host or on the device.

use super::crc::checksum;
use super::format::{HEADER_WORDS, Kind, MAGIC};
use crate::error::{At, OrRefuse};
use crate::number::kernels;
use crate::{Error, Result};

/// What an image says about itself.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// What the image holds.
    pub kind: Kind,
    /// The version of that kind's layout.
    pub version: u16,
    /// What its object needs, the C handle included.
    pub memory_words: usize,
    /// A hash of the names, or 0 if there are none.
    pub interface_id: u32,
}

/// The length of an image whose `sections` hold `payload_words` in all.
pub const fn image_words(sections: usize, payload_words: usize) -> usize {
    HEADER_WORDS + 2 * sections + payload_words + 1
}

/// Lays sections one after another in a buffer, and seals them.
#[derive(Debug)]
pub struct ImageWriter<'a> {
    words: &'a mut [u32],
    end: usize,
    /// Where the open section's payload starts, or 0 before the first.
    section: usize,
}

impl<'a> ImageWriter<'a> {
    /// Starts an image at the beginning of `words`.
    pub fn new(words: &'a mut [u32]) -> Self {
        Self { words, end: HEADER_WORDS, section: 0 }
    }

    /// Ends the open section and starts another.
    pub fn section(&mut self, tag: u32) -> Result<()> {
        self.close_section()?;
        self.append(&[tag, 0])?;
        self.section = self.end;
        Ok(())
    }

    /// Adds words to the open section.
    pub fn append(&mut self, words: &[u32]) -> Result<()> {
        let end = self.end + words.len();
        kernels::copy(self.words.get_mut(self.end..end).or_refuse(Error::TooLittleMemory)?, words);
        self.end = end;
        Ok(())
    }

    /// Adds words that a builder left further along the same buffer.
    #[cfg(feature = "ffi")]
    pub(super) fn move_down(&mut self, source: core::ops::Range<usize>) -> Result<()> {
        crate::error::require(source.start >= self.end, Error::TooLittleMemory)?;
        for index in source {
            let word = *self.words.at(index)?;
            self.append(&[word])?;
        }
        Ok(())
    }

    fn close_section(&mut self) -> Result<()> {
        if self.section != 0 {
            *self.words.at_mut(self.section - 1)? = (self.end - self.section) as u32;
        }
        Ok(())
    }

    /// Writes the header and the CRC, and returns the image.
    pub fn finish(mut self, header: Header) -> Result<&'a [u32]> {
        self.close_section()?;
        let fit = |size: usize| u32::try_from(size).map_err(|_| Error::TooLarge);
        let kind = header.kind as u32 | u32::from(header.version) << 16;
        let first =
            [MAGIC, kind, fit(self.end + 1)?, fit(header.memory_words)?, header.interface_id];
        kernels::copy(self.words, &first);
        let crc = checksum(self.words.at(..self.end)?);
        self.append(&[crc])?;
        let words: &'a [u32] = self.words;
        words.at(..self.end)
    }
}
