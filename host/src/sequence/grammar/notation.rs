//! NLTK's notation: `NP -> Det N [0.6] | 'we' [0.4]`.

use rustc_hash::FxHashSet;

use super::{Grammar, Production, Symbol};
use crate::input::{Source, identity, normalize_written, read_number};
use crate::{DecimalMark, Error, Result, sequence};

fn syntax(cause: impl Into<String>) -> Error {
    Error::new("syntax", cause)
}

/// No probability has thousands.
fn decimal_mark(text: &str) -> DecimalMark {
    if text.contains(',') { DecimalMark::Comma } else { DecimalMark::Point }
}

/// A nonterminal's name, and what follows it.
fn name(text: &str) -> Result<(&str, &str)> {
    let is_part = |(index, c): &(usize, char)| {
        (c.is_alphanumeric() || "_/^<>-".contains(*c)) && !text[*index..].starts_with("->")
    };
    let end = text.char_indices().find(|item| !is_part(item)).map_or(text.len(), |item| item.0);
    if end == 0 {
        let found: String = text.chars().take(20).collect();
        return Err(syntax(format!(
            "expected a nonterminal, a quoted word or a probability in brackets, found {found:?}"
        )));
    }
    Ok((&text[..end], text[end..].trim_start()))
}

/// The text up to `end`, and what follows it.
fn enclosed(text: &str, end: char) -> Result<(&str, &str)> {
    let (inside, rest) =
        text[1..].split_once(end).ok_or_else(|| syntax(format!("a closing {end} is missing")))?;
    Ok((inside, rest.trim_start()))
}

impl Grammar {
    /// A word's number. Its two Unicode forms are one word; its letter case is the grammar's choice.
    fn word(&mut self, text: &str) -> usize {
        self.words.insert(&if text.is_ascii() { text.into() } else { identity(text) })
    }

    /// Adds the alternatives of one line, and the rounding of each one's probability.
    fn add_line(&mut self, line: &str, roundings: &mut Vec<f64>) -> Result<()> {
        let (left_name, rest) = name(line)?;
        let left = self.nonterminals.insert(left_name);
        let mut rest = rest
            .strip_prefix("->")
            .ok_or_else(|| syntax(format!("expected \"->\" after {left_name}")))?
            .trim_start();
        loop {
            let (mut right, mut probability) = (Vec::new(), None);
            while let Some(first) = rest.chars().next().filter(|first| !"|#".contains(*first)) {
                let text;
                (text, rest) = match first {
                    '[' => enclosed(rest, ']')?,
                    '\'' | '"' => enclosed(rest, first)?,
                    _ => name(rest)?,
                };
                match first {
                    '[' if probability.is_some() => {
                        return Err(syntax(
                            "one alternative has two probabilities; \"|\" goes between alternatives",
                        ));
                    }
                    '[' => {
                        let number = read_number(text.trim(), || Some(decimal_mark(text)));
                        let number =
                            number.map_err(|_| syntax(format!("{text:?} is no probability")))?;
                        probability = Some(number.value);
                        roundings.push(number.rounding());
                    }
                    '\'' | '"' if text.is_empty() || text.contains(char::is_whitespace) => {
                        return Err(syntax(format!(
                            "{text:?} cannot be a word of a sentence; quote each word by itself"
                        )));
                    }
                    '\'' | '"' => right.push(Symbol::Word(self.word(text))),
                    _ => right.push(Symbol::Nonterminal(self.nonterminals.insert(text))),
                }
            }
            if right.is_empty() {
                let cause = format!(
                    "{left_name} has an empty alternative, which is not supported; write the rules that use it with and without it"
                );
                return Err(Error::new("unsupported", cause));
            }
            let probability = probability.ok_or_else(|| {
                syntax(format!("an alternative of {left_name} has no probability, as in [0.5]"))
            })?;
            self.rules.push(Production { left, right, probability });
            match rest.strip_prefix('|') {
                Some(more) => rest = more.trim_start(),
                None => return Ok(()),
            }
        }
    }
}

/// The lines without comments, joined where one ends in a backslash or the next starts with a bar.
fn statements(source: &Source) -> Vec<(usize, String)> {
    let (mut statements, mut continues) = (Vec::<(usize, String)>::new(), false);
    for (offset, line) in sequence::lines(source).filter(|line| !line.1.starts_with('#')) {
        let text = line.trim_end_matches('\\');
        match statements.last_mut() {
            Some(last) if continues || (text.starts_with('|') && !last.1.contains('#')) => {
                last.1 += &format!(" {text}")
            }
            _ => statements.push((offset, text.to_owned())),
        }
        continues = line.ends_with('\\');
    }
    statements
}

pub fn read(source: &Source) -> Result<Grammar> {
    let (directives, lines): (Vec<_>, Vec<_>) =
        statements(source).into_iter().partition(|line| line.1.starts_with('%'));
    let (mut grammar, mut offsets, mut roundings) = (Grammar::default(), Vec::new(), Vec::new());
    for (offset, directive) in &directives {
        match directive[1..].split_whitespace().collect::<Vec<_>>()[..] {
            ["start", start] if grammar.nonterminals.insert(start) == 0 => {}
            _ => {
                return Err(
                    source.locate(*offset, syntax("the only directive is one \"%start NAME\""))
                );
            }
        }
    }
    for (offset, line) in &lines {
        grammar.add_line(line, &mut roundings).map_err(|error| source.locate(*offset, error))?;
        offsets.resize(grammar.rules.len(), *offset);
    }
    if grammar.rules.is_empty() {
        return Err(syntax("there are no rules"));
    }

    let (mut alternatives, mut seen) =
        (vec![Vec::new(); grammar.nonterminals.len()], FxHashSet::default());
    for (index, rule) in grammar.rules.iter().enumerate() {
        if !seen.insert((rule.left, &rule.right)) {
            return Err(source.locate(
                offsets[index],
                Error::new("model", format!("{} is repeated", grammar.rule_text(rule))),
            ));
        }
        alternatives[rule.left].push(index);
    }
    for (left, (name, indices)) in grammar.nonterminals.iter().zip(alternatives).enumerate() {
        let Some(&first) = indices.first() else {
            let user = grammar
                .rules
                .iter()
                .position(|rule| rule.right.contains(&Symbol::Nonterminal(left)));
            let cause = format!("{name} has no rules; a word needs quotes, as in '{name}'");
            return Err(source.locate(
                user.map_or_else(|| directives[0].0, |user| offsets[user]),
                Error::new("model", cause),
            ));
        };
        let mut row: Vec<_> =
            indices.iter().map(|&index| grammar.rules[index].probability).collect();
        let rounding = indices.iter().map(|&index| roundings[index]).sum();
        normalize_written(&mut row, rounding, source.options().normalize, || name.clone())
            .map_err(|error| source.locate(offsets[first], error))?;
        indices
            .into_iter()
            .zip(row)
            .for_each(|(index, probability)| grammar.rules[index].probability = probability);
    }
    Ok(grammar)
}
