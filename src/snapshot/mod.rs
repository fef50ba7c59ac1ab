//! Keeping what an object has learned through a power cut.
//!
//! A [`Store`] alternates between the two slots of a [`Medium`], so a save that is cut off leaves
//! the previous one whole. Saving and loading go through one small buffer, with no second copy of
//! the object. With the feature `embedded-storage`, `NorSlots` makes a medium of a `NorFlash`.
//!
//! Little-endian words: magic; kind, with its version in the high half; length in words; sequence
//! number; the caller's tag; four words of shape; sections, each a tag, a length and its words;
//! and a CRC-32 of all that. Section 0 has the scalars, and each array follows in a section of its
//! own. Further sections whose tags have the top bit set are skipped. The first four words and the
//! CRC never change, so any release can tell which slot is newer.

mod load;
mod medium;
#[cfg(feature = "embedded-storage")]
mod nor_flash;
mod save;
mod store;

#[cfg(feature = "embedded-storage")]
pub use embedded_storage;
pub use medium::Medium;
#[cfg(feature = "embedded-storage")]
pub use nor_flash::NorSlots;
pub use store::Store;

use crate::{Error, Random, Result};

/// Something that a [`Store`] can save and load.
pub trait Snapshot: Contents {
    /// The bytes that it takes in a slot.
    fn snapshot_bytes(&self) -> usize {
        size_of::<u32>() * save::length(&|index| self.array(index))
    }
}

pub(crate) use sealed::{Contents, Identity, Kind, SCALARS, Scalars, Spread};

mod sealed {
    use core::ops::Range;

    /// How many scalars a snapshot has room for. Those not in use are 0.
    pub const SCALARS: usize = 16;
    /// Whatever is not in an array: counters, cursors and the generator's state.
    pub type Scalars = [u32; SCALARS];

    /// What a snapshot is of. Numbers never change.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(u16)]
    pub enum Kind {
        QLearning = 1,
        ModelBased = 2,
        E3 = 3,
        Linear = 4,
        PhasedQ = 5,
        NetworkCounts = 6,
        DynamicBelief = 7,
        Classifier = 8,
    }

    /// What must match for a snapshot to be loaded.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Identity {
        pub kind: Kind,
        /// The version of that kind's layout.
        pub version: u16,
        /// Sizes, or an interface id. It fixes the length of every array.
        pub shape: [u32; 4],
    }

    /// Where the records of a stored array go in one of the object's. Sizes are in words.
    #[derive(Clone, Copy, Debug)]
    pub struct Spread {
        pub records: usize,
        /// Of a stored record.
        pub width: usize,
        /// The object's array, the place there of the first record, and the step to the next.
        pub array: usize,
        pub offset: usize,
        pub stride: usize,
    }

    impl Spread {
        pub fn whole(array: usize, length: usize) -> Self {
            Self { records: 1, width: length, array, offset: 0, stride: length }
        }
    }

    /// An object's lasting state, as words.
    pub trait Contents {
        fn identity(&self) -> Identity;
        /// A wrapping count of the changes to the scalars and arrays, loads included.
        fn revision(&self) -> u32;
        /// A wrapping count of the changes, such as loads, across which records must not be mixed.
        fn generation(&self) -> u32 {
            0
        }
        /// The record that has this position in an array, if the object is sound when its scalars and
        /// records are of different ticks, each no older than those before it. `None` if all of the
        /// object must be of one tick.
        fn record(&self, _array: usize, _position: usize) -> Option<Range<usize>> {
            None
        }
        /// Where each array of an older layout goes, and then `None`. The rest is as after `forget`.
        fn older_array(&self, _version: u16, _index: usize) -> Option<Spread> {
            None
        }
        fn scalars(&self) -> Scalars;
        /// The arrays, numbered from 0, and then `None`.
        fn array(&self, index: usize) -> Option<&[u32]>;
        fn array_mut(&mut self, index: usize) -> Option<&mut [u32]>;
        fn accepts_scalars(&self, scalars: &Scalars) -> bool;
        /// Whether `word` may stand at `position` in an array. Words come in order, and `carry`,
        /// which is 0 at the start of each array, is for checks that span several.
        fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool;
        /// Ends a load, once the arrays have been written.
        fn restore(&mut self, scalars: &Scalars);
        /// Returns to the state after `init`, as when the medium fails with the arrays half written.
        fn forget(&mut self);
    }
}

/// "SURS".
const MAGIC: u32 = u32::from_le_bytes(*b"SURS");
/// The words before the first section.
const HEADER_WORDS: usize = 9;

impl Identity {
    fn kind_word(&self) -> u32 {
        self.kind as u32 | u32::from(self.version) << 16
    }
}

/// Reads from a position, in words.
fn read_words(medium: &mut dyn Medium, slot: u32, position: usize, to: &mut [u32]) -> Result<()> {
    let bytes = bytemuck::try_cast_slice_mut(to).map_err(|_| Error::Misaligned)?;
    medium.read(slot, position * size_of::<u32>(), bytes).map_err(|_| Error::CallbackFailed)
}

/// The record that has this position, among records of so many words.
pub(crate) fn even_record(position: usize, words: usize) -> core::ops::Range<usize> {
    let start = position - position.checked_rem(words).unwrap_or(0);
    start..start + words
}

/// Numbers as the words of an array.
pub(crate) fn as_words<T: bytemuck::Pod>(items: &[T]) -> Option<&[u32]> {
    bytemuck::try_cast_slice(items).ok()
}

/// Numbers as the words of an array, to load.
pub(crate) fn as_words_mut<T: bytemuck::Pod>(items: &mut [T]) -> Option<&mut [u32]> {
    bytemuck::try_cast_slice_mut(items).ok()
}

/// Whether a word holds a finite `f32`.
pub(crate) fn is_finite(word: u32) -> bool {
    f32::from_bits(word).is_finite()
}

/// Scalars that start with the generator's four words, and go on with `others`.
pub(crate) fn scalars_with(random: &Random, others: &[u32]) -> Scalars {
    let mut scalars = [0; SCALARS];
    for (scalar, word) in scalars.iter_mut().zip(random.state().iter().chain(others)) {
        *scalar = *word;
    }
    scalars
}

/// The generator in scalars from [`scalars_with`].
pub(crate) fn random_in(&[a, b, c, d, ..]: &Scalars) -> Random {
    Random::from_state([a, b, c, d])
}
