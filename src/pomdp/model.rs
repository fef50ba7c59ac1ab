//! A checked view of a sparse POMDP, with the alpha vectors of its policy.
//!
//! Structure: the numbers of states, actions, observations, sensor tables, transitions, emissions
//! and vectors; where the transitions of each action and state end; each action's sensor table;
//! where the emissions of each table and observation end; each vector's action; then, in 16 bits,
//! each transition's next state and each emission's state. Numbers: the discount; the start; the
//! mean reward of each action and state; the probabilities of the transitions, then of the
//! emissions; the vectors.

use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, Reader};
use crate::number::kernels;
use crate::{Decision, Error, Image, Real, Reason, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// The memory that C's handle reserves.
pub const HANDLE_WORDS: usize = 48;

/// Rows of probabilities, each with a state.
#[derive(Clone, Copy, Debug)]
struct Sparse<'a, T> {
    ends: &'a [u32],
    states: &'a [u16],
    probabilities: &'a [T],
}

impl<'a, T: Real> Sparse<'a, T> {
    #[inline(always)]
    fn slices(&self, row: usize) -> Result<(&'a [u16], &'a [T])> {
        let start = self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end);
        let range = start as usize..*self.ends.at(row)? as usize;
        Ok((self.states.at(range.clone())?, self.probabilities.at(range)?))
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Result<impl Iterator<Item = (usize, T)> + use<'a, T>> {
        let (states, probabilities) = self.slices(row)?;
        Ok(states.iter().zip(probabilities).map(|(&state, &p)| (usize::from(state), p)))
    }

    /// The most entries in any of the blocks of so many rows.
    fn largest_block(&self, rows: usize) -> usize {
        let ends = self.ends.iter().skip(rows.saturating_sub(1)).step_by(rows.max(1));
        ends.fold((0, 0), |(most, start), &end| (most.max(end - start), end)).0 as usize
    }

    /// Checks every row, and gives the smallest probability.
    fn check(&self, states: usize) -> Result<T> {
        let mut smallest = T::ONE;
        for row in 0..self.ends.len() {
            require(self.slices(row)?.0.is_sorted_by(|a, b| a < b), Error::OutOfOrder)?;
            for (state, probability) in self.row(row)? {
                let valid = state < states && probability > T::ZERO && probability <= T::ONE;
                require(valid, Error::BadProbability)?;
                smallest = smallest.smaller(probability);
            }
        }
        Ok(smallest)
    }
}

/// A POMDP whose every index has been checked. A model written with costs has them here as
/// negative rewards.
#[derive(Clone, Copy, Debug)]
pub struct PomdpView<'a, T = f32> {
    transitions: Sparse<'a, T>,
    emissions: Sparse<'a, T>,
    tables: &'a [u32],
    vector_actions: &'a [u32],
    vectors: &'a [T],
    rewards: &'a [T],
    pub(super) start: &'a [T],
    /// A belief entry this large cannot underflow in one update.
    pub(super) safe_mass: T,
    /// The work units in a simulated step and the value of its leaf.
    pub(super) step_work: u32,
    discount: T,
    observations: u32,
}

impl<'a> PomdpView<'a> {
    /// Checks a POMDP image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Pomdp, VERSION)?;
        Self::from_parts(structure, numbers).map_err(|_| Error::DamagedImage)
    }
}

impl<'a, T: Real> PomdpView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        require(numbers.iter().all(|number| number.is_finite()), Error::NotFinite)?;
        let (mut words, mut numbers) = (Reader::new(structure), Reader::new(numbers));
        let [states, actions, observations, table_count, transitions, emissions, vectors] =
            words.array()?.map(|size| size as usize);
        require(actions > 0 && observations > 0, Error::BadArgument)?;
        let pairs = actions.saturating_mul(states);
        let (transition_ends, tables) = (words.take(pairs)?, words.take(actions)?);
        let emission_ends = words.take(table_count.saturating_mul(observations))?;
        let vector_actions = words.take(vectors)?;
        let ([discount], start, rewards) =
            (numbers.array()?, numbers.take(states)?, numbers.take(pairs)?);
        let mut sparse = |ends, count| -> Result<_> {
            Ok(Sparse { ends, states: words.records(count)?, probabilities: numbers.take(count)? })
        };
        let (transitions, emissions) =
            (sparse(transition_ends, transitions)?, sparse(emission_ends, emissions)?);
        let vectors = numbers.take(vectors.saturating_mul(states))?;

        require(discount.is_probability(), Error::BadArgument)?;
        require(tables.iter().all(|&table| (table as usize) < table_count), Error::OutOfRange)?;
        require(vector_actions.iter().all(|&a| (a as usize) < actions), Error::OutOfRange)?;
        kernels::distribution_sum(start)?;
        for pair in 0..pairs {
            kernels::distribution_sum(transitions.slices(pair)?.1)?;
        }
        let safe_mass =
            T::TWO * T::MIN_POSITIVE / transitions.check(states)? / emissions.check(states)?;
        // These are in reads of an entry, a dozen of which take as long as a planner's unit.
        let reads = transitions.largest_block(states)
            + 3 * emissions.largest_block(observations)
            + 6 * (states + vector_actions.len())
            + 5 * observations
            + vectors.len();
        Ok(Self {
            step_work: 2 + (reads / 12) as u32,
            transitions,
            emissions,
            tables,
            vector_actions,
            vectors,
            rewards,
            start,
            safe_mass,
            discount,
            observations: observations as u32,
        })
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.start.len() as u32
    }

    /// The number of actions.
    pub fn actions(&self) -> u32 {
        self.tables.len() as u32
    }

    /// The number of observations.
    pub fn observations(&self) -> u32 {
        self.observations
    }

    /// The discount.
    pub fn discount(&self) -> T {
        self.discount
    }

    /// Where `action` leads from `state`.
    #[inline(always)]
    pub(super) fn successors(
        &self,
        action: u32,
        state: usize,
    ) -> Result<impl Iterator<Item = (usize, T)> + use<'a, T>> {
        self.transitions.row(action as usize * self.start.len() + state)
    }

    /// The states that can give `observation` after `action`, in order, with its probability.
    pub(super) fn likelihoods(
        &self,
        action: u32,
        observation: u32,
    ) -> Result<impl Iterator<Item = (usize, T)> + use<'a, T>> {
        require(observation < self.observations, Error::OutOfRange)?;
        let table = *self.tables.at(action as usize)? as usize;
        self.emissions.row(table * self.observations as usize + observation as usize)
    }

    pub(super) fn expected_reward(&self, belief: &[T], action: u32) -> Result<T> {
        require(action < self.actions(), Error::OutOfRange)?;
        Ok(kernels::dot(belief, self.rewards.at(action as usize * self.start.len()..)?))
    }

    /// The first of the best vectors whose action is allowed.
    pub(super) fn decide(&self, belief: &[T], allowed: u32) -> Result<Decision<T>> {
        let allowed = Mask::new(allowed, self.actions())?;
        let mut best: Option<Decision<T>> = None;
        for (index, &action) in self.vector_actions.iter().enumerate() {
            if allowed.contains(action) {
                let value = kernels::dot(belief, self.vectors.at(index * self.start.len()..)?);
                if best.is_none_or(|best| value > best.value) {
                    best = Some(Decision { action, reason: Reason::Exploiting, value, visits: 0 });
                }
            }
        }
        best.or_refuse(Error::NoAction)
    }
}
