//! Defining an MDP on the device.

use bytemuck::Zeroable;

use super::layout::{Pair, StructureWriter, Written};
use super::model::MdpView;
use crate::error::{At, require};
use crate::number::kernels;
use crate::{Error, Real, Result};

/// A pair's transitions, checked with its reward for a model of some size.
#[derive(Clone, Copy)]
pub(crate) struct NewRow<'a, T> {
    pub(super) successors: &'a [u32],
    probabilities: &'a [T],
    total: T,
}

impl<'a, T: Real> NewRow<'a, T> {
    pub(super) fn checked(
        states: usize,
        reward: T,
        (successors, probabilities): (&'a [u32], &'a [T]),
    ) -> Result<Self> {
        require(successors.iter().all(|&next| (next as usize) < states), Error::OutOfRange)?;
        require(successors.len() == probabilities.len(), Error::BadArgument)?;
        require(reward.is_finite(), Error::NotFinite)?;
        let total = kernels::distribution_sum(probabilities)?;
        Ok(Self { successors, probabilities, total })
    }

    /// Writes the transitions over at least as many. Spare slots repeat the first successor, with
    /// no probability.
    pub(super) fn write(&self, successors: &mut [u32], probabilities: &mut [T]) {
        let first = self.successors.first().unwrap_or(&0);
        for (place, (next, probability)) in successors.iter_mut().zip(probabilities).enumerate() {
            *next = *self.successors.get(place).unwrap_or(first);
            *probability = self.probabilities.get(place).map_or(T::ZERO, |&p| p / self.total);
        }
    }
}

/// The arrays of an MDP under construction, wherever they are kept.
pub(super) struct Builder<'a, T> {
    pub actions: usize,
    pub structure: StructureWriter<'a>,
    pub rewards: &'a mut [T],
    pub probabilities: &'a mut [T],
}

impl<T: Real> Builder<'_, T> {
    /// See [`Mdp::add`]. Gives how much is then written.
    pub fn add(mut self, pair: (u32, u32), reward: T, row: (&[u32], &[T])) -> Result<Written> {
        let StructureWriter { pair_ends, pairs, successors, written } = &self.structure;
        let (states, place) = (pair_ends.len(), (pair.0 as usize, pair.1));
        require(place.0 < states && (pair.1 as usize) < self.actions, Error::OutOfRange)?;
        let row = NewRow::checked(states, reward, row)?;
        if let Some(last) = pairs.get(written.pairs.wrapping_sub(1)) {
            require(place != (written.last_state, last.action), Error::Duplicate)?;
            require(place > (written.last_state, last.action), Error::OutOfOrder)?;
        }
        let has_room = written.transitions + row.successors.len() <= successors.len();
        require(has_room && written.pairs < pairs.len(), Error::Full)?;

        let (pair, places) = self.structure.add(pair, row.successors.iter().copied())?;
        *self.rewards.at_mut(pair)? = reward;
        let successors = self.structure.successors.at_mut(places.clone())?;
        row.write(successors, self.probabilities.at_mut(places)?);
        Ok(self.structure.written)
    }
}

/// An MDP that owns its arrays: at most `STATES` states, `PAIRS` available state–action
/// pairs and `TRANSITIONS` transitions in all. A state with no pair is terminal.
#[derive(Clone, Debug)]
pub struct Mdp<const STATES: usize, const PAIRS: usize, const TRANSITIONS: usize, T = f32> {
    states: usize,
    actions: u32,
    discount: T,
    pair_ends: [u32; STATES],
    pairs: [Pair; PAIRS],
    rewards: [T; PAIRS],
    successors: [u32; TRANSITIONS],
    probabilities: [T; TRANSITIONS],
    written: Written,
}

impl<const STATES: usize, const PAIRS: usize, const TRANSITIONS: usize, T: Real>
    Mdp<STATES, PAIRS, TRANSITIONS, T>
{
    /// An MDP in which every state is still terminal.
    pub fn new(states: u32, actions: u32, discount: T) -> Result<Self> {
        require(states > 0 && discount.is_probability(), Error::BadArgument)?;
        require(states as usize <= STATES, Error::Full)?;
        Ok(Self {
            states: states as usize,
            actions,
            discount,
            pair_ends: [0; STATES],
            pairs: [Pair::zeroed(); PAIRS],
            rewards: [T::ZERO; PAIRS],
            successors: [0; TRANSITIONS],
            probabilities: [T::ZERO; TRANSITIONS],
            written: Written::default(),
        })
    }

    /// Makes `action` available in `state`, with its mean reward and where it leads.
    /// Add pairs in order of state, then action. The probabilities must sum to within
    /// 1e-4 of 1, and are rescaled.
    pub fn add(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_states: &[u32],
        probabilities: &[T],
    ) -> Result<()> {
        self.written =
            self.builder()?.add((state, action), reward, (next_states, probabilities))?;
        Ok(())
    }

    /// Changes a pair that was added, to at most as many successors. To plan again cheaply, give
    /// the old values to [`Solver::warm_start`](super::Solver::warm_start).
    pub fn replace(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_states: &[u32],
        probabilities: &[T],
    ) -> Result<()> {
        let (pair, places) = self.unchecked()?.locate(state, action)?;
        let row = NewRow::checked(self.states, reward, (next_states, probabilities))?;
        require(next_states.len() <= places.len(), Error::Full)?;
        *self.rewards.at_mut(pair)? = reward;
        row.write(self.successors.at_mut(places.clone())?, self.probabilities.at_mut(places)?);
        Ok(())
    }

    /// The view that solvers read.
    pub fn view(&mut self) -> Result<MdpView<'_, T>> {
        self.unchecked()?.checked()
    }

    fn builder(&mut self) -> Result<Builder<'_, T>> {
        let Self { pairs, rewards, successors, probabilities, .. } = self;
        let (pair_ends, written) = (self.pair_ends.at_mut(..self.states)?, self.written);
        let structure = StructureWriter { pair_ends, pairs, successors, written };
        Ok(Builder { actions: self.actions as usize, structure, rewards, probabilities })
    }

    fn unchecked(&mut self) -> Result<MdpView<'_, T>> {
        self.builder()?.structure.close()?;
        let Written { pairs, transitions, .. } = self.written;
        Ok(MdpView::from_arrays(
            (self.actions, T::ONE - self.discount),
            self.pair_ends.at(..self.states)?,
            (self.pairs.at(..pairs)?, self.rewards.at(..pairs)?),
            (self.successors.at(..transitions)?, self.probabilities.at(..transitions)?),
        ))
    }
}
