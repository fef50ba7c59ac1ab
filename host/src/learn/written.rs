//! A column of a log as it was written, and the states that it becomes.

use super::bins::between;
use super::cells::{Cell, Cells};
use super::{Column, Field, Layout, MISSING, Measurements};
use crate::bayes::readings::{Cuts, measurement};
use crate::input::{Input, Settled, Spellings, Table, identity, is_dash};
use crate::{Result, Spelling, bail, error};

pub(super) const MOST_STATES: usize = 1_000;
/// With more values than this, numbers need bins, and text that seldom repeats is an identifier.
pub(super) const FEW_STATES: usize = 32;
/// A target may have this many whole numbers, and still be a list of classes.
const MOST_CLASSES: usize = 256;

/// One of a column's values.
struct Text<'a> {
    text: String,
    /// Where it first appears.
    input: &'a Input,
    offset: usize,
    /// Its value, and what a sensor's `float` would hold, or why it has none.
    number: Result<(f64, f32)>,
}

/// A column of one file or several.
pub(super) struct Written<'a> {
    pub name: String,
    pub cuts: Cuts,
    /// The first file that has it.
    input: &'a Input,
    texts: Vec<Text<'a>>,
    /// A text here is a place in `texts`.
    cells: Vec<Cell>,
}

impl Cells<'_> {
    /// Sets aside the marks for no value, merges spellings, and reads the numbers.
    pub fn settle<'a>(self, table: &Table<'a>, layout: &Layout) -> Result<Written<'a>> {
        let input = table.input();
        // A dash is a state beside a plus.
        let has_plus = self.spellings.iter().any(|text| text.starts_with('+') && text.len() <= 3);
        let is_absent = |text: &str| {
            let is_blank = text == "." || (is_dash(text) && !has_plus);
            layout.missing.includes(text)
                || (is_blank && layout.missing.includes_among_numbers(text))
        };
        let (present, places) = self.spellings.without(is_absent);
        let Settled { names, numbers: merged, offsets } =
            present.settle(&format!("the states of {:?}", self.name), input)?;
        let cell = |own: &Cell| own.renumbered(|spelling| Some(merged[places[spelling]?]));

        // Among a few values, `1/2` is more often a pair than a half.
        let takes_fractions = names.len() > FEW_STATES || !self.cuts.points.is_empty();
        let mut texts = Vec::new();
        for (text, &offset) in names.iter().zip(&offsets) {
            let number = table.read_number(self.column, text).and_then(|number| {
                if text.contains('/') && !takes_fractions {
                    bail!("syntax", "{text:?} is not a number");
                }
                Ok((number.value, measurement(&number, text, self.name, &self.cuts)?))
            });
            if let Some(error) = number.as_ref().err().filter(|error| error.kind() == "ambiguous") {
                return Err(input.locate(offset, error.clone()));
            }
            texts.push(Text { text: text.clone(), input, offset, number });
        }
        let cells = self.cells.iter().map(cell).collect();
        Ok(Written { name: self.name.to_owned(), cuts: self.cuts, input, texts, cells })
    }
}

impl<'a> Written<'a> {
    /// Adds rows with no value before those that it has, or after them, up to so many.
    pub fn pad(&mut self, before: usize, rows: usize) {
        self.cells.splice(..0, std::iter::repeat_n(Cell::ABSENT, before));
        self.cells.resize(rows, Cell::ABSENT);
    }

    /// Adds the rows of a later file. Each file has its own decimal mark, so only words are
    /// matched here; numbers are matched by their values, when they become states.
    pub fn append(&mut self, later: Self) -> Result<()> {
        let (mut words, mut places) = (Spellings::default(), Vec::new());
        for (place, own) in self.texts.iter().enumerate().filter(|own| own.1.number.is_err()) {
            words.add(&own.text, Spellings::IN_EARLIER_FILE);
            places.push(place);
        }
        let add = |own: &Text| own.number.is_err().then(|| words.add(&own.text, own.offset));
        let spellings: Vec<_> = later.texts.iter().map(add).collect();
        let names = words.numbers(&format!("the states of {:?}", self.name), later.input)?;
        let mut moved = Vec::new();
        for (text, spelling) in later.texts.into_iter().zip(spellings) {
            let known = spelling.and_then(|spelling| places.get(names[spelling as usize] as usize));
            moved.push(known.map_or(self.texts.len(), |&place| place) as u32);
            self.texts.extend(known.is_none().then_some(text));
        }
        self.cells.extend(later.cells.iter().map(|own| own.renumbered(|place| Some(moved[place]))));
        Ok(())
    }

    fn narrow(&self) -> impl Iterator<Item = f32> {
        self.texts.iter().map(|text| text.number.as_ref().map_or(f32::NAN, |number| number.1))
    }

    fn kept_as_numbers(&self) -> impl Iterator<Item = f32> {
        self.cells.iter().map(|cell| cell.or(|_| f32::NAN, |own| own)).filter(|own| !own.is_nan())
    }

    /// The distinct numbers, rising.
    fn levels(&self) -> Vec<f32> {
        let mut levels: Vec<_> = self
            .narrow()
            .chain(self.kept_as_numbers())
            .map(|n| n + 0.0)
            .filter(|n| !n.is_nan())
            .collect();
        levels.sort_unstable_by(f32::total_cmp);
        levels.dedup();
        levels
    }

    fn words(&self) -> usize {
        self.texts.iter().filter(|text| text.number.is_err()).count()
    }

    /// Whether it has more than so many numbers, and they outnumber its words.
    pub fn has_numbers_over(&self, count: usize) -> bool {
        self.levels().len() > count.max(self.words())
    }

