//! Estimating the flash that generated code will take, by counting what is in it.

use super::form::Form;

#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// In straight-line code: a product, or an addition that goes with none,
    Operation,
    /// a number in the code,
    Literal,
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
    /// and each term that is written out in it.
    Term,
    /// The test of a reading.
    Test,
    /// A conditioned variable.
    Cut,
    /// Helpers, as they are marked, and tables.
    Byte,
}

/// The bytes for each [`Item`], in each [`Form`]. They are the least that cover what GCC 12 makes at
/// `-O2` of many networks: for floats on a Cortex-M4F, and for the rest on a Cortex-M0.
const PRICES: [[f64; ITEMS]; 3] = [
    [4.0, 6.0, 4.0, 4.0, 2.0, 2.0, 12.0, 14.0, 20.0, 12.0, 24.0, 12.0, 10.0, 28.0, 1.0],
    [4.0, 6.0, 4.0, 4.0, 2.0, 2.0, 12.0, 14.0, 20.0, 12.0, 24.0, 12.0, 10.0, 28.0, 1.0],
    [4.0, 6.0, 4.0, 4.0, 2.0, 2.0, 12.0, 14.0, 20.0, 12.0, 24.0, 12.0, 10.0, 28.0, 1.0],
];
const ITEMS: usize = Item::Byte as usize + 1;

#[derive(Debug, Default)]
pub struct Tally([usize; ITEMS]);

impl Tally {
    pub fn add(&mut self, item: Item, count: usize) {
        self.0[item as usize] += count;
    }

    pub fn bytes(&self, form: Form) -> usize {
        if std::env::var_os("SA_TALLY").is_some() { eprintln!("TALLY {:?}", self.0); }
        let each = self.0.iter().zip(PRICES[form as usize]);
        each.map(|(&count, price)| count as f64 * price).sum::<f64>().ceil() as usize
    }
}
