//! In-place sweeps for a model in which one can head for a goal.
//!
//! The states are copied in order of their distance to a goal, with only the actions that mostly
//! lead to earlier states. Values then settle from the goals outwards, and a sweep leaves out the
//! states that have settled. The best policy may need another action, so the caller must check.

use surmise::Real;
use surmise::internal::Arithmetic;
use surmise::mdp::MdpView;
use surmise::mdp::internal::Row;

use super::pace::{Changes, Goal, Halving};
use super::values::{Estimate, rows};
use crate::mdp::Request;
use crate::mdp::refusal::Outcome;

/// An action is downhill if it is less likely than this to leave for a later state.
const MOST_UPHILL: f64 = 0.35;
/// The method is of no use if more than one state in so many has no such action.
const STATES_PER_STUCK: usize = 10;
/// The later states that an action leads to are expected to change by this much of its own state's
/// change. Along a corridor 1 is best (Young 1954), but on a grid that sets neighbours swinging.
const ANTICIPATION: f64 = 0.7;
/// A state has settled if it changes by this much of what is enough.
const SETTLED: f64 = 0.1;
/// The sweeps are given up if so many neither halve the change nor settle more states.
const PATIENCE: u32 = 20;

/// An action is worth its `reward`, plus `own` times its state's old value, plus its moves' terms.
struct Action {
    moves_end: u32,
    reward: f64,
    own: f64,
}

struct Downhill {
    /// Where each state's actions start, and where the last one's end. The first is a blank.
    starts: Vec<u32>,
    actions: Vec<Action>,
    targets: Vec<u32>,
    weights: Vec<f64>,
    /// For each state, the first that leads to it or to a later one.
    first_readers: Vec<u32>,
    values: Vec<f64>,
}

/// `None` unless every state can reach a goal, and nearly all have a downhill action.
pub fn estimate<T: Real>(
    model: MdpView<T>,
    request: &Request,
    goal: Goal,
) -> Outcome<Option<Estimate>> {
    let Some(order) = back_from_goals(model) else { return Ok(None) };
    let mut places = vec![0; order.len()];
    (0..).zip(&order).for_each(|(place, &state)| places[state as usize] = place);
    let Some(mut downhill) = Downhill::new(model, &order, &places) else { return Ok(None) };

    let (mut sweeps, mut pace) = (1, Halving::new(request, PATIENCE));
    let (mut first, mut furthest, mut enough) = (0, 0, 0.0);
    loop {
        let (changes, unsettled) = downhill.sweep(first, SETTLED * enough);
        (sweeps, enough) = (sweeps + 1, changes.enough(goal));
        if changes.largest <= enough || pace.has_stalled(changes.largest)? {
            break;
        }
        first = downhill.first_readers[unsettled] as usize;
        if first > furthest {
            furthest = first;
            pace.start_waiting_afresh();
        }
    }
    let values = places.iter().map(|&place| downhill.values[place as usize]).collect();
    Ok(Estimate { values, sweeps }.if_finite())
}

/// The states, nearest to a goal first, if all can reach one.
fn back_from_goals<T: Real>(model: MdpView<T>) -> Option<Vec<u32>> {
    let states = model.states() as usize;
    // Each state's callers are a linked list, in which none comes twice.
    let mut latest = vec![(u32::MAX, u32::MAX); states];
    let mut links = Vec::with_capacity(model.sizes().pairs);
    for state in 0..states as u32 {
        for &next in model.successors_of(state as usize).ok()? {
            let latest = &mut latest[next as usize];
            if latest.0 != state {
                links.push(std::mem::replace(latest, (state, links.len() as u32)));
            }
        }
    }
    let mut is_found: Vec<_> = (0..states).map(|state| model.is_goal(state)).collect();
    let mut order: Vec<_> = (0..).zip(&is_found).filter(|own| *own.1).map(|own| own.0).collect();
    let mut searched = 0;
    while let Some(&state) = order.get(searched) {
        let (mut caller, mut link) = latest[state as usize];
        while let Some(&earlier) = links.get(link as usize) {
            if !std::mem::replace(&mut is_found[caller as usize], true) {
                order.push(caller);
            }
            (caller, link) = earlier;
        }
        searched += 1;
    }
    (order.len() == states).then_some(order)
}

