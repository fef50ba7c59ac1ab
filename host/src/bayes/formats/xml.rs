//! What the two XML formats share. Tags and attributes match in any letter case.

use roxmltree::{Document, Node, ParsingOptions};

use super::written::Written;
use crate::input::Source;
use crate::{Error, Result, error};

/// The parser recurses, and real files nest about six deep.
const DEEPEST: usize = 100;

/// An element, which knows its place in the file.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    source: &'a Source,
    node: Node<'a, 'a>,
    skipped: usize,
}

/// Parses the file, and lends its root element to `read`.
pub fn with_root<R>(source: &Source, read: impl FnOnce(Element) -> Result<R>) -> Result<R> {
    // The text is decoded already, and JavaBayes wrote a declaration that is not well formed.
    let text = source.text().trim_start();
    let declared = text.strip_prefix("<?").and_then(|rest| rest.split_once("?>"));
    let text = declared.map_or(text, |parts| parts.1);
    let skipped = source.text().len() - text.len();
    if let Some(offset) = too_deep(text) {
        let cause = format!("elements are nested more than {DEEPEST} deep");
        return Err(source.locate(skipped + offset, Error::new("limit", cause)));
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| {
        let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
        let line = match error {
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                source.line_at(source.text().len())
            }
            _ => source.line_at(skipped) + error.pos().row as usize - 1,
        };
        error!("syntax", "this is not well-formed XML: {cause}").at_line(line)
    })?;
    read(Element { source, node: document.root_element(), skipped })
}

/// Where the nesting first passes the limit, if it does.
fn too_deep(text: &str) -> Option<usize> {
    let (mut rest, mut depth) = (text, 0usize);
    while depth <= DEEPEST {
        rest = rest.split_once('<')?.1;
        let sections = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>"), ("!", "")];
        if let Some((_, end)) = sections.into_iter().find(|(start, _)| rest.starts_with(start)) {
            rest = rest.split_once(end)?.1;
            continue;
        }
        let mut quote = None;
        let end = rest.find(|character| {
            match quote {
                None if "\"'".contains(character) => quote = Some(character),
                Some(open) if open == character => quote = None,
                _ => {}
            }
            character == '>' && quote.is_none()
        })?;
        if rest.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !rest[..end].ends_with('/') {
            depth += 1;
        }
        rest = &rest[end..];
    }
    Some(text.len() - rest.len())
}

impl<'a> Element<'a> {
    pub fn offset(self) -> usize {
        self.skipped + self.node.range().start
    }

    pub fn error(self, cause: impl Into<String>) -> Error {
        self.source.locate(self.offset(), Error::new("syntax", cause))
    }

    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn is(self, tag: &str) -> bool {
        self.tag().eq_ignore_ascii_case(tag)
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let found = self.node.attributes().find(|own| own.name().eq_ignore_ascii_case(name));
        found.map(|attribute| attribute.value().trim())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(tag))
    }

    /// The child with this tag, of which there may not be two.
    pub fn optional(self, tag: &'a str) -> Result<Option<Self>> {
        let mut found = self.all(tag);
        match (found.next(), found.next()) {
            (_, Some(second)) => {
                Err(second.error(format!("<{}> has a second <{tag}>", self.tag())))
            }
            (first, None) => Ok(first),
        }
    }

    pub fn only(self, tag: &'a str) -> Result<Self> {
        self.optional(tag)?.ok_or_else(|| self.error(format!("<{}> has no <{tag}>", self.tag())))
    }

    /// The text inside, without comments or the spaces round it.
    pub fn text(self) -> String {
        let parts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        parts.collect::<String>().trim().to_owned()
    }

    pub fn words(self) -> Vec<String> {
        self.text().split_whitespace().map(str::to_owned).collect()
    }

    pub fn numbers(self) -> Result<Vec<Written>> {
        self.parsed(Written::read)
    }

    pub fn indices(self) -> Result<Vec<usize>> {
        self.parsed(|word| word.parse().ok())
    }

    fn parsed<N>(self, read: fn(&str) -> Option<N>) -> Result<Vec<N>> {
        let parse = |word: &str| {
            read(word.trim_end_matches(',')).ok_or_else(|| {
                let advice = "; decimals take a point, and spaces separate numbers";
                let hint = if word.contains(',') { advice } else { "" };
                let word: String = word.chars().take(40).collect();
                self.error(format!("expected a number in <{}>, found {word:?}{hint}", self.tag()))
            })
        };
        // Beside decimal points, a comma can only part two numbers.
        let text = self.text();
        let text = if text.contains('.') { text.replace(',', " ") } else { text };
        text.split_whitespace().map(parse).collect()
    }
}
