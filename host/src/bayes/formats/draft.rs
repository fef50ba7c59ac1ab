//! What every reader with names collects, and how that becomes a checked network or diagram.

use std::mem::take;

use itertools::Itertools;

use super::family::{Entry, Family, Scope};
use super::listed::cut_into_variables;
use super::order::parents_matter;
use super::properties::Properties;
use super::sums;
use crate::bayes::diagram::{Decision, Diagram, Node};
use crate::bayes::{Gate, Network, Variable};
use crate::input::{MAX_ENTRIES, NameList, Source};
use crate::kind::AnyModel;
use crate::{Error, Result, bail, error};

/// How many unsupported nodes an error lists.
const MOST_NAMED: usize = 50;
/// Entries that files may leave to a default. Else a tiny file could fill the memory.
const MOST_UNWRITTEN: usize = MAX_ENTRIES / 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Chance,
    Decision,
    Utility,
}

struct Declaration {
    offset: usize,
    role: Role,
    states: NameList,
    properties: Properties,
}

/// A node's parents and table, as the file names them.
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
    declarations: Vec<Declaration>,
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
            declarations: Vec::new(),
            unsupported: Vec::new(),
        }
    }

    /// A utility needs no states.
    pub fn declare(
        &mut self,
        offset: usize,
        role: Role,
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
        if states.is_empty() && role != Role::Utility {
            return refuse("has no states".into());
        }
        if self.names.insert(name) != self.declarations.len() {
            return refuse("is defined twice".into());
        }
        self.declarations.push(Declaration { offset, role, states, properties });
        Ok(())
    }

    /// The role of a node that has been declared.
    pub fn role(&self, name: &str) -> Option<Role> {
        self.names.place_of(name).map(|node| self.declarations[node].role)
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
            "only discrete chance nodes, decisions and utilities, given by tables, are supported, and these are not: {nodes}"
        );
        Err(self.source.locate(offset, Error::new("unsupported", cause)))
    }

    /// The numbers that these declared nodes will have in the finished model.
    pub fn final_places(&mut self, names: &[String]) -> Vec<usize> {
        self.restore_order();
        names.iter().filter_map(|name| self.names.get(name)).collect()
    }

    /// Puts the variables back in the order that their properties record. Any others follow, and
    /// the utilities go last.
    fn restore_order(&mut self) {
        let place = |own: &Declaration| {
            (own.role == Role::Utility, own.properties.index().unwrap_or(usize::MAX))
        };
        if self.declarations.is_sorted_by_key(place) {
            return;
        }
        let mut all: Vec<_> = self.names.iter().cloned().zip(self.declarations.drain(..)).collect();
        all.sort_by_key(|(_, own)| place(own));
        self.names = all.iter().map(|node| &node.0).collect();
        self.declarations = all.into_iter().map(|node| node.1).collect();
    }

    /// A diagram if there are decisions or utilities, and otherwise a network.
    pub fn finish(mut self) -> Result<AnyModel> {
        self.refuse_unsupported()?;
        self.restore_order();
        let blank = |(name, own): (&String, &Declaration)| {
            Variable::new(name, own.states.to_vec(), Vec::new(), Vec::new())
        };
        let mut nodes: Vec<_> = self.names.iter().zip(&self.declarations).map(blank).collect();
        let mut unwritten_left = MOST_UNWRITTEN;
        // Each block is freed as its table is made, so a large file's numbers are not held twice.
        for block in take(&mut self.blocks) {
            self.place(&block, &mut nodes, &mut unwritten_left)
                .map_err(|error| self.source.locate(block.offset, error))?;
        }
        let locate = |node: usize, error| self.source.locate(self.declarations[node].offset, error);
        let (mut decisions, mut findings) = (Vec::new(), Vec::new());
        for (index, (node, own)) in nodes.iter_mut().zip(&self.declarations).enumerate() {
            if own.role == Role::Decision {
                decisions.push(Decision { variable: index, sees: take(&mut node.parents) });
                node.numbers = vec![1.0 / node.states.len() as f64; node.states.len()];
            } else if node.numbers.is_empty() {
                let lacked = if own.role == Role::Chance { "probabilities" } else { "utilities" };
                return Err(locate(index, error!("model", "{} has no {lacked}", node.name)));
            }
            own.properties.apply(node).map_err(|error| locate(index, error))?;
            if let Some(state) = own.properties.finding(node).filter(|_| own.role != Role::Utility)
            {
                findings.push((index, state.map_err(|error| locate(index, error))?));
            }
        }
        let tick = (self.declarations.iter().enumerate())
            .find_map(|(index, own)| Some(own.properties.tick()?.map_err(|e| locate(index, e))));
        let first_utility = self.declarations.partition_point(|own| own.role != Role::Utility);
        let (origins, utilities): (Vec<_>, Vec<_>) =
            sums::fold(&nodes, first_utility, locate)?.into_iter().unzip();
        let is_network = decisions.is_empty() && first_utility == nodes.len();
        nodes.truncate(first_utility);
        let network = Network::located(&self.name, nodes, locate)?.with_tick(tick.transpose()?);
        let network = network.with_saved_findings(findings);
        if is_network {
            return Ok(Box::new(network));
        }
        Ok(Box::new(Diagram::located(network, decisions, utilities, |node, error| match node {
            Node::Variable(variable) => locate(variable, error),
            Node::Utility(utility) => locate(origins[utility], error),
        })?))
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
        nodes: &mut [Variable],
        unwritten_left: &mut usize,
    ) -> Result<()> {
        let child = block.child.iter().map(|name| self.names.find("variable", name));
        let mut members: Vec<_> = child.try_collect()?;
        members.extend(self.find_all(&block.parents)?);
        let Some((&mut child, parents)) = members.split_first_mut() else {
            bail!("model", "this table names no variable");
        };
        let (node, name, own) = (&mut nodes[child], &self.names[child], &self.declarations[child]);
        if !node.numbers.is_empty() || !node.parents.is_empty() {
            bail!("model", "{name} has a second table");
        }
        let only_scope = block.entries.iter().exactly_one().ok().map(|entry| &entry.scope);
        let is_sum = matches!(only_scope, Some(Scope::WeightedSum));
        self.check_arcs(parents, name, is_sum)?;
        let is_table = own.role != Role::Decision
            && !is_sum
            && !matches!(only_scope, Some(Scope::NoisyMax { .. }));
        let states = |&parent: &usize| &self.declarations[parent].states;
        if is_table
            && parents_matter(parents.iter().map(|parent| states(parent).len()))
            && self.are_parents_reversed.clone()?
        {
            parents.reverse();
        }
        node.parents = parents.to_vec();
        let written = block.entries.iter().flat_map(|entry| &entry.numbers);
        match own.role {
            Role::Chance => {}
            // Any table here is a saved policy.
            Role::Decision => return Ok(()),
            Role::Utility
                if only_scope.is_some_and(Scope::is_whole) || block.entries.is_empty() =>
            {
                node.numbers = written.map(|number| number.value).collect();
                return Ok(());
            }
            Role::Utility => bail!("model", "{name} needs one table of all its utilities"),
        }
        let family = Family {
            source: self.source,
            rows_are_weights: self.rows_are_weights,
            are_strengths_inverted: self.are_strengths_inverted,
            entries: &block.entries,
            child: name,
            parent_names: parents.iter().map(|&parent| self.names[parent].as_str()).collect(),
            parents: parents.iter().map(states).collect(),
            states: &own.states,
        };
        if let [Entry { scope: Scope::NoisyMax { strengths }, numbers, .. }] = &block.entries[..] {
            // GeNIe's first state is the most severe, so the lowest index wins.
            node.gate = Gate::NoisyMin;
            node.numbers = family.noisy_rows(strengths, numbers)?;
            return Ok(());
        }
        let unwritten =
            family.rows().saturating_mul(own.states.len()).saturating_sub(written.count());
        *unwritten_left = unwritten_left.checked_sub(unwritten).ok_or_else(|| {
            let limit = format!("at most {MOST_UNWRITTEN} entries may be left unwritten");
            error!("limit", "the table of {name} is too large: {limit}")
        })?;
        node.numbers = family.table()?;
        Ok(())
    }

    /// Utilities are parents of sums alone, and sums have no other parents.
    fn check_arcs(&self, parents: &[usize], child: &str, is_sum: bool) -> Result<()> {
        let is_wrong =
            |&&parent: &&usize| (self.declarations[parent].role == Role::Utility) != is_sum;
        match parents.iter().find(is_wrong).map(|&parent| &self.names[parent]) {
            None => Ok(()),
            Some(parent) if is_sum => bail!(
                "unsupported",
                "{child} may only add up utilities, and its parent {parent} is not one"
            ),
            Some(parent) => bail!(
                "unsupported",
                "the utility {parent} has the child {child}; utilities are only added up, and can have no children"
            ),
        }
    }
}
