//! Each kernel against the plain meaning of a step.

use std::vec;
use std::vec::Vec;

use bytemuck::{Zeroable, cast_slice};

use super::block::Block;
use super::kernels::{self, Position};
use super::log_kernel;
use super::machine::Machine;
use super::plan::{
    Loop, Offsets, Operand, PlanHeader, PlanView, SHORT_SUM, Step, flag, kernel_index, run,
};
use super::run::Run;
use super::tree::JunctionTree;
use crate::bayes::readings::store::Readings;
use crate::memory::Arena;
use crate::number::logarithm::{Log, LongLog};
use crate::work::budget::{Budget, progress};
use crate::{Progress, Random, UNLIMITED};

#[test]
fn every_kernel_matches_its_safe_twin() {
    let random = &mut Random::new(4);
    // Small whole numbers sum exactly, in any order.
    let numbers: Vec<f32> = (0..400).map(|_| random.below(9) as f32).collect();
    for (run, width) in [run::SUMMED, run::RIGHT, run::BOTH]
        .into_iter()
        .flat_map(|run| (1..45).map(move |w| (run, w)))
    {
        let (rows, terms) = (1 + random.below(4) as u8, 1 + random.below(3) as u8);
        let [left, right] = [3, 150].map(|first| Operand::new(Operand::NUMBERS, first));
        let loops = random.below(3) as u16;
        let kernel = kernel_index(run, width);
        let step =
            Step { left, right, end: 1, run, kernel, width, rows, terms, loops, ..Step::zeroed() };
        let block = u32::from(rows) * step.row_width() as u32;
        let loops = [
            Loop { turns: 2, out: block, left: 7, right: 0 },
            Loop { turns: 3, out: 0, left: 5, right: 11 },
        ];
        let offset = |_| Offsets { left: random.below(60) as u16, right: random.below(60) as u16 };
        let offsets: Vec<_> = (0..12).map(offset).collect();
        let header = PlanHeader {
            flags: flag::BOUNDED,
            steps: 1,
            forward_steps: 1,
            loops: 2,
            offsets: 12,
            cells: 2 * block,
            widest: 1,
            ..PlanHeader::zeroed()
        };
        let structure: Vec<u32> =
            [cast_slice(&[header]), cast_slice(&[step]), cast_slice(&offsets), cast_slice(&loops)]
                .concat();
        let plan = PlanView::from_parts(&structure, &numbers).unwrap();

        let mut expected = vec![0.0; header.cells as usize];
        for block in (0..).map_while(|index| Block::find(&loops[..step.loops.into()], index)) {
            for index in 0..step.block_work() {
                let term = block.term(&step, &offsets, index).unwrap();
                expected[term.out] += numbers[3 + term.left] * numbers[150 + term.right];
            }
        }
        let mut memory = vec![0; plan.memory_words()];
        // A budget of 1 cuts the larger blocks into slivers.
        for budget in [UNLIMITED, 1] {
            memory.fill(0);
            let Run { readings, tables, mut pass, .. } =
                JunctionTree::new(plan, &mut memory).unwrap().run;
            while progress(
                kernels::multiply(
                    &plan,
                    &readings,
                    tables.cells,
                    (&mut pass.at, 1, false),
                    &mut Budget::new(budget),
                )
                .map(drop),
            ) == Ok(Progress::Pending)
            {}
            assert_eq!(tables.cells, expected, "run {run}, width {width}");
        }
    }
}

#[test]
fn the_kernel_for_logarithms_matches_its_safe_twin() {
    let random = &mut Random::new(5);
    let draw = |_| {
        if random.below(5) == 0 { Log::ZERO } else { Log(random.below(12 << 16) as i32 - 9_999) }
    };
    let numbers: Vec<f32> = (0..400).map(draw).map(Log::stored).collect();
    let summed = Loop { turns: 3, out: 0, left: 5, right: 11 };
    for (terms, (rows, sums)) in [1, 2, 3, 15, 16, 17, 32, 39]
        .into_iter()
        .flat_map(|terms| [(1, true), (3, false)].map(|shape| (terms, shape)))
    {
        let kept = Loop { turns: 2, out: rows.into(), left: 7, right: 0 };
        let loops = if sums { [summed, kept] } else { [kept; 2] };
        let [left, right] = [3, 150].map(|first| Operand::new(Operand::NUMBERS, first));
        let count = if sums { 2 } else { u16::from(terms % 2) };
        let step =
            Step { left, right, end: 1, width: 1, rows, terms, loops: count, ..Step::zeroed() };
        let offset = |_| Offsets { left: random.below(60) as u16, right: random.below(60) as u16 };
        let offsets: Vec<_> = (0..120).map(offset).collect();
        let header = PlanHeader {
            steps: 1,
            forward_steps: 1,
            loops: 2,
            offsets: 120,
            cells: 6,
            widest: 1,
            ..PlanHeader::zeroed()
        };
        let structure: Vec<u32> =
            [cast_slice(&[header]), cast_slice(&[step]), cast_slice(&offsets), cast_slice(&loops)]
                .concat();
        let plan = PlanView::with_any_numbers(&structure, &numbers).unwrap();

        let mut totals = [LongLog::ZERO; 6];
        for block in (0..).map_while(|index| Block::find(&loops[..count.into()], index)) {
            let products =
                (0..step.block_work()).map(|index| block.term(&step, &offsets, index).unwrap());
            let products: Vec<_> = products.collect();
            for few in products.chunks(terms.into()).flat_map(|row| row.chunks(SHORT_SUM)) {
                let entry = |index: usize| Log::held_in(numbers[index]);
                let each = few.iter().map(|term| entry(3 + term.left) * entry(150 + term.right));
                totals[few[0].out].gather(each.fold(Log::ZERO, |sum, product| sum + product));
            }
        }
        let mut memory = [0];
        let readings = Readings::new(&mut Arena::new(&mut memory), 0).unwrap();
        for budget in [UNLIMITED, 1] {
            let (mut cells, mut at, mut sum) =
                ([Log::ZERO.stored(); 6], Position::default(), LongLog::ZERO);
            let machine = Machine::new(&plan, &readings, &mut cells).unwrap();
            while log_kernel::multiply(&machine, (&mut at, 1), &mut sum, &mut Budget::new(budget))
                .is_err()
            {}
            assert_eq!(
                cells.map(Log::held_in),
                totals.map(|total| total.log.settled()),
                "{terms} terms"
            );
        }
    }
}
