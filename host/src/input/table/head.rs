//! The top of a table: its separator, a title, the header, a row of units, and an index.

use std::io::{self, BufRead, Read};

use rustc_hash::FxHashSet;

use super::records::{Record, Records};
use super::{heading_key, is_headed};
use crate::input::{Absent, Input, could_be_number, is_dash, whole_number};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows are searched for the header.
const HEAD_ROWS: usize = 60;
/// How many rows show what the columns hold.
const SAMPLE_ROWS: usize = 1_000;
/// Units that no bracket or symbol gives away, in lower case.
const UNITS: &str = "s sec seconds ms us ns min minutes h hr hours d days m km cm mm in ft g kg mg t \
    lb l ml v mv kv a ma amps w kw mw wh kwh hz khz rpm bar mbar psi pa hpa kpa mpa c f k degc degf \
    deg rad n nm j kj ppm ppb lux lx db dba pct percent usd eur gbp count unit units";

pub struct Head {
    pub separator: u8,
    pub headings: Vec<String>,
    /// Where the header starts, and the last row before the data does.
    pub offset: usize,
    pub last_offset: usize,
    /// The header as it was written, and the other rows before the data.
    pub header: Record,
    pub preamble: Vec<Record>,
    /// The first rows after those.
    pub sample: Vec<Record>,
    /// For each column, whether the sample has numbers or times there.
    pub is_numeric: Vec<bool>,
    /// Whether a row that reads like the header is data, as in a table of what each customer bought.
    pub header_is_data: bool,
    pub index_columns: usize,
}

/// R separates quoted cells by spaces, unless told otherwise.
fn separators(input: &Input) -> impl Iterator<Item = u8> {
    let is_spaced = first_line(input, 0).is_some_and(|line| {
        line.starts_with('"') && line.contains("\" \"") && !line.contains([',', ';', '\t'])
    });
    is_spaced.then_some(b' ').into_iter().chain(SEPARATORS)
}

fn first_line(input: &Input, offset: usize) -> Option<String> {
    let mut reader = input.reader();
    io::copy(&mut reader.by_ref().take(offset as u64), &mut io::sink()).ok()?;
    reader.take(1 << 20).lines().next()?.ok()
}

fn starts_like_number(cell: &str) -> bool {
    cell.starts_with(char::is_numeric) || could_be_number(cell)
}

fn is_bracketed(cell: &str) -> bool {
    let inside = cell.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
    inside.is_some_and(|unit| !unit.trim_start_matches('-').starts_with(char::is_numeric))
}

fn is_unit(cell: &str) -> bool {
    is_bracketed(cell)
        || is_dash(cell)
        || cell.contains(['%', '°', '℃', '/', 'µ', 'μ', '²', '³', '$', '€', '£', '¥'])
        || UNITS.split_whitespace().any(|unit| unit.eq_ignore_ascii_case(cell))
}

impl Head {
    /// The header is the first row that has one of the names of each column.
    pub fn having(input: &Input, columns: &[&[&str]]) -> Result<Option<Self>> {
        let has = |row: &Record, name: &&str| row.cells().any(|cell| is_headed(cell, name));
        let has_all = |row: &Record| columns.iter().all(|names| names.iter().any(|n| has(row, n)));
        for separator in separators(input) {
            let rows = Records::new(input, separator).take(HEAD_ROWS)?;
            if let Some(place) = rows.iter().position(has_all) {
                return Self::new(input, separator, place).map(Some);
            }
        }
        Ok(None)
    }

