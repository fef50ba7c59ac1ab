//! What every agent that learns from steps keeps beside its values.

use crate::decision::Mask;
use crate::error::require;
use crate::snapshot::{self, Scalars};
use crate::{Error, Random, Real, Result};

/// 2³² over the golden ratio. Its multiples spread any run of numbers evenly.
const GOLDEN: u32 = 0x9e37_79b9;

/// Below so many visits, too few steps have been rounded to add up to anything.
pub(super) const OLD_AGE: u32 = 1024;

/// Random exploration, freezing, and whether the agent has learned by watching.
#[derive(Clone, Debug)]
pub(super) struct Habits {
    pub random: Random,
    /// ε, in units of 2⁻²⁴.
    explore_below: u32,
    /// [`FROZEN`] and [`WATCHER`].
    flags: u32,
    /// What `act` last chose.
    pub chosen: u32,
    /// Twice the steps that somebody else chose.
    unchosen: u32,
    /// The changes to what has been learned. It wraps.
    pub changes: u32,
    /// The changes across which a save must not go on.
    pub generation: u32,
}

const FROZEN: u32 = 2;
/// Somebody else has chosen most of the steps, at some time. An untried action's starting value
/// draws an agent in charge to try it; for a watcher it would stand for ever, as if it were known.
const WATCHER: u32 = 1;

impl Habits {
    #[inline(always)]
    pub fn new<T: Real>(seed: u64, epsilon: T) -> Result<Self> {
        Ok(Self {
            explore_below: threshold(epsilon)?,
            random: Random::new(seed),
            flags: 0,
            chosen: u32::MAX,
            unchosen: 0,
            changes: 0,
            generation: 0,
        })
    }

    pub fn set_epsilon<T: Real>(&mut self, epsilon: T) -> Result<()> {
        threshold(epsilon).map(|threshold| self.explore_below = threshold)
    }

    pub fn freeze(&mut self, frozen: bool) {
        self.flags = self.flags & !FROZEN | if frozen { FROZEN } else { 0 };
    }

    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        self.flags >= FROZEN
    }

    /// The visits that an action needs before it can be preferred to one that has them: 0 or 1.
    #[inline(always)]
    pub fn least_visits(&self) -> u32 {
        (self.flags != 0).into()
    }

    #[inline(always)]
    pub fn note_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
    }

    /// Notes a step that has been learned from, and who chose its action.
    #[inline(always)]
    pub fn note_step(&mut self, action: u32) {
        self.note_change();
        self.note_chooser(action, self.changes);
    }

    /// Notes who chose the last of so many steps.
    #[inline(always)]
    pub fn note_chooser(&mut self, action: u32, steps: u32) {
        if self.flags == 0 && action != self.chosen {
            self.unchosen = self.unchosen.wrapping_add(2);
            self.flags = (self.unchosen > steps).into();
        }
    }

    /// Notes values that come from a solved model, and not from the agent's own tries.
    pub fn note_warm_start(&mut self) {
        self.flags |= WATCHER;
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
        (bits >> 8 < self.explore_below).then(|| allowed.draw(bits.wrapping_mul(GOLDEN)))
    }

    /// Scalars that start with the generator and `others`, and end with the rest of the habits.
    pub fn scalars(&self, others: &[u32]) -> Scalars {
        let mut scalars = snapshot::scalars_with(&self.random, others);
        let [.., flags, unchosen, changes] = &mut scalars;
        (*flags, *unchosen, *changes) = (self.flags & WATCHER, self.unchosen, self.changes);
        scalars
    }

    pub fn restore(&mut self, scalars: &Scalars) {
        let [.., flags, unchosen, changes] = *scalars;
        (self.unchosen, self.changes) = (unchosen, changes);
        self.flags = self.flags & FROZEN | flags & WATCHER;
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

#[inline(always)]
fn threshold<T: Real>(epsilon: T) -> Result<u32> {
    require(epsilon.is_probability(), Error::BadArgument)?;
    Ok((epsilon * T::power_of_two(24)).to_i32() as u32)
}

/// Adds a step that may be below the last place of `value`. Rounding to the nearest would drop the
/// small steps and keep the large, so up to half a place is added first, by evenly spread `dither`.
/// The sum is then right on average. A `dither` of 0 adds nothing.
#[inline(always)]
pub(super) fn nudged<T: Real>(value: T, step: T, dither: u32) -> T {
    let share = T::from_i32(dither.cast_signed()) * (T::ROUNDOFF * T::power_of_two(-31));
    let leading_bit = T::from_encoding(value.encoding() & T::INFINITY.encoding());
    value + (step + leading_bit * share)
}
