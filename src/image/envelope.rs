//! Opening an image, and finding its sections.

use super::crc::{RESIDUE, checksum};
use super::format::{HEADER_WORDS, Kind, LENGTH_WORD, MAGIC, tag};
use super::names::Names;
use super::reader::Reader;
use crate::error::{OrRefuse, require};
use crate::{Error, Result};

/// A compiled model, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    header: &'a [u32; HEADER_WORDS],
    sections: &'a [u32],
}

impl<'a> Image<'a> {
    /// Checks the envelope and the CRC, in linear time. Words after the image are ignored,
    /// so `words` may be a whole flash partition. [`ImageCheck`](crate::ImageCheck) does the
    /// same a budget at a time.
    pub fn new(words: &'a [u32]) -> Result<Self> {
        Self::open(words, false)
    }

    /// Like [`new`](Self::new), without the CRC, for an image that has been checked before. A
    /// model's view still checks every index, so damage can give wrong answers but nothing worse.
    pub fn already_checked(words: &'a [u32]) -> Result<Self> {
        Self::open(words, true)
    }

    #[inline]
    pub(crate) fn open(words: &'a [u32], skips_crc: bool) -> Result<Self> {
        let image = Self::unverified(words)?;
        require(skips_crc || checksum(image.words(words)) == RESIDUE, Error::DamagedImage)?;
        let mut rest = Reader::new(image.sections);
        while !rest.is_empty() {
            let (tag, _) = rest.section()?;
            let known = (tag::STRUCTURE..=tag::DERIVED).contains(&tag);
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
        let header: &[u32; HEADER_WORDS] = words.first_chunk().or_refuse(Error::DamagedImage)?;
        let length = header[LENGTH_WORD] as usize;
        require(header[0] == MAGIC && length <= words.len(), Error::DamagedImage)?;
        let sections =
            words.get(HEADER_WORDS..length.wrapping_sub(1)).or_refuse(Error::DamagedImage)?;
        Ok(Self { header, sections })
    }

    /// In words, with the CRC.
    #[inline]
    pub(crate) fn length(&self) -> usize {
        self.header[LENGTH_WORD] as usize
    }

    /// This image, with its CRC, out of the `partition` that it was found in.
    #[inline]
    pub(crate) fn words<'b>(&self, partition: &'b [u32]) -> &'b [u32] {
        partition.get(..self.length()).unwrap_or_default()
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
        Names::new(self.section(tag::NAMES).or_refuse(Error::NotFound)?)
    }

    #[doc(hidden)]
    pub fn is(&self, kind: Kind) -> bool {
        self.header[1] as u16 == kind as u16
    }

    /// The version of its kind's layout.
    pub(crate) fn version(&self) -> u16 {
        (self.header[1] >> 16) as u16
    }

    /// The structure and numbers of an image of `kind`, in the one `version` that is read.
    #[doc(hidden)]
    pub fn contents(&self, kind: Kind, version: u16) -> Result<(&'a [u32], &'a [f32])> {
        require(self.is(kind), Error::WrongKind)?;
        require(self.version() == version, Error::NewerFormat)?;
        let structure = self.section(tag::STRUCTURE).or_refuse(Error::DamagedImage)?;
        let numbers = self.section(tag::NUMBERS).or_refuse(Error::DamagedImage)?;
        Ok((structure, bytemuck::try_cast_slice(numbers).map_err(|_| Error::DamagedImage)?))
    }

    /// All the sections, each with its tag and length.
    pub(crate) fn sections(&self) -> &'a [u32] {
        self.sections
    }

    #[doc(hidden)]
    #[inline(never)]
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
