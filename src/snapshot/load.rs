//! Reading a slot: its envelope, then its contents.

use super::contents::{Contents, SCALARS, Scalars, Spread};
use super::format::{HEADER_WORDS, MAGIC, read_words};
use super::medium::Medium;
use crate::error::{At, require};
use crate::image::extend_checksum;
use crate::image::tag::OPTIONAL;
use crate::{Error, Result};

/// Gives out the words of one slot in order, and checks the CRC after the last.
pub(super) struct SlotReader<'a> {
    medium: &'a mut dyn Medium,
    slot: u32,
    buffer: &'a mut [u32],
    /// Which words of the slot the buffer holds.
    buffered: core::ops::Range<usize>,
    position: usize,
    /// The length of the snapshot once that is known, and until then the slot's.
    end: usize,
    checksum: u32,
}

impl<'a> SlotReader<'a> {
    pub fn new(medium: &'a mut dyn Medium, slot: u32, buffer: &'a mut [u32]) -> Self {
        let end = medium.slot_bytes() / size_of::<u32>();
        Self { medium, slot, buffer, buffered: 0..0, position: 0, end, checksum: 0 }
    }

    #[inline(never)]
    fn word(&mut self) -> Result<u32> {
        require(self.position < self.end, Error::DamagedSnapshot)?;
        if self.position == self.buffered.end {
            let count = self.buffer.len().min(self.end - self.position);
            read_words(self.medium, self.slot, self.position, self.buffer.at_mut(..count)?)?;
            self.buffered = self.position..self.position + count;
        }
        let word = *self.buffer.at(self.position - self.buffered.start)?;
        self.checksum = extend_checksum(self.checksum, &[word]);
        self.position += 1;
        Ok(word)
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.word()?;
        }
        Ok(words)
    }

    fn expect(&mut self, expected: &[u32], otherwise: Error) -> Result<()> {
        expected.iter().try_for_each(|&word| require(self.word()? == word, otherwise))
    }

    fn skip(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.word().map(drop))
    }

    /// The words before the CRC.
    fn left(&self) -> usize {
        self.end.saturating_sub(self.position + 1)
    }

    /// Reads the words that never change, and returns the kind and the sequence number.
    fn open(&mut self) -> Result<(u32, u32)> {
        self.expect(&[MAGIC], Error::NotFound)?;
        let [kind, length, sequence] = self.words()?;
        require((HEADER_WORDS..=self.end).contains(&(length as usize)), Error::DamagedSnapshot)?;
        self.end = length as usize;
        Ok((kind, sequence))
    }

    fn close(mut self) -> Result<()> {
        self.expect(&[self.checksum], Error::DamagedSnapshot)
    }

    /// The sequence number of a whole snapshot, of any kind.
    pub fn sequence(mut self) -> Result<u32> {
        let (_, sequence) = self.open()?;
        self.skip(self.left())?;
        self.close().map(|()| sequence)
    }

    /// Checks every word against `object`, and if `writing`, fills its arrays on the way.
    pub fn read(mut self, object: &mut dyn Contents, tag: u32, writing: bool) -> Result<Scalars> {
        let (identity, (kind, _)) = (object.identity(), self.open()?);
        require(kind as u16 == identity.kind as u16, Error::WrongKind)?;
        let is_older = kind != identity.kind_word();
        let version = (kind >> 16) as u16;
        require((1..=identity.version).contains(&version), Error::NewerFormat)?;
        self.expect(&[tag], Error::WrongModel)?;
        self.expect(&identity.shape, Error::WrongModel)?;

        self.expect(&[0, SCALARS as u32], Error::DamagedSnapshot)?;
        let scalars = self.words()?;
        require(object.accepts_scalars(&scalars), Error::DamagedSnapshot)?;
        if writing && is_older {
            object.forget();
        }
        for section in 0.. {
            let spread = match is_older {
                true => object.older_array(version, section),
                false => object.array(section).map(|words| Spread::whole(section, words.len())),
            };
            let Some(spread) = spread else { break };
            let length = spread.records * spread.width;
            self.expect(&[1 + section as u32, length as u32], Error::DamagedSnapshot)?;
            self.read_array(object, spread, writing)?;
        }
        while self.left() > 0 {
            let [tag, length] = self.words()?;
            require(tag & OPTIONAL != 0, Error::NewerFormat)?;
            self.skip(length as usize)?;
        }
        self.close().map(|()| scalars)
    }

    fn read_array(&mut self, object: &mut dyn Contents, to: Spread, writing: bool) -> Result<()> {
        let mut carry = 0;
        for start in (0..to.records).map(|record| to.offset + record * to.stride) {
            for position in start..start + to.width {
                let word = self.word()?;
                let is_valid = object.accepts(to.array, position, word, &mut carry);
                require(is_valid, Error::DamagedSnapshot)?;
                if writing {
                    *object.array_mut(to.array).unwrap_or_default().at_mut(position)? = word;
                }
            }
        }
        Ok(())
    }
}
