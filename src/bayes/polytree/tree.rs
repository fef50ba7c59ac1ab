//! A polytree in memory: a place for each variable's messages, and an order of turns.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::bayes::gate::Gate;
use crate::bayes::network::NetworkView;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::weight::Weight;
use crate::{Error, Real, Result};

const MAX_SIGMOID_ROWS: u32 = 1 << 24;

/// What a polytree's memory depends on.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub variables: usize,
    /// The states of all the variables, and those of all the arcs' parents.
    pub states: usize,
    pub sent: usize,
    /// For the largest noisy gate: a weight for each row, and two for each parent and the leak.
    pub scratch: usize,
}

impl Sizes {
    pub fn of<T: Real>(network: &NetworkView<T>) -> Result<Self> {
        require(network.arcs() < network.variables().max(1), Error::NotPolytree)?;
        let variables = network.variables() as usize;
        let mut sizes = Self { variables, states: 0, sent: 0, scratch: 0 };
        (0..network.variables()).try_for_each(|variable| sizes.include(network, variable))?;
        Ok(sizes)
    }

    #[inline(never)]
    fn include<T: Real>(&mut self, network: &NetworkView<T>, variable: u32) -> Result<()> {
        let (family, mut rows, mut scratch) = (network.family_in_a_call(variable)?, 1u32, 3);
        for &parent in family.parents {
            let states = network.states(parent)?;
            self.sent += states as usize;
            (rows, scratch) = (rows.saturating_mul(states), scratch + states as usize + 2);
        }
        self.states += family.states;
        if family.gate.is_noisy() {
            self.scratch = self.scratch.max(scratch);
        }
        require(family.gate != Gate::Sigmoid || rows <= MAX_SIGMOID_ROWS, Error::TooLarge)
    }

    const fn weights(&self) -> usize {
        2 * self.states + self.sent + self.scratch
    }

    /// The memory for a [`Tree`].
    pub const fn words<W>(&self) -> usize {
        words_for::<Place>(self.variables) + words_for::<W>(self.weights())
    }
}

/// What a polytree keeps for a variable.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    /// Where its cells start, and how many there are.
    pub first_cell: u32,
    pub states: u32,
    /// Where its parents and its parameters start, among the network's.
    pub first_arc: u32,
    pub first_number: u32,
    /// The member of its family that is nearest to the root, and where what the family sent it is.
    pub inner: u32,
    pub first_sent: u32,
    /// The variable whose turn in the inward pass is this one's index.
    pub in_turn: u32,
    /// How many parents its table has, or `u8::MAX` if there are more, or it has a gate.
    pub table_parents: u8,
    /// Each of these is 0 or 1.
    pub is_root: u8,
    /// Whether its states are few, and its messages plain and at most 1.
    pub suits_kernel: u8,
    /// Whether the tuned kernel took its family's turn in the inward pass.
    pub is_done_by_kernel: u8,
}

impl Place {
    pub fn cells(&self) -> Range<usize> {
        self.first_cell as usize..(self.first_cell + self.states) as usize
    }
}

/// The tuned kernel relies on this: each variable has a place, whose indices are as `new` made them,
/// and so inside the network and the arrays here.
#[derive(Debug)]
pub struct Tree<'a, T, W> {
    pub network: NetworkView<'a, T>,
    pub places: &'a mut [Place],
    /// For each state, the message that its variable sends to a family, and the sum that comes back.
    pub cells: &'a mut [[W; 2]],
    /// A noisy gate's scratch, and then what each family but a root's sent inward.
    pub sent: &'a mut [W],
}

impl<'a, T: Real, W: Weight<T>> Tree<'a, T, W> {
    /// Finds the order of turns, or that the network is [`Error::NotPolytree`].
    pub fn new(network: NetworkView<'a, T>, sizes: &Sizes, arena: &mut Arena<'a>) -> Result<Self> {
        let places = arena.take_as_found(sizes.variables)?;
        let weights: &mut [W] = arena.take_as_found(sizes.weights())?;
        let left = bytemuck::try_cast_slice_mut(weights).map_err(|_| Error::Misaligned)?;
        left.fill(Neighbours::zeroed());
        let mut pruning = Pruning { places, left, first_cell: 0, first_sent: sizes.scratch as u32 };
        (0..network.variables()).try_for_each(|variable| pruning.add(&network, variable))?;
        let (mut leaf, mut unseen) = (0, 0..network.variables());
        for turn in 0..sizes.variables {
            while pruning.left.at(leaf as usize)?.count > 1 {
                leaf = unseen.next().or_refuse(Error::NotPolytree)?;
            }
            leaf = pruning.take_off(&network, leaf, turn)?;
        }
        let Pruning { places, .. } = pruning;
        let parts = weights.split_at_mut_checked(sizes.scratch + sizes.sent);
        let (sent, cells) = parts.ok_or(Error::OutOfRange)?;
        Ok(Self { network, places, cells: cells.as_chunks_mut().0, sent })
    }
}

/// Turns go from the leaves to the roots, by taking off one leaf after another. The variables of a
/// loop never become leaves.
struct Pruning<'a, 's> {
    places: &'a mut [Place],
    left: &'s mut [Neighbours],
    first_cell: u32,
    first_sent: u32,
}

/// A variable's neighbours that have not been taken off.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Neighbours {
    /// `u32::MAX` once the variable itself has been.
    count: u32,
    /// The exclusive-or of their indices, which is the index of the last one left.
    mixed: u32,
}

impl Pruning<'_, '_> {
    #[inline(never)]
    fn add<T: Real>(&mut self, network: &NetworkView<T>, child: u32) -> Result<()> {
        let (family, place) =
            (network.family_in_a_call(child)?, self.places.at_mut(child as usize)?);
        let parents = if family.gate == Gate::Table { family.parents.len() } else { usize::MAX };
        *place = Place {
            first_cell: self.first_cell,
            states: family.states as u32,
            first_arc: family.first_arc as u32,
            first_number: family.first_number as u32,
            table_parents: parents.min(u8::MAX.into()) as u8,
            ..Place::zeroed()
        };
        self.first_cell += place.states;
        for &parent in family.parents {
            self.count(child, parent, 1)?;
            self.count(parent, child, 1)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn count(&mut self, variable: u32, neighbour: u32, change: i32) -> Result<()> {
        let Neighbours { count, mixed } = self.left.at_mut(variable as usize)?;
        (*count, *mixed) = (count.wrapping_add_signed(change), *mixed ^ neighbour);
        Ok(())
    }

    /// Gives a leaf this turn, and returns the neighbour that may have become one.
    #[inline(never)]
    fn take_off<T: Real>(
        &mut self,
        network: &NetworkView<T>,
        leaf: u32,
        turn: usize,
    ) -> Result<u32> {
        let Neighbours { count, mixed: next } = *self.left.at(leaf as usize)?;
        let (is_root, first_sent, mut inner) = (count == 0, self.first_sent, leaf);
        if !is_root {
            let rank = |variable: u32| network.nodes().at(variable as usize).map(|node| node.rank);
            if rank(next)? < rank(leaf)? {
                inner = next;
            }
            // The inner member is the parent on the arc just cut, so `sent` has room for this.
            self.first_sent += network.states(inner)?;
            self.count(next, leaf, -1)?;
        }
        self.left.at_mut(leaf as usize)?.count = u32::MAX;
        self.places.at_mut(turn)?.in_turn = leaf;
        let place = self.places.at_mut(leaf as usize)?;
        (place.inner, place.first_sent, place.is_root) = (inner, first_sent, is_root.into());
        Ok(next)
    }
}
