//! UCT's nodes: a hash table that holds each action's estimated return.

use core::ops::Range;

use super::sum;
use crate::decision::Estimate;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::{Error, Real, Result};

/// The root's node.
pub(super) const ROOT: u32 = 0;
/// Not a node of the tree: each action's mean reward, wherever it was taken.
pub(super) const REWARDS: u32 = 1;
const RESERVED: usize = 2;

/// The most places that are tried for a node.
const PROBES: usize = 8;
/// The key of a place with no node. Every other has [`TAKEN`] set.
const FREE: u64 = 0;
const TAKEN: u64 = 2;
/// Set in a node's key once it has a return. Until then, its edges hold anything.
const VISITED: u64 = 1;

#[derive(Debug)]
pub(super) struct Pool<'a, T> {
    keys: &'a mut [u64],
    edges: &'a mut [Estimate<T>],
    /// What rounding has dropped from each mean. Empty if the search is too short to need it.
    carries: &'a mut [T],
    actions: usize,
}

impl<'a, T: Real> Pool<'a, T> {
    pub const fn memory_words(actions: usize, nodes: usize) -> usize {
        let nodes = nodes.saturating_add(RESERVED);
        words_for::<u64>(nodes) + words_for::<Estimate<T>>(nodes.saturating_mul(actions))
    }

    /// A pool for means of up to `samples`. If they need carries, those take a third of it.
    pub fn new(arena: &mut Arena<'a>, actions: usize, nodes: usize, samples: u32) -> Result<Self> {
        let is_long = T::from_u32(samples) * T::ROUNDOFF > T::power_of_two(-10);
        let nodes = if is_long { (nodes + RESERVED) * 2 / 3 } else { nodes + RESERVED - 1 };
        Ok(Self {
            keys: arena.take(nodes)?,
            edges: arena.take_as_found(nodes * actions)?,
            carries: arena.take_as_found(if is_long { nodes * actions } else { 0 })?,
            actions,
        })
    }

    /// Drops every node.
    pub fn empty(&mut self) -> Result<()> {
        self.keys.fill(FREE);
        self.clear(REWARDS, 0..self.actions)
    }

    pub fn forget_root(&mut self) -> Result<()> {
        self.keys.at_mut(ROOT as usize).map(|key| *key = FREE)
    }

    /// The node with this key, which is made if `may_grow` and there is room.
    #[inline]
    pub fn find(&mut self, key: u64, may_grow: bool) -> Option<u32> {
        let (key, places) = (key | TAKEN | VISITED, self.keys.get_mut(RESERVED..)?);
        let mut place = (((key >> 32) * places.len() as u64) >> 32) as usize;
        for _ in 0..PROBES {
            let found = places.get_mut(place)?;
            if *found == FREE {
                *found = may_grow.then_some(key & !VISITED)?;
            }
            if *found | VISITED == key {
                return Some((RESERVED + place) as u32);
            }
            place = if place + 1 < places.len() { place + 1 } else { 0 };
        }
        None
    }

    #[inline]
    pub fn is_visited(&self, node: u32) -> bool {
        self.keys.get(node as usize).is_some_and(|key| key & VISITED != 0)
    }

    /// Makes some actions of a node untried.
    pub fn clear(&mut self, node: u32, actions: Range<usize>) -> Result<()> {
        let first = node as usize * self.actions;
        let range = first + actions.start..first + actions.end;
        self.carries.get_mut(range.clone()).unwrap_or_default().fill(T::ZERO);
        self.edges.at_mut(range).map(|edges| edges.fill(Estimate::new(T::ZERO, 0)))
    }

    #[inline]
    pub fn edges(&self, node: u32) -> Result<&[Estimate<T>]> {
        self.edges.at(node as usize * self.actions..)?.at(..self.actions)
    }

    /// Adds a return to an action's mean, and gives the mean before, or −∞, and after. The nth
    /// return has weight n, since later ones come from better choices below.
    #[inline]
    pub fn add(&mut self, node: u32, action: u32, value: T) -> Result<(T, T)> {
        let index = node as usize * self.actions + action as usize;
        let edge = self.edges.at_mut(index)?;
        let (mut mean, count) = (edge.value(), edge.visits());
        let before = if count == 0 { T::NEG_INFINITY } else { mean };
        let count = count.saturating_add(1);
        let step = (value - mean) * (T::TWO / (T::from_u32(count) + T::ONE));
        require(step.is_finite(), Error::NotFinite)?;
        match self.carries.get_mut(index) {
            Some(carry) => sum::add(&mut mean, carry, step, count),
            None => mean += step,
        }
        *edge = Estimate::new(mean, count);
        *self.keys.at_mut(node as usize)? |= VISITED;
        Ok((before, mean))
    }
}
