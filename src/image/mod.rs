//! The envelope round every compiled model.
//!
//! Little-endian words: magic; kind, with its version in the high half; length in
//! words; memory needed, in [`Word`](crate::Word)s; interface id; sections, each a
//! tag, a length and its words; and a CRC-32 of all that. The envelope itself never
//! changes, so any release can tell a damaged image from a newer one.

#[cfg(feature = "ffi")]
mod amend;
mod names;
mod writer;

use bytemuck::Pod;

#[cfg(feature = "ffi")]
pub(crate) use amend::amend;
pub use names::Names;
pub use writer::{Header, ImageWriter, image_words};

use crate::error::require;
use crate::{Error, Result};

/// "SURM".
pub const MAGIC: u32 = u32::from_le_bytes(*b"SURM");
/// The words before the first section.
pub const HEADER_WORDS: usize = 5;

/// What an image holds. Numbers never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
#[allow(missing_docs)]
pub enum Kind {
    Network = 1,
    JunctionPlan = 2,
    Mdp = 3,
    Policy = 4,
    Layered = 5,
    Pomdp = 6,
    Hmm = 7,
    Grammar = 8,
    Classifier = 9,
    Dynamic = 10,
    Controller = 16,
}

/// The tags of sections.
pub mod tag {
    /// Set in the tags that a reader may skip.
    pub const OPTIONAL: u32 = 1 << 31;
    /// Sizes and indices.
    pub const STRUCTURE: u32 = 1;
    /// `f32` parameters.
    pub const NUMBERS: u32 = 2;
    /// Lists of names.
    pub const NAMES: u32 = OPTIONAL | 1;
    /// Cut points and units of continuous readings.
    pub const CUTS: u32 = OPTIONAL | 2;
    /// In a plan that can adapt: its network's structure.
    pub const NETWORK: u32 = OPTIONAL | 16;
    /// That network's numbers.
    pub const PARAMETERS: u32 = OPTIONAL | 17;
    /// The parameter that each of the plan's numbers copies.
    pub const SOURCES: u32 = OPTIONAL | 18;
}

/// A table of 1 KB is worth it on a desktop; a chip computes bit by bit.
#[cfg(not(target_os = "none"))]
type CrcMethod = crc::Table<1>;
#[cfg(target_os = "none")]
type CrcMethod = crc::NoTable;

/// CRC-32 as in zlib.
pub static CRC: crc::Crc<u32, CrcMethod> = crc::Crc::<u32, CrcMethod>::new(&crc::CRC_32_ISO_HDLC);

/// The CRC-32 of some words.
#[inline(never)]
pub fn checksum(words: &[u32]) -> u32 {
    CRC.checksum(bytemuck::try_cast_slice(words).unwrap_or_default())
}

/// A compiled model, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    header: &'a [u32; HEADER_WORDS],
    sections: &'a [u32],
}

