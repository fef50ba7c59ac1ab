//! What every reader with names collects, and how that becomes a checked network.

use super::properties::Properties;
use crate::bayes::{Gate, Network, Variable};
use crate::input::{MAX_ENTRIES, NameList, Source, normalize_row, unknown_name};
use crate::{Error, Result};

/// How many unsupported nodes an error lists.
const MOST_NAMED: usize = 50;
/// Entries that files may leave to a default. Else a tiny file could fill the memory.
const MOST_UNWRITTEN: usize = MAX_ENTRIES / 16;

/// The part of a table that some numbers fill.
pub enum Scope {
    /// Every row, with the child's state changing slowest.
    ChildSlowest,
    /// Every row, one after another.
    ChildFastest,
    /// The rows that no other entry gives.
    Default,
    /// Like `Default`, with all states equally likely; there are no numbers.
    Uniform,
    /// The row for these states of the parents.
    Row(Vec<String>),
    /// Every row, as the child's one possible state; there are no numbers.
    Certain(Vec<String>),
    /// GeNIe's noisy-MAX, with each parent's states in the order of their rows.
    NoisyMax { strengths: Vec<usize> },
}

pub struct Entry {
    pub offset: usize,
    pub scope: Scope,
    pub numbers: Vec<f64>,
}

/// A variable's parents and table, as the file names them.
pub struct Block {
    pub offset: usize,
    pub child: String,
    pub parents: Vec<String>,
    pub entries: Vec<Entry>,
}

/// Declarations and blocks, which a file may give in any order.
pub struct Draft<'a> {
    source: &'a Source,
    pub name: String,
    pub blocks: Vec<Block>,
    /// Whether rows are rescaled however far from 1 they sum.
    pub rows_are_weights: bool,
    names: NameList,
    states: Vec<NameList>,
    declarations: Vec<(usize, Properties)>,
    unsupported: Vec<(usize, String)>,
}

