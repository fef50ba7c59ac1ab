//! The store that objects are saved to. Each object's `save` and `load` is one call to this file.

use core::ffi::c_void;

use super::boundary::{self, live, live_mut, place};
use super::status::{SURMISE_OK, progress, status, surmise_status, surmise_word};
use crate::error::{OrRefuse, require};
use crate::memory::Arena;
use crate::snapshot::{Medium, Snapshot, Store};
use crate::{Error, Result};

const HANDLE_WORDS: usize = 24;

/// Two slots of lasting memory, saved to in turn, so that a save that is cut off leaves the
/// previous one whole. A store keeps one object.
pub struct surmise_store(Store<'static, surmise_medium>);

/// How to reach the two slots of a store, numbered 0 and 1. Start from SURMISE_MEDIUM_INIT.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct surmise_medium {
    /// The size of this struct.
    pub size: u32,
    /// Your name for what states and rewards mean. A snapshot with another is not loaded.
    pub tag: u32,
    /// The size of each slot. That of the object's memory is always enough.
    pub slot_bytes: u32,
    /// The most bytes in one read or write: a multiple of 4, and of the flash's program unit.
    /// Default: 64.
    pub chunk_bytes: u32,
    /// Passed to the callbacks.
    pub user: *mut c_void,
    /// Reads part of a slot. What was never written may read as anything. What a power cut tore may
    /// also fail.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            slot: u32,
            offset: usize,
            bytes: *mut c_void,
            count: usize,
        ) -> surmise_status,
    >,
    /// Writes a whole chunk, or what is left of the slot. A save writes each byte once, in order
    /// from offset 0, which is the moment to erase.
    pub write: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            slot: u32,
            offset: usize,
            bytes: *const c_void,
            count: usize,
        ) -> surmise_status,
    >,
}

impl Default for surmise_medium {
    fn default() -> Self {
        let (size, user) = (size_of::<Self>() as u32, core::ptr::null_mut());
        Self { size, tag: 0, slot_bytes: 0, chunk_bytes: 64, user, read: None, write: None }
    }
}

/// What a callback's status means to us.
pub(super) fn called(status: surmise_status) -> Result<()> {
    require(status == SURMISE_OK, Error::CallbackFailed)
}

impl Medium for surmise_medium {
    fn slot_bytes(&self) -> usize {
        self.slot_bytes as usize
    }

    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let read = self.read.or_refuse(Error::NullPointer)?;
        called(unsafe { read(self.user, slot, offset, bytes.as_mut_ptr().cast(), bytes.len()) })
    }

    fn write(&mut self, slot: u32, offset: usize, bytes: &[u8]) -> Result<()> {
        let write = self.write.or_refuse(Error::NullPointer)?;
        called(unsafe { write(self.user, slot, offset, bytes.as_ptr().cast(), bytes.len()) })
    }
}

/// Reads both slots, to find which is newer. Takes SURMISE_STORE_MEMORY_WORDS of memory.
///
/// An object's `save` then writes one chunk a call over the older slot, reads each back, and
/// returns SURMISE_PENDING until the last. The object may go on learning in between. A slot that
/// does not read back is SURMISE_WORN_MEDIUM, and the other is kept. An object that is loaded,
/// warm-started or given other rewards in between is SURMISE_SAVE_INTERRUPTED. After an error, the
/// next call starts that slot again; from the third in a row, only after a rest of up to 65,536
/// calls, which return SURMISE_PENDING.
///
/// An object's `load` takes the newer of the snapshots that are whole and fit it, or returns
/// SURMISE_NOT_FOUND if nothing was ever saved. It checks every word before it writes any. Only
/// if the medium then fails on the second reading is the object left as new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_store_init(
    medium: *const surmise_medium,
    memory: *mut surmise_word,
    memory_bytes: usize,
    store: *mut *mut surmise_store,
) -> surmise_status {
    status(|| unsafe {
        let medium = boundary::options(medium)?;
        require(medium.read.is_some() && medium.write.is_some(), Error::NullPointer)?;
        let chunk = medium.chunk_bytes as usize;
        require(chunk > 0 && chunk.is_multiple_of(4) && medium.slot_bytes > 0, Error::BadArgument)?;
        let placed = place::<HANDLE_WORDS, _>(memory, memory_bytes, store, |memory| {
            let buffer = Arena::new(memory).take_as_found(chunk / 4)?;
            Store::new(medium, medium.tag, buffer).map(surmise_store)
        });
        // The slots are read through the memory.
        if placed == Err(Error::CallbackFailed) {
            boundary::break_seal(memory);
        }
        placed
    })
}

/// The body of a handle's `save`. `object` finds what to save in the handle.
pub(super) unsafe fn save<H, S: Snapshot>(
    handle: *const H,
    store: *mut surmise_store,
    object: impl FnOnce(&H) -> &S,
) -> surmise_status {
    progress(|| unsafe { live_mut(store)?.0.save(object(live(handle)?)) })
}

/// The body of a handle's `load`.
pub(super) unsafe fn load<H, S: Snapshot>(
    handle: *mut H,
    store: *mut surmise_store,
    object: impl FnOnce(&mut H) -> &mut S,
) -> surmise_status {
    status(|| unsafe { live_mut(store)?.0.load(object(live_mut(handle)?)) })
}
