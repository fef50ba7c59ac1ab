//! What every agent that learns from steps keeps beside its values.

use crate::decision::Mask;
use crate::error::require;
use crate::number::dither::GOLDEN;
use crate::snapshot::{self, Scalars};
use crate::{Error, Random, Real, Result};

/// Below so many visits, too few steps have been rounded to add up to anything.
pub(super) const OLD_AGE: u32 = 1024;

/// ε, in units of 2⁻²⁴.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exploration(u32);

impl Exploration {
    #[inline(always)]
    pub fn new<T: Real>(epsilon: T) -> Result<Self> {
        require(epsilon.is_probability(), Error::BadArgument)?;
        Ok(Self((epsilon * T::power_of_two(24)).to_i32() as u32))
    }
}

/// Random exploration, freezing, and whether the agent has learned by watching.
#[derive(Clone, Debug)]
pub(super) struct Habits {
    pub random: Random,
    exploration: Exploration,
    frozen: bool,
    /// Whether somebody else has chosen most of the steps, at some time. An untried action's starting
    /// value draws an agent in charge to try it; for a watcher it would stand for ever, as if known.
    is_watcher: bool,
    /// 1 if either holds.
    least_visits: u32,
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
    #[inline(always)]
    pub fn new(seed: u64, exploration: Exploration) -> Self {
        Self {
            exploration,
            random: Random::new(seed),
            frozen: false,
            is_watcher: false,
            least_visits: 0,
            chosen: u32::MAX,
            unchosen: 0,
            changes: 0,
            generation: 0,
        }
    }

    pub fn set_epsilon<T: Real>(&mut self, epsilon: T) -> Result<()> {
        Exploration::new(epsilon).map(|exploration| self.exploration = exploration)
    }

    pub fn freeze(&mut self, frozen: bool) {
        (self.frozen, self.least_visits) = (frozen, (frozen || self.is_watcher).into());
    }

    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        self.frozen
    }

    /// The visits that an action needs before it can be preferred to one that has them: 0 or 1.
    #[inline(always)]
    pub fn least_visits(&self) -> u32 {
        self.least_visits
    }

    #[inline(always)]
    pub fn note_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
    }

    /// Notes who chose the last of so many steps.
    #[inline(always)]
    pub fn note_chooser(&mut self, action: u32, steps: u32) {
        if action != self.chosen {
            self.unchosen = self.unchosen.wrapping_add(2);
            if self.unchosen > steps {
                self.become_watcher();
            }
        }
    }

    #[inline(always)]
    fn become_watcher(&mut self) {
        (self.is_watcher, self.least_visits) = (true, 1);
    }

    /// Notes values that come from a solved model, and not from the agent's own tries.
    pub fn note_warm_start(&mut self) {
        self.become_watcher();
        self.note_change();
    }

    pub fn note_new_generation(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    /// Bits that differ evenly from one change to the next, and use up no random numbers.
    #[inline(always)]
    pub fn dither(&self) -> u32 {
        self.changes.wrapping_mul(GOLDEN)
    }

    /// Like [`dither`](Self::dither), but with no pattern, to stand for a random draw.
    pub fn scrambled(&self) -> u32 {
        respread(respread(self.dither()))
    }

    /// With probability ε, any allowed action. Never, while frozen.
    #[inline(always)]
    pub fn explore(&mut self, allowed: Mask) -> Option<u32> {
        if self.is_frozen() {
            return None;
        }
        let bits = self.random.bits();
        // Small numbers spread out again, so one draw will do.
        (bits >> 8 < self.exploration.0).then(|| allowed.draw(bits.wrapping_mul(GOLDEN)))
    }

    /// Scalars that start with the generator and `others`, and end with the rest of the habits.
    pub fn scalars(&self, others: &[u32]) -> Scalars {
        let mut scalars = snapshot::scalars_with(&self.random, others);
        let [.., is_watcher, unchosen, changes] = &mut scalars;
        (*is_watcher, *unchosen, *changes) = (self.is_watcher.into(), self.unchosen, self.changes);
        scalars
    }

    pub fn restore(&mut self, scalars: &Scalars) {
        let [.., is_watcher, unchosen, changes] = *scalars;
        (self.is_watcher, self.unchosen, self.changes) = (is_watcher != 0, unchosen, changes);
        self.freeze(self.frozen);
        self.random = snapshot::random_in(scalars);
        self.note_new_generation();
    }

    pub fn forget(&mut self) {
        self.restore(&snapshot::scalars_with(&self.random, &[]));
    }
}

/// One round of a hash.
pub(super) fn respread(bits: u32) -> u32 {
    (bits ^ bits >> 15).wrapping_add(1).wrapping_mul(GOLDEN)
}
