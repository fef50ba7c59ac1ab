//! Words, quoted strings and punctuation, with comments between them.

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

    fn ends_word(self, rest: &[u8]) -> bool {
        match rest[0] {
            b'{' | b'}' | b'(' | b')' | b'[' | b']' | b'|' | b',' | b';' | b'"' => true,
            b'/' => self == Self::Bif && matches!(rest.get(1), Some(b'/' | b'*')),
            b'%' | b'=' => self == Self::Hugin,
            b'#' => self == Self::Uai,
            byte => byte.is_ascii_whitespace(),
        }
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
        let rest = self.rest().as_bytes();
        let end = (0..rest.len()).find(|&i| self.dialect.ends_word(&rest[i..]));
        &self.rest()[..end.unwrap_or(rest.len())]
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

    pub fn number(&mut self) -> Result<f64> {
        let word = self.word();
        let number = word.parse().map_err(|_| self.expected("a number"))?;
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
