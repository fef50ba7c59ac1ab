//! What a table's other numbers tell of whether `1.450` is a decimal or thousands.

use super::records::Record;
use crate::input::numbers::proven_mark;
use crate::input::{Absent, DecimalMark, could_be_number};

/// What one column's cells prove.
#[derive(Clone, Copy, Default)]
pub struct Proof {
    point: bool,
    comma: bool,
    /// Whether some cell is no number.
    pub has_text: bool,
}

pub fn gather(proofs: &mut [Proof], record: &Record) {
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

impl Proof {
    /// Whether the column has shown a decimal point, and a decimal comma, if it has shown either.
    pub fn marks(&self) -> Option<(bool, bool)> {
        (self.point || self.comma).then_some((self.point, self.comma))
    }
}
