//! Checking an image's CRC a budget at a time, for one too large to check within a deadline.

use super::crc::{RESIDUE, extend_checksum};
use super::envelope::Image;
use crate::error::require;
use crate::trace::trace;
use crate::work::budget::Budget;
use crate::{Error, Progress, Result};

/// A byte costs a work unit.
const WORD_WORK: usize = size_of::<u32>();

/// The CRC check of [`Image::new`], in slices. When it is done, open the image with
/// [`Image::already_checked`].
#[derive(Clone, Copy, Debug)]
pub struct ImageCheck<'a> {
    unread: &'a [u32],
    checksum: u32,
}

impl<'a> ImageCheck<'a> {
    /// Reads only the image's header.
    pub fn new(words: &'a [u32]) -> Result<Self> {
        Ok(Self { unread: Image::unverified(words)?.words(words), checksum: 0 })
    }

    /// Reads about `budget` bytes. Ends with [`Error::DamagedImage`] if the CRC is wrong.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let count = Budget::new(budget).piece(self.unread.len(), WORD_WORK);
        let (now, later) = self.unread.split_at_checked(count).ok_or(Error::OutOfRange)?;
        (self.checksum, self.unread) = (extend_checksum(self.checksum, now), later);
        if !later.is_empty() {
            return Ok(Progress::Pending);
        }
        trace!("image check: finished");
        require(self.checksum == RESIDUE, Error::DamagedImage).map(|()| Progress::Done)
    }
}
