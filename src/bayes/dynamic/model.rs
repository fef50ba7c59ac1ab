//! A checked view of a two-slice network, as two programs for the frontier algorithm (Zweig 1996).
//!
//! The *frontier* is a table over the variables that are still needed. Each step multiplies it by
//! one variable's table, and sums out whatever is no longer needed. The first tick's program starts
//! from nothing, and the later ticks' from the belief. Both end in the next belief.
//!
//! Structure: the numbers of variables, of entries in the belief, and of axes; a hash of which
//! variables persist; where each variable's states end;
//! the steps of the first program, then of the second; their axes. Numbers: the tables.
//!
//! Version 2 is pruned for certain readings and questions. Before the steps it has their number in
//! each program, the numbers that the marginals take, and a [`Use`] for each variable. A variable
//! that must be read is in no frontier: its reading picks a slice of each child's table.

use bytemuck::{Pod, Zeroable};

use crate::bayes::junction::plan::{NONE, role};
use crate::bayes::network::MAX_STATES;
use crate::bayes::readings::cuts::{Cuts, StoredCuts};
use crate::bayes::readings::store::Readings;
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::memory::words_for;
use crate::number::fine::Packed;
use crate::{Error, Image, Real, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// That of a pruned network.
pub const PRUNED_VERSION: u16 = 2;
/// The memory that C's handle reserves.
pub const HANDLE_WORDS: usize = 64;
/// The most variables in a frontier.
pub const MAX_AXES: usize = 24;
/// The most parents that pick a slice of one table. No table with more could be stored.
const MAX_READINGS: usize = 32;
/// The most entries in all of a program's frontiers.
const MAX_CELLS: usize = 1 << 26;

/// Brings one variable into the frontier.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// The variable.
    pub variable: u32,
    /// Where its table starts.
    pub first_number: u32,
    /// Its stride in the new frontier, or 0 if it is summed out at once.
    pub stride: u32,
    /// The entries in the new frontier.
    pub size: u32,
    /// Where the old frontier's axes end; they start where the previous step's do.
    pub axes_end: u32,
}

/// A variable of the old frontier. The first axis changes fastest.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// Its states.
    pub size: u32,
    /// Its stride in the step's table, or 0 if it is not a parent.
    pub table_stride: u32,
    /// Its stride in the new frontier, or 0 if it is summed out.
    pub stride: u32,
}

impl Axis {
    /// A parent that must be read, in this tick or the last. These follow the frontier's own axes.
    pub fn of_reading(variable: u32, is_last: bool, table_stride: u32) -> Self {
        Self { size: 0, table_stride, stride: variable << 1 | u32::from(is_last) }
    }

    /// That variable, and whether the last tick's reading is meant.
    pub(super) fn reading(&self) -> (u32, bool) {
        (self.stride >> 1, self.stride & 1 != 0)
    }
}

/// What may be done with a variable.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Use {
    /// One of a plan's [`role`]s.
    pub role: u16,
    /// 0 if it has no forecast, since it depends on a variable that must be read.
    pub forecasts: u16,
    /// Where its marginal starts, or [`NONE`] if it is not kept.
    pub start: u32,
}

impl Use {
    /// The numbers in its marginal. If it must be read, one more has its state, for the next tick.
    pub fn numbers(&self, states: u32) -> u32 {
        states + u32::from(self.role == role::REQUIRED)
    }
}

/// A two-slice network whose every index has been checked.
#[derive(Clone, Copy, Debug)]
pub struct DynamicView<'a, T = f32> {
    state_ends: &'a [u32],
    /// Empty unless it is pruned.
    uses: &'a [Use],
    steps: &'a [Step],
    axes: &'a [Axis],
    pub(super) numbers: &'a [T],
    pub(super) cuts: StoredCuts<'a>,
    pub(super) interface_id: u32,
    pub(super) persistent_id: u32,
    pub(super) belief_size: u32,
    /// The entries in all the frontiers of one program, and in the largest.
    pub(super) cells: u32,
    pub(super) largest: u32,
    pub(super) most_states: u32,
    /// The numbers in all the marginals.
    pub(super) marginals: u32,
}

impl<'a> DynamicView<'a> {
    /// Checks the image of a two-slice network, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let version = image.version().clamp(VERSION, PRUNED_VERSION);
        let (structure, numbers) = image.contents(Kind::Dynamic, version)?;
        let view =
            Self::from_layout(version, structure, numbers).map_err(|_| Error::DamagedImage)?;
        Cuts::from_image(image)?;
        Ok(Self { cuts: StoredCuts::new(image), interface_id: image.interface_id(), ..view })
    }
}

