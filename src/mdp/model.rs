//! A checked view of a sparse MDP.

use core::ops::Range;

use bytemuck::Pod;

use super::layout::{Pair, Sizes, VERSION};
use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, Reader};
use crate::number::kernels;
use crate::{Error, Image, Real, Result};

/// What an action does in one state.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Row<'a, T> {
    pub action: u32,
    pub reward: T,
    pub successors: &'a [u32],
    pub probabilities: &'a [T],
}

impl<T: Real> Row<'_, T> {
    /// Each next state that is possible, with its probability.
    #[inline]
    pub fn outcomes(&self) -> impl Iterator<Item = (usize, T)> {
        let all = self.successors.iter().zip(self.probabilities);
        all.map(|(&next, &probability)| (next as usize, probability)).filter(|o| o.1 > T::ZERO)
    }
}

/// An MDP whose every index has been checked.
#[derive(Clone, Copy, Debug)]
pub struct MdpView<'a, T = f32> {
    pub(super) pair_ends: &'a [u32],
    pub(super) pairs: &'a [Pair],
    pub(super) successors: &'a [u32],
    pub(super) rewards: &'a [T],
    pub(super) probabilities: &'a [T],
    /// 1 − discount, which keeps its precision when the discount is near 1.
    pub(super) stopping: T,
    pub(super) actions: u32,
    pub(crate) findings: Findings<T>,
}

/// What checking a model found out about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Findings<T> {
    /// The size of the smallest reward but 0, and at most 1. Limits on rounding are set by this
    /// and by the values, never by the largest reward, which may be a penalty that nobody pays.
    pub reward_unit: T,
    pub most_successors: u32,
    pub has_terminals: bool,
}

impl<T: Real> Findings<T> {
    pub(super) fn include_reward(&mut self, reward: T) {
        if reward != T::ZERO {
            self.reward_unit = self.reward_unit.smaller(reward.abs());
        }
    }
}

impl<'a> MdpView<'a> {
    /// Checks an MDP image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Mdp, VERSION)?;
        Self::from_parts(structure, numbers)
    }
}

impl<'a, T: Real> MdpView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        Self::unchecked(structure, numbers)?.checked().map_err(|_| Error::DamagedImage)
    }

    /// Checks every index and number, in linear time.
    pub(super) fn checked(self) -> Result<Self> {
        require(self.stopping.is_probability(), Error::BadArgument)?;
        self.checked_by(
            Findings { reward_unit: T::ONE, ..self.findings },
            #[inline(always)]
            |findings, reward, probabilities| {
                require(reward.is_finite(), Error::NotFinite)?;
                kernels::distribution_sum(probabilities)?;
                findings.include_reward(reward);
                Ok(())
            },
        )
    }

    /// The same MDP with another discount, in [0, 1].
    pub fn with_discount(self, discount: T) -> Result<Self> {
        require(discount.is_probability(), Error::BadArgument)?;
        Ok(Self { stopping: T::ONE - discount, ..self })
    }

    /// The discount.
    pub fn discount(&self) -> T {
        T::ONE - self.stopping
    }
}

/// The layout is the same for floats and for integers.
impl<'a, T: Pod> MdpView<'a, T> {
    /// Finds the arrays, in constant time. No solver may see them before they are checked.
    #[inline]
    pub(super) fn unchecked(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        let (mut structure, mut numbers) = (Reader::new(structure), Reader::new(numbers));
        let [states, actions, pairs, transitions] = structure.array()?;
        let [stopping] = numbers.array()?;
        Ok(Self::from_arrays(
            (actions, stopping),
            structure.take(states as usize)?,
            (structure.records(pairs as usize)?, numbers.take(pairs as usize)?),
            (structure.take(transitions as usize)?, numbers.take(transitions as usize)?),
        ))
    }

    /// Likewise, from the arrays themselves.
    #[inline]
    pub(super) fn from_arrays(
        (actions, stopping): (u32, T),
        pair_ends: &'a [u32],
        (pairs, rewards): (&'a [Pair], &'a [T]),
        (successors, probabilities): (&'a [u32], &'a [T]),
    ) -> Self {
        let findings =
            Findings { reward_unit: T::zeroed(), most_successors: 0, has_terminals: false };
        Self { pair_ends, pairs, successors, rewards, probabilities, stopping, actions, findings }
    }

    /// Checks every index, and lets `check` see each pair's reward and probabilities.
    #[inline(always)]
    pub(super) fn checked_by(
        self,
        mut findings: Findings<T>,
        check: impl Fn(&mut Findings<T>, T, &[T]) -> Result<()>,
    ) -> Result<Self> {
        let Self { pair_ends, pairs, successors, rewards, probabilities, actions, .. } = self;
        require(!pair_ends.is_empty(), Error::BadArgument)?;
        let sizes_agree = pairs.len() == rewards.len() && successors.len() == probabilities.len();
        require(sizes_agree, Error::BadArgument)?;
        let last_successor = successors.iter().fold(0, |last, &next| next.max(last));
        require((last_successor as usize) < pair_ends.len(), Error::OutOfRange)?;

        let mut start = 0;
        for &end in pair_ends {
            let own = pairs.at(start..end as usize)?;
            require(own.is_sorted_by(|a, b| a.action < b.action), Error::OutOfOrder)?;
            findings.has_terminals |= own.is_empty();
            start = end as usize;
        }
        require(start == pairs.len(), Error::OutOfRange)?;

        let mut start = 0;
        for (pair, &reward) in pairs.iter().zip(rewards) {
            require(pair.action < actions, Error::OutOfRange)?;
            check(&mut findings, reward, probabilities.at(start as usize..pair.end as usize)?)?;
            findings.most_successors = findings.most_successors.max(pair.end - start);
            start = pair.end;
        }
        Ok(Self { findings, ..self })
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.pair_ends.len() as u32
    }

