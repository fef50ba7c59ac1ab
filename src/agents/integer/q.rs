//! [Q-learning](crate::agents::QLearning) in integers.
//!
//! Rewards and values are given in Q16, where 65,536 is 1. The table counts in a unit of its own:
//! the smallest power of two in which every return of the stated rewards fits 30 bits.
//!
//! **Guarantee.** Nothing wraps. A step lies between 0 and the way to its target, and a target fits
//! whenever the table does. Both are rounded up or down in the right proportion, so no reward or
//! step is too small to count.
//!
//! **Cost.** 8 bytes a pair, and a tick is linear in the actions.

use core::ops::Range;

use rand_core::Rng;

use super::key::{self, TRIED, Unit, ZERO};
use super::rate::Schedule;
use crate::agents::agent::TERMINAL;
use crate::agents::choice::{Choice, Fallback};
use crate::agents::habits::{Habits, OLD_AGE};
use crate::agents::q_learning::Rate;
use crate::agents::q_table::Table;
use crate::decision::{Estimate, Mask};
use crate::error::{OrRefuse, insist, require};
use crate::mdp::IntegerSolver;
use crate::number::dither::ROOT_HALF;
use crate::number::fixed::{ONE, share_of};
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};
use crate::{ALL_ACTIONS, Decision, Error, Random, Reason, Result, Seeded, Word};

/// With no discount, there is room for a return of so many of the largest reward.
const UNDISCOUNTED_REWARDS: u32 = 4096;
/// No return in Q16 is larger than this: the largest reward, at the highest discount below 1.
const LARGEST_RETURN: u64 = 1 << 47;

/// The problem, and how to explore it. In each number that ends in `_q16`, 65,536 is 1.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IntegerQSettings {
    /// The number of states.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// From 0 to 1; 1 only where every episode ends.
    pub discount_q16: u32,
    /// A lower reward is refused.
    pub lowest_reward_q16: i32,
    /// A higher reward is refused.
    pub highest_reward_q16: i32,
    /// The chance of a random action. Default: 0.1.
    pub epsilon_q16: u32,
    /// Where every value starts. A high one makes the agent try everything. Default: 0.
    pub initial_value_q16: i64,
    /// Default: 0.
    pub seed: u64,
}

impl IntegerQSettings {
    /// The defaults for a problem, with its lowest and its highest reward.
    pub fn new(states: u32, actions: u32, discount_q16: u32, rewards_q16: [i32; 2]) -> Self {
        let [lowest_reward_q16, highest_reward_q16] = rewards_q16;
        Self {
            states,
            actions,
            discount_q16,
            lowest_reward_q16,
            highest_reward_q16,
            epsilon_q16: ONE.div_ceil(10),
            initial_value_q16: 0,
            seed: 0,
        }
    }

    /// The unit in which every return fits, and so does the initial value.
    fn unit(&self) -> Result<Unit> {
        let (lowest, highest) = (self.lowest_reward_q16, self.highest_reward_q16);
        let initial = self.initial_value_q16.unsigned_abs();
        require(lowest <= highest && initial <= LARGEST_RETURN, Error::BadArgument)?;
        let stopping = ONE.checked_sub(self.discount_q16).or_refuse(Error::BadArgument)?;
        let rewards = if stopping == 0 { UNDISCOUNTED_REWARDS } else { ONE.div_ceil(stopping) };
        let largest = lowest.unsigned_abs().max(highest.unsigned_abs());
        // Each reward comes with two roundings.
        Ok(Unit::fitting((u64::from(largest) * u64::from(rewards)).max(initial), 2 * rewards))
    }
}

/// A table of action values in integers. Each method does what [`Agent`](crate::agents::Agent)'s or
/// [`QLearning`](crate::agents::QLearning)'s of the same name does, with numbers in which 65,536 is 1.
///
/// ```
/// use surmise::agents::{IntegerQ, IntegerQSettings};
///
/// // One state, whose action 1 pays 1. At a discount of a half, that is worth 2.
/// let mut memory = [0; IntegerQ::memory_words(1, 2)];
/// let mut agent = IntegerQ::new(&IntegerQSettings::new(1, 2, 32_768, [0, 65_536]), &mut memory)?;
/// for _ in 0..2000 {
///     let action = agent.act(0, surmise::ALL_ACTIONS)?.action;
///     agent.observe(0, action, action as i32 * 65_536, 0, surmise::ALL_ACTIONS)?;
/// }
/// assert!(agent.value(0, 1)?.abs_diff(131_072) < 100);
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Debug)]
pub struct IntegerQ<'a, G = Seeded> {
    table: Table<'a, u32>,
    rule: Rule,
    habits: Habits,
    generator: Option<G>,
}

