//! What every reader shares: decoding, tables, names and rows of probabilities.

mod names;
mod probabilities;
mod source;
mod table;

pub use names::{NameList, find_name, place_of, second_spelling, unknown_name};
pub use probabilities::{narrow_probability, normalize_row};
pub use source::{ReadOptions, Source, extension};
pub use table::{Row, Table};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// The most table entries that a model may have in all.
pub const MAX_ENTRIES: usize = 200_000_000;
