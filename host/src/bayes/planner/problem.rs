//! The tables that one question needs multiplied.

use smallvec::SmallVec;
use surmise::bayes::internal::plan::role;

use super::domains::{Domain, possible_states};
use super::factors::Planner;
use super::question::Question;
use crate::Result;

/// The slices that a sensor adds to a table may bring it to this many entries.
const MAX_GROWN_ENTRIES: f64 = 128.0;
/// The product's entries stay above 2 to the minus this, which any form of number can use.
const MAX_DEPTH: i32 = 60;
/// A hub's factors are not all compared with each other.
const MAX_CANDIDATES: usize = 16;

/// The variables of a table, the last changing fastest.
pub(super) type Scope = SmallVec<[u32; 8]>;

pub(super) enum Source {
    /// The product of these factors, worked out in advance.
    Factors(SmallVec<[usize; 2]>),
    /// The indicator of a slot's reading.
    Reading(u32),
    /// All ones. It changes nothing, but brings a joint's variables together.
    Ones,
}

/// A table that no step writes.
pub(super) struct Leaf {
    pub source: Source,
    pub scope: Scope,
    /// Whether a backward message has to come here, or near.
    pub is_wanted: bool,
}

/// A posterior to compute.
pub(super) struct Target {
    pub scope: Scope,
    /// A leaf that has all of `scope`.
    pub leaf: usize,
    pub asked: Asked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asked {
    Marginal(usize),
    Joint(usize),
}

pub(super) struct Problem<'a> {
    pub planner: &'a Planner<'a>,
    pub question: &'a Question,
    pub domains: Vec<Domain>,
    /// How many possible states each variable has.
    pub sizes: Vec<f64>,
    pub roles: Vec<u16>,
    pub is_queried: Vec<bool>,
    pub is_relevant: Vec<bool>,
    pub cutset: Vec<usize>,
    /// Variables with a joint table that is given only as the plan runs. It is the first leaf.
    pub given: Option<&'a [usize]>,
    /// Every variable is in none of these, or in at least two.
    pub leaves: Vec<Leaf>,
    pub targets: Vec<Target>,
}

impl<'a> Problem<'a> {
    pub fn new(planner: &'a Planner, question: &'a Question) -> Result<Self> {
        Self::with(planner, question, None, |_| false)
    }

    /// A variable that `keeps_states` has even those that cannot occur.
    pub fn with(
        planner: &'a Planner,
        question: &'a Question,
        given: Option<&'a [usize]>,
        keeps_states: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (mut roles, mut is_queried) =
            (vec![role::HIDDEN; planner.states.len()], vec![false; planner.states.len()]);
        question.optional.iter().for_each(|&variable| roles[variable] = role::OPTIONAL);
        question.observed.iter().for_each(|&variable| roles[variable] = role::REQUIRED);
        question.query.iter().for_each(|&variable| is_queried[variable] = true);
        let is_relevant = relevant_variables(planner, question, given.unwrap_or_default());
        let mut domains = possible_states(planner, &is_relevant, &question.known)?;
        for variable in (0..is_relevant.len()).filter(|&variable| keeps_states(variable)) {
            domains[variable] = (0..planner.states[variable] as u16).collect();
        }
        let sizes = domains.iter().map(|domain| domain.len() as f64).collect();
        let (cutset, leaves, targets) = Default::default();
        let mut problem = Self {
            planner,
            question,
            domains,
            sizes,
            roles,
            is_queried,
            is_relevant,
            cutset,
            given,
            leaves,
            targets,
        };
        problem.list_tables();
        Ok(problem)
    }

    /// The network's own variables, which come before the links of chains.
    pub fn variables(&self) -> usize {
        self.planner.network.variables().len()
    }

    pub fn size(&self, scope: &[u32]) -> f64 {
        scope.iter().map(|&variable| self.sizes[variable as usize]).product()
    }

    /// The combinations of conditioned states.
    pub fn combinations(&self) -> f64 {
        self.cutset.iter().map(|&variable| self.sizes[variable]).product()
    }

    pub fn condition_on(&mut self, variable: usize) {
        self.cutset.push(variable);
        self.list_tables();
    }

    /// The slot whose state selects a slice of each factor that has this variable, if one does.
    pub fn slicer(&self, variable: usize) -> Option<usize> {
        if self.roles[variable] == role::REQUIRED {
            return (self.sizes[variable] > 1.0).then_some(variable);
        }
        self.cutset.iter().position(|&cut| cut == variable).map(|index| self.variables() + index)
    }

    pub fn is_uncertain(&self, variable: usize) -> bool {
        self.sizes[variable] > 1.0 && self.roles[variable] != role::REQUIRED
    }

    /// The variables of some factors that select a slice, each once.
    pub fn sliced(&self, factors: &[usize]) -> Scope {
        let mut sliced = Scope::new();
        for &variable in factors.iter().flat_map(|&index| &self.planner.factors[index].scope) {
            if self.slicer(variable as usize).is_some() && !sliced.contains(&variable) {
                sliced.push(variable);
            }
        }
        sliced
    }

    /// Whether the plan can trace the most probable explanation.
    pub fn explains(&self) -> bool {
        let has_indicator = |v: usize| self.question.explains || self.roles[v] != role::HIDDEN;
        !self.planner.has_chains() && (0..self.variables()).all(has_indicator)
    }

    fn add_leaf(&mut self, source: Source, scope: Scope) -> usize {
        self.leaves.push(Leaf { source, scope, is_wanted: false });
        self.leaves.len() - 1
    }

