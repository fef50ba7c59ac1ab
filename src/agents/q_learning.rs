//! Q-learning (Watkins 1989).
//!
//! ```text
//! target   = r + g·max Q(s′, ·), or r at the end of an episode
//! Q(s, a) += α·(target − Q(s, a)), where the rate α falls with the pair's visits
//! ```
//!
//! **Guarantee.** Q converges to the optimal values if every pair keeps being tried, to within the
//! noise that the smallest rate leaves. That takes far more steps than the agents that count need.
//!
//! **Cost.** 8 bytes a pair in `f32`, and a tick is linear in the actions.
//!
//! An agent that has watched another controller takes the max, and its greedy choice, over the
//! actions that it has seen.

use core::ops::Range;

use rand_core::Rng;

use super::agent::sealed::Sealed;
use super::agent::{Agent, TERMINAL, check_problem, solved_model};
use super::choice::Fallback;
use super::habits::{Habits, OLD_AGE};
use super::q_table::Table;
use crate::decision::{Estimate, Mask};
use crate::error::require;
use crate::mdp::Solver;
use crate::number::dither::nudged;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};
use crate::{Decision, Error, Real, Reason, Result, Seeded, Word};

/// So that an agent still follows a slow drift after years.
const SMALLEST_RATE: f32 = 1e-5;
/// Stands for 1 − g where there is no discount, as if episodes lasted 100 steps.
const UNDISCOUNTED_DECAY: f32 = 0.01;

/// The problem, and how to explore it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct QSettings<T = f32> {
    /// The number of states.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// In [0, 1]; 1 only where every episode ends.
    pub discount: T,
    /// The chance of a random action. Default: 0.1.
    pub epsilon: T,
    /// Where every value starts. A high one makes the agent try everything. Default: 0.
    pub initial_value: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> QSettings<T> {
    /// The defaults for a problem.
    pub fn new(states: u32, actions: u32, discount: T) -> Self {
        let epsilon = T::from_f32(0.1);
        Self { states, actions, discount, epsilon, initial_value: T::ZERO, seed: 0 }
    }
}

/// The learning rate α at a pair's nth visit. It never falls below 10⁻⁵.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Rate<T = f32> {
    /// 1/(1 + (1 − g)(n − 1)) (Wainwright 2019), with 0.01 for 1 − g if g is 1. The default.
    RescaledLinear,
    /// n^−ω, for ω in (0.5, 1] (Even-Dar and Mansour 2003).
    Polynomial(T),
    /// A fixed rate in (0, 1], for a world that drifts.
    Constant(T),
    /// 1/n, which is very slow at discounts near 1.
    Harmonic,
}

/// Gives α·error, from the error, a parameter and the pair's earlier visits.
type Step<T> = fn(T, T, u32) -> T;

/// A [`Rate`], made quick to apply.
#[derive(Clone, Copy, Debug)]
struct Schedule<T> {
    /// The c in 1/(1 + c·(n − 1)), or else the parameter of `other`.
    parameter: T,
    /// Below so many earlier visits that formula holds, and from then on the smallest rate. It is 0
    /// if neither does, so that a usual tick need not ask whether the agent is frozen.
    formula_visits: u32,
    /// A pointer, so that firmware links `exp` and `ln` only if it asks for them.
    other: Option<Step<T>>,
}

impl<T: Real> Schedule<T> {
    fn new(parameter: T, other: Option<Step<T>>, is_frozen: bool) -> Self {
        let parameter =
            if parameter > T::ZERO { parameter } else { T::from_f32(UNDISCOUNTED_DECAY) };
        let visits = (T::from_f32(1.0 / SMALLEST_RATE) / parameter).to_i32() as u32;
        Self {
            parameter,
            formula_visits: if is_frozen || other.is_some() { 0 } else { visits },
            other,
        }
    }
}

/// Draws an action from a state's entries and the bits of its mask, given a temperature and random
/// bits. It is a pointer so that firmware links `exp` only if it asks for it.
type Softmax<T> = fn(&[Estimate<T>], u32, T, u32) -> u32;

/// A table of action values.
#[derive(Debug)]
pub struct QLearning<'a, T = f32, G = Seeded> {
    table: Table<'a, T>,
    discount: T,
    initial_value: T,
    schedule: Schedule<T>,
    /// How to explore, if not evenly, with its temperature. Then ε is 1.
    softmax: Option<(Softmax<T>, T)>,
    habits: Habits,
    generator: Option<G>,
}

