//! What every reader with names collects, and how that becomes a checked network.

use itertools::Itertools;

use super::listed::{Listed, cut_into_variables};
use super::order::parents_matter;
use super::properties::Properties;
use super::written::{Written, fill_row};
use crate::bayes::{Gate, Network, Variable, states_in_row};
use crate::input::{MAX_ENTRIES, NameList, Source, normalize_row};
use crate::{Error, Result, bail, error};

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
    Row(Listed),
    /// Every row, as the child's one possible state; there are no numbers.
    Certain(Vec<String>),
    /// GeNIe's noisy-MAX, with the row of each state of each parent.
    NoisyMax { strengths: Vec<usize> },
}

pub struct Entry {
    pub offset: usize,
    pub scope: Scope,
    pub numbers: Vec<Written>,
}

/// A variable's parents and table, as the file names them.
pub struct Block {
    pub offset: usize,
    /// If there is none, the first of `parents` is the child.
    pub child: Option<String>,
    /// Each is a name, or several with spaces between them.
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
    /// Whether the format has nothing else to part a list of parents with.
    pub spaces_part_names: bool,
    /// Whether a table's first parent changes fastest, and not its last; or why that is in doubt.
    pub are_parents_reversed: Result<bool>,
    /// Whether `strengths` give the state of each row, and not the row of each state.
    pub are_strengths_inverted: bool,
    names: NameList,
    states: Vec<NameList>,
    declarations: Vec<(usize, Properties)>,
    unsupported: Vec<(usize, String)>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            name: String::new(),
            blocks: Vec::new(),
            rows_are_weights: source.options().normalize,
            spaces_part_names: false,
            are_parents_reversed: Ok(false),
            are_strengths_inverted: false,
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
        let refuse = |cause| Err(self.source.locate(offset, error!("model", "{name} {cause}")));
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
        let mut nodes = self.unsupported.iter().take(MOST_NAMED).map(|node| &node.1).join(", ");
        if self.unsupported.len() > MOST_NAMED {
            nodes += &format!(", and {} more", self.unsupported.len() - MOST_NAMED);
        }
        let cause = format!(
            "only discrete chance nodes with tables are supported, and these are not: {nodes}"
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
                let error = error!("model", "{} has no probabilities", variable.name);
                return Err(locate(index, error));
            }
            self.declarations[index].1.apply(variable).map_err(|error| locate(index, error))?;
        }
        let mut declarations = self.declarations.iter().enumerate();
        let tick =
            declarations.find_map(|(index, own)| Some(own.1.tick()?.map_err(|e| locate(index, e))));
        Ok(Network::located(&self.name, variables, locate)?.with_tick(tick.transpose()?))
    }

    /// The variables that a block's `parents` name.
    fn find_all(&self, phrases: &[String]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for phrase in phrases {
            match self.names.get(phrase).filter(|_| !self.spaces_part_names) {
                Some(variable) => found.push(variable),
                None => found.extend(cut_into_variables(phrase, &self.names)?),
            }
        }
        Ok(found)
    }

    fn place(
        &self,
        block: &Block,
        variables: &mut [Variable],
        unwritten_left: &mut usize,
    ) -> Result<()> {
        let child = block.child.iter().map(|name| self.names.find("variable", name));
        let mut members: Vec<_> = child.try_collect()?;
        members.extend(self.find_all(&block.parents)?);
        let Some((&mut child, parents)) = members.split_first_mut() else {
            bail!("model", "this table names no variable");
        };
        let (variable, name) = (&mut variables[child], &self.names[child]);
        if !variable.numbers.is_empty() {
            bail!("model", "{name} has a second table");
        }
        let is_gate = matches!(block.entries[..], [Entry { scope: Scope::NoisyMax { .. }, .. }]);
        if !is_gate
            && parents_matter(parents.iter().map(|&parent| self.states[parent].len()))
            && self.are_parents_reversed.clone()?
        {
            parents.reverse();
        }
        variable.parents = parents.to_vec();
        let family = Family {
            draft: self,
            entries: &block.entries,
            child: name,
            parent_names: parents.iter().map(|&parent| self.names[parent].as_str()).collect(),
            parents: parents.iter().map(|&parent| &self.states[parent]).collect(),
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
            let limit = format!("at most {MOST_UNWRITTEN} entries may be left unwritten");
            error!("limit", "the table of {name} is too large: {limit}")
        })?;
        variable.numbers = family.table()?;
        Ok(())
    }
}

/// A block whose names have been found.
struct Family<'a> {
    draft: &'a Draft<'a>,
    entries: &'a [Entry],
    child: &'a str,
    parent_names: Vec<&'a str>,
    parents: Vec<&'a NameList>,
    states: &'a NameList,
}

