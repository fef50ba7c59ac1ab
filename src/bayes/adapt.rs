//! Learning a network's tables on the device, by counting cases (Spiegelhalter and Lauritzen 1990).
//!
//! An image from `compile --method adaptive` is a junction tree's, with three optional sections:
//! the network's structure, its parameters, and for each of the plan's numbers, the parameter that
//! it copies or `u32::MAX`.

use core::ops::Range;

use super::gate::Gate;
use super::network::{Family, NetworkView};
use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, checksum, tag};
use crate::memory::{Arena, words_for};
use crate::number::dither::{GOLDEN, nudged};
use crate::number::kernels;
use crate::snapshot::{self, Contents, Identity, SCALARS, Scalars, Snapshot};
use crate::trace::trace;
use crate::{Error, Image, Result, Word};

/// Stands in a case for a variable that has no reading.
pub const MISSING: u32 = u32::MAX;
const SMALLEST_FLOAT: f32 = f32::from_bits(1);
const MOST_PRIOR_CASES: f32 = (1 << 20) as f32;
/// Far past any real count, yet no row of these can overflow.
const LARGEST_COUNT: f32 = (1u64 << 60) as f32;
/// Below this, a row forgets its rounding errors before they pass 10⁻⁴.
const QUICK_RETENTION: f32 = 0.999;

#[doc(hidden)]
pub mod internal {
    /// The memory that C's handle reserves.
    pub const HANDLE_WORDS: usize = 24;
    /// No learned probability but 0 is smaller unless it starts so, which a plan can count on.
    pub const SMALLEST: f32 = 1.0 / (1 << 24) as f32;
}

/// A count for each entry of a network's tables. Noisy and sigmoid nodes stay as they are.
///
/// Inference does not read the counts. [`write_image`](Self::write_image) makes an image with the
/// learned tables, to open like any other.
#[derive(Debug)]
pub struct Counts<'a> {
    image: &'a [u32],
    network: NetworkView<'a>,
    /// Empty if the image is a network's own.
    sources: &'a [u32],
    counts: &'a mut [f32],
    prior_cases: f32,
    retention: f32,
    is_frozen: bool,
    /// Moves on with each case, and decides which way its sums round.
    phase: u32,
    /// Ties a snapshot to the network's structure and names.
    shape: [u32; 4],
    revision: u32,
}

impl<'a> Counts<'a> {
    /// The memory needed for a network with so many table entries.
    pub const fn memory_words(entries: usize) -> usize {
        words_for::<f32>(entries)
    }

    /// Starts from a network's image, or one from `compile --method adaptive`. Each row of its
    /// tables weighs as much as `prior_cases`. A row's counts are multiplied by `retention`, in
    /// (0, 1], before each case that falls in it, so it remembers about 1/(1 − retention) cases.
    pub fn new(
        words: &'a [u32],
        prior_cases: f32,
        retention: f32,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let valid = prior_cases > 0.0 && prior_cases <= MOST_PRIOR_CASES;
        require(valid && retention > 0.0 && retention <= 1.0, Error::BadArgument)?;
        let image = Image::new(words)?;
        let section = |tag| image.section(tag).or_refuse(Error::WrongKind);
        let is_plan = image.is(Kind::JunctionPlan);
        let (structure, network, sources) = if is_plan {
            let (structure, sources) = (section(tag::NETWORK)?, section(tag::SOURCES)?);
            let numbers = bytemuck::try_cast_slice(section(tag::PARAMETERS)?)
                .map_err(|_| Error::DamagedImage)?;
            let is_source = |&source: &u32| source == MISSING || (source as usize) < numbers.len();
            let fits = sources.len() == section(tag::NUMBERS)?.len() && !sources.is_empty();
            require(fits && sources.iter().all(is_source), Error::DamagedImage)?;
            (structure, NetworkView::from_parts(structure, numbers)?, sources)
        } else {
            (section(tag::STRUCTURE)?, NetworkView::from_image(image)?, &[][..])
        };
        let entries = network.numbers().len();
        let mut counts = Self {
            image: words.at(..*words.at(2)? as usize)?,
            network,
            sources,
            counts: Arena::new(memory).take_as_found(entries)?,
            prior_cases,
            retention,
            is_frozen: false,
            phase: 0,
            shape: [image.interface_id(), checksum(structure), entries as u32, 0],
            revision: 0,
        };
        counts.forget();
        Ok(counts)
    }

    /// Stops or resumes learning.
    pub fn freeze(&mut self, frozen: bool) {
        trace!("counts: frozen is {}", frozen);
        self.is_frozen = frozen;
    }

    /// Counts a case: a state or [`MISSING`] for each variable. A table learns only if its
    /// variable and all its parents have readings. Takes time linear in the arcs and states.
    pub fn learn(&mut self, case: &[u32]) -> Result<()> {
        require(case.len() == self.network.variables() as usize, Error::BadArgument)?;
        for (variable, &state) in (0..).zip(case) {
            require(state == MISSING || state < self.network.states(variable)?, Error::OutOfRange)?;
        }
        if self.is_frozen {
            return Ok(());
        }
        self.revision = self.revision.wrapping_add(1);
        self.phase = self.phase.wrapping_add(GOLDEN);
        // A large count would round a new case away, and stored images ask for no memory to carry a
        // remainder. So each sum rounds up or down as a dither says, which keeps a count of any age
        // right to about 3·10⁻⁴. The dither is odd and has 23 bits, so whole counts below 2²⁴ are exact.
        let (dither, loss) = ((self.phase >> 9 | 1) << 9, 1.0 - self.retention);
        let add = |count: &mut f32, step: f32| *count = nudged(*count, step, dither);
        for (variable, &state) in (0..).zip(case).filter(|reading| *reading.1 != MISSING) {
            let family = self.network.family(variable)?;
            if let Some(row) = self.row_of(&family, case)? {
                let row = self.counts.at_mut(row..row + family.states)?;
                if self.retention < QUICK_RETENTION {
                    kernels::scale(row, self.retention);
                } else if self.retention < 1.0 {
                    row.iter_mut().for_each(|count| add(count, -loss * *count));
                }
                add(row.at_mut(state as usize)?, 1.0);
            }
        }
        Ok(())
    }