impl<'a, T: Real> QLearning<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        Table::<T>::memory_words(states, actions)
    }

    /// An ε-greedy agent with the rescaled linear rate.
    #[inline]
    pub fn new(settings: &QSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let QSettings { states, actions, discount, initial_value, epsilon, seed } = *settings;
        let every_action = check_problem(states, actions, discount)?;
        require(initial_value.is_finite(), Error::NotFinite)?;
        let (habits, schedule) =
            (Habits::new(seed, epsilon)?, Schedule::new(T::ONE - discount, None, false));
        let table = Table::new(states, every_action, initial_value, memory)?;
        Ok(Self {
            table,
            discount,
            initial_value,
            schedule,
            softmax: None,
            habits,
            generator: None,
        })
    }

    /// Explores with your own [generator](super#your-own-generator).
    pub fn with_generator<G: Rng>(self, generator: G) -> QLearning<'a, T, G> {
        let Self { table, discount, initial_value, schedule, softmax, habits, .. } = self;
        let generator = Some(generator);
        QLearning { table, discount, initial_value, schedule, softmax, habits, generator }
    }
}

impl<T: Real, G: Rng> QLearning<'_, T, G> {
    /// Changes the learning rate.
    #[inline]
    pub fn set_rate(&mut self, rate: Rate<T>) -> Result<()> {
        let (parameter, other, above): (_, Option<Step<T>>, _) = match rate {
            Rate::RescaledLinear => (T::ONE - self.discount, None, -T::ONE),
            Rate::Harmonic => (T::ONE, None, T::ZERO),
            Rate::Constant(rate) => (rate, Some(constant), T::ZERO),
            Rate::Polynomial(power) => (power, Some(polynomial), T::HALF),
        };
        require(parameter > above && parameter <= T::ONE, Error::BadArgument)?;
        self.schedule = Schedule::new(parameter, other, self.habits.is_frozen);
        Ok(())
    }

    /// Explores ε-greedily, with this chance of a random action.
    pub fn set_epsilon(&mut self, epsilon: T) -> Result<()> {
        self.habits.set_epsilon(epsilon).map(|()| self.softmax = None)
    }

    /// Explores by drawing actions in proportion to exp(Q / temperature), in place of ε-greedy.
    pub fn set_softmax(&mut self, temperature: T) -> Result<()> {
        require(temperature > T::ZERO && temperature.is_finite(), Error::BadArgument)?;
        self.softmax = Some((softmax, temperature));
        self.habits.set_epsilon(T::ONE)
    }

    /// Sets one value, as if it came from so many visits. More visits make it slower to change.
    pub fn set_value(&mut self, state: u32, action: u32, value: T, visits: u32) -> Result<()> {
        require(value.is_finite(), Error::NotFinite)?;
        *self.table.entry_mut(state, action)? = Estimate::new(value, visits);
        self.habits.note_change();
        Ok(())
    }

    /// r + g·max Q(s′, ·).
    #[inline]
    fn target(&self, reward: T, next_state: u32, next_allowed: u32) -> Result<T> {
        if next_state >= self.table.shape().0 {
            return require(next_state == TERMINAL, Error::OutOfRange).map(|()| reward);
        }
        let best = self.table.row(next_state, next_allowed)?.highest(self.habits.least_visits);
        Ok(reward + self.discount * if best == T::NEG_INFINITY { self.initial_value } else { best })
    }
}

/// Writes an entry. It refuses what comes of a reward that is not finite, or of an overflow.
#[inline]
fn learn<T: Real>(
    entry: &mut Estimate<T>,
    value: T,
    visits: u32,
    habits: &mut Habits,
) -> Result<()> {
    require(value.is_finite(), Error::NotFinite)?;
    *entry = Estimate::new(value, visits);
    habits.note_change();
    Ok(())
}

fn constant<T: Real>(error: T, rate: T, _: u32) -> T {
    rate.larger(T::from_f32(SMALLEST_RATE)) * error
}

fn polynomial<T: Real>(error: T, power: T, earlier: u32) -> T {
    constant(error, (-power * (T::from_u32(earlier) + T::ONE).ln()).exp(), earlier)
}

fn softmax<T: Real>(row: &[Estimate<T>], allowed: u32, temperature: T, bits: u32) -> u32 {
    let Ok(allowed) = Mask::new(allowed, row.len() as u32) else { return 0 };
    let values = || allowed.select(row).map(Estimate::value);
    let top = values().fold(T::NEG_INFINITY, T::larger);
    let weights = || values().map(|value| ((value - top) / temperature).exp());
    let uniform = T::from_u32(bits >> 8) * T::power_of_two(-24);
    let (mut left, mut chosen) = (uniform * weights().fold(T::ZERO, T::add), allowed.first());
    for (action, weight) in allowed.iter().zip(weights()) {
        if weight > T::ZERO && left >= T::ZERO {
            (chosen, left) = (action, left - weight);
        }
    }
    chosen
}

