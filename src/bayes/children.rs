//! A network stores each variable's parents; this is the index the other way.

use super::network::NetworkView;
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::{Real, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Children<'a> {
    /// Where each variable's children start, and one more for the end.
    starts: &'a [u32],
    children: &'a [u32],
}

impl<'a> Children<'a> {
    pub const fn memory_words(variables: usize, arcs: usize) -> usize {
        words_for::<u32>(variables + 1) + words_for::<u32>(arcs)
    }

    /// A counting sort of the arcs, in linear time.
    pub fn new<T: Real>(network: &NetworkView<T>, arena: &mut Arena<'a>) -> Result<Self> {
        let starts: &mut [u32] = arena.take(network.variables() as usize + 1)?;
        let children: &mut [u32] = arena.take(network.arcs() as usize)?;
        for child in 0..network.variables() {
            for &parent in network.parents(child)? {
                *starts.at_mut(parent as usize)? += 1;
            }
        }
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        for child in (0..network.variables()).rev() {
            for &parent in network.parents(child)? {
                let start = starts.at_mut(parent as usize)?;
                *start -= 1;
                *children.at_mut(*start as usize)? = child;
            }
        }
        Ok(Self { starts, children })
    }

    #[inline]
    pub fn of(&self, variable: u32) -> Result<&'a [u32]> {
        let (start, end) =
            (self.starts.at(variable as usize)?, self.starts.at(variable as usize + 1)?);
        self.children.at(*start as usize..*end as usize)
    }
}
