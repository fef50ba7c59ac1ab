//! A file's rows as the CSV parser splits them, with where each starts.

use std::io::{BufRead, Chain, Read};

use csv::{ErrorKind, ReaderBuilder, StringRecord};

use crate::input::Input;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Record {
    cells: StringRecord,
    pub offset: usize,
}

#[inline(never)]
fn tidied(cell: &str) -> &str {
    // Joining files leaves their byte-order marks in the middle.
    let trimmed = cell.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c));
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    crate::output::unguard(quoted.filter(|_| !cell.starts_with('"')).unwrap_or(trimmed))
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces round it, nor the quotes that such spaces hid from the parser.
    /// Past the end of the row it is empty.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default();
        let ends = (cell.bytes().next(), cell.bytes().next_back());
        if let (Some(b'('..=b'~'), Some(b'!'..=b'~')) = ends { cell } else { tidied(cell) }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.filled().next().is_none()
    }

    /// Whether an empty row spells out so many cells, and is not just a line of spaces.
    pub fn has_empty_cells(&self, width: usize) -> bool {
        self.len() >= width && (self.len() > 1 || self.cells.as_slice().is_empty())
    }
}

pub struct Records<'a> {
    input: &'a Input,
    reader: csv::Reader<Chain<Box<dyn BufRead + 'a>, &'static [u8]>>,
}

impl<'a> Records<'a> {
    pub fn new(input: &'a Input, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        // With this, the last row ends as the others do.
        Self { input, reader: builder.from_reader(input.reader().chain(&b"\n"[..])) }
    }

    /// Reads the next row, and tells whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let start = self.reader.position().clone();
        let found = self.reader.read_record(&mut record.cells);
        let found = found.map_err(|error| match error.into_kind() {
            ErrorKind::Io(error) => self.input.fault(error),
            other => Error::io(self.input.path(), format!("{other:?}")),
        })?;
        // The parser counts the blank lines before a row with it, each one byte.
        let (end, mut blank_lines) = (self.reader.position().clone(), 0);
        if end.line() > start.line() + 1 {
            let own_lines = 1 + record.cells.as_slice().matches('\n').count() as u64;
            blank_lines = (end.line() - start.line()).saturating_sub(own_lines);
        }
        record.offset = (start.byte() + blank_lines) as usize;
        Ok(found)
    }

    /// The next rows that are not empty: so many, or fewer if they are very long.
    pub fn take(&mut self, rows: usize) -> Result<Vec<Record>> {
        const MOST_BYTES: usize = 4 << 20;
        let (mut records, mut record) = (Vec::new(), Record::default());
        while records.len() < rows && record.offset < MOST_BYTES && self.read(&mut record)? {
            records.extend((!record.is_empty()).then(|| record.clone()));
        }
        Ok(records)
    }
}
