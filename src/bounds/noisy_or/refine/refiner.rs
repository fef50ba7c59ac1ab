//! The order of the refinements.

use bytemuck::Zeroable;

use super::hybrid::Hybrid;
use super::split::Search;
use crate::Real;
use crate::bounds::answer::Answer;
use crate::bounds::noisy_or::case::Case;
use crate::bounds::noisy_or::goal::Goal;
use crate::bounds::noisy_or::shares::Shares;
use crate::bounds::noisy_or::variational::Tangent;
use crate::bounds::work::Work;
use crate::work::budget::Flow;

#[derive(Debug, Zeroable)]
pub struct Refiner<T> {
    hybrid: Hybrid<T>,
    search: Search<T>,
}

impl<T: Real> Refiner<T> {
    pub fn is_finished(&self) -> bool {
        self.hybrid.is_finished() && self.search.is_finished()
    }

    /// Narrows the answer once. The first round of the search has only its root, and leaves the
    /// slopes and shares that the hybrids start from.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &mut Case<T>,
        tangents: &mut [Tangent<T>],
        scratch: &mut [T],
        (shares, answer): (&mut Shares<T>, &mut Answer<T>),
        goal: &Goal<T>,
    ) -> Flow {
        if self.search.has_done_root() && !self.hybrid.is_finished() {
            self.hybrid.run(work, case, tangents, scratch, shares, answer)
        } else {
            self.search.run(work, case, tangents, scratch, (shares, answer), goal.work_limit)
        }
    }
}
