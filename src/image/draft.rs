//! An image that a builder makes in the caller's memory.
//!
//! Each array lies where it would if all its room were used, and the gaps are closed at the end.

use core::iter::zip;

use super::format::{HEADER_WORDS, tag};
use super::writer::{Header, ImageWriter, image_words};
use crate::error::{At, OrRefuse};
use crate::memory::Arena;
use crate::{Error, Result, Word};

/// A section's tag and length come before it.
const SECTION_HEAD: usize = 2;

#[derive(Debug)]
pub(crate) struct Draft<'a> {
    words: &'a mut [u32],
    structure_room: usize,
}

impl<'a> Draft<'a> {
    /// Makes room for a structure and numbers of so many words.
    pub fn new((structure, numbers): (usize, usize), memory: &'a mut [Word]) -> Result<Self> {
        let length = image_words(2, 0).saturating_add(structure).saturating_add(numbers);
        Ok(Self { words: Arena::new(memory).take(length)?, structure_room: structure })
    }

    /// The room for the structure, and for the numbers.
    pub fn sections(&mut self) -> Result<(&mut [u32], &mut [f32])> {
        let crc = self.words.len() - 1;
        let sections = self.words.at_mut(HEADER_WORDS + SECTION_HEAD..crc)?;
        let parts = sections.split_at_mut_checked(self.structure_room);
        let (structure, rest) = parts.or_refuse(Error::TooLittleMemory)?;
        let numbers = bytemuck::try_cast_slice_mut(rest.at_mut(SECTION_HEAD..)?);
        Ok((structure, numbers.map_err(|_| Error::Misaligned)?))
    }

    /// Closes the gaps, and seals the image. The structure starts with the words of `sizes`;
    /// `room` and `used` are the lengths of its other arrays, and of the numbers' arrays.
    pub fn finish(
        self,
        sizes: &[u32],
        [room, used]: [(&[usize], &[usize]); 2],
        header: Header,
    ) -> Result<&'a [u32]> {
        let sections =
            [(tag::STRUCTURE, sizes, room.0, used.0), (tag::NUMBERS, &[], room.1, used.1)];
        let (mut image, mut source) = (ImageWriter::new(self.words), HEADER_WORDS);
        for (tag, first_words, room, used) in sections {
            image.section(tag)?;
            image.append(first_words)?;
            source += SECTION_HEAD + first_words.len();
            for (room, used) in zip(room, used) {
                image.move_down(source..source + used)?;
                source += room;
            }
        }
        image.finish(header)
    }
}
