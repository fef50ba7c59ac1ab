//! The one tokeniser: words, quoted strings and marks, with comments between them.

use super::source::Source;
use crate::{Error, Result};

/// What starts a comment in a format, and what a word cannot hold. Names may hold nearly any
/// character, so a word is whatever lies between spaces and marks.
pub struct Syntax {
    pub line_comment: &'static str,
    /// Whether `/* … */` is a comment.
    pub has_block_comments: bool,
    /// The characters that stand alone, from [`marks`].
    pub marks: u128,
    /// Marks of two characters, each of which a word can hold by itself.
    pub pairs: &'static [[u8; 2]],
}

/// A set of ASCII characters, as bits.
pub const fn marks(characters: &str) -> u128 {
    let (mut set, mut rest) = (0, characters.as_bytes());
    while let [first, later @ ..] = rest {
        (set, rest) = (set | 1 << *first, later);
    }
    set
}

impl Syntax {
    /// Whether a word stops before `rest`, whose first character is `first`.
    #[inline]
    pub fn ends_word(&self, first: char, rest: &str) -> bool {
        (first.is_ascii() && self.marks >> first as u32 & 1 != 0)
            || first.is_whitespace()
            || self.pairs.iter().any(|pair| rest.as_bytes().starts_with(pair))
    }
}

/// A place in a file's text.
#[derive(Clone)]
pub struct Tokens<'a> {
    pub source: &'a Source,
    pub syntax: &'static Syntax,
    text: &'a str,
    offset: usize,
    /// Where the last token that was taken starts and ends.
    last: std::ops::Range<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source, syntax: &'static Syntax) -> Self {
        Self { source, syntax, text: source.text(), offset: 0, last: 0..0 }
    }

    /// The text that has not been read.
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Takes so many bytes as a token.
    pub fn take(&mut self, length: usize) -> &'a str {
        self.last = self.offset..self.offset + length;
        self.offset += length;
        &self.text[self.last.clone()]
    }

    /// Where the last token starts.
    pub fn last_start(&self) -> usize {
        self.last.start
    }

    /// The spaces and comments between the last token and the next.
    pub fn gap(&mut self) -> &'a str {
        let start = self.start();
        &self.text[self.last.end..start]
    }

    /// Skips spaces and comments, and returns where the next token starts.
    pub fn start(&mut self) -> usize {
        loop {
            self.offset = self.text.len() - self.rest().trim_start().len();
            let rest = self.rest();
            self.offset += if rest.starts_with(self.syntax.line_comment) {
                rest.find('\n').unwrap_or(rest.len())
            } else if self.syntax.has_block_comments
                && let Some(end) = rest.strip_prefix("/*").and_then(|inside| inside.find("*/"))
            {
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
        self.sees(mark).then(|| self.take(1)).is_some()
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if self.accept(mark) { Ok(()) } else { Err(self.expected(&format!("\"{mark}\""))) }
    }

    /// The next word, which is left. It is empty before a mark.
    pub fn word(&mut self) -> &'a str {
        self.start();
        let rest = self.rest();
        let end = rest.char_indices().find(|&(i, first)| self.syntax.ends_word(first, &rest[i..]));
        &rest[..end.map_or(rest.len(), |end| end.0)]
    }

    /// Takes the next word or mark.
    pub fn token(&mut self) -> Option<&'a str> {
        let length = self.word().len().max(1);
        (length <= self.rest().len()).then(|| self.take(length))
    }

    /// Takes the next word if `read` can make something of it, and otherwise expects `what`.
    pub fn parse<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let word = self.word();
        let value = read(word).ok_or_else(|| self.expected(what))?;
        self.take(word.len());
        Ok(value)
    }

    /// Takes this word, in any letter case, if it is next.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.word().eq_ignore_ascii_case(keyword).then(|| self.take(keyword.len())).is_some()
    }

    /// After an opening mark, takes the text up to a `closing` one on the same line, and that too.
    pub fn enclosed(&mut self, closing: char) -> Result<&'a str> {
        let rest = self.rest();
        let end = rest.find([closing, '\n']).filter(|&end| rest[end..].starts_with(closing));
        let end = end.ok_or_else(|| match closing {
            '"' => self.error("this quotation mark is not closed"),
            _ => self.error(format!("a closing {closing} is missing")),
        })?;
        Ok(&self.take(end + 1)[..end])
    }

    /// A word or a quoted string.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        if self.accept('"') {
            return self.enclosed('"');
        }
        self.parse(what, |word| Some(word).filter(|word| !word.is_empty()))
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
                    self.take(index + 1);
                    return Ok(text);
                }
                '\\' => text.extend(characters.next().map(|(_, protected)| protected)),
                _ => text.push(character),
            }
        }
        Err(self.error("this quotation mark is not closed"))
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
        self.parse(what, |word| word.parse().ok())
    }

    /// The raw text up to the next `mark` outside quotes, which is taken too.
    pub fn through(&mut self, mark: char) -> Result<&'a str> {
        let mut quoted = false;
        let end = self.rest().find(|character| {
            quoted = character != '\n' && quoted != (character == '"');
            character == mark && !quoted
        });
        let end = end.ok_or_else(|| self.error(format!("this does not end with \"{mark}\"")))?;
        Ok(&self.take(end + 1)[..end])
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