impl<T, G> Sealed for QLearning<'_, T, G> {}

impl<T: Real, G: Rng> Agent<T> for QLearning<'_, T, G> {
    // A call from C's wrapper would add a tenth to a tick.
    #[inline(always)]
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let row = self.table.row(state, allowed)?;
        let Some(bits) = self.habits.explore(&mut self.generator) else {
            let best = row.best(self.habits.least_visits);
            self.habits.chosen = best.action;
            return Ok(best.because(Reason::Exploiting));
        };
        self.habits.chosen = match self.softmax {
            Some((draw, temperature)) => draw(row.entries, row.allowed.bits(), temperature, bits),
            None => row.allowed.draw(bits),
        };
        Ok(row.choice(self.habits.chosen)?.because(Reason::Exploring))
    }

    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let mask = self.table.row(state, allowed)?.allowed;
        match fallback.restrains(mask)? {
            true => fallback.settle(mask, |action| self.table.estimate(state, action)),
            false => self.act(state, allowed),
        }
    }

    #[inline]
    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let target = self.target(reward, next_state, next_allowed)?;
        let (entry, habits) = (self.table.entry_mut(state, action)?, &mut self.habits);
        let (error, earlier) = (target - entry.value(), entry.visits());
        let Schedule { parameter, formula_visits, other } = self.schedule;
        let (step, visits) = if earlier < formula_visits {
            (error / (T::ONE + parameter * T::from_u32(earlier)), earlier + 1)
        } else if formula_visits > 0 {
            (error * T::from_f32(SMALLEST_RATE), earlier.saturating_add(1))
        } else if let Some(step) = other
            && !habits.is_frozen
        {
            (step(error, parameter, earlier), earlier.saturating_add(1))
        } else {
            // The agent is frozen, and only checks.
            return require(error.is_finite(), Error::NotFinite);
        };
        // A watcher is found out while its pairs are young, and only old ones need careful rounding.
        if visits < OLD_AGE {
            learn(entry, entry.value() + step, visits, habits)?;
            habits.note_chooser(action, habits.changes);
            return Ok(());
        }
        learn(entry, nudged(entry.value(), step, habits.dither()), visits, habits)
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        Ok(self.table.estimate(state, action)?.value)
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.table.estimate(state, action)?.visits)
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        let model = solved_model(solved, self.table.shape())?;
        for state in 0..model.states() {
            for pair in model.pairs_of(state as usize).unwrap_or_default() {
                let action = model.row(pair)?.action;
                self.set_value(state, action, solved.action_value(state, action)?, visits)?;
            }
        }
        self.habits.note_warm_start();
        self.habits.note_new_generation();
        Ok(())
    }

    fn freeze(&mut self, frozen: bool) {
        self.habits.freeze(frozen);
        self.schedule = Schedule::new(self.schedule.parameter, self.schedule.other, frozen);
    }
}

impl<G> Snapshot for QLearning<'_, f32, G> {}

/// Scalars: the habits. One array: each pair's value and visits.
impl<G> Contents for QLearning<'_, f32, G> {
    fn identity(&self) -> Identity {
        let (states, actions) = self.table.shape();
        let shape = [states, actions, self.discount.to_bits(), 0];
        Identity { kind: Kind::QLearning, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.habits.changes
    }

    fn generation(&self) -> u32 {
        self.habits.generation
    }

    fn record(&self, _: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, 2))
    }

    fn scalars(&self) -> Scalars {
        self.habits.scalars(&[])
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        snapshot::as_words(self.table.entries()).filter(|_| index == 0)
    }

    fn array_mut(&mut self, _: usize) -> Option<&mut [u32]> {
        snapshot::as_words_mut(self.table.entries_mut())
    }

    fn accepts_scalars(&self, _: &Scalars) -> bool {
        true
    }

    fn accepts(&self, _: usize, position: usize, word: u32, _: &mut u32) -> bool {
        position % 2 == 1 || snapshot::is_finite(word)
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.habits.restore(scalars);
    }

    fn forget(&mut self) {
        self.table.entries_mut().fill(Estimate::new(self.initial_value, 0));
        self.habits.forget();
    }
}
