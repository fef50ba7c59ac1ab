//! From the rules as written to those of the chart.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use surmise::Real;
use surmise::sequence::grammar::internal::{Group, HELPER, Rule};

use super::{Grammar, Symbol};
use crate::input::narrow_probability;
use crate::{Result, bail};

/// The most steps spent on summing chains of unary rules.
const MOST_CHAIN_WORK: usize = 50_000_000;

#[derive(Default)]
struct Binariser {
    symbols: u32,
    rules: Vec<(Group, Rule, f64)>,
    /// The symbols added, by the one rule that each has: its group and its child.
    helpers: FxHashMap<(usize, u32, bool), u32>,
}

impl Binariser {
    /// A symbol that surely gives this word, or this pair. Rules that start alike share them.
    fn helper(&mut self, group: Group, child: u32) -> u32 {
        let key = (group.index(0, 0), child, matches!(group, Group::Word(_)));
        *self.helpers.entry(key).or_insert_with(|| {
            self.rules.push((group, Rule { parent: self.symbols, child, source: HELPER }, 1.0));
            self.symbols += 1;
            self.symbols - 1
        })
    }

    fn symbol(&mut self, symbol: Symbol) -> u32 {
        match symbol {
            Symbol::Nonterminal(index) => index as u32,
            Symbol::Word(word) => self.helper(Group::Word(word as u32), 0),
        }
    }

    fn group_and_child(&mut self, right: &[Symbol]) -> (Group, u32) {
        match *right {
            [Symbol::Word(word)] => (Group::Word(word as u32), 0),
            [first, ref middle @ .., last] => {
                let mut left = self.symbol(first);
                for &next in middle {
                    let next = self.symbol(next);
                    left = self.helper(Group::Left(left), next);
                }
                (Group::Left(left), self.symbol(last))
            }
            _ => (Group::Unary, self.symbol(right[0])),
        }
    }
}

impl Grammar {
    /// U + U² + …, for the matrix U of unary rules, by Kleene's elimination.
    fn chains(&self) -> Result<Vec<BTreeMap<usize, f64>>> {
        let count = self.nonterminals.len();
        let (mut rows, mut above) = (vec![BTreeMap::new(); count], vec![BTreeSet::new(); count]);
        for rule in self.rules.iter().filter(|rule| rule.probability > 0.0) {
            if let [Symbol::Nonterminal(child)] = rule.right[..] {
                rows[rule.left].insert(child, rule.probability);
                above[child].insert(rule.left);
            }
        }
        let mut work = 0;
        for middle in 0..count {
            let (below, name) = (rows[middle].clone(), &self.nonterminals[middle]);
            let escape = 1.0 - below.get(&middle).unwrap_or(&0.0);
            work += above[middle].len() * below.len();
            if escape < 1e-12 {
                bail!("model", "{name} is in a cycle of unary rules that never ends");
            } else if work > MOST_CHAIN_WORK {
                bail!("limit", "the unary rules form too many chains");
            }
            for parent in above[middle].clone() {
                let to_middle = rows[parent][&middle] / escape;
                for (&child, weight) in &below {
                    *rows[parent].entry(child).or_default() += to_middle * weight;
                    above[child].insert(parent);
                }
            }
        }
        Ok(rows)
    }

    /// The structure and numbers for [`surmise::sequence::grammar::GrammarView::from_parts`].
    pub fn parts<T: Real>(&self) -> Result<(Vec<u32>, Vec<T>)> {
        let mut chart = Binariser { symbols: self.nonterminals.len() as u32, ..Default::default() };
        for (source, rule) in (0..).zip(&self.rules) {
            let (group, child) = chart.group_and_child(&rule.right);
            let binary = Rule { parent: rule.left as u32, child, source };
            chart.rules.push((group, binary, rule.probability));
        }
        for (parent, row) in (0..).zip(self.chains()?) {
            let chain = |(child, weight): (usize, f64)| {
                (Group::Chains, Rule { parent, child: child as u32, source: HELPER }, weight)
            };
            chart.rules.extend(row.into_iter().map(chain));
        }
        chart.rules.sort_by_key(|rule| rule.0);

        let (symbols, words) = (chart.symbols, self.words.len() as u32);
        let end = |group| {
            chart.rules.partition_point(|rule| rule.0.index(symbols, words) <= group) as u32
        };
        let mut structure = vec![symbols, words, chart.rules.len() as u32];
        structure.extend((0..=Group::Chains.index(symbols, words)).map(end));
        for (_, rule, _) in &chart.rules {
            structure.extend([rule.parent, rule.child, rule.source]);
        }
        let narrow = |(_, rule, weight): &(Group, Rule, f64)| {
            let name = || format!("the rules of {}", self.nonterminals[rule.parent as usize]);
            narrow_probability(*weight, name)
        };
        Ok((structure, chart.rules.iter().map(narrow).collect::<Result<_>>()?))
    }
}
