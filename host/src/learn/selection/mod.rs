//! A model of raw sensors that is chosen for predicting its targets: which sensors it uses, their
//! cuts and weights, the arcs between them, and derived readings.
//!
//! The targets cause each sensor that is used, and in a time series only they persist. So the
//! belief stays small, and sparse labels are enough.

mod candidates;
mod climb;
mod design;
mod judge;
mod neighbours;
mod sample;

use itertools::Itertools;

use self::candidates::Candidate;
use self::climb::Climb;
use self::design::{Design, soften};
use self::judge::Judge;
use super::bins::{BINS, Sorted, USUAL_BINS, first_points};
use super::data::held;
use super::folds::Folds;
use super::settings::{Progress, memory_bytes};
use super::{Column, Data, Field, Learned, Learner, Log, Reasoner};
use crate::Result;
use crate::bayes::{Network, Variable};

const FOLDS: usize = 5;
/// Only so many of the sensors that tell most alone are tried.
const MOST_CANDIDATES: usize = 60;
/// Designs are judged on a sample of a log whose rows, times its candidates and classes, are more
/// than this. It has at least so many rows, and in a time series is taken in stretches.
const MOST_CELLS: usize = 1_000_000;
const FEWEST_ROWS: usize = 4_000;
const STRETCH: usize = 50;

pub(super) struct Selection<'a> {
    learner: &'a Learner,
    log: &'a Log,
    targets: &'a [usize],
    classes: Vec<u16>,
    candidates: Vec<Candidate>,
    design: Design,
    /// Its sensors, from the most needed to the least.
    needed: Vec<usize>,
}

/// What becomes of a sensor that a design does not use.
#[derive(Clone, Copy, PartialEq)]
enum Unused {
    /// It has the usual number of states, for a search for arcs.
    Cut,
    /// It has one state, so that firmware may still give it, and a far reading is noticed.
    Kept,
    /// It is no variable, unless a derived reading needs it.
    Dropped,
}

impl<'a> Selection<'a> {
    pub fn new(
        learner: &'a Learner,
        log: &'a Log,
        targets: &'a [usize],
        progress: Progress,
    ) -> Self {
        let (labels, all) = (log.labels(targets), (0..targets.len()).collect_vec());
        let (classes, class_count) = (labels.classes(&all), labels.entries(&all));

        let tried = (log.fields.len() - targets.len()).clamp(1, MOST_CANDIDATES);
        let most_rows =
            (MOST_CELLS / ((tried + candidates::SHORTLIST) * class_count)).max(FEWEST_ROWS);
        let rows = match log.is_series() {
            _ if log.rows() <= most_rows => (0..log.rows()).collect(),
            true => sample::balanced_rows(&held(&classes, &log.ticks), most_rows, STRETCH),
            false => sample::balanced_rows(&classes, most_rows, 1),
        };
        let folds = Folds::new(log, &classes, FOLDS, learner.fit.seed);
        let folds = Folds { of_row: rows.iter().map(|&row| folds.of_row[row]).collect(), ..folds };
        let (part, own) = (log.select(&rows), rows.iter().map(|&row| classes[row]).collect_vec());
        let ticks = rows.iter().filter_map(|&row| log.ticks.get(row).copied()).collect_vec();

        let sensors = candidates::logged(&part, targets, &own);
        let mut candidates =
            sensors.iter().take(tried).copied().map(Candidate::Logged).collect_vec();
        let logged = candidates.len();
        if learner.most_derived > 0 {
            candidates.extend(candidates::derived(&part, &sensors, &own));
        }
        let mut judge = Judge::new(own, class_count, &ticks, folds);
        candidates.iter().for_each(|candidate| judge.admit(&candidate.field(&part).0));
        let climb = Climb::new(judge, logged, learner.most_derived, progress);
        let (design, needed) = climb.run(candidates.len(), log.is_series());
        Self { learner, log, targets, classes, candidates, design, needed }
    }

    /// A field with its states, from all the rows.
    fn column(&self, field: Field, bins: usize) -> Column {
        match field {
            Field::States(column) => column,
            Field::Numbers(numbers) if bins == 1 => numbers.cut(Vec::new()),
            Field::Numbers(numbers) => {
                let sorted = Sorted::new(numbers.values.iter().copied());
                numbers.cut(first_points(&sorted.ranked_points(&self.classes), bins))
            }
        }
    }

