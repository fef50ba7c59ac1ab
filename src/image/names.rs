//! The names in an image, as numbered lists.
//!
//! Words: the number of lists; for each list and one more, the index of its first
//! name; for each name and one more, the offset of its first byte; then the UTF-8
//! text, each name ending in a zero byte.

use super::reader::Reader;
use crate::error::{At, OrRefuse};
use crate::{Error, Result};

/// Lists of names. In a network, list 0 has the variables and list `1 + v` the states of
/// variable `v`. In a decision problem, lists 0, 1 and 2 have the states, actions and
/// observations.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a> {
    first_names: &'a [u32],
    offsets: &'a [u32],
    text: &'a [u8],
}

impl<'a> Names<'a> {
    pub(super) fn new(section: &'a [u32]) -> Result<Self> {
        let mut reader = Reader::new(section);
        let [lists] = reader.array()?;
        let first_names = reader.take((lists as usize).saturating_add(1))?;
        let names = *first_names.last().or_refuse(Error::DamagedImage)?;
        let offsets = reader.take((names as usize).saturating_add(1))?;
        let text = bytemuck::try_cast_slice(reader.rest()).map_err(|_| Error::DamagedImage)?;
        Ok(Self { first_names, offsets, text })
    }

    fn offsets_in(&self, list: u32) -> Result<&'a [u32]> {
        let [first, end] =
            *(self.first_names.at(list as usize..)?.first_chunk()).or_refuse(Error::OutOfRange)?;
        self.offsets.get(first as usize..end as usize).or_refuse(Error::DamagedImage)
    }

    /// A name's bytes, which a zero byte follows.
    pub(crate) fn bytes(&self, list: u32, index: u32) -> Result<&'a [u8]> {
        let offset = *self.offsets_in(list)?.at(index as usize)?;
        let text = self.text.get(offset as usize..).or_refuse(Error::DamagedImage)?;
        let end = text.iter().position(|&byte| byte == 0).or_refuse(Error::DamagedImage)?;
        text.at(..end)
    }

    /// How many names a list has.
    pub fn count(&self, list: u32) -> Result<u32> {
        Ok(self.offsets_in(list)?.len() as u32)
    }

    /// One name, spelled as in the model file.
    pub fn get(&self, list: u32, index: u32) -> Result<&'a str> {
        str::from_utf8(self.bytes(list, index)?).map_err(|_| Error::DamagedImage)
    }

    /// The index of a name, by linear search.
    pub fn find(&self, list: u32, name: impl AsRef<[u8]>) -> Result<u32> {
        for index in 0..self.count(list)? {
            if self.bytes(list, index)? == name.as_ref() {
                return Ok(index);
            }
        }
        Err(Error::NotFound.traced())
    }
}
