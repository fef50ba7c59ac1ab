//! Indirect learning (Kearns and Singh 1999): count transitions, and plan on the frequencies.
//!
//! The same counts serve a cautious agent, R-max (Brafman and Tennenholtz 2002) and MBIE-EB
//! (Strehl and Littman 2008), and any reward function. A state has two values: the best estimate
//! of its return, and what the agent's outlook makes of it.

use core::ops::Range;

use super::agent::Agent;
use super::agent::sealed::Sealed;
use super::choice::{Choice, Fallback};
use super::counting::{
    ESTIMATE, Fit, ModelSettings, Pair, Replanner, Rewards, Valuation, most_known,
};
use super::habits::respread;
use super::optimism::{Experience, Optimism, STANDARD_BONUS};
use crate::error::{At, require};
use crate::image::checksum;
use crate::mdp::Solver;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot, Spread};
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

/// The second of a state's values.
const OUTLOOK: usize = 1;

/// What to assume where the counts are silent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Outlook<T = f32> {
    /// An untried pair earns the least, and a sample that found no slot leads to the worst state.
    /// The choice for logged data. It explores only at random.
    Cautious,
    /// A pair earns the most until it is known, and a sample that found no slot leads to the best
    /// state. R-max has no bonus; MBIE-EB knows a pair after one try. With neither, the values are
    /// the upper end of a bracket whose lower end is the cautious one.
    Optimistic {
        /// The tries after which a pair is known.
        known: u32,
        /// Scales a bonus for retrying, which follows the rewards and the noise that have been seen.
        /// The standard is 0.1, and a large one gives nearly twice that.
        bonus: T,
    },
}

impl<T: Real> Outlook<T> {
    /// MBIE-EB with a bonus of 0.1, which needs no tuning.
    pub fn standard() -> Self {
        Self::Optimistic { known: 1, bonus: T::from_f32(STANDARD_BONUS) }
    }

    /// A cautious agent has the tries and bonus of one that has no optimism left.
    fn known_and_bonus(self) -> (u32, T) {
        match self {
            Self::Cautious => (1, T::ZERO),
            Self::Optimistic { known, bonus } => (known, bonus),
        }
    }
}

/// A reward for each pair, in place of the observed means.
#[derive(Clone, Copy, Debug)]
struct Table<'a, T> {
    rewards: &'a [T],
    range: Rewards<T>,
    hash: u32,
}

/// An outlook, worked out for what has been seen so far.
struct Rule<'a, T> {
    rewards: Option<&'a [T]>,
    discount: T,
    worst: T,
    scale: T,
    /// With the tries after which a pair is known.
    optimism: Option<(u32, Optimism<T>)>,
}

impl<T: Real> Valuation<T, 2> for Rule<'_, T> {
    const UNITS: u32 = 1;

    fn unknown(&self) -> [T; 2] {
        [self.worst, self.optimism.map_or(self.worst, |(_, optimism)| optimism.untried)]
    }

    fn solved(&self, value: T) -> [T; 2] {
        [value; 2]
    }

    fn floor(&self) -> [T; 2] {
        [self.worst; 2]
    }

    fn scale(&self) -> [T; 2] {
        [self.scale; 2]
    }

    fn elsewhere(&self) -> [T; 2] {
        [T::ONE, if self.optimism.is_some() { -T::ONE } else { T::ONE }]
    }

    #[inline(always)]
    fn pair(&self, pair: &Pair<T>, [future, hoped]: [T; 2]) -> Result<[T; 2]> {
        if pair.visits() == 0 {
            return Ok(self.unknown());
        }
        let reward = *self.rewards.map_or(Ok(&pair.reward), |table| table.at(pair.index))?;
        let estimate = reward + self.discount * future;
        let outlook = match &self.optimism {
            None => estimate,
            Some((known, optimism)) if pair.visits() < *known => optimism.untried,
            Some((_, optimism)) => optimism.raise(reward + self.discount * hoped, pair.visits()),
        };
        Ok([estimate, outlook])
    }
}

/// An agent that learns a model. Counts are halved before they overflow, so visits stay below
/// 2²⁰, or with more than 4,095 states, below 2³² divided by their number.
#[derive(Debug)]
pub struct ModelBased<'a, T = f32> {
    planner: Replanner<'a, T, 2>,
    outlook: Outlook<T>,
    table: Option<Table<'a, T>>,
}

