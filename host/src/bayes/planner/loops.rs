//! Cutting one product into a run, a block of offsets, and loops round the block.

use std::cmp::Reverse;

use smallvec::SmallVec;
use surmise::bayes::internal::plan::{INTEGER_OFFSET_LIMIT, Loop, Offsets, run};

use super::problem::Problem;

/// A block is also the least that a budget can pay for, so a small product has small ones.
const SMALL_BLOCK: u32 = 256;
const LARGE_BLOCK: u32 = 4096;
const LARGE_PRODUCT: f64 = 8192.0;
/// The most offsets in a block. With a cap, an image's size follows its steps, not its cliques.
const MAX_OFFSETS: u32 = u8::MAX as u32;

type Loops = SmallVec<[Loop; 12]>;

/// How one step goes through its tables.
#[derive(Debug, Default)]
pub(super) struct Nest {
    /// Whether the operands change places.
    pub is_swapped: bool,
    pub run: u8,
    pub width: u32,
    pub rows: u32,
    pub terms: u32,
    pub offsets: SmallVec<[Offsets; 64]>,
    /// Innermost first.
    pub loops: Loops,
}

fn strides(axis: &Loop) -> [u32; 3] {
    [axis.out, axis.left, axis.right]
}

/// Whether `outer` goes on where `inner` ends, in every table.
fn continues(inner: &Loop, outer: &Loop) -> bool {
    strides(inner).map(|stride| stride.saturating_mul(inner.turns)) == strides(outer)
}

/// A loop for each variable of the result, the left operand and the right one.
fn axes(problem: &Problem, scopes: [&[u32]; 3]) -> Loops {
    let (mut axes, mut variables) = (Loops::new(), SmallVec::<[u32; 16]>::new());
    for (table, scope) in scopes.into_iter().enumerate() {
        let mut stride = 1;
        for &variable in scope.iter().rev() {
            let turns = problem.domains[variable as usize].len() as u32;
            let index = variables.iter().position(|&seen| seen == variable).unwrap_or_else(|| {
                variables.push(variable);
                axes.push(Loop { turns, out: 0, left: 0, right: 0 });
                axes.len() - 1
            });
            let Loop { out, left, right, .. } = &mut axes[index];
            *[out, left, right][table] = stride;
            stride *= turns;
        }
    }
    axes
}

/// Takes out the longest run of consecutive entries in all the tables that it touches.
fn take_run(axes: &mut Loops, limit: u32) -> Loop {
    let extend = |&first: &Loop| {
        let mut run = first;
        // In a small product, short unrolled sums beat a loop.
        let limit = if limit < SMALL_BLOCK && run.out == 0 { 4 } else { limit };
        while let Some(next) =
            axes.iter().find(|next| continues(&run, next) && run.turns * next.turns <= limit)
        {
            run.turns *= next.turns;
        }
        run
    };
    let runs =
        axes.iter().filter(|axis| strides(axis).iter().all(|&stride| stride <= 1)).map(extend);
    let Some(run) = runs.max_by_key(|run| run.turns) else {
        return Loop { turns: 1, out: 1, left: 1, right: 1 };
    };
    axes.retain(|axis| {
        let step = axis.left.max(axis.right);
        step >= run.turns || strides(&run).map(|stride| stride * step) != strides(axis)
    });
    run
}

