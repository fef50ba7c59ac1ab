//! E³, "explicit explore or exploit" (Kearns and Singh 2002).
//!
//! A state is *known* once each allowed action has been tried m times. Two [`models`] are made from
//! the same counts, and in both the unknown states absorb:
//!
//! ```text
//! exploit: V(s) = max over a of r̄(s, a) + g·mean V(s′), and an unknown state earns the least
//! explore: W(s) = max over a of g·mean W(s′), and W is 1 in an unknown state
//! ```
//!
//! In an unknown state the agent *wanders*: it takes the least tried action. In a known one it
//! *exploits* if V meets its target, or if the chance of escape W is small, and otherwise *explores*.
//!
//! **Guarantee.** In a known state, either V is near the optimum or W is large. So with the paper's
//! m, the return is near the optimum after polynomially many steps. A practical m is far smaller,
//! and carries no guarantee.
//!
//! **Cost.** Memory for states × actions × successors counts. A tick keeps to its budget, of which
//! a state's backup takes 2 × actions × (successors + 1) units.

mod average;
mod models;

use self::models::{EXPLOIT, Models};
use super::agent::Agent;
use super::agent::sealed::Sealed;
use super::choice::{Choice, Fallback};
use super::counting::counts::most_known;
use super::counting::plan::Plan;
use super::counting::replanner::Replanner;
use super::counting::settings::{ModelSettings, Rewards};
use super::counting::stored::{self, Counting};
use super::counting::valuation::{ESTIMATE, Valuation};
use super::counting::warm_start::warm_start;
use crate::decision::Mask;
use crate::error::require;
use crate::image::checksum;
use crate::mdp::Solver;
use crate::snapshot::{Kind, Snapshot};
use crate::work::budget::{Budget, progress};
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

/// The anytime form first doubles its demands after this many steps, and then at each fourfold.
const FIRST_DOUBLING: u32 = 1000;
const LONGEST_MIXING_TIME: u32 = 1 << 16;
/// With a mixing time, a new round also starts at each multiple of so many visits to a pair.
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
pub struct E3<'a, T: Real = f32> {
    planner: Replanner<'a, T, Models<T>>,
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
        Replanner::<T, Models<T>>::memory_words(states, actions, successors)
    }

    /// The further memory needed with a mixing time.
    pub const fn mixing_words(states: usize) -> usize {
        Plan::<T, Models<T>>::memory_words(states, average::ARRAYS)
    }

    /// A backup of one state costs 2 × actions × (successors + 1) work units.
    #[inline]
    pub fn new(settings: &E3Settings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let E3Settings { model, known, anytime, mixing_time, target, escape_threshold } = *settings;
        require((1..=most_known(model.states)).contains(&known), Error::BadArgument)?;
        require(mixing_time != 1 && mixing_time <= LONGEST_MIXING_TIME, Error::BadArgument)?;
        require(escape_threshold.is_probability(), Error::BadArgument)?;
        require(target.is_none_or(T::is_finite), Error::NotFinite)?;
        let rounds = if mixing_time > 0 { average::ARRAYS } else { 0 };
        let planner = Replanner::new(&model, rounds, memory)?;
        Ok(Self { planner, known, mixing_time, anytime, target, escape_threshold })
    }

    /// Changes m, at any time.
    pub fn set_known(&mut self, known: u32) -> Result<()> {
        let most = most_known(self.planner.model.counts.states);
        require((1..=most).contains(&known), Error::BadArgument)?;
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
        let (models, budget) = (self.models(), &mut Budget::new(budget));
        progress(match models.mixing_time {
            0 => self.planner.run(&models, budget),
            _ => average::run(&mut self.planner, &models, budget),
        })
    }

    /// The samples whose next state found no slot. If they are many, allow more successors.
    pub fn overflowed(&self) -> u32 {
        self.planner.model.overflowed
    }

    /// The models for the steps and rewards so far.
    fn models(&self) -> Models<T> {
        let model = &self.planner.model;
        let age = if self.anytime { model.steps / FIRST_DOUBLING } else { 0 };
        let doublings = age.checked_ilog2().map_or(0, |log| log / 2 + 1);
        let known = (self.known << doublings).min(most_known(model.counts.states));
        let mixing_time = (self.mixing_time << doublings).min(LONGEST_MIXING_TIME);
        Models::new(known, mixing_time, model.rewards(), self.planner.discount)
    }

    /// Plans a little if the plan is behind, and says whether it is ready.
    fn catch_up(&mut self, budget: fn(&Replanner<'a, T, Models<T>>) -> u32) -> Result<bool> {
        if self.planner.is_behind() {
            self.run(budget(&self.planner))?;
        }
        Ok(!self.planner.is_behind())
    }

    /// Wanders, exploits or explores. The choice has the exploit model's value.
    #[inline(always)]
    fn choose(&self, models: &Models<T>, state: u32, allowed: Mask) -> Result<(Choice<T>, Reason)> {
        let Replanner { model, plan, habits, .. } = &self.planner;
        let (mut least_tried, mut exploit) =
            (Choice { visits: u32::MAX, ..Choice::NONE }, Choice::NONE);
        let (mut explore, mut escape) = (Choice::NONE, Choice::NONE);
        for action in allowed.iter() {
            let ([estimate, value, chance], visits) =
                plan.look_up(model, models, (state, action))?;
            let choice =
                Choice { action, value: if habits.is_frozen { estimate } else { value }, visits };
            if visits < least_tried.visits {
                least_tried = choice;
            }
            exploit.offer(choice, habits.is_frozen.into());
            escape.offer(Choice { value: chance, ..choice }, 0);
            if escape.action == action {
                explore = choice;
            }
        }
        require(exploit.value.is_finite(), Error::NotFinite)?;
        Ok(if habits.is_frozen {
            (exploit, Reason::Exploiting)
        } else if least_tried.visits < models.known {
            (least_tried, Reason::Wandering)
        } else if self.target.is_some_and(|target| models.reported(exploit.value) >= target) {
            (exploit, Reason::Exploiting)
        } else if escape.value > self.escape_threshold {
            (explore, Reason::Exploring)
        } else if self.target.is_some() {
            (exploit, Reason::TargetUnreachable)
        } else {
            (exploit, Reason::Exploiting)
        })
    }
}

