//! Whether `1.450` in a table is a decimal or thousands, as told by the table's other numbers.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use super::records::Record;
use super::{Table, Use};
use crate::input::numbers::proven_mark;
use crate::input::{Absent, DecimalMark, could_be_number};

/// What one column's cells prove.
#[derive(Clone, Copy, Default)]
struct Proof {
    point: bool,
    comma: bool,
    /// Whether some cell is no number.
    has_text: bool,
}

/// Each column's proof, from the first rows and from them all. Found when first needed.
#[derive(Default)]
pub struct Marks {
    in_sample: OnceCell<Vec<Proof>>,
    in_file: OnceCell<Vec<Proof>>,
}

fn gather(proofs: &mut [Proof], record: &Record) {
    for (proof, cell) in proofs.iter_mut().zip(record.cells()) {
        match proven_mark(cell) {
            Some(DecimalMark::Point) => proof.point = true,
            Some(DecimalMark::Comma) => proof.comma = true,
            None => {
                proof.has_text = proof.has_text
                    || !(could_be_number(cell) || Absent(None).includes_among_numbers(cell))
            }
        }
    }
}

impl Table<'_> {
    /// The mark with which to read a text of this column that could have either.
    pub(super) fn decimal_mark(&self, column: usize, text: &str) -> Option<DecimalMark> {
        if let Some(mark) = self.input.options().decimal_mark {
            return Some(mark);
        }
        let blank = || vec![Proof::default(); self.head.width()];
        let in_sample = self.marks.in_sample.get_or_init(|| {
            let mut proofs = blank();
            self.head.sample.iter().for_each(|record| gather(&mut proofs, record));
            proofs
        });
        let in_file = || {
            self.marks.in_file.get_or_init(|| {
                let mut proofs = blank();
                // The pass that reads the rows meets any fault again, and reports it.
                let _ = self.for_each_record(|record| {
                    if !self.head.is_repeated(record) {
                        gather(&mut proofs, record);
                    }
                    Ok(ControlFlow::Continue(()))
                });
                proofs
            })
        };
        let marks = |proof: &Proof| Some((proof.point, proof.comma)).filter(|m| m.0 || m.1);
        let of_others = || {
            let columns = in_file().iter().zip(&self.uses);
            let numeric =
                columns.filter(|(proof, used)| !proof.has_text && used.get() != Use::Names);
            numeric.filter_map(|pair| marks(pair.0)).reduce(|a, b| (a.0 || b.0, a.1 || b.1))
        };
        let proven = marks(&in_sample[column]).or_else(|| marks(&in_file()[column]));
        match (proven.or_else(of_others), self.head.separator == b';', text.contains(',')) {
            // With no proof, a mark is decimal if it is the usual one for the separator.
            (Some((true, false)), ..) | (None, false, false) => Some(DecimalMark::Point),
            (Some((false, true)), ..) | (None, true, true) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}
