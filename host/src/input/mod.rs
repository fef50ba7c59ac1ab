//! What every reader shares: decoding, tokens, tables, names, numbers, times and rows of probabilities.

mod decoding;
mod held;
mod name_index;
mod names;
mod numbers;
mod options;
mod probabilities;
mod source;
mod spellings;
mod table;
mod tick;
mod timeline;
mod times;
mod tokens;
mod waiting;

pub use held::HeldFiles;
pub use names::{NameList, find_name, identity, place_of, sides, unknown_name, whole_number};
pub use numbers::{Absent, Number, could_be_number, is_dash, read_number};
pub use options::{DateOrder, DecimalMark, ReadOptions, Spelling, TableOrder};
pub use probabilities::{narrow_probability, normalize_row, normalize_written, rounding};
pub use source::{Input, Source, extension};
pub use spellings::{Settled, Spellings};
pub use table::{Row, Table, heads_remarks, is_headed};
pub use tick::{Tick, TimeUnit};
pub use timeline::{Keys, Place, TIME_HEADINGS, TickRule, Timeline};
pub use tokens::{Syntax, Tokens, marks};
pub use waiting::WaitingRuns;

/// The largest file that is held whole.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// The most table entries that a model may have in all.
pub const MAX_ENTRIES: usize = 200_000_000;
