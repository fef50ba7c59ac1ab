//! Which of a circuit's steps are written out straight, how they are grouped into functions, and
//! where each table is kept.

use super::form::Form;
use crate::bayes::planner::cells::Gaps;
use crate::bayes::planner::circuit::{Circuit, Step};

/// A function ends after about so many operations. A compiler's time grows faster than a function's
/// length, and so does the stack for what its registers cannot hold.
const PART_OPERATIONS: u64 = 600;
/// A call counts as so many of them.
const CALL_OPERATIONS: u64 = 10;
/// A table with more entries is never a local variable.
const LARGEST_LOCAL: usize = 48;

/// A step, and whether it is written out straight.
pub type Part = Vec<(Step, bool)>;

#[derive(Debug)]
pub struct Layout {
    pub forward: Vec<Part>,
    pub backward: Vec<Part>,
    /// Each computed table's first cell. One that a single function's straight code has to itself is
    /// a local variable, and has none.
    pub first_cells: Vec<Option<usize>>,
    pub cells: usize,
}

impl Layout {
    /// A step of more than `straight_limit` operations is a call of a loop.
    pub fn new(circuit: &Circuit, form: Form, straight_limit: u64) -> Self {
        let is_straight = |step: &Step| {
            let terms = match *step {
                Step::Product { out, operands } => {
                    circuit.combinations(&circuit.summed(out, operands))
                }
                Step::Marginal { table, .. }
                    if form == Form::Float && circuit.cutset.is_empty() =>
                {
                    circuit.size(table)
                }
                _ => usize::MAX,
            };
            terms <= form.short_sum() && circuit.operations(step) <= straight_limit
        };
        let [forward, backward] = [&circuit.forward, &circuit.backward].map(|steps| {
            let (mut parts, mut load) = (Vec::<Part>::new(), u64::MAX);
            for step in steps {
                if load >= PART_OPERATIONS {
                    parts.push(Vec::new());
                    load = 0;
                }
                load += if is_straight(step) { circuit.operations(step) } else { CALL_OPERATIONS };
                parts.last_mut().expect("one was begun").push((*step, is_straight(step)));
            }
            parts
        });
        let mut layout = Self { forward, backward, first_cells: Vec::new(), cells: 0 };
        layout.allocate(circuit);
        layout
    }

    /// A table's cells are free again after its last reader.
    fn allocate(&mut self, circuit: &Circuit) {
        let parts = self.forward.iter().chain(&self.backward).enumerate();
        let steps: Vec<_> =
            parts.flat_map(|(n, part)| part.iter().map(move |step| (n, step))).collect();
        let count = circuit.tables.len();
        let (mut local_to, mut last_readers) = (vec![None; count], vec![usize::MAX; count]);
        for (index, &(part, &(step, is_straight))) in steps.iter().enumerate() {
            let here = is_straight.then_some(part);
            for &table in step.inputs() {
                (local_to[table], last_readers[table]) =
                    (local_to[table].filter(|&p| Some(p) == here), index);
            }
            if let Step::Product { out, .. } = step {
                local_to[out] =
                    here.filter(|_| circuit.size(out) <= LARGEST_LOCAL && out != circuit.evidence);
            }
        }
        let mut gaps = Gaps::default();
        self.first_cells = vec![None; count];
        for (index, (_, (step, _))) in steps.into_iter().enumerate() {
            if let Step::Product { out, .. } = *step
                && local_to[out].is_none()
            {
                self.first_cells[out] = Some(gaps.take(circuit.size(out)));
                self.cells = self.cells.max(gaps.top);
            }
            for &table in step.inputs().iter().filter(|&&table| last_readers[table] == index) {
                self.first_cells[table].inspect(|&first| gaps.release(first, circuit.size(table)));
            }
        }
    }
}
