//! Modified policy iteration for a model that soon forgets where it started.
//!
//! The values of such a model settle in a few dozen sweeps, but for a constant, so all that counts
//! is to read little. The policy's rows are copied side by side, and another action is looked at
//! only when the values have risen enough that it could have caught up (Hastings 1976).

use std::hint::{black_box, select_unpredictable};
use std::ops::Range;

use surmise::Real;
use surmise::mdp::MdpView;
use surmise::mdp::internal::Row;

use super::pace::Halving;
use super::values::{Estimate, LARGEST_CACHED};
use crate::math::Limit;
use crate::mdp::Request;
use crate::mdp::refusal::Outcome;

/// A policy is evaluated until its residuals are this narrow, beside the gain that led to it.
const SHARE: f64 = 0.2;
/// The model mixes too slowly if so many sweeps do not halve the changes, or so many policies the
/// gain. A model that comes from main memory gets longer, since other methods cost it more.
const PATIENCE: u32 = 3;
const LONG_PATIENCE: u32 = 6;
/// The states whose rows are still in the cache when the best are copied.
const BLOCK: usize = 256;
/// Residuals can be no narrower than so many roundings of the values.
const ROUNDINGS: f64 = 16.0;
/// 32 bits, which halve what is read, are enough for a residual this large beside the rewards.
const NARROW_RESIDUAL: f64 = 4e-6;

/// A state's pair, and where its row is in the copy.
struct Taken<F> {
    pair: u32,
    entries: Range<u32>,
    reward: F,
}

/// Its copy and its values are in `F`.
struct Mixing<'a, T, F> {
    model: MdpView<'a, T>,
    discount: F,
    taken: Vec<Taken<F>>,
    successors: Vec<u32>,
    probabilities: Vec<F>,
    values: Vec<F>,
    /// The values at which the policy was last improved.
    compared: Vec<F>,
    /// No pair that is not taken is worth more than its ceiling plus the `rise`.
    ceilings: Vec<F>,
    /// The highest of those ceilings in each state.
    highest_rivals: Vec<F>,
    rise: F,
    /// What the last sweep took from every value to keep them small, and what the next will.
    shift: F,
    next_shift: F,
}

/// The values, and whether their residuals lie within `residual` of a constant. The model has no
/// terminal state.
pub fn estimate<T: Real>(
    model: MdpView<T>,
    request: &Request,
    residual: f64,
) -> Outcome<(Estimate, bool)> {
    let greedy = greedy(model);
    let largest = greedy.iter().fold(0.0, |most: f64, own| most.at_least(own.1.to_f64().abs()));
    if residual >= NARROW_RESIDUAL * largest && (1e-20..1e20).contains(&largest) {
        iterate(Mixing::<T, f32>::new(model, greedy)?, request, residual)
    } else {
        iterate(Mixing::<T, f64>::new(model, greedy)?, request, residual)
    }
}

/// Each state's pair with the highest reward, and that reward.
fn greedy<T: Real>(model: MdpView<T>) -> Vec<(u32, T)> {
    let best = |state: usize| {
        let pairs = model.pairs_of(state).unwrap_or_default();
        let mut best = (pairs.start as u32, T::NEG_INFINITY);
        for (pair, &reward) in pairs.clone().zip(&model.rewards()[pairs]) {
            best =
                (select_unpredictable(reward > best.1, pair as u32, best.0), best.1.larger(reward));
        }
        best
    };
    (0..model.states() as usize).map(best).collect()
}

fn iterate<T: Real, F: Real>(
    mut mixing: Mixing<T, F>,
    request: &Request,
    residual: f64,
) -> Outcome<(Estimate, bool)> {
    let (mut sweeps, mut gain, mut has_settled) = (0, f64::INFINITY, false);
    let patience =
        if mixing.model.sweep_work() <= LARGEST_CACHED { PATIENCE } else { LONG_PATIENCE };
    let mut pace_of_gains = Halving::new(request, patience);
    'rounds: for round in 0.. {
        let (mut pace, mut last_width) = (Halving::new(request, patience), 0.0);
        let (width, enough) = loop {
            let (width, size) = mixing.sweep();
            // The sweep that gives the bound will narrow the residuals once more.
            let narrowing =
                (std::mem::replace(&mut last_width, width) / width).at_least(1.0).at_most(2.0);
            let enough =
                (1.5 * narrowing * residual).at_least(ROUNDINGS * F::ROUNDOFF.to_f64() * size);
            sweeps += 1;
            if width <= enough.at_least(SHARE * gain) && sweeps > 1 {
                break (width, enough);
            }
            if pace.has_stalled(width)? {
                break 'rounds;
            }
        };
        gain = mixing.improve(round == 0)?;
        has_settled = round > 0 && width <= enough && gain <= 0.25 * enough;
        if has_settled || pace_of_gains.has_stalled(gain.at_least(width))? {
            break;
        }
        gain = gain.at_least(SHARE * width);
    }
    let values = mixing.values.into_iter().map(F::to_f64).collect();
    Ok((Estimate { values, sweeps }, has_settled))
}

