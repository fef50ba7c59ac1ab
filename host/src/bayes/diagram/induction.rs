//! Backward induction: the last decision's best policy makes it a chance variable, and then the one before
//! it is the last (Shachter and Peot, 1992).
//!
//! A policy reads only what is requisite, so a long chain of fully observed stages has small tables.

use itertools::Itertools;

use super::model::Diagram;
use super::scored::{Score, Scored};
use crate::bayes::network::Network;
use crate::bayes::planner::{Planner, Question, plan};
use crate::bayes::separation::with_separation;
use crate::watch::to_the_end;
use crate::{Result, bail};

/// The most entries in a policy's table, which has one for each action in each situation.
const MAX_POLICY_ENTRIES: usize = 1 << 22;

/// A decision's best action in each situation.
#[derive(Clone, Debug)]
pub struct Policy {
    /// What a situation is made of, the last changing fastest.
    pub reads: Vec<usize>,
    pub actions: Vec<usize>,
    /// Whether each situation can arise.
    pub is_possible: Vec<bool>,
}

/// A diagram with some readings, whose decisions are given their policies from the last back.
pub struct Induction<'a> {
    diagram: &'a Diagram,
    pub scored: Scored,
    known: &'a [(usize, usize)],
    /// For each variable, the place of the first decision that will know it, unless it is known now.
    seers: Vec<Option<usize>>,
}

impl<'a> Induction<'a> {
    pub fn new(
        diagram: &'a Diagram,
        known: &'a [(usize, usize)],
        seers: Vec<Option<usize>>,
    ) -> Self {
        Self { diagram, scored: Scored::new(diagram), known, seers }
    }

    /// What the decision at this place will know, and is not known yet.
    fn unread(&self, place: usize) -> Vec<usize> {
        self.seers.iter().positions(|seer| seer.is_some_and(|seer| seer <= place)).collect()
    }

    /// Makes the decision at this place follow its best policy. The later ones already do.
    pub fn solve(&mut self, place: usize) -> Result<Policy> {
        let (network, decision) =
            (self.scored.network()?, self.diagram.decisions()[place].variable);
        let is_affected = |score: &Score| network.ancestors([score.variable].into_iter())[decision];
        let scores = self.scored.scores.iter().copied().filter(is_affected).collect_vec();
        let reads = self.requisite(&network, place, &scores)?;
        let (family, count) = ([&reads[..], &[decision]].concat(), network.states(decision));
        if network.combinations(&family) > MAX_POLICY_ENTRIES {
            let (name, unread) = (&network.names()[decision], reads.len());
            bail!(
                "limit",
                "{name} depends on {unread} things that are not known yet, so its policy would have more than {MAX_POLICY_ENTRIES} entries; give more of the readings, or do without them by --now"
            );
        }
        let (values, is_possible) = self.weighted_values(&network, &family, &scores)?;
        // The first of the best.
        let best = |row: &[f64]| row.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0);
        let actions = values.chunks(count).map(best).collect_vec();
        let own = &mut self.scored.variables[decision];
        let certain = |&taken: &usize| (0..count).map(move |action| f64::from(action == taken));
        (own.parents, own.numbers) = (reads.clone(), actions.iter().flat_map(certain).collect());
        let is_possible = is_possible.chunks(count).map(|row| row.contains(&true)).collect();
        Ok(Policy { reads, actions, is_possible })
    }

    /// Those of a decision's unread variables that the rest do not separate from its `scores`.
    fn requisite(&self, network: &Network, place: usize, scores: &[Score]) -> Result<Vec<usize>> {
        let mut parents = network.variables().iter().map(|v| v.parents.clone()).collect_vec();
        let sum = parents.len() as u32;
        parents.push(scores.iter().map(|score| score.variable).collect());
        let (unread, decision) = (self.unread(place), self.diagram.decisions()[place].variable);
        let known = self.known.iter().map(|reading| reading.0).chain([decision]);
        with_separation(parents, |separation| {
            let mut requisite = Vec::new();
            for &variable in &unread {
                let others = unread.iter().copied().filter(|&other| other != variable);
                let given = others.chain(known.clone()).map(|v| v as u32).collect_vec();
                if !separation.separated(variable as u32, sum, &given)? {
                    requisite.push(variable);
                }
            }
            Ok(requisite)
        })
    }

    /// For each combination of the `family`'s states, its probability times the mean of the `scores`; and
    /// whether that probability is above 0.
    fn weighted_values(
        &self,
        network: &Network,
        family: &[usize],
        scores: &[Score],
    ) -> Result<(Vec<f64>, Vec<bool>)> {
        let (planner, entries) = (Planner::new(network, false)?, network.combinations(family));
        let (mut values, mut is_possible) = (vec![0.0; entries], vec![scores.is_empty(); entries]);
        for scores in scores.chunks(MAX_POLICY_ENTRIES / entries) {
            let joints = scores.iter().map(|score| [family, &[score.variable]].concat()).collect();
            let question = Question { known: self.known.to_vec(), joints, ..Question::default() };
            let (plan, mut memory) = (planner.plan::<f64>(&question)?, Vec::new());
            let mut tree = plan.start(&mut memory)?;
            to_the_end(|budget| tree.run(budget))?;
            for (index, score) in scores.iter().enumerate() {
                let mut joint = vec![0.0; entries * Score::STATES];
                plan.add_joint(&tree, index, |_| 0, 1.0, &mut joint)?;
                for (entry, chances) in joint.chunks(Score::STATES).enumerate() {
                    values[entry] += score.mean(chances);
                    is_possible[entry] = chances.iter().any(|&chance| chance > 0.0);
                }
            }
        }
        Ok((values, is_possible))
    }

    /// The expected utility after each action of a decision that has no policy, or with none, just the one.
    pub fn expected_utilities(&self, decision: Option<usize>) -> Result<Vec<f64>> {
        let (network, scores) = (self.scored.network()?, &self.scored.scores);
        let question = Question {
            known: self.known.to_vec(),
            observed: decision.into_iter().collect(),
            query: scores.iter().map(|score| score.variable).collect(),
            ..Question::default()
        };
        let (plan, mut memory) = (plan::<f64>(&network, &question)?, Vec::new());
        let mut tree = plan.start(&mut memory)?;
        let mut after = |action: usize| {
            decision.map(|decision| tree.observe(decision as u32, action as u32)).transpose()?;
            to_the_end(|budget| tree.run(budget))?;
            let (mut sum, mut chances) = (0.0, [0.0; Score::STATES]);
            for score in scores {
                tree.marginal(score.variable as u32, &mut chances)?;
                sum += score.mean(&chances);
            }
            Ok(self.scored.baseline + sum)
        };
        (0..decision.map_or(1, |decision| network.states(decision))).map(&mut after).collect()
    }
}
