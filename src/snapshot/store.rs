//! Two slots, written in turn.

use super::load::SlotReader;
use super::save::Saving;
use super::{Contents, Snapshot};
use crate::error::{At, require};
use crate::{Error, Progress, Result, kernels};

/// Two slots of lasting memory, numbered 0 and 1: flash sectors, EEPROM or files.
/// An error from either method reaches the caller as [`Error::CallbackFailed`].
pub trait Medium {
    /// The size of each slot.
    fn slot_bytes(&self) -> usize;
    /// Reads part of a slot. What was never written, or cannot be recovered, may read as anything.
    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()>;
    /// Writes part of a slot. A save writes in order from offset 0, which is the moment to erase.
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

/// Saves one object to a [`Medium`], and loads it again.
#[derive(Debug)]
pub struct Store<'a, M> {
    medium: M,
    slots: Slots<'a>,
}

impl<'a, M: Medium> Store<'a, M> {
    /// Reads both slots to find which is newer. `buffer` sets the size of a chunk. `tag` is the
    /// caller's name for what states and rewards mean: a snapshot with another is not loaded.
    pub fn new(mut medium: M, tag: u32, buffer: &'a mut [u32]) -> Result<Self> {
        require(!buffer.is_empty(), Error::TooLittleMemory)?;
        let mut slots = Slots { buffer, tag, kept: 1, sequence: 0, saving: None };
        slots.survey(&mut medium).map(|_| Self { medium, slots })
    }

    /// Writes the next chunk of `object` over the older slot. After an error, the next call
    /// starts that slot again.
    ///
    /// # Errors
    ///
    /// [`Error::SaveInterrupted`] if the object has changed since the first chunk;
    /// [`Error::TooLittleMemory`] if a slot is too small.
    pub fn save(&mut self, object: &impl Snapshot) -> Result<Progress> {
        self.slots.save(&mut self.medium, object)
    }

    /// Loads the newer of the snapshots that are whole and fit `object`.
    ///
    /// Every word is checked before any is written, so a refusal changes nothing. Only if the
    /// medium then fails on a second reading is the object left as new.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if nothing was ever saved; [`Error::DamagedSnapshot`],
    /// [`Error::WrongKind`], [`Error::WrongModel`] or [`Error::NewerFormat`] if no slot will do.
    pub fn load(&mut self, object: &mut impl Snapshot) -> Result<()> {
        self.slots.load(&mut self.medium, object)
    }

    /// Gives the medium back.
    pub fn into_medium(self) -> M {
        self.medium
    }
}

/// The part of a store that is compiled once, whatever the medium and the object.
#[derive(Debug)]
struct Slots<'a> {
    buffer: &'a mut [u32],
    tag: u32,
    /// The slot that the next save leaves alone.
    kept: u32,
    /// The latest sequence number in either slot.
    sequence: u32,
    saving: Option<Saving>,
}

impl Slots<'_> {
    /// Finds the newer slot, and returns what is wrong with each, the newer first.
    fn survey(&mut self, medium: &mut dyn Medium) -> Result<[Result<u32>; 2]> {
        let first = SlotReader::new(medium, 0, self.buffer).sequence();
        let second = SlotReader::new(medium, 1, self.buffer).sequence();
        // A slot that cannot be read might be the newer one.
        require(![first, second].contains(&Err(Error::CallbackFailed)), Error::CallbackFailed)?;
        let first_is_newer = match (first, second) {
            (Ok(first), Ok(second)) => first.wrapping_sub(second).cast_signed() > 0,
            (first, _) => first.is_ok(),
        };
        let found = if first_is_newer { [first, second] } else { [second, first] };
        self.kept = u32::from(!first_is_newer);
        self.sequence = found[0].unwrap_or(0);
        self.saving = None;
        Ok(found)
    }

    fn save(&mut self, medium: &mut dyn Medium, object: &dyn Contents) -> Result<Progress> {
        let (slot, sequence) = (self.kept ^ 1, self.sequence.wrapping_add(1));
        let mut saving = Saving::new(object, sequence, self.tag)?;
        if let Some(earlier) = self.saving.take() {
            saving.resume(earlier)?;
        }
        require(saving.length() <= medium.slot_bytes() / size_of::<u32>(), Error::TooLittleMemory)?;
        let offset = saving.position * size_of::<u32>();
        let chunk = saving.next_chunk(object, self.buffer)?;
        let bytes = bytemuck::try_cast_slice(chunk).map_err(|_| Error::Misaligned)?;
        medium.write(slot, offset, bytes).map_err(|_| Error::CallbackFailed)?;
        if saving.position < saving.length() {
            self.saving = Some(saving);
            return Ok(Progress::Pending);
        }
        (self.kept, self.sequence) = (slot, sequence);
        Ok(Progress::Done)
    }

    fn load(&mut self, medium: &mut dyn Medium, object: &mut dyn Contents) -> Result<()> {
        let found = self.survey(medium)?;
        let mut fault = Error::NotFound;
        for (slot, whole) in [self.kept, self.kept ^ 1].into_iter().zip(found) {
            let mut read = |object: &mut dyn Contents, writing| {
                SlotReader::new(medium, slot, self.buffer).read(object, self.tag, writing)
            };
            match whole.and_then(|_| read(object, false)) {
                Ok(_) => {
                    self.kept = slot;
                    let scalars = read(object, true).inspect_err(|_| object.forget())?;
                    object.restore(&scalars);
                    return Ok(());
                }
                Err(Error::CallbackFailed) => return Err(Error::CallbackFailed),
                Err(error) if fault == Error::NotFound => fault = error,
                Err(_) => {}
            }
        }
        Err(fault)
    }
}
