//! Rows among the data that are not data: the header again, comments, and totals.

use super::Table;
use super::openings::LABELS;
use super::records::Record;
use crate::input::{Absent, could_be_number};
use crate::{Error, Result};

/// Cells as they are shown add up only so closely to their total.
const SUM_TOLERANCE: f64 = 0.01;

/// A column's numbers above some row.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    count: f64,
}

impl Sum {
    fn explains(self, number: f64) -> bool {
        let is_near = |own: f64| (own - number).abs() <= SUM_TOLERANCE * own.abs();
        self.count > 1.0 && (is_near(self.total) || is_near(self.total / self.count))
    }
}

/// The column of the label, if a row has nothing but that and numbers.
fn label_column(record: &Record) -> Option<usize> {
    let (column, label) = record.cells().enumerate().find(|cell| !cell.1.is_empty())?;
    let label = label.trim_end_matches(':');
    let is_figure = |cell| could_be_number(cell) || Absent(None).includes_among_numbers(cell);
    let is_labelled = LABELS.iter().any(|word| word.eq_ignore_ascii_case(label));
    (is_labelled && record.cells().skip(column + 1).all(is_figure)).then_some(column)
}

impl Table<'_> {
    /// Whether a row that is not empty should be passed over.
    pub(super) fn is_stray(&self, record: &Record) -> Result<bool> {
        let (head, first) = (&self.head, record.cell(0));
        let is_comment = first.starts_with("# ") && record.len() < head.width();
        if is_comment || head.is_repeated(record) {
            return Ok(true);
        }
        let is_heading = |cell: &str| head.headings.iter().any(|heading| heading == cell);
        let has_heading = |heading: &String| record.cells().any(|cell| cell == heading);
        if !head.header_is_data
            && record.cells().all(is_heading)
            && head.headings.iter().all(has_heading)
        {
            let cause = "the header is repeated here with its columns in another order";
            return Err(self.input.locate(record.offset, Error::new("syntax", cause)));
        }
        if label_column(record).is_none() {
            return Ok(false);
        }
        if self.totals.get().is_none() {
            let _ = self.totals.set(self.find_totals()?);
        }
        Ok(self.totals.get().is_some_and(|totals| totals.binary_search(&record.offset).is_ok()))
    }

    /// `total` or `average` may also be a state. So a labelled row holds totals only if it does
    /// not fit the columns, or its numbers add up, or it is the last and leaves cells empty.
    fn find_totals(&self) -> Result<Vec<usize>> {
        let (head, mut totals, mut labels_as_data) = (&self.head, Vec::new(), Vec::new());
        // Since the top, and since the last totals.
        let mut sums = vec![[Sum::default(); 2]; head.width()];
        let mut if_last = None;
        // A number can equal a sum or a mean by chance.
        let label_is_common = |label: &str, column: usize| {
            let is_labelled = |row: &&Record| row.cell(column).eq_ignore_ascii_case(label);
            let uses = head.sample.iter().filter(is_labelled).count();
            uses > 1 && !label.contains("total")
        };
        self.for_each_record(|record| {
            if record.is_empty() || head.is_repeated(record) {
                totals.extend(if_last.take().filter(|_| !record.is_empty()));
                return Ok(());
            }
            if_last = None;
            let number = |column: usize| {
                let number = self.read_number(column, record.cell(column)).ok()?;
                Some((column, number.value)).filter(|_| number.value.is_finite())
            };
            let numbers: Vec<_> = (0..head.width()).filter_map(number).collect();
            if let Some(column) = label_column(record) {
                let label = record.cell(column).to_lowercase();
                let has_words = |column: usize| {
                    let mut data = head.sample.iter().filter(|row| label_column(row).is_none());
                    !head.is_numeric[column] && !data.any(|row| could_be_number(row.cell(column)))
                };
                let is_misfit =
                    head.is_numeric[column] || numbers.iter().any(|number| has_words(number.0));
                let adds_up = |&(column, number): &(usize, f64)| {
                    sums[column].iter().any(|sum| sum.explains(number))
                };
                let is_new = !labels_as_data.contains(&label);
                let is_sum = !numbers.is_empty() && numbers.iter().all(adds_up);
                if is_misfit || (is_new && is_sum && !label_is_common(&label, column)) {
                    totals.push(record.offset);
                    sums.iter_mut().for_each(|sums| sums[1] = Sum::default());
                    return Ok(());
                }
                if is_new {
                    if_last = (record.filled().count() < head.width()).then_some(record.offset);
                    labels_as_data.push(label);
                }
            }
            for (column, number) in numbers {
                for sum in &mut sums[column] {
                    *sum = Sum { total: sum.total + number, count: sum.count + 1.0 };
                }
            }
            Ok(())
        })?;
        totals.extend(if_last);
        Ok(totals)
    }
}