    /// The separator is the one that splits most rows alike, and the header is the first row that
    /// is not a comment, a short title, or the names of groups of columns.
    pub fn guess(input: &Input) -> Result<Self> {
        if input.is_made() && !Records::new(input, b',').take(1)?.is_empty() {
            return Self::new(input, b',', 0);
        }
        let mut candidates = Vec::new();
        for separator in separators(input) {
            let rows = Records::new(input, separator).take(HEAD_ROWS)?;
            if rows.is_empty() {
                continue;
            }
            let agreeing = |width: usize| rows.iter().filter(|row| row.len() == width).count();
            let usual = rows.iter().map(Record::len).max_by_key(|&w| (agreeing(w), w)).unwrap_or(0);
            let place = header_among(&rows, usual);
            let header = &rows[place];
            // Decimal commas split the rows alike too, but not the header.
            let splits = header.len() > 1 && (place == 0 || !header.filled().all(could_be_number));
            let hides_cells = header.cells().any(|cell| cell.contains([';', '\t']));
            let score = (agreeing(header.len()).max(agreeing(header.len() + 1)), header.len());
            candidates.push(((splits && !hides_cells, splits.then_some(score)), separator, place));
        }
        let empty = || Error::new("syntax", "the file is empty").in_file(input.path());
        let head = match candidates.into_iter().rev().max_by_key(|c| c.0).ok_or_else(empty)? {
            ((_, Some(_)), separator, place) => Self::new(input, separator, place)?,
            // In a single column, a comma can only be part of a number.
            _ => {
                let rows = Records::new(input, b'\t').take(HEAD_ROWS)?;
                if rows.is_empty() {
                    return Err(empty());
                }
                Self::new(input, b'\t', header_among(&rows, 1))?
            }
        };
        // pandas numbers the columns that have no names.
        let numbers: Option<Vec<_>> = head.header.filled().map(whole_number).collect();
        let is_numbered = numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b));
        if head.header.filled().all(could_be_number) && !is_numbered {
            let cause = "this row holds numbers, where the header should name the columns";
            return Err(input.locate(head.offset, Error::new("syntax", cause)));
        }
        match head.sample.first() {
            Some(row) if head.is_wordy(row) && row.filled().count() == head.width() => {
                let cause = "this row has words where the others have numbers; if it is part of \
                             the header, keep just one row of names";
                Err(input.locate(row.offset, Error::new("ambiguous", cause)))
            }
            _ => Ok(head),
        }
    }

    /// The header is at this place among the rows that are not empty.
    fn new(input: &Input, separator: u8, place: usize) -> Result<Self> {
        let mut preamble = Records::new(input, separator).take(place + 1 + SAMPLE_ROWS)?;
        let sample = preamble.split_off(place + 1);
        let header = preamble.remove(place);
        let mut headings: Vec<_> = header.cells().map(str::to_owned).collect();
        while headings.last().is_some_and(String::is_empty) {
            headings.pop();
        }
        // numpy writes its header as a comment.
        if let Some(first) = headings.first_mut().filter(|first| first.starts_with("# ")) {
            *first = first[1..].trim_start().to_owned();
        }
        let mut head = Self {
            separator,
            headings,
            offset: header.offset,
            last_offset: header.offset,
            header,
            preamble,
            sample,
            is_numeric: Vec::new(),
            header_is_data: false,
            index_columns: 0,
        };
        head.header_is_data = head.header_is_data();
        if !head.header_is_data {
            let sample = std::mem::take(&mut head.sample);
            head.sample = sample.into_iter().filter(|row| !head.is_repeated(row)).collect();
        }
        if head.has_row_names(input) {
            head.headings.insert(0, String::new());
        }
        head.is_numeric = (0..head.width()).map(|column| head.holds_numbers(column)).collect();
        if head.sample.first().is_some_and(|row| head.is_units(row)) {
            let units = head.sample.remove(0);
            head.last_offset = units.offset;
            head.sample.retain(|row| !row.cells().eq(units.cells()));
            head.preamble.push(units);
        }
        head.index_columns = (0..head.width() - 1).take_while(|&c| head.is_index(c)).count();
        Ok(head)
    }

    pub fn width(&self) -> usize {
        self.headings.len()
    }

    /// Whether a row is the header again, or a title or the units, as where files were joined.
    pub fn is_repeated(&self, row: &Record) -> bool {
        let is_alike = |(a, b): (&str, &str)| a.eq_ignore_ascii_case(b);
        let repeats = |earlier: &Record| {
            row.cells().zip(earlier.cells()).all(is_alike)
                && row.filled().count() == earlier.filled().count()
        };
        (!self.header_is_data && repeats(&self.header)) || self.preamble.iter().any(repeats)
    }

    fn header_is_data(&self) -> bool {
        let (alike, others): (Vec<_>, Vec<_>) =
            self.sample.iter().partition(|r| self.is_repeated(r));
        let is_a_value = |(column, heading): (usize, &String)| {
            others.iter().any(|row| row.cell(column).eq_ignore_ascii_case(heading))
        };
        let is_one_of_words =
            self.width() == 1 && !others.iter().any(|row| could_be_number(row.cell(0)));
        is_one_of_words
            || alike.len() > others.len()
            || self.headings.iter().enumerate().all(is_a_value)
    }

    /// R's `write.table` starts each row with a name that has no heading. So that a stray
    /// separator is not taken for that, the header must be in quotes, or the rows be numbered.
    fn has_row_names(&self, input: &Input) -> bool {
        let (rows, width) = (&self.sample, self.width());
        let names: FxHashSet<_> = rows.iter().map(|row| row.cell(0)).collect();
        let is_digits = |cell: &str| whole_number(cell.trim_start_matches('-')).is_some();
        let could_be_decimal = |column: usize| {
            let is_split =
                |row: &Record| is_digits(row.cell(column - 1)) && is_digits(row.cell(column));
            self.separator == b',' && rows.iter().all(is_split)
        };
        rows.iter().all(|row| row.len() == width + 1)
            && rows.iter().any(|row| !row.cell(width).is_empty())
            && names.len() == rows.len()
            && (first_line(input, self.offset).is_some_and(|line| line.starts_with('"'))
                || (self.counts_rows(0) && !(2..=width).any(could_be_decimal)))
    }

    fn counts_rows(&self, column: usize) -> bool {
        let numbers = self.sample.iter().map(|row| whole_number(row.cell(column)));
        let numbers: Option<Vec<_>> = numbers.collect();
        numbers.is_some_and(|numbers| numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b))
    }

    /// pandas and R leave the heading of an index empty, and make one up when they read it back.
    fn is_index(&self, column: usize) -> bool {
        let key = heading_key(&self.headings[column]);
        let is_made_up = ["index", "level0", "rownames", "1"].contains(&key.as_str());
        key.is_empty() || key.starts_with("unnamed:") || (is_made_up && self.counts_rows(column))
    }

    /// The first and the last row have no say, since they may hold units and totals.
    fn holds_numbers(&self, column: usize) -> bool {
        let cells = self.sample.iter().skip(1).map(|row| row.cell(column));
        let mut present: Vec<_> =
            cells.filter(|c| !Absent(None).includes_among_numbers(c)).collect();
        if present.len() > 1 {
            present.pop();
        }
        let numbers = present.iter().filter(|cell| starts_like_number(cell)).count();
        numbers > 0 && 10 * numbers >= 8 * present.len()
    }

    /// Whether a row's cells are all words that the rows below never use.
    fn stands_apart(&self, row: &Record) -> bool {
        let is_apart = |(column, cell): (usize, &str)| {
            let mut others = self.sample.iter().filter(|other| !other.cells().eq(row.cells()));
            cell.is_empty()
                || !(could_be_number(cell)
                    || Absent(None).includes(cell)
                    || others.any(|other| other.cell(column) == cell))
        };
        self.sample.len() > 1 && row.cells().enumerate().all(is_apart)
    }

    /// Whether a row has words where the others have numbers.
    fn is_wordy(&self, row: &Record) -> bool {
        let is_word =
            |cell| !starts_like_number(cell) && !Absent(None).includes_among_numbers(cell);
        let mut numeric = (0..self.width()).filter(|&column| self.is_numeric[column]).peekable();
        numeric.peek().is_some() && numeric.all(|c| is_word(row.cell(c))) && self.stands_apart(row)
    }

    fn is_units(&self, row: &Record) -> bool {
        let columns = || row.cells().zip(&self.is_numeric).filter(|pair| !pair.0.is_empty());
        let fits = |(cell, &is_numeric): (&str, &bool)| match is_numeric {
            true => !cell.starts_with(char::is_numeric) || cell.starts_with("1/"),
            false => is_bracketed(cell) || is_dash(cell) || cell.eq_ignore_ascii_case("units"),
        };
        let tells = |(cell, &is_numeric): (&str, &bool)| {
            is_bracketed(cell) || (is_numeric && is_unit(cell))
        };
        columns().all(fits) && columns().any(tells) && self.stands_apart(row)
    }
}

