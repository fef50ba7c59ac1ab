//! The chart parser of Cocke, Younger and Kasami, in wide floats so that no sentence underflows.
//!
//! A cell has a weight for each symbol over one span of words: the sum over derivations, or the
//! largest. Time grows with the rules times the cube of the words.

use super::GrammarView;
use super::model::{Group, HELPER, Rule};
use crate::column::{Column, SliceColumn};
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::Flow;
use crate::work::pace::{Mark, Pace, Pacing};
use crate::{Error, Progress, Real, Result, Word};

/// The work of one rule in wide floats.
const RULE_COST: u32 = 16;
/// The work of looking at one symbol as a left child.
const SYMBOL_COST: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    Inside,
    Best,
}

impl Task {
    /// Takes in one more derivation, and says whether it was a new best.
    fn combine<T: Real>(self, entry: &mut Wide<T>, weight: Wide<T>) -> bool {
        let is_better = self == Self::Best && weight.exceeds(*entry);
        if self == Self::Inside {
            *entry += weight;
        } else if is_better {
            *entry = weight;
        }
        is_better
    }
}

/// A symbol over the words from `start` up to `end`.
type Constituent = [u32; 3];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Words,
    Binary,
    Unary,
}

/// How far the chart has been filled. Each span comes after all that it contains.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    /// The span's last word, and how many come before that.
    last: u32,
    extra: u32,
    phase: Phase,
    /// The splits of the span that are finished, and the left children at the next.
    splits: u32,
    symbols: u32,
    /// Whether this round of unary rules has found a better derivation.
    has_improved: bool,
}

/// As many of a group's rules as the budget allows, as a stage of a step.
#[inline(always)]
fn take_rules<'a, T: Real>(
    grammar: &GrammarView<'a, T>,
    group: Group,
    pace: &mut Pace,
) -> Result<impl Iterator<Item = (Rule, T)> + use<'a, T>> {
    let place = grammar.place(group)?;
    let part = pace.take(place.len(), RULE_COST);
    grammar.part(place.start + part.start..place.start + part.end)
}

/// Holds a sentence, and finds its probability or its best parse, a budget at a time. The answers
/// to one question last until the sentence changes or the other is asked.
#[derive(Debug)]
pub struct Parser<'a, T = f32> {
    grammar: GrammarView<'a, T>,
    words: &'a mut [u32],
    length: usize,
    chart: &'a mut [Wide<T>],
    /// The cell being filled, before any unary rule.
    cell: &'a mut [Wide<T>],
    stack: &'a mut [Constituent],
    cursor: Cursor,
    mark: Mark,
    outcome: Option<(Task, Result<Progress>)>,
}

const fn cells(words: usize) -> usize {
    words.saturating_mul(words.saturating_add(1)) / 2
}

impl<'a, T: Real> Parser<'a, T> {
    /// The memory needed for a grammar's [`symbols`](GrammarView::symbols), and sentences of up
    /// to `capacity` words.
    pub const fn memory_words(symbols: usize, capacity: usize) -> usize {
        words_for::<Wide<T>>(symbols.saturating_mul(cells(capacity) + 1))
            + words_for::<u32>(capacity)
            + words_for::<Constituent>(capacity)
    }

