//! SARSA(λ) and Watkins's Q(λ) with linear values (Sutton and Barto 2018, chapter 12).
//!
//! Q(s, a) is the dot product of the state's features and the action's weights. For state spaces
//! too large for a table. SARSA is stable; Q-learning, or learning from another policy's actions,
//! can diverge, which is reported. A step costs about active features × (actions + traces).

use core::ops::Range;

use rand_core::Rng;

use super::features::Features;
use super::traces::{Trace, Traces};
use crate::agents::agent::check_problem;
use crate::agents::choice::{Choice, Fallback};
use crate::agents::habits::Habits;
use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::dither::nudged;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};
use crate::{Decision, Error, Real, Reason, Result, Seeded, Word};

/// Which value of the next state an agent learns towards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Target {
    /// That of the action taken next.
    Sarsa,
    /// That of the best allowed action. Traces are cut when another is taken.
    QLearning,
}

/// The problem, and how to learn it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LinearSettings<T = f32> {
    /// The number of features.
    pub features: u32,
    /// The number of actions.
    pub actions: u32,
    /// The traces kept: at least the features active in one state, and best 10 to 20 times that.
    pub traces: u32,
    /// In [0, 1]; 1 only where every episode ends.
    pub discount: T,
    /// Default: SARSA.
    pub target: Target,
    /// The share of a state's error that one step removes, in (0, 1]. Default: 0.2.
    pub rate: T,
    /// The decay of traces, in [0, 1]. Default: 0.9.
    pub lambda: T,
    /// The chance of a random action. Default: 0.1.
    pub epsilon: T,
    /// A weight beyond this means divergence. Default: 10⁹.
    pub weight_limit: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> LinearSettings<T> {
    /// The defaults for a problem.
    pub fn new(features: u32, actions: u32, traces: u32, discount: T) -> Self {
        Self {
            features,
            actions,
            traces,
            discount,
            target: Target::Sarsa,
            rate: T::from_f32(0.2),
            lambda: T::from_f32(0.9),
            epsilon: T::from_f32(0.1),
            weight_limit: T::from_f32(1e9),
            seed: 0,
        }
    }
}

/// An agent with a weight for each feature and action, all 0 at first. Its visits count each
/// action's updates, in any state. An error changes nothing.
#[derive(Debug)]
pub struct Linear<'a, T = f32, G = Seeded> {
    /// Action by action. Only a weight that no step has reached is +0; one that returns to 0 is −0.
    weights: &'a mut [T],
    visits: &'a mut [u32],
    traces: Traces<'a, T>,
    settings: LinearSettings<T>,
    every_action: Mask,
    habits: Habits,
    generator: Option<G>,
}

impl<'a, T: Real> Linear<'a, T> {
    /// The memory needed.
    pub const fn memory_words(features: usize, actions: usize, traces: usize) -> usize {
        words_for::<T>(features.saturating_mul(actions))
            + words_for::<u32>(actions)
            + words_for::<Trace<T>>(traces)
    }

    /// An agent that has learned nothing.
    pub fn new(settings: &LinearSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let LinearSettings { features, actions, traces, rate, weight_limit, .. } = *settings;
        let every_action = check_problem(features, actions, settings.discount)?;
        require(rate > T::ZERO && rate <= T::ONE && traces > 0, Error::BadArgument)?;
        require(settings.lambda.is_probability(), Error::BadArgument)?;
        require(
            weight_limit > T::ZERO && weight_limit <= T::INFINITY.next_down(),
            Error::BadArgument,
        )?;
        let weights = features.checked_mul(actions).or_refuse(Error::TooLarge)?;
        let habits = Habits::new(settings.seed, settings.epsilon)?;
        let needed = Self::memory_words(features as usize, actions as usize, traces as usize);
        let mut arena = Arena::with_words(memory, needed)?;
        Ok(Self {
            weights: arena.take(weights as usize)?,
            visits: arena.take(actions as usize)?,
            traces: Traces { slots: arena.take(traces as usize)?, used: 0 },
            settings: *settings,
            every_action,
            habits,
            generator: None,
        })
    }

    /// Explores with your own [generator](crate::agents#your-own-generator).
    pub fn with_generator<G: Rng>(self, generator: G) -> Linear<'a, T, G> {
        let Self { weights, visits, traces, settings, every_action, habits, .. } = self;
        Linear {
            weights,
            visits,
            traces,
            settings,
            every_action,
            habits,
            generator: Some(generator),
        }
    }
}

