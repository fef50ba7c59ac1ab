//! Defining an MDP on the device.

use core::marker::PhantomData;

use heapless::Vec;

use super::MdpView;
use super::model::Pair;
use crate::column::Column;
use crate::error::{At, require};
use crate::number::kernels;
use crate::{Error, Real, Result};

/// The arrays of an MDP under construction, wherever they are kept.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct MdpColumns<T, Ends, Pairs, Rewards, Successors, Probabilities> {
    pub actions: u32,
    /// Right up to `last_state`; `close` fills in the rest.
    pub pair_ends: Ends,
    pub pairs: Pairs,
    pub rewards: Rewards,
    pub successors: Successors,
    pub probabilities: Probabilities,
    /// The state of the last pair.
    pub last_state: u32,
    pub number: PhantomData<T>,
}

impl<T: Real, E, P, R, S, Q> MdpColumns<T, E, P, R, S, Q>
where
    E: Column<u32>,
    P: Column<Pair>,
    R: Column<T>,
    S: Column<u32>,
    Q: Column<T>,
{
    /// See [`Mdp::add`].
    pub fn add(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next: &[u32],
        row: &[T],
    ) -> Result<()> {
        let states = self.pair_ends.items().len();
        let in_range = next.iter().chain([&state]).all(|&s| (s as usize) < states);
        require(in_range && action < self.actions, Error::OutOfRange)?;
        require(next.len() == row.len(), Error::BadArgument)?;
        require(reward.is_finite(), Error::NotFinite)?;
        let total = kernels::distribution_sum(row)?;
        if let Some(last) = self.pairs.items().last() {
            require((state, action) != (self.last_state, last.action), Error::Duplicate)?;
            require((state, action) > (self.last_state, last.action), Error::OutOfOrder)?;
        }
        require(self.pairs.room() > 0 && self.successors.room() >= row.len(), Error::Full)?;

        for (&next, &probability) in next.iter().zip(row) {
            self.successors.append(next)?;
            self.probabilities.append(probability / total)?;
        }
        let before = self.pairs.items().len() as u32;
        self.pairs.append(Pair { action, end: self.successors.items().len() as u32 })?;
        self.rewards.append(reward)?;
        let ends = self.pair_ends.items_mut();
        ends.at_mut(self.last_state as usize..state as usize)?.fill(before);
        *ends.at_mut(state as usize)? = before + 1;
        self.last_state = state;
        Ok(())
    }

    /// Marks the states after the last pair's as terminal. More pairs may still be added.
    pub fn close(&mut self) -> Result<()> {
        let pairs = self.pairs.items().len() as u32;
        self.pair_ends.items_mut().at_mut(self.last_state as usize..)?.fill(pairs);
        Ok(())
    }
}

/// Overwrites a pair's reward and transitions, with no more of them than it has room for.
pub(super) fn replace_row<T: Real>(
    states: u32,
    (old_reward, old_next, old_row): (&mut T, &mut [u32], &mut [T]),
    (reward, next, row): (T, &[u32], &[T]),
) -> Result<()> {
    require(next.iter().all(|&state| state < states), Error::OutOfRange)?;
    require(next.len() == row.len(), Error::BadArgument)?;
    require(reward.is_finite(), Error::NotFinite)?;
    let total = kernels::distribution_sum(row)?;
    require(row.len() <= old_row.len(), Error::Full)?;
    *old_reward = reward;
    // Spare slots repeat the first successor, with no probability.
    old_next.fill(*next.at(0)?);
    old_row.fill(T::ZERO);
    kernels::copy(old_next, next);
    old_row.iter_mut().zip(row).for_each(|(old, &probability)| *old = probability / total);
    Ok(())
}

/// An MDP that owns its arrays: at most `STATES` states, `PAIRS` available state–action
/// pairs and `TRANSITIONS` transitions in all. A state with no pair is terminal.
#[derive(Clone, Debug)]
pub struct Mdp<const STATES: usize, const PAIRS: usize, const TRANSITIONS: usize, T = f32> {
    #[allow(clippy::type_complexity)]
    columns: MdpColumns<
        T,
        Vec<u32, STATES>,
        Vec<Pair, PAIRS>,
        Vec<T, PAIRS>,
        Vec<u32, TRANSITIONS>,
        Vec<T, TRANSITIONS>,
    >,
    discount: T,
}

impl<const STATES: usize, const PAIRS: usize, const TRANSITIONS: usize, T: Real>
    Mdp<STATES, PAIRS, TRANSITIONS, T>
{
    /// An MDP in which every state is still terminal.
    pub fn new(states: u32, actions: u32, discount: T) -> Result<Self> {
        require(states > 0 && discount.is_probability(), Error::BadArgument)?;
        let mut pair_ends = Vec::new();
        pair_ends.resize(states as usize, 0).map_err(|_| Error::Full)?;
        let columns = MdpColumns {
            actions,
            pair_ends,
            pairs: Vec::new(),
            rewards: Vec::new(),
            successors: Vec::new(),
            probabilities: Vec::new(),
            last_state: 0,
            number: PhantomData,
        };
        Ok(Self { columns, discount })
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
        self.columns.add(state, action, reward, next_states, probabilities)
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
        let (pair, range) = self.unchecked()?.locate(state, action)?;
        let columns = &mut self.columns;
        let old = (
            columns.rewards.at_mut(pair)?,
            columns.successors.at_mut(range.clone())?,
            columns.probabilities.at_mut(range)?,
        );
        replace_row(columns.pair_ends.len() as u32, old, (reward, next_states, probabilities))
    }

    /// The view that solvers read.
    pub fn view(&mut self) -> Result<MdpView<'_, T>> {
        self.unchecked()?.checked()
    }

    fn unchecked(&mut self) -> Result<MdpView<'_, T>> {
        self.columns.close()?;
        let columns = &self.columns;
        Ok(MdpView::from_arrays(
            (columns.actions, T::ONE - self.discount),
            &columns.pair_ends,
            (&columns.pairs, &columns.rewards),
            (&columns.successors, &columns.probabilities),
        ))
    }
}
