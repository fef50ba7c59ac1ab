//! A log's columns below what a monitor made of them, row by row, in memory that does not grow
//! with the rows.

use itertools::Itertools;

use super::chart::{Chart, Series};
use crate::Result;
use crate::input::{Absent, NameList, Table, Timeline};

/// Rows are drawn in at most so many groups, each as its lowest and highest value, so that no
/// spike is lost.
const MOST_GROUPS: usize = 900;
const MOST_COLUMNS: usize = 60;
const MOST_PANELS: usize = 12;
/// A column with more different words than this is not drawn.
const MOST_WORDS: usize = 12;

/// A chart of answers.
pub struct Panel {
    pub title: String,
    pub lines: Vec<String>,
    pub is_logarithmic: bool,
}

impl Panel {
    /// A healthy monitor's score, and the level above which it alarms.
    pub fn of_score() -> Self {
        let lines = ["score", "alarm level"].map(String::from).into();
        Self { title: "score".into(), lines, is_logarithmic: true }
    }
}

/// For each group of rows, its lowest and its highest point, as (row, value).
struct Line {
    name: String,
    groups: Vec<Option<[(f64, f64); 2]>>,
}

pub struct LogPlot {
    rows: usize,
    /// The rows that have been answered.
    answered: usize,
    panels: Vec<Panel>,
    /// The panels' lines in turn, and the log's columns.
    answers: Vec<Line>,
    columns: Vec<Line>,
}

impl Line {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), groups: vec![None; MOST_GROUPS] }
    }

    fn add(&mut self, row: usize, rows: usize, value: f64) {
        let Some(group) = self.groups.get_mut(row * MOST_GROUPS / rows.max(1)) else { return };
        if value.is_finite() {
            let point = (row as f64 + 1.0, value);
            let [low, high] = group.get_or_insert([point; 2]);
            *low = if value < low.1 { point } else { *low };
            *high = if value > high.1 { point } else { *high };
        }
    }

    fn series(&self) -> Series {
        let in_order = |&[a, b]: &[(f64, f64); 2]| if a.0 <= b.0 { [a, b] } else { [b, a] };
        let mut points: Vec<_> = self.groups.iter().flatten().flat_map(in_order).collect();
        points.dedup();
        Series { name: self.name.clone(), points }
    }
}

impl LogPlot {
    /// For a log of so many rows, and the first few of these panels.
    pub fn new(rows: usize, mut panels: Vec<Panel>) -> Self {
        panels.truncate(MOST_PANELS);
        let answers = panels.iter().flat_map(|panel| &panel.lines).map(|name| Line::new(name));
        Self { rows, answered: 0, answers: answers.collect(), panels, columns: Vec::new() }
    }

    /// Adds the next row's answers, one for each line of each panel. A row may have none.
    pub fn answer(&mut self, values: impl IntoIterator<Item = f64>) {
        for (line, value) in self.answers.iter_mut().zip(values) {
            line.add(self.answered, self.rows, value);
        }
        self.answered += 1;
    }

    /// Adds a column of the log, with NaN for no value.
    pub fn column(&mut self, name: &str, values: &[f32]) {
        let mut line = Line::new(name);
        values.iter().enumerate().for_each(|(row, &own)| line.add(row, self.rows, own.into()));
        self.columns.push(line);
    }

    /// Adds each column of a file that has numbers or a few words, labels included.
    pub fn columns_of(
        &mut self,
        table: &Table,
        timeline: &Timeline,
        absent: &Absent,
    ) -> Result<()> {
        let is_shown = |&column: &usize| !timeline.uses(column) && !table.is_index(column);
        let shown = (0..table.headings().len()).filter(is_shown).take(MOST_COLUMNS);
        let lines = |own: usize| [(); 2].map(|()| Line::new(&table.headings()[own]));
        let mut columns = shown.map(|own| (own, lines(own), NameList::default())).collect_vec();
        let mut place = 0;
        timeline.for_each_row(|row, _| {
            for (column, [numbers, states], words) in &mut columns {
                let text = row.text_or_mark(*column, absent);
                match table.read_number(*column, text) {
                    _ if absent.includes_among_numbers(text) => {}
                    Ok(number) => numbers.add(place, self.rows, number.value),
                    Err(_) if words.len() > MOST_WORDS => {}
                    Err(_) => states.add(place, self.rows, words.insert(text) as f64),
                }
            }
            place += 1;
            Ok(())
        })?;
        for (_, [numbers, mut states], words) in columns {
            if numbers.groups.iter().any(Option::is_some) {
                self.columns.push(numbers);
            } else if words.len() <= MOST_WORDS {
                let key = words.iter().zip(0..).map(|(word, number)| format!("{number} is {word}"));
                states.name = format!("{}: {}", states.name, key.format(", "));
                self.columns.push(states);
            }
        }
        Ok(())
    }

    pub fn svg(&self) -> Result<String> {
        let mut answers = self.answers.iter().map(Line::series);
        let panel = |panel: &Panel| Chart {
            log_y: panel.is_logarithmic,
            ..Chart::new(
                &panel.title,
                "row of the log",
                "",
                answers.by_ref().take(panel.lines.len()),
            )
        };
        let columns = self.columns.iter().take(MOST_COLUMNS).map(Line::series);
        let columns = columns.filter(|own| !own.points.is_empty());
        let columns = columns.map(|own| Chart::new(&own.name.clone(), "", "", [own]));
        let charts: Vec<_> = self.panels.iter().map(panel).chain(columns).collect();
        Chart::stacked(&charts, self.panels.len(), 0.0..self.rows as f64 + 1.0)
    }
}
