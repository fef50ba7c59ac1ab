//! Estimating the flash that generated code will take, by counting what is in it.

use super::form::Form;

#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// In straight-line code: a term of a sum,
    Operation,
    /// a number in the code, once for each step that has it,
    Literal,
    /// and once for each function,
    Word,
    /// one that is read from memory,
    Load,
    /// one that is written to it,
    Store,
    /// either of those, too far into the scratch for one instruction to reach,
    FarCell,
    /// and an entry of a local table that is too large to stay in registers.
    Spill,
    /// Each reading or conditioned state that picks a slice.
    Selector,
    Call,
    Function,
    /// A function with loops,
    Kernel,
    /// each of those loops,
    Loop,
    /// each term that is written out in it,
    Term,
    /// and each again, in an inner loop of two turns.
    Unrolled,
    /// The test of a reading.
    Test,
    /// A conditioned variable.
    Cut,
    /// Helpers, as they are marked, and tables.
    Byte,
}

/// The bytes for each [`Item`], in each [`Form`]. A linear program chose them to cover, as closely as
/// it could, what GCC 12 made at `-O2` of some sixty public and random networks with various flags: for
/// floats on a Cortex-M4F, and for the rest on a Cortex-M0.
const PRICES: [(Item, [f64; 3]); ITEMS] = [
    (Item::Operation, [3.4, 7.95, 0.0]),
    (Item::Literal, [2.0, 1.0, 0.0]),
    (Item::Word, [8.3, 5.55, 0.0]),
    (Item::Load, [5.7, 1.0, 0.0]),
    (Item::Store, [4.85, 5.4, 0.0]),
    (Item::FarCell, [3.05, 3.1, 0.0]),
    (Item::Spill, [6.05, 5.3, 0.0]),
    (Item::Selector, [8.45, 24.15, 10.0]),
    (Item::Call, [10.55, 6.0, 18.4]),
    (Item::Function, [31.85, 33.75, 8.0]),
    (Item::Kernel, [23.85, 4.0, 8.0]),
    (Item::Loop, [28.3, 47.05, 50.9]),
    (Item::Term, [4.0, 4.0, 0.0]),
    (Item::Unrolled, [10.65, 0.0, 0.0]),
    (Item::Test, [4.0, 4.0, 0.0]),
    (Item::Cut, [12.0, 39.1, 60.0]),
    (Item::Byte, [1.0, 1.0, 1.0]),
];
const ITEMS: usize = Item::Byte as usize + 1;

#[derive(Debug, Default)]
pub struct Tally([usize; ITEMS]);

impl Tally {
    pub fn add(&mut self, item: Item, count: usize) {
        self.0[item as usize] += count;
    }

    pub fn bytes(&self, form: Form) -> usize {
        let each =
            PRICES.map(|(item, prices)| self.0[item as usize] as f64 * prices[form as usize]);
        each.iter().sum::<f64>().ceil() as usize
    }
}
