//! The one writer of a network's layout, for the host and for builders on a device. On a device,
//! parents come before their children, so no cycle can form.

use core::marker::PhantomData;

use heapless::Vec;

use super::gate::Gate;
use super::network::{NetworkView, Node, check_parameters, parameter_count};
use crate::column::{Column, SliceColumn};
use crate::error::{At, require};
use crate::number::kernels;
use crate::{Error, Real, Result};

/// How many of each a network has, or has room for.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Sizes {
    pub variables: usize,
    pub arcs: usize,
    pub numbers: usize,
}

impl Sizes {
    pub(super) fn heading(self) -> [u32; 2] {
        [self.variables as u32, self.arcs as u32]
    }

    pub(super) fn node_words(self) -> usize {
        self.variables.saturating_mul(size_of::<Node>() / size_of::<u32>())
    }

    /// The length of the structure: its heading, the nodes, and the parents.
    pub fn structure_words(self) -> usize {
        self.node_words().saturating_add(self.arcs).saturating_add(self.heading().len())
    }
}

/// Columns that lie where an image has them.
pub type SliceColumns<'a, T> =
    NetworkColumns<T, SliceColumn<'a, Node>, SliceColumn<'a, u32>, SliceColumn<'a, T>>;

impl<'a, T> SliceColumns<'a, T> {
    /// Lays a network of this `capacity` over memory, of which so much is already `used`.
    pub fn over(
        structure: &'a mut [u32],
        numbers: &'a mut [T],
        capacity: Sizes,
        used: Sizes,
    ) -> Result<Self> {
        let short = Error::TooLittleMemory;
        let (heading, rest) = structure.split_first_chunk_mut().ok_or(short)?;
        *heading = capacity.heading();
        let (nodes, parents) = rest.split_at_mut_checked(capacity.node_words()).ok_or(short)?;
        let nodes = bytemuck::try_cast_slice_mut(nodes).map_err(|_| short)?;
        Ok(Self {
            nodes: SliceColumn::resume(nodes, used.variables),
            parents: SliceColumn::resume(parents, used.arcs),
            numbers: SliceColumn::resume(numbers, used.numbers),
            number: PhantomData,
        })
    }
}

/// The arrays of a network under construction, wherever they are kept.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct NetworkColumns<T, Nodes, Parents, Numbers> {
    pub nodes: Nodes,
    pub parents: Parents,
    pub numbers: Numbers,
    pub number: PhantomData<T>,
}

impl<T: Real, N: Column<Node>, P: Column<u32>, V: Column<T>> NetworkColumns<T, N, P, V> {
    /// Adds a variable with its parameters, and returns its index.
    pub fn add(&mut self, gate: Gate, states: u32, parents: &[u32], numbers: &[T]) -> Result<u32> {
        let states = states as usize;
        require(self.make_room(gate, states, parents)? == numbers.len(), Error::BadArgument)?;
        check_parameters(gate, states, numbers)?;
        for row in numbers.chunks_exact(if gate == Gate::Sigmoid { 1 } else { states.max(1) }) {
            let total = if gate == Gate::Sigmoid { T::ONE } else { kernels::sum(row) };
            row.iter().try_for_each(|&number| self.numbers.append(number / total))?;
        }
        self.close_node(gate, states, parents)
    }

    /// See [`Network::add_noisy_or`].
    pub fn add_noisy_or(&mut self, parents: &[u32], links: &[T], leak: T) -> Result<u32> {
        let count = self.make_room(Gate::NoisyMax, 2, parents)?;
        let is_binary =
            |&p: &u32| self.nodes.items().get(p as usize).is_some_and(|n| n.states == 2);
        require(parents.iter().all(is_binary) && count == 4 * links.len() + 2, Error::BadArgument)?;
        require(links.iter().chain([&leak]).all(|q| q.is_probability()), Error::BadProbability)?;
        for fires in links.iter().flat_map(|&link| [T::ZERO, link]).chain([leak]) {
            self.numbers.append(T::ONE - fires)?;
            self.numbers.append(fires)?;
        }
        self.close_node(Gate::NoisyMax, 2, parents)
    }