#[inline(always)]
fn convert<T: Real, F: Real>(number: T) -> F {
    F::from_f64(number.to_f64())
}

fn average<F: Real>(values: &[F]) -> F {
    F::from_f64(values.iter().map(|value| value.to_f64()).sum::<f64>() / values.len() as f64)
}

/// Brings some pairs' rows into the cache. A loop this short waits for many of them at once.
#[inline(always)]
fn fetch<T: Real>(model: MdpView<T>, pairs: impl Iterator<Item = u32>) {
    if model.sweep_work() <= LARGEST_CACHED {
        return;
    }
    for row in pairs.filter_map(|pair| model.row(pair as usize).ok()) {
        if let ([first, .., last], [chance, .., last_chance]) = (row.successors, row.probabilities)
        {
            black_box((first ^ last, *chance + *last_chance));
        }
    }
}

/// Σ P·V, in two lanes so that the additions need not wait for each other.
#[inline(always)]
fn mean<T: Real, F: Real>(successors: &[u32], probabilities: &[T], values: &[F]) -> F {
    let term = |next: u32, probability: T| convert::<T, F>(probability) * values[next as usize];
    let ((next, last), (chances, last_chance)) =
        (successors.as_chunks(), probabilities.as_chunks());
    let (mut even, mut odd) = (F::ZERO, F::ZERO);
    for (&[a, b], &[p, q]) in next.iter().zip(chances) {
        (even, odd) = (even + term(a, p), odd + term(b, q));
    }
    if let ([a], [p]) = (last, last_chance) {
        even += term(*a, *p);
    }
    even + odd
}

impl<'a, T: Real, F: Real> Mixing<'a, T, F> {
    /// As if one sweep had been made from values of 0.
    fn new(model: MdpView<'a, T>, greedy: Vec<(u32, T)>) -> Outcome<Self> {
        let sizes = model.sizes();
        let room = sizes.transitions.div_ceil(sizes.pairs) * sizes.states;
        let values: Vec<F> = greedy.iter().map(|own| convert(own.1)).collect();
        let mut mixing = Self {
            next_shift: convert::<T, F>(model.discount()) * average(&values),
            model,
            discount: convert(model.discount()),
            taken: Vec::with_capacity(sizes.states),
            successors: Vec::with_capacity(room),
            probabilities: Vec::with_capacity(room),
            values,
            compared: vec![F::ZERO; sizes.states],
            ceilings: model.rewards().iter().copied().map(convert).collect(),
            highest_rivals: vec![F::INFINITY; sizes.states],
            rise: F::ZERO,
            shift: F::ZERO,
        };
        for block in greedy.chunks(BLOCK) {
            fetch(model, block.iter().map(|own| own.0));
            for &(pair, reward) in block {
                let entries = mixing.append(&model.row(pair as usize)?);
                mixing.taken.push(Taken { pair, entries, reward: convert(reward) });
            }
        }
        Ok(mixing)
    }

    #[inline]
    fn append(&mut self, row: &Row<T>) -> Range<u32> {
        let start = self.successors.len() as u32;
        self.successors.extend_from_slice(row.successors);
        self.probabilities.extend(row.probabilities.iter().copied().map(convert::<T, F>));
        start..self.successors.len() as u32
    }

    /// Copies a pair's row over the state's last one, or to the end if it does not fit there.
    fn take(&mut self, state: usize, pair: u32) -> Outcome<()> {
        let (row, mut entries) =
            (self.model.row(pair as usize)?, self.taken[state].entries.clone());
        let (start, length) = (entries.start as usize, row.successors.len());
        if length <= entries.len() {
            self.successors[start..][..length].copy_from_slice(row.successors);
            let copies = self.probabilities[start..].iter_mut().zip(row.probabilities);
            copies.for_each(|(copy, &probability)| *copy = convert(probability));
            entries.end = (start + length) as u32;
        } else {
            entries = self.append(&row);
        }
        self.taken[state] = Taken { pair, entries, reward: convert(row.reward) };
        Ok(())
    }

