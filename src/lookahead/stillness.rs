//! Which actions do nothing.
//!
//! An action is *still* while it has never changed a state, and has always given one observation.
//! It leaves the controller where it was, so if it is best once, it is best for ever, and a search
//! need only follow it with itself. That matters: "idle, then act" is worth nearly as much as "act",
//! and sampling noise would otherwise put off half of all actions.

use super::keys::mix;
use super::sampler::Sample;
use crate::Word;
use crate::decision::Mask;

/// What the steps of an action have had in common since `init`: [`UNTRIED`], [`NOTHING`], or else
/// their observation, plus 2.
pub(super) type Effect = u64;
const UNTRIED: Effect = 0;
const NOTHING: Effect = 1;

/// A hash of a state.
#[inline(never)]
pub(super) fn fingerprint(state: &[Word]) -> u64 {
    state.iter().fold(0x243f_6a88_85a3_08d3, |hash, &word| mix(hash, word))
}

/// The effect of one step, given its state's fingerprints before and after.
pub(super) fn effect<T>(step: &Sample<T>, [before, after]: [u64; 2]) -> Effect {
    let is_still = before == after && step.allowed != 0;
    if is_still { Effect::from(step.observation) + 2 } else { NOTHING }
}

/// Adds the effect of one step to what is known of its action.
#[inline]
pub(super) fn note(effects: &mut [Effect], action: u32, effect: Effect) {
    if let Some(common) = effects.get_mut(action as usize) {
        *common = if *common == UNTRIED || *common == effect { effect } else { NOTHING };
    }
}

/// Whether `action` is the only one worth taking after itself.
#[inline]
pub(super) fn repeats(effects: &[Effect], action: u32, allowed: Mask) -> bool {
    effects.get(action as usize).is_some_and(|&common| common > NOTHING) && allowed.contains(action)
}
