//! Carving typed arrays out of the caller's memory.

use bytemuck::Pod;

use crate::error::OrRefuse;
use crate::{Error, Result};

/// The unit of caller-owned memory. Eight bytes keep every array aligned on every target.
pub type Word = u64;

/// The words that [`Arena::take`] uses for `count` items. Saturates instead of wrapping.
pub const fn words_for<T>(count: usize) -> usize {
    match count.checked_mul(size_of::<T>()) {
        Some(bytes) => bytes.div_ceil(size_of::<Word>()),
        // Past any real memory, yet sums of a few such sizes cannot wrap.
        None => usize::MAX / 16,
    }
}

/// Hands out consecutive parts of a block of memory.
#[derive(Debug)]
pub struct Arena<'a> {
    free: &'a mut [Word],
}

impl<'a> Arena<'a> {
    /// Starts at the beginning of `memory`.
    pub fn new(memory: &'a mut [Word]) -> Self {
        Self { free: memory }
    }

    /// Checks the size first, so that a refusal leaves `memory` as it was.
    pub fn with_words(memory: &'a mut [Word], needed: usize) -> Result<Self> {
        memory.get_mut(..needed).map(Self::new).or_refuse(Error::TooLittleMemory)
    }

    /// Takes `count` zeroed items.
    #[inline]
    pub fn take<T: Pod>(&mut self, count: usize) -> Result<&'a mut [T]> {
        const { assert!(align_of::<T>() <= align_of::<Word>()) };
        let bytes = self.take_zeroed(count, size_of::<T>()).or_refuse(Error::TooLittleMemory)?;
        bytemuck::try_cast_slice_mut(bytes).map_err(|_| Error::Misaligned)
    }

    /// One copy serves every type.
    #[inline(never)]
    fn take_zeroed(&mut self, count: usize, item_bytes: usize) -> Option<&'a mut [u8]> {
        let bytes = count.checked_mul(item_bytes)?;
        let (words, rest) = core::mem::take(&mut self.free)
            .split_at_mut_checked(bytes.div_ceil(size_of::<Word>()))?;
        self.free = rest;
        words.fill(0);
        bytemuck::try_cast_slice_mut(words).ok()?.get_mut(..bytes)
    }

    /// Takes `count` items that hold whatever the memory held. Constant time.
    #[inline]
    pub fn take_as_found<T: Pod>(&mut self, count: usize) -> Result<&'a mut [T]> {
        let (words, rest) = core::mem::take(&mut self.free)
            .split_at_mut_checked(words_for::<T>(count))
            .or_refuse(Error::TooLittleMemory)?;
        self.free = rest;
        let bytes: &mut [u8] =
            bytemuck::try_cast_slice_mut(words).map_err(|_| Error::Misaligned)?;
        let bytes = bytes.get_mut(..count * size_of::<T>()).or_refuse(Error::TooLittleMemory)?;
        bytemuck::try_cast_slice_mut(bytes).map_err(|_| Error::Misaligned)
    }

    /// The memory not yet taken.
    pub fn rest(self) -> &'a mut [Word] {
        self.free
    }
}