impl<T: Real, G: Rng> Linear<'_, T, G> {
    /// Where an action's weights start.
    fn offset(&self, action: u32) -> Result<usize> {
        require(action < self.settings.actions, Error::OutOfRange)?;
        Ok(action as usize * self.settings.features as usize)
    }

    /// An action's estimate, and the active features that it has never been taken with. The
    /// features have been checked.
    fn estimate(&self, state: &Features<T>, action: u32) -> Result<(Choice<T>, u32)> {
        let (weights, mut value, mut unseen) =
            (self.weights.at(self.offset(action)?..)?, T::ZERO, 0);
        for (index, feature) in state.iter() {
            let weight = *weights.at(index)?;
            value += weight * feature;
            unseen += u32::from(weight.encoding() == 0 && feature != T::ZERO);
        }
        require(value.is_finite(), Error::NotFinite)?;
        Ok((Choice { action, value, visits: *self.visits.at(action as usize)? }, unseen))
    }

    /// An agent that is frozen, or has watched, chooses among the actions that it has seen most of.
    fn best(&self, state: &Features<T>, allowed: Mask) -> Result<Choice<T>> {
        state.check(self.settings.features as usize)?;
        let (mut best, mut fewest_unseen) = (Choice::NONE, u32::MAX);
        for action in allowed.iter() {
            let (choice, unseen) = self.estimate(state, action)?;
            let unseen = unseen * self.habits.least_visits;
            if unseen < fewest_unseen {
                (best, fewest_unseen) = (choice, unseen);
            } else if unseen == fewest_unseen {
                best.offer(choice, 0);
            }
        }
        Ok(best)
    }

    /// The estimated return after an action.
    pub fn value(&self, state: &Features<T>, action: u32) -> Result<T> {
        state.check(self.settings.features as usize)?;
        Ok(self.estimate(state, action)?.0.value)
    }

    /// Changes the chance of a random action.
    pub fn set_epsilon(&mut self, epsilon: T) -> Result<()> {
        self.habits.set_epsilon(epsilon)
    }

    /// Chooses among the `allowed` actions; see [`ALL_ACTIONS`](crate::ALL_ACTIONS).
    pub fn act(&mut self, state: &Features<T>, allowed: u32) -> Result<Decision<T>> {
        let allowed = self.every_action.restrict(allowed)?;
        let best = self.best(state, allowed)?;
        let decision = match self.habits.explore(&mut self.generator) {
            Some(bits) => self.estimate(state, allowed.draw(bits))?.0.because(Reason::Exploring),
            None => best.because(Reason::Exploiting),
        };
        self.habits.chosen = decision.action;
        Ok(decision)
    }

    /// Keeps to the existing controller's action until another has enough evidence of being better.
    /// An action has none until it has been taken with each of this state's features.
    pub fn act_or_defer(
        &mut self,
        state: &Features<T>,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let mask = self.every_action.restrict(allowed)?;
        if !fallback.restrains(mask)? {
            return self.act(state, allowed);
        }
        state.check(self.settings.features as usize)?;
        fallback.settle(mask, |action| {
            let (choice, unseen) = self.estimate(state, action)?;
            Ok(if unseen == 0 { choice } else { Choice { visits: 0, ..choice } })
        })
    }

    /// Learns from one step, once the action after it has been chosen, by anyone.
    ///
    /// # Errors
    ///
    /// [`Error::Diverged`] if a weight would pass the limit; the weights stay as they were.
    /// [`Error::Full`] if a state has more features than there are traces.
    pub fn observe(
        &mut self,
        state: &Features<T>,
        action: u32,
        reward: T,
        next_state: &Features<T>,
        next_allowed: u32,
        next_action: u32,
    ) -> Result<()> {
        let allowed = self.every_action.restrict(next_allowed)?;
        allowed.require(next_action)?;
        let taken = self.value(next_state, next_action)?;
        let future = match self.settings.target {
            Target::Sarsa => taken,
            Target::QLearning => self.best(next_state, allowed)?.value,
        };
        let LinearSettings { discount, lambda, .. } = self.settings;
        let decay = if taken == future { discount * lambda } else { T::ZERO };
        self.learn(state, action, reward + discount * future, decay, next_action)
    }

    /// Learns from a step that ends an episode.
    pub fn observe_end(&mut self, state: &Features<T>, action: u32, reward: T) -> Result<()> {
        self.learn(state, action, reward, T::ZERO, action)
    }

    /// Ends an episode that only ran out of time, after its last step was observed as usual.
    pub fn time_out(&mut self) {
        if self.traces.used > 0 {
            self.traces.used = 0;
            self.habits.note_change();
        }
    }

    /// The step along the features that would remove all of the error.
    fn full_step(&self, state: &Features<T>, action: u32, target: T) -> Result<T> {
        let squares = state.check(self.settings.features as usize)?;
        require(target.is_finite(), Error::NotFinite)?;
        let error = target - self.estimate(state, action)?.0.value;
        Ok(error / if squares > T::ZERO { squares } else { T::ONE })
    }

    /// Refuses a change that would take a weight past the limit.
    fn check_change(&self, index: usize, change: T) -> Result<()> {
        require(
            (*self.weights.at(index)? + change).abs() <= self.settings.weight_limit,
            Error::Diverged,
        )
    }

    /// Checks a step along a state's features, and gives where the action's weights start.
    #[inline(never)]
    fn check_step(&self, state: &Features<T>, action: u32, step: T) -> Result<usize> {
        let offset = self.offset(action)?;
        state
            .iter()
            .try_for_each(|(index, feature)| self.check_change(offset + index, step * feature))?;
        Ok(offset)
    }

    /// `latest` is the last action that anybody has chosen.
    fn learn(
        &mut self,
        state: &Features<T>,
        action: u32,
        target: T,
        decay: T,
        latest: u32,
    ) -> Result<()> {
        let step = self.settings.rate * self.full_step(state, action, target)?;
        require(state.len() <= self.traces.slots.len(), Error::Full)?;
        if self.habits.is_frozen {
            return Ok(());
        }
        self.traces.iter().try_for_each(|(index, trace)| self.check_change(index, step * trace))?;
        let offset = self.check_step(state, action, step)?;
        for (index, feature) in state.iter().filter(|&(_, feature)| feature != T::ZERO) {
            self.traces.replace(offset + index, feature)?;
        }
        let dither = if step == T::ZERO { 0 } else { self.habits.dither() };
        for (index, trace) in self.traces.iter() {
            adjust(self.weights.at_mut(index)?, step * trace, dither);
        }
        self.traces.decay(decay);
        self.count_visit(action)?;
        self.habits.note_change();
        self.habits.note_chooser(latest, self.habits.changes);
        Ok(())
    }

    /// Makes the least change to the weights that gives an action this value. A few passes over a
    /// solved model's values are a warm start.
    pub fn warm_start(&mut self, state: &Features<T>, action: u32, value: T) -> Result<()> {
        let step = self.full_step(state, action, value)?;
        let offset = self.check_step(state, action, step)?;
        for (index, feature) in state.iter().filter(|&(_, feature)| feature != T::ZERO) {
            adjust(self.weights.at_mut(offset + index)?, step * feature, 0);
        }
        self.habits.note_warm_start();
        self.count_visit(action)
    }

    fn count_visit(&mut self, action: u32) -> Result<()> {
        self.visits.at_mut(action as usize).map(|visits| *visits = visits.saturating_add(1))
    }

    /// A frozen agent takes the best of the actions that it has tried with these features, and only
    /// checks what it observes.
    pub fn freeze(&mut self, frozen: bool) {
        self.habits.freeze(frozen);
    }
}

