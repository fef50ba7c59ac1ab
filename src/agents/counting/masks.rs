//! How often each state has had each mask, since a state is worth the mean over them.
//!
//! A state's record is its first mask, which is 0 until it is seen; eight weights of 16 bits; and
//! seven more masks, packed. A ninth mask adds its weight to the rarest, and takes its place with a
//! chance of one in that weight, so every weight is right on average (Ting 2018).

use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::{Error, Result};

/// The masks that a state tells apart: all that three independent interlocks can make.
pub(super) const MASKS: usize = 8;
const WEIGHT_WORDS: usize = MASKS / 2;

/// The masks of a state that has been seen, each with a weight above 0.
pub(super) type Mixture = heapless::Vec<(u32, u32), MASKS>;

#[derive(Debug)]
pub(super) struct Masks<'a> {
    /// Each state's, and then one that is seen once an episode has ended.
    pub records: &'a mut [u32],
    /// The bits in a packed mask.
    bits: u32,
    pub width: usize,
}

/// The words in a record.
const fn width(actions: usize) -> usize {
    let in_a_word = if let Some(masks @ 1..) = 32_usize.checked_div(actions) { masks } else { 1 };
    1 + WEIGHT_WORDS + (MASKS - 1).div_ceil(in_a_word)
}

impl<'a> Masks<'a> {
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        words_for::<u32>(states.saturating_add(1).saturating_mul(width(actions)))
    }

    pub fn new(states: u32, actions: u32, arena: &mut Arena<'a>) -> Result<Self> {
        let width = width(actions as usize);
        Ok(Self {
            records: arena.take((states as usize + 1) * width)?,
            bits: actions.min(32),
            width,
        })
    }

    #[inline(always)]
    pub fn is_seen(&self, state: u32) -> bool {
        self.records.get(state as usize * self.width).is_some_and(|&mask| mask != 0)
    }

    /// Where a state's mask is: its word, its lowest bit there, and all its bits.
    fn place(&self, state: u32, slot: usize) -> (usize, u32, u32) {
        let (start, bits) = (state as usize * self.width, self.bits.clamp(1, 32));
        let Some(packed) = slot.checked_sub(1) else { return (start, 0, u32::MAX) };
        let in_a_word = (32 / bits).max(1) as usize;
        let shift = (packed % in_a_word) as u32 * bits;
        (start + 1 + WEIGHT_WORDS + packed / in_a_word, shift, u32::MAX >> (32 - bits) << shift)
    }

    fn mask(&self, state: u32, slot: usize) -> Result<u32> {
        let (word, shift, field) = self.place(state, slot);
        Ok((self.records.at(word)? & field) >> shift)
    }

    fn set_mask(&mut self, state: u32, slot: usize, mask: u32) -> Result<()> {
        let (word, shift, field) = self.place(state, slot);
        self.records.at_mut(word).map(|word| *word = *word & !field | mask << shift & field)
    }

    fn weights(&mut self, state: u32) -> Result<&mut [u16; MASKS]> {
        let words = self.records.at_mut(state as usize * self.width + 1..)?;
        words.first_chunk_mut::<WEIGHT_WORDS>().map(bytemuck::cast_mut).ok_or(Error::OutOfRange)
    }

    /// Fills `mixture` for a state that has been seen.
    #[inline(always)]
    pub fn read(&self, state: u32, mixture: &mut Mixture) -> Result<()> {
        let record = self.records.at(state as usize * self.width..)?;
        let &[first, a, b, c, d] = record.first_chunk().ok_or(Error::OutOfRange)?;
        mixture.clear();
        if a >> u16::BITS | b | c | d == 0 {
            return mixture.push((first, 1)).map_err(|_| Error::Full);
        }
        let weights: [u16; MASKS] = bytemuck::cast([a, b, c, d]);
        for (slot, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            mixture.push((self.mask(state, slot)?, weight.into())).map_err(|_| Error::Full)?;
        }
        Ok(())
    }

    /// How many of a state's masks have a weight.
    pub fn told_apart(&self, state: u32) -> usize {
        let record = self.records.get(state as usize * self.width + 1..).unwrap_or_default();
        let words = record.first_chunk().copied().unwrap_or([0; WEIGHT_WORDS]);
        bytemuck::cast::<_, [u16; MASKS]>(words).iter().filter(|&&weight| weight > 0).count()
    }

    /// Gives a state this mask alone. With no weight, it lasts only until the state has a real one.
    pub fn set(&mut self, state: u32, mask: u32, weight: u32) -> Result<()> {
        *self.weights(state)? = [weight.min(u16::MAX.into()) as u16, 0, 0, 0, 0, 0, 0, 0];
        self.set_mask(state, 0, mask)
    }

    /// Counts a mask, and says whether it is new to the state. Weights halve when one reaches `most`.
    pub fn count(&mut self, state: u32, mask: u32, most: u32, dither: u32) -> Result<bool> {
        let (mut slot, mut least, mut is_new) = (0, u16::MAX, true);
        for (other, weight) in (*self.weights(state)?).into_iter().enumerate() {
            if weight > 0 && self.mask(state, other)? == mask {
                (slot, is_new) = (other, false);
                break;
            } else if weight < least {
                (slot, least) = (other, weight);
            }
        }
        let weights = self.weights(state)?;
        if u32::from(*weights.at(slot)?) >= most.min(u16::MAX.into()) {
            weights.iter_mut().for_each(|weight| *weight /= 2);
        }
        let weight = weights.at_mut(slot)?;
        *weight += 1;
        if is_new && u64::from(dither) * u64::from(*weight) <= u32::MAX.into() {
            return self.set_mask(state, slot, mask).map(|()| true);
        }
        Ok(false)
    }
}
