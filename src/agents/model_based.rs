//! Indirect learning (Kearns and Singh 1999): count transitions, and plan on the frequencies.
//!
//! The same counts serve a cautious agent, R-max (Brafman and Tennenholtz 2002) and MBIE-EB
//! (Strehl and Littman 2008), and any reward function. A state has two values: the best estimate
//! of its return, and what the agent's outlook makes of it.

use rand_core::Rng;

use super::agent::Agent;
use super::agent::sealed::Sealed;
use super::choice::{Choice, Fallback};
use super::counting::counts::{Pair, most_known};
use super::counting::replanner::Replanner;
use super::counting::settings::{ModelSettings, Rewards};
use super::counting::stored::{self, Counting};
use super::counting::valuation::{ESTIMATE, Valuation};
use super::counting::warm_start::warm_start;
use super::habits::respread;
use super::optimism::{Optimism, STANDARD_BONUS};
use crate::error::{At, require};
use crate::image::checksum;
use crate::mdp::Solver;
use crate::snapshot::{Kind, Snapshot};
use crate::work::budget::{Budget, progress};
use crate::{Decision, Error, Progress, Real, Reason, Result, Seeded, Word};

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

    /// A cautious agent knows a pair after one try, and has no bonus.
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
#[derive(Debug)]
pub(super) struct Rule<'a, T> {
    rewards: Option<&'a [T]>,
    discount: T,
    worst: T,
    scale: T,
    /// With the tries after which a pair is known.
    optimism: Option<(u32, Optimism<T>)>,
}

impl<'a, T: Real> Rule<'a, T> {
    fn new(
        planner: &Replanner<'a, T, Self>,
        outlook: Outlook<T>,
        table: &Option<Table<'a, T>>,
    ) -> Self {
        let Replanner { model, plan, discount, .. } = planner;
        let (known, bonus) = outlook.known_and_bonus();
        let rewards = table.map_or_else(|| model.rewards(), |table| table.range);
        let is_highest_known = table.is_some() || model.stated.highest.is_finite();
        let optimism = || Optimism::new(bonus, model, (rewards, is_highest_known), plan.horizon);
        Self {
            rewards: table.map(|table| table.rewards),
            discount: *discount,
            worst: rewards.worst(plan.horizon),
            scale: rewards.magnitude(),
            optimism: (outlook != Outlook::Cautious).then(|| (known, optimism())),
        }
    }
}

impl<T: Real> Valuation<T> for Rule<'_, T> {
    type Entry = [T; 2];
    const UNITS: u32 = 1;
    const TAKES_CENSUS: bool = true;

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

    fn pair(&self, pair: &Pair<T>, [future, hoped]: [T; 2]) -> Result<[T; 2]> {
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
pub struct ModelBased<'a, T: Real = f32, G = Seeded> {
    planner: Replanner<'a, T, Rule<'a, T>>,
    outlook: Outlook<T>,
    table: Option<Table<'a, T>>,
    generator: Option<G>,
}

impl<'a, T: Real> ModelBased<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Replanner::<T, Rule<T>>::memory_words(states, actions, successors)
    }

    /// A cautious agent. A backup of one state costs actions × (successors + 1) work units.
    pub fn new(settings: &ModelSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let planner = Replanner::new(settings, 0, memory)?;
        Ok(Self { planner, outlook: Outlook::Cautious, table: None, generator: None })
    }

    /// Takes its random actions from your own [generator](super#your-own-generator).
    pub fn with_generator<G: Rng>(self, generator: G) -> ModelBased<'a, T, G> {
        let Self { planner, outlook, table, .. } = self;
        ModelBased { planner, outlook, table, generator: Some(generator) }
    }
}

impl<'a, T: Real, G: Rng> ModelBased<'a, T, G> {
    /// Changes how the agent explores, at any time. Its estimates stay as they are.
    pub fn set_outlook(&mut self, outlook: Outlook<T>) -> Result<()> {
        let (known, bonus) = outlook.known_and_bonus();
        let most = most_known(self.planner.model.counts.states);
        require((1..=most).contains(&known), Error::BadArgument)?;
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
            require(rewards.len() == self.planner.model.counts.pairs(), Error::BadArgument)?;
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
        progress(self.planner.run(&self.rule(), &mut Budget::new(budget)))
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.model.overflowed
    }

