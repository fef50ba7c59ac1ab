//! Words, quoted strings and punctuation, with comments between them.

use super::listed::Listed;
use super::written::Written;
use crate::input::Source;
use crate::{Error, Result};

/// A place in a file's text. Names may hold nearly any character, so a word is whatever lies
/// between spaces and punctuation.
pub struct Tokens<'a> {
    source: &'a Source,
    text: &'a str,
    offset: usize,
    dialect: Dialect,
}

/// What starts a comment, and what a word cannot hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Comments as in C.
    Bif,
    /// Comments from `%`; `=` is punctuation.
    Hugin,
    /// Comments from `#`.
    Uai,
}

impl Dialect {
    fn line_comment(self) -> &'static str {
        match self {
            Self::Bif => "//",
            Self::Hugin => "%",
            Self::Uai => "#",
        }
    }

    fn ends_word(self, rest: &str) -> bool {
        rest.starts_with(|first: char| match first {
            '{' | '}' | '(' | ')' | '[' | ']' | '|' | ',' | ';' | '"' => true,
            '/' => self == Self::Bif && rest[1..].starts_with(['/', '*']),
            '%' | '=' => self == Self::Hugin,
            '#' => self == Self::Uai,
            _ => first.is_whitespace(),
        })
    }
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source, dialect: Dialect) -> Self {
        Self { source, text: source.text(), offset: 0, dialect }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Skips spaces and comments, and returns where the next token starts.
    pub fn start(&mut self) -> usize {
        loop {
            self.offset = self.text.len() - self.rest().trim_start().len();
            let rest = self.rest();
            self.offset += if rest.starts_with(self.dialect.line_comment()) {
                rest.find('\n').unwrap_or(rest.len())
            } else if let Some(end) = rest.strip_prefix("/*").and_then(|inside| inside.find("*/")) {
                end + 4
            } else {
                return self.offset;
            };
        }
    }

    pub fn at_end(&mut self) -> bool {
        self.start() == self.text.len()
    }

    /// Whether this mark is next.
    pub fn sees(&mut self, mark: char) -> bool {
        self.start();
        self.rest().starts_with(mark)
    }

    /// Takes this mark if it is next.
    pub fn accept(&mut self, mark: char) -> bool {
        let found = self.sees(mark);
        self.offset += usize::from(found);
        found
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if self.accept(mark) { Ok(()) } else { Err(self.expected(&format!("\"{mark}\""))) }
    }

    fn word(&mut self) -> &'a str {
        self.start();
        let rest = self.rest();
        let end = rest.char_indices().map(|at| at.0).find(|&i| self.dialect.ends_word(&rest[i..]));
        &rest[..end.unwrap_or(rest.len())]
    }

    /// Takes this word, in any letter case, if it is next.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.word().eq_ignore_ascii_case(keyword);
        self.offset += if found { keyword.len() } else { 0 };
        found
    }

    /// A word or a quoted string.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        if self.accept('"') {
            let rest = self.rest();
            let end = rest.find(['"', '\n']).filter(|&end| rest[end..].starts_with('"'));
            let end = end.ok_or_else(|| self.error("this quotation mark is not closed"))?;
            self.offset += end + 1;
            return Ok(&rest[..end]);
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.offset += word.len();
        Ok(word)
    }

    /// A word, or a quoted string in which a backslash protects the next character.
    pub fn escaped_name(&mut self, what: &str) -> Result<String> {
        if !self.accept('"') {
            return self.name(what).map(str::to_owned);
        }
        let (mut text, mut characters) = (String::new(), self.rest().char_indices());
        while let Some((index, character)) = characters.next() {
            match character {
                '"' => {
                    self.offset += index + 1;
                    return Ok(text);
                }
                '\\' => text.extend(characters.next().map(|(_, protected)| protected)),
                _ => text.push(character),
            }
        }
        Err(self.error("this quotation mark is not closed"))
    }

    /// A word that may hold brackets, as `(0.5, 1.5]`, `[0;2[` and `Oil(bar)` do.
    fn bracketed_word(&mut self) -> &'a str {
        const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
        self.start();
        let (rest, mut end) = (self.rest(), 0);
        while let Some(next) = rest[end..].chars().next() {
            if matches!(next, '(' | '[' | ']') {
                let inside = &rest[end + 1..];
                let stop = inside.find(|c| BRACKETS.contains(&c) || "{}\"\n".contains(c));
                let Some(stop) = stop.filter(|&i| inside[i..].starts_with(BRACKETS)) else { break };
                end += stop + 2;
            } else if next == '=' || !self.dialect.ends_word(&rest[end..]) {
                end += next.len_utf8();
            } else {
                break;
            }
        }
        &rest[..end]
    }

    /// Names up to any of the marks in `ends`, which is left.
    pub fn listed(&mut self, ends: &[char], what: &str) -> Result<Listed> {
        let (mut listed, mut word_end) = (Listed::default(), None);
        while !ends.iter().any(|&end| self.sees(end)) {
            let word = self.bracketed_word();
            if word.is_empty() {
                let is_hugin = self.dialect == Dialect::Hugin;
                let name =
                    if is_hugin { self.escaped_name(what)? } else { self.name(what)?.into() };
                listed.0.push((name.trim().to_owned(), false));
            } else {
                let gap = word_end.map(|end| &self.text[end..self.offset]);
                let goes_on =
                    gap.is_some_and(|gap| gap.chars().all(|c| c != '\n' && c.is_whitespace()));
                listed.0.push((word.to_owned(), goes_on));
                self.offset += word.len();
            }
            word_end = (!word.is_empty()).then_some(self.offset);
            self.accept(',');
        }
        Ok(listed)
    }

    /// One name, which may have spaces, and the `{` after it is left.
    pub fn declared_name(&mut self, what: &str) -> Result<String> {
        let start = self.start();
        let phrases = self.listed(&['{'], "\"{\"")?.phrases();
        <[_; 1]>::try_from(phrases).map(|[name]| name).map_err(|_| {
            self.source
                .locate(start, Error::new("syntax", format!("expected {what}, and then \"{{\"")))
        })
    }

    /// The spaces that come next on this line, and any `#` comment after them.
    pub fn trailer(&self) -> &'a str {
        let rest = self.rest();
        let next = rest.trim_start_matches([' ', '\t']);
        let comment = if next.starts_with('#') { next.find('\n').unwrap_or(next.len()) } else { 0 };
        &rest[..rest.len() - next.len() + comment]
    }

    /// Items up to `end`, with or without commas between them.
    pub fn list<T>(&mut self, end: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(end) {
            items.push(item(self)?);
            self.accept(',');
        }
        Ok(items)
    }

    /// Skips the next word, string or mark.
    pub fn skip(&mut self, expected: &str) -> Result<()> {
        if "()[]|,=".chars().any(|mark| self.accept(mark)) {
            return Ok(());
        }
        self.escaped_name(expected).map(drop)
    }

    /// A whole number, which `what` describes.
    pub fn count(&mut self, what: &str) -> Result<usize> {
        let word = self.word();
        let count = word.parse().map_err(|_| self.expected(what))?;
        self.offset += word.len();
        Ok(count)
    }

    pub fn number(&mut self) -> Result<Written> {
        let word = self.word();
        let number = Written::read(word).ok_or_else(|| self.expected("a number"))?;
        self.offset += word.len();
        Ok(number)
    }

    /// The raw text up to the next `mark` outside quotes, which is taken too.
    pub fn through(&mut self, mark: char) -> Result<&'a str> {
        let mut quoted = false;
        let end = self.rest().find(|character| {
            quoted = character != '\n' && quoted != (character == '"');
            character == mark && !quoted
        });
        let end = end.ok_or_else(|| self.error(format!("this does not end with \"{mark}\"")))?;
        let text = &self.rest()[..end];
        self.offset += end + 1;
        Ok(text)
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        self.source.locate(self.offset, Error::new("syntax", cause))
    }

    pub fn expected(&mut self, what: &str) -> Error {
        let length = self.word().chars().count().clamp(1, 40);
        let found = match self.rest() {
            "" => "the end of the file".to_owned(),
            rest if rest.starts_with("/*") => "a comment that is not closed".to_owned(),
            rest => format!("{:?}", rest.chars().take(length).collect::<String>()),
        };
        self.error(format!("expected {what}, found {found}"))
    }
}