impl Nest {
    /// `scopes` are those of the result, the left operand and the right one.
    pub fn new(problem: &Problem, scopes: [&[u32]; 3]) -> Self {
        let mut axes = axes(problem, scopes);
        if problem.question.is_integer {
            return Self::for_logarithms(axes);
        }
        let products: f64 = axes.iter().map(|axis| f64::from(axis.turns)).product();
        let limit = if products < LARGE_PRODUCT { SMALL_BLOCK } else { LARGE_BLOCK };
        // Going through the largest table in order keeps to its cache lines.
        let sizes = scopes.map(|scope| problem.size(scope));
        let largest = (0..3).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b])).unwrap_or(0);
        axes.sort_by_key(|axis| strides(axis)[largest]);

        let run = take_run(&mut axes, limit / 4);
        let mut nest = Self {
            is_swapped: run.right == 0,
            run: match strides(&run) {
                [0, ..] => run::SUMMED,
                [_, 1, 1] => run::BOTH,
                _ => run::RIGHT,
            },
            width: run.turns,
            rows: 1,
            terms: 1,
            ..Self::default()
        };
        if nest.is_swapped {
            axes.iter_mut().for_each(|axis| (axis.left, axis.right) = (axis.right, axis.left));
        }
        nest.fill_block(&mut axes, (limit / run.turns).min(MAX_OFFSETS), false);
        nest.add_loops(axes);
        nest
    }

    /// A sum of logarithms costs far more than finding its terms, so there are no runs. A long sum is
    /// kept outside its cell, so each cell is finished before the next is begun.
    fn for_logarithms(mut axes: Loops) -> Self {
        let mut nest = Self { run: run::SUMMED, width: 1, rows: 1, terms: 1, ..Self::default() };
        axes.sort_by_key(|axis| (axis.out, Reverse(axis.turns)));
        nest.fill_block(&mut axes, MAX_OFFSETS, true);
        nest.add_loops(axes);
        nest
    }

    fn add_loops(&mut self, axes: Loops) {
        for axis in axes {
            match self.loops.last_mut() {
                Some(inner) if continues(inner, &axis) => inner.turns *= axis.turns,
                _ => self.loops.push(axis),
            }
        }
    }

    /// About the instructions that the step takes on a Cortex-M4F.
    pub fn instructions(&self) -> u64 {
        let (width, rows, terms) =
            (u64::from(self.width), u64::from(self.rows), u64::from(self.terms));
        let strips = width.div_ceil(4);
        let block = match self.run {
            run::SUMMED if width > 4 => rows * terms * (30 + 12 * width),
            run::SUMMED => rows * (terms * (6 + 3 * width) + if terms == 1 { 1 } else { 9 }),
            _ => {
                let loads = if self.run == run::BOTH { 2 * width } else { width + strips };
                rows * (terms * (6 * strips + loads + width) + 9 * strips + width)
            }
        };
        let blocks: u64 = self.loops.iter().map(|outer| u64::from(outer.turns)).product();
        let start =
            if blocks > 1 { 80 } else { 0 } + if strips > 1 { 30 + 30 * strips } else { 20 };
        42 + blocks * (start + block)
    }

    /// Moves axes into the block while its offsets fit their count and their bits. If it `is_integer`,
    /// it takes no second row while any term is left out.
    fn fill_block(&mut self, axes: &mut Loops, most_offsets: u32, is_integer: bool) {
        let farthest = if is_integer { INTEGER_OFFSET_LIMIT - 1 } else { u16::MAX };
        let row_width = if self.run == run::SUMMED { 1 } else { self.width };
        let (mut terms, mut rows, mut reach) = (Loops::new(), Loops::new(), [0u32; 2]);
        loop {
            let reached = |axis: &Loop| {
                [reach[0] + (axis.turns - 1) * axis.left, reach[1] + (axis.turns - 1) * axis.right]
            };
            let takes_rows = !is_integer || axes.iter().all(|axis| axis.out != 0);
            let fits = |axis: &Loop| {
                (axis.out == 0 || takes_rows && axis.out == self.rows * row_width)
                    && self.rows * self.terms * axis.turns <= most_offsets
                    && reached(axis).iter().all(|&reach| reach <= farthest.into())
            };
            // Terms come first: they are summed in registers, and not through memory.
            let is_term = |axis: &Loop| axis.out == 0 && self.terms * axis.turns <= 16;
            let first_term = axes.iter().position(|axis| is_term(axis) && fits(axis));
            let Some(index) = first_term.or_else(|| axes.iter().position(fits)) else { break };
            let axis = axes.remove(index);
            reach = reached(&axis);
            let (count, list) = match axis.out {
                0 => (&mut self.terms, &mut terms),
                _ => (&mut self.rows, &mut rows),
            };
            *count *= axis.turns;
            list.push(axis);
        }
        self.offsets.push(Offsets { left: 0, right: 0 });
        for axis in terms.iter().chain(&rows) {
            for index in 0..self.offsets.len() * (axis.turns as usize - 1) {
                let Offsets { left, right } = self.offsets[index];
                let (left, right) = (left + axis.left as u16, right + axis.right as u16);
                self.offsets.push(Offsets { left, right });
            }
        }
    }
}
