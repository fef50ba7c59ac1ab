//! Indirect learning (Kearns and Singh 1999): count transitions, and plan on the frequencies.
//!
//! The same counts serve a cautious agent, R-max (Brafman and Tennenholtz 2002) and MBIE-EB
//! (Strehl and Littman 2008), and any reward function.

use super::agent::{Agent, Best, sealed::Sealed};
use super::counts::{Counts, Pair};
use super::replanner::{ModelSettings, Replanner, Rewards, Valuation};
use crate::decision::Mask;
use crate::error::{At, require};
use crate::image::checksum;
use crate::mdp::Solver;
use crate::snapshot::{Contents, Identity, Kind, Scalars, Snapshot};
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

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
        /// Adds bonus/√n to a pair's reward, in units of the range of rewards.
        bonus: T,
    },
}

/// An outlook, worked out for one range of rewards.
#[derive(Clone, Copy, Debug)]
struct Rule<'a, T> {
    outlook: Outlook<T>,
    /// A reward for each pair, in place of the observed means.
    rewards: Option<&'a [T]>,
    range: Rewards<T>,
    discount: T,
    known: u32,
    bonus: T,
    unknown: T,
}

impl<T: Real> Rule<'_, T> {
    #[inline(always)]
    fn value(&self, pair: Pair<T>, values: &[[T; 1]]) -> Result<T> {
        if pair.visits < self.known {
            return Ok(self.unknown);
        }
        let mut reward =
            self.rewards.map_or(Ok(&pair.reward), |table| table.at(pair.index)).copied()?;
        if self.bonus > T::ZERO {
            reward += self.bonus / T::from_u32(pair.visits).sqrt();
        }
        let [future] = pair.expect(values)?;
        Ok(reward + self.discount * future)
    }

    fn best(
        &self,
        counts: &Counts<T>,
        values: &[[T; 1]],
        state: u32,
        allowed: Mask,
    ) -> Result<Best<T>> {
        let mut best = Best::NONE;
        for action in allowed.iter() {
            let pair = counts.pair(state, action)?;
            best.offer(action, self.value(pair, values)?, pair.visits);
        }
        require(best.value.is_finite(), Error::NotFinite).map(|()| best)
    }
}

impl<T: Real> Valuation<T, 1> for Rule<'_, T> {
    fn unknown(&self) -> [T; 1] {
        [self.unknown]
    }

    fn scale(&self) -> [T; 1] {
        [self.range.magnitude()]
    }

    fn is_optimistic(&self) -> bool {
        self.outlook != Outlook::Cautious
    }

    fn back_up(
        &self,
        counts: &Counts<T>,
        values: &[[T; 1]],
        state: u32,
        allowed: Mask,
    ) -> Result<[T; 1]> {
        self.best(counts, values, state, allowed).map(|best| [best.value])
    }
}

/// An agent that learns a model. Counts are halved before they overflow, so visits stay below
/// 2²⁰, or with more than 4,095 states, below 2³² divided by their number.
#[derive(Debug)]
pub struct ModelBased<'a, T = f32> {
    planner: Replanner<'a, T, 1>,
    rule: Rule<'a, T>,
}