#[inline]
fn adjust<T: Real>(weight: &mut T, step: T, dither: u32) {
    let sum = nudged(*weight, step, dither);
    *weight = if sum.encoding() == 0 { -T::ZERO } else { sum };
}

impl<G> Snapshot for Linear<'_, f32, G> {}

/// Scalars: the habits, and the traces in use. Arrays: the weights, each action's visits, and the
/// traces.
impl<G> Contents for Linear<'_, f32, G> {
    fn identity(&self) -> Identity {
        let settings = &self.settings;
        let shape =
            [settings.features, settings.actions, settings.discount.to_bits(), settings.traces];
        Identity { kind: Kind::Linear, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.habits.changes
    }

    fn generation(&self) -> u32 {
        self.habits.generation
    }

    fn record(&self, array: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, if array == 2 { 2 } else { 1 }))
    }

    fn scalars(&self) -> Scalars {
        self.habits.scalars(&[self.traces.used as u32])
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            0 => snapshot::as_words(self.weights),
            1 => Some(self.visits),
            2 => snapshot::as_words(self.traces.slots),
            _ => None,
        }
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            0 => snapshot::as_words_mut(self.weights),
            1 => Some(self.visits),
            _ => snapshot::as_words_mut(self.traces.slots),
        }
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        scalars[4] <= self.settings.traces
    }

    fn accepts(&self, array: usize, position: usize, word: u32, _: &mut u32) -> bool {
        match (array, position % 2) {
            (1, _) => true,
            (2, 0) => (word as usize) < self.weights.len(),
            _ => snapshot::is_finite(word),
        }
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.traces.used = scalars[4] as usize;
        self.habits.restore(scalars);
    }

    fn forget(&mut self) {
        self.weights.fill(0.0);
        self.visits.fill(0);
        self.traces.slots.fill([0.0; 2]);
        self.traces.used = 0;
        self.habits.forget();
    }
}