fn fault(cause: String) -> Error {
    Error::new("model", cause)
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            name: String::new(),
            blocks: Vec::new(),
            rows_are_weights: source.options().normalize,
            names: NameList::default(),
            states: Vec::new(),
            declarations: Vec::new(),
            unsupported: Vec::new(),
        }
    }

    pub fn declare(
        &mut self,
        offset: usize,
        name: &str,
        listed: &[String],
        properties: Properties,
    ) -> Result<()> {
        let refuse = |cause| Err(self.source.locate(offset, fault(format!("{name} {cause}"))));
        let mut states = NameList::default();
        for (index, state) in listed.iter().enumerate() {
            if states.insert(state) != index {
                return refuse(format!("has the state {state:?} twice"));
            }
        }
        if states.is_empty() {
            return refuse("has no states".into());
        }
        if self.names.insert(name) != self.states.len() {
            return refuse("is defined twice".into());
        }
        self.states.push(states);
        self.declarations.push((offset, properties));
        Ok(())
    }

    /// Notes a node that cannot be read. Reading goes on, so that one error names them all.
    pub fn unsupported(&mut self, offset: usize, name: &str, kind: &str) {
        self.unsupported.push((offset, format!("{name} ({kind})")));
    }

    pub fn has_unsupported(&self) -> bool {
        !self.unsupported.is_empty()
    }

    fn refuse_unsupported(&self) -> Result<()> {
        let Some(&(offset, _)) = self.unsupported.first() else { return Ok(()) };
        let mut nodes: Vec<_> =
            self.unsupported.iter().take(MOST_NAMED).map(|node| node.1.clone()).collect();
        if self.unsupported.len() > MOST_NAMED {
            nodes.push(format!("and {} more", self.unsupported.len() - MOST_NAMED));
        }
        let cause = format!(
            "only discrete chance nodes with tables are supported, and these are not: {}",
            nodes.join(", ")
        );
        Err(self.source.locate(offset, Error::new("unsupported", cause)))
    }

    /// Puts the variables back in the order that their properties record; any others go last.
    fn restore_order(&mut self) {
        if self.declarations.iter().all(|declaration| declaration.1.index().is_none()) {
            return;
        }
        let names = self.names.iter().cloned();
        let mut all: Vec<_> =
            names.zip(self.states.drain(..).zip(self.declarations.drain(..))).collect();
        all.sort_by_key(|(_, (_, (_, properties)))| properties.index().unwrap_or(usize::MAX));
        self.names = all.iter().map(|variable| &variable.0).collect();
        (self.states, self.declarations) = all.into_iter().map(|variable| variable.1).unzip();
    }

    pub fn finish(mut self) -> Result<Network> {
        self.refuse_unsupported()?;
        self.restore_order();
        let blank = |(name, states): (&String, &NameList)| {
            Variable::new(name, states.to_vec(), Vec::new(), Vec::new())
        };
        let mut variables: Vec<_> = self.names.iter().zip(&self.states).map(blank).collect();
        let mut unwritten_left = MOST_UNWRITTEN;
        for block in &self.blocks {
            self.place(block, &mut variables, &mut unwritten_left)
                .map_err(|error| self.source.locate(block.offset, error))?;
        }
        let locate = |index: usize, error| self.source.locate(self.declarations[index].0, error);
        for (index, variable) in variables.iter_mut().enumerate() {
            if variable.numbers.is_empty() {
                return Err(locate(
                    index,
                    fault(format!("{} has no probabilities", variable.name)),
                ));
            }
            self.declarations[index].1.apply(variable).map_err(|error| locate(index, error))?;
        }
        let mut declarations = self.declarations.iter().enumerate();
        let tick =
            declarations.find_map(|(index, own)| Some(own.1.tick()?.map_err(|e| locate(index, e))));
        Ok(Network::located(&self.name, variables, locate)?.with_tick(tick.transpose()?))
    }

    fn place(
        &self,
        block: &Block,
        variables: &mut [Variable],
        unwritten_left: &mut usize,
    ) -> Result<()> {
        let child = self.names.find("variable", &block.child)?;
        let variable = &mut variables[child];
        if !variable.numbers.is_empty() {
            return Err(fault(format!("{} has a second table", block.child)));
        }
        let parents = block.parents.iter().map(|name| self.names.find("variable", name));
        variable.parents = parents.collect::<Result<_>>()?;
        let family = Family {
            draft: self,
            block,
            parents: variable.parents.iter().map(|&parent| &self.states[parent]).collect(),
            states: &self.states[child],
        };
        if let [Entry { scope: Scope::NoisyMax { strengths }, numbers, .. }] = &block.entries[..] {
            // GeNIe's first state is the most severe, so the lowest index wins.
            variable.gate = Gate::NoisyMin;
            variable.numbers = family.noisy_rows(strengths, numbers)?;
            return Ok(());
        }
        let written: usize = block.entries.iter().map(|entry| entry.numbers.len()).sum();
        let unwritten = family.rows().saturating_mul(family.states.len()).saturating_sub(written);
        *unwritten_left = unwritten_left.checked_sub(unwritten).ok_or_else(|| {
            let cause = format!(
                "the table of {} is too large: at most {MOST_UNWRITTEN} entries may be left unwritten",
                block.child
            );
            Error::new("limit", cause)
        })?;
        variable.numbers = family.table()?;
        Ok(())
    }
}

/// A block whose names have been found.
struct Family<'a> {
    draft: &'a Draft<'a>,
    block: &'a Block,
    parents: Vec<&'a NameList>,
    states: &'a NameList,
}