impl<'a, T: Real> ModelBased<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Replanner::<T, 2>::memory_words(states, actions, successors)
    }

    /// A cautious agent. A backup of one state costs actions × (successors + 1) work units.
    pub fn new(settings: &ModelSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let planner = Replanner::new::<Rule<T>>(settings, 0, memory)?;
        Ok(Self { planner, outlook: Outlook::Cautious, table: None })
    }

    /// Changes how the agent explores, at any time. Its estimates stay as they are.
    pub fn set_outlook(&mut self, outlook: Outlook<T>) -> Result<()> {
        let (known, bonus) = outlook.known_and_bonus();
        require(
            (1..=most_known(self.planner.counts.states)?).contains(&known),
            Error::BadArgument,
        )?;
        require(bonus >= T::ZERO && bonus <= T::from_u32(1000), Error::BadArgument)?;
        self.outlook = outlook;
        self.planner.unsettle();
        Ok(())
    }

    /// Changes the chance of a random action, for a cautious agent.
    pub fn set_epsilon(&mut self, epsilon: T) -> Result<()> {
        self.planner.habits.set_epsilon(epsilon)
    }

    /// Follows a plant that drifts: whenever a state has had so many visits, its counts are halved.
    /// Give at least two for each action, or 0 to remember all that the counts can hold.
    pub fn set_forgetting(&mut self, visits: u32) -> Result<()> {
        self.planner.set_memory(visits)
    }

    /// Starts planning again for another reward function: a reward for each pair, state by state.
    /// `None` goes back to the observed rewards, which are counted all along. If the agent has
    /// learned anything, `act` gives [`Error::NotReady`] until [`run`](Self::run), or the ticks
    /// themselves, have made the new plan.
    pub fn set_rewards(&mut self, rewards: Option<&'a [T]>) -> Result<()> {
        let table = rewards.map(|rewards| {
            require(rewards.len() == self.planner.counts.pairs(), Error::BadArgument)?;
            let (any, mut range, mut hash) =
                (Rewards::stated(T::NEG_INFINITY, T::INFINITY)?, Rewards::EMPTY, 1);
            for &reward in rewards {
                any.check(reward)?;
                (range, hash) =
                    (range.including(reward), respread(hash ^ reward.to_f32().to_bits()));
            }
            Ok(Table { rewards, range, hash })
        });
        self.table = table.transpose()?;
        self.planner.fall_behind();
        Ok(())
    }

    /// Plans beyond what each tick does, until the values settle or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        self.planner.run(&self.rule(), budget)
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.counts.overflowed
    }

    fn rule(&self) -> Rule<'a, T> {
        let (planner, (known, bonus)) = (&self.planner, self.outlook.known_and_bonus());
        let rewards = self.table.map_or(planner.rewards(), |table| table.range);
        let experience = Experience {
            rewards,
            is_highest_known: self.table.is_some() || planner.stated.highest.is_finite(),
            census: planner.counts.census,
            steps: planner.steps,
            horizon: planner.horizon,
        };
        Rule {
            rewards: self.table.map(|table| table.rewards),
            discount: planner.discount,
            worst: rewards.worst(planner.horizon),
            scale: rewards.magnitude(),
            optimism: (self.outlook != Outlook::Cautious)
                .then(|| (known, Optimism::new(bonus, &experience))),
        }
    }

    /// Which of a state's values the agent acts on.
    fn column(&self) -> usize {
        if self.planner.habits.is_frozen() { ESTIMATE } else { OUTLOOK }
    }

    /// Plans a little if the plan is behind, and says whether it is ready.
    fn catch_up(&mut self, budget: u32) -> Result<bool> {
        if self.planner.is_behind() {
            self.run(budget)?;
        }
        Ok(!self.planner.is_behind())
    }
}

impl<T> Sealed for ModelBased<'_, T> {}

