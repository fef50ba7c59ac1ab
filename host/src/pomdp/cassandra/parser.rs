//! The statements of a Cassandra file. Line breaks are only spaces, and `#` starts a comment.

use std::ops::Range;

use super::tables::{ANY, Entries, Probabilities, Rewards};
use crate::input::{
    DecimalMark, NameList, Number, Source, Syntax, Tokens, marks, normalize_written, read_number,
    whole_number,
};
use crate::pomdp::model::sparse;
use crate::{Error, Result, bail, error};

/// Images keep states, actions and observations in 16 bits.
const MOST_NAMES: usize = 65_535;
/// The most states of an MDP, and the most actions times states of any model.
const MOST_ROWS: usize = 5_000_000;
const SYNTAX: Syntax =
    Syntax { line_comment: "#", has_block_comments: false, marks: marks(":#"), pairs: &[] };
const KEYWORDS: [&str; 9] =
    ["discount", "values", "states", "actions", "observations", "start", "t", "o", "r"];

#[derive(Default)]
pub struct File {
    pub states: NameList,
    pub actions: NameList,
    pub observations: NameList,
    pub discount: Option<f64>,
    pub costs: bool,
    pub start: Vec<f64>,
    pub moves: Probabilities,
    pub sensor: Probabilities,
    pub rewards: Rewards,
}

fn is_any_of(token: &str, words: &[&str]) -> bool {
    words.iter().any(|word| token.eq_ignore_ascii_case(word))
}

/// Whether a statement, or the end of the file, comes next.
fn at_statement(tokens: &mut Tokens) -> bool {
    tokens.start();
    let mut ahead = tokens.clone();
    let Some(first) = ahead.token() else { return true };
    if first.eq_ignore_ascii_case("start") && !ahead.keyword("include") {
        ahead.keyword("exclude");
    }
    is_any_of(first, &KEYWORDS) && ahead.accept(':')
}

/// The tokens up to the next statement.
fn rest_of_statement<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<&'a str>> {
    let mut words = Vec::new();
    while !at_statement(tokens) {
        match tokens.token() {
            Some(":") => {
                bail!("syntax", "{:?} is not a keyword", words.last().unwrap_or(&":"));
            }
            word => words.extend(word),
        }
    }
    if words.is_empty() { Err(error!("syntax", "nothing follows the colon")) } else { Ok(words) }
}

/// The next `count` numbers, and no more.
fn numbers<'a>(tokens: &mut Tokens<'a>, count: usize) -> Result<Vec<Number<'a>>> {
    let mut numbers = Vec::new();
    while !at_statement(tokens) && numbers.len() < count {
        numbers.push(number(tokens.token().unwrap_or_default())?);
    }
    if numbers.len() < count {
        bail!("syntax", "{count} numbers are needed here, not {}", numbers.len());
    }
    Ok(numbers)
}

/// The next `width` probabilities.
fn row(tokens: &mut Tokens, width: usize) -> Result<Entries> {
    Ok(Entries::written(&numbers(tokens, width)?))
}

/// A name, an index or `*`.
fn field(tokens: &mut Tokens, what: &str, names: &NameList) -> Result<u32> {
    match tokens.token() {
        Some("*") => Ok(ANY),
        Some(":") | None => Err(error!("syntax", "the {what} is missing")),
        Some(token) => index(what, names, token).map(|index| index as u32),
    }
}

/// A colon and a field, if they come next.
fn optional_field(tokens: &mut Tokens, what: &str, names: &NameList) -> Result<Option<u32>> {
    tokens.accept(':').then(|| field(tokens, what, names)).transpose()
}

fn number(token: &str) -> Result<Number<'_>> {
    if token.contains(',') {
        bail!(
            "syntax",
            "{token:?} is not a finite number; this format has decimal points, and no commas"
        );
    }
    read_number(token, || Some(DecimalMark::Point))?.finite(token)
}

/// A number is a place in the list, unless that place's name is another number: a file that lists
/// `1 2 3` and then says `0` may mean either by its `1`.
fn index(what: &str, names: &NameList, token: &str) -> Result<usize> {
    let is_place =
        |&index: &usize| names[..].get(index).is_some_and(|name| whole_number(name).is_none());
    let by_place = || token.parse().ok().filter(is_place);
    names.get(token).or_else(by_place).map_or_else(|| names.find(what, token), Ok)
}

fn matching(field: u32, count: usize) -> Range<usize> {
    if field == ANY { 0..count } else { field as usize..field as usize + 1 }
}

