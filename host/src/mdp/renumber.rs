//! In-place sweeps on a copy of a model whose states lie in the order of the sweep. In its own
//! order, a large model misses the cache at every state, and a sweep takes several times as long.

use std::ops::Range;

use surmise::Real;
use surmise::mdp::MdpView;

use super::parts::{self, Parts};
use super::refusal::Refusal;
use super::sweeps::{Sweeps, Workspace};
use super::{Request, Solution};

type Result<T> = std::result::Result<T, Refusal>;

/// The work of a sweep, for the models that are copied. Smaller ones fit in the cache, and a copy
/// of a larger one would add over 250 MB.
pub const SIZES: Range<u64> = 1 << 17..1 << 24;

pub fn solve_in_sweep_order<T: Real>(
    model: MdpView<T>,
    request: &Request,
    solve: impl FnOnce(MdpView<T>, &Request) -> Result<Solution>,
) -> Result<Solution> {
    let order = Sweeps::new(model, request, &mut Workspace::default())?.order()?;
    let mut places = vec![0; order.len()];
    (0..).zip(&order).for_each(|(place, &state)| places[state as usize] = place);

    let (structure, numbers) = renumbered::<T, T>(model, &order, &places)?;
    let copy = MdpView::from_parts(&structure, &numbers)?;
    let solution = solve(copy, request).map_err(|refusal| refusal.renumbered(&order))?;
    Ok(Solution {
        values: places.iter().map(|&place| solution.values[place as usize]).collect(),
        policy: places.iter().map(|&place| solution.policy[place as usize]).collect(),
        errors: places.iter().map(|&place| solution.errors[place as usize]).collect(),
        ..solution
    })
}

/// The parts of a copy in 64 bits, with the states as they are.
pub fn widened<T: Real>(model: MdpView<T>) -> Result<Parts<f64>> {
    let order: Vec<_> = (0..model.states()).collect();
    renumbered(model, &order, &order)
}

fn renumbered<T: Real, U: Real>(
    model: MdpView<T>,
    order: &[u32],
    places: &[u32],
) -> Result<Parts<U>> {
    let convert = |number: T| U::from_f64(number.to_f64());
    parts::write(model.sizes(), convert(model.stopping()), |structure, rewards, probabilities| {
        for (place, &state) in (0..).zip(order) {
            for original in model.pairs_of(state as usize).unwrap_or_default() {
                let row = model.row(original)?;
                let successors = row.successors.iter().map(|&next| places[next as usize]);
                let (pair, transitions) = structure.add((place, row.action), successors)?;
                rewards[pair] = convert(row.reward);
                for (transition, &probability) in transitions.zip(row.probabilities) {
                    probabilities[transition] = convert(probability);
                }
            }
        }
        Ok(())
    })
}
