//! A finished plan, and running it on the host.

use surmise::Real;
use surmise::bayes::internal::plan::PlanHeader;
use surmise::bayes::{JunctionTree, PlanView};

use crate::Result;

/// Where the entries of an output belong in the full table of a joint.
#[derive(Clone, Debug)]
pub(super) struct JointLayout {
    /// `None` if only one entry is possible.
    pub(super) output: Option<u32>,
    pub(super) positions: Vec<usize>,
    /// The variables that always have a reading, with their strides.
    pub(super) sliced: Vec<(usize, usize)>,
}

/// A plan, with what it costs.
#[derive(Clone, Debug)]
pub struct Plan<T> {
    pub structure: Vec<u32>,
    pub numbers: Vec<T>,
    pub header: PlanHeader,
    /// The work units in a run that stays in ordinary floats.
    pub work: u64,
    /// The work units in a run that needs every form of number.
    pub worst_work: u64,
    /// The variables conditioned on.
    pub cutset: Vec<usize>,
    /// About how many times more work they cause.
    pub slowdown: f64,
    /// In an integer plan, the most that a marginal errs.
    pub error_bound: Option<f64>,
    pub(super) joints: Vec<JointLayout>,
}

impl<T: Real> Plan<T> {
    /// Checks the plan, in linear time.
    pub fn view(&self) -> Result<PlanView<'_, T>> {
        Ok(PlanView::from_parts(&self.structure, &self.numbers)?)
    }

    /// A tree that runs this plan in `memory`, which is resized to suit.
    pub fn start<'a>(&'a self, memory: &'a mut Vec<surmise::Word>) -> Result<JunctionTree<'a, T>> {
        *memory = vec![0; self.header.memory_words::<T>()];
        Ok(JunctionTree::new(self.view()?, memory)?)
    }

    /// After a run, adds `weight` times the posterior of one of the question's joints to
    /// `table`, in which the last variable changes fastest. `reading` gives the state of each
    /// `observed` variable.
    pub fn add_joint(
        &self,
        tree: &JunctionTree<T>,
        joint: usize,
        reading: impl Fn(usize) -> usize,
        weight: f64,
        table: &mut [f64],
    ) -> Result<()> {
        let JointLayout { output, positions, sliced } = &self.joints[joint];
        let mut posterior = smallvec::SmallVec::<[T; 64]>::from_elem(T::ONE, positions.len());
        if let Some(output) = *output {
            tree.posterior(output, &mut posterior)?;
        }
        let first: usize =
            sliced.iter().map(|&(variable, stride)| reading(variable) * stride).sum();
        for (position, probability) in positions.iter().zip(posterior) {
            table[first + position] += weight * probability.to_f64();
        }
        Ok(())
    }
}
