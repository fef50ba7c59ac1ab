//! CSV files as people save them. Rows are read one at a time, and only rows of data are given out.

mod head;
mod headings;
mod marks;
mod openings;
mod records;
mod strays;

use std::cell::{Cell, OnceCell};

pub use headings::{heads_remarks, is_headed};

use itertools::Itertools;

use self::head::Head;
use self::headings::heading_key;
use self::marks::{Proof, gather};
use self::openings::Openings;
use self::records::{Record, Records};
use super::names::place_of;
use super::{Absent, Input, Number, read_number, unknown_name};
use crate::watch::checkpoint;
use crate::{DecimalMark, Error, Result, Spelling, bail, error};

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Unused,
    Used,
    /// Used, and its cells are names even where they look like numbers.
    Names,
}

/// A CSV file whose header has been found.
pub struct Table<'a> {
    input: &'a Input,
    head: Head,
    uses: Vec<Cell<Use>>,
    /// What each column proves of its decimal mark, in the first rows and in them all.
    proofs: [OnceCell<Vec<Proof>>; 2],
    /// The offsets of the rows of totals. Found when a row first looks like one.
    totals: OnceCell<Vec<usize>>,
}

impl<'a> Table<'a> {
    /// The header is the first row that has all these columns; `None` if no row near the top has.
    pub fn having(input: &'a Input, columns: &[&str]) -> Option<Self> {
        let columns: Vec<_> = columns.iter().map(std::slice::from_ref).collect();
        Some(Self::new(input, Head::having(input, &columns).ok()??))
    }

    /// Like [`having`](Self::having), with an error that names a missing column.
    pub fn requiring(input: &'a Input, columns: &[&str]) -> Result<Self> {
        Self::requiring_any(input, &columns.iter().map(std::slice::from_ref).collect::<Vec<_>>())
    }

    /// The same for columns that go by several names, each with its proper name first.
    pub fn requiring_any(input: &'a Input, columns: &[&[&str]]) -> Result<Self> {
        if let Some(head) = Head::having(input, columns)? {
            return Ok(Self::new(input, head));
        }
        let table = Self::open(input)?;
        let is_missing = |names: &&&[&str]| names.iter().all(|name| table.headed(name).is_empty());
        let missing = columns.iter().find(is_missing).map_or("", |names| names[0]);
        let needed = columns.iter().map(|names| names[0]).join(", ");
        let cause = format!("the header has no column {missing:?}; it needs {needed}");
        Err(table.at_header(Error::new("syntax", cause)))
    }

    /// For columns not known in advance.
    pub fn open(input: &'a Input) -> Result<Self> {
        Ok(Self::new(input, Head::guess(input)?))
    }

    fn new(input: &'a Input, head: Head) -> Self {
        let uses = vec![Cell::new(Use::Unused); head.headings.len()];
        Self { input, head, uses, proofs: Default::default(), totals: OnceCell::new() }
    }

