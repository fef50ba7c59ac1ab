//! The layout of an MDP's image, and its one writer, for the host and for builders on a device.
//!
//! Structure: the numbers of states, actions, pairs and transitions; where each state's
//! pairs end; the pairs; each transition's next state. Numbers: 1 − discount; each pair's
//! mean reward; each transition's probability.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::{At, OrRefuse};
use crate::{Error, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// The memory that C's handle reserves.
pub const HANDLE_WORDS: usize = 64;

/// An action that is available in some state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub action: u32,
    /// Where its transitions end; they start where the previous pair's do.
    pub end: u32,
}

/// How many of each an MDP has, or has room for.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Sizes {
    pub states: usize,
    pub actions: usize,
    pub pairs: usize,
    pub transitions: usize,
}

impl Sizes {
    /// The lengths in words of the structure's arrays, and of the numbers', in their order.
    pub(super) fn lengths(self) -> ([usize; 3], [usize; 3]) {
        let Self { states, pairs, transitions, .. } = self;
        ([states, pairs.saturating_mul(2), transitions], [1, pairs, transitions])
    }

    /// The lengths of the structure and of the numbers.
    pub fn totals(self) -> (usize, usize) {
        let total =
            |first, lengths: [usize; 3]| lengths.into_iter().fold(first, usize::saturating_add);
        (total(self.words().len(), self.lengths().0), total(0, self.lengths().1))
    }

    /// The structure's first part.
    pub(super) fn words(self) -> [u32; 4] {
        [self.states, self.actions, self.pairs, self.transitions].map(|size| size as u32)
    }

    /// Writes 1 − discount, and gives the room for the rewards and for the probabilities.
    pub fn split_numbers<T>(self, numbers: &mut [T], stopping: T) -> Result<(&mut [T], &mut [T])> {
        let (first, rest) = numbers.split_first_mut().or_refuse(Error::TooLittleMemory)?;
        *first = stopping;
        rest.split_at_mut_checked(self.pairs).or_refuse(Error::TooLittleMemory)
    }
}

/// How much has been written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Written {
    pub pairs: usize,
    pub transitions: usize,
    /// The state of the last pair. The ends of later states are not yet written.
    pub last_state: usize,
}

/// Fills in a structure, a pair at a time, in order of state and action.
#[derive(Debug)]
pub struct StructureWriter<'a> {
    pub(super) pair_ends: &'a mut [u32],
    pub(super) pairs: &'a mut [Pair],
    pub(super) successors: &'a mut [u32],
    pub(super) written: Written,
}

impl<'a> StructureWriter<'a> {
    /// Writes the sizes, and starts on the first state.
    pub fn new(structure: &'a mut [u32], sizes: Sizes) -> Result<Self> {
        let short = Error::TooLittleMemory;
        let (first, rest) = structure.split_first_chunk_mut().ok_or(short)?;
        *first = sizes.words();
        let (pair_ends, rest) = rest.split_at_mut_checked(sizes.states).ok_or(short)?;
        let (pairs, successors) =
            rest.split_at_mut_checked(sizes.pairs.saturating_mul(2)).ok_or(short)?;
        let pairs = bytemuck::try_cast_slice_mut(pairs).map_err(|_| short)?;
        Ok(Self { pair_ends, pairs, successors, written: Written::default() })
    }

    /// Adds a pair, and gives the places of its reward and of its probabilities.
    #[inline]
    pub fn add(
        &mut self,
        (state, action): (u32, u32),
        successors: impl IntoIterator<Item = u32>,
    ) -> Result<(usize, Range<usize>)> {
        let (Written { pairs, transitions, last_state }, state) = (self.written, state as usize);
        let mut end = transitions;
        for next in successors {
            *self.successors.at_mut(end)? = next;
            end += 1;
        }
        *self.pairs.at_mut(pairs)? = Pair { action, end: end as u32 };
        self.pair_ends.at_mut(last_state..state)?.fill(pairs as u32);
        self.written = Written { pairs: pairs + 1, transitions: end, last_state: state };
        Ok((pairs, transitions..end))
    }

    /// Ends the last pair's state, and makes later ones terminal. More pairs may still be added.
    pub fn close(&mut self) -> Result<()> {
        self.pair_ends.at_mut(self.written.last_state..)?.fill(self.written.pairs as u32);
        Ok(())
    }
}
