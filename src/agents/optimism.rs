//! What an optimist adds to a pair's value: MBIE-EB's bonus, sized by what retries have shown.
//!
//! A pair with n tries shows something new at its next with a chance of about κ/n (Good 1953), and
//! something new may gain G. So its value Q becomes Q + w·κ·G/n.
//!
//! - w = 0.2·b/(b + 0.1) for the caller's `bonus` b. Beyond 0.2, an agent would seldom exploit.
//! - With R pairs retried, the doubt that is left is f = 16/(16 + R). If N of them were noisy,
//!   κ = min(1, f·(N + f))·log₂(steps)/12. So retries soon stop in a deterministic world, go on in
//!   a noisy one, and never quite end.
//! - G is 12 times Q, or in a world that has paid little so far, a share of the best return, which
//!   grows with the share of pairs whose rewards are noisy. It is at most twice the way to the top.
//! - If the highest reward is not stated, the top is 100·f² units of reward above the highest seen.
//!
//! The numbers are round ones from a random search over ten small problems.

use super::counting::model::Model;
use super::counting::settings::Rewards;
use crate::Real;

pub(super) const STANDARD_BONUS: f32 = 0.1;
const RETRIES_OF_DOUBT: u32 = 16;
const GAIN_IN_VALUES: f32 = 12.0;
/// In units of reward on every step: at least, and if every reward is noisy.
const LEAST_GAIN: f32 = 0.25;
const GAIN_FROM_NOISE: f32 = 2.0;
/// The steps over which a gain is counted, at least. An agent lives on past a short horizon.
const SHORTEST_LIFE: f32 = 20.0;
/// In units of reward: at first, and for an untried pair always.
const HEADROOM: f32 = 100.0;
const UNTRIED_HEADROOM: f32 = 10.0;
/// The unit of reward while every reward has been 0.
const FIRST_UNIT: f32 = 1e-6;

/// An optimist's bonus, for what it has seen so far.
#[derive(Clone, Copy, Debug)]
pub(super) struct Optimism<T> {
    /// What a pair is worth until it is known.
    pub untried: T,
    top: T,
    /// The return of the reward that is nearest 0, from which Q is measured.
    base: T,
    least_gain: T,
    /// w·κ.
    weight: T,
}

impl<T: Real> Optimism<T> {
    /// For these rewards, whose highest may or may not be known to be the most that there is.
    pub fn new(
        bonus: T,
        model: &Model<T>,
        (rewards, is_highest_known): (Rewards<T>, bool),
        horizon: T,
    ) -> Self {
        let Model { census, steps, .. } = model;
        let (count, number) = (T::from_u32, T::from_f32);
        let return_of = |highest| Rewards { highest, ..rewards }.best(horizon);
        let unit = if rewards.unit() > T::ZERO { rewards.unit() } else { number(FIRST_UNIT) };
        let retried = count(census.retried);
        let doubt = count(RETRIES_OF_DOUBT) / (count(RETRIES_OF_DOUBT) + retried);
        let novelty = (doubt * (count(census.noisy) + doubt)).smaller(T::ONE);
        let age = count(u32::BITS - steps.leading_zeros()) / count(12);
        let standard = number(STANDARD_BONUS);
        let boldness = T::TWO * standard * bonus / (bonus + standard);
        let noisy_share = count(census.noisy_rewards) / (retried + T::ONE);
        let (top, untried) = if is_highest_known {
            (rewards.highest, rewards.highest)
        } else {
            let top = rewards.highest + number(HEADROOM) * doubt * doubt * unit;
            // At least 1, so that tiny first rewards do not end the search for a larger one.
            (top, (top + number(UNTRIED_HEADROOM) * unit).larger(T::ONE))
        };
        Self {
            untried: return_of(untried),
            top: return_of(top),
            base: T::ZERO.larger(rewards.lowest).smaller(rewards.highest) * horizon,
            least_gain: (number(LEAST_GAIN) + number(GAIN_FROM_NOISE) * noisy_share)
                * unit
                * horizon,
            weight: boldness * novelty * age * (number(SHORTEST_LIFE) / horizon).larger(T::ONE),
        }
    }

    /// The value of a known pair, with its bonus.
    #[inline]
    pub fn raise(&self, value: T, visits: u32) -> T {
        let room = (self.top - value).larger(T::ZERO);
        let gain = self.least_gain + T::from_f32(GAIN_IN_VALUES) * (value - self.base).abs();
        value + (self.weight * gain.smaller(T::TWO * room) / T::from_u32(visits)).smaller(room)
    }
}
