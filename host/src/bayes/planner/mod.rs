//! Making a plan for exact inference.
//!
//! The network becomes factors; those that cannot matter, and the states that cannot occur,
//! are dropped; a search finds a cheap order in which to multiply the rest in pairs; and each
//! product, forward and backward, becomes a step with its own loops and cells.

mod absorb;
mod anneal;
mod cells;
mod conditioning;
mod contraction;
mod domains;
mod emit;
mod factors;
mod loops;
mod problem;
mod schedule;
mod triangulate;

use surmise::Real;
use surmise::bayes::internal::plan::{Operand, PLAN_HANDLE_WORDS, PlanHeader};
use surmise::bayes::{JunctionTree, PlanView};

use self::contraction::Contraction;
pub use self::factors::Planner;
use self::loops::Nest;
use self::problem::Problem;
use self::schedule::{Product, Schedule};
use super::Network;
use crate::{Error, Result};

/// The most multiply-adds in one run: a minute or so on a desktop.
const MAX_WORK: f64 = 1e11;
/// The most combinations of conditioned states that 32 bits can add up to within about 10⁻³.
const MAX_NARROW_COMBINATIONS: f64 = (1 << 20) as f64;
/// A plan with less work than this may well be for a microcontroller, where every instruction
/// and byte counts, so it is the best of several searches.
const SMALL_WORK: f64 = 5e4;
const CHIP_SEARCHES: usize = 6;
/// Searches over few tables mostly agree, so there is at most one for each this many.
const TABLES_PER_SEARCH: usize = 4;
/// The memory allowed unless the question says otherwise.
const DEFAULT_MAX_BYTES: usize = 4 << 30;

/// What a plan must be able to do. Variables are given by index.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Readings that are known now, and built into the plan.
    pub known: Vec<(usize, usize)>,
    /// Variables that will always have a reading.
    pub observed: Vec<usize>,
    /// Variables that may have one.
    pub optional: Vec<usize>,
    /// Variables whose marginals are needed.
    pub query: Vec<usize>,
    /// Lists of variables whose joint posteriors are needed, for [`Plan::add_joint`].
    pub joints: Vec<Vec<usize>>,
    /// Whether the most probable explanation is needed.
    pub explains: bool,
    /// Whether messages are kept between runs.
    pub incremental: bool,
    /// Whether to condition on a loop cutset, which leaves a polytree.
    pub cuts_loops: bool,
    /// The most memory, a C handle included; variables are conditioned on until it fits.
    pub max_bytes: Option<usize>,
    /// Whether the plan will run many times, and so repays a longer search.
    pub is_reused: bool,
    /// Whether no tables are multiplied in advance, so that their entries can be replaced.
    pub keeps_tables: bool,
    /// Whether those entries may become too small for the packed form of number.
    pub needs_exponents: bool,
}

impl Question {
    /// Any readings, and every marginal, many times over.
    pub fn general(network: &Network) -> Self {
        let all: Vec<_> = (0..network.variables().len()).collect();
        Self { optional: all.clone(), query: all, is_reused: true, ..Self::default() }
    }
}

