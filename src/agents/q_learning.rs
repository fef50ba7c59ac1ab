//! Q-learning (Watkins 1989): Q(s, a) += α·(r + g·max Q(s′, ·) − Q(s, a)).
//!
//! The smallest agent: 8 bytes a pair, and time linear in the actions. It converges if every pair
//! keeps being tried, but needs far more steps than the agents that count transitions.
//!
//! An agent that has watched another controller takes the max, and its greedy choice, over the
//! actions that it has seen.

use core::ops::Range;

use super::Fallback;
use super::agent::sealed::Sealed;
use super::agent::{Agent, TERMINAL, check_problem, solved_model};
use super::habits::{Exploration, Habits, OLD_AGE};
use super::q_table::{Entry, Table};
use crate::decision::Mask;
use crate::error::require;
use crate::mdp::Solver;
use crate::number::dither::nudged;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};
use crate::{Decision, Error, Random, Real, Reason, Result, Word};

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

/// Removes a share of an action's error, at a rate that a parameter sets.
type Schedule<T> = fn(&mut Entry<T>, &mut Habits, u32, T, T) -> Result<()>;
/// Draws an action from a state's entries and the bits of its mask, at a temperature.
type Sampler<T> = fn(&[Entry<T>], u32, T, &mut Random) -> u32;

/// A table of action values.
#[derive(Debug)]
pub struct QLearning<'a, T = f32> {
    table: Table<'a, T>,
    discount: T,
    initial_value: T,
    habits: Habits,
    // These two are pointers so that firmware links `exp` and `ln` only if it asks for them.
    schedule: Option<Schedule<T>>,
    softmax: Option<Sampler<T>>,
    /// The parameter of `schedule`, or without one, the c in 1/(1 + c·(n − 1)).
    rate: T,
    /// Below so many visits that formula holds, and stays above the smallest rate.
    formula_visits: u32,
    temperature: T,
}

impl<'a, T: Real> QLearning<'a, T> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        Table::<T>::memory_words(states, actions)
    }

    /// An ε-greedy agent with the rescaled linear rate.
    #[inline]
    pub fn new(settings: &QSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let QSettings { states, actions, discount, initial_value, .. } = *settings;
        check_problem(states, actions, discount)?;
        require(initial_value.is_finite(), Error::NotFinite)?;
        let exploration = Exploration::new(settings.epsilon)?;
        let (rate, formula_visits) = decaying(T::ONE - discount);
        Ok(Self {
            table: Table::new(states, actions, initial_value, memory)?,
            discount,
            initial_value,
            habits: Habits::new(settings.seed, exploration),
            schedule: None,
            softmax: None,
            rate,
            formula_visits,
            temperature: T::ZERO,
        })
    }

    /// Changes the learning rate.
    #[inline]
    pub fn set_rate(&mut self, rate: Rate<T>) -> Result<()> {
        (self.schedule, (self.rate, self.formula_visits)) = match rate {
            Rate::RescaledLinear => (None, decaying(T::ONE - self.discount)),
            Rate::Harmonic => (None, decaying(T::ONE)),
            Rate::Constant(rate) if rate > T::ZERO && rate <= T::ONE => {
                (Some(constant as Schedule<T>), (rate, 0))
            }
            Rate::Polynomial(power) if power > T::HALF && power <= T::ONE => {
                (Some(polynomial as Schedule<T>), (power, 0))
            }
            _ => return Err(Error::BadArgument),
        };
        Ok(())
    }

    /// Explores ε-greedily, with this chance of a random action.
    pub fn set_epsilon(&mut self, epsilon: T) -> Result<()> {
        self.habits.set_epsilon(epsilon).map(|()| self.softmax = None)
    }

    /// Explores by drawing actions in proportion to exp(Q / temperature), in place of ε-greedy.
    pub fn set_softmax(&mut self, temperature: T) -> Result<()> {
        require(temperature > T::ZERO && temperature.is_finite(), Error::BadArgument)?;
        (self.softmax, self.temperature) = (Some(softmax as Sampler<T>), temperature);
        Ok(())
    }

    /// Sets one value, as if it came from so many visits. More visits make it slower to change.
    pub fn set_value(&mut self, state: u32, action: u32, value: T, visits: u32) -> Result<()> {
        require(value.is_finite(), Error::NotFinite)?;
        *self.table.entry_mut(state, action)? = [value, T::from_payload(visits)];
        self.habits.note_change();
        Ok(())
    }
}

/// The c of a decaying rate, and the visits at which the rate reaches the smallest.
#[inline(always)]
fn decaying<T: Real>(decay: T) -> (T, u32) {
    let decay = if decay > T::ZERO { decay } else { T::from_f32(UNDISCOUNTED_DECAY) };
    (decay, (T::from_f32(1.0 / SMALLEST_RATE) / decay).to_i32() as u32)
}