    /// A design's columns in the log's order, and then its derived ones, each with its candidate
    /// if that is used.
    fn columns(&self, design: &Design, unused: Unused) -> (Data, Vec<Option<usize>>) {
        let mut all = self.log.fields.iter().map(|_| None).collect_vec();
        let mut needed = self.targets.to_vec();
        for (&sensor, role) in &design.0 {
            let (field, formula) = self.candidates[sensor].field(self.log);
            let mut column = self.column(field, BINS[role.choice]);
            match self.candidates[sensor] {
                Candidate::Logged(place) => all[place] = Some((column, Some(sensor))),
                Candidate::Derived(_, operands) => {
                    // Its operands' ranges tell of a far reading.
                    column
                        .cuts
                        .iter_mut()
                        .for_each(|own| (own.formula, own.range) = (formula.clone(), None));
                    all.push(Some((column, Some(sensor))));
                    needed.extend(operands);
                }
            }
        }
        let bins = if unused == Unused::Cut { USUAL_BINS } else { 1 };
        for (place, field) in self.log.fields.iter().enumerate() {
            if all[place].is_none() && (unused != Unused::Dropped || needed.contains(&place)) {
                all[place] = Some((self.column(field.clone(), bins), None));
            }
        }
        let (columns, sensors) = all.into_iter().flatten().unzip();
        (Data { columns, ticks: self.log.ticks.clone() }, sensors)
    }

    /// The rows with the best design's cuts and derived readings.
    pub fn data(&self) -> Data {
        self.columns(&self.design, Unused::Cut).0
    }

    /// Every table is counted from the rows that have its whole family, and so its labels.
    fn fit(&self, design: &Design, unused: Unused) -> Result<Learned> {
        let (learner, (data, sensors)) = (self.learner, self.columns(design, unused));
        let targets = learner.target_columns(&data)?.into_iter().unique().collect_vec();
        let role = |column: usize| sensors[column].map(|sensor| &design.0[&sensor]);
        let column_of = |&sensor: &usize| sensors.iter().position(|&own| own == Some(sensor));
        let mut variables = Vec::new();
        for column in 0..sensors.len() {
            let parents = match (role(column), targets.iter().position(|&own| own == column)) {
                (Some(role), _) => targets
                    .iter()
                    .copied()
                    .chain(role.parents.iter().filter_map(column_of))
                    .collect(),
                (None, Some(place)) if !self.log.is_series() => targets[..place].to_vec(),
                (None, _) => Vec::new(),
            };
            let mut variable = learner.counted(&data, column, &parents)?;
            let weight = role(column).map_or(1.0, |role| role.weight);
            soften(&mut variable.numbers, data.entries(&targets), data.states(column), weight);
            variables.push(variable);
        }

        let weight = |name: &str| {
            let column = data.columns.iter().position(|column| column.name == name);
            (name.to_owned(), column.and_then(role).map_or(0.0, |role| role.weight))
        };
        let names = self.log.fields.iter().map(Field::name);
        let names = names.chain(data.columns.iter().map(|column| column.name.as_str())).unique();
        let is_target = |name: &&str| targets.iter().any(|&own| data.columns[own].name == *name);
        let weights = names.filter(|name| !is_target(name)).map(weight).collect();
        let learned = match self.log.is_series() {
            true => learner.with_lasting_targets(data, variables, &targets)?,
            false => {
                Learned::new(Reasoner::Cases(Network::new("learned", variables)?.into()), data)
            }
        };
        Ok(Learned { weights, ..learned })
    }

    /// The best design that fits in memory. Unused sensors go first, and then the least needed.
    pub fn learned(&self) -> Result<Learned> {
        let fits = |learned: &Learned| self.learner.fits(learned.model.network(), true);
        let whole = self.fit(&self.design, Unused::Kept)?;
        if fits(&whole) {
            return Ok(whole);
        }
        let unused = if self.learner.keeps_interface { Unused::Kept } else { Unused::Dropped };
        let with_first = |count: usize| {
            let spared = self.needed.iter().skip(count);
            self.fit(&spared.fold(self.design.clone(), |design, &own| design.without(own)), unused)
        };
        // Having no sensor is no answer to a lack of memory.
        let counts = (2..=self.needed.len()).collect_vec();
        let count = 1 + counts.partition_point(|&own| with_first(own).is_ok_and(|own| fits(&own)));
        let wanted = (count < self.needed.len()).then(|| memory_bytes(whole.model.network()));
        Ok(Learned { memory_wanted: wanted.transpose()?, ..with_first(count)? })
    }
}

impl Learner {
    /// Two slices of these variables, in which each target depends on its own past. A run starts
    /// from the targets' frequencies, since a device may be switched on at any time.
    fn with_lasting_targets(
        &self,
        data: Data,
        first: Vec<Variable>,
        targets: &[usize],
    ) -> Result<Learned> {
        let (transitions, count) = (self.transitions(&data)?, first.len());
        let later = |(own, variable): (usize, &Variable)| match targets.contains(&own) {
            true => self.counted(&transitions, count + own, &[own]),
            false => {
                let parents = variable.parents.iter().map(|parent| count + parent).collect();
                Ok(Variable { parents, ..variable.clone() })
            }
        };
        let later = first.iter().enumerate().map(later).try_collect()?;
        self.join_slices(data, [first, later])
    }
}