    fn rule(&self) -> Rule<'a, T> {
        Rule::new(&self.planner, self.outlook, &self.table)
    }

    /// Which of a state's values the agent acts on.
    fn column(&self) -> usize {
        if self.planner.habits.is_frozen { ESTIMATE } else { OUTLOOK }
    }

    /// Plans a little if the plan is behind, and says whether it is ready.
    fn catch_up(&mut self, budget: fn(&Replanner<'a, T, Rule<'a, T>>) -> u32) -> Result<bool> {
        if self.planner.is_behind() {
            self.run(budget(&self.planner))?;
        }
        Ok(!self.planner.is_behind())
    }
}

impl<T: Real, G> Sealed for ModelBased<'_, T, G> {}

impl<T: Real, G: Rng> Agent<T> for ModelBased<'_, T, G> {
    // It shares the frame of C's wrapper, which takes a tenth off the stack.
    #[inline(always)]
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let allowed = self.planner.model.mask(state, allowed)?;
        require(self.catch_up(Replanner::budget_in_act)?, Error::NotReady)?;
        let (rule, column) = (self.rule(), self.column());
        self.planner.arrive(&rule, state, allowed.bits())?;
        let habits = &mut self.planner.habits;
        let (drawn, least, known) = match rule.optimism {
            Some((known, _)) if !habits.is_frozen => (None, 0, known),
            _ => (habits.explore(&mut self.generator), habits.least_visits, 1),
        };
        let estimate = |action| self.planner.choice(&rule, (state, action), column);
        let choice = match drawn {
            Some(bits) => estimate(allowed.draw(bits))?,
            None => Choice::best(allowed, least, estimate)?,
        };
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
        let mask = self.planner.model.mask(state, allowed)?;
        if !fallback.restrains(mask)? {
            return self.act(state, allowed);
        }
        self.catch_up(Replanner::budget_in_act)?;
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
        let unknown = |planner: &_| Rule::new(planner, self.outlook, &self.table).unknown();
        let counted = self.planner.count(unknown, (state, action), reward, next)?;
        if counted { self.planner.tick(&self.rule(), state) } else { Ok(()) }
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        let value = self.planner.choice(&self.rule(), (state, action), self.column())?.value;
        require(!self.planner.is_behind(), Error::NotReady).map(|()| value)
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        self.planner.model.visits(state, action)
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        let rule = self.rule();
        warm_start(&mut self.planner, &rule, solved, visits)?;
        if self.table.is_some() || solved.model().discount() != self.planner.discount {
            self.planner.fall_behind();
        }
        self.catch_up(Replanner::budget_at_once).map(drop)
    }

    fn freeze(&mut self, frozen: bool) {
        self.planner.habits.freeze(frozen);
    }
}

impl<G: Rng> Snapshot for ModelBased<'_, f32, G> {}

impl<'a, G: Rng> Counting<'a> for ModelBased<'a, f32, G> {
    type Valuation = Rule<'a, f32>;
    const KIND: Kind = Kind::ModelBased;

    fn planner(&self) -> &Replanner<'a, f32, Rule<'a, f32>> {
        &self.planner
    }

    fn planner_mut(&mut self) -> &mut Replanner<'a, f32, Rule<'a, f32>> {
        &mut self.planner
    }

    fn words(&self, index: usize) -> Option<&[u32]> {
        stored::array(&self.planner, index)
    }

    fn words_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        stored::array_mut(&mut self.planner, index)
    }

    fn settings_hash(&self) -> u32 {
        let Rewards { lowest, highest } = self.planner.model.stated;
        let [discount, lowest, highest] =
            [self.planner.discount, lowest, highest].map(f32::to_bits);
        checksum(&[discount, lowest, highest, self.table.map_or(0, |table| table.hash)])
    }

    /// Version 1 did not say which table its plan was for, so with a table nothing matches.
    fn hash_in_version_1(&self, range: Rewards<f32>) -> u32 {
        let (known, bonus) = self.outlook.known_and_bonus();
        let unknown = match self.outlook {
            Outlook::Cautious => range.worst(self.planner.plan.horizon),
            _ => range.best(self.planner.plan.horizon),
        };
        let bonus = bonus * (range.highest - range.lowest);
        let [discount, bonus, unknown] = [self.planner.discount, bonus, unknown].map(f32::to_bits);
        checksum(&[discount, known, bonus, unknown, self.table.map_or(0, |_| u32::MAX)])
    }

    fn outlook_hash(&self) -> Option<u32> {
        let (known, bonus) = self.outlook.known_and_bonus();
        Some(checksum(&[known, bonus.to_bits(), (self.outlook == Outlook::Cautious).into()]))
    }

    fn estimator(&self) -> Option<Rule<'a, f32>> {
        (self.outlook != Outlook::Cautious).then(|| self.rule())
    }

    fn replan(&mut self, budget: u32) {
        _ = self.run(budget);
    }
}