    fn add_target(&mut self, scope: Scope, leaf: usize, asked: Asked) {
        self.leaves[leaf].is_wanted = true;
        self.targets.push(Target { scope, leaf, asked });
    }

    fn list_tables(&mut self) {
        self.leaves.clear();
        self.targets.clear();
        let (mut own_leaf, mut uses) = (vec![0; self.sizes.len()], vec![0; self.sizes.len()]);
        if let Some(given) = self.given {
            let scope: Scope =
                given.iter().filter(|&&v| self.is_uncertain(v)).map(|&v| v as u32).collect();
            scope.iter().for_each(|&variable| uses[variable as usize] += 1);
            self.add_leaf(Source::Ones, scope);
        }
        for (factors, scope) in absorb(self) {
            scope.iter().for_each(|&variable| uses[variable as usize] += 1);
            for factor in factors.iter().map(|&index| &self.planner.factors[index]) {
                own_leaf[factor.scope[factor.scope.len() - 1] as usize] = self.leaves.len();
            }
            self.add_leaf(Source::Factors(factors), scope);
        }
        for variable in 0..self.variables() {
            if !self.is_relevant[variable] {
                continue;
            }
            let alone: Scope =
                self.is_uncertain(variable).then_some(variable as u32).into_iter().collect();
            let is_unshared = uses[variable] < 2 || self.question.explains;
            let mut leaf = own_leaf[variable];
            if self.roles[variable] == role::OPTIONAL || (!alone.is_empty() && is_unshared) {
                leaf = self.add_leaf(Source::Reading(variable as u32), alone.clone());
            }
            if self.is_queried[variable] && !alone.is_empty() {
                self.add_target(alone, leaf, Asked::Marginal(variable));
            }
        }
        // A conditioned variable meets only its reading and its current state.
        for (index, variable) in self.cutset.clone().into_iter().enumerate() {
            let slot = (self.variables() + index) as u32;
            self.add_leaf(Source::Reading(slot), Scope::from_elem(variable as u32, 1));
        }
        for (index, joint) in self.question.joints.iter().enumerate() {
            let scope: Scope =
                joint.iter().filter(|&&v| self.is_uncertain(v)).map(|&v| v as u32).collect();
            if !scope.is_empty() {
                let covers =
                    |&leaf: &usize| scope.iter().all(|v| self.leaves[leaf].scope.contains(v));
                let family = joint.iter().map(|&variable| own_leaf[variable]).find(covers);
                let leaf = family.unwrap_or_else(|| self.add_leaf(Source::Ones, scope.clone()));
                self.add_target(scope, leaf, Asked::Joint(index));
            }
        }
        while self.leaves.len() < 2 {
            self.add_leaf(Source::Ones, Scope::new());
        }
    }
}

/// The ancestors of whatever is read or asked. Any other variable's table sums out to 1.
fn relevant_variables(planner: &Planner, question: &Question, given: &[usize]) -> Vec<bool> {
    let network = planner.network;
    if question.explains || !network.is_normalized() {
        return vec![true; network.variables().len()];
    }
    let Question { observed, optional, query, joints, known, .. } = question;
    let asked =
        [observed, optional, query].into_iter().chain(joints).flatten().chain(given).copied();
    network.ancestors(asked.chain(known.iter().map(|reading| reading.0)))
}

/// The relevant factors in groups, each with the variables that are not sliced out of it.
///
/// A factor is multiplied, in advance, into another that has all its variables: a prior into a
/// child's table, or a sensor's table into that of what it senses. Each saves two steps a run.
fn absorb(problem: &Problem) -> impl Iterator<Item = (SmallVec<[usize; 2]>, Scope)> + use<> {
    let factors = &problem.planner.factors;
    let is_free =
        |&v: &u32| problem.is_uncertain(v as usize) && problem.slicer(v as usize).is_none();
    let alone = |index: usize| {
        let scope = || factors[index].scope.iter().copied().filter(is_free).collect();
        problem.is_relevant[factors[index].owner].then(|| (SmallVec::from_elem(index, 1), scope()))
    };
    let mut groups: Vec<Option<(SmallVec<[usize; 2]>, Scope)>> =
        (0..factors.len()).map(alone).collect();
    for index in (0..groups.len()).rev() {
        let Some((members, scope)) = groups[index].take() else { continue };
        let entries_with = |other: &u32| {
            let (others, wider) = groups[*other as usize].as_ref()?;
            scope.iter().all(|variable| wider.contains(variable)).then_some(())?;
            let both: SmallVec<[usize; 8]> = others.iter().chain(&members).copied().collect();
            let (before, after) =
                (problem.size(&problem.sliced(others)), problem.size(&problem.sliced(&both)));
            let entries = after * problem.size(wider);
            let depth: i32 = both.iter().map(|&factor| factors[factor].depth).sum();
            (depth <= MAX_DEPTH && (after == before || entries <= MAX_GROWN_ENTRIES))
                .then_some((entries as usize, *other))
        };
        // A link of a chain has no reading to pair with, so it must stay in two tables.
        let has_link = scope.iter().any(|&variable| variable as usize >= problem.variables());
        let may_join = !has_link && !problem.question.keeps_tables;
        let first = scope.first().filter(|_| may_join);
        let candidates = first.map_or(&[][..], |&v| &problem.planner.factors_of[v as usize]);
        let host = candidates.iter().take(MAX_CANDIDATES).filter_map(entries_with).min();
        match host.and_then(|(_, host)| groups[host as usize].as_mut()) {
            Some((others, _)) => others.extend(members),
            None => groups[index] = Some((members, scope)),
        }
    }
    groups.into_iter().flatten()
}