/// Where the entries of an output belong in the full table of a joint.
#[derive(Clone, Debug)]
struct JointLayout {
    /// `None` if only one entry is possible.
    output: Option<u32>,
    positions: Vec<usize>,
    /// The variables that always have a reading, with their strides.
    sliced: Vec<(usize, usize)>,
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
    joints: Vec<JointLayout>,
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

/// Plans for one question. For many, keep a [`Planner`].
pub fn plan<T: Real>(network: &Network, question: &Question) -> Result<Plan<T>> {
    Planner::new(network, question.explains)?.plan(question)
}

impl Planner<'_> {
    /// The same question always gives the same plan.
    pub fn plan<T: Real>(&self, question: &Question) -> Result<Plan<T>> {
        let mut problem = Problem::new(self, question)?;
        let is_narrow = size_of::<T>() == size_of::<f32>();
        let most_combinations = if is_narrow { MAX_NARROW_COMBINATIONS } else { MAX_WORK };
        if question.cuts_loops {
            conditioning::cut_loops(&mut problem, most_combinations)?;
        }
        let limit = question.max_bytes.unwrap_or(DEFAULT_MAX_BYTES);
        let (mut first_work, mut smallest) = (None, f64::INFINITY);
        loop {
            let tree = Contraction::search(&problem, 0);
            let work =
                tree.as_ref().map_or(f64::INFINITY, |tree| tree.work() * problem.combinations());
            let first_work = *first_work.get_or_insert(work);
            let is_feasible = work <= MAX_WORK && problem.combinations() <= most_combinations;
            let Some(mut tree) = tree.filter(|_| is_feasible) else {
                return Err(refusal(smallest, work, limit, &problem));
            };
            let mut bytes = tree.largest_table() * size_of::<T>() as f64;
            if tree.largest_table() < f64::from(Operand::LIMIT) {
                let is_for_a_chip = question.is_reused && tree.work() < SMALL_WORK;
                let searches = CHIP_SEARCHES.min(problem.leaves.len() / TABLES_PER_SEARCH);
                let others = (1..searches as u64).filter(|_| is_for_a_chip);
                let others = others.filter_map(|seed| Contraction::search(&problem, seed));
                let best = [tree]
                    .into_iter()
                    .chain(others)
                    .map(|tree| Candidate::new::<T>(&problem, tree));
                let best = best
                    .min_by_key(|c| (c.bytes.max(limit), is_for_a_chip.then(|| c.cost(&problem))));
                let best = best.expect("there is a first tree");
                if best.bytes <= limit && best.schedule.cells < Operand::LIMIT as usize {
                    return emit::plan(&problem, &best.tree, &best.schedule, work / first_work);
                }
                (tree, bytes) = (best.tree, best.bytes as f64);
            }
            smallest = smallest.min(bytes);
            match conditioning::most_costly_variable(&problem, &tree)
                .filter(|_| !question.incremental)
            {
                Some(variable) => problem.condition_on(variable),
                None => return Err(refusal(smallest, 0.0, limit, &problem)),
            }
        }
    }
}

/// A tree with its products in order.
struct Candidate {
    tree: Contraction,
    schedule: Schedule,
    bytes: usize,
}

impl Candidate {
    fn new<T>(problem: &Problem, mut tree: Contraction) -> Self {
        let schedule = Schedule::new(problem, &mut tree);
        let words = PLAN_HANDLE_WORDS + emit::header(problem, &schedule).memory_words::<T>();
        Self { tree, schedule, bytes: words * size_of::<surmise::Word>() }
    }

    /// About the instructions of a run on a Cortex-M4F, and four for each byte of memory.
    fn cost(&self, problem: &Problem) -> u64 {
        let instructions = |product: &Product| {
            let [left, right] =
                product.operands.map(|table| self.schedule.scope(&self.tree, table));
            Nest::new(problem, [&product.scope, left, right]).instructions()
        };
        self.schedule.products.iter().map(instructions).sum::<u64>() + 4 * self.bytes as u64
    }
}

fn refusal(smallest: f64, work: f64, limit: usize, problem: &Problem) -> Error {
    let need = if smallest.is_finite() {
        format!(
            "the smallest plan found needs {smallest:.0} bytes of memory, and {limit} are allowed"
        )
    } else if work.is_finite() {
        format!(
            "a run would take {work:.1e} multiply-adds, past the limit of {MAX_WORK:.0e}, over tables of up to about {:.1e} bytes",
            work / problem.combinations()
        )
    } else {
        "one table alone would need more than 1e15 bytes".to_owned()
    };
    let alternatives = "name the sensors and questions with --observed and --query, \
                        allow more with --max-ram, or sample with --method gibbs";
    Error::new(
        "limit",
        format!("the network is too dense for exact inference: {need}; {alternatives}"),
    )
}