impl<'a, T: Real> ModelBased<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Replanner::<T, 1>::memory_words(states, actions, successors)
    }

    /// A cautious agent. A backup of one state costs actions × (successors + 1) work units.
    pub fn new(settings: &ModelSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let (planner, _) = Replanner::new(settings, memory, 0)?;
        let rule = Rule {
            outlook: Outlook::Cautious,
            rewards: None,
            range: planner.rewards,
            discount: settings.discount,
            known: 1,
            bonus: T::ZERO,
            unknown: T::ZERO,
        };
        let mut agent = Self { planner, rule };
        agent.set_outlook(Outlook::Cautious).map(|()| agent)
    }

    /// Changes the outlook, and starts planning again from the same counts.
    pub fn set_outlook(&mut self, outlook: Outlook<T>) -> Result<()> {
        let (range, horizon) = (self.rule.range, self.planner.horizon);
        (self.rule.known, self.rule.bonus, self.rule.unknown) = match outlook {
            Outlook::Cautious => (1, T::ZERO, range.worst(horizon)),
            Outlook::Optimistic { known, bonus } => {
                require(
                    (1..=self.planner.counts.most_known()).contains(&known),
                    Error::BadArgument,
                )?;
                require(bonus >= T::ZERO && bonus <= T::from_u32(1000), Error::BadArgument)?;
                (known, bonus * (range.highest - range.lowest), range.best(horizon))
            }
        };
        self.rule.outlook = outlook;
        self.planner.restart([self.rule.unknown]);
        Ok(())
    }

    /// Starts planning again for another reward function: a reward for each pair, state by state.
    /// `None` goes back to the observed rewards, which are counted all along.
    pub fn set_rewards(&mut self, rewards: Option<&'a [T]>) -> Result<()> {
        let mut range = self.planner.rewards;
        if let Some(table) = rewards {
            let pairs = self.planner.counts.states as usize * self.planner.counts.actions as usize;
            require(table.len() == pairs, Error::BadArgument)?;
            require(table.iter().all(|reward| reward.is_finite()), Error::NotFinite)?;
            range = Rewards::new(
                table.iter().fold(T::INFINITY, |lowest, &reward| lowest.smaller(reward)),
                table.iter().fold(T::NEG_INFINITY, |highest, &reward| highest.larger(reward)),
            )?;
        }
        (self.rule.rewards, self.rule.range) = (rewards, range);
        self.set_outlook(self.rule.outlook)
    }

    /// Plans beyond what each tick does, until the values settle or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        self.planner.sweep_on(&self.rule, budget, None)
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.counts.overflowed
    }
}

impl<T> Sealed for ModelBased<'_, T> {}

impl<T: Real> Agent<T> for ModelBased<'_, T> {
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let allowed = self.planner.arrive(state, allowed)?;
        if !self.rule.is_optimistic()
            && let Some(action) = self.planner.habits.explore(allowed)
        {
            let (value, visits) = (self.value(state, action)?, self.visits(state, action)?);
            return Ok(Best { action, value, visits }.because(Reason::Exploring));
        }
        let best = self.rule.best(&self.planner.counts, self.planner.values, state, allowed)?;
        let is_known = best.visits >= self.rule.known;
        Ok(best.because(if is_known { Reason::Exploiting } else { Reason::Exploring }))
    }

    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let counted = self.planner.count((state, action), reward, (next_state, next_allowed))?;
        counted.map_or(Ok(()), |_| self.planner.tick(&self.rule, state))
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        self.rule.value(self.planner.counts.pair(state, action)?, self.planner.values)
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.planner.counts.pair(state, action)?.visits)
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        self.planner.warm_start(solved, visits)
    }

    fn freeze(&mut self, frozen: bool) {
        self.planner.habits.frozen = frozen;
    }
}

impl ModelBased<'_> {
    /// A stored plan is kept only if it was made under the same rule.
    fn settings_hash(&self) -> u32 {
        let Rule { discount, known, bonus, unknown, rewards, .. } = self.rule;
        let [discount, bonus, unknown] = [discount, bonus, unknown].map(f32::to_bits);
        checksum(&[discount, known, bonus, unknown, rewards.is_some().into()])
    }
}

impl Snapshot for ModelBased<'_> {}

impl Contents for ModelBased<'_> {
    fn identity(&self) -> Identity {
        Identity { kind: Kind::ModelBased, version: 1, shape: self.planner.shape(0) }
    }

    fn revision(&self) -> u32 {
        self.planner.habits.revision()
    }

    fn scalars(&self) -> Scalars {
        self.planner.scalars(0, self.settings_hash())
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
        let (_, settings) = self.planner.restore(scalars);
        if settings != self.settings_hash() {
            self.planner.restart(self.rule.unknown());
        } else if self.rule.rewards.is_some() {
            // The table may not be the one that the plan was made for.
            self.planner.unsettle();
        }
    }

    fn forget(&mut self) {
        self.planner.counts.clear();
        self.planner.restart(self.rule.unknown());
    }
}
