//! Writing a snapshot a chunk at a time, and reading it back.
//!
//! The object may learn between calls. So a call never stops inside a record: it takes the rest of
//! the record too, and keeps that in the buffer for the next chunk.

use core::ops::Range;

use super::contents::{Contents, SCALARS};
use super::format::{HEADER_WORDS, MAGIC, read_words};
use super::medium::Medium;
use crate::error::{At, require};
use crate::image::extend_checksum;
use crate::number::kernels;
use crate::{Error, Progress, Result};

/// The tag and the length before a section's words.
const SECTION_WORDS: usize = 2;
/// What fills the last chunk: the bits of erased NOR flash.
const PADDING: u32 = u32::MAX;

/// The words in the snapshot of an object with these arrays.
pub(super) fn length<'a>(array: &dyn Fn(usize) -> Option<&'a [u32]>) -> usize {
    let arrays = (0..usize::MAX).map_while(array).map(|words| SECTION_WORDS + words.len());
    HEADER_WORDS + SECTION_WORDS + SCALARS + arrays.sum::<usize>() + 1
}

/// Where a save writes, and the buffer that it writes through.
pub(super) struct Target<'a> {
    pub medium: &'a mut dyn Medium,
    pub slot: u32,
    pub buffer: &'a mut [u32],
}

/// A save in progress. Positions are in words.
#[derive(Clone, Copy, Debug)]
pub(super) struct Saving {
    header: [u32; HEADER_WORDS],
    generation: u32,
    revision: u32,
    /// What lies between `written` and `taken` waits at the start of the buffer.
    taken: usize,
    written: usize,
    read_back: usize,
    taken_checksum: u32,
    read_checksum: u32,
}

impl Saving {
    pub fn new(object: &dyn Contents, sequence: u32, tag: u32) -> Result<Self> {
        let identity = object.identity();
        let length = length(&|index| object.array(index));
        let length = u32::try_from(length).map_err(|_| Error::TooLarge)?;
        let [a, b, c, d] = identity.shape;
        Ok(Self {
            header: [MAGIC, identity.kind_word(), length, sequence, tag, a, b, c, d],
            generation: object.generation(),
            revision: object.revision(),
            taken: 0,
            written: 0,
            read_back: 0,
            taken_checksum: 0,
            read_checksum: 0,
        })
    }

    pub fn length(&self) -> usize {
        self.header[2] as usize
    }

    /// Goes on from `earlier`, unless the object has changed a record that is half taken. Says
    /// whether the object has learned since, and refuses one that is not the same.
    pub fn resume(&mut self, earlier: Self, object: &dyn Contents) -> Result<bool> {
        let changes = self.revision.wrapping_sub(earlier.revision).cast_signed();
        let is_same = (self.header, self.generation) == (earlier.header, earlier.generation);
        require(is_same && changes >= 0, Error::SaveInterrupted)?;
        if changes == 0 || self.record_cut_at(earlier.taken, object).is_empty() {
            *self = Self { revision: self.revision, ..earlier };
        }
        Ok(changes > 0)
    }

    /// The record that a stop before this position would cut in two, or an empty range there.
    fn record_cut_at(&self, position: usize, object: &dyn Contents) -> Range<usize> {
        let mut start = HEADER_WORDS + SECTION_WORDS;
        let mut record =
            if object.record(0, 0).is_some() { start..start + SCALARS } else { 0..self.length() };
        start = record.end;
        for (array, words) in (0..usize::MAX).map_while(|index| object.array(index)).enumerate() {
            start += SECTION_WORDS;
            if (start..start + words.len()).contains(&position) {
                let own = object.record(array, position - start).unwrap_or_default();
                record = start + own.start..start + own.end.min(words.len());
            }
            start += words.len();
        }
        if record.start < position && position < record.end { record } else { position..position }
    }

    /// Writes or reads back one chunk. For an object that `is_learning`, it writes as many as a
    /// longer record needs.
    pub fn advance(
        &mut self,
        object: &dyn Contents,
        is_learning: bool,
        mut target: Target,
    ) -> Result<Progress> {
        if self.written == self.length() {
            return self.read_back(target);
        }
        let chunk = target.buffer.len();
        let chunk_end = self.length().min(self.written + chunk);
        let record = self.record_cut_at(chunk_end, object);
        let stop = if is_learning || record.len() <= chunk { record.end } else { chunk_end };
        loop {
            let end = stop.min(self.written + chunk);
            self.take(
                object,
                target.buffer.at_mut(self.taken - self.written..end - self.written)?,
            )?;
            if end == self.length() || end == self.written + chunk {
                self.write(&mut target)?;
            }
            if end == stop {
                return Ok(Progress::Pending);
            }
        }
    }

    /// Fills `words` with the next of the snapshot.
    fn take(&mut self, object: &dyn Contents, words: &mut [u32]) -> Result<()> {
        let mut window = Window { skip: self.taken, free: words };
        window.put(&self.header);
        window.put(&[0, SCALARS as u32]);
        window.put(&object.scalars());
        for (index, array) in (0..usize::MAX).map_while(|index| object.array(index)).enumerate() {
            window.put(&[1 + index as u32, array.len() as u32]);
            window.put(array);
        }
        let covered = words.len().min(self.length() - 1 - self.taken);
        self.taken_checksum = extend_checksum(self.taken_checksum, words.at(..covered)?);
        if let Some(last) = words.get_mut(covered) {
            *last = self.taken_checksum;
        }
        self.taken += words.len();
        Ok(())
    }

    /// Flash takes only whole program units, so the last chunk is padded as far as the slot allows.
    fn write(&mut self, Target { medium, slot, buffer }: &mut Target) -> Result<()> {
        let room = (medium.slot_bytes() / size_of::<u32>()).saturating_sub(self.written);
        let chunk = buffer.at_mut(..room.min(buffer.len()))?;
        chunk.at_mut(self.taken - self.written..)?.fill(PADDING);
        let bytes = bytemuck::try_cast_slice(chunk).map_err(|_| Error::Misaligned)?;
        let offset = self.written * size_of::<u32>();
        medium.write(*slot, offset, bytes).map_err(|_| Error::CallbackFailed)?;
        self.written = self.taken;
        Ok(())
    }

    /// Worn cells keep their old bits, though the driver reports success.
    fn read_back(&mut self, Target { medium, slot, buffer }: Target) -> Result<Progress> {
        let left = self.length() - self.read_back;
        let chunk = buffer.at_mut(..left.min(buffer.len()))?;
        read_words(medium, slot, self.read_back, chunk)?;
        let covered = chunk.len().min(left - 1);
        self.read_checksum = extend_checksum(self.read_checksum, chunk.at(..covered)?);
        self.read_back += chunk.len();
        let Some(&last) = chunk.get(covered) else { return Ok(Progress::Pending) };
        let is_whole = [last, self.read_checksum] == [self.taken_checksum; 2];
        require(is_whole, Error::WornMedium).map(|()| Progress::Done)
    }
}

/// Is shown a whole snapshot, and keeps the part that falls in one chunk.
struct Window<'a> {
    skip: usize,
    free: &'a mut [u32],
}

impl Window<'_> {
    #[inline(never)]
    fn put(&mut self, words: &[u32]) {
        let visible = words.get(self.skip..).unwrap_or_default();
        self.skip = self.skip.saturating_sub(words.len());
        kernels::copy(self.free, visible);
        self.free = core::mem::take(&mut self.free).get_mut(visible.len()..).unwrap_or_default();
    }
}