impl<'a, T: Real> DynamicView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        Self::from_layout(VERSION, structure, numbers)
    }

    #[doc(hidden)]
    pub fn from_layout(version: u16, structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        require(numbers.iter().all(|number| number.is_up_to(T::ONE)), Error::BadProbability)?;
        let mut reader = Reader::new(structure);
        let [variables, belief_size, axes, persistent_id] = reader.array()?;
        let state_ends = reader.take(variables as usize)?;
        let ([steps, marginals], uses) = match version {
            VERSION => ([variables, *state_ends.last().unwrap_or(&0)], &[][..]),
            _ => (reader.array()?, reader.records(variables as usize)?),
        };
        require((1..=variables).contains(&steps), Error::BadArgument)?;
        let mut view = Self {
            state_ends,
            uses,
            marginals,
            steps: reader.records(2 * steps as usize)?,
            axes: reader.records(axes as usize)?,
            numbers,
            cuts: StoredCuts::default(),
            interface_id: 0,
            persistent_id,
            belief_size,
            cells: 0,
            largest: belief_size,
            most_states: 0,
        };
        require((belief_size as usize) < MAX_CELLS, Error::BadArgument)?;
        for variable in 0..variables {
            let states = view.place(variable)?.len();
            require((1..=MAX_STATES).contains(&states), Error::BadArgument)?;
            view.most_states = view.most_states.max(states as u32);
            let own = view.use_of(variable)?;
            let end = own.start.saturating_add(own.numbers(states as u32));
            let is_unkept = own.start == NONE && own.role != role::REQUIRED;
            require(is_unkept || end <= marginals, Error::OutOfRange)?;
        }
        let most = state_ends.last().map_or(0, |&states| states.saturating_add(variables));
        require(marginals <= most, Error::OutOfRange)?;
        view.check_program(0, 1)?;
        view.check_program(steps as usize, belief_size)?;
        Ok(view)
    }

    fn check_program(&mut self, first: usize, mut size: u32) -> Result<()> {
        let mut cells = 0u32;
        for index in first..first + self.steps() as usize {
            let (step, axes, readings) = self.step(index)?;
            let last_state = self.place(step.variable)?.len() as u32 - 1;
            let reach =
                |sum: u32, last: u32, stride: u32| sum.saturating_add(last.saturating_mul(stride));
            let (mut entries, mut last_number) =
                (1u32, step.first_number.saturating_add(last_state));
            let mut last_cell = reach(0, last_state, step.stride);
            for axis in axes {
                require((1..=MAX_STATES as u32).contains(&axis.size), Error::BadArgument)?;
                entries = entries.saturating_mul(axis.size);
                last_number = reach(last_number, axis.size - 1, axis.table_stride);
                last_cell = reach(last_cell, axis.size - 1, axis.stride);
            }
            for axis in readings {
                last_number =
                    reach(last_number, self.states(axis.reading().0)? - 1, axis.table_stride);
            }
            let fits = (last_number as usize) < self.numbers.len() && last_cell < step.size;
            // A frontier can grow only by the new variable.
            let is_filled = step.size <= size.saturating_mul(last_state + 1);
            require(
                axes.len() <= MAX_AXES
                    && readings.len() <= MAX_READINGS
                    && entries == size
                    && fits
                    && is_filled,
                Error::OutOfRange,
            )?;
            (size, cells) = (step.size, cells.saturating_add(step.size));
            require(cells as usize <= MAX_CELLS, Error::TooLarge)?;
            self.largest = self.largest.max(size);
        }
        self.cells = self.cells.max(cells);
        require(size == self.belief_size, Error::OutOfRange)
    }

    /// The number of variables in a slice.
    pub fn variables(&self) -> u32 {
        self.state_ends.len() as u32
    }

    /// How many states a variable has.
    pub fn states(&self, variable: u32) -> Result<u32> {
        Ok(self.place(variable)?.len() as u32)
    }

    /// The entries in the joint belief over the persistent variables.
    pub fn belief_size(&self) -> u32 {
        self.belief_size
    }

    /// The memory for a [`Filter`](super::Filter).
    pub fn memory_words(&self) -> usize {
        words_for::<Packed<T>>(self.masses())
            + 2 * words_for::<T>(self.marginals as usize)
            + Readings::<T>::memory_words(self.state_ends.len())
            + words_for::<u32>(self.cuts.open().value_words())
    }

    /// The entries of two beliefs, and of a tick's tables.
    pub(super) fn masses(&self) -> usize {
        (2 * self.belief_size + self.cells + 2 * self.largest + self.most_states) as usize
    }

    /// The steps in each program.
    pub(super) fn steps(&self) -> u32 {
        self.steps.len() as u32 / 2
    }

    pub(super) fn use_of(&self, variable: u32) -> Result<Use> {
        let general =
            Use { role: role::OPTIONAL, forecasts: 1, start: self.place(variable)?.start as u32 };
        Ok(self.uses.get(variable as usize).map_or(general, |&own| own))
    }

    /// Where a variable's probabilities are among the marginals, if they are kept.
    pub(super) fn marginal(&self, variable: u32) -> Result<core::ops::Range<usize>> {
        let start = self.use_of(variable)?.start;
        require(start != NONE, Error::OutsidePlan)?;
        Ok(start as usize..start as usize + self.place(variable)?.len())
    }

    /// Where a variable's states are among all of them.
    #[inline]
    fn place(&self, variable: u32) -> Result<core::ops::Range<usize>> {
        let start = self.state_ends.get((variable as usize).wrapping_sub(1)).map_or(0, |&end| end);
        Ok(start as usize..*self.state_ends.at(variable as usize)? as usize)
    }

    /// A step, the axes of its old frontier, and those of its parents that must be read.
    pub(super) fn step(&self, index: usize) -> Result<(&'a Step, &'a [Axis], &'a [Axis])> {
        let start = self.steps.get(index.wrapping_sub(1)).map_or(0, |before| before.axes_end);
        let step = self.steps.at(index)?;
        let axes = self.axes.at(start as usize..step.axes_end as usize)?;
        let own = axes.iter().position(|axis| axis.size == 0).unwrap_or(axes.len());
        Ok((step, axes.at(..own)?, axes.at(own..)?))
    }
}
