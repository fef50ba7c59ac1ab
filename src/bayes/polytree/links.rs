//! What a polytree adds to its network's structure: children, an order of visits, and a place
//! for each message.

use bytemuck::{Pod, Zeroable};

use crate::bayes::NetworkView;
use crate::bayes::network::Gate;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::{Error, Real, Result};

const MAX_SIGMOID_ROWS: u32 = 1 << 24;
/// What a variable is reached by, if not an arc.
const UNREACHED: u32 = u32::MAX;
const ROOT: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub variables: usize,
    pub messages: usize,
    pub scratch: usize,
    pub most_parents: usize,
}

impl Sizes {
    pub fn of<T: Real>(network: &NetworkView<T>) -> Result<Self> {
        let variables = network.variables() as usize;
        require(network.arcs() < network.variables().max(1), Error::NotPolytree)?;
        let mut sizes = Self { variables, messages: 0, scratch: 0, most_parents: 0 };
        for variable in 0..network.variables() {
            let family = network.family(variable)?;
            let mut rows = 1u32;
            sizes.messages = sizes.messages.saturating_add(family.states);
            for &parent in family.parents {
                sizes.messages = sizes.messages.saturating_add(network.states(parent)? as usize);
                rows = rows.saturating_mul(network.states(parent)?);
            }
            require(family.gate != Gate::Sigmoid || rows <= MAX_SIGMOID_ROWS, Error::TooLarge)?;
            let width = if family.gate.is_noisy() { family.states } else { 1 };
            sizes.scratch = sizes.scratch.max((family.parents.len() + 1).saturating_mul(width));
            sizes.most_parents = sizes.most_parents.max(family.parents.len());
        }
        Ok(sizes)
    }
}

/// A polytree has fewer arcs than variables, so record `i` serves variable `i`, arc `i`, and
/// place `i` in each of two lists.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Record {
    own_messages: u32,
    /// Where the variable's arcs to its children start in the list of `outgoing` arcs.
    first_outgoing: u32,
    reached_by: u32,
    arc_messages: u32,
    arc_child: u32,
    outgoing: u32,
    visited: u32,
    children: u32,
}

#[derive(Debug)]
pub(super) struct Links<'a>(&'a mut [Record]);

impl<'a> Links<'a> {
    pub const fn words(variables: usize) -> usize {
        words_for::<Record>(variables)
    }

    pub fn new<T: Real>(network: &NetworkView<T>, arena: &mut Arena<'a>) -> Result<Self> {
        let mut links = Self(arena.take(network.variables() as usize)?);
        links.list_children(network)?;
        links.visit_breadth_first(network).map(|()| links)
    }

    fn get(&self, index: u32) -> Result<&Record> {
        self.0.at(index as usize)
    }

    fn get_mut(&mut self, index: u32) -> Result<&mut Record> {
        self.0.at_mut(index as usize)
    }

    /// A counting sort of the arcs by parent.
    fn list_children<T: Real>(&mut self, network: &NetworkView<T>) -> Result<()> {
        let mut next_message = 0;
        for variable in 0..network.variables() {
            let family = network.family(variable)?;
            self.get_mut(variable)?.own_messages = next_message;
            next_message += family.states as u32;
            for (arc, &parent) in (family.first_arc as u32..).zip(family.parents) {
                self.get_mut(parent)?.children += 1;
                let record = self.get_mut(arc)?;
                (record.arc_messages, record.arc_child) = (next_message, variable);
                next_message += network.states(parent)?;
            }
        }
        let mut end = 0;
        for record in self.0.iter_mut() {
            end += record.children;
            (record.first_outgoing, record.reached_by) = (end, UNREACHED);
        }
        for variable in 0..network.variables() {
            let family = network.family(variable)?;
            for (arc, &parent) in (family.first_arc as u32..).zip(family.parents) {
                self.get_mut(parent)?.first_outgoing -= 1;
                self.get_mut(self.get(parent)?.first_outgoing)?.outgoing = arc;
            }
        }
        Ok(())
    }

    /// Reaching a variable a second time closes a loop.
    fn visit_breadth_first<T: Real>(&mut self, network: &NetworkView<T>) -> Result<()> {
        let (mut reached, mut next_root) = (0, 0);
        for place in 0..network.variables() {
            if place == reached {
                while self.get(next_root)?.reached_by != UNREACHED {
                    next_root += 1;
                }
                self.reach(next_root, ROOT, &mut reached)?;
            }
            let variable = self.visited(place)?;
            let (family, own) = (network.family(variable)?, *self.get(variable)?);
            for (arc, &parent) in (family.first_arc as u32..).zip(family.parents) {
                if arc != own.reached_by {
                    self.reach(parent, arc, &mut reached)?;
                }
            }
            for index in 0..own.children {
                let arc = self.get(own.first_outgoing + index)?.outgoing;
                if arc != own.reached_by {
                    self.reach(self.get(arc)?.arc_child, arc, &mut reached)?;
                }
            }
        }
        Ok(())
    }

    fn reach(&mut self, variable: u32, by: u32, reached: &mut u32) -> Result<()> {
        let before = core::mem::replace(&mut self.get_mut(variable)?.reached_by, by);
        require(before == UNREACHED, Error::NotPolytree)?;
        self.get_mut(*reached)?.visited = variable;
        *reached += 1;
        Ok(())
    }

    /// The variable at this place in an order that starts each tree at its root.
    pub fn visited(&self, place: u32) -> Result<u32> {
        Ok(self.get(place)?.visited)
    }

    pub fn is_root(&self, variable: u32) -> Result<bool> {
        Ok(self.get(variable)?.reached_by == ROOT)
    }

    pub fn children(&self, variable: u32) -> Result<u32> {
        Ok(self.get(variable)?.children)
    }

    pub fn own_messages(&self, variable: u32) -> Result<usize> {
        Ok(self.get(variable)?.own_messages as usize)
    }

    pub fn arc_messages(&self, arc: usize) -> Result<usize> {
        Ok(self.0.at(arc)?.arc_messages as usize)
    }

    /// The messages on the arc to one of a variable's children.
    pub fn child_messages(&self, variable: u32, child: u32) -> Result<usize> {
        self.arc_messages(self.get(self.get(variable)?.first_outgoing + child)?.outgoing as usize)
    }
}
