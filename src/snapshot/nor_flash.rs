//! Slots on any driver with the traits of `embedded-storage`.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::Medium;
use crate::error::{At, require};
use crate::number::kernels;
use crate::{Error, Result};

/// The largest read unit. A snapshot may end inside one, which is then read on the stack.
const LARGEST_READ_UNIT: usize = 32;

/// The two halves of a range of NOR flash, as a [`Medium`].
///
/// A page is erased when a save first reaches it, so a call erases no more than its chunk needs,
/// and pages beyond the snapshot never wear.
#[derive(Debug)]
pub struct NorSlots<F> {
    flash: F,
    start: u32,
    slot_bytes: u32,
}

impl<F: NorFlash> NorSlots<F> {
    /// `range` has the driver's offsets, and each half is a whole number of erase pages.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfRange`] if the range is empty or past the capacity; [`Error::Misaligned`] if
    /// a half would share a page; [`Error::Unsupported`] if the driver cannot read 32 bytes.
    pub fn new(flash: F, range: Range<u32>) -> Result<Self> {
        require(!range.is_empty() && range.end as usize <= flash.capacity(), Error::OutOfRange)?;
        let is_aligned = (range.start as usize).is_multiple_of(F::ERASE_SIZE)
            && range.len().is_multiple_of(2 * F::ERASE_SIZE);
        require(is_aligned, Error::Misaligned)?;
        require(LARGEST_READ_UNIT.is_multiple_of(F::READ_SIZE), Error::Unsupported)?;
        Ok(Self { flash, start: range.start, slot_bytes: (range.end - range.start) / 2 })
    }

    /// Gives the driver back.
    pub fn into_flash(self) -> F {
        self.flash
    }

    /// The driver's offset for so many bytes of a slot.
    fn locate(&self, slot: u32, offset: usize, bytes: usize) -> Result<u32> {
        let fits = offset.checked_add(bytes).is_some_and(|end| end <= self.slot_bytes());
        require(slot < 2 && fits, Error::OutOfRange)?;
        Ok(self.start + slot * self.slot_bytes + offset as u32)
    }
}

impl<F: NorFlash> Medium for NorSlots<F> {
    fn slot_bytes(&self) -> usize {
        self.slot_bytes as usize
    }

    fn unit_bytes(&self) -> usize {
        F::WRITE_SIZE.max(F::READ_SIZE)
    }

    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let start = self.locate(slot, offset, bytes.len())?;
        let whole = bytes.len() - bytes.len() % F::READ_SIZE;
        let (units, tail) = bytes.split_at_mut_checked(whole).ok_or(Error::OutOfRange)?;
        self.flash.read(start, units).map_err(|_| Error::CallbackFailed)?;
        if !tail.is_empty() {
            let mut room = [0; LARGEST_READ_UNIT];
            let unit = room.at_mut(..F::READ_SIZE)?;
            self.flash.read(start + whole as u32, unit).map_err(|_| Error::CallbackFailed)?;
            kernels::copy(tail, unit);
        }
        Ok(())
    }

    fn write(&mut self, slot: u32, offset: usize, bytes: &[u8]) -> Result<()> {
        let start = self.locate(slot, offset, bytes.len())?;
        let [from, to] =
            [start, start + bytes.len() as u32].map(|at| at.next_multiple_of(F::ERASE_SIZE as u32));
        if from < to {
            self.flash.erase(from, to).map_err(|_| Error::CallbackFailed)?;
        }
        self.flash.write(start, bytes).map_err(|_| Error::CallbackFailed)
    }
}
