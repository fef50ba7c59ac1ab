//! A layered network that is built in borrowed memory, which then becomes its image.

use core::iter::zip;

use super::deviation::LargeDeviation;
use super::engine::HANDLE_WORDS;
use super::layout::{Link, Sizes, VERSION, Writer};
use super::noisy_or::NoisyOr;
use super::sigmoid::Sigmoid;
use crate::error::{At, require};
use crate::image::{HEADER_WORDS, Header, ImageWriter, Kind, image_words, tag};
use crate::{Error, Result};

/// A section's tag and length come before it.
const SECTION_HEAD: usize = 2;

/// Until it is finished, each array lies where it would if the room were all used.
#[derive(Debug)]
pub struct Draft<'a> {
    words: &'a mut [u32],
    room: Sizes,
    used: Sizes,
}

impl<'a> Draft<'a> {
    pub fn new(room: Sizes, words: &'a mut [u32]) -> Result<Self> {
        let (structure, numbers) = room.totals();
        let needed = structure.saturating_add(numbers).saturating_add(image_words(2, 0));
        require(needed <= words.len(), Error::TooLittleMemory)?;
        Ok(Self { words, room, used: Sizes::empty(room.link) })
    }

    pub fn writer(&mut self) -> Result<Writer<'_, f32>> {
        let sections = self.words.at_mut(HEADER_WORDS + SECTION_HEAD..)?;
        let (structure, numbers) = (sections
            .split_at_mut_checked(self.room.totals().0 + SECTION_HEAD))
        .ok_or(Error::TooLittleMemory)?;
        let numbers = bytemuck::try_cast_slice_mut(numbers).map_err(|_| Error::Misaligned)?;
        Writer::new(&self.room, &mut self.used, structure, numbers)
    }

    /// Closes the gaps between the arrays, and seals the image.
    pub fn finish(self) -> Result<&'a [u32]> {
        let (room, used) = (self.room.lengths(), self.used.lengths());
        let sections: [(_, &[u32], &[usize], &[usize]); 2] = [
            (tag::STRUCTURE, &self.used.words(), &room.0, &used.0),
            (tag::NUMBERS, &[], &room.1, &used.1),
        ];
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

        let Sizes { link, causes, effects, .. } = self.used;
        let own = match link {
            Link::NoisyOr => NoisyOr::<f32>::memory_words(causes, effects, effects, 0),
            Link::Sigmoid => Sigmoid::<f32>::memory_words(causes, effects),
        };
        let memory_words =
            HANDLE_WORDS + own.max(LargeDeviation::<f32>::memory_words(causes + effects));
        image.finish(Header {
            kind: Kind::Layered,
            version: VERSION,
            memory_words,
            interface_id: 0,
        })
    }
}
