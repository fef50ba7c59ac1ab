//! Stochastic context-free grammars with their names.

mod binarise;
mod notation;
mod sentences;

pub(crate) use notation::read;
pub use sentences::{Parse, Sentences};
use serde_json::{Value, json};
use surmise::Word;
use surmise::internal::image::Kind;
use surmise::sequence::grammar::internal::{HANDLE_WORDS, VERSION};
use surmise::sequence::grammar::{GrammarView, Parser};

use crate::input::NameList;
use crate::{CompileOptions, Compiled, Constant, Contents, ModelKind, Result, bail};

/// The sentences that an image's memory is for, unless `--max-ram` says otherwise.
const DEFAULT_WORDS: usize = 16;
/// The longest sentence.
const MOST_WORDS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Nonterminal(usize),
    Word(usize),
}

#[derive(Clone, Debug)]
pub struct Production {
    pub left: usize,
    pub right: Vec<Symbol>,
    pub probability: f64,
}

/// The rules as written. Nonterminal 0 is the start.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    pub nonterminals: NameList,
    pub words: NameList,
    pub rules: Vec<Production>,
}

impl Grammar {
    /// A rule in NLTK's notation, without its probability.
    pub fn rule_text(&self, rule: &Production) -> String {
        let show = |symbol: &Symbol| match *symbol {
            Symbol::Nonterminal(index) => format!(" {}", self.nonterminals[index]),
            Symbol::Word(index) if self.words[index].contains('\'') => {
                format!(" \"{}\"", self.words[index])
            }
            Symbol::Word(index) => format!(" '{}'", self.words[index]),
        };
        let right: String = rule.right.iter().map(show).collect();
        format!("{} ->{right}", self.nonterminals[rule.left])
    }

    /// A leftmost derivation as `[Label child child …]`.
    fn tree_text(&self, derivation: &[u32]) -> String {
        let (mut text, mut rules) =
            (String::new(), derivation.iter().map(|&rule| &self.rules[rule as usize]));
        let mut open = vec![[Symbol::Nonterminal(0)].iter()];
        while let Some(rest) = open.last_mut() {
            match rest.next() {
                Some(&Symbol::Word(word)) => text += &format!(" {}", self.words[word]),
                Some(&Symbol::Nonterminal(label)) => {
                    text += &format!(" [{}", self.nonterminals[label]);
                    open.extend(rules.next().map(|rule| rule.right.iter()));
                }
                None => {
                    open.pop();
                    text.push(']');
                }
            }
        }
        text[1..text.len() - 1].to_owned()
    }
}

impl ModelKind for Grammar {
    fn noun(&self) -> &'static str {
        "a grammar"
    }

    fn facts(&self) -> Value {
        json!({
            "kind": "grammar",
            "start": self.nonterminals[0],
            "nonterminals": self.nonterminals.len(),
            "words": self.words.len(),
            "rules": self.rules.len(),
        })
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        options.allow_only(self.noun(), &[])?;
        let (structure, numbers) = self.parts::<f32>()?;
        let symbols = GrammarView::from_parts(&structure, &numbers)?.symbols() as usize;
        let memory_words = |words| HANDLE_WORDS + Parser::<f32>::memory_words(symbols, words);
        let bytes = |words| memory_words(words) * size_of::<Word>();
        let fitting = |most| (1..=MOST_WORDS).take_while(|&words| bytes(words) <= most).count();
        let most_words = options.max_ram.map_or(DEFAULT_WORDS, fitting).max(1);
        let rules: Vec<_> = self.rules.iter().map(|rule| self.rule_text(rule)).collect();
        let plain = |rule: &String| rule.replace(" ->", "").replace(['\'', '"'], "");
        let contents = Contents {
            kind: Kind::Grammar,
            version: VERSION,
            structure: &structure,
            numbers: &numbers,
            extras: Vec::new(),
            names: vec![&self.nonterminals, &self.words, &rules],
            constants: vec![
                Constant::list("word", &self.words),
                Constant::list("rule", &rules.iter().map(plain).collect::<Vec<_>>()),
                Constant::number("chart_symbols", symbols),
                Constant::number("most_words", most_words),
            ],
            memory_words: memory_words(most_words),
            work: (most_words as u64 + 2).pow(3) * 3 * (numbers.len() + symbols) as u64,
        };
        Ok(Compiled::new(contents, options)?.with_fact("most_words", most_words))
    }

    fn write(&self, extension: &str) -> Result<String> {
        if extension != "pcfg" {
            bail!("unsupported", "a grammar is saved as .pcfg, not .{extension}");
        }
        // NLTK reads no exponents, and Rust writes none here.
        let line = |rule: &Production| format!("{} [{}]\n", self.rule_text(rule), rule.probability);
        let start = (self.rules[0].left != 0).then(|| format!("%start {}\n", self.nonterminals[0]));
        Ok(start.into_iter().chain(self.rules.iter().map(line)).collect())
    }
}
