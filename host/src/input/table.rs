//! CSV files as people save them: any of four separators, a title above the header, empty
//! rows, spaces round cells, and decimal commas. Rows are read one at a time.

use std::cell::Cell;

use csv::{ReaderBuilder, StringRecord};

use super::{Source, unknown_name};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows are searched for the header.
const HEAD_ROWS: usize = 30;

type Reader<'a> = csv::Reader<&'a [u8]>;

fn reader(text: &str, separator: u8) -> Reader<'_> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

/// A cell without the spaces round it, nor the quotes that such spaces hid from the parser.
fn clean(cell: &str) -> &str {
    let trimmed = cell.trim();
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    crate::output::unguard(quoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed))
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !clean(cell).is_empty()).count()
}

/// Headings match whatever their letter case, with spaces and hyphens as underscores.
fn fold(heading: &str) -> String {
    super::names::fold(clean(heading)).replace([' ', '-'], "_")
}

fn head(source: &Source, separator: u8) -> Vec<StringRecord> {
    let records = reader(source.text(), separator).into_records().map_while(|record| record.ok());
    records.filter(|record| filled(record) > 0).take(HEAD_ROWS).collect()
}

/// A CSV file whose header has been found.
pub struct Table<'a> {
    source: &'a Source,
    separator: u8,
    headings: Vec<String>,
    header_offset: usize,
    /// The first unambiguous decimal mark seen.
    decimal_mark: Cell<Option<char>>,
}

impl<'a> Table<'a> {
    /// The header is the first row that has all these columns; `None` if no row near the top has.
    pub fn having(source: &'a Source, columns: &[&str]) -> Option<Self> {
        let has_all = |record: &StringRecord| {
            columns.iter().all(|column| record.iter().any(|cell| fold(cell) == fold(column)))
        };
        SEPARATORS.into_iter().find_map(|separator| {
            head(source, separator)
                .into_iter()
                .find(has_all)
                .map(|h| Self::with_header(source, separator, &h))
        })
    }

    /// Like [`having`](Self::having), with an error that names a missing column.
    pub fn requiring(source: &'a Source, columns: &[&str]) -> Result<Self> {
        if let Some(table) = Self::having(source, columns) {
            return Ok(table);
        }
        let table = Self::open(source)?;
        let missing = columns.iter().find(|column| table.find_column(column).is_none());
        let cause = format!(
            "the header has no column {:?}; it needs {}",
            missing.unwrap_or(&""),
            columns.join(", ")
        );
        Err(table.at_header(Error::new("syntax", cause)))
    }

    /// For columns not known in advance. The separator is the one that splits most rows alike,
    /// and the header is the first row that fills more than one cell and is not a short title.
    pub fn open(source: &'a Source) -> Result<Self> {
        let candidates = SEPARATORS.map(|separator| {
            let rows = head(source, separator);
            let agreeing = |width: usize| rows.iter().filter(|row| row.len() == width).count();
            let usual =
                rows.iter().map(StringRecord::len).max_by_key(|&w| (agreeing(w), w)).unwrap_or(0);
            let is_header = |row: &&StringRecord| filled(row) > 1 && 2 * row.len() > usual;
            let header =
                rows.iter().find(is_header).filter(|_| usual > 1 || rows[0].len() > 1).cloned();
            // Decimal commas split the rows alike too, but not the header.
            let score =
                header.as_ref().map_or((0, 0), |header| (agreeing(header.len()), header.len()));
            let hides_cells = |h: &StringRecord| h.iter().any(|cell| cell.contains([';', '\t']));
            (
                !header.as_ref().is_none_or(hides_cells),
                score,
                header.or(rows.first().cloned()),
                separator,
            )
        });
        let (.., header, separator) =
            candidates.into_iter().rev().max_by_key(|c| (c.0, c.1)).unwrap();
        let header = header
            .ok_or_else(|| Error::new("syntax", "the file is empty").in_file(source.path()))?;
        Ok(Self::with_header(source, separator, &header))
    }

    fn with_header(source: &'a Source, separator: u8, header: &StringRecord) -> Self {
        let mut headings: Vec<_> = header.iter().map(|cell| clean(cell).to_owned()).collect();
        while headings.last().is_some_and(String::is_empty) {
            headings.pop();
        }
        let header_offset = start_of(header, source.text());
        Self { source, separator, headings, header_offset, decimal_mark: Cell::new(None) }
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    /// Places an error on the header's line.
    pub fn at_header(&self, error: Error) -> Error {
        self.source.locate(self.header_offset, error)
    }

    /// The first column with this heading, preferring an exact match.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        let exact = self.headings.iter().position(|heading| heading == name);
        exact.or_else(|| self.headings.iter().position(|heading| fold(heading) == fold(name)))
    }