impl Family<'_> {
    fn rows(&self) -> usize {
        self.parents.iter().fold(1, |rows, parent| rows.saturating_mul(parent.len()))
    }

    /// A row of the table, for messages.
    fn describe(&self, row: usize) -> String {
        let states = states_in_row(&self.parents.iter().map(|own| &own[..]).collect_vec(), row);
        if states.is_empty() {
            return self.child.to_owned();
        }
        format!("{} given ({})", self.child, states.join(", "))
    }

    fn require_count(&self, what: &str, found: usize, needed: usize) -> Result<()> {
        if found == needed {
            return Ok(());
        }
        let has_commas = found > needed && what == "probabilities";
        let hint = if has_commas { "; decimals take a point, not a comma" } else { "" };
        Err(error!("model", "{} needs {needed} {what} here, and has {found}{hint}", self.child))
    }

    fn row_index(&self, labels: &Listed) -> Result<usize> {
        let labels = labels.names(self.parents.len());
        self.require_count("states of parents", labels.len(), self.parents.len())?;
        let mut parents = labels.iter().zip(&self.parents).zip(&self.parent_names);
        parents.try_fold(0, |row, ((label, states), name)| {
            Ok(row * states.len() + find_state(name, states, label)?)
        })
    }

    fn table(&self) -> Result<Vec<f64>> {
        let (rows, width, child) = (self.rows(), self.states.len(), self.child);
        let (mut table, mut given, mut default) =
            (vec![0.0; rows * width], vec![false; rows], None);
        let force = self.draft.rows_are_weights;
        let mut put = |row: usize, cell: &dyn Fn(usize) -> Written| {
            if std::mem::replace(&mut given[row], true) {
                bail!("model", "the row for {} is given twice", self.describe(row));
            }
            let cells = &mut table[row * width..][..width];
            fill_row(cells, (0..width).map(cell), force, || self.describe(row))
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
                        put(row, &|state| Written::exactly(f64::from(state == certain)))
                    })
                }
                _ if default.is_some() => Err(error!("model", "{child} has a second default")),
                Scope::Default => {
                    needs(width)?;
                    let row = default.insert(vec![0.0; width]);
                    fill_row(row, numbers.iter().copied(), force, || {
                        format!("the default of {child}")
                    })
                }
                Scope::Uniform if !self.draft.source.options().normalize => Err(error!(
                    "model",
                    "the potential of {child} has no data; write it, or give --normalize to make \
                     its states equally likely"
                )),
                Scope::Uniform => {
                    normalize_row(default.insert(vec![1.0; width]), true, String::new)
                }
                Scope::NoisyMax { .. } => Err(error!("model", "{child} has a second table")),
            }
        };
        for entry in self.entries {
            read(entry).map_err(|error| self.draft.source.locate(entry.offset, error))?;
        }
        for row in (0..rows).filter(|&row| !given[row]) {
            let missing = || error!("model", "there is no row for {}", self.describe(row));
            table[row * width..][..width].copy_from_slice(default.as_ref().ok_or_else(missing)?);
        }
        Ok(table)
    }

    /// The rows of a noisy gate, in the order of the parents' states.
    fn noisy_rows(&self, strengths: &[usize], numbers: &[Written]) -> Result<Vec<f64>> {
        let (width, child) = (self.states.len(), self.child);
        let causes: usize = self.parents.iter().map(|parent| parent.len()).sum();
        self.require_count("strengths", strengths.len(), causes)?;
        self.require_count("probabilities", numbers.len(), (causes + 1) * width)?;
        let (mut rows, mut first) = (vec![0.0; numbers.len()], 0);
        let mut fill = |row: usize, from: usize, name: &dyn Fn() -> String| {
            let written = numbers[from * width..].iter().copied();
            fill_row(&mut rows[row * width..][..width], written, self.draft.rows_are_weights, name)
        };
        for (states, name) in self.parents.iter().zip(&self.parent_names) {
            let mut seen = vec![false; states.len()];
            for (state, &row) in strengths[first..][..states.len()].iter().enumerate() {
                if seen.get_mut(row).is_none_or(|seen| std::mem::replace(seen, true)) {
                    let cause =
                        format!("the strengths of {child} must number each state of {name} once");
                    return Err(Error::new("model", cause));
                }
                let (state, row) =
                    if self.draft.are_strengths_inverted { (row, state) } else { (state, row) };
                let describe = || format!("{child} caused by {name} = {}", states[state]);
                fill(first + state, first + row, &describe)?;
            }
            first += states.len();
        }
        fill(first, first, &|| format!("the leak of {child}"))?;
        Ok(rows)
    }
}

fn find_state(variable: &str, states: &NameList, label: &str) -> Result<usize> {
    states.get(label).map_or_else(|| states.find(&format!("state of {variable}:"), label), Ok)
}
