//! The layout of a plan.
//!
//! Structure: a [`PlanHeader`]; a [`Slot`] for each variable, then one for each conditioned
//! variable's current state; the [`Step`]s; the [`Offsets`]; the [`Output`]s in the order of their
//! steps; the [`Loop`]s; and a pool of lists. Numbers: `widest − 1` zeros, a one,
//! `widest − 1` zeros and `widest` ones, which serve as every indicator; then the tables.
//!
//! Some cells at the end may be left free, for the raw values of an image with ranges or formulas.
//!
//! Version 1 has no scale, no [`flag::IN_RANGE`] and no rescaled steps, and
//! zeros in their places, so it is read as version 2.
//!
//! An integer plan is an image of its own kind, with the same structure. Its numbers are
//! [`Log`](crate::number::logarithm::Log)s, and the last is the room that they leave for likelihoods.
//! Its runs have a width of 1. A step with a summed loop has one row, and those loops innermost.
//! Each total has its further places after it, and the last cells are [`LONG_SUM_CELLS`].

use bytemuck::{Pod, Zeroable};

use crate::bayes::readings::cuts::StoredCuts;
use crate::error::At;
use crate::memory::words_for;
use crate::{Error, Real, Result, Word};

/// The version of the layout.
pub const PLAN_VERSION: u16 = 2;
/// The version of an integer plan's.
pub const INTEGER_PLAN_VERSION: u16 = 1;
/// An integer plan adds at most so many terms in plain logarithms.
pub const SHORT_SUM: usize = 16;
/// Its offsets are below this, so that in bytes they still fit their 16 bits.
pub const INTEGER_OFFSET_LIMIT: u16 = 1 << 14;
/// It keeps two long sums in its cells.
pub const LONG_SUM_CELLS: usize = 4;
/// The words that a C handle takes.
pub const PLAN_HANDLE_WORDS: usize = 40;
/// The words that the C handle of a further question takes.
pub const QUESTION_HANDLE_WORDS: usize = 64;
/// An index that points nowhere.
pub const NONE: u32 = u32::MAX;
/// The most loops round one step's block.
pub const MAX_LOOPS: usize = 32;
/// Marks a step after which later products could leave the range of a float.
pub const RESCALED: u16 = 256;
/// A packed number holds any value from 2 to the minus this, up to 1.
pub const PACKED_RANGE: i32 = 1000;

/// The table of a [`RESCALED`] step is brought to exponents within this of 0.
pub fn rescaled_range<T: Real>() -> i32 {
    T::MAX_EXPONENT / 4
}

/// What is true of a whole plan.
pub mod flag {
    /// Before any scaling, no entry of any table exceeds 1, so an underflow loses at most its own size.
    pub const BOUNDED: u32 = 1;
    /// Moreover, no entry but zero is below the [`PACKED_RANGE`](super::PACKED_RANGE).
    pub const PACKED: u32 = 2;
    /// No cell is reused, and the pool says which steps read which.
    pub const INCREMENTAL: u32 = 4;
    /// Every variable has an indicator, so the most probable explanation can be traced.
    pub const EXPLAINS: u32 = 8;
    /// No hard readings can make a product underflow, so long as each rescaled table fits its range.
    pub const IN_RANGE: u32 = 16;
    /// The flags count so many of these for the exponent of all the leaves' scales together.
    pub const SCALE: u32 = 32;
    /// The numbers are fixed-point logarithms. Such a plan has no scale, and is [`PACKED`].
    pub const INTEGER: u32 = 1 << 31;
}

/// The sizes of a plan's parts.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct PlanHeader {
    pub flags: u32,
    pub variables: u32,
    /// The variables whose states are taken one combination at a time.
    pub conditioned: u32,
    pub steps: u32,
    /// The last of these leaves P(evidence) in its one cell.
    pub forward_steps: u32,
    pub outputs: u32,
    pub loops: u32,
    pub offsets: u32,
    /// The numbers kept in RAM.
    pub cells: u32,
    /// The cells that the forward steps write, counting a reused one each time.
    pub forward_cells: u32,
    /// The most states of any variable.
    pub widest: u32,
    /// The possible states of all the optional variables.
    pub likelihoods: u32,
    /// In an incremental plan, where the pool has the two steps that each step reads; then, for
    /// each step, each variable and one more, where the pool's list of its readers starts.
    pub links: u32,
}

