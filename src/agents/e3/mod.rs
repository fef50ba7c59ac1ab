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

use self::models::{EXPLOIT, Models};
use super::agent::Agent;
use super::agent::sealed::Sealed;
use super::choice::{Choice, Fallback};
use super::counting::{ESTIMATE, ModelSettings, Replanner, most_known};
use crate::decision::Mask;
use crate::error::require;
use crate::mdp::Solver;
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

/// The anytime form first doubles its demands after this many steps, and then at each fourfold.
const FIRST_DOUBLING: u32 = 1000;
const LONGEST_MIXING_TIME: u32 = 1 << 16;
/// With a mixing time, so many more visits to a pair are always news.
const VISITS_OF_NEWS: u32 = 1024;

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
/// exploiting. Its values are the exploit model's, or once frozen, its best estimates.
#[derive(Debug)]
pub struct E3<'a, T = f32> {
    planner: Replanner<'a, T, 3>,
    /// m and T, before any doubling.
    known: u32,
    mixing_time: u32,
    anytime: bool,
    target: Option<T>,
    escape_threshold: T,
}

impl<'a, T: Real> E3<'a, T> {
    /// The memory needed with no mixing time.
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        Replanner::<T, 3>::memory_words(states, actions, successors)
    }

    /// The further memory needed with a mixing time.
    pub const fn mixing_words(states: usize) -> usize {
        Replanner::<T, 3>::value_words(states, average::ARRAYS)
    }

    /// A backup of one state costs 2 × actions × (successors + 1) work units.
    pub fn new(settings: &E3Settings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let E3Settings { model, known, anytime, mixing_time, target, escape_threshold } = *settings;
        require((1..=most_known(model.states)?).contains(&known), Error::BadArgument)?;
        require(mixing_time != 1 && mixing_time <= LONGEST_MIXING_TIME, Error::BadArgument)?;
        require(escape_threshold.is_probability(), Error::BadArgument)?;
        require(target.is_none_or(T::is_finite), Error::NotFinite)?;
        let rounds = if mixing_time > 0 { average::ARRAYS } else { 0 };
        let planner = Replanner::new::<Models<T>>(&model, rounds, memory)?;
        Ok(Self { planner, known, mixing_time, anytime, target, escape_threshold })
    }

    /// Changes m, at any time.
    pub fn set_known(&mut self, known: u32) -> Result<()> {
        require(
            (1..=most_known(self.planner.counts.states)?).contains(&known),
            Error::BadArgument,
        )?;
        self.known = known;
        self.planner.unsettle();
        Ok(())
    }

    /// Follows a plant that drifts: whenever a state has had so many visits, its counts are halved,
    /// and actions that fall below m are tried again. Give many times m for each action, or 0 to
    /// remember all that the counts can hold.
    pub fn set_forgetting(&mut self, visits: u32) -> Result<()> {
        self.planner.set_memory(visits)
    }

    /// Plans beyond what each tick does, until the values settle or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let models = self.models();
        match models.mixing_time {
            0 => self.planner.run(&models, budget),
            _ => average::run(&mut self.planner, &models, budget),
        }
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.counts.overflowed
    }

    /// The models for the steps and rewards so far.
    fn models(&self) -> Models<T> {
        let planner = &self.planner;
        let doublings =
            (planner.steps / FIRST_DOUBLING).checked_ilog2().map_or(0, |log| log / 2 + 1);
        let factor = if self.anytime { 1 << doublings } else { 1 };
        let known =
            self.known.saturating_mul(factor).min(most_known(planner.counts.states).unwrap_or(1));
        let mixing_time = self.mixing_time.saturating_mul(factor).min(LONGEST_MIXING_TIME);
        Models::new(known, mixing_time, planner.rewards(), planner.discount)
    }

    /// Plans a little if the plan is behind, and says whether it is ready.
    fn catch_up(&mut self, budget: u32) -> Result<bool> {
        if self.planner.is_behind() {
            self.run(budget)?;
        }
        Ok(!self.planner.is_behind())
    }

    fn choose(&self, models: &Models<T>, state: u32, allowed: Mask) -> Result<(Choice<T>, Reason)> {
        if self.planner.habits.is_frozen() {
            let estimate = |action| self.planner.choice(models, (state, action), ESTIMATE);
            return Ok((Choice::best(allowed, 1, estimate)?, Reason::Exploiting));
        }
        let choices = models.choices(&self.planner, state, allowed)?;
        let promised = models.reported(choices.exploit.value);
        Ok(if choices.wander.visits < models.known {
            (choices.wander, Reason::Wandering)
        } else if self.target.is_some_and(|target| promised >= target) {
            (choices.exploit, Reason::Exploiting)
        } else if choices.escape > self.escape_threshold {
            (choices.explore, Reason::Exploring)
        } else if self.target.is_some() {
            (choices.exploit, Reason::TargetUnreachable)
        } else {
            (choices.exploit, Reason::Exploiting)
        })
    }
}

impl<T> Sealed for E3<'_, T> {}

impl<T: Real> Agent<T> for E3<'_, T> {
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let (allowed, models) = (self.planner.mask(state, allowed)?, self.models());
        require(self.catch_up(self.planner.budget_in_act())?, Error::NotReady)?;
        self.planner.arrive(&models, state, allowed.bits())?;
        let (choice, reason) = self.choose(&models, state, allowed)?;
        Ok(Decision { value: models.reported(choice.value), ..choice.because(reason) })
    }

    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let (mask, models) = (self.planner.mask(state, allowed)?, self.models());
        if !fallback.restrains(mask)? {
            return self.act(state, allowed);
        }
        self.catch_up(self.planner.budget_in_act())?;
        let margin = fallback.margin * T::from_u32(models.mixing_time.max(1));
        let decision =
            self.planner.settle(&models, state, mask, &Fallback { margin, ..*fallback })?;
        Ok(Decision { value: models.reported(decision.value), ..decision })
    }

    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let (before, next) = (self.models(), (next_state, next_allowed));
        let counted = self.planner.count(&before, (state, action), reward, next)?;
        let (Some(visits), models) = (counted, self.models()) else { return Ok(()) };
        if models.mixing_time == 0 {
            return self.planner.tick(&models, state);
        }
        // A round takes many sweeps, so one starts only when the model has really changed.
        let is_news =
            visits == models.known || visits.is_power_of_two() || visits % VISITS_OF_NEWS == 0;
        if is_news || models != before {
            self.planner.unsettle();
        }
        self.run(self.planner.sweep_budget()).map(drop)
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        let column = if self.planner.habits.is_frozen() { ESTIMATE } else { EXPLOIT };
        let models = self.models();
        let value = self.planner.choice(&models, (state, action), column)?.value;
        require(!self.planner.is_behind(), Error::NotReady).map(|()| models.reported(value))
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.planner.counts.pair(state, action)?.visits())
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        self.planner.warm_start(&self.models(), solved, visits)?;
        if self.mixing_time > 0 || solved.model().discount() != self.planner.discount {
            self.planner.fall_behind();
        }
        self.catch_up(self.planner.budget_at_once()).map(drop)
    }

    fn freeze(&mut self, frozen: bool) {
        self.planner.habits.freeze(frozen);
    }
}