    /// Checks the parents and the capacities, and returns the number of parameters.
    fn make_room(&self, gate: Gate, states: usize, parents: &[u32]) -> Result<usize> {
        let count = parameter_count(gate, states, parents, self.nodes.items())?;
        for (index, parent) in parents.iter().enumerate() {
            require(!parents.at(..index)?.contains(parent), Error::Duplicate)?;
        }
        let fits = self.nodes.room() > 0 && self.parents.room() >= parents.len();
        require(fits && self.numbers.room() >= count, Error::Full).map(|()| count)
    }

    /// Ends a variable whose parameters have been appended, and returns its index. Checks nothing.
    pub fn close_node(&mut self, gate: Gate, states: usize, parents: &[u32]) -> Result<u32> {
        parents.iter().try_for_each(|&parent| self.parents.append(parent))?;
        let variable = self.nodes.items().len() as u32;
        self.nodes.append(Node {
            states: states as u16,
            gate: gate as u16,
            parents_end: self.parents.items().len() as u32,
            numbers_end: self.numbers.items().len() as u32,
            rank: variable,
            ranked: variable,
        })?;
        Ok(variable)
    }

    /// For variables that were not added parents first: gives an order in which they are.
    pub fn set_order(&mut self, order: impl Iterator<Item = u32>) -> Result<()> {
        for (rank, variable) in order.enumerate() {
            self.nodes.items_mut().at_mut(rank)?.ranked = variable;
            self.nodes.items_mut().at_mut(variable as usize)?.rank = rank as u32;
        }
        Ok(())
    }

    /// How much has been added.
    pub fn sizes(&self) -> Sizes {
        let (variables, arcs) = (self.nodes.items().len(), self.parents.items().len());
        Sizes { variables, arcs, numbers: self.numbers.items().len() }
    }

    /// The network so far.
    pub fn view(&self) -> NetworkView<'_, T> {
        NetworkView::trusted(self.nodes.items(), self.parents.items(), self.numbers.items())
    }
}

/// A network that owns its tables: at most `VARS` variables, `PARAMS` table entries and
/// `ARCS` arcs. Each `add` returns the new variable's index, counting from 0.
#[derive(Clone, Debug, Default)]
pub struct Network<const VARS: usize, const PARAMS: usize, const ARCS: usize = PARAMS, T = f32> {
    columns: NetworkColumns<T, Vec<Node, VARS>, Vec<u32, ARCS>, Vec<T, PARAMS>>,
}

impl<const VARS: usize, const PARAMS: usize, const ARCS: usize, T: Real>
    Network<VARS, PARAMS, ARCS, T>
{
    /// A network with no variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a variable. `table` has a row of `states` probabilities for each combination of
    /// the parents' states, the last parent changing fastest. Each row must sum to within
    /// 1e-4 of 1, and is rescaled.
    pub fn add(&mut self, states: u32, parents: &[u32], table: &[T]) -> Result<u32> {
        self.columns.add(Gate::Table, states, parents, table)
    }

    /// Adds a two-state variable that each two-state parent, when in state 1, switches to
    /// state 1 with the probability in `links`; `leak` does so with no cause. Takes four
    /// entries a parent, and two more.
    pub fn add_noisy_or(&mut self, parents: &[u32], links: &[T], leak: T) -> Result<u32> {
        self.columns.add_noisy_or(parents, links, leak)
    }

    /// Adds a variable that takes the highest of the states drawn by its parents and a leak.
    /// `rows` has a distribution for each state of each parent in turn, then the leak's.
    pub fn add_noisy_max(&mut self, states: u32, parents: &[u32], rows: &[T]) -> Result<u32> {
        self.columns.add(Gate::NoisyMax, states, parents, rows)
    }

    /// Adds a two-state variable whose state 1 has probability 1/(1 + exp(−z)). `weights` has
    /// a term of z for each state of each parent in turn, then the bias.
    pub fn add_sigmoid(&mut self, parents: &[u32], weights: &[T]) -> Result<u32> {
        self.columns.add(Gate::Sigmoid, 2, parents, weights)
    }

    /// The view that algorithms read.
    pub fn view(&self) -> NetworkView<'_, T> {
        self.columns.view()
    }
}