/// Whether a variable has readings.
pub mod role {
    /// It never has one.
    pub const HIDDEN: u16 = 0;
    /// It may have one, which selects an indicator.
    pub const OPTIONAL: u16 = 1;
    /// It always has one, which selects a slice of each table that it is in.
    pub const REQUIRED: u16 = 2;
}

/// What a plan knows of a variable. Tables leave out the states that are never possible.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    /// All its states.
    pub states: u16,
    /// Its possible states.
    pub possible: u16,
    /// One of [`role`].
    pub role: u16,
    /// 1 if it may be asked about.
    pub queried: u16,
    /// Where the pool lists the possible states, if some are not.
    pub list: u32,
    /// The output with its marginal, or [`NONE`] if it is certain or not queried.
    pub output: u32,
    /// Where its likelihood starts, if it is optional. For a conditioned variable's second
    /// slot, the variable.
    pub place: u32,
}

/// Where a step finds a table: two bits of kind, then an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Operand(u32);

impl Operand {
    /// In RAM, from this cell.
    pub const CELLS: u32 = 0;
    /// In the image, from this number.
    pub const NUMBERS: u32 = 1;
    /// The indicator or likelihood of this slot.
    pub const READING: u32 = 2;
    /// A slice of a table in the image. Here the pool has its first number, a count, and that
    /// many pairs of a slot and a stride.
    pub const SLICE: u32 = 3;
    /// Indices are below this.
    pub const LIMIT: u32 = 1 << 30;

    #[allow(missing_docs)]
    pub const fn new(kind: u32, index: u32) -> Self {
        Self(kind * Self::LIMIT + index)
    }

    #[inline(always)]
    pub(super) const fn kind(self) -> u32 {
        self.0 / Self::LIMIT
    }

    #[inline(always)]
    pub(super) const fn index(self) -> usize {
        (self.0 % Self::LIMIT) as usize
    }
}

/// Which tables a step's innermost index `i` runs through.
pub mod run {
    /// `out += Σ left[i]·right[i]`.
    pub const SUMMED: u8 = 0;
    /// `out[i] += left·right[i]`.
    pub const RIGHT: u8 = 1;
    /// `out[i] += left[i]·right[i]`.
    pub const BOTH: u8 = 2;
}

/// Which routine does a step: one for each kind of run at widths 1 to 4, and one for longer runs.
pub fn kernel_index(run: u8, width: u16) -> u8 {
    3 * (width.clamp(1, 5) as u8 - 1) + run
}

/// The product of two tables, summed over the variables that the result lacks.
///
/// Each turn of its loops does one block: `rows` consecutive runs of the result, each the sum
/// of `terms` products, whose operands are at the next [`Offsets`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Step {
    pub out: u32,
    pub left: Operand,
    pub right: Operand,
    pub first_offset: u32,
    pub first_loop: u32,
    /// In the backward pass, the steps from this one to `end` serve no other outputs.
    pub end: u32,
    /// One of [`run`].
    pub run: u8,
    /// [`kernel_index`] of the run and the width. Storing it saves six instructions a step.
    pub kernel: u8,
    pub width: u16,
    pub rows: u8,
    pub terms: u8,
    /// The number of its loops, plus [`RESCALED`] if its table is then multiplied by a power of two.
    pub loops: u16,
}

impl Step {
    pub(super) fn is_rescaled(&self) -> bool {
        self.loops >= RESCALED
    }

    /// The cells in a row.
    #[inline(always)]
    pub(super) fn row_width(&self) -> usize {
        if self.run == run::SUMMED { 1 } else { self.width.into() }
    }

    /// The multiply-adds in a block.
    #[inline(always)]
    pub fn block_work(&self) -> u32 {
        u32::from(self.rows) * u32::from(self.terms) * u32::from(self.width)
    }

