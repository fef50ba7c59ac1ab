//! Writing a schedule in the layout that the core reads.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surmise::Real;
use surmise::bayes::internal::plan::{
    LONG_SUM_CELLS, Loop, NONE, Offsets, Operand, Output, PACKED_RANGE, PlanHeader, RESCALED, Slot,
    Step, flag, kernel_index, role,
};
use surmise::bayes::internal::{LEAST_COST, WIDE_COST};
use surmise::internal::{Arithmetic, Log};

use super::contraction::Contraction;
use super::loops::Nest;
use super::plan::{JointLayout, Plan};
use super::problem::{Asked, Problem, Scope, Source};
use super::rounding::{self, Rounder};
use super::scales::Scales;
use super::schedule::{Schedule, Table};
use crate::input::narrow_probability;
use crate::{Result, bail};

/// The header, as far as memory depends on it.
pub(super) fn header(problem: &Problem, schedule: &Schedule) -> PlanHeader {
    let relevant =
        problem.planner.factors.iter().filter(|factor| problem.is_relevant[factor.owner]);
    let depth: i64 = relevant.map(|factor| i64::from(factor.depth)).sum();
    let is_integer = problem.question.is_integer;
    let is_bounded = problem.planner.network.is_normalized() && !is_integer;
    let is_shallow = depth <= PACKED_RANGE.into() && !problem.question.needs_exponents;
    let flags = [
        (flag::BOUNDED, is_bounded),
        (flag::PACKED, is_bounded && is_shallow || is_integer),
        (flag::INTEGER, is_integer),
        (flag::INCREMENTAL, problem.question.incremental),
        (flag::EXPLAINS, problem.explains()),
    ];
    let answers = schedule.products.iter().filter(|product| product.target.is_some());
    let totals: usize =
        answers.filter(|_| !problem.cutset.is_empty()).map(|product| product.size).sum();
    let totals = if is_integer { 2 * totals + LONG_SUM_CELLS } else { totals };
    let values = problem.planner.network.value_words();
    let forward_cells: usize =
        schedule.products[..schedule.forward].iter().map(|product| product.size).sum();
    PlanHeader {
        flags: flags.iter().filter(|flag| flag.1).map(|flag| flag.0).sum(),
        variables: problem.variables() as u32,
        conditioned: problem.cutset.len() as u32,
        steps: schedule.products.len() as u32,
        forward_steps: schedule.forward as u32,
        outputs: problem.targets.len() as u32,
        cells: (schedule.cells + totals + values).try_into().unwrap_or(u32::MAX),
        forward_cells: forward_cells.try_into().unwrap_or(u32::MAX),
        widest: problem.planner.states.iter().copied().max().unwrap_or(1) as u32,
        ..PlanHeader::zeroed()
    }
}

/// The parts of a plan that grow as it is written.
struct Writer<'a, T> {
    problem: &'a Problem<'a>,
    header: PlanHeader,
    steps: Vec<Step>,
    offsets: Vec<Offsets>,
    /// Where each distinct block of offsets starts.
    blocks: FxHashMap<Vec<Offsets>, u32>,
    loops: Vec<Loop>,
    pool: Vec<u32>,
    numbers: Vec<T>,
    rounder: Rounder,
    /// The multiply-adds of the steps, and the most that a budget pays for them.
    work: u64,
    units: u64,
}