/// A count, or the names.
fn names(tokens: &mut Tokens, most: usize) -> Result<NameList> {
    let words = rest_of_statement(tokens)?;
    let count = words[0].parse::<u64>().ok().filter(|_| words.len() == 1);
    if !(1..=most as u64).contains(&count.unwrap_or(words.len() as u64)) {
        bail!("limit", "there must be from 1 to {most} of these");
    }
    if let Some(count) = count {
        return Ok((0..count).map(|index| index.to_string()).collect());
    }
    let mut names = NameList::default();
    match words.iter().enumerate().find(|&(at, word)| *word == "*" || names.insert(word) != at) {
        Some((_, word)) => bail!("syntax", "the name {word:?} is repeated or reserved"),
        None => Ok(names),
    }
}

pub fn parse(source: &Source) -> Result<File> {
    let tokens = Tokens::new(source, &SYNTAX);
    let mut parser =
        Parser { source, tokens, file: File::default(), declared: Vec::new(), in_body: false };
    let parsed = parser.statements();
    parsed.map_err(|error| source.locate(parser.tokens.last_start(), error)).map(|()| parser.file)
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Tokens<'a>,
    file: File,
    declared: Vec<String>,
    /// Whether the tables have begun.
    in_body: bool,
}

impl Parser<'_> {
    fn statements(&mut self) -> Result<()> {
        loop {
            let is_statement = at_statement(&mut self.tokens);
            let Some(token) = self.tokens.token() else { return self.begin_body() };
            if !is_statement {
                if number(token).is_ok() {
                    bail!("syntax", "the number {token} is one too many");
                }
                bail!("syntax", "{token:?} does not start a statement, such as `T:` or `states:`");
            }
            let keyword = token.to_ascii_lowercase();
            let listed = ["include", "exclude"].into_iter().find(|word| self.tokens.keyword(word));
            self.tokens.accept(':');
            if keyword.len() == 1 {
                self.begin_body()?;
            } else if self.in_body || self.declared.contains(&keyword) {
                bail!("syntax", "`{keyword}` must come once, before T, O and R");
            } else {
                self.declared.push(keyword.clone());
            }
            let (tokens, file) = (&mut self.tokens, &mut self.file);
            match keyword.as_str() {
                "discount" => {
                    let discount = crate::mdp::check_discount(numbers(tokens, 1)?[0].value);
                    file.discount = Some(discount.map_err(|e| Error::new("model", e.cause()))?);
                }
                "values" if tokens.keyword("reward") || tokens.keyword("rewards") => {}
                "values" if tokens.keyword("cost") || tokens.keyword("costs") => file.costs = true,
                "values" => bail!("syntax", "`values` must be `reward` or `cost`"),
                "states" => file.states = names(tokens, MOST_ROWS)?,
                "actions" => file.actions = names(tokens, MOST_NAMES)?,
                "observations" => file.observations = names(tokens, MOST_NAMES)?,
                "start" => self.start(listed)?,
                "t" => self.probabilities(false)?,
                "o" => self.probabilities(true)?,
                _ => self.rewards()?,
            }
        }
    }

    fn begin_body(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.in_body, true) {
            return Ok(());
        }
        let file = &mut self.file;
        let (states, is_hidden) = (file.states.len(), !file.observations.is_empty());
        for needed in ["states", "actions"] {
            if !self.declared.iter().any(|keyword| keyword == needed) {
                bail!("syntax", "`{needed}:` must come before T, O and R");
            }
        }
        let rows = file.actions.len() * states;
        if rows > MOST_ROWS || (is_hidden && states > MOST_NAMES) {
            bail!(
                "limit",
                "a model may have {MOST_ROWS} actions times states, and a POMDP {MOST_NAMES} states"
            );
        }
        if file.start.is_empty() {
            file.start = vec![1.0 / states as f64; states];
        }
        file.moves = Probabilities::new(rows, self.tokens.last_start());
        file.sensor =
            Probabilities::new(if is_hidden { rows } else { 0 }, self.tokens.last_start());
        Ok(())
    }

    /// `uniform`, a probability for each state, or states to include or exclude.
    fn start(&mut self, listed: Option<&str>) -> Result<()> {
        let states = &self.file.states;
        if states.is_empty() {
            bail!("syntax", "`states:` must come before `start`");
        }
        if listed.is_none() && self.tokens.keyword("uniform") {
            return Ok(());
        }
        let words = rest_of_statement(&mut self.tokens)?;
        let is_one_state = words.len() == 1 && index("state", states, words[0]).is_ok();
        let is_row = listed.is_none()
            && !is_one_state
            && words[0].starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let mut start = vec![f64::from(listed == Some("exclude")); states.len()];
        let mut rounding = 0.0;
        if is_row {
            let row: Vec<_> = words.iter().map(|word| number(word)).collect::<Result<_>>()?;
            start = row.iter().map(|number| number.value).collect();
            rounding = row.iter().map(Number::rounding).sum();
            if start.len() != states.len() {
                let (needed, given) = (states.len(), start.len());
                bail!("syntax", "the start needs {needed} probabilities, not {given}");
            }
        } else {
            for word in words {
                start[index("state", states, word)?] = f64::from(listed != Some("exclude"));
            }
        }
        let force = !is_row || self.source.options().normalize;
        normalize_written(&mut start, rounding, force, || "the start".into())?;
        self.file.start = start;
        Ok(())
    }

    /// `T:` or `O:`, with an entry, a row or a matrix.
    fn probabilities(&mut self, is_sensor: bool) -> Result<()> {
        let (tokens, File { states, actions, observations, start, moves, sensor, .. }) =
            (&mut self.tokens, &mut self.file);
        let (table, what, columns) = match is_sensor {
            true => (sensor, "observation", &*observations),
            false => (moves, "state", &*states),
        };
        if columns.is_empty() {
            bail!("syntax", "`O:` needs `observations:` before it");
        }
        let action = field(tokens, "action", actions)?;
        let state = optional_field(tokens, "state", states)?;
        let column = optional_field(tokens, what, columns)?;
        // With no column named, the entries take the place of the whole row.
        let whole = column.is_none_or(|column| column == ANY);
        let mut write = |state: u32, entries: Entries, tokens: &Tokens| {
            for action in matching(action, actions.len()) {
                for state in matching(state, states.len()) {
                    let row = action * states.len() + state;
                    table.write(row, whole, &entries, tokens.last_start())?;
                }
            }
            Ok(())
        };
        let width = columns.len();
        let exact = |entries| Entries { entries, rounding: 0.0 };
        let entries = match column {
            Some(ANY) => {
                let each = numbers(tokens, 1)?.remove(0);
                let count = if each.value == 0.0 { 0 } else { width };
                Entries::written(&vec![each; count])
            }
            Some(column) => {
                let number = numbers(tokens, 1)?.remove(0);
                Entries { entries: vec![(column, number.value)], rounding: number.rounding() }
            }
            None if tokens.keyword("uniform") => exact(sparse(&vec![1.0 / width as f64; width])),
            None if !is_sensor && tokens.keyword("reset") => exact(sparse(start)),
            None if width == states.len() && tokens.keyword("identity") => {
                let mut rows = matching(state.unwrap_or(ANY), width).map(|row| row as u32);
                return rows.try_for_each(|row| write(row, exact(vec![(row, 1.0)]), tokens));
            }
            None if state.is_some() => row(tokens, width)?,
            None => {
                let mut rows = 0..states.len() as u32;
                return rows.try_for_each(|state| write(state, row(tokens, width)?, tokens));
            }
        };
        write(state.unwrap_or(ANY), entries, tokens)
    }

    /// `R:`, with a number for each combination of the fields that it leaves out.
    fn rewards(&mut self) -> Result<()> {
        let (tokens, File { states, actions, observations, rewards, .. }) =
            (&mut self.tokens, &mut self.file);
        let action = field(tokens, "action", actions)?;
        let state = optional_field(tokens, "state", states)?;
        let next = optional_field(tokens, "state", states)?;
        let seen = optional_field(tokens, "observation", observations)?;
        let seen = seen.or(observations.is_empty().then_some(ANY));
        let choices = |field: Option<u32>, count: usize| -> Vec<u32> {
            field.map_or_else(|| (0..count as u32).collect(), |field| vec![field])
        };
        let (nexts, sights) = (choices(next, states.len()), choices(seen, observations.len()));
        for state in choices(state, states.len()) {
            let given = numbers(tokens, nexts.len() * sights.len())?;
            for (place, reward) in given.into_iter().enumerate() {
                let (next, seen) = (nexts[place / sights.len()], sights[place % sights.len()]);
                rewards.set([action, state, next, seen], reward.value);
            }
        }
        Ok(())
    }
}
