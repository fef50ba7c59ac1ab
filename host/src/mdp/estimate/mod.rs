//! Values close to the optimum, found quickly by methods that need a heap and promise nothing.
//! The bound always comes from one more look at the whole model.

mod downhill;
mod mixing;
mod pace;
mod policies;
mod proof;
mod values;

use surmise::Real;
use surmise::mdp::MdpView;

use self::proof::Tolls;
use self::values::LEEWAY;
pub use self::values::{Estimate, LARGEST_CACHED};
use super::refusal::Outcome;
use super::{Request, Solution};

/// The work of a sweep in the largest model that is copied whole, which takes about 750 MB.
const LARGEST_COPIED: u64 = 1 << 24;

/// Values from which one sweep of value iteration should meet the tolerance.
pub fn discounted<T: Real>(model: MdpView<T>, request: &Request) -> Outcome<Option<Estimate>> {
    let residual = request.tolerance * model.stopping().to_f64();
    let (goal, can_copy) = (&|_| residual / LEEWAY, model.sweep_work() <= LARGEST_COPIED);
    let mut start = None;
    if !model.has_goals() {
        let (estimate, has_settled) = mixing::estimate(model, request, residual)?;
        if has_settled || !can_copy {
            return Ok(estimate.if_finite());
        }
    } else if can_copy {
        start = downhill::estimate(model, request, goal)?;
    }
    if !can_copy || start.as_ref().is_some_and(|start| start.meets(model, goal)) {
        return Ok(start);
    }
    Ok(policies::estimate(model, request, goal, start)?.if_finite())
}

/// The total reward with its bound, if the model is of a kind for which there is a short proof.
pub fn total<T: Real>(model: MdpView<T>, request: &Request) -> Outcome<Option<Solution>> {
    let can_copy = model.sweep_work() <= LARGEST_COPIED;
    let Some(tolls) = can_copy.then(|| Tolls::of(model)).flatten() else { return Ok(None) };
    let goal = &|size| tolls.residual_for(request.tolerance, size) / LEEWAY;
    let Some(start) = downhill::estimate(model, request, goal)? else { return Ok(None) };
    if let Some(solution) = tolls.prove(model, &start, request.tolerance) {
        return Ok(Some(solution));
    }
    let estimate = policies::estimate(model, request, goal, Some(start))?.if_finite();
    Ok(estimate.and_then(|estimate| tolls.prove(model, &estimate, request.tolerance)))
}
