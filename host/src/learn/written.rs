//! A column of a log as it was written, and the states that it becomes.

use super::bins::{between, cut_points};
use super::{Column, Layout, MISSING};
use crate::bayes::Variable;
use crate::bayes::readings::{Cuts, measurement};
use crate::input::{Input, NameList, Settled, Spellings, Table, identity, is_dash};
use crate::{Result, Spelling, bail, error};

pub(super) const MOST_STATES: usize = 1_000;
/// With more values than this, numbers need bins, and text that seldom repeats is an identifier.
const FEW_STATES: usize = 32;
/// A target may have this many whole numbers, and still be a list of classes.
const MOST_CLASSES: usize = 256;
const ABSENT: u32 = u32::MAX;

/// A column whose rows are still being read.
pub(super) struct Cells<'a> {
    pub name: &'a str,
    pub column: usize,
    /// The variable of a given network that it is about.
    pub variable: Option<&'a Variable>,
    /// What the flags say of its cut points and unit.
    pub cuts: Cuts,
    pub spellings: Spellings,
    pub cells: Vec<u32>,
}

pub(super) struct Written {
    pub name: String,
    texts: NameList,
    /// For each text, where it first appears, and its value or why it has none.
    offsets: Vec<usize>,
    numbers: Vec<Result<f64>>,
    narrow: Vec<Option<f32>>,
    pub cells: Vec<u32>,
}

impl Cells<'_> {
    /// The column's states in a given network, with a cell for each row.
    pub fn states_of(
        &self,
        variable: &Variable,
        table: &Table,
        layout: &Layout,
    ) -> Result<Vec<u16>> {
        let state = |(spelling, text): (usize, &String)| {
            let number = || table.read_number(self.column, text);
            let state = variable.cell(text, &layout.missing, number);
            let locate = |error| table.input().locate(self.spellings.offset(spelling), error);
            Ok(state.map_err(locate)?.map_or(MISSING, |state| state as u16))
        };
        let states: Vec<_> = self.spellings.iter().enumerate().map(state).collect::<Result<_>>()?;
        Ok(self.cells.iter().map(|&spelling| states[spelling as usize]).collect())
    }

    /// Sets aside the marks for no value, merges spellings, and reads the numbers.
    pub fn settle(self, table: &Table, layout: &Layout) -> Result<Written> {
        let input = table.input();
        // A dash is a state beside a plus.
        let has_plus = self.spellings.iter().any(|text| text.starts_with('+') && text.len() <= 3);
        let is_absent = |text: &str| {
            let is_blank = text == "." || (is_dash(text) && !has_plus);
            layout.missing.includes(text)
                || (is_blank && layout.missing.includes_among_numbers(text))
        };
        let (present, places) = self.spellings.without(is_absent);
        let Settled { names: texts, numbers: merged, offsets } =
            present.settle(&format!("the states of {:?}", self.name), input)?;
        let cell =
            |&spelling: &u32| places[spelling as usize].map_or(ABSENT, |place| merged[place]);

        // Among a few values, `1/2` is more often a pair than a half.
        let takes_fractions = texts.len() > FEW_STATES || !self.cuts.points.is_empty();
        let (mut numbers, mut narrow) = (Vec::new(), Vec::new());
        for (text, &offset) in texts.iter().zip(&offsets) {
            let read = table.read_number(self.column, text).and_then(|number| {
                if text.contains('/') && !takes_fractions {
                    bail!("syntax", "{text:?} is not a number");
                }
                Ok((number.value, measurement(&number, text, self.name, &self.cuts)?))
            });
            if let Some(error) = read.as_ref().err().filter(|error| error.kind() == "ambiguous") {
                return Err(input.locate(offset, error.clone()));
            }
            narrow.push(read.as_ref().ok().map(|values| values.1));
            numbers.push(read.map(|values| values.0));
        }
        let (name, cells) = (self.name.to_owned(), self.cells.iter().map(cell).collect());
        Ok(Written { name, texts, offsets, numbers, narrow, cells })
    }
}

/// What decides a column's states, besides its values.
pub(super) struct Choice<'a> {
    pub points: Option<&'a [f32]>,
    pub is_target: bool,
    /// The rows that cut points are chosen from, and each row's class if they should tell of that.
    pub rows: &'a [usize],
    pub classes: &'a [Option<usize>],
}

impl Written {
    fn number(&self, row: usize) -> Option<f32> {
        let number = self.narrow.get(self.cells[row] as usize).copied().flatten();
        number.filter(|number| !number.is_nan())
    }

    /// The distinct numbers, rising.
    fn levels(&self) -> Vec<f32> {
        let mut levels: Vec<_> =
            self.narrow.iter().flatten().map(|n| n + 0.0).filter(|n| !n.is_nan()).collect();
        levels.sort_by(f32::total_cmp);
        levels.dedup();
        levels
    }

    fn with_states(&self, states: Vec<String>, cuts: Option<Cuts>, state_of: &[u16]) -> Column {
        let state = |&text: &u32| state_of.get(text as usize).map_or(MISSING, |&state| state);
        let cells = self.cells.iter().map(state).collect();
        Column { name: self.name.clone(), states, cuts, cells }
    }