impl<'a> Image<'a> {
    /// Checks the envelope and the CRC, in linear time. Words after the image are ignored,
    /// so `words` may be a whole flash partition.
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let image = Self::unverified(words)?;
        let (&stored, covered) = (words.get(..image.header[2] as usize))
            .and_then(<[u32]>::split_last)
            .ok_or(Error::DamagedImage)?;
        require(checksum(covered) == stored, Error::DamagedImage)?;
        let mut rest = Reader::new(image.sections);
        while !rest.is_empty() {
            let (tag, _) = rest.section()?;
            let known = tag == tag::STRUCTURE || tag == tag::NUMBERS;
            require(known || tag & tag::OPTIONAL != 0, Error::NewerFormat)?;
        }
        Ok(image)
    }

    /// Like [`new`](Self::new), for bytes aligned to 4.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        let whole = bytes.get(..bytes.len() & !3).unwrap_or_default();
        Self::new(bytemuck::try_cast_slice(whole).map_err(|_| Error::Misaligned)?)
    }

    /// Finds the sections in constant time, without the CRC.
    pub(crate) fn unverified(words: &'a [u32]) -> Result<Self> {
        let header: &[u32; HEADER_WORDS] = words.first_chunk().ok_or(Error::DamagedImage)?;
        let length = header[2] as usize;
        require(header[0] == MAGIC && length <= words.len(), Error::DamagedImage)?;
        let sections =
            words.get(HEADER_WORDS..length.wrapping_sub(1)).ok_or(Error::DamagedImage)?;
        Ok(Self { header, sections })
    }

    /// The [`Word`](crate::Word)s of memory that suffice for this image, from Rust or C.
    pub fn memory_words(&self) -> usize {
        self.header[3] as usize
    }

    /// A hash of the model's names and their order.
    pub fn interface_id(&self) -> u32 {
        self.header[4]
    }

    /// Refuses an image whose interface id is not `expected`; 0 accepts any.
    pub fn require_interface(self, expected: u32) -> Result<Self> {
        require(expected == 0 || expected == self.interface_id(), Error::WrongModel).map(|()| self)
    }

    /// The names, or [`Error::NotFound`] if they were stripped.
    pub fn names(&self) -> Result<Names<'a>> {
        Names::new(self.section(tag::NAMES).ok_or(Error::NotFound)?)
    }

    #[doc(hidden)]
    pub fn is(&self, kind: Kind) -> bool {
        self.header[1] as u16 == kind as u16
    }

    /// The structure and numbers of an image of `kind`, in the one `version` that is read.
    #[doc(hidden)]
    pub fn contents(&self, kind: Kind, version: u16) -> Result<(&'a [u32], &'a [f32])> {
        require(self.is(kind), Error::WrongKind)?;
        require(self.header[1] >> 16 == u32::from(version), Error::NewerFormat)?;
        let structure = self.section(tag::STRUCTURE).ok_or(Error::DamagedImage)?;
        let numbers = self.section(tag::NUMBERS).ok_or(Error::DamagedImage)?;
        Ok((structure, bytemuck::try_cast_slice(numbers).map_err(|_| Error::DamagedImage)?))
    }

    #[doc(hidden)]
    pub fn section(&self, wanted: u32) -> Option<&'a [u32]> {
        let mut rest = Reader::new(self.sections);
        loop {
            let (tag, words) = rest.section().ok()?;
            if tag == wanted {
                return Some(words);
            }
        }
    }
}

/// Takes a section apart from the front. Running out means a damaged image.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a, T> {
    rest: &'a [T],
}

impl<'a, T: Pod> Reader<'a, T> {
    /// Starts at the first item.
    #[inline]
    pub fn new(items: &'a [T]) -> Self {
        Self { rest: items }
    }

    /// The next `N` items.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[T; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or(Error::DamagedImage)?;
        self.rest = rest;
        Ok(*first)
    }

    /// The next `count` items.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [T]> {
        let (first, rest) = self.rest.split_at_checked(count).ok_or(Error::DamagedImage)?;
        self.rest = rest;
        Ok(first)
    }

    /// The next `count` records, padded to a whole number of items.
    #[inline]
    pub fn records<R: Pod>(&mut self, count: usize) -> Result<&'a [R]> {
        let size = count.checked_mul(size_of::<R>()).ok_or(Error::DamagedImage)?;
        bytemuck::try_cast_slice::<T, u8>(self.take(size.div_ceil(size_of::<T>()))?)
            .ok()
            .and_then(|bytes| bytemuck::try_cast_slice(bytes.get(..size)?).ok())
            .ok_or(Error::DamagedImage)
    }

    /// Whatever has not been taken.
    #[inline]
    pub fn rest(&self) -> &'a [T] {
        self.rest
    }

    /// Whether everything has been taken.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }
}

impl<'a> Reader<'a, u32> {
    fn section(&mut self) -> Result<(u32, &'a [u32])> {
        let [tag, length] = self.array()?;
        Ok((tag, self.take(length as usize)?))
    }
}
