//! E³, "explicit explore or exploit" (Kearns and Singh 2002).
//!
//! A state is known once each allowed action has been tried m times. In an unknown state the agent
//! takes the least tried action. In a known one it consults two models, in both of which the
//! unknown states absorb: one values the observed rewards, and the other the chance of escaping to
//! an unknown state. It exploits if that meets its target, or if escape is unlikely. A practical m
//! is far below the paper's, and carries no guarantee.

mod average;
mod models;
mod stored;

use self::average::Rounds;
use self::models::Models;
use super::agent::{Agent, sealed::Sealed};
use super::replanner::{ModelSettings, Replanner, Valuation};
use crate::error::require;
use crate::mdp::Solver;
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

/// The anytime form first doubles its demands after this many steps, and then at each fourfold.
const FIRST_DOUBLING: u32 = 1000;
const LONGEST_MIXING_TIME: u32 = 1 << 16;

/// The problem, and how much E³ wants to know of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct E3Settings<T = f32> {
    /// Sizes, rewards and budget. E³ draws no random numbers.
    pub model: ModelSettings<T>,
    /// m: the tries of each allowed action after which a state is known. Default: 8.
    pub known: u32,
    /// Double m, and any mixing time, at steps 1,000·4ᵏ, so that no early error lasts.
    /// Default: false.
    pub anytime: bool,
    /// If not 0, maximise the mean reward over this many steps, from 2 to 65,536, and ignore the
    /// discount. Every state must be reachable from every other. Default: 0.
    pub mixing_time: u32,
    /// Exploit wherever the known states promise this return, or with a mixing time, this mean
    /// reward. Default: `None`, explore all that can be reached.
    pub target: Option<T>,
    /// Explore while the discounted chance of escape exceeds this. It must be below
    /// discount^distance for the states worth finding. Default: 0.01.
    pub escape_threshold: T,
}

impl<T: Real> E3Settings<T> {
    /// The defaults for a problem.
    pub fn new(model: ModelSettings<T>) -> Self {
        let escape_threshold = T::from_f32(0.01);
        Self { model, known: 8, anytime: false, mixing_time: 0, target: None, escape_threshold }
    }
}

/// An agent that explores on purpose. Its [`Reason`] says whether it is wandering, exploring or
/// exploiting, and its values are the exploit model's.
#[derive(Debug)]
pub struct E3<'a, T = f32> {
    planner: Replanner<'a, T, 2>,
    models: Models<T>,
    /// Empty unless there is a mixing time.
    rounds: Rounds<'a, T>,
    discount: T,
    first_known: u32,
    first_mixing_time: u32,
    anytime: bool,
    target: Option<T>,
    escape_threshold: T,
    steps: u32,
}

impl<'a, T: Real> E3<'a, T> {
    /// The memory needed with no mixing time.
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Replanner::<T, 2>::memory_words(states, actions, successors)
    }

    /// The further memory needed with a mixing time.
    pub const fn mixing_words(states: usize) -> usize {
        2 * Replanner::<T, 2>::value_words(states)
    }

    /// A backup of one state costs 2 × actions × (successors + 1) work units.
    pub fn new(settings: &E3Settings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let E3Settings { model, known, anytime, mixing_time, target, escape_threshold } = *settings;
        let most_known = super::counts::Counts::<T>::count_limit(model.states)? / 2;
        require((1..=most_known).contains(&known), Error::BadArgument)?;
        require(mixing_time != 1 && mixing_time <= LONGEST_MIXING_TIME, Error::BadArgument)?;
        require(escape_threshold.is_probability(), Error::BadArgument)?;
        require(target.is_none_or(T::is_finite), Error::NotFinite)?;
        let extra = if mixing_time > 0 { Self::mixing_words(model.states as usize) } else { 0 };
        let (planner, mut arena) = Replanner::new(&model, memory, extra)?;
        let entries = if mixing_time > 0 { 2 * planner.values.len() } else { 0 };
        let mut agent = Self {
            models: Models::discounted(known, model.discount, &planner),
            planner,
            rounds: Rounds { values: arena.take(entries)? },
            discount: model.discount,
            first_known: known,
            first_mixing_time: mixing_time,
            anytime,
            target,
            escape_threshold,
            steps: 0,
        };
        agent.set_demands();
        agent.planner.restart(agent.models.unknown());
        Ok(agent)
    }

    fn doublings(&self) -> u32 {
        let doublings = (self.steps / FIRST_DOUBLING).checked_ilog2().map_or(0, |log| log / 2 + 1);
        if self.anytime { doublings } else { 0 }
    }

    /// Sets m and the mixing time for the steps so far.
    fn set_demands(&mut self) {
        let factor = 1 << self.doublings();
        let known = self.first_known.saturating_mul(factor).min(self.planner.counts.most_known());
        self.models = match self.first_mixing_time.saturating_mul(factor) {
            0 => Models::discounted(known, self.discount, &self.planner),
            steps => Models::average(known, steps.min(LONGEST_MIXING_TIME), &self.planner),
        };
    }

    /// Plans beyond what each tick does, until the values settle or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        match self.models.mixing_time {
            0 => self.planner.sweep_on(&self.models, budget, None),
            _ => self.rounds.run(&mut self.planner, &self.models, budget),
        }
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.counts.overflowed
    }
}

impl<T> Sealed for E3<'_, T> {}

impl<T: Real> Agent<T> for E3<'_, T> {
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let allowed = self.planner.arrive(state, allowed)?;
        let choices =
            self.models.choices(&self.planner.counts, self.planner.values, state, allowed)?;
        let promised = self.models.reported(choices.exploit.value);
        let (choice, reason) = if self.planner.habits.frozen {
            (choices.exploit, Reason::Exploiting)
        } else if choices.wander.visits < self.models.known {
            (choices.wander, Reason::Wandering)
        } else if self.target.is_some_and(|target| promised >= target) {
            (choices.exploit, Reason::Exploiting)
        } else if choices.escape > self.escape_threshold {
            (choices.explore, Reason::Exploring)
        } else if self.target.is_some() {
            (choices.exploit, Reason::TargetUnreachable)
        } else {
            (choices.exploit, Reason::Exploiting)
        };
        Ok(Decision { value: self.models.reported(choice.value), ..choice.because(reason) })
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
        let Some(visits) = counted else { return Ok(()) };
        let doublings = self.doublings();
        self.steps = self.steps.saturating_add(1);
        if self.doublings() != doublings {
            self.set_demands();
            self.planner.unsettle();
        }
        if self.models.mixing_time == 0 {
            return self.planner.tick(&self.models, state);
        }
        // A round takes many sweeps, so one starts only when the model has really changed.
        if visits == self.models.known || visits.is_power_of_two() {
            self.planner.unsettle();
        }
        self.run(self.planner.sweep_budget).map(drop)
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        let [value, _] =
            self.models.values(self.planner.counts.pair(state, action)?, self.planner.values)?;
        Ok(self.models.reported(value))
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