    /// Where a case's row starts, if the family has a table and every parent a reading.
    fn row_of(&self, family: &Family<'_, f32>, case: &[u32]) -> Result<Option<usize>> {
        let mut row = 0;
        for &parent in family.parents {
            let state = *case.at(parent as usize)?;
            if state == MISSING || family.gate != Gate::Table {
                return Ok(None);
            }
            row = row * self.network.states(parent)? as usize + state as usize;
        }
        Ok((family.gate == Gate::Table).then_some(family.first_number + row * family.states))
    }

    /// Writes a variable's learned table: a distribution for each combination of its parents'
    /// states, the last parent fastest. An entry that started above 0 stays so, and falls below
    /// 2⁻²⁴ only if it started there.
    pub fn table(&self, variable: u32, out: &mut [f32]) -> Result<()> {
        let Family { states, gate, numbers, first_number, .. } = self.network.family(variable)?;
        let out = out.get_mut(..numbers.len()).or_refuse(Error::TooLittleMemory)?;
        kernels::copy(out, numbers);
        if gate != Gate::Table || states == 0 {
            return Ok(());
        }
        for (out, counts) in
            out.chunks_mut(states).zip(self.counts.at(first_number..)?.chunks(states))
        {
            let total = kernels::sum(counts);
            // A row with no weight, as only a snapshot can have, keeps its prior.
            for (probability, &count) in out.iter_mut().zip(counts).filter(|_| total > 0.0) {
                let least = match *probability {
                    start if start == 0.0 && count == 0.0 => 0.0,
                    start if start == 0.0 || start >= internal::SMALLEST => internal::SMALLEST,
                    _ => SMALLEST_FLOAT,
                };
                *probability = if count / total > least { count / total } else { least };
            }
        }
        Ok(())
    }

    /// Writes the image that the counts started from, with the learned tables, in linear time.
    /// It has the same size, and needs the same memory.
    pub fn write_image<'b>(&self, buffer: &'b mut [u32]) -> Result<&'b [u32]> {
        let image = Image::unverified(self.image)?;
        let start_of = |tag| {
            let section = image.section(tag).or_refuse(Error::DamagedImage)?;
            Ok((section.as_ptr().addr() - self.image.as_ptr().addr()) / size_of::<u32>())
        };
        let numbers = start_of(tag::NUMBERS)?;
        let parameters = if self.sources.is_empty() { numbers } else { start_of(tag::PARAMETERS)? };
        let copy = buffer.get_mut(..self.image.len()).or_refuse(Error::TooLittleMemory)?;
        kernels::copy(copy, self.image);
        for variable in 0..self.network.variables() {
            let table = copy.at_mut(parameters + self.network.family(variable)?.first_number..)?;
            self.table(
                variable,
                bytemuck::try_cast_slice_mut(table).map_err(|_| Error::Misaligned)?,
            )?;
        }
        for (index, &source) in self.sources.iter().enumerate().filter(|entry| *entry.1 != MISSING)
        {
            *copy.at_mut(numbers + index)? = *copy.at(parameters + source as usize)?;
        }
        let (stored, covered) = copy.split_last_mut().or_refuse(Error::DamagedImage)?;
        *stored = checksum(covered);
        Ok(copy)
    }
}

impl Snapshot for Counts<'_> {}

/// The first scalar is the phase of the dither.
impl Contents for Counts<'_> {
    fn identity(&self) -> Identity {
        Identity { kind: snapshot::Kind::NetworkCounts, version: 1, shape: self.shape }
    }

    fn revision(&self) -> u32 {
        self.revision
    }

    /// A row of a table.
    fn record(&self, _: usize, position: usize) -> Option<Range<usize>> {
        let variable =
            self.network.nodes().partition_point(|node| node.numbers_end as usize <= position);
        let (first, states) =
            self.network.family(variable as u32).map_or((0, 1), |f| (f.first_number, f.states));
        let row = snapshot::even_record(position.saturating_sub(first), states);
        Some(first + row.start..first + row.end)
    }

    fn scalars(&self) -> Scalars {
        let mut scalars = [0; SCALARS];
        scalars[0] = self.phase;
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        snapshot::as_words(self.counts).filter(|_| index == 0)
    }

    fn array_mut(&mut self, _: usize) -> Option<&mut [u32]> {
        snapshot::as_words_mut(self.counts)
    }

    fn accepts_scalars(&self, _: &Scalars) -> bool {
        true
    }

    fn accepts(&self, _: usize, _: usize, word: u32, _: &mut u32) -> bool {
        (0.0..=LARGEST_COUNT).contains(&f32::from_bits(word))
    }

    fn restore(&mut self, scalars: &Scalars) {
        (self.phase, self.revision) = (scalars[0], self.revision.wrapping_add(1));
    }

    fn forget(&mut self) {
        for (count, &number) in self.counts.iter_mut().zip(self.network.numbers()) {
            // A sigmoid's weights are not counts, and are never read from here.
            *count = if (0.0..2.0).contains(&number) { self.prior_cases * number } else { 0.0 };
        }
        self.restore(&[0; SCALARS]);
    }
}
