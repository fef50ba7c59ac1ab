//! Building an MDP's image in the caller's memory.
//!
//! The memory is laid out as an image of the full capacity, and at the end its gaps are closed.

use super::builder::Builder;
use super::layout::{HANDLE_WORDS, Sizes, StructureWriter, VERSION, Written};
use super::solver::Solver;
use crate::error::{At, require};
use crate::image::{HEADER_WORDS, Header, ImageWriter, Kind, image_words, tag};
use crate::memory::Arena;
use crate::{Error, Result, Word};

/// Where the structure starts, after its tag and length.
const STRUCTURE_START: usize = HEADER_WORDS + 2;

pub(crate) struct MdpDraft<'a> {
    words: &'a mut [u32],
    capacity: Sizes,
    stopping: f32,
    written: Written,
}

fn total(parts: &[usize]) -> usize {
    parts.iter().fold(0, |total, &part| total.saturating_add(part))
}

impl<'a> MdpDraft<'a> {
    pub fn new(capacity: Sizes, discount: f32, memory: &'a mut [Word]) -> Result<Self> {
        require(capacity.states > 0 && (0.0..=1.0).contains(&discount), Error::BadArgument)?;
        let (structure, numbers) = (capacity.structure_parts(), capacity.number_parts());
        let length = total(&[image_words(2, 0), total(&structure), total(&numbers)]);
        let words = Arena::new(memory).take(length)?;
        Ok(Self { words, capacity, stopping: 1.0 - discount, written: Written::default() })
    }

    /// See [`Mdp::add`](super::Mdp::add).
    pub fn add(&mut self, pair: (u32, u32), reward: f32, row: (&[u32], &[f32])) -> Result<()> {
        self.written = self.builder()?.add(pair, reward, row)?;
        Ok(())
    }

    pub fn finish(mut self) -> Result<&'a [u32]> {
        self.builder()?.structure.close()?;
        let (capacity, Written { pairs, transitions, .. }) = (self.capacity, self.written);
        let used = Sizes { pairs, transitions, ..capacity };
        StructureWriter::new(self.words.at_mut(STRUCTURE_START..)?, used)?;

        let (mut writer, mut start) = (ImageWriter::new(self.words), HEADER_WORDS);
        let mut close_gaps = |tag, rooms: &[usize], lengths: &[usize]| {
            writer.section(tag)?;
            start += 2;
            rooms.iter().zip(lengths).try_for_each(|(room, length)| {
                start += room;
                writer.move_down(start - room..start - room + length)
            })
        };
        close_gaps(tag::STRUCTURE, &capacity.structure_parts(), &used.structure_parts())?;
        close_gaps(tag::NUMBERS, &capacity.number_parts(), &used.number_parts())?;
        let memory_words = HANDLE_WORDS + Solver::<f32>::memory_words(used.states);
        writer.finish(Header { kind: Kind::Mdp, version: VERSION, memory_words, interface_id: 0 })
    }

    fn builder(&mut self) -> Result<Builder<'_, f32>> {
        let (capacity, sections) = (self.capacity, self.words.at_mut(STRUCTURE_START..)?);
        let (structure, rest) = (sections.split_at_mut_checked(total(&capacity.structure_parts())))
            .ok_or(Error::TooLittleMemory)?;
        let numbers =
            bytemuck::try_cast_slice_mut(rest.at_mut(2..)?).map_err(|_| Error::Misaligned)?;
        let (rewards, probabilities) = capacity.split_numbers(numbers, self.stopping)?;
        let structure =
            StructureWriter { written: self.written, ..StructureWriter::new(structure, capacity)? };
        Ok(Builder { actions: capacity.actions, structure, rewards, probabilities })
    }
}
