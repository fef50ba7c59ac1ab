//! The search for a cheap plan that fits in memory.

use std::marker::PhantomData;

use surmise::bayes::internal::plan::{Operand, PLAN_HANDLE_WORDS};
use surmise::{Random, Real};

use super::anneal::anneal;
use super::contraction::Contraction;
use super::factors::Planner;
use super::loops::Nest;
use super::plan::Plan;
use super::problem::Problem;
use super::question::{MAX_WORK, Question};
use super::schedule::{Product, Schedule};
use super::triangulate::{Rule, elimination_order};
use super::{conditioning, emit};
use crate::bayes::network::Network;
use crate::math::Limit;
use crate::watch::checkpoint;
use crate::{Error, Result, error};

/// What the search itself costs, in multiply-adds: a greedy order, for each table,
const ORDER_COST: f64 = 3000.0;
/// and one move of annealing.
const MOVE_COST: f64 = 200.0;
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

/// Plans for one question. For many, keep a [`Planner`].
pub fn plan<T: Real>(network: &Network, question: &Question) -> Result<Plan<T>> {
    Planner::new(network, question.explains)?.plan(question)
}

/// What will run a plan, as far as the search needs to know.
pub(super) trait BackEnd {
    /// The least memory that a number takes.
    const CELL_BYTES: usize;

    /// The memory that a run needs.
    fn bytes(&self, problem: &Problem, candidate: &Candidate) -> Result<usize>;

    /// Of the candidates for a chip that fit, the one with the least of this is taken.
    fn cost(&self, problem: &Problem, candidate: &Candidate, bytes: usize) -> Result<u64>;
}

/// The core's junction tree, in numbers of type `T`.
struct Library<T>(PhantomData<T>);

impl<T> BackEnd for Library<T> {
    const CELL_BYTES: usize = size_of::<T>();

    fn bytes(&self, problem: &Problem, candidate: &Candidate) -> Result<usize> {
        let words = emit::header(problem, &candidate.schedule).memory_words::<T>();
        Ok((PLAN_HANDLE_WORDS + words) * size_of::<surmise::Word>())
    }

    /// About the instructions of a run on a Cortex-M4F, and four for each byte of memory.
    fn cost(&self, problem: &Problem, candidate: &Candidate, bytes: usize) -> Result<u64> {
        let Candidate { tree, schedule } = candidate;
        let instructions = |product: &Product| {
            let [left, right] = product.operands.map(|table| schedule.scope(tree, table));
            Nest::new(problem, [&product.scope, left, right]).instructions()
        };
        Ok(schedule.products.iter().map(instructions).sum::<u64>() + 4 * bytes as u64)
    }
}

impl Planner<'_> {
    /// The same question always gives the same plan.
    pub fn plan<T: Real>(&self, question: &Question) -> Result<Plan<T>> {
        let mut problem = Problem::new(self, question)?;
        let (best, slowdown) = cheapest(&mut problem, &Library::<T>(PhantomData))?;
        emit::plan(&problem, &best.tree, &best.schedule, slowdown)
    }
}

/// The best candidate found, after conditioning on variables until one fits in memory; and about
/// how many times more work that causes.
pub(super) fn cheapest<B: BackEnd>(
    problem: &mut Problem,
    back_end: &B,
) -> Result<(Candidate, f64)> {
    let question = problem.question;
    let is_narrow = B::CELL_BYTES == size_of::<f32>();
    let most_combinations = if is_narrow { MAX_NARROW_COMBINATIONS } else { MAX_WORK };
    if question.cuts_loops {
        conditioning::cut_loops(problem, most_combinations)?;
    }
    let limit = question.max_bytes.unwrap_or(DEFAULT_MAX_BYTES);
    let (mut first_work, mut smallest) = (None, f64::INFINITY);
    loop {
        let tree = search(problem, 0);
        let work = tree.as_ref().map_or(f64::INFINITY, |tree| tree.work() * problem.combinations());
        let first_work = *first_work.get_or_insert(work);
        let is_feasible = work <= MAX_WORK && problem.combinations() <= most_combinations;
        let Some(mut tree) = tree.filter(|_| is_feasible) else {
            return Err(refusal(smallest, work, limit, problem));
        };
        let mut bytes = tree.largest_table() * B::CELL_BYTES as f64;
        if tree.largest_table() < f64::from(Operand::LIMIT) {
            let is_for_a_chip = question.is_reused && tree.work() < SMALL_WORK;
            let searches = CHIP_SEARCHES.min(problem.leaves.len() / TABLES_PER_SEARCH);
            let others = (1..searches as u64).filter(|_| is_for_a_chip);
            let others = others.filter_map(|seed| search(problem, seed));
            let price = |mut tree| {
                let candidate = Candidate { schedule: Schedule::new(problem, &mut tree), tree };
                let bytes = back_end.bytes(problem, &candidate)?;
                let cost = is_for_a_chip.then(|| back_end.cost(problem, &candidate, bytes));
                Ok((candidate, bytes, cost.transpose()?))
            };
            let priced = [tree].into_iter().chain(others).map(price).collect::<Result<Vec<_>>>()?;
            let best = priced.into_iter().min_by_key(|&(_, bytes, cost)| (bytes.max(limit), cost));
            let (best, needed, _) = best.expect("there is a first tree");
            if needed <= limit && best.schedule.cells < Operand::LIMIT as usize {
                return Ok((best, work / first_work));
            }
            (tree, bytes) = (best.tree, needed as f64);
        }
        smallest = smallest.at_most(bytes);
        let costliest = conditioning::most_costly_variable(problem, &tree);
        match costliest.filter(|_| !question.incremental && problem.given.is_none()) {
            Some(variable) => problem.condition_on(variable),
            None => return Err(refusal(smallest, 0.0, limit, problem)),
        }
    }
}

/// Tries random greedy orders, then anneals the best tree. The search is repeatable, and is
/// long in proportion to what it may save. `None` if the network is far too dense.
fn search(problem: &Problem, seed: u64) -> Option<Contraction> {
    let is_reused = problem.question.is_reused;
    let tables = problem.leaves.len() as f64;
    let allowance = |work: f64| match is_reused {
        true => (2e4 * tables).at_least(work * 20.0).at_most(2e8).at_least(work.at_most(1e9)),
        false => (work / 6.0).at_most(1e9),
    };
    let random = &mut Random::new(seed);
    let order = elimination_order(problem, Rule::WeightedFill, 0.0, random)?;
    let mut best = Contraction::from_order(problem, &order);
    let mut least = best.work();
    if problem.question.max_work.is_some_and(|most| least > most) {
        return None;
    }
    for trial in 0.. {
        checkpoint();
        if f64::from(trial + 1) * ORDER_COST * tables > allowance(least) {
            break;
        }
        let rule = [Rule::Weight, Rule::Fill, Rule::WeightedFill][trial as usize % 3];
        let noise = if trial < 2 { 0.0 } else { random.uniform() };
        let tree = elimination_order(problem, rule, noise, random)
            .map(|order| Contraction::from_order(problem, &order));
        if let Some(tree) = tree.filter(|tree| tree.work() < least) {
            (least, best) = (tree.work(), tree);
        }
    }
    let moves = allowance(least) / MOVE_COST;
    if moves >= tables {
        best = anneal(problem, best, moves as usize, random);
    }
    Some(best)
}

/// A tree with its products in order.
pub(super) struct Candidate {
    pub tree: Contraction,
    pub schedule: Schedule,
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
    error!("limit", "the network is too dense for exact inference: {need}; {alternatives}")
}