    /// The smallest parts of a block, and the multiply-adds in each: its runs if they are summed,
    /// and its columns if not.
    #[inline(always)]
    pub fn slivers(&self) -> (u32, u32) {
        let (runs, width) = (u32::from(self.rows) * u32::from(self.terms), self.width.into());
        if self.run == run::SUMMED { (runs, width) } else { (width, runs) }
    }
}

/// A loop round a block, with its strides. One with no stride in the result is summed over.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Loop {
    pub turns: u32,
    pub out: u32,
    pub left: u32,
    pub right: u32,
}

/// Where one term's operands are, from the start of the block's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(4))]
#[allow(missing_docs)]
pub struct Offsets {
    pub left: u16,
    pub right: u16,
}

/// A table that is proportional to a posterior.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Output {
    /// The step that writes it.
    pub step: u32,
    /// Its entries.
    pub size: u32,
    /// The cells that gather it over the conditioned states; with none, the step's own.
    pub total: u32,
    /// Whose marginal it is, less the variable's own likelihood; [`NONE`] for a joint.
    pub variable: u32,
}

/// A plan for exact inference, every index of which has been checked.
#[derive(Clone, Copy, Debug)]
pub struct PlanView<'a, T = f32> {
    pub(super) header: &'a PlanHeader,
    pub(super) slots: &'a [Slot],
    pub(super) steps: &'a [Step],
    pub(super) offsets: &'a [Offsets],
    /// The outputs, loops and pool, which are read too seldom to earn room in a handle.
    pub(super) rest: &'a [u32],
    pub(super) numbers: &'a [T],
    pub(super) cuts: StoredCuts<'a>,
}

/// `reach`, and `turns − 1` strides further. With no turns, or past any table, it is `u32::MAX`.
#[inline(never)]
pub(super) fn extended(reach: u32, turns: u32, stride: u32) -> u32 {
    let span = turns.checked_sub(1).and_then(|more| more.checked_mul(stride));
    span.map_or(u32::MAX, |span| span.saturating_add(reach))
}

impl PlanHeader {
    /// The host has multiplied the tables by powers of two, whose exponents sum to this.
    pub(super) fn scale(&self) -> i32 {
        (self.flags % flag::INTEGER / flag::SCALE) as i32
    }

    /// Whether the wide form of a `T` fits in its own cell.
    pub(super) fn packs<T>(&self) -> bool {
        self.flags & flag::PACKED != 0 && size_of::<T>() == size_of::<u32>()
    }

    /// The exponents that soft evidence adds, since it can take a packed number out of its range.
    pub(super) fn soft_exponents<T>(&self) -> usize {
        let is_float = self.flags & flag::INTEGER == 0;
        if is_float && self.packs::<T>() { self.cells as usize } else { 0 }
    }

    /// A bit for each output in focus; then, if incremental, a bit and a word for each step.
    pub(super) fn marks(&self) -> usize {
        let steps = if self.flags & flag::INCREMENTAL == 0 { 0 } else { self.steps as usize };
        self.outputs.div_ceil(32) as usize + steps.div_ceil(32) + steps
    }

    /// The memory for a junction tree.
    pub fn memory_words<T>(&self) -> usize {
        // No count is near enough to the limit of a `usize` to need `words_for`, which costs flash.
        let pairs = |count: usize| count.div_ceil(2);
        let (cells, slots) =
            (self.cells as usize, self.variables as usize + self.conditioned as usize);
        cells.div_ceil(size_of::<Word>() / size_of::<T>())
            + pairs(if self.packs::<T>() { 0 } else { cells })
            + pairs(slots)
            + pairs(self.marks())
    }

    /// The memory for soft evidence.
    pub fn likelihood_words<T>(&self) -> usize {
        words_for::<[T; 2]>(self.likelihoods as usize)
            + words_for::<i32>(self.soft_exponents::<T>())
    }

    /// The memory for an explanation, beyond that of its own junction tree.
    pub fn journal_words(&self) -> usize {
        words_for::<[u32; 2]>(self.forward_cells as usize)
            + words_for::<u16>(self.variables as usize)
    }

    /// The memory for the values of sensors, likewise.
    pub fn sensor_words<T>(&self) -> usize {
        words_for::<T>(self.variables as usize)
    }
}