    fn binned(&self, cuts: Cuts, states: Vec<String>) -> Column {
        let state = |number: &Option<f32>| {
            number.and_then(|n| cuts.state(n)).map_or(MISSING, |state| state as u16)
        };
        let state_of: Vec<_> = self.narrow.iter().map(state).collect();
        self.with_states(states, Some(cuts), &state_of)
    }

    pub fn column(&self, choice: Choice, layout: &Layout, input: &Input) -> Result<Column> {
        let refuse = |text: usize, kind, cause: String| {
            let error = error!(kind, "the column {:?} {cause}", self.name);
            Err(input.locate(self.offsets.get(text).copied().unwrap_or(0), error))
        };
        let levels = self.levels();
        if levels.is_empty() && self.numbers.iter().all(Result::is_ok) {
            return refuse(0, "model", "has no values; --ignore leaves it out".into());
        }
        let present = self.cells.iter().filter(|&&cell| cell != ABSENT).count();
        let are_whole = levels.iter().all(|level| level.fract() == 0.0);
        let repeats = 2 * levels.len() <= present;
        let are_classes = choice.is_target
            && match levels.len() {
                ..=FEW_STATES => are_whole || repeats,
                count => are_whole && repeats && count <= MOST_CLASSES,
            };
        let is_continuous = !are_classes
            && levels.len() > layout.bins.unwrap_or(FEW_STATES)
            && 2 * levels.len() > self.texts.len();

        let is_word = |&text: &usize| !layout.missing.includes_among_numbers(&self.texts[text]);
        let first_word = (0..self.texts.len())
            .filter(is_word)
            .find_map(|text| Some((text, self.numbers[text].as_ref().err()?)));
        if let Some((text, fault)) = first_word.filter(|_| is_continuous || choice.points.is_some())
        {
            let cause = format!(
                "is numeric, but {}; --missing names marks of an absent value",
                fault.cause()
            );
            return refuse(text, "syntax", cause);
        }
        let counts_rows = levels.len() == present
            && are_whole
            && levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let seldom_repeats = first_word.is_some() && 2 * self.texts.len() > present;
        let is_identifier = self.texts.len() > FEW_STATES && (counts_rows || seldom_repeats);
        if is_identifier && choice.points.is_none() {
            let cause = format!(
                "looks like an identifier, with {} values in {present} rows; leave it out with --ignore, or name it with --run or --time",
                self.texts.len()
            );
            return refuse(FEW_STATES, "model", cause);
        }

        let points = match (choice.points, layout.bins) {
            (Some(points), _) => points.to_vec(),
            (None, Some(bins)) if is_continuous => {
                let class = |row: usize| choice.classes.get(row).copied().flatten();
                let samples =
                    choice.rows.iter().filter_map(|&row| Some((self.number(row)?, class(row))));
                cut_points(samples.collect(), bins)
            }
            _ if is_continuous => {
                let cause = format!(
                    "has {} different numbers; cut it into states with --bins or --cuts, or --ignore it",
                    levels.len()
                );
                return refuse(FEW_STATES, "model", cause);
            }
            _ if self.texts.len() > MOST_STATES => {
                return refuse(MOST_STATES, "limit", format!("has more than {MOST_STATES} states"));
            }
            (None, Some(_)) if self.numbers.iter().all(Result::is_ok) => {
                return Ok(self.few_numbers(&levels, choice.is_target, input));
            }
            _ => return Ok(self.listed(input)),
        };
        let cuts = Cuts { points, ..Cuts::default() };
        Ok(self.binned(cuts.clone(), cuts.state_names()))
    }

    /// Under `--bins`, a column with few numbers has a state for each, named by its plain form.
    /// Cuts between a sensor's values let firmware pass any number.
    fn few_numbers(&self, levels: &[f32], is_target: bool, input: &Input) -> Column {
        if is_target || levels.iter().any(|level| level.is_infinite()) {
            let mut column = self.listed(input);
            if input.options().spelling != Some(Spelling::Exact) {
                column.states = column.states.iter().map(|name| identity(name).into()).collect();
            }
            return column;
        }
        let points = levels.windows(2).map(|pair| between(pair[0], pair[1], true)).collect();
        let states = levels.iter().map(f32::to_string).collect();
        self.binned(Cuts { points, ..Cuts::default() }, states)
    }

    /// A column with a state for each of its values: numbers by size, then text by its characters.
    fn listed(&self, input: &Input) -> Column {
        let value = |text: usize| self.numbers[text].as_ref().ok().copied();
        let mut order: Vec<_> = (0..self.texts.len()).collect();
        order.sort_by(|&a, &b| {
            let [x, y] = [a, b].map(|text| value(text).unwrap_or(f64::NAN) + 0.0);
            x.total_cmp(&y).then(self.texts[a].cmp(&self.texts[b]))
        });
        // Among numbers, `0,5`, `0.5` and `50%` are one state. Long codes can share a float.
        let merges = self.numbers.iter().all(Result::is_ok)
            && input.options().spelling != Some(Spelling::Exact);
        let key = |text: usize| value(text).filter(|value| merges && value.abs() < 1e15);
        let (mut states, mut state_of) = (Vec::new(), vec![MISSING; order.len()]);
        for same in order.chunk_by(|&a, &b| key(a).is_some() && key(a) == key(b)) {
            same.iter().for_each(|&text| state_of[text] = states.len() as u16);
            states.push(self.texts[same[0]].clone());
        }
        self.with_states(states, None, &state_of)
    }
}
