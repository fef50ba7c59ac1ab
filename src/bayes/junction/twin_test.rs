//! Each kernel against the plain meaning of a step.

use std::vec;
use std::vec::Vec;

use bytemuck::{Zeroable, cast_slice};

use super::block::{Block, Position};
use super::kernels;
use super::log_kernel;
use super::machine::Machine;
use super::plan::{
    Loop, Offsets, Operand, PlanHeader, PlanView, SHORT_SUM, Step, flag, kernel_index, run,
};
use super::run::{Run, Stage};
use super::tables::Form;
use super::tree::JunctionTree;
use crate::bayes::readings::store::Readings;
use crate::memory::Arena;
use crate::number::logarithm::{Log, LongLog};
use crate::number::wide::Wide;
use crate::work::budget::Budget;
use crate::{Random, Real, UNLIMITED};

/// A step of each run and width, in a plan of its own, with random rows, terms, loops and offsets.
/// Its cells come after as many as there are `NUMBERS`, and each operand is in one or the other.
fn for_each_shape(flags: u32, mut check: impl FnMut(&[u32], &Step, &[Loop], &[Offsets])) {
    let random = &mut Random::new(4);
    let shapes =
        [run::SUMMED, run::RIGHT, run::BOTH].map(|run| (1..45).map(move |width| (run, width)));
    for (run, width) in shapes.into_iter().flatten() {
        // A narrow run has a kernel for each small number of terms.
        let counts = if width <= 4 { 1..=5 } else { 1 + width as u8 % 5..=1 + width as u8 % 5 };
        for terms in counts.filter(|_| !cfg!(miri) || width < 10 || width % 8 == 3) {
            let rows = 1 + random.below(if cfg!(miri) { 5 } else { 10 }) as u8;
            let [left, right] = [3, 150].map(|first| Operand::new(random.below(2), first));
            let (loops, kernel, out) = (random.below(3) as u16, kernel_index(run, width), NUMBERS);
            let step = Step {
                out,
                left,
                right,
                end: 1,
                run,
                kernel,
                width,
                rows,
                terms,
                loops,
                ..Step::zeroed()
            };
            let block = u32::from(rows) * step.row_width() as u32;
            let mut loops = [
                Loop { turns: 2, out: block, left: 7, right: 0 },
                Loop { turns: 3, out: 0, left: 5, right: 11 },
            ];
            loops.rotate_left(random.below(2) as usize);
            let offset =
                |_| Offsets { left: random.below(60) as u16, right: random.below(60) as u16 };
            let offsets: Vec<_> = (0..rows * terms).map(offset).collect();
            let header = PlanHeader {
                flags,
                steps: 1,
                forward_steps: 1,
                loops: 2,
                offsets: offsets.len() as u32,
                cells: NUMBERS + 2 * block,
                widest: 1,
                ..PlanHeader::zeroed()
            };
            let structure: Vec<u32> = [
                cast_slice(&[header]),
                cast_slice(&[step]),
                cast_slice(&offsets),
                cast_slice(&loops),
            ]
            .concat();
            check(&structure, &step, &loops[..step.loops.into()], &offsets);
        }
    }
}

const NUMBERS: u32 = 280;

/// The cells after a step in plain floats. A budget of 1 leaves it to the chips' kernels, and cuts the
/// larger blocks into slivers.
fn plain_cells<T: Real>(structure: &[u32], numbers: &[T], budget: u32) -> Vec<T> {
    let plan = PlanView::from_parts(structure, numbers).unwrap();
    let mut memory = vec![0; plan.memory_words()];
    let Run { readings, tables, mut pass, .. } = JunctionTree::new(plan, &mut memory).unwrap().run;
    tables.cells[..numbers.len()].copy_from_slice(numbers);
    loop {
        let (span, budget) = ((&mut pass.at, 1, false), &mut Budget::new(budget));
        if kernels::multiply(&plan, &readings, tables.cells, span, budget).is_ok() {
            return tables.cells[numbers.len()..].to_vec();
        }
    }
}

#[test]
fn every_kernel_matches_its_safe_twin() {
    let random = &mut Random::new(3);
    // Small whole numbers sum exactly, in any order.
    let numbers: Vec<f32> = (0..NUMBERS).map(|_| random.below(9) as f32).collect();
    for_each_shape(flag::BOUNDED, |structure, step, loops, offsets| {
        let mut expected = vec![0.0; 2 * usize::from(step.rows) * step.row_width()];
        for block in (0..).map_while(|index| Block::find(loops, index)) {
            for index in 0..step.block_work() {
                let term = block.term(step, offsets, index).unwrap();
                expected[term.out] += numbers[3 + term.left] * numbers[150 + term.right];
            }
        }
        for budget in [UNLIMITED, 1] {
            assert_eq!(plain_cells(structure, &numbers, budget), expected, "{step:?}");
        }
    });
}

#[test]
fn a_desktop_rounds_as_a_chip_does() {
    fn check<T: Real>() {
        let random = &mut Random::new(6);
        let numbers: Vec<T> = (0..NUMBERS).map(|_| random.uniform()).collect();
        for_each_shape(flag::BOUNDED, |structure, step, _, _| {
            let expected = plain_cells(structure, &numbers, 1);
            for budget in [UNLIMITED, 300, 2000] {
                assert_eq!(plain_cells(structure, &numbers, budget), expected, "{step:?}");
            }
        });
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn whole_wide_blocks_match_their_safe_twin() {
    fn check<T: Real>(flags: u32) {
        let random = &mut Random::new(7);
        // Many terms are near enough to round each other; some are zero, subnormal or far apart.
        let mut draw = |depth: u32| match random.below(8) {
            0 => Wide::ZERO,
            kind => Wide::scaled(
                random.uniform::<T>(),
                -(random.below(if kind < 3 { depth } else { 30 }) as i32),
            ),
        };
        let numbers: Vec<T> =
            (0..NUMBERS).map(|_| draw(T::MAX_EXPONENT as u32 + 20).narrow()).collect();
        let cells: Vec<_> = (0..NUMBERS).map(|_| draw(450)).collect();
        for_each_shape(flags, |structure, step, _, _| {
            // Miri takes seconds for each shape, and its one lane treats all widths alike.
            if cfg!(miri) && (step.width, step.terms) != (2, 2) {
                return;
            }
            let plan = PlanView::from_parts(structure, &numbers).unwrap();
            // A budget of 1 cannot pay for a whole block.
            let [whole, in_terms] = [UNLIMITED, 1].map(|budget| {
                let mut memory = vec![0; plan.memory_words()];
                let mut run = JunctionTree::new(plan, &mut memory).unwrap().run;
                run.restart(Form::Wide, Stage::Forward);
                for (cell, &value) in cells.iter().enumerate() {
                    run.tables.store(cell, value).unwrap();
                }
                while run.pass.at.step == 0 {
                    (run.engine.advance)(&mut run, 1, &mut Budget::new(budget)).unwrap();
                }
                memory
            });
            assert_eq!(whole, in_terms, "{step:?}");
        });
    }
    check::<f32>(flag::BOUNDED);
    if !cfg!(miri) {
        check::<f32>(flag::BOUNDED | flag::PACKED);
        check::<f64>(flag::BOUNDED);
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
