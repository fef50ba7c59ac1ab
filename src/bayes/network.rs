//! A checked view of a Bayesian network.
//!
//! Structure: the numbers of variables and arcs; a [`Node`] for each variable; the
//! parents, node after node. Numbers: the parameters, node after node.
//!
//! An integer image has the same structure. Its numbers are
//! [`Log`](crate::number::logarithm::Log)s, and one more is the room that they leave for likelihoods.

use bytemuck::{Pod, Zeroable};

use super::gate::Gate;
use super::readings::cuts::StoredCuts;
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::number::kernels;
use crate::{Error, Image, Real, Result};

/// The version of the layout.
pub const NETWORK_VERSION: u16 = 1;
/// The most states that a variable can have.
pub const MAX_STATES: usize = 65_000;

/// What is stored for one variable.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The number of states.
    pub states: u16,
    /// A [`Gate`].
    pub gate: u16,
    /// Where its parents end; they start where the previous node's do.
    pub parents_end: u32,
    /// Where its parameters end, likewise.
    pub numbers_end: u32,
    /// Its place in an order that puts parents before children.
    pub rank: u32,
    /// The variable whose rank is this node's index.
    pub ranked: u32,
}

/// A variable with its parents and parameters.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Family<'a, T> {
    pub states: usize,
    pub gate: Gate,
    pub parents: &'a [u32],
    pub numbers: &'a [T],
    /// Where `parents` starts among all the network's arcs.
    pub first_arc: usize,
    /// Where `numbers` starts among all the network's parameters.
    pub first_number: usize,
}

/// A network whose indices, sizes and probabilities have been checked, and which has no cycle.
#[derive(Clone, Copy, Debug)]
pub struct NetworkView<'a, T = f32> {
    nodes: &'a [Node],
    parents: &'a [u32],
    numbers: &'a [T],
    pub(super) cuts: StoredCuts<'a>,
}

impl<'a> NetworkView<'a> {
    /// Checks a network image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Network, NETWORK_VERSION)?;
        Self::checked(structure, numbers, StoredCuts::new(image), check_parameters)
    }

    /// Likewise for an integer image, whose numbers only a polytree can read.
    pub(crate) fn from_integer_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::IntegerNetwork, NETWORK_VERSION)?;
        // Any bits are a logarithm.
        Self::checked(structure, numbers, StoredCuts::new(image), |gate, states, _| {
            check_states(gate, states)
        })
    }
}

/// How many parameters a variable has, given the `nodes` that its parents are among.
pub(super) fn parameter_count(
    gate: Gate,
    states: usize,
    parents: &[u32],
    nodes: &[Node],
) -> Result<usize> {
    let mut rows = 1usize;
    for &parent in parents {
        let parent_states = usize::from(nodes.at(parent as usize)?.states);
        rows = match gate {
            Gate::Table => rows.saturating_mul(parent_states),
            _ => rows.saturating_add(parent_states),
        };
    }
    Ok(if gate == Gate::Sigmoid { rows } else { rows.saturating_mul(states) })
}

#[inline(always)]
fn check_states(gate: Gate, states: usize) -> Result<()> {
    let fits = if gate == Gate::Sigmoid { states == 2 } else { (1..=MAX_STATES).contains(&states) };
    require(fits, Error::BadArgument)
}

/// Checks that `numbers` are distributions over `states`, or a sigmoid's weights.
pub(super) fn check_parameters<T: Real>(gate: Gate, states: usize, numbers: &[T]) -> Result<()> {
    check_states(gate, states)?;
    if gate == Gate::Sigmoid {
        return require(numbers.iter().all(|weight| weight.is_finite()), Error::NotFinite);
    }
    numbers.chunks_exact(states).try_for_each(|row| kernels::distribution_sum(row).map(drop))
}