pub(super) fn plan<T: Real>(
    problem: &Problem,
    tree: &Contraction,
    schedule: &Schedule,
    slowdown: f64,
) -> Result<Plan<T>> {
    let header = header(problem, schedule);
    let (widest, is_integer) = (header.widest as usize, problem.question.is_integer);
    let room = is_integer.then(|| rounding::room(problem)).transpose()?;
    let [zero, one] =
        if is_integer { [Log::ZERO, Log::ONE].map(Log::stored) } else { [T::ZERO, T::ONE] };
    let indicators = (0..3 * widest - 1)
        .map(|i| if i == widest - 1 || i >= 2 * widest - 1 { one } else { zero });
    let (offsets, blocks, loops, pool, rounder, work, units) = Default::default();
    let (steps, numbers) = (Vec::with_capacity(schedule.products.len()), indicators.collect());
    let mut writer = Writer {
        problem,
        header,
        steps,
        offsets,
        blocks,
        loops,
        pool,
        numbers,
        rounder,
        work,
        units,
    };

    let mut slots = writer.slots();
    let (mut leaves, mut places) = (Vec::new(), Vec::new());
    for (leaf, node) in tree.nodes[..problem.leaves.len()].iter().enumerate() {
        let first = writer.numbers.len();
        leaves.push(writer.leaf(leaf, &node.scope)?);
        places.push(first..writer.numbers.len());
    }
    writer.numbers.extend(room.map(Log::stored::<T>));
    writer.add_steps(tree, schedule, &leaves);
    // A plan for one run is seldom in 32 bits, and a plan that adapts gets other numbers later.
    let is_fixed = problem.question.is_reused && !problem.question.keeps_tables;
    if header.flags & flag::BOUNDED != 0 && is_fixed {
        writer.keep_in_range(schedule, &places);
    }
    if problem.question.incremental {
        writer.add_links(schedule);
    }

    let unplaced = |joint| joint_layout(problem, joint, None, &[]);
    let mut joints: Vec<_> = (0..problem.question.joints.len()).map(unplaced).collect();
    let (mut outputs, mut next_total) = (Vec::new(), schedule.cells);
    for (step, product) in (0..).zip(&schedule.products) {
        let Some(target) = product.target else { continue };
        let (index, mut variable) = (outputs.len() as u32, NONE);
        match problem.targets[target].asked {
            Asked::Marginal(asked) => (slots[asked].output, variable) = (index, asked as u32),
            Asked::Joint(joint) => {
                joints[joint] = joint_layout(problem, joint, Some(index), &product.scope)
            }
        }
        let total = if problem.cutset.is_empty() { product.first_cell } else { next_total };
        next_total += if is_integer { 2 * product.size } else { product.size };
        outputs.push(Output { step, size: product.size as u32, total: total as u32, variable });
    }

    let Writer { mut header, steps, offsets, loops, pool, numbers, work, units, .. } = writer;
    (header.loops, header.offsets) = (loops.len() as u32, offsets.len() as u32);
    let parts: [&[u32]; 7] = [
        cast_slice(std::slice::from_ref(&header)),
        cast_slice(&slots),
        cast_slice(&steps),
        cast_slice(&offsets),
        cast_slice(&outputs),
        cast_slice(&loops),
        &pool,
    ];
    let written: u64 = schedule.products.iter().map(|product| product.size as u64).sum();
    let gathered = 2 * u64::from(WIDE_COST) * (u64::from(header.cells) - schedule.cells as u64);
    let (least, step_count) = (u64::from(LEAST_COST), steps.len() as u64);
    let walked = if problem.question.incremental { step_count } else { 0 };
    let rescaled = 2 * (written + least * step_count);
    // Each reading is compared, adopted and searched for a likelihood.
    let adopted = 3 * least * (u64::from(header.variables) + 1) + u64::from(header.likelihoods);
    // Two walks to the stale steps, each of which ends in a sum; and making them stale.
    let summed = u64::from(WIDE_COST) * (u64::from(header.widest) + 1);
    let focused = 2 * (least * walked + outputs.len() as u64 + summed)
        + if walked > 0 { pool.len() as u64 + 16 } else { 0 };
    let runs = problem.combinations() as u64;
    // Floats may run plain, then scaled with each table measured and shifted, then wide.
    let forms = if is_integer { units } else { 2 * units + rescaled + u64::from(WIDE_COST) * work };
    Ok(Plan {
        structure: parts.concat(),
        numbers,
        header,
        work: runs * (work + gathered + walked),
        worst_work: adopted + runs * (forms + gathered + focused),
        cutset: problem.cutset.clone(),
        slowdown,
        error_bound: is_integer.then(|| rounding::error_bound(problem, tree, schedule)),
        joints,
    })
}

