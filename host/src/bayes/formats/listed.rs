//! Lists of names in which a space may part two names, or lie within one.

use itertools::Itertools;

use crate::input::{NameList, Tokens};
use crate::{Error, Result, bail};

/// An unquoted name has no more words than this.
const MOST_WORDS: usize = 16;

/// A format's way to read a list up to one of some marks, given what to expect in it.
type Reader = fn(&mut Tokens, &[char], &str) -> Result<Listed>;

/// Words and quoted strings, each with whether only spaces part it from the word before.
#[derive(Default)]
pub struct Listed(pub Vec<(String, bool)>);

impl Listed {
    /// Names up to any of the marks in `ends`, which is left. `quoted` reads one in quotes.
    pub fn read<'a>(
        tokens: &mut Tokens<'a>,
        ends: &[char],
        quoted: impl Fn(&mut Tokens<'a>) -> Result<String>,
    ) -> Result<Self> {
        let (mut listed, mut follows_word) = (Self::default(), false);
        while !ends.iter().any(|&end| tokens.sees(end)) {
            let length = bracketed_word(tokens).len();
            if length == 0 {
                listed.0.push((quoted(tokens)?.trim().to_owned(), false));
            } else {
                let is_spaces = tokens.gap().chars().all(|c| c != '\n' && c.is_whitespace());
                listed.0.push((tokens.take(length).to_owned(), follows_word && is_spaces));
            }
            follows_word = !tokens.accept(',') && length > 0;
        }
        Ok(listed)
    }

    /// The one name, which may have spaces, that `read_list` finds before a `{`.
    pub fn declared_name(tokens: &mut Tokens, what: &str, read_list: Reader) -> Result<String> {
        let start = tokens.start();
        let name = read_list(tokens, &['{'], "\"{\"")?.phrases().into_iter().exactly_one();
        let cause = || format!("expected {what}, and then \"{{\"");
        name.map_err(|_| tokens.source.locate(start, Error::new("syntax", cause())))
    }

    /// Names that stand apart for certain.
    pub fn apart(names: impl Iterator<Item = String>) -> Self {
        Self(names.map(|name| (name, false)).collect())
    }

    pub fn words(&self) -> Vec<String> {
        self.0.iter().map(|word| word.0.clone()).collect()
    }

    /// What stands between commas.
    pub fn phrases(&self) -> Vec<String> {
        let phrases = self.0.chunk_by(|_, next| next.1);
        phrases.map(|words| words.iter().map(|word| &word.0).join(" ")).collect()
    }

    /// The words if there are `count` of them, and otherwise the phrases.
    pub fn names(&self, count: usize) -> Vec<String> {
        if self.0.len() == count { self.words() } else { self.phrases() }
    }
}

/// A word that may hold brackets, as `(0.5, 1.5]`, `[0;2[` and `Oil(bar)` do.
fn bracketed_word<'a>(tokens: &mut Tokens<'a>) -> &'a str {
    const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
    tokens.start();
    let (rest, mut end) = (tokens.rest(), 0);
    while let Some(next) = rest[end..].chars().next() {
        if matches!(next, '(' | '[' | ']') {
            let inside = &rest[end + 1..];
            let stop = inside.find(|c| BRACKETS.contains(&c) || "{}\"\n".contains(c));
            let Some(stop) = stop.filter(|&i| inside[i..].starts_with(BRACKETS)) else { break };
            end += stop + 2;
        } else if next == '=' || !tokens.syntax.ends_word(next, &rest[end..]) {
            end += next.len_utf8();
        } else {
            break;
        }
    }
    &rest[..end]
}

/// The one way to cut a phrase into these variables' names.
pub fn cut_into_variables(phrase: &str, names: &NameList) -> Result<Vec<usize>> {
    let words: Vec<_> = phrase.split_whitespace().collect();
    // For the words from each on: the ways to cut them, and one way's first name and length.
    let mut cuts = vec![(0, 0, 0); words.len()];
    cuts.push((1, 0, 0));
    for start in (0..words.len()).rev() {
        for length in 1..=MOST_WORDS.min(words.len() - start) {
            // Loosely spelt, `Fan speed` would also be `Fan_speed`.
            let name = match &words[start..start + length] {
                [word] => names.place_of(word),
                several => names.get(&several.join(" ")),
            };
            if let (Some(name), ways @ 1..) = (name, cuts[start + length].0) {
                cuts[start] = (2.min(cuts[start].0 + ways), name, length);
            }
        }
    }
    match cuts[0].0 {
        0 => match names.place_of(phrase) {
            Some(name) => Ok(vec![name]),
            None => words.iter().map(|word| names.find("variable", word)).collect(),
        },
        1 => {
            let next = |&start: &usize| Some(start + cuts[start].2);
            let starts = std::iter::successors(Some(0), next).take_while(|&s| s < words.len());
            Ok(starts.map(|start| cuts[start].1).collect())
        }
        _ => {
            bail!(
                "ambiguous",
                "{phrase:?} can be cut into the variables' names in two ways; rename one, or use BIF"
            )
        }
    }
}
