//! What a store asks of lasting memory.

use crate::Result;
use crate::error::At;
use crate::number::kernels;

/// Two slots of lasting memory, numbered 0 and 1: flash sectors, EEPROM or files.
/// An error from either method reaches the caller as
/// [`CallbackFailed`](crate::Error::CallbackFailed).
pub trait Medium {
    /// The size of each slot.
    fn slot_bytes(&self) -> usize;

    /// The program unit. A store refuses a chunk that is not a multiple of it.
    fn unit_bytes(&self) -> usize {
        size_of::<u32>()
    }

    /// Reads part of a slot, from the start of a chunk. What was never written may read as
    /// anything. What a power cut tore may also fail.
    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()>;

    /// Writes a whole chunk, or what is left of the slot. A save writes each byte once, in order
    /// from offset 0, which is the moment to erase.
    fn write(&mut self, slot: u32, offset: usize, bytes: &[u8]) -> Result<()>;
}

/// Two arrays of bytes, as in battery-backed RAM.
impl<B: AsRef<[u8]> + AsMut<[u8]>> Medium for [B; 2] {
    fn slot_bytes(&self) -> usize {
        self[0].as_ref().len().min(self[1].as_ref().len())
    }

    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let stored = self.at(slot as usize)?.as_ref().at(offset..)?.at(..bytes.len())?;
        kernels::copy(bytes, stored);
        Ok(())
    }

    fn write(&mut self, slot: u32, offset: usize, bytes: &[u8]) -> Result<()> {
        let stored = self.at_mut(slot as usize)?.as_mut().at_mut(offset..)?;
        kernels::copy(stored.at_mut(..bytes.len())?, bytes);
        Ok(())
    }
}
