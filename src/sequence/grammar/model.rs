//! A checked view of a grammar.
//!
//! Structure: the numbers of symbols, words and rules; where each [`Group`] of rules ends; the
//! rules. Numbers: their weights. Symbol 0 is the start.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Real, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// The source of a rule that the compiler added.
pub const HELPER: u32 = u32::MAX;

/// A rule of at most two children. Its group gives its word, or its left child.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rule {
    /// The left-hand side.
    pub parent: u32,
    /// The right or only child; 0 in a word's rule.
    pub child: u32,
    /// The rule as written that this one starts, or [`HELPER`].
    pub source: u32,
}

/// Rules that are looked up together, in the order in which they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// Those that give this word.
    Word(u32),
    /// The binary ones with this left child.
    Left(u32),
    /// Those with one nonterminal.
    Unary,
    /// For each pair of symbols, the total weight of all chains of unary rules between them.
    Chains,
}

impl Group {
    /// The group's place among those of a grammar.
    pub fn index(self, symbols: u32, words: u32) -> usize {
        match self {
            Self::Word(word) => word as usize,
            Self::Left(symbol) => words as usize + symbol as usize,
            Self::Unary => words as usize + symbols as usize,
            Self::Chains => words as usize + symbols as usize + 1,
        }
    }
}

/// A grammar whose indices and weights have been checked.
#[derive(Clone, Copy, Debug)]
pub struct GrammarView<'a, T = f32> {
    symbols: u32,
    words: u32,
    ends: &'a [u32],
    rules: &'a [Rule],
    weights: &'a [T],
}

impl<'a> GrammarView<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Grammar, VERSION)?;
        Self::from_parts(structure, numbers)
    }
}

impl<'a, T: Real> GrammarView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], weights: &'a [T]) -> Result<Self> {
        let mut reader = Reader::new(structure);
        let [symbols, words, rules] = reader.array()?;
        let ends = reader.take(symbols.saturating_add(words).saturating_add(2) as usize)?;
        let view = Self { symbols, words, ends, rules: reader.records(rules as usize)?, weights };
        let is_sound = symbols > 0
            && ends.iter().is_sorted()
            && ends.last() == Some(&rules)
            && weights.len() == rules as usize
            && view.rules.iter().all(|rule| rule.parent < symbols && rule.child < symbols)
            && weights.iter().all(|&weight| weight.is_finite() && weight >= T::ZERO);
        require(is_sound, Error::DamagedImage)?;
        require(view.group(Group::Unary)?.all(|rule| rule.1 <= T::ONE), Error::DamagedImage)
            .map(|()| view)
    }

    /// The symbols in a chart: the nonterminals, and those that splitting long rules added.
    pub fn symbols(&self) -> u32 {
        self.symbols
    }

    /// The number of words.
    pub fn words(&self) -> u32 {
        self.words
    }

    /// A group's rules, with their weights.
    #[doc(hidden)]
    #[inline]
    pub fn group(
        &self,
        group: Group,
    ) -> Result<impl ExactSizeIterator<Item = (Rule, T)> + use<'a, T>> {
        self.part(self.place(group)?)
    }

    /// Where a group's rules are among all of them.
    #[inline]
    pub(super) fn place(&self, group: Group) -> Result<Range<usize>> {
        let index = group.index(self.symbols, self.words);
        let first = self.ends.get(index.wrapping_sub(1)).map_or(0, |&end| end as usize);
        Ok(first..*self.ends.at(index)? as usize)
    }

    /// Some of the rules, with their weights.
    #[inline]
    pub(super) fn part(
        &self,
        place: Range<usize>,
    ) -> Result<impl ExactSizeIterator<Item = (Rule, T)> + use<'a, T>> {
        let (rules, weights) = (self.rules.at(place.clone())?, self.weights.at(place)?);
        Ok(rules.iter().copied().zip(weights.iter().copied()))
    }
}
