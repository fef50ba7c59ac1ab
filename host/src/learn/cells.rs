//! A column of one file, while its rows are read.

use crate::bayes::readings::Cuts;
use crate::input::{Absent, Row, Spellings};

/// A column with more spellings is no list of states, so its later numbers are kept as no text.
/// That makes a raw sensor's cell several times cheaper, in time and in memory.
const MOST_SPELLINGS: usize = 2_000;

#[derive(Clone, Copy)]
pub(super) enum Cell {
    /// The number of its text.
    Text(u32),
    Number(f32),
}

impl Cell {
    pub const ABSENT: Self = Self::Number(f32::NAN);

    pub fn or<T>(self, text: impl FnOnce(usize) -> T, number: impl FnOnce(f32) -> T) -> T {
        match self {
            Self::Text(place) => text(place as usize),
            Self::Number(value) => number(value),
        }
    }

    /// The cell with its text's new number, or absent if that has none.
    pub fn renumbered(self, number: impl FnOnce(usize) -> Option<u32>) -> Self {
        self.or(|old| number(old).map_or(Self::ABSENT, Self::Text), Self::Number)
    }
}

pub(super) struct Cells<'a> {
    pub name: &'a str,
    pub column: usize,
    /// What the flags say of its cut points and unit.
    pub cuts: Cuts,
    /// Whether it is about a variable whose states have only names.
    pub is_named: bool,
    pub spellings: Spellings,
    pub cells: Vec<Cell>,
}

impl Cells<'_> {
    pub fn add(&mut self, row: &Row, absent: &Absent) {
        let text = row.text_or_mark(self.column, absent);
        let is_raw = self.spellings.len() > MOST_SPELLINGS && !self.is_named;
        let number = (is_raw && !absent.includes(text)).then(|| row.any_number(self.column).ok());
        self.cells.push(match number.flatten().filter(|own| !own.is_percentage) {
            Some(number) => Cell::Number(number.narrow()),
            None => Cell::Text(self.spellings.add(text, row.offset())),
        });
    }
}