    /// Starts with an empty sentence.
    pub fn new(
        grammar: GrammarView<'a, T>,
        capacity: usize,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let symbols = grammar.symbols() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(symbols, capacity))?;
        Ok(Self {
            grammar,
            words: arena.take(capacity)?,
            length: 0,
            chart: arena.take_as_found(symbols * cells(capacity))?,
            cell: arena.take(symbols)?,
            stack: arena.take(capacity)?,
            cursor: Cursor::default(),
            mark: Mark::default(),
            outcome: None,
        })
    }

    /// Replaces the sentence by these words, given by their numbers.
    pub fn set_sentence(&mut self, words: &[u32]) -> Result<()> {
        require(words.iter().all(|&word| word < self.grammar.words()), Error::OutOfRange)?;
        kernels::copy(self.words.get_mut(..words.len()).or_refuse(Error::Full)?, words);
        (self.length, self.outcome) = (words.len(), None);
        Ok(())
    }

    /// Sums over all parses, for [`log_probability`](Self::log_probability).
    pub fn inside(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Inside, budget)
    }

    /// Finds the likeliest parse, for that and for [`derivation`](Self::derivation).
    pub fn best(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Best, budget)
    }

    fn run(&mut self, task: Task, budget: u32) -> Result<Progress> {
        match self.outcome {
            Some((last, Ok(Progress::Pending))) if last == task => {}
            Some((last, outcome)) if last == task => return outcome,
            _ => (self.cursor, self.mark) = Default::default(),
        }
        let mut pace = Pace::new(self.mark, budget);
        let flow = self.fill_chart(task, &mut pace);
        let outcome = pace.finish(flow, &mut self.mark);
        trace!("grammar: {}", outcome);
        self.outcome = Some((task, outcome));
        outcome
    }

    fn fill_chart(&mut self, task: Task, pace: &mut Pace) -> Flow {
        while (self.cursor.last as usize) < self.length {
            let Cursor { last, extra, .. } = self.cursor;
            let (start, end) = ((last - extra) as usize, last as usize + 1);
            self.fill_cell(task, start, end, pace)?;
            self.close_cell(task, start, end, pace)?;
            let (last, extra) = if extra < last { (last, extra + 1) } else { (last + 1, 0) };
            self.cursor = Cursor { last, extra, ..Cursor::default() };
        }
        Ok(())
    }

    /// Where the cell for a span lies in the chart.
    #[doc(hidden)]
    pub fn place(&self, start: usize, end: usize) -> core::ops::Range<usize> {
        let first = (cells(end.saturating_sub(1)) + start) * self.cell.len();
        first..first + self.cell.len()
    }

    /// The weights over a span.
    #[doc(hidden)]
    pub fn span(&self, start: usize, end: usize) -> Result<&[Wide<T>]> {
        self.chart.at(self.place(start, end))
    }

    /// Applies the rules of a word, or the binary ones.
    fn fill_cell(&mut self, task: Task, start: usize, end: usize, pace: &mut Pace) -> Flow {
        if self.cursor.phase == Phase::Words {
            self.cell.at_mut(pace.take(self.cell.len(), 1))?.fill(Wide::ZERO);
            if end == start + 1 {
                let group = Group::Word(*self.words.at(start)?);
                for (rule, weight) in take_rules(&self.grammar, group, pace)? {
                    task.combine(self.cell.at_mut(rule.parent as usize)?, Wide::new(weight));
                }
            }
            pace.end_step()?;
            self.cursor.phase = Phase::Binary;
        }
        for middle in start + 1 + self.cursor.splits as usize..end {
            let (lefts, rights) = (self.place(start, middle), self.place(middle, end));
            let (lefts, rights) = (self.chart.at(lefts)?, self.chart.at(rights)?);
            while let Some(&left) = lefts.get(self.cursor.symbols as usize) {
                pace.take(1, SYMBOL_COST);
                if !left.is_zero() {
                    let group = Group::Left(self.cursor.symbols);
                    for (rule, weight) in take_rules(&self.grammar, group, pace)? {
                        let right = *rights.at(rule.child as usize)?;
                        if !right.is_zero() {
                            let entry = self.cell.at_mut(rule.parent as usize)?;
                            task.combine(entry, Wide::new(weight) * left * right);
                        }
                    }
                }
                pace.end_step()?;
                self.cursor.symbols += 1;
            }
            (self.cursor.splits, self.cursor.symbols) = (self.cursor.splits + 1, 0);
        }
        Ok(())
    }

    /// Writes the cell to the chart, with the unary rules applied. Sums use the ready-made chains.
    /// For the best, the rules apply until none helps.
    fn close_cell(&mut self, task: Task, start: usize, end: usize, pace: &mut Pace) -> Flow {
        let place = self.place(start, end);
        let closed = self.chart.at_mut(place)?;
        if self.cursor.phase != Phase::Unary {
            let part = pace.take(closed.len(), 1);
            kernels::copy(closed.at_mut(part.clone())?, self.cell.at(part)?);
            pace.end_step()?;
            self.cursor.phase = Phase::Unary;
        }
        let group = if task == Task::Inside { Group::Chains } else { Group::Unary };
        loop {
            for (rule, weight) in take_rules(&self.grammar, group, pace)? {
                let below = if task == Task::Inside { &*self.cell } else { &*closed };
                let weight = Wide::new(weight) * *below.at(rule.child as usize)?;
                self.cursor.has_improved |=
                    task.combine(closed.at_mut(rule.parent as usize)?, weight);
            }
            pace.end_step()?;
            if !core::mem::take(&mut self.cursor.has_improved) {
                return Ok(());
            }
        }
    }

    fn finished(&self) -> Result<(Task, Wide<T>)> {
        let (task, outcome) = self.outcome.or_refuse(Error::NotReady)?;
        require(outcome? == Progress::Done, Error::NotReady)?;
        Ok((task, if self.length == 0 { Wide::ZERO } else { *self.span(0, self.length)?.at(0)? }))
    }

    /// The log probability of the sentence, or of its best parse; −∞ if it has no parse.
    pub fn log_probability(&self) -> Result<T> {
        Ok(self.finished()?.1.ln())
    }

    /// Writes the rules of the best parse, each before those of its children from left to right,
    /// and returns their number. [`Error::NotFound`] if there is no parse. Takes time in
    /// proportion to the rules of the grammar times those of the parse.
    pub fn derivation(&mut self, rules: &mut [u32]) -> Result<usize> {
        let (task, weight) = self.finished()?;
        require(task == Task::Best, Error::NotReady)?;
        require(!weight.is_zero(), Error::NotFound)?;
        let slots = core::mem::take(&mut self.stack);
        let count = self.trace(slots, &mut SliceColumn::new(rules));
        self.stack = slots;
        count
    }

    fn trace(&self, stack: &mut [Constituent], rules: &mut SliceColumn<u32>) -> Result<usize> {
        let (mut next, mut depth) = ([0, 0, self.length as u32], 0usize);
        // No best parse goes round a cycle of unary rules.
        for _ in 0..(2 * self.length).saturating_mul(self.cell.len()) {
            let (rule, children) = self.best_rule(next)?;
            if rule.source != HELPER {
                rules.append(rule.source).map_err(|_| Error::TooLittleMemory)?;
            }
            if let Some(right) = children[1] {
                *stack.at_mut(depth)? = right;
                depth += 1;
            }
            next = match children[0] {
                Some(left) => left,
                None if depth == 0 => return Ok(rules.items().len()),
                None => {
                    depth -= 1;
                    *stack.at(depth)?
                }
            };
        }
        Err(Error::NotConverged.traced())
    }

    /// Finds again what gave a constituent its weight, which saves storing that.
    fn best_rule(
        &self,
        [symbol, start, end]: Constituent,
    ) -> Result<(Rule, [Option<Constituent>; 2])> {
        let (mut best, mut found) = (Wide::ZERO, None);
        let mut offer = |rule: Rule, weight: T, children: [Option<Constituent>; 2]| -> Result<()> {
            let mut weight = Wide::new(weight);
            for [child, start, end] in children.into_iter().flatten() {
                weight *= *self.span(start as usize, end as usize)?.at(child as usize)?;
            }
            if Task::Best.combine(&mut best, weight) {
                found = Some((rule, children));
            }
            Ok(())
        };
        let own = |group| {
            self.grammar
                .group(group)
                .map(|rules| rules.filter(move |(rule, _)| rule.parent == symbol))
        };
        for (rule, weight) in
            own(Group::Word(*self.words.at(start as usize)?))?.filter(|_| end == start + 1)
        {
            offer(rule, weight, [None, None])?;
        }
        for left in 0..self.grammar.symbols() {
            for (rule, weight) in own(Group::Left(left))? {
                for middle in start + 1..end {
                    offer(
                        rule,
                        weight,
                        [Some([left, start, middle]), Some([rule.child, middle, end])],
                    )?;
                }
            }
        }
        for (rule, weight) in own(Group::Unary)? {
            offer(rule, weight, [Some([rule.child, start, end]), None])?;
        }
        found.or_refuse(Error::NotFound)
    }
}