impl Family<'_> {
    fn rows(&self) -> usize {
        self.parents.iter().fold(1, |rows, parent| rows.saturating_mul(parent.len()))
    }

    /// A row of the table, for messages.
    fn describe(&self, mut row: usize) -> String {
        let mut states = vec![""; self.parents.len()];
        for (state, parent) in states.iter_mut().zip(&self.parents).rev() {
            (*state, row) = (&parent[row % parent.len()], row / parent.len());
        }
        if states.is_empty() {
            return self.block.child.clone();
        }
        format!("{} given ({})", self.block.child, states.join(", "))
    }

    fn require_count(&self, what: &str, found: usize, needed: usize) -> Result<()> {
        if found == needed {
            return Ok(());
        }
        let hint = if found > needed && what == "probabilities" {
            "; decimals take a point, not a comma"
        } else {
            ""
        };
        Err(fault(format!(
            "{} needs {needed} {what} here, and has {found}{hint}",
            self.block.child
        )))
    }

    fn row_index(&self, labels: &[String]) -> Result<usize> {
        self.require_count("states of parents", labels.len(), self.parents.len())?;
        let mut parents = labels.iter().zip(&self.parents).zip(&self.block.parents);
        parents.try_fold(0, |row, ((label, states), name)| {
            Ok(row * states.len() + find_state(name, states, label)?)
        })
    }

    fn table(&self) -> Result<Vec<f64>> {
        let (rows, width, child) = (self.rows(), self.states.len(), &self.block.child);
        let (mut table, mut given, mut default) =
            (vec![0.0; rows * width], vec![false; rows], None);
        let force = self.draft.rows_are_weights;
        let mut put = |row: usize, cell: &dyn Fn(usize) -> f64| {
            if std::mem::replace(&mut given[row], true) {
                return Err(fault(format!("the row for {} is given twice", self.describe(row))));
            }
            let cells = &mut table[row * width..][..width];
            cells.iter_mut().enumerate().for_each(|(state, p)| *p = cell(state));
            normalize_row(cells, force, || self.describe(row))
        };
        let mut read = |Entry { scope, numbers, .. }: &Entry| {
            let needs = |count| self.require_count("probabilities", numbers.len(), count);
            match scope {
                Scope::ChildSlowest => {
                    needs(rows * width)?;
                    (0..rows).try_for_each(|row| put(row, &|state| numbers[state * rows + row]))
                }
                Scope::ChildFastest => {
                    needs(rows * width)?;
                    (0..rows).try_for_each(|row| put(row, &|state| numbers[row * width + state]))
                }
                Scope::Row(labels) => {
                    needs(width)?;
                    put(self.row_index(labels)?, &|state| numbers[state])
                }
                Scope::Certain(names) => {
                    self.require_count("resulting states", names.len(), rows)?;
                    names.iter().enumerate().try_for_each(|(row, name)| {
                        let certain = find_state(child, self.states, name)?;
                        put(row, &|state| f64::from(state == certain))
                    })
                }
                _ if default.is_some() => Err(fault(format!("{child} has a second default"))),
                Scope::Default => {
                    needs(width)?;
                    normalize_row(default.insert(numbers.clone()), force, || {
                        format!("the default of {child}")
                    })
                }
                Scope::Uniform => {
                    normalize_row(default.insert(vec![1.0; width]), true, String::new)
                }
                Scope::NoisyMax { .. } => Err(fault(format!("{child} has a second table"))),
            }
        };
        for entry in &self.block.entries {
            read(entry).map_err(|error| self.draft.source.locate(entry.offset, error))?;
        }
        for row in (0..rows).filter(|&row| !given[row]) {
            let missing = || fault(format!("there is no row for {}", self.describe(row)));
            table[row * width..][..width].copy_from_slice(default.as_ref().ok_or_else(missing)?);
        }
        Ok(table)
    }

    /// The rows of a noisy gate, moved from the order of `strengths` to that of the states.
    fn noisy_rows(&self, strengths: &[usize], numbers: &[f64]) -> Result<Vec<f64>> {
        let (width, child) = (self.states.len(), &self.block.child);
        let causes: usize = self.parents.iter().map(|parent| parent.len()).sum();
        self.require_count("strengths", strengths.len(), causes)?;
        self.require_count("probabilities", numbers.len(), (causes + 1) * width)?;
        let (mut rows, mut first, force) = (numbers.to_vec(), 0, self.draft.rows_are_weights);
        for (states, name) in self.parents.iter().zip(&self.block.parents) {
            let mut seen = vec![false; states.len()];
            for (row, &state) in strengths.iter().enumerate().skip(first).take(states.len()) {
                if seen.get_mut(state).is_none_or(|seen| std::mem::replace(seen, true)) {
                    return Err(fault(format!(
                        "the strengths of {child} must number each state of {name} once"
                    )));
                }
                let cells = &mut rows[(first + state) * width..][..width];
                cells.copy_from_slice(&numbers[row * width..][..width]);
                normalize_row(cells, force, || {
                    format!("{child} caused by {name} = {}", states[state])
                })?;
            }
            first += states.len();
        }
        normalize_row(&mut rows[first * width..], force, || format!("the leak of {child}"))?;
        Ok(rows)
    }
}

fn find_state(variable: &str, states: &NameList, label: &str) -> Result<usize> {
    states.get(label).ok_or_else(|| unknown_name(&format!("state of {variable}:"), label, states))
}
