//! NLTK's notation: `NP -> Det N [0.6] | 'we' [0.4]`.

use rustc_hash::FxHashSet;

use super::{Grammar, Production, Symbol};
use crate::input::{
    Number, Source, Syntax, Tokens, identity, marks, normalize_written, read_number,
};
use crate::{DecimalMark, Error, Result, bail, error};

/// A nonterminal's name may hold `_`, `/`, `^`, `<`, `>` and `-`, and no other punctuation.
const SYNTAX: Syntax = Syntax {
    line_comment: "#",
    has_block_comments: false,
    marks: marks("!\"#$%&'()*+,.:;=?@[\\]`{|}~"),
    pairs: &[*b"->"],
};

fn name<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str> {
    let what = "a nonterminal, a quoted word or a probability in brackets";
    tokens.parse(what, |word| Some(word).filter(|word| !word.is_empty()))
}

/// Whether the statement goes on: on this line, after a backslash, or on a line that starts with a bar.
fn goes_on(tokens: &mut Tokens) -> bool {
    let mut is_joined = false;
    while (is_joined || !tokens.gap().contains('\n')) && tokens.accept('\\') {
        is_joined = true;
    }
    !tokens.at_end() && (is_joined || !tokens.gap().contains('\n') || tokens.sees('|'))
}

impl Grammar {
    /// A word's number. Its two Unicode forms are one word; its letter case is the grammar's choice.
    fn word(&mut self, text: &str) -> usize {
        self.words.insert(&if text.is_ascii() { text.into() } else { identity(text) })
    }

    /// Adds the alternatives of one statement, and the rounding of each one's probability.
    fn add_statement(&mut self, tokens: &mut Tokens, roundings: &mut Vec<f64>) -> Result<()> {
        let left_name = name(tokens)?;
        let left = self.nonterminals.insert(left_name);
        if !(goes_on(tokens) && tokens.rest().starts_with("->")) {
            bail!("syntax", "expected \"->\" after {left_name}");
        }
        tokens.take(2);
        loop {
            let (mut right, mut probability, mut has_more) = (Vec::new(), None, false);
            while goes_on(tokens) {
                if tokens.accept('|') {
                    has_more = true;
                    break;
                } else if !tokens.accept('[') {
                    right.push(self.symbol(tokens)?);
                } else if probability.replace(read_probability(tokens)?).is_some() {
                    let cause =
                        "one alternative has two probabilities; \"|\" goes between alternatives";
                    return Err(Error::new("syntax", cause));
                }
            }
            if right.is_empty() {
                bail!(
                    "unsupported",
                    "{left_name} has an empty alternative, which is not supported; write the rules that use it with and without it"
                );
            }
            let probability = probability.ok_or_else(|| {
                error!("syntax", "an alternative of {left_name} has no probability, as in [0.5]")
            })?;
            roundings.push(probability.rounding());
            self.rules.push(Production { left, right, probability: probability.value });
            if !has_more {
                return Ok(());
            }
        }
    }

    fn symbol(&mut self, tokens: &mut Tokens) -> Result<Symbol> {
        let Some(quote) = ['\'', '"'].into_iter().find(|&quote| tokens.accept(quote)) else {
            return Ok(Symbol::Nonterminal(self.nonterminals.insert(name(tokens)?)));
        };
        match tokens.enclosed(quote)? {
            text if text.is_empty() || text.contains(char::is_whitespace) => Err(error!(
                "syntax",
                "{text:?} cannot be a word of a sentence; quote each word by itself"
            )),
            text => Ok(Symbol::Word(self.word(text))),
        }
    }
}

/// What stands between brackets. No probability has thousands, so a comma is a decimal mark.
fn read_probability<'a>(tokens: &mut Tokens<'a>) -> Result<Number<'a>> {
    let text = tokens.enclosed(']')?;
    let mark = if text.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
    read_number(text.trim(), || Some(mark))
        .map_err(|_| error!("syntax", "{text:?} is no probability"))
}

pub fn read(source: &Source) -> Result<Grammar> {
    let directives: Vec<_> = source.lines().filter(|line| line.1.starts_with('%')).collect();
    let (mut grammar, mut offsets, mut roundings) = (Grammar::default(), Vec::new(), Vec::new());
    for (offset, directive) in &directives {
        match directive[1..].split_whitespace().collect::<Vec<_>>()[..] {
            ["start", start] if grammar.nonterminals.insert(start) == 0 => {}
            _ => {
                let cause = "the only directive is one \"%start NAME\"";
                return Err(source.locate(*offset, Error::new("syntax", cause)));
            }
        }
    }
    let tokens = &mut Tokens::new(source, &SYNTAX);
    while !tokens.at_end() {
        let offset = tokens.start();
        if let Some((_, directive)) = directives.iter().find(|directive| directive.0 == offset) {
            tokens.take(directive.len());
            continue;
        }
        let added = grammar.add_statement(tokens, &mut roundings);
        added.map_err(|error| source.locate(tokens.last_start(), error))?;
        offsets.resize(grammar.rules.len(), offset);
    }
    if grammar.rules.is_empty() {
        bail!("syntax", "there are no rules");
    }

    let (mut alternatives, mut seen) =
        (vec![Vec::new(); grammar.nonterminals.len()], FxHashSet::default());
    for (index, rule) in grammar.rules.iter().enumerate() {
        if !seen.insert((rule.left, &rule.right)) {
            let error = error!("model", "{} is repeated", grammar.rule_text(rule));
            return Err(source.locate(offsets[index], error));
        }
        alternatives[rule.left].push(index);
    }
    for (left, (name, indices)) in grammar.nonterminals.iter().zip(alternatives).enumerate() {
        let Some(&first) = indices.first() else {
            let symbol = Symbol::Nonterminal(left);
            let user = grammar.rules.iter().position(|rule| rule.right.contains(&symbol));
            let offset = user.map_or_else(|| directives[0].0, |user| offsets[user]);
            let error = error!("model", "{name} has no rules; a word needs quotes, as in '{name}'");
            return Err(source.locate(offset, error));
        };
        let mut row: Vec<_> =
            indices.iter().map(|&index| grammar.rules[index].probability).collect();
        let rounding = indices.iter().map(|&index| roundings[index]).sum();
        normalize_written(&mut row, rounding, source.options().normalize, || name.clone())
            .map_err(|error| source.locate(offsets[first], error))?;
        for (index, probability) in indices.into_iter().zip(row) {
            grammar.rules[index].probability = probability;
        }
    }
    Ok(grammar)
}
