//! The stack on which sparse sampling walks its tree.

use bytemuck::{Pod, Zeroable};

use super::sum;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::Arena;
use crate::{Error, Real, Result, Word};

/// A node whose children are being sampled.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Frame {
    pub key: u64,
    /// The bits of its mask.
    pub allowed: u32,
    pub action: u32,
    /// The samples that the action has had, and that it needs.
    pub samples: u32,
    pub width: u32,
}

/// The numbers of a [`Top`], as they are kept.
pub(super) type Tally<T> = [T; 4];

/// The frame on top of the stack, with its numbers.
pub(super) struct Top<'a, T> {
    pub frame: &'a mut Frame,
    /// Of the step to the child that is being valued.
    pub reward: &'a mut T,
    /// The sum of the action's returns, and what rounding has dropped from it.
    pub total: &'a mut T,
    pub carry: &'a mut T,
    /// The highest Q so far.
    pub best: &'a mut T,
}

impl<T: Real> Top<'_, T> {
    /// Below the root, takes in a return, and says whether `best` is now the node's value. An action
    /// whose sum is not finite starts again.
    // A call for each leaf would add a fifth to its cost.
    #[inline(always)]
    pub fn add(&mut self, sampled: T, every_action: Mask) -> Result<bool> {
        let frame = &mut *self.frame;
        frame.samples += 1;
        sum::add(self.total, self.carry, sampled, frame.samples);
        if frame.samples < frame.width {
            return Ok(false);
        }
        let total = *self.total;
        (frame.samples, *self.total, *self.carry) = (0, T::ZERO, T::ZERO);
        require(total.is_finite(), Error::NotFinite)?;
        *self.best = self.best.larger(total / T::from_u32(frame.width));
        let next = every_action.with_bits(frame.allowed).at_or_after(frame.action + 1);
        Ok(next.map(|action| frame.action = action).is_none())
    }
}

#[derive(Debug)]
pub(super) struct Stack<'a, T> {
    /// The top frame's. The root's is 0.
    pub level: usize,
    pub frames: &'a mut [Frame],
    tallies: &'a mut [Tally<T>],
}

impl<'a, T: Real> Stack<'a, T> {
    pub fn new(depth: usize, width: u32, arena: &mut Arena<'a>) -> Result<Self> {
        let frames: &mut [Frame] = arena.take(depth)?;
        frames.iter_mut().for_each(|frame| frame.width = width);
        Ok(Self { level: 0, frames, tallies: arena.take(depth)? })
    }

    #[inline]
    pub fn top(&mut self) -> Result<Top<'_, T>> {
        let [reward, total, carry, best] = self.tallies.at_mut(self.level)?;
        Ok(Top { frame: self.frames.at_mut(self.level)?, reward, total, carry, best })
    }

    /// Makes a node the top frame, at this level, and starts on one of its actions.
    pub fn open(&mut self, level: usize, key: u64, allowed: u32, action: u32) -> Result<()> {
        self.level = level;
        let Top { frame, total, carry, best, .. } = self.top()?;
        (frame.key, frame.allowed, frame.action, frame.samples) = (key, allowed, action, 0);
        (*total, *carry, *best) = (T::ZERO, T::ZERO, T::NEG_INFINITY);
        Ok(())
    }
}

/// A state for each frame, and one for a leaf.
#[derive(Debug)]
pub(super) struct States<'a> {
    pub words: &'a mut [Word],
    /// The words in one.
    pub stride: usize,
}

impl States<'_> {
    /// The state at a level, and the room for its child's.
    #[inline]
    pub fn parent_and_child(&mut self, level: usize) -> Result<(&[Word], &mut [Word])> {
        let onwards = self.words.at_mut(level * self.stride..)?;
        let (parent, below) = onwards.split_at_mut_checked(self.stride).ok_or(Error::OutOfRange)?;
        Ok((parent, below.at_mut(..self.stride)?))
    }
}