    /// A sweep of the policy in place. Gives the width of its changes, 0 included, and the size of
    /// the largest value.
    #[inline(never)]
    fn sweep(&mut self) -> (f64, f64) {
        let (values, successors, probabilities) =
            (&mut *self.values, &*self.successors, &*self.probabilities);
        let (discount, shift) = (self.discount, self.next_shift);
        let (mut low, mut high, mut sum, mut size) = (F::ZERO, F::ZERO, F::ZERO, shift.abs());
        for (state, taken) in self.taken.iter().enumerate() {
            let entries = taken.entries.start as usize..taken.entries.end as usize;
            let later = mean(&successors[entries.clone()], &probabilities[entries], values);
            let new = taken.reward - shift + discount * later;
            let change = new - std::mem::replace(&mut values[state], new);
            (low, high) = (low.smaller(change), high.larger(change));
            (sum, size) = (sum + change, size.larger(new.abs()));
        }
        // Half of a state's successors have been passed already, so a sweep drifts by two steps.
        let drift = F::HALF * sum / F::from_u32(values.len() as u32);
        (self.shift, self.next_shift) = (shift, shift + discount * drift);
        ((high - low).to_f64(), size.to_f64())
    }

    /// Gives each state its best pair, and tells the most that any gains. If it `is_rough`, it
    /// passes over the pairs that could win only by leading to the very best states.
    #[inline(never)]
    fn improve(&mut self, is_rough: bool) -> Outcome<f64> {
        let rises = self.values.iter().zip(&self.compared).map(|(&now, &before)| now - before);
        self.rise += self.discount * rises.fold(F::NEG_INFINITY, F::larger);
        self.compared.copy_from_slice(&self.values);
        // The rises add up, but no pair can lead anywhere better than the best state.
        let best = self.values.iter().copied().fold(F::NEG_INFINITY, F::larger);
        let headroom = self.discount * best - self.rise;
        let margin = if is_rough { F::HALF * (best - average(&self.values)) } else { F::ZERO };

        // The rivals are listed, then valued, then judged, so that no branch waits for memory.
        let (model, offset) = (self.model, self.rise - self.shift);
        let (mut open, mut rivals, mut gain) = ([0; BLOCK], Vec::new(), F::ZERO);
        for first in (0..self.taken.len()).step_by(BLOCK) {
            let (mut opened, mut count) = (0, 0);
            for state in first..self.taken.len().min(first + BLOCK) {
                open[opened] = state;
                opened += usize::from(self.highest_rivals[state] + offset > self.values[state]);
            }
            for &state in &open[..opened] {
                let (own, bar) = (self.taken[state].pair as usize, self.values[state] - offset);
                let pairs = model.pairs_of(state).unwrap_or_default();
                if rivals.len() < count + pairs.len() {
                    rivals.resize(2 * (count + pairs.len()), (0, 0));
                }
                let both =
                    self.ceilings[pairs.clone()].iter_mut().zip(&model.rewards()[pairs.clone()]);
                for (pair, (ceiling, &reward)) in pairs.zip(both) {
                    *ceiling = ceiling.smaller(convert::<T, F>(reward) + headroom);
                    rivals[count] = (state as u32, pair as u32);
                    count += usize::from((*ceiling > bar + margin) & (pair != own));
                }
                self.ceilings[own] = bar;
            }
            fetch(model, rivals[..count].iter().map(|rival| rival.1));
            for &(_, pair) in &rivals[..count] {
                let row = model.row(pair as usize)?;
                let later = mean(row.successors, row.probabilities, &self.values);
                let worth = convert::<T, F>(row.reward) + self.discount * later;
                self.ceilings[pair as usize] = worth - self.rise;
            }
            for &(state, pair) in &rivals[..count] {
                let (state, worth) = (state as usize, self.ceilings[pair as usize] + offset);
                if worth > self.values[state] {
                    (gain, self.values[state]) = (gain.larger(worth - self.values[state]), worth);
                    self.take(state, pair)?;
                }
            }
            for &state in &open[..opened] {
                self.ceilings[self.taken[state].pair as usize] = F::NEG_INFINITY;
                let ceilings = self.ceilings[model.pairs_of(state).unwrap_or_default()].iter();
                self.highest_rivals[state] = ceilings.copied().fold(F::NEG_INFINITY, F::larger);
            }
        }
        Ok(gain.to_f64())
    }
}