/// The numbers of the update.
#[derive(Clone, Copy, Debug)]
struct Rule {
    lowest_reward: i32,
    highest_reward: i32,
    unit: Unit,
    discount: u32,
    /// What discounting takes from the key of 0, and must be put back.
    discounted_zero: u32,
    schedule: Schedule,
    initial_key: u32,
    /// [`TRIED`], or 0 while the agent is frozen, so that one test finds a step not to take.
    learning: u32,
}

impl<'a> IntegerQ<'a> {
    /// The memory needed.
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        Table::<u32>::memory_words(states, actions)
    }

    /// An ε-greedy agent with the rescaled linear rate.
    #[inline]
    pub fn new(settings: &IntegerQSettings, memory: &'a mut [Word]) -> Result<Self> {
        let IntegerQSettings { states, actions, discount_q16: discount, .. } = *settings;
        require(states > 0 && actions > 0, Error::BadArgument)?;
        let (unit, mut habits) = (settings.unit()?, Habits::greedy(settings.seed));
        habits.set_epsilon_q16(settings.epsilon_q16)?;
        let rule = Rule {
            lowest_reward: settings.lowest_reward_q16,
            highest_reward: settings.highest_reward_q16,
            unit,
            discount,
            discounted_zero: (ONE - discount) * ((ZERO | TRIED) / ONE),
            schedule: Schedule::new(Rate::RescaledLinear, discount)?,
            learning: TRIED,
            initial_key: unit.key(settings.initial_value_q16)?,
        };
        let table = Table::new(states, Mask::new(ALL_ACTIONS, actions)?, rule.initial_key, memory)?;
        Ok(Self { table, rule, habits, generator: None })
    }

    /// Explores with your own [generator](crate::agents#your-own-generator).
    pub fn with_generator<G: Rng>(self, generator: G) -> IntegerQ<'a, G> {
        let Self { table, rule, habits, .. } = self;
        IntegerQ { table, rule, habits, generator: Some(generator) }
    }
}

