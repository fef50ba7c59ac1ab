//! Building a network's image in the caller's memory.
//!
//! The memory is laid out as an image of the full capacity, and at the end its gaps are closed.

use super::builder::{Sizes, SliceColumns};
use super::network::NETWORK_VERSION;
use super::polytree::{POLYTREE_HANDLE_WORDS, Polytree};
use crate::error::At;
use crate::image::{HEADER_WORDS, Header, ImageWriter, Kind, image_words, tag};
use crate::memory::Arena;
use crate::{Error, Result, Word};

/// Where the structure starts, after its tag and length.
const STRUCTURE_START: usize = HEADER_WORDS + 2;

pub(crate) struct NetworkDraft<'a> {
    words: &'a mut [u32],
    capacity: Sizes,
    used: Sizes,
}

impl<'a> NetworkDraft<'a> {
    pub fn new(capacity: Sizes, memory: &'a mut [Word]) -> Result<Self> {
        let parts = [image_words(2, 0), capacity.structure_words(), capacity.numbers];
        let words = Arena::new(memory).take(parts.into_iter().fold(0, usize::saturating_add))?;
        Ok(Self { words, capacity, used: Sizes::default() })
    }

    /// Lets `add` add to the network so far.
    pub fn extend<R>(
        &mut self,
        add: impl FnOnce(&mut SliceColumns<f32>) -> Result<R>,
    ) -> Result<R> {
        let sections = self.words.at_mut(STRUCTURE_START..)?;
        let (structure, rest) = (sections.split_at_mut_checked(self.capacity.structure_words()))
            .ok_or(Error::TooLittleMemory)?;
        let numbers = rest.at_mut(2..)?.at_mut(..self.capacity.numbers)?;
        let numbers = bytemuck::try_cast_slice_mut(numbers).map_err(|_| Error::Misaligned)?;
        let mut columns = SliceColumns::over(structure, numbers, self.capacity, self.used)?;
        let added = add(&mut columns)?;
        self.used = columns.sizes();
        Ok(added)
    }

    pub fn finish(mut self) -> Result<&'a [u32]> {
        let words = self.extend(|columns| Ok(Polytree::memory_words(&columns.view())))?;
        let Self { capacity, used, .. } = self;
        let (mut writer, parents) = (ImageWriter::new(self.words), capacity.node_words());
        let numbers = STRUCTURE_START + capacity.structure_words() + 2;
        writer.section(tag::STRUCTURE)?;
        writer.append(&used.heading())?;
        let nodes = STRUCTURE_START + used.heading().len();
        writer.move_down(nodes..nodes + used.node_words())?;
        writer.move_down(nodes + parents..nodes + parents + used.arcs)?;
        writer.section(tag::NUMBERS)?;
        writer.move_down(numbers..numbers + used.numbers)?;
        let (kind, memory_words) = (Kind::Network, POLYTREE_HANDLE_WORDS + words.unwrap_or(0));
        writer.finish(Header { kind, version: NETWORK_VERSION, memory_words, interface_id: 0 })
    }
}
