//! How often each state has had each mask, since a state is worth the mean over them.
//!
//! A state's record is its first mask, which is 0 until it is seen; eight weights of 16 bits; and
//! seven more masks, packed. A ninth mask adds its weight to the rarest, and takes its place with a
//! chance of one in that weight, so every weight is right on average (Ting 2018).

use core::ops::Range;

use crate::error::At;
use crate::{Error, Result};

/// The masks that a state tells apart: all that three independent interlocks can make.
pub(super) const MASKS: usize = 8;
const WEIGHT_WORDS: usize = MASKS / 2;

/// A state's masks, each with a weight above 0.
pub type Mixture = heapless::Vec<(u32, u32), MASKS>;

#[derive(Debug)]
pub struct Masks<'a> {
    /// Each state's, and then one that is seen once an episode has ended.
    pub records: &'a mut [u32],
    /// The words in one.
    pub width: usize,
    /// The bits in a mask, from 1 to 32.
    bits: u32,
}

/// The words in a record.
const fn width(actions: usize) -> usize {
    let in_a_word = if let Some(masks @ 1..) = 32_usize.checked_div(actions) { masks } else { 1 };
    1 + WEIGHT_WORDS + (MASKS - 1).div_ceil(in_a_word)
}

impl<'a> Masks<'a> {
    pub const fn words(states: usize, actions: usize) -> usize {
        states.saturating_add(1).saturating_mul(width(actions))
    }

    /// In `records` of that many words.
    pub fn new(actions: u32, records: &'a mut [u32]) -> Self {
        Self { records, width: width(actions as usize), bits: actions.min(32) }
    }

    #[inline]
    pub fn is_seen(&self, state: u32) -> bool {
        self.records.get(state as usize * self.width).is_some_and(|&mask| mask != 0)
    }

    /// The word that has one of a state's masks, and the mask's lowest bit there.
    #[inline(never)]
    fn place(&self, state: u32, slot: u32) -> (usize, u32) {
        let start = state as usize * self.width;
        let (Some(packed), Some(in_a_word @ 1..)) =
            (slot.checked_sub(1), 32_u32.checked_div(self.bits))
        else {
            return (start, 0);
        };
        (start + 1 + WEIGHT_WORDS + (packed / in_a_word) as usize, packed % in_a_word * self.bits)
    }

    /// The mask at a place.
    fn mask(&self, (word, shift): (usize, u32)) -> u32 {
        self.records.get(word).map_or(0, |word| word >> shift & u32::MAX >> (32 - self.bits))
    }

    /// Where a state's weights are.
    fn weights(&self, state: u32) -> Range<usize> {
        let start = state as usize * self.width + 1;
        start..start + WEIGHT_WORDS
    }

    /// Adds a state's masks to an empty `mixture`: none if it has not been seen.
    #[inline(never)]
    pub fn read(&self, state: u32, mixture: &mut Mixture) {
        let record = self.records.get(state as usize * self.width..).unwrap_or_default();
        let Some([first @ 1..=u32::MAX, words @ ..]) = record.first_chunk::<{ 1 + WEIGHT_WORDS }>()
        else {
            return;
        };
        if words[0] >> u16::BITS | words[1] | words[2] | words[3] == 0 {
            _ = mixture.push((*first, 1));
            return;
        }
        for (slot, &weight) in (0..).zip(bytemuck::cast_ref::<_, [u16; MASKS]>(words)) {
            if weight > 0 {
                _ = mixture.push((self.mask(self.place(state, slot)), weight.into()));
            }
        }
    }

    /// Gives a state this mask alone. With no weight, it lasts only until the state has a real one.
    #[inline]
    pub fn set(&mut self, state: u32, mask: u32, weight: u32) -> Result<()> {
        let record = self.records.at_mut(state as usize * self.width..)?;
        *record.first_chunk_mut().ok_or(Error::OutOfRange)? =
            [mask, weight.min(u16::MAX.into()), 0, 0, 0];
        Ok(())
    }

    /// Counts a mask, and says whether it is new to the state. Weights halve when one reaches `most`.
    pub fn count(&mut self, state: u32, mask: u32, most: u32, dither: u32) -> Result<bool> {
        let weights: &[u16] =
            bytemuck::try_cast_slice(self.records.at(self.weights(state))?).unwrap_or_default();
        let (mut slot, mut least, mut is_new) = (0, u16::MAX, true);
        for (other, &weight) in (0..).zip(weights) {
            if weight > 0 && self.mask(self.place(state, other)) == mask {
                (slot, is_new) = (other, false);
                break;
            } else if weight < least {
                (slot, least) = (other, weight);
            }
        }
        let words = self.records.at_mut(self.weights(state))?;
        let weights: &mut [u16] = bytemuck::try_cast_slice_mut(words).unwrap_or_default();
        if u32::from(*weights.at(slot as usize)?) >= most.min(u16::MAX.into()) {
            weights.iter_mut().for_each(|weight| *weight /= 2);
        }
        let weight = weights.at_mut(slot as usize)?;
        *weight += 1;
        if !is_new || dither.checked_mul((*weight).into()).is_none() {
            return Ok(false);
        }
        let (word, shift) = self.place(state, slot);
        *self.records.at_mut(word)? ^= (self.mask((word, shift)) ^ mask) << shift;
        Ok(true)
    }
}