impl<T: Real> Writer<'_, T> {
    fn slots(&mut self) -> Vec<Slot> {
        let problem = self.problem;
        let mut slots = Vec::with_capacity(problem.variables() + problem.cutset.len());
        for (variable, domain) in problem.domains[..problem.variables()].iter().enumerate() {
            let (states, possible) = (problem.planner.states[variable] as u16, domain.len() as u16);
            let (role, queried) = (problem.roles[variable], problem.is_queried[variable].into());
            let (list, place) = (self.pool.len() as u32, self.header.likelihoods);
            if possible < states {
                self.pool.extend(domain.iter().map(|&state| u32::from(state)));
            }
            if role == role::OPTIONAL {
                self.header.likelihoods += u32::from(possible);
            }
            slots.push(Slot { states, possible, role, queried, list, output: NONE, place });
        }
        for &variable in &problem.cutset {
            let place = variable as u32;
            slots.push(Slot { role: role::REQUIRED, queried: 0, place, ..slots[variable] });
        }
        slots
    }

    /// Stores a leaf's numbers: its sliced variables first, then those of `scope`.
    fn leaf(&mut self, leaf: usize, scope: &[u32]) -> Result<Operand> {
        let (problem, first) = (self.problem, self.numbers.len());
        let factors = match &problem.leaves[leaf].source {
            Source::Reading(slot) => return Ok(Operand::new(Operand::READING, *slot)),
            Source::Factors(factors) => factors,
            Source::Ones => {
                let one = self.numbers[self.header.widest as usize - 1];
                self.numbers.resize(first + problem.size(scope) as usize, one);
                return Ok(Operand::new(Operand::NUMBERS, first as u32));
            }
        };
        let order: Scope =
            problem.sliced(factors).into_iter().chain(scope.iter().copied()).collect();
        let mut values = SmallVec::<[f64; 64]>::from_elem(1.0, problem.size(&order) as usize);
        for factor in factors.iter().map(|&index| &problem.planner.factors[index]) {
            let positions = positions(problem, &factor.scope, &order);
            for (value, position) in values.iter_mut().zip(positions) {
                *value *= factor.values[position];
            }
        }
        let name =
            || problem.planner.network.names()[problem.planner.factors[factors[0]].owner].clone();
        if problem.question.is_integer {
            self.numbers.extend(self.rounder.table(&values).into_iter().map(Log::stored::<T>));
        } else {
            for value in values {
                self.numbers.push(narrow_probability(value, name)?);
            }
        }
        if self.numbers.len() >= Operand::LIMIT as usize {
            bail!("limit", "the plan's tables have more than 2^30 entries");
        }
        let sliced = order.len() - scope.len();
        if sliced == 0 {
            return Ok(Operand::new(Operand::NUMBERS, first as u32));
        }
        let operand = Operand::new(Operand::SLICE, self.pool.len() as u32);
        self.pool.extend([first as u32, sliced as u32]);
        for (index, &variable) in order[..sliced].iter().enumerate() {
            self.pool.extend(problem.slicer(variable as usize).map(|slot| slot as u32));
            self.pool.push(problem.size(&order[index + 1..]) as u32);
        }
        Ok(operand)
    }

    fn add_steps(&mut self, tree: &Contraction, schedule: &Schedule, leaves: &[Operand]) {
        let one = Operand::new(Operand::NUMBERS, self.header.widest - 1);
        for product in &schedule.products {
            let [mut left, mut right] = product.operands.map(|table| match table {
                Table::Leaf(leaf) => leaves[leaf],
                Table::Result(index) => {
                    Operand::new(Operand::CELLS, schedule.products[index].first_cell as u32)
                }
                Table::One => one,
            });
            let scopes = product.operands.map(|table| schedule.scope(tree, table));
            let nest = Nest::new(self.problem, [&product.scope, scopes[0], scopes[1]]);
            if nest.is_swapped {
                (left, right) = (right, left);
            }
            let step = Step {
                out: product.first_cell as u32,
                left,
                right,
                first_offset: self.add_offsets(&nest.offsets),
                first_loop: self.loops.len() as u32,
                end: product.end as u32,
                run: nest.run,
                kernel: kernel_index(nest.run, nest.width as u16),
                width: nest.width as u16,
                rows: nest.rows as u8,
                terms: nest.terms as u8,
                loops: nest.loops.len() as u16,
            };
            let blocks: u64 = nest.loops.iter().map(|outer| u64::from(outer.turns)).product();
            self.work += blocks * u64::from(step.block_work());
            let (slivers, products) = step.slivers();
            self.units += blocks * u64::from(slivers * products.max(LEAST_COST));
            self.loops.extend(nest.loops);
            self.steps.push(step);
        }
    }

    /// Scales the leaves, whose numbers have these `places`, and marks the steps to rescale.
    fn keep_in_range(&mut self, schedule: &Schedule, places: &[Range<usize>]) {
        let depth = |place: &Range<usize>| {
            let entries = self.numbers[place.clone()].iter().map(|number| number.to_f64());
            -Arithmetic::ln(entries.filter(|&entry| entry > 0.0).fold(1.0, f64::smaller))
                / f64::LN_2
        };
        let Some(scales) = Scales::choose::<T>(schedule, places.iter().map(depth).collect()) else {
            return;
        };
        let scale = (scales.exponents.iter().map(|&exponent| exponent as u32))
            .try_fold(self.header.flags | flag::IN_RANGE, |flags, bits| {
                flags.checked_add(bits * flag::SCALE)
            });
        // Messages that are kept between runs have nowhere to keep a scale.
        let is_kept = self.problem.question.incremental && scales.is_rescaled.contains(&true);
        let Some(flags) = scale.filter(|_| !is_kept) else { return };
        self.header.flags = flags;
        for (place, &exponent) in places.iter().zip(&scales.exponents) {
            let scale = T::power_of_two(exponent);
            self.numbers[place.clone()].iter_mut().for_each(|number| *number *= scale);
        }
        for index in (0..self.steps.len()).filter(|&index| scales.is_rescaled[index]) {
            // Every run measures the table, and some also shift it.
            let size = schedule.products[index].size as u64;
            self.steps[index].loops += RESCALED;
            self.work += size;
            self.units += 2 * (size + u64::from(LEAST_COST));
        }
    }

    fn add_offsets(&mut self, block: &[Offsets]) -> u32 {
        let first = self.offsets.len() as u32;
        if self.problem.question.is_reused {
            let shared = *self.blocks.entry(block.to_vec()).or_insert(first);
            if shared != first {
                return shared;
            }
        }
        self.offsets.extend_from_slice(block);
        first
    }

    /// See [`PlanHeader::links`].
    fn add_links(&mut self, schedule: &Schedule) {
        let (problem, steps) = (self.problem, schedule.products.len());
        self.header.links = self.pool.len() as u32;
        let mut readers = vec![Vec::new(); steps + problem.variables()];
        for (step, product) in (0..).zip(&schedule.products) {
            for table in product.operands {
                self.pool.push(match table {
                    Table::Result(source) => source as u32,
                    _ => NONE,
                });
                match table {
                    Table::Result(source) => readers[source].push(step),
                    Table::Leaf(leaf) => match &problem.leaves[leaf].source {
                        Source::Reading(slot) => readers[steps + *slot as usize].push(step),
                        Source::Factors(factors) => {
                            for variable in problem.sliced(factors) {
                                readers[steps + variable as usize].push(step);
                            }
                        }
                        Source::Ones => {}
                    },
                    Table::One => {}
                }
            }
        }
        let mut start = self.pool.len() + readers.len() + 1;
        for list in readers.iter().chain([&Vec::new()]) {
            self.pool.push(start as u32);
            start += list.len();
        }
        self.pool.extend(readers.concat());
    }
}