impl<T: Real> Agent<T> for ModelBased<'_, T> {
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let allowed = self.planner.mask(state, allowed)?;
        require(self.catch_up(self.planner.budget_in_act())?, Error::NotReady)?;
        let (rule, column) = (self.rule(), self.column());
        self.planner.arrive(&rule, state, allowed.bits())?;
        let habits = &mut self.planner.habits;
        let (drawn, least, known) = match rule.optimism {
            Some((known, _)) if !habits.is_frozen() => (None, 0, known),
            _ => (habits.explore(allowed), habits.least_visits(), 1),
        };
        let estimate = |action| self.planner.choice(&rule, (state, action), column);
        let choice = drawn.map_or_else(|| Choice::best(allowed, least, estimate), estimate)?;
        self.planner.habits.chosen = choice.action;
        let is_known = drawn.is_none() && choice.visits >= known;
        Ok(choice.because(if is_known { Reason::Exploiting } else { Reason::Exploring }))
    }

    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let mask = self.planner.mask(state, allowed)?;
        if !fallback.restrains(mask)? {
            return self.act(state, allowed);
        }
        self.catch_up(self.planner.budget_in_act())?;
        self.planner.settle(&self.rule(), state, mask, fallback)
    }

    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let next = (next_state, next_allowed);
        let counted = self.planner.count(&self.rule(), (state, action), reward, next)?;
        counted.map_or(Ok(()), |_| self.planner.tick(&self.rule(), state))
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        let value = self.planner.choice(&self.rule(), (state, action), self.column())?.value;
        require(!self.planner.is_behind(), Error::NotReady).map(|()| value)
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.planner.counts.pair(state, action)?.visits())
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        self.planner.warm_start(&self.rule(), solved, visits)?;
        if self.table.is_some() || solved.model().discount() != self.planner.discount {
            self.planner.fall_behind();
        }
        self.catch_up(self.planner.budget_at_once()).map(drop)
    }

    fn freeze(&mut self, frozen: bool) {
        self.planner.habits.freeze(frozen);
    }
}

/// The scalar with a hash of the outlook. The estimates hold whatever that was.
const OUTLOOK_HASH: usize = 12;

impl ModelBased<'_> {
    fn settings_hash(&self) -> u32 {
        let Rewards { lowest, highest } = self.planner.stated;
        let [discount, lowest, highest] =
            [self.planner.discount, lowest, highest].map(f32::to_bits);
        checksum(&[discount, lowest, highest, self.table.map_or(0, |table| table.hash)])
    }

    fn outlook_hash(&self) -> u32 {
        let (known, bonus) = self.outlook.known_and_bonus();
        checksum(&[known, bonus.to_bits(), (self.outlook == Outlook::Cautious).into()])
    }

    /// Version 1 did not say which table its plan was for, so with a table nothing matches.
    fn hash_in_version_1(&self) -> u32 {
        let (range, horizon) = (self.planner.range_in_version_1(), self.planner.horizon);
        let (known, bonus) = self.outlook.known_and_bonus();
        let unknown = match self.outlook {
            Outlook::Cautious => range.worst(horizon),
            _ => range.best(horizon),
        };
        let bonus = bonus * (range.highest - range.lowest);
        let [discount, bonus, unknown] = [self.planner.discount, bonus, unknown].map(f32::to_bits);
        checksum(&[discount, known, bonus, unknown, self.table.map_or(0, |_| u32::MAX)])
    }
}

impl Snapshot for ModelBased<'_> {}

impl Contents for ModelBased<'_> {
    fn identity(&self) -> Identity {
        self.planner.identity(Kind::ModelBased)
    }

    fn revision(&self) -> u32 {
        self.planner.habits.changes
    }

    fn generation(&self) -> u32 {
        self.planner.habits.generation
    }

    fn record(&self, array: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, self.planner.record_words(array)))
    }

    fn older_array(&self, _: u16, index: usize) -> Option<Spread> {
        // It had no array of rounds.
        self.planner.array_in_version_1(index).filter(|array| array.records > 0)
    }

    fn scalars(&self) -> Scalars {
        let mut scalars = self.planner.scalars(self.settings_hash());
        scalars[OUTLOOK_HASH] = self.outlook_hash();
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        self.planner.array(index)
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        self.planner.array_mut(index)
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        self.planner.accepts_scalars(scalars)
    }

    fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        self.planner.accepts(array, position, word, carry)
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.planner.restore(scalars);
        match self.planner.fit(scalars, [self.settings_hash(), self.hash_in_version_1()]) {
            // The counts have been checked, so planning cannot fail.
            Fit::Behind => _ = self.catch_up(self.planner.budget_at_once()),
            Fit::LacksEstimates if self.outlook != Outlook::Cautious => {
                self.planner.make_estimates(&self.rule());
            }
            _ if scalars[OUTLOOK_HASH] != self.outlook_hash() => self.planner.unsettle(),
            _ => {}
        }
    }

    fn forget(&mut self) {
        self.planner.forget();
    }
}