impl<'a, T: Real> PlanView<'a, T> {
    /// The number of variables.
    pub fn variables(&self) -> u32 {
        self.header.variables
    }

    /// How many states a variable has.
    pub fn states(&self, variable: u32) -> Result<u32> {
        Ok(self.slot(variable)?.states.into())
    }

    /// The memory for [`JunctionTree::new`](super::JunctionTree::new).
    pub fn memory_words(&self) -> usize {
        self.header.memory_words::<T>()
    }

    /// The memory for [`JunctionTree::enable_likelihoods`](super::JunctionTree::enable_likelihoods).
    pub fn likelihood_words(&self) -> usize {
        self.header.likelihood_words::<T>()
    }

    pub(super) fn has(&self, flag: u32) -> bool {
        self.header.flags & flag != 0
    }

    #[inline(always)]
    pub(super) fn slot(&self, variable: u32) -> Result<&'a Slot> {
        let slot = self.slots.at(variable as usize)?;
        if variable < self.header.variables { Ok(slot) } else { Err(Error::OutOfRange.traced()) }
    }

    /// Outputs and loops are four words each.
    #[inline(always)]
    fn records<R: Pod>(&self, first: usize, count: usize) -> Result<&'a [R]> {
        let records = self.rest.as_chunks::<4>().0.at(first..)?.at(..count)?;
        bytemuck::try_cast_slice(records).map_err(|_| Error::DamagedImage)
    }

    #[inline(always)]
    pub(super) fn outputs(&self) -> Result<&'a [Output]> {
        self.records(0, self.header.outputs as usize)
    }

    /// A step's loops, innermost first.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn loops(&self, step: &Step) -> Result<&'a [Loop]> {
        let first = self.header.outputs.saturating_add(step.first_loop);
        self.records(first as usize, (step.loops % RESCALED).into())
    }

    /// The cells from the first that a step writes to the last.
    pub(super) fn size(&self, step: &Step) -> Result<u32> {
        let block = u32::from(step.rows) * step.row_width() as u32;
        let extend = |size, outer: &Loop| extended(size, outer.turns, outer.out);
        Ok(self.loops(step)?.iter().fold(block, extend))
    }

    pub(super) fn block_offsets(&self, step: &Step) -> Result<&'a [Offsets]> {
        let count = usize::from(step.rows) * usize::from(step.terms);
        self.offsets.at(step.first_offset as usize..)?.at(..count)
    }

    /// Where the pool starts.
    pub(super) fn pool_start(&self) -> *const u32 {
        self.rest.as_ptr().wrapping_add(4 * (self.header.outputs + self.header.loops) as usize)
    }

    /// The pool, from an index on.
    #[inline(always)]
    pub(super) fn pool(&self, index: usize) -> Result<&'a [u32]> {
        let start = 4 * (self.header.outputs + self.header.loops) as usize;
        self.rest.at(start..)?.at(index..)
    }

    /// The first number of a sliced table, and its slots with their strides.
    #[inline(never)]
    pub(super) fn slice(&self, operand: Operand) -> Result<(u32, &'a [[u32; 2]])> {
        match self.pool(operand.index())?.as_chunks().0 {
            [[first, count], strides @ ..] => Ok((*first, strides.at(..*count as usize)?)),
            _ => Err(Error::DamagedImage.traced()),
        }
    }

    /// A variable's possible states, if some are not.
    #[inline(never)]
    fn possible_states(&self, slot: &Slot) -> Option<&'a [u32]> {
        self.pool(slot.list as usize).ok()?.get(..slot.possible.into())
    }

    /// The state that has this index among a variable's possible ones.
    #[inline(never)]
    pub(super) fn state_at(&self, slot: &Slot, index: usize) -> Result<usize> {
        if slot.possible == slot.states {
            return Ok(index);
        }
        Ok(*self.possible_states(slot).unwrap_or_default().at(index)? as usize)
    }

    /// The index of a state among a variable's possible ones.
    pub(super) fn index_of(&self, slot: &Slot, state: u32) -> Option<u16> {
        if slot.possible == slot.states {
            return Some(state as u16);
        }
        self.possible_states(slot)?.binary_search(&state).ok().map(|index| index as u16)
    }
}