/// Moves an action's entry by `step`, unless the agent is frozen.
#[inline(always)]
fn update<T: Real>(
    entry: &mut Entry<T>,
    habits: &mut Habits,
    action: u32,
    step: T,
    visits: u32,
) -> Result<()> {
    let is_young = visits < OLD_AGE;
    let value = if is_young { entry[0] + step } else { nudged(entry[0], step, habits.dither()) };
    // This catches a reward that is not finite, and an overflow.
    require(value.is_finite(), Error::NotFinite)?;
    if !habits.is_frozen() {
        *entry = [value, T::from_payload(visits)];
        habits.note_change();
        // By old age it is plain who is in charge.
        if is_young {
            habits.note_chooser(action, habits.changes);
        }
    }
    Ok(())
}

fn constant<T: Real>(
    entry: &mut Entry<T>,
    habits: &mut Habits,
    action: u32,
    error: T,
    rate: T,
) -> Result<()> {
    let (rate, visits) =
        (rate.larger(T::from_f32(SMALLEST_RATE)), entry[1].payload().saturating_add(1));
    update(entry, habits, action, rate * error, visits)
}

fn polynomial<T: Real>(
    entry: &mut Entry<T>,
    habits: &mut Habits,
    action: u32,
    error: T,
    power: T,
) -> Result<()> {
    let visits = T::from_u32(entry[1].payload()) + T::ONE;
    constant(entry, habits, action, error, (-power * visits.ln()).exp())
}

fn softmax<T: Real>(row: &[Entry<T>], allowed: u32, temperature: T, random: &mut Random) -> u32 {
    let Ok(allowed) = Mask::new(allowed, row.len() as u32) else { return 0 };
    let top = allowed.select(row).fold(T::NEG_INFINITY, |top, entry| top.larger(entry[0]));
    let weight = |entry: &Entry<T>| ((entry[0] - top) / temperature).exp();
    let weights = || allowed.iter().zip(allowed.select(row).map(weight));
    let total = weights().fold(T::ZERO, |total, (_, weight)| total + weight);
    let (mut left, mut chosen) = (random.uniform::<T>() * total, allowed.first());
    for (action, weight) in weights() {
        if weight > T::ZERO && left >= T::ZERO {
            (chosen, left) = (action, left - weight);
        }
    }
    chosen
}

impl<T> Sealed for QLearning<'_, T> {}

impl<T: Real> Agent<T> for QLearning<'_, T> {
    #[inline(always)]
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>> {
        let row = self.table.row(state, allowed)?;
        let drawn = match self.softmax {
            Some(draw) if !self.habits.is_frozen() => Some(draw(
                row.entries,
                row.allowed.bits(),
                self.temperature,
                &mut self.habits.random,
            )),
            _ => self.habits.explore(row.allowed),
        };
        let decision = match drawn {
            Some(action) => row.choice(action)?.because(Reason::Exploring),
            None => row.best(self.habits.least_visits()).because(Reason::Exploiting),
        };
        self.habits.chosen = decision.action;
        Ok(decision)
    }

    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let mask = self.table.mask(allowed)?;
        match fallback.restrains(mask)? {
            true => fallback.settle(mask, |action| self.table.estimate(state, action)),
            false => self.act(state, allowed),
        }
    }

    #[inline(always)]
    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let target = match self.table.row(next_state, next_allowed) {
            Ok(next) => {
                let best = next.highest(self.habits.least_visits());
                let best = if best == T::NEG_INFINITY { self.initial_value } else { best };
                reward + self.discount * best
            }
            Err(_) if next_state == TERMINAL => reward,
            Err(error) => return Err(error),
        };
        let entry = self.table.entry_mut(state, action)?;
        let (earlier, error) = (entry[1].payload(), target - entry[0]);
        let (step, visits) = if earlier < self.formula_visits {
            (error / (T::ONE + self.rate * T::from_u32(earlier)), earlier + 1)
        } else if let Some(schedule) = self.schedule {
            return schedule(entry, &mut self.habits, action, error, self.rate);
        } else {
            (error * T::from_f32(SMALLEST_RATE), earlier.saturating_add(1))
        };
        update(entry, &mut self.habits, action, step, visits)
    }

    fn value(&self, state: u32, action: u32) -> Result<T> {
        Ok(self.table.estimate(state, action)?.value)
    }

    fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.table.estimate(state, action)?.visits)
    }

    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()> {
        let model = solved_model(solved, self.table.states(), self.table.actions())?;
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
    }
}

impl Snapshot for QLearning<'_> {}

/// Scalars: the habits. One array: each pair's value and visits.
impl Contents for QLearning<'_> {
    fn identity(&self) -> Identity {
        let shape = [self.table.states(), self.table.actions(), self.discount.to_bits(), 0];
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
        self.table.entries_mut().fill([self.initial_value, 0.0]);
        self.habits.forget();
    }
}
