//! d-separation: which variables the graph alone makes independent.
//!
//! A path is open if each variable where two arrows meet head to head is given or has a given
//! descendant, and no other variable on it is given. The search is breadth first, so it takes
//! linear time and finds a shortest open path.
//!
//! ```
//! use surmise::bayes::{Network, separation::Separation};
//!
//! let mut network = Network::<3, 16>::new();
//! let rain = network.add(2, &[], &[0.8, 0.2])?;
//! let hose = network.add(2, &[], &[0.9, 0.1])?;
//! let wet = network.add_noisy_or(&[rain, hose], &[0.9, 0.8], 0.01)?;
//!
//! let mut memory = [0; Separation::<f32>::memory_words(3, 2)];
//! let mut separation = Separation::new(network.view(), &mut memory)?;
//! assert!(separation.separated(rain, hose, &[])?);
//! assert!(!separation.separated(rain, hose, &[wet])?);
//! assert!(separation.open_path().eq([rain, wet, hose]));
//! # Ok::<(), surmise::Error>(())
//! ```

use super::children::Children;
use super::network::NetworkView;
use crate::column::{Column, SliceColumn};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::{Error, Real, Result, Word};

const GIVEN: u8 = 1;
/// Given, or an ancestor of a given variable.
const OPENS_COLLIDER: u8 = 2;
/// A visit is twice a variable, plus this if the search came to it from a parent.
const FROM_PARENT: u32 = 1;
const NONE: u32 = u32::MAX;

/// Answers questions about a network's graph.
#[derive(Debug)]
pub struct Separation<'a, T = f32> {
    network: NetworkView<'a, T>,
    children: Children<'a>,
    marks: &'a mut [u8],
    /// For each visit made, the one before it; the first points to itself.
    came_from: &'a mut [u32],
    queue: &'a mut [u32],
    /// The visit at which the last search arrived.
    arrival: Option<u32>,
}

impl<'a, T: Real> Separation<'a, T> {
    /// The memory needed for so many variables and arcs.
    pub const fn memory_words(variables: usize, arcs: usize) -> usize {
        Children::memory_words(variables, arcs)
            + words_for::<u8>(variables)
            + 2 * words_for::<[u32; 2]>(variables)
    }

    /// Indexes the graph, in linear time.
    pub fn new(network: NetworkView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let variables = network.variables() as usize;
        let mut arena =
            Arena::with_words(memory, Self::memory_words(variables, network.arcs() as usize))?;
        Ok(Self {
            network,
            children: Children::new(&network, &mut arena)?,
            marks: arena.take(variables)?,
            came_from: arena.take(2 * variables)?,
            queue: arena.take(2 * variables)?,
            arrival: None,
        })
    }

    /// Whether `given` blocks every path between `x` and `y`. A variable that is given is
    /// separated from all others.
    pub fn separated(&mut self, x: u32, y: u32, given: &[u32]) -> Result<bool> {
        let exists = |&variable: &u32| variable < self.network.variables();
        require(given.iter().chain([&x, &y]).all(exists), Error::OutOfRange)?;
        self.mark(given)?;
        // Searching from `y` leaves a trail that reads from `x`.
        self.arrival = self.search(y, x)?;
        trace!("separation of {} and {}: {}", x, y, self.arrival.is_none());
        Ok(self.arrival.is_none())
    }

    /// The variables on a shortest open path from the last question's `x` to its `y`, or none
    /// if they were separated.
    pub fn open_path(&self) -> impl Iterator<Item = u32> {
        let earlier =
            |&visit: &u32| self.came_from.get(visit as usize).copied().filter(|&v| v != visit);
        core::iter::successors(self.arrival, earlier).map(|visit| visit / 2)
    }

    fn mark(&mut self, given: &[u32]) -> Result<()> {
        self.marks.fill(0);
        for &variable in given {
            *self.marks.at_mut(variable as usize)? = GIVEN | OPENS_COLLIDER;
        }
        for variable in self.network.in_order().rev() {
            if *self.marks.at(variable as usize)? != 0 {
                for &parent in self.network.parents(variable)? {
                    *self.marks.at_mut(parent as usize)? |= OPENS_COLLIDER;
                }
            }
        }
        Ok(())
    }

    fn search(&mut self, start: u32, goal: u32) -> Result<Option<u32>> {
        let (mut queue, mut done) = (SliceColumn::new(self.queue), 0);
        self.came_from.fill(NONE);
        *self.came_from.at_mut(2 * start as usize)? = 2 * start;
        queue.append(2 * start)?;
        while let Some(&visit) = queue.items().get(done) {
            done += 1;
            let variable = visit / 2;
            let mark = *self.marks.at(variable as usize)?;
            let is_free = mark & GIVEN == 0;
            if is_free && variable == goal {
                return Ok(Some(visit));
            }
            let goes_up =
                if visit & FROM_PARENT == 0 { is_free } else { mark & OPENS_COLLIDER != 0 };
            let parents = if goes_up { self.network.parents(variable)? } else { &[] };
            let children = if is_free { self.children.of(variable)? } else { &[] };
            let upwards = parents.iter().map(|parent| 2 * parent);
            for next in upwards.chain(children.iter().map(|child| 2 * child + FROM_PARENT)) {
                let came_from = self.came_from.at_mut(next as usize)?;
                if *came_from == NONE {
                    *came_from = visit;
                    queue.append(next)?;
                }
            }
        }
        Ok(None)
    }
}