impl Downhill {
    fn new<T: Real>(model: MdpView<T>, order: &[u32], places: &[u32]) -> Option<Self> {
        let (sizes, stopping) = (model.sizes(), model.stopping().to_f64());
        let mut downhill = Self {
            starts: vec![1],
            actions: Vec::with_capacity(1 + sizes.pairs + sizes.states),
            targets: Vec::with_capacity(sizes.transitions),
            weights: Vec::with_capacity(sizes.transitions),
            first_readers: (0..model.states()).collect(),
            values: Vec::with_capacity(sizes.states),
        };
        downhill.add_constant(0.0);
        let mut stuck = 0;
        for &state in order {
            let (rows, mut guess) = (|| rows(model, state as usize), f64::NEG_INFINITY);
            let before = downhill.actions.len();
            if model.is_goal(state as usize) {
                // With no discount, the caller has seen that it is worth 0.
                let best = rows().map(|row| row.reward).reduce(T::larger).map_or(0.0, T::to_f64);
                guess = if best == 0.0 { 0.0 } else { best / stopping };
                downhill.add_constant(guess);
            } else {
                rows().for_each(|row| downhill.offer(&row, places, stopping, false, &mut guess));
            }
            if downhill.actions.len() == before {
                rows().for_each(|row| downhill.offer(&row, places, stopping, true, &mut guess));
                stuck += 1;
                (stuck * STATES_PER_STUCK <= sizes.states).then_some(())?;
            }
            downhill.values.push(guess);
            downhill.starts.push(downhill.actions.len() as u32);
        }
        let readers = &mut downhill.first_readers;
        (1..sizes.states).rev().for_each(|at| readers[at - 1] = readers[at - 1].min(readers[at]));
        Some(downhill)
    }

    fn add_constant(&mut self, reward: f64) {
        self.actions.push(Action { moves_end: self.targets.len() as u32, reward, own: 0.0 });
    }

    /// Gives the next state this action if it is downhill, or if the state `is_stuck`. Raises the
    /// `guess` to what it would be worth if a move to a later state were to stay put.
    #[inline]
    fn offer<T: Real>(
        &mut self,
        row: &Row<T>,
        places: &[u32],
        stopping: f64,
        is_stuck: bool,
        guess: &mut f64,
    ) {
        let (place, discount) = (self.values.len() as u32, 1.0 - stopping);
        let moves = || row.outcomes().map(|(next, p)| (places[next], discount * p.to_f64()));
        let (mut down, mut up) = (stopping, 0.0);
        for (next, p) in moves() {
            down += if next < place { p } else { 0.0 };
            up += if next > place { p } else { 0.0 };
        }
        if down + up == 0.0 || !(is_stuck || up < MOST_UPHILL * (down + up)) {
            return;
        }
        let expected = if is_stuck { 0.0 } else { ANTICIPATION * up };
        let (scale, reward) = (1.0 / (down + up - expected), row.reward.to_f64());
        let mut known = reward;
        for (next, p) in moves().filter(|own| own.0 != place) {
            known += self.values.get(next as usize).map_or(0.0, |value| p * value);
            self.first_readers[next as usize] = self.first_readers[next as usize].min(place);
            self.targets.push(next);
            self.weights.push(scale * p);
        }
        let moves_end = self.targets.len() as u32;
        self.actions.push(Action { moves_end, reward: scale * reward, own: -scale * expected });
        *guess = guess.larger(known / down);
    }

    /// Backs up the states from the `first` on. Also gives the first to change by more than `settled`.
    fn sweep(&mut self, first: usize, settled: f64) -> (Changes, usize) {
        let (mut changes, mut unsettled, values) = (Changes::default(), first, &mut *self.values);
        let mut start = self.actions[self.starts[first] as usize - 1].moves_end as usize;
        for (state, ends) in self.starts.windows(2).enumerate().skip(first) {
            let (old, mut best) = (values[state], f64::NEG_INFINITY);
            for action in &self.actions[ends[0] as usize..ends[1] as usize] {
                let end = action.moves_end as usize;
                let moves = self.targets[start..end].iter().zip(&self.weights[start..end]);
                let terms = moves.map(|(&next, weight)| weight * values[next as usize]);
                let worth = terms.fold(action.reward + action.own * old, |sum, term| sum + term);
                best = best.larger(worth);
                start = end;
            }
            values[state] = best;
            changes.include(old, best);
            unsettled += usize::from(changes.largest <= settled);
        }
        (changes, unsettled.min(values.len() - 1))
    }
}