/// In a full table over `scope`, the distance from one of a variable's states to the next.
fn stride(problem: &Problem, scope: &[u32], variable: u32) -> usize {
    let after = |place: usize| {
        scope[place + 1..].iter().map(|&v| problem.planner.states[v as usize]).product()
    };
    scope.iter().position(|&v| v == variable).map_or(0, after)
}

/// In a full table over `scope`, the position of each combination of the possible states of
/// `order`. A variable with one possible state is in it, and any other in state 0.
pub(super) fn positions(problem: &Problem, scope: &[u32], order: &[u32]) -> SmallVec<[usize; 64]> {
    let at = |variable: u32, state: u16| usize::from(state) * stride(problem, scope, variable);
    let start = |&variable: &u32| match problem.domains[variable as usize][..] {
        [only] => at(variable, only),
        [first, ..] if order.contains(&variable) => at(variable, first),
        _ => 0,
    };
    let mut positions = SmallVec::with_capacity(problem.size(order) as usize);
    positions.push(scope.iter().map(start).sum());
    for &variable in order.iter().rev() {
        let (domain, count) = (&problem.domains[variable as usize], positions.len());
        for &state in &domain[1..] {
            let distance = at(variable, state - domain[0]);
            (0..count).for_each(|index| positions.push(positions[index] + distance));
        }
    }
    positions
}

fn joint_layout(
    problem: &Problem,
    joint: usize,
    output: Option<u32>,
    order: &[u32],
) -> JointLayout {
    let scope: Vec<u32> =
        problem.question.joints[joint].iter().map(|&variable| variable as u32).collect();
    let is_sliced = |&&v: &&u32| problem.slicer(v as usize) == Some(v as usize);
    let sliced =
        scope.iter().filter(is_sliced).map(|&v| (v as usize, stride(problem, &scope, v))).collect();
    JointLayout { output, positions: positions(problem, &scope, order).into_vec(), sliced }
}
