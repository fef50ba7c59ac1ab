//! Writing a snapshot, a chunk at a time.

use super::{Contents, HEADER_WORDS, MAGIC, SCALARS, extend_checksum};
use crate::error::{At, require};
use crate::{Error, Result, kernels};

/// The words in the snapshot of an object with these arrays.
pub(super) fn length<'a>(array: &dyn Fn(usize) -> Option<&'a [u32]>) -> usize {
    let arrays: usize = (0..usize::MAX).map_while(array).map(|words| 2 + words.len()).sum();
    HEADER_WORDS + 2 + SCALARS + arrays + 1
}

/// A save in progress.
#[derive(Clone, Copy, Debug)]
pub(super) struct Saving {
    header: [u32; HEADER_WORDS],
    revision: u32,
    /// The words given out so far.
    pub position: usize,
    checksum: u32,
}

impl Saving {
    pub fn new(object: &dyn Contents, sequence: u32, tag: u32) -> Result<Self> {
        let identity = object.identity();
        let length = length(&|index| object.array(index));
        let length = u32::try_from(length).map_err(|_| Error::TooLarge)?;
        let [a, b, c, d] = identity.shape;
        let header = [MAGIC, identity.kind_word(), length, sequence, tag, a, b, c, d];
        Ok(Self { header, revision: object.revision(), position: 0, checksum: 0 })
    }

    pub fn length(&self) -> usize {
        self.header[2] as usize
    }

    /// Refuses to go on with an object that has changed since `earlier` began.
    pub fn resume(&mut self, earlier: Self) -> Result<()> {
        let unchanged = (self.header, self.revision) == (earlier.header, earlier.revision);
        require(unchanged, Error::SaveInterrupted).map(|()| *self = earlier)
    }

    /// Fills `buffer` with the next words, or with as many as are left.
    pub fn next_chunk<'a>(
        &mut self,
        object: &dyn Contents,
        buffer: &'a mut [u32],
    ) -> Result<&'a [u32]> {
        let left = self.length() - self.position;
        let chunk = buffer.at_mut(..left.min(buffer.len()))?;
        let mut window = Window { skip: self.position, free: chunk };
        window.put(&self.header);
        window.put(&[0, SCALARS as u32]);
        window.put(&object.scalars());
        for (index, words) in (0..usize::MAX).map_while(|index| object.array(index)).enumerate() {
            window.put(&[1 + index as u32, words.len() as u32]);
            window.put(words);
        }
        let covered = chunk.len().min(left - 1);
        self.checksum = extend_checksum(self.checksum, chunk.at(..covered)?);
        if let Some(last) = chunk.get_mut(covered) {
            *last = self.checksum;
        }
        self.position += chunk.len();
        Ok(chunk)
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
