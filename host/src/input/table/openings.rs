//! How a row that is not data can begin.

use super::head::Head;
use super::records::Record;

/// What the first cell of a row of totals says, in any letter case.
pub const LABELS: [&str; 16] = [
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "mean",
    "average",
    "avg",
    "all",
    "summe",
    "gesamt",
    "totale",
    "somme",
    "totaal",
    "合计",
    "合計",
];

/// The first two bytes that a stray row can have, whatever their case, so that nearly every row of
/// data is cleared by one look.
pub struct Openings([bool; 1 << 10]);

impl Openings {
    pub fn new(head: &Head) -> Self {
        let earlier = head.preamble.iter().map(|row| row.cell(0));
        let headings = head.headings.iter().map(String::as_str);
        let mut openings = Self([false; 1 << 10]);
        for text in earlier.chain(headings).chain(LABELS).chain([head.header.cell(0), "# ", ""]) {
            openings.0[Self::key(text)] = true;
        }
        openings
    }

    /// A letter's lowest five bits are the same in either case.
    fn key(text: &str) -> usize {
        text.bytes().take(2).fold(0, |key, byte| key << 5 | usize::from(byte & 31))
    }

    pub fn include(&self, record: &Record) -> bool {
        self.0[Self::key(record.cell(0))]
    }
}