impl<T: Real> Sealed for E3<'_, T> {}

impl<T: Real> Agent<T> for E3<'_, T> {
    // With `choose`, it shares the frame of C's wrapper, which takes a fifth off the stack.
    #[inline(always)]
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let (allowed, models) = (self.planner.model.mask(state, allowed)?, self.models());
        require(self.catch_up(Replanner::budget_in_act)?, Error::NotReady)?;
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
        let (mask, models) = (self.planner.model.mask(state, allowed)?, self.models());
        if !fallback.restrains(mask)? {
            return self.act(state, allowed);
        }
        self.catch_up(Replanner::budget_in_act)?;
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
        if !self.planner.count(|_| before.unknown(), (state, action), reward, next)? {
            return Ok(());
        }
        let models = self.models();
        if models.mixing_time == 0 {
            return self.planner.tick(&models, state);
        }
        // A round takes many sweeps, so one starts only when the model has really changed.
        let visits = self.visits(state, action)?;
        let is_news =
            visits == models.known || visits.is_power_of_two() || visits % VISITS_OF_NEWS == 0;
        let has_doubled = (models.known, models.mixing_time) != (before.known, before.mixing_time);
        if is_news || has_doubled || models.rewards != before.rewards {
            self.planner.unsettle();
        }
        self.run(self.planner.sweep_budget()).map(drop)
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        let column = if self.planner.habits.is_frozen { ESTIMATE } else { EXPLOIT };
        let models = self.models();
        let value = self.planner.choice(&models, (state, action), column)?.value;
        require(!self.planner.is_behind(), Error::NotReady).map(|()| models.reported(value))
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        self.planner.model.visits(state, action)
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        let models = self.models();
        warm_start(&mut self.planner, &models, solved, visits)?;
        if self.mixing_time > 0 || solved.model().discount() != self.planner.discount {
            self.planner.fall_behind();
        }
        self.catch_up(Replanner::budget_at_once).map(drop)
    }

    fn freeze(&mut self, frozen: bool) {
        self.planner.habits.freeze(frozen);
    }
}

impl Snapshot for E3<'_> {}

impl<'a> Counting<'a> for E3<'a> {
    type Valuation = Models<f32>;
    const KIND: Kind = Kind::E3;

    fn planner(&self) -> &Replanner<'a, f32, Models<f32>> {
        &self.planner
    }

    fn planner_mut(&mut self) -> &mut Replanner<'a, f32, Models<f32>> {
        &mut self.planner
    }

    fn words(&self, index: usize) -> Option<&[u32]> {
        stored::array(&self.planner, index)
    }

    fn words_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        stored::array_mut(&mut self.planner, index)
    }

    fn settings_hash(&self) -> u32 {
        let (Models { known, mixing_time, .. }, lowest) =
            (self.models(), self.planner.model.stated.lowest);
        checksum(&[self.planner.discount.to_bits(), known, mixing_time, lowest.to_bits()])
    }

    fn hash_in_version_1(&self, rewards: Rewards<f32>) -> u32 {
        let (Models { known, mixing_time, .. }, discount) = (self.models(), self.planner.discount);
        let [worst, ..] = Models::new(known, mixing_time, rewards, discount).unknown();
        checksum(&[discount.to_bits(), known, mixing_time, worst.to_bits()])
    }

    fn estimator(&self) -> Option<Models<f32>> {
        (self.mixing_time == 0).then(|| self.models())
    }

    fn replan(&mut self, budget: u32) {
        _ = self.run(budget);
    }
}
