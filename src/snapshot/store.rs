//! Two slots, written in turn.

use super::contents::Contents;
use super::load::SlotReader;
use super::medium::Medium;
use super::save::{self, Saving, Target};
use crate::error::require;
use crate::trace::trace;
use crate::{Error, Progress, Result};

/// Something that a [`Store`] can save and load.
pub trait Snapshot: Contents {
    /// The bytes that it takes in a slot.
    fn snapshot_bytes(&self) -> usize {
        size_of::<u32>() * save::length(&|index| self.array(index))
    }
}

/// A slot that fails to read so many times is taken to be torn.
const READ_TRIES: u32 = 4;
/// After so many failed saves in a row, each further one is followed by a rest.
const FAILURES_WITHOUT_REST: u8 = 2;
/// The first rest, in calls, and how often it doubles.
const SHORTEST_REST: u32 = 64;
const MOST_DOUBLINGS: u8 = 10;

/// Saves one object to a [`Medium`], and loads it again.
#[derive(Debug)]
pub struct Store<'a, M> {
    medium: M,
    slots: Slots<'a>,
}

impl<'a, M: Medium> Store<'a, M> {
    /// Reads both slots to find which is newer. `buffer` sets the size of a chunk. `tag` is the
    /// caller's name for what states and rewards mean: a snapshot with another is not loaded.
    ///
    /// # Errors
    ///
    /// [`Error::Misaligned`] if a chunk is not a whole number of the medium's units;
    /// [`Error::CallbackFailed`] if neither slot can be read.
    pub fn new(mut medium: M, tag: u32, buffer: &'a mut [u32]) -> Result<Self> {
        require(!buffer.is_empty(), Error::TooLittleMemory)?;
        require(size_of_val(buffer).is_multiple_of(medium.unit_bytes()), Error::Misaligned)?;
        let mut slots = Slots {
            buffer,
            tag,
            kept: 1,
            sequence: 0,
            saving: None,
            is_learning: false,
            failures: 0,
            rest: 0,
        };
        slots.survey(&mut medium).map(|_| Self { medium, slots })
    }

    /// Writes the next chunk of `object` over the older slot, or once all are written, reads the
    /// next one back. The object may go on learning: the snapshot has all that it knew at the first
    /// call, and some of what it has learned since.
    ///
    /// After an error, the next call starts that slot again. From the third error in a row, calls
    /// first rest as [`Progress::Pending`], to spare the medium: 64 of them, doubling up to 65,536.
    ///
    /// # Errors
    ///
    /// [`Error::WornMedium`] if the slot does not read back as written;
    /// [`Error::SaveInterrupted`] if the object has been loaded, warm-started or given other
    /// rewards since the first call; [`Error::TooLittleMemory`] if a slot is too small.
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
    /// Whether the object has ever changed between two calls of a save.
    is_learning: bool,
    /// The saves that have failed since one succeeded.
    failures: u8,
    /// The calls to let pass before the next erase.
    rest: u32,
}

impl Slots<'_> {
    /// Finds the newer slot, and returns what is wrong with each, the newer first.
    fn survey(&mut self, medium: &mut dyn Medium) -> Result<[Result<u32>; 2]> {
        const UNREAD: Result<u32> = Err(Error::CallbackFailed);
        self.saving = None;
        let mut found = [UNREAD; 2];
        // One failed read is no proof of damage, and the slot might be the newer.
        for _ in 0..READ_TRIES {
            for (slot, found) in (0..).zip(&mut found).filter(|(_, found)| **found == UNREAD) {
                *found = SlotReader::new(medium, slot, self.buffer).sequence();
            }
        }
        // A power cut tears one slot. If both fail, it is the medium that does not answer.
        require(found != [UNREAD; 2], Error::CallbackFailed)?;
        let [first, second] = found;
        let first_is_newer = match (first, second) {
            (Ok(first), Ok(second)) => first.wrapping_sub(second).cast_signed() > 0,
            (first, _) => first.is_ok(),
        };
        let found = if first_is_newer { [first, second] } else { [second, first] };
        self.kept = u32::from(!first_is_newer);
        self.sequence = found[0].unwrap_or(0);
        Ok(found)
    }

    fn save(&mut self, medium: &mut dyn Medium, object: &dyn Contents) -> Result<Progress> {
        let saving = Saving::new(object, self.sequence.wrapping_add(1), self.tag)?;
        require(saving.length() <= medium.slot_bytes() / size_of::<u32>(), Error::TooLittleMemory)?;
        if self.rest > 0 {
            self.rest -= 1;
            return Ok(Progress::Pending);
        }
        self.advance(saving, medium, object).inspect_err(|_| {
            if let Some(doublings) = self.failures.checked_sub(FAILURES_WITHOUT_REST) {
                self.rest = SHORTEST_REST << doublings.min(MOST_DOUBLINGS);
                trace!("store: resting for {=u32} calls", self.rest);
            }
            self.failures = self.failures.saturating_add(1);
        })
    }

    fn advance(
        &mut self,
        mut saving: Saving,
        medium: &mut dyn Medium,
        object: &dyn Contents,
    ) -> Result<Progress> {
        if let Some(earlier) = self.saving.take() {
            self.is_learning |= saving.resume(earlier, object)?;
        }
        let slot = self.kept ^ 1;
        let target = Target { medium, slot, buffer: self.buffer };
        let progress = saving.advance(object, self.is_learning, target)?;
        if progress == Progress::Done {
            (self.kept, self.sequence, self.failures) = (slot, self.sequence.wrapping_add(1), 0);
            trace!("store: saved snapshot {=u32} in slot {=u32}", self.sequence, slot);
        } else {
            self.saving = Some(saving);
        }
        Ok(progress)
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
                    trace!("store: loaded slot {=u32}", slot);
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
