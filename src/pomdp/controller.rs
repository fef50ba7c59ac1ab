//! A finite-state controller: each node has an action, and each observation leads to a node.
//!
//! Structure: the numbers of nodes, actions and observations, and the start node; then, in 16
//! bits, each node's action followed by its next nodes. There are no numbers.

use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, Reader};
use crate::trace::trace;
use crate::{Error, Image, Result};

/// The version of the layout.
pub const CONTROLLER_VERSION: u16 = 1;
/// The memory that C's handle reserves.
pub const CONTROLLER_WORDS: usize = 8;

/// A policy that takes one look-up a step, and no arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Controller<'a> {
    table: &'a [u16],
    /// The current node's action, and its next node after each observation.
    action: u32,
    next_nodes: &'a [u16],
    node: u32,
    start: u32,
}

impl<'a> Controller<'a> {
    /// Checks a controller's image, in linear time, and starts in its first node.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let mut words = Reader::new(image.contents(Kind::Controller, CONTROLLER_VERSION)?.0);
        let [nodes, actions, observations, start] = words.array()?;
        let width = (observations as usize).saturating_add(1);
        let table: &[u16] = words.records((nodes as usize).saturating_mul(width))?;
        let mut rest = table;
        while let Some(([action, next @ ..], after)) = rest.split_at_checked(width) {
            let valid = u32::from(*action) < actions && next.iter().all(|&n| u32::from(n) < nodes);
            require(valid, Error::DamagedImage)?;
            rest = after;
        }
        let next_nodes = table.get(1..width).or_refuse(Error::DamagedImage)?;
        let mut controller = Self { table, action: 0, next_nodes, node: 0, start };
        controller.reset().map_err(|_| Error::DamagedImage)?;
        Ok(controller)
    }

    /// Goes back to the start node.
    pub fn reset(&mut self) -> Result<()> {
        self.set_node(self.start)
    }

    /// The current node, which is all that the controller remembers.
    pub fn node(&self) -> u32 {
        self.node
    }

    /// Goes to a node, such as one that was saved.
    #[inline(never)]
    pub fn set_node(&mut self, node: u32) -> Result<()> {
        self.enter(node, (node as usize).saturating_mul(self.next_nodes.len() + 1))
    }

    /// `first` is where the node's row starts.
    #[inline(always)]
    fn enter(&mut self, node: u32, first: usize) -> Result<()> {
        let row = self.table.at(first..)?.at(..self.next_nodes.len() + 1)?;
        let (&action, next_nodes) = row.split_first().or_refuse(Error::OutOfRange)?;
        (self.node, self.action, self.next_nodes) = (node, action.into(), next_nodes);
        trace!("controller: node {=u32}, action {=u16}", node, action);
        Ok(())
    }

    /// The action to take now.
    pub fn action(&self) -> u32 {
        self.action
    }

    /// Takes in what was observed after that action.
    pub fn observe(&mut self, observation: u32) -> Result<()> {
        let node = *self.next_nodes.at(observation as usize)?;
        self.enter(node.into(), usize::from(node) * (self.next_nodes.len() + 1))
    }
}
