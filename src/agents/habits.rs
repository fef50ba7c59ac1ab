//! What every agent that learns from steps keeps beside its values.

use rand_core::Rng;

use crate::error::require;
use crate::number::dither::GOLDEN;
use crate::number::fixed::ONE;
use crate::number::kernels;
use crate::snapshot::{SCALARS, Scalars};
use crate::trace::trace;
use crate::{Error, Random, Real, Result};

/// Below so many visits, the steps that rounding has dropped are too few to matter.
pub(super) const OLD_AGE: u32 = 1024;

/// Random exploration, freezing, and whether the agent has learned by watching.
#[derive(Clone, Debug)]
pub(super) struct Habits {
    random: Random,
    /// ε, in units of 2⁻²⁴.
    epsilon: u32,
    pub is_frozen: bool,
    /// Whether somebody else has chosen most of the steps, at some time. An agent that chooses soon
    /// tries an action whose starting value looks best. A watcher never does, so it must not trust it.
    is_watcher: bool,
    /// The visits that an action needs to be preferred to one that has some: 1 if either of those
    /// holds, or else 0.
    pub least_visits: u32,
    /// What `act` last chose.
    pub chosen: u32,
    /// Twice the steps that somebody else chose.
    unchosen: u32,
    /// The changes to what has been learned. It wraps.
    pub changes: u32,
    /// The changes across which a save must not go on.
    pub generation: u32,
}

impl Habits {
    #[inline]
    pub fn new<T: Real>(seed: u64, epsilon: T) -> Result<Self> {
        let mut habits = Self::greedy(seed);
        habits.set_epsilon(epsilon).map(|()| habits)
    }

    #[inline(always)]
    pub fn greedy(seed: u64) -> Self {
        Self {
            random: Random::new(seed),
            epsilon: 0,
            is_frozen: false,
            is_watcher: false,
            least_visits: 0,
            chosen: u32::MAX,
            unchosen: 0,
            changes: 0,
            generation: 0,
        }
    }

    #[inline]
    pub fn set_epsilon<T: Real>(&mut self, epsilon: T) -> Result<()> {
        require(epsilon.is_probability(), Error::BadArgument)?;
        self.epsilon = (epsilon * T::power_of_two(24)).to_i32() as u32;
        Ok(())
    }

    pub fn set_epsilon_q16(&mut self, epsilon: u32) -> Result<()> {
        require(epsilon <= ONE, Error::BadArgument).map(|()| self.epsilon = epsilon << 8)
    }

    pub fn freeze(&mut self, frozen: bool) {
        (self.is_frozen, self.least_visits) = (frozen, (frozen || self.is_watcher).into());
    }

    #[inline]
    pub fn note_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
    }

    /// Notes who chose the last of so many steps.
    #[inline]
    pub fn note_chooser(&mut self, action: u32, steps: u32) {
        if action != self.chosen {
            self.unchosen = self.unchosen.wrapping_add(2);
            if self.unchosen > steps {
                (self.is_watcher, self.least_visits) = (true, 1);
            }
        }
    }

    /// Notes values that come from a solved model, and not from the agent's own tries.
    pub fn note_warm_start(&mut self) {
        trace!("agent: a warm start");
        (self.is_watcher, self.least_visits) = (true, 1);
        self.note_change();
    }

    pub fn note_new_generation(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    /// Bits that differ evenly from one change to the next, and use up no random numbers.
    #[inline]
    pub fn dither(&self) -> u32 {
        self.changes.wrapping_mul(GOLDEN)
    }

    /// Like [`dither`](Self::dither), but with no pattern, to stand for a random draw.
    pub fn scrambled(&self) -> u32 {
        respread(respread(self.dither()))
    }

    /// With probability ε, random bits to explore with, from the user's generator if there is one.
    /// Never, while frozen.
    #[inline]
    pub fn explore(&mut self, generator: &mut Option<impl Rng>) -> Option<u32> {
        self.explore_by(generator, Random::bits)
    }

    /// The same, with a choice of how to draw from the agent's own generator.
    #[inline(always)]
    pub fn explore_by(
        &mut self,
        generator: &mut Option<impl Rng>,
        draw: impl FnOnce(&mut Random) -> u32,
    ) -> Option<u32> {
        if self.is_frozen {
            return None;
        }
        let bits = generator.as_mut().map_or_else(|| draw(&mut self.random), Rng::next_u32);
        // The bits that pass the test are small, but multiplying spreads them out again.
        (bits >> 8 < self.epsilon).then(|| bits.wrapping_mul(GOLDEN))
    }

    /// Scalars that start with the generator and `others`, and end with the rest of the habits.
    pub fn scalars(&self, others: &[u32]) -> Scalars {
        let mut scalars = [0; SCALARS];
        let [a, b, c, d, middle @ .., watcher, unchosen, changes] = &mut scalars;
        [*a, *b, *c, *d] = self.random.state;
        kernels::copy(middle, others);
        (*watcher, *unchosen, *changes) = (self.is_watcher.into(), self.unchosen, self.changes);
        scalars
    }

    pub fn restore(&mut self, &[a, b, c, d, .., watcher, unchosen, changes]: &Scalars) {
        (self.is_watcher, self.unchosen, self.changes) = (watcher != 0, unchosen, changes);
        self.freeze(self.is_frozen);
        // A generator would never leave this state.
        if a | b | c | d != 0 {
            self.random.state = [a, b, c, d];
        }
        self.note_new_generation();
    }

    /// Returns to the state after `init`, but for the generator.
    pub fn forget(&mut self) {
        self.restore(&[0; SCALARS]);
    }
}

/// One round of a hash.
pub(super) fn respread(bits: u32) -> u32 {
    (bits ^ bits >> 15).wrapping_add(1).wrapping_mul(GOLDEN)
}