    pub fn input(&self) -> &'a Input {
        self.input
    }

    pub fn headings(&self) -> &[String] {
        &self.head.headings
    }

    /// Places an error on the header's line.
    pub fn at_header(&self, error: Error) -> Error {
        self.input.locate(self.head.offset, error)
    }

    /// The error for a table that needs rows and has none.
    pub fn no_rows(&self) -> Error {
        self.at_header(Error::new("syntax", "there are no rows below the header"))
    }

    /// Whether this column is the index that pandas writes, or R's row names.
    pub fn is_index(&self, column: usize) -> bool {
        column < self.head.index_columns
    }

    /// A column's cells in the first rows.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = &str> {
        self.head.sample.iter().map(move |record| record.cell(column))
    }

    /// The columns with this heading, in the nearest spelling that any has.
    fn headed(&self, name: &str) -> Vec<usize> {
        let headings = self.headings();
        let nearest = place_of(name, headings).map(|column| &headings[column]);
        let is_named = |&column: &usize| match nearest {
            Some(nearest) => headings[column] == *nearest,
            None => is_headed(&headings[column], name),
        };
        (0..headings.len()).filter(is_named).collect()
    }

    /// The first column with this heading, preferring an exact match. It does not count as used.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.headed(name).first().copied()
    }

    /// The one column with this heading.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.required_among(&[name])
    }

    /// Like [`column_among`](Self::column_among), for a column that must be there.
    pub fn required_among(&self, names: &[&str]) -> Result<usize> {
        self.column_among(names)?
            .ok_or_else(|| self.at_header(unknown_name("column", names[0], self.headings())))
    }

    /// The one column with the first of these names, or if there is none, with any of the others.
    pub fn column_among(&self, names: &[&str]) -> Result<Option<usize>> {
        let mut columns = self.headed(names[0]);
        if columns.is_empty() {
            columns.extend(names[1..].iter().flat_map(|name| self.headed(name)));
            columns.dedup();
        }
        let cause = match columns[..] {
            [] => return Ok(None),
            [column] => return Ok(Some(self.use_column(column))),
            [one, other, ..] => match [one, other].map(|column| &self.headings()[column]) {
                [one, other] if one == other => format!("the column {one:?} appears twice"),
                [one, other] => format!(
                    "either {one:?} or {other:?} could be the column {:?}; rename one of them",
                    names[0]
                ),
            },
        };
        Err(self.at_header(Error::new("syntax", cause)))
    }

    /// Keeps a column out of the list of unused ones.
    pub fn use_column(&self, column: usize) -> usize {
        self.uses[column].update(|old| if old == Use::Unused { Use::Used } else { old });
        column
    }

    /// The columns that have not been asked for.
    pub fn unused_columns(&self) -> impl Iterator<Item = usize> {
        self.uses.iter().positions(|own| own.get() == Use::Unused)
    }

    /// Notes that a column holds names, so that `0,1` there says nothing of the decimal mark.
    pub fn holds_names(&self, column: usize) -> usize {
        self.uses[column].set(Use::Names);
        column
    }

    /// Visits each row of data. A row with too few or too many cells is refused, and an error from
    /// `visit` is placed on its row's line. By now the reader must have asked for its columns.
    pub fn for_each_row(&self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.visit_rows(false, visit)
    }

    /// Like [`for_each_row`](Self::for_each_row), but a row of empty cells is a row too, except
    /// where several end the file: those are a spreadsheet's padding.
    pub fn for_each_row_even_empty(&self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.visit_rows(true, visit)
    }

    fn visit_rows(
        &self,
        even_empty: bool,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let unused = self.unused_columns().map(|column| &self.headings()[column]);
        self.input.set_unused_columns(unused.filter(|name| !name.is_empty()).cloned().collect());

        let mut visit = |record: &Record| {
            let row = Row { table: self, record };
            let visited = row.check_width().and_then(|()| visit(&row));
            visited.map_err(|error| self.input.locate(record.offset, error))
        };
        let (mut empty, mut empty_rows) = (Record::default(), 0);
        let openings = Openings::new(&self.head);
        self.for_each_record(|record| {
            let is_suspect = openings.include(record);
            if is_suspect && record.is_empty() {
                if even_empty && record.has_empty_cells(self.head.width()) {
                    (empty, empty_rows) = (record.clone(), empty_rows + 1);
                }
            } else if !(is_suspect && self.is_stray(record)?) {
                (0..std::mem::take(&mut empty_rows)).try_for_each(|_| visit(&empty))?;
                visit(record)?;
            }
            Ok(())
        })?;
        let is_padding = empty_rows > 1 && !self.input.is_made();
        (0..empty_rows).filter(|_| !is_padding).try_for_each(|_| visit(&empty))
    }

    /// Visits everything below the header and its units.
    fn for_each_record(&self, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        let mut records = Records::new(self.input, self.head.separator);
        let mut record = Record::default();
        while records.read(&mut record)? {
            checkpoint();
            if record.offset > self.head.last_offset {
                visit(&record)?;
            }
        }
        Ok(())
    }

    /// Reads a text of this column as a number, which need not be finite.
    #[inline]
    pub fn read_number<'t>(&self, column: usize, text: &'t str) -> Result<Number<'t>> {
        read_number(text, || self.input.options().decimal_mark.or_else(|| self.mark(column, text)))
    }

    /// The mark with which to read a text of this column that could have either.
    fn mark(&self, column: usize, text: &str) -> Option<DecimalMark> {
        let (head, [in_sample, in_file]) = (&self.head, &self.proofs);
        let in_sample = in_sample.get_or_init(|| {
            let mut proofs = vec![Proof::default(); head.width()];
            head.sample.iter().for_each(|record| gather(&mut proofs, record));
            proofs
        });
        let in_file = || in_file.get_or_init(|| self.proofs_in_file());
        let of_others = || {
            let columns = in_file().iter().zip(&self.uses);
            let numeric = columns.filter(|(proof, own)| !proof.has_text && own.get() != Use::Names);
            numeric.filter_map(|pair| pair.0.marks()).reduce(|a, b| (a.0 || b.0, a.1 || b.1))
        };
        let proven = in_sample[column].marks().or_else(|| in_file()[column].marks());
        match (proven.or_else(of_others), head.separator == b';', text.contains(',')) {
            // With no proof, a mark is decimal if it is the usual one for the separator.
            (Some((true, false)), ..) | (None, false, false) => Some(DecimalMark::Point),
            (Some((false, true)), ..) | (None, true, true) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    fn proofs_in_file(&self) -> Vec<Proof> {
        let mut proofs = vec![Proof::default(); self.head.width()];
        // The pass that reads the rows meets any fault again, and reports it.
        let _ = self.for_each_record(|record| {
            if !self.head.is_repeated(record) {
                gather(&mut proofs, record);
            }
            Ok(())
        });
        proofs
    }
}

/// One row, with a cell for every heading.
pub struct Row<'a> {
    table: &'a Table<'a>,
    record: &'a Record,
}