impl<G: Rng> IntegerQ<'_, G> {
    /// Chooses among the `allowed` actions.
    #[inline(always)]
    pub fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<i64>> {
        insist(state < self.table.shape().0, Error::OutOfRange)?;
        insist(self.table.row(state, allowed).is_ok(), Error::NoAction)?;
        let row = self.table.row(state, allowed)?;
        let (choice, reason) = match self.habits.explore_by(&mut self.generator, Random::quick_bits)
        {
            Some(bits) => (row.choice(row.draw(bits))?, Reason::Exploring),
            None => (key::best(row, self.habits.least_visits), Reason::Exploiting),
        };
        self.habits.chosen = choice.action;
        Ok(self.rule.unit.in_q16(choice).because(reason))
    }

    /// Keeps to the existing controller's action until another has enough evidence of being better.
    pub fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<i64>,
    ) -> Result<Decision<i64>> {
        let mask = self.table.row(state, allowed)?.allowed;
        match fallback.restrains(mask)? {
            true => fallback.settle(mask, |action| self.estimate(state, action)),
            false => self.act(state, allowed),
        }
    }

    /// Learns from one step, whoever chose its action.
    ///
    /// # Errors
    ///
    /// [`Error::BadArgument`] for a reward outside the stated range. With no discount,
    /// [`Error::Diverged`] for a return that does not fit; 4,096 of the largest reward always do.
    #[inline]
    pub fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward_q16: i32,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()> {
        let Self { table, rule, habits, .. } = self;
        let is_stated = rule.lowest_reward <= reward_q16 && reward_q16 <= rule.highest_reward;
        insist(is_stated, Error::BadArgument)?;
        let (states, actions) = table.shape();
        insist(state < states, Error::OutOfRange)?;
        insist(action < actions, Error::OutOfRange)?;
        // The step's rounding acts on the target's, so one dither for both would be biased.
        let dither = habits.changes.wrapping_mul(ROOT_HALF) >> 8;
        let reward = rule.unit.reward(reward_q16, dither);
        let later = if next_state < states {
            insist(table.row(next_state, next_allowed).is_ok(), Error::NoAction)?;
            key::highest(table.row(next_state, next_allowed)?, habits.least_visits)
        } else {
            insist(next_state == TERMINAL, Error::OutOfRange).map(|()| ZERO)?
        };
        // A target that does not fit loses its top bit.
        let later =
            share_of(later | rule.learning, rule.discount, dither as u16) + rule.discounted_zero;
        let target = later.wrapping_add_signed(reward);
        if (target & rule.learning).cast_signed() >= 0 {
            return insist(habits.is_frozen, Error::Diverged);
        }

        let entry = table.entry_mut(state, action)?;
        let (key, earlier) = (entry.value() | rule.learning, entry.visits());
        let error = target.wrapping_sub(key).cast_signed();
        habits.note_change();
        // A watcher is found out while its pairs are young.
        let (halvings, visits) = if earlier < OLD_AGE {
            habits.note_chooser(action, habits.changes);
            (rule.schedule.early_halvings(earlier), earlier + 1)
        } else {
            (rule.schedule.halvings(earlier), earlier.saturating_add(1))
        };
        let extra = (habits.dither() >> 16 << halvings >> 16).cast_signed();
        let step = error.saturating_add(extra) >> halvings;
        *entry = Estimate::new(key.wrapping_add_signed(step), visits);
        Ok(())
    }

    fn estimate(&self, state: u32, action: u32) -> Result<Choice<i64>> {
        Ok(self.rule.unit.in_q16(self.table.estimate(state, action)?))
    }

    /// The estimated return after an action.
    pub fn value(&self, state: u32, action: u32) -> Result<i64> {
        Ok(self.estimate(state, action)?.value)
    }

    /// The samples behind that estimate.
    pub fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.table.estimate(state, action)?.visits)
    }

    /// Stops or resumes learning and exploring.
    pub fn freeze(&mut self, frozen: bool) {
        self.habits.freeze(frozen);
        self.rule.learning = if frozen { 0 } else { TRIED };
    }

    /// Changes the learning rate, which never falls below 2⁻¹⁶. A constant one is in Q16, and a
    /// polynomial one is [`Error::Unsupported`].
    pub fn set_rate(&mut self, rate: Rate<u32>) -> Result<()> {
        Schedule::new(rate, self.rule.discount).map(|schedule| self.rule.schedule = schedule)
    }

    /// Changes the chance of a random action.
    pub fn set_epsilon(&mut self, epsilon_q16: u32) -> Result<()> {
        self.habits.set_epsilon_q16(epsilon_q16)
    }

    /// Sets one value, as if it came from so many visits. One that is larger than any return of the
    /// stated rewards may be [`Error::TooLarge`].
    pub fn set_value(
        &mut self,
        state: u32,
        action: u32,
        value_q16: i64,
        visits: u32,
    ) -> Result<()> {
        *self.table.entry_mut(state, action)? = key::entry(self.rule.unit.key(value_q16)?, visits);
        self.habits.note_change();
        Ok(())
    }

    /// Takes each of a solved model's pairs as if it had been tried so many times, in place of what
    /// was learned of it. If any value is [`Error::TooLarge`], none is taken.
    pub fn warm_start(&mut self, solved: &IntegerSolver, visits: u32) -> Result<()> {
        let model = solved.model();
        require((model.states(), model.actions()) == self.table.shape(), Error::WrongModel)?;
        for is_writing in [false, true] {
            for state in 0..model.states() {
                for pair in model.pairs_of(state as usize).unwrap_or_default() {
                    let action = model.row(pair)?.action;
                    let key = self.rule.unit.key(solved.action_value_q16(state, action)?)?;
                    if is_writing {
                        *self.table.entry_mut(state, action)? = key::entry(key, visits);
                    }
                }
            }
        }
        self.habits.note_warm_start();
        self.habits.note_new_generation();
        Ok(())
    }
}

impl<G> Snapshot for IntegerQ<'_, G> {}

/// Scalars: the habits, and after the generator the exponent of the table's unit. One array: each
/// pair's key and visits.
impl<G> Contents for IntegerQ<'_, G> {
    fn identity(&self) -> Identity {
        let (states, actions) = self.table.shape();
        Identity {
            kind: Kind::IntegerQ,
            version: 1,
            shape: [states, actions, self.rule.discount, 0],
        }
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
        self.habits.scalars(&[self.rule.unit.exponent().cast_unsigned()])
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        snapshot::as_words(self.table.entries()).filter(|_| index == 0)
    }

    fn array_mut(&mut self, _: usize) -> Option<&mut [u32]> {
        snapshot::as_words_mut(self.table.entries_mut())
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        stored_exponent(scalars).unsigned_abs() < u32::BITS
    }

    fn accepts(&self, _: usize, position: usize, word: u32, earlier: &mut u32) -> bool {
        let key = core::mem::replace(earlier, word);
        position.is_multiple_of(2) || (key >= TRIED) == (word > 0)
    }

    /// Values that were saved under another range of rewards are put in this one's unit. One that
    /// does not fit is beyond any return of these rewards, and becomes the nearest that does.
    fn restore(&mut self, scalars: &Scalars) {
        let exponent = stored_exponent(scalars) - self.rule.unit.exponent();
        for entry in self.table.entries_mut() {
            *entry = key::entry(key::rescaled(entry.value(), exponent), entry.visits());
        }
        self.habits.restore(scalars);
    }

    fn forget(&mut self) {
        self.table.entries_mut().fill(key::entry(self.rule.initial_key, 0));
        self.habits.forget();
    }
}

fn stored_exponent(&[_, _, _, _, exponent, ..]: &Scalars) -> i32 {
    exponent.cast_signed()
}