impl<'a, T: Real> NetworkView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        Self::checked(structure, numbers, StoredCuts::default(), check_parameters)
    }

    fn checked(
        structure: &'a [u32],
        numbers: &'a [T],
        cuts: StoredCuts<'a>,
        check_family: impl Fn(Gate, usize, &[T]) -> Result<()>,
    ) -> Result<Self> {
        let mut reader = Reader::new(structure);
        let [variables, arcs] = reader.array()?;
        let (nodes, parents) = (reader.records(variables as usize)?, reader.take(arcs as usize)?);
        let view = Self { nodes, parents, numbers, cuts };
        view.check(check_family).map_err(|_| Error::DamagedImage).map(|()| view)
    }

    /// For arrays that a builder has checked as it went.
    pub(super) fn trusted(nodes: &'a [Node], parents: &'a [u32], numbers: &'a [T]) -> Self {
        Self { nodes, parents, numbers, cuts: StoredCuts::default() }
    }

    fn check(&self, check_family: impl Fn(Gate, usize, &[T]) -> Result<()>) -> Result<()> {
        let arcs = self.nodes.last().map_or(0, |node| node.parents_end as usize);
        require(arcs == self.parents.len(), Error::BadArgument)?;
        for (variable, node) in (0..).zip(self.nodes) {
            let Family { states, gate, parents, numbers, .. } = self.family_in_a_call(variable)?;
            require(self.nodes.at(node.rank as usize)?.ranked == variable, Error::Cycle)?;
            for &parent in parents {
                require(self.nodes.at(parent as usize)?.rank < node.rank, Error::Cycle)?;
            }
            let expected = parameter_count(gate, states, parents, self.nodes)?;
            require(numbers.len() == expected, Error::BadArgument)?;
            check_family(gate, states, numbers)?;
        }
        Ok(())
    }

    /// The number of variables.
    pub fn variables(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// The number of arcs.
    pub fn arcs(&self) -> u32 {
        self.parents.len() as u32
    }

    /// How many states a variable has.
    pub fn states(&self, variable: u32) -> Result<u32> {
        Ok(self.nodes.at(variable as usize)?.states.into())
    }

    /// A variable's parents.
    pub fn parents(&self, variable: u32) -> Result<&'a [u32]> {
        let first =
            self.nodes.get((variable as usize).wrapping_sub(1)).map_or(0, |n| n.parents_end);
        self.parents.at(first as usize..self.nodes.at(variable as usize)?.parents_end as usize)
    }

    /// The variables, parents before children.
    #[doc(hidden)]
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = u32> + use<'a, T> {
        self.nodes.iter().map(|node| node.ranked)
    }

    #[doc(hidden)]
    pub fn nodes(&self) -> &'a [Node] {
        self.nodes
    }

    /// The parents of every variable, one after another.
    pub(super) fn all_parents(&self) -> &'a [u32] {
        self.parents
    }

    #[doc(hidden)]
    pub fn numbers(&self) -> &'a [T] {
        self.numbers
    }

    /// Like `family`, but its callers share one copy, to save flash.
    #[inline(never)]
    pub(super) fn family_in_a_call(&self, variable: u32) -> Result<Family<'a, T>> {
        self.family(variable)
    }

    #[doc(hidden)]
    #[inline]
    pub fn family(&self, variable: u32) -> Result<Family<'a, T>> {
        let node = self.nodes.at(variable as usize)?;
        let (first_arc, first_number) = (self.nodes.get((variable as usize).wrapping_sub(1)))
            .map_or((0, 0), |before| (before.parents_end as usize, before.numbers_end as usize));
        Ok(Family {
            states: node.states.into(),
            gate: *[Gate::Table, Gate::NoisyMax, Gate::NoisyMin, Gate::Sigmoid]
                .at(usize::from(node.gate))?,
            parents: self.parents.at(first_arc..node.parents_end as usize)?,
            numbers: self.numbers.at(first_number..node.numbers_end as usize)?,
            first_arc,
            first_number,
        })
    }
}