impl Row<'_> {
    fn check_width(&self) -> Result<()> {
        let (head, cells) = (&self.table.head, self.record.len());
        let width = head.width();
        if cells >= width && (width..cells).all(|column| self.record.cell(column).is_empty()) {
            return Ok(());
        }
        let hint = if cells > width { "; quote any cell that holds the separator" } else { "" };
        Err(error!("syntax", "this row has {cells} cells, and the header {width}{hint}"))
    }

    /// The offset for [`Input::locate`].
    pub fn offset(&self) -> usize {
        self.record.offset
    }

    /// A cell, which may be empty.
    #[inline]
    pub fn text(&self, column: usize) -> &str {
        self.record.cell(column)
    }

    /// A cell that may be a mark for no value. Another way to write a mark that is a number, as
    /// `-999.00` is of `-999`, gives the mark itself.
    #[inline]
    pub fn text_or_mark<'t>(&'t self, column: usize, absent: &'t Absent) -> &'t str {
        let text = self.text(column);
        let is_spelled = |mark: &&String| {
            let Ok(marked) = mark.parse::<f64>() else { return false };
            // With exact names `09` is not `9`, but a measurement is the same with any decimals.
            let is_exact = self.table.input.options().spelling == Some(Spelling::Exact);
            let is_name = text.contains('/') || (is_exact && !text.contains(['.', ',']));
            !is_name && self.table.read_number(column, text).is_ok_and(|own| own.value == marked)
        };
        absent.0.iter().flatten().find(is_spelled).map_or(text, String::as_str)
    }

    /// A cell that must not be empty.
    #[inline]
    pub fn name(&self, column: usize) -> Result<&str> {
        match self.text(column) {
            "" => bail!("syntax", "the {} is empty", self.table.headings()[column]),
            text => Ok(text),
        }
    }

    /// A cell that says which run or action the row is of, and so may not be a mark for no value.
    pub fn key(&self, column: usize) -> Result<&str> {
        let name = self.name(column)?;
        if Absent(None).includes(name) && self.table.input.options().spelling.is_none() {
            let cause =
                format!("{name:?} looks like a missing value; if it is a name, give --exact-names");
            return Err(self.about(column, Error::new("ambiguous", cause)));
        }
        Ok(name)
    }

    /// A cell that must be a number, which need not be finite.
    #[inline]
    pub fn any_number(&self, column: usize) -> Result<Number<'_>> {
        let number = self.table.read_number(column, self.name(column)?);
        number.map_err(|error| self.about(column, error))
    }

    /// A cell that must be a finite number.
    #[inline]
    pub fn finite_number(&self, column: usize) -> Result<Number<'_>> {
        self.any_number(column)?.finite(self.text(column)).map_err(|e| self.about(column, e))
    }

    /// The value of a [`finite_number`](Self::finite_number).
    pub fn number(&self, column: usize) -> Result<f64> {
        Ok(self.finite_number(column)?.value)
    }

    #[cold]
    fn about(&self, column: usize, error: Error) -> Error {
        error.reworded(|cause| format!("the {} {cause}", self.table.headings()[column]))
    }
}