/// The place of the header, among rows that mostly have the `usual` number of cells.
fn header_among(rows: &[Record], usual: usize) -> usize {
    let is_wordy = |row: &Record| !row.cells().any(starts_like_number);
    let is_comment = |row: &Record| row.cell(0).starts_with('#') && row.cell(0) != "#";
    let is_title = |pair: &[Record]| {
        let [row, next] = pair else { return false };
        let is_indexed = row.len() == 2 && row.cell(0).is_empty();
        let is_short = (row.filled().count() == 1 && !is_indexed) || 2 * row.len() <= usual;
        row.cell(0).starts_with("sep=")
            || (is_comment(row) && (is_comment(next) || is_wordy(next) || row.len() < usual))
            || (is_short && rows.iter().any(|row| row.filled().count() > 1))
    };
    let first = rows.windows(2).take_while(|pair| is_title(pair)).count();
    // Notes and the names of groups give way to a fuller row of words that has numbers below it.
    let filled = |place: usize| rows[place].filled().count();
    let fuller = (first + 1..rows.len() - 1).find(|&place| filled(place) > filled(first));
    let heads_numbers = |&place: &usize| {
        is_wordy(&rows[place])
            && rows[place + 1..].iter().skip(1).take(3).all(|row| !is_wordy(row))
            && rows[place + 1..].iter().any(|row| !is_wordy(row))
    };
    fuller.filter(heads_numbers).unwrap_or(first)
}