    /// The number of actions, not all of which need be available in every state.
    pub fn actions(&self) -> u32 {
        self.actions
    }

    /// 1 − discount, as stored.
    #[doc(hidden)]
    pub fn stopping(&self) -> T {
        self.stopping
    }

    /// Each pair's mean reward.
    #[doc(hidden)]
    pub fn rewards(&self) -> &'a [T] {
        self.rewards
    }

    #[doc(hidden)]
    pub fn sizes(&self) -> Sizes {
        Sizes {
            states: self.pair_ends.len(),
            actions: self.actions as usize,
            pairs: self.pairs.len(),
            transitions: self.successors.len(),
        }
    }

    /// Whether some state is terminal, or is left by no action.
    pub fn has_goals(&self) -> bool {
        (0..self.pair_ends.len()).any(|state| self.is_goal(state))
    }

    #[doc(hidden)]
    pub fn is_goal(&self, state: usize) -> bool {
        self.successors_of(state).is_ok_and(|all| all.iter().all(|&next| next as usize == state))
    }

    pub(super) fn is_terminal(&self, state: usize) -> bool {
        self.pairs_of(state).is_none_or(|pairs| pairs.is_empty())
    }

    /// The places of a state's pairs.
    #[doc(hidden)]
    #[inline]
    pub fn pairs_of(&self, state: usize) -> Option<Range<usize>> {
        let start = self.pair_ends.get(state.wrapping_sub(1)).map_or(0, |&end| end);
        Some(start as usize..*self.pair_ends.get(state)? as usize)
    }

    /// The same, for a state that must exist.
    #[inline]
    pub(super) fn own_pairs(&self, state: usize) -> Result<Range<usize>> {
        self.pairs_of(state).or_refuse(Error::OutOfRange)
    }

    /// The number of a pair's transitions, or 0 if there is no such pair.
    #[inline]
    pub(super) fn row_length(&self, pair: u32) -> u32 {
        let end = self.pairs.get(pair as usize).map(|own| own.end);
        end.map_or(0, |end| end - self.first_transition(pair as usize) as u32)
    }

    /// Where the transitions of a pair start.
    #[inline]
    pub(super) fn first_transition(&self, pair: usize) -> usize {
        self.pairs.get(pair.wrapping_sub(1)).map_or(0, |before| before.end as usize)
    }

    /// The successors of all of a state's pairs.
    #[doc(hidden)]
    #[inline]
    pub fn successors_of(&self, state: usize) -> Result<&'a [u32]> {
        let pairs = self.pairs_of(state).or_refuse(Error::OutOfRange)?;
        self.successors.at(self.first_transition(pairs.start)..self.first_transition(pairs.end))
    }

    #[doc(hidden)]
    #[inline]
    pub fn row(&self, pair: usize) -> Result<Row<'a, T>> {
        let Pair { action, end } = *self.pairs.at(pair)?;
        let range = self.first_transition(pair)..end as usize;
        Ok(Row {
            action,
            reward: *self.rewards.at(pair)?,
            successors: self.successors.at(range.clone())?,
            probabilities: self.probabilities.at(range)?,
        })
    }

    /// The place of a pair, or [`Error::NoAction`] if it is not available.
    #[doc(hidden)]
    pub fn find_pair(&self, state: u32, action: u32) -> Result<usize> {
        let pairs = self.pairs_of(state as usize).or_refuse(Error::OutOfRange)?;
        require(action < self.actions, Error::OutOfRange)?;
        let own = self.pairs.at(pairs.clone())?;
        let place = own.binary_search_by_key(&action, |pair| pair.action);
        Ok(pairs.start + place.map_err(|_| Error::NoAction)?)
    }

    /// The place of a pair, and of its transitions.
    #[doc(hidden)]
    pub fn locate(&self, state: u32, action: u32) -> Result<(usize, Range<usize>)> {
        let pair = self.find_pair(state, action)?;
        Ok((pair, self.first_transition(pair)..self.first_transition(pair + 1)))
    }

    /// The work units in one state's backup.
    #[inline]
    pub(super) fn state_work(&self, state: usize) -> u32 {
        let pairs = self.pairs_of(state).unwrap_or_default();
        let transitions = self.first_transition(pairs.end) - self.first_transition(pairs.start);
        (1 + pairs.len() + transitions) as u32
    }

    /// The work units in one backup of every state.
    pub fn sweep_work(&self) -> u64 {
        self.pair_ends.len() as u64 + self.pairs.len() as u64 + self.successors.len() as u64
    }
}