    /// The one column with this heading.
    pub fn column(&self, name: &str) -> Result<usize> {
        let unknown = || self.at_header(unknown_name("column", name, &self.headings));
        let column = self.find_column(name).ok_or_else(unknown)?;
        if self.headings[column + 1..].contains(&self.headings[column]) {
            return Err(
                self.at_header(Error::new("syntax", format!("the column {name:?} appears twice")))
            );
        }
        Ok(column)
    }

    /// Visits each row below the header that is not empty. A row with too few or too many cells
    /// is refused, and an error from `visit` is placed on its row's line.
    pub fn for_each_row(&self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.visit_rows(false, visit)
    }

    /// Like [`for_each_row`](Self::for_each_row), but a row of empty cells is a row too.
    pub fn for_each_row_even_empty(&self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.visit_rows(true, visit)
    }

    fn visit_rows(
        &self,
        even_empty: bool,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let text = &self.source.text()[self.header_offset..];
        let (mut reader, mut record) = (reader(text, self.separator), StringRecord::new());
        let mut read = |record: &mut StringRecord| {
            reader.read_record(record).map_err(|e| Error::io(self.source.path(), e))
        };
        read(&mut record)?;
        let width = self.headings.len();
        while read(&mut record)? {
            let is_empty = record.iter().all(|cell| clean(cell).is_empty());
            if is_empty && !(even_empty && record.len() >= width) {
                continue;
            }
            let row = Row {
                table: self,
                record: &record,
                offset: self.header_offset + start_of(&record, text),
            };
            let result = if record.len() < width
                || record.iter().skip(width).any(|c| !clean(c).is_empty())
            {
                let hint = if record.len() > width {
                    "; quote any cell that holds the separator"
                } else {
                    ""
                };
                Err(Error::new(
                    "syntax",
                    format!("this row has {} cells, and the header {width}{hint}", record.len()),
                ))
            } else {
                visit(&row)
            };
            result.map_err(|error| self.source.locate(row.offset, error))?;
        }
        Ok(())
    }

    /// Reads a finite number with a decimal point or comma.
    pub fn parse_number(&self, text: &str) -> Result<f64> {
        let refuse = |fault: &str| Error::new("syntax", format!("{text:?} {fault}"));
        let mark = text.bytes().find(|&byte| byte == b'.' || byte == b',').map(char::from);
        let number =
            if mark == Some(',') { text.replace(',', ".").parse() } else { text.parse::<f64>() };
        let number = number
            .ok()
            .filter(|n| n.is_finite())
            .ok_or_else(|| refuse("is not a finite number"))?;
        let Some(mark) = mark else { return Ok(number) };
        if self.decimal_mark.get() == Some(mark) {
            return Ok(number);
        }
        let could_be_thousands =
            text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(whole, rest)| {
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && rest.bytes().all(|b| b.is_ascii_digit())
            });
        if !could_be_thousands {
            self.decimal_mark.set(self.decimal_mark.get().or(Some(mark)));
        } else if self.decimal_mark.get().is_some() || (mark == ',' && self.separator != b';') {
            return Err(refuse(
                "could be a decimal or thousands; write it without a thousands separator, and with the file's decimal mark",
            ));
        }
        Ok(number)
    }
}

/// Where a record starts in `text`, past the blank lines that the parser counts with it.
fn start_of(record: &StringRecord, text: &str) -> usize {
    let start = record.position().map_or(0, |position| position.byte() as usize);
    start + text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count()
}

/// One row, with a cell for every heading.
pub struct Row<'a> {
    table: &'a Table<'a>,
    record: &'a StringRecord,
    offset: usize,
}

impl Row<'_> {
    /// The byte offset for [`Source::locate`].
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn is_empty(&self) -> bool {
        filled(self.record) == 0
    }

    /// A cell, which may be empty.
    pub fn text(&self, column: usize) -> &str {
        clean(&self.record[column])
    }

    /// A cell that must not be empty.
    pub fn name(&self, column: usize) -> Result<&str> {
        let empty =
            || Error::new("syntax", format!("the {} is empty", self.table.headings[column]));
        Some(self.text(column)).filter(|text| !text.is_empty()).ok_or_else(empty)
    }

    /// A cell that must be a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.table.parse_number(self.name(column)?).map_err(|error| {
            Error::new("syntax", format!("the {} {}", self.table.headings[column], error.cause()))
        })
    }
}