    fn measurements(&self) -> Measurements {
        let narrow: Vec<_> = self.narrow().collect();
        let values =
            self.cells.iter().map(|cell| cell.or(|text| narrow[text], |own| own)).collect();
        Measurements { name: self.name.clone(), unit: self.cuts.unit.clone(), values }
    }

    /// Its states, or its numbers if cuts are still to be chosen. With `bins`, that is so of a
    /// sensor with more different numbers than that.
    pub fn field(&self, is_target: bool, bins: Option<usize>, layout: &Layout) -> Result<Field> {
        let refuse = |text: usize, kind, cause: String| {
            let error = error!(kind, "the column {:?} {cause}", self.name);
            let text = self.texts.get(text);
            Err(text
                .map_or(self.input, |text| text.input)
                .locate(text.map_or(0, |t| t.offset), error))
        };
        let (levels, words) = (self.levels(), self.words());
        if levels.is_empty() && words == 0 {
            return refuse(0, "model", "has no values; --ignore leaves it out".into());
        }
        let present = self.cells.iter().filter(|own| own.or(|_| true, |own| !own.is_nan())).count();
        let are_whole = levels.iter().all(|level| level.fract() == 0.0);
        let repeats = 2 * levels.len() <= present;
        let are_classes = is_target
            && match levels.len() {
                ..=FEW_STATES => are_whole || repeats,
                count => are_whole && repeats && count <= MOST_CLASSES,
            };
        let is_word = |text: &Text| !layout.missing.includes_among_numbers(&text.text);
        let first_word = (self.texts.iter().enumerate().filter(|text| is_word(text.1)))
            .find_map(|(place, text)| Some((place, text.number.as_ref().err()?)));
        let is_continuous = !are_classes
            && levels.len() > bins.unwrap_or(FEW_STATES)
            && (levels.len() > words || first_word.is_none())
            || (words == 0 && self.kept_as_numbers().next().is_some());
        let has_points = !self.cuts.points.is_empty();
        if let Some((text, fault)) = first_word.filter(|_| is_continuous || has_points) {
            let cause = format!(
                "is numeric, but {}; --missing names marks of an absent value",
                fault.cause()
            );
            return refuse(text, "syntax", cause);
        }
        let values = levels.len() + words;
        let counts_rows = levels.len() == present
            && are_whole
            && levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let seldom_repeats = first_word.is_some() && 2 * values > present;
        if values > FEW_STATES && (counts_rows || seldom_repeats) && !has_points {
            let cause = format!(
                "looks like an identifier, with {values} values in {present} rows; leave it out with --ignore, or name it with --run or --time"
            );
            return refuse(FEW_STATES, "model", cause);
        }
        let column = match bins {
            _ if has_points => self.measurements().cut(self.cuts.points.clone()),
            _ if is_continuous => return Ok(Field::Numbers(self.measurements())),
            _ if values > MOST_STATES || self.kept_as_numbers().next().is_some() => {
                return refuse(MOST_STATES, "limit", format!("has more than {MOST_STATES} states"));
            }
            Some(_) if words == 0 => self.few_numbers(&levels, is_target),
            _ => self.listed(),
        };
        if column.cuts.is_none() && !self.cuts.unit.is_empty() {
            bail!("usage", "{} has no cut points, so it takes no --unit", self.name);
        }
        Ok(Field::States(column))
    }

    fn is_exact(&self) -> bool {
        self.input.options().spelling == Some(Spelling::Exact)
    }

    /// Beside columns that are cut, one with few numbers has a state for each, named by its plain
    /// form. Cuts between a sensor's values let firmware pass any number.
    fn few_numbers(&self, levels: &[f32], is_target: bool) -> Column {
        if is_target || levels.iter().any(|level| level.is_infinite()) {
            let mut column = self.listed();
            if !self.is_exact() {
                column.states = column.states.iter().map(|name| identity(name).into()).collect();
            }
            return column;
        }
        let points = levels.windows(2).map(|pair| between(pair[0], pair[1], true)).collect();
        let states = levels.iter().map(f32::to_string).collect();
        Column { states, ..self.measurements().cut(points) }
    }

    /// A column with a state for each of its values: numbers by size, then text by its characters.
    fn listed(&self) -> Column {
        let text = |place: usize| &self.texts[place].text;
        let value = |place: usize| self.texts[place].number.as_ref().ok().map(|number| number.0);
        let mut order: Vec<_> = (0..self.texts.len()).collect();
        order.sort_by(|&a, &b| {
            let [x, y] = [a, b].map(|place| value(place).unwrap_or(f64::NAN) + 0.0);
            x.total_cmp(&y).then(text(a).cmp(text(b)))
        });
        // Among numbers, `0,5`, `0.5` and `50%` are one state. Long codes can share a float.
        let merges = self.words() == 0 && !self.is_exact();
        let key = |place: usize| value(place).filter(|value| merges && value.abs() < 1e15);
        let is_same =
            |&a: &usize, &b: &usize| text(a) == text(b) || (key(a).is_some() && key(a) == key(b));
        let (mut states, mut state_of) = (Vec::new(), vec![MISSING; order.len()]);
        for same in order.chunk_by(is_same) {
            same.iter().for_each(|&place| state_of[place] = states.len() as u16);
            states.push(text(same[0]).clone());
        }
        let cells =
            self.cells.iter().map(|own| own.or(|text| state_of[text], |_| MISSING)).collect();
        Column { name: self.name.clone(), states, cuts: None, cells }
    }
}
