//! Whether `1.450` in a table is a decimal or thousands, as told by the table's other numbers.

use std::cell::OnceCell;

use super::head::Head;
use super::records::Record;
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

impl Marks {
    /// The mark with which to read a text of this column that could have either. `each_record` goes
    /// through the whole file, and is called at most once.
    pub fn find(
        &self,
        (column, text): (usize, &str),
        head: &Head,
        holds_names: impl Fn(usize) -> bool,
        each_record: impl Fn(&mut dyn FnMut(&Record)),
    ) -> Option<DecimalMark> {
        let blank = || vec![Proof::default(); head.width()];
        let in_sample = self.in_sample.get_or_init(|| {
            let mut proofs = blank();
            head.sample.iter().for_each(|record| gather(&mut proofs, record));
            proofs
        });
        let in_file = || {
            self.in_file.get_or_init(|| {
                let mut proofs = blank();
                each_record(&mut |record| {
                    if !head.is_repeated(record) {
                        gather(&mut proofs, record);
                    }
                });
                proofs
            })
        };
        let marks = |proof: &Proof| Some((proof.point, proof.comma)).filter(|m| m.0 || m.1);
        let of_others = || {
            let columns = in_file().iter().zip(0..);
            let numeric =
                columns.filter(|&(proof, column)| !proof.has_text && !holds_names(column));
            numeric.filter_map(|pair| marks(pair.0)).reduce(|a, b| (a.0 || b.0, a.1 || b.1))
        };
        let proven = marks(&in_sample[column]).or_else(|| marks(&in_file()[column]));
        match (proven.or_else(of_others), head.separator == b';', text.contains(',')) {
            // With no proof, a mark is decimal if it is the usual one for the separator.
            (Some((true, false)), ..) | (None, false, false) => Some(DecimalMark::Point),
            (Some((false, true)), ..) | (None, true, true) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}
