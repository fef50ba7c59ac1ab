//! How well a design predicts held-out rows.
//!
//! With its sensors read, a design's belief in each class is the prior times one table entry for
//! each sensor, so thousands of designs can be tried with no plan for any. Each row takes its cuts
//! and tables from the other folds.

use std::cell::Cell;

use itertools::{Itertools, izip};

use super::design::{Design, soften};
use crate::bayes::readings::Cuts;
use crate::learn::bins::{BINS, Sorted, first_points};
use crate::learn::data::{follows_closely, held};
use crate::learn::fit::normalise;
use crate::learn::folds::Folds;
use crate::learn::{Field, MISSING, Prior};
use crate::math::Limit;
use crate::watch::checkpoint;

/// The tables that are tried hold nothing impossible, whatever prior the user has chosen.
const PRIOR: Prior = Prior::Bdeu(1.0);
/// The work of softening a table's entry, and of a row's belief besides its entries.
const ENTRY_WORK: usize = 20;
const ROW_WORK: usize = 10;

/// A candidate's rows, cut as finely as the rows outside one fold would cut it.
struct Cutting {
    cells: Vec<u16>,
    /// For each choice of bins, the state of each of those cells.
    states: Vec<Vec<u16>>,
}

impl Cutting {
    /// One for each fold, given the classes of the rows outside it.
    fn all(field: &Field, training: &[Vec<u16>]) -> Vec<Self> {
        let numbers = match field {
            Field::Numbers(numbers) => numbers,
            Field::States(column) => {
                let states = vec![(0..column.states.len() as u16).collect()];
                let same = |_| Self { cells: column.cells.clone(), states: states.clone() };
                return training.iter().map(same).collect();
            }
        };
        let sorted = Sorted::new(numbers.values.iter().copied());
        let cutting = |classes: &Vec<u16>| {
            let ranked = sorted.ranked_points(classes);
            let finest = Cuts { points: first_points(&ranked, usize::MAX), ..Cuts::default() };
            let states = |bins: usize| {
                let kept = first_points(&ranked, bins);
                let above = |point: &f32| kept.partition_point(|own| own <= point) as u16;
                [0].into_iter().chain(finest.points.iter().map(above)).collect()
            };
            Self { cells: numbers.cells(&finest), states: BINS.map(states).into() }
        };
        training.iter().map(cutting).collect()
    }

    fn count(&self, choice: usize) -> usize {
        self.states[choice].last().map_or(1, |&last| usize::from(last) + 1)
    }
}

/// One sensor's tables, before they are softened.
pub struct Factor {
    /// For each fold: the sensor's states, and its table, by class, then parents, then state.
    tables: Vec<(usize, Vec<f64>)>,
    /// Each row's place in a class's part of its own fold's table; past the end if it has none.
    entries: Vec<u32>,
}

/// The class as a Markov chain in which a state either lasts or gives way to any other.
struct Chain {
    frequencies: Vec<f64>,
    /// For each class, the chance of lasting, and that of leaving over the others' frequency.
    stays: Vec<f64>,
    leaves: Vec<f64>,
}

impl Chain {
    fn new(classes: &[u16], count: usize, ticks: &[u64]) -> Self {
        let (classes, mut counts) = (held(classes, ticks), vec![1.0 / count as f64; count]);
        let mut moves = vec![[0.25; 2]; count];
        for (row, &class) in classes.iter().enumerate().filter(|own| *own.1 != MISSING) {
            counts[usize::from(class)] += 1.0;
            if ticks.get(row + 1).is_some_and(|&ticks| ticks > 0) {
                moves[usize::from(class)][usize::from(classes[row + 1] != class)] += 1.0;
            }
        }
        normalise(&mut counts);
        let stays = moves.iter().map(|[stay, leave]| stay / (stay + leave)).collect_vec();
        let leave = |(stay, own): (&f64, &f64)| (1.0 - stay) / (1.0 - own).at_least(f64::EPSILON);
        Self { leaves: stays.iter().zip(&counts).map(leave).collect(), stays, frequencies: counts }
    }

    fn step(&self, belief: &mut [f64]) {
        let leaving: f64 = belief.iter().zip(&self.leaves).map(|(mass, leave)| mass * leave).sum();
        for (mass, stay, leave, own) in izip!(belief, &self.stays, &self.leaves, &self.frequencies)
        {
            *mass = *mass * stay + (leaving - *mass * leave).at_least(0.0) * own;
        }
    }
}

pub struct Judge {
    pub folds: Folds,
    pub classes: Vec<u16>,
    class_count: usize,
    chain: Chain,
    /// Whether each row's belief follows from the last one's.
    follows: Vec<bool>,
    /// Whether it does so now. Otherwise each row is judged alone.
    pub remembers: bool,
    /// About the multiply-adds spent on judging.
    pub work: Cell<usize>,
    /// For each fold, the classes of the rows outside it.
    training: Vec<Vec<u16>>,
    /// By candidate, then by fold.
    cuttings: Vec<Vec<Cutting>>,
}

impl Judge {
    pub fn new(classes: Vec<u16>, class_count: usize, ticks: &[u64], folds: Folds) -> Self {
        let outside = |fold: usize| {
            let class = |(&class, &own)| if own == fold { MISSING } else { class };
            classes.iter().zip(&folds.of_row).map(class).collect()
        };
        // A short gap counts as one tick.
        let follows = |row| ticks.get(row).copied().is_some_and(follows_closely);
        Self {
            chain: Chain::new(&classes, class_count, ticks),
            follows: (0..classes.len()).map(follows).collect(),
            training: (0..folds.count).map(outside).collect(),
            cuttings: Vec::new(),
            remembers: false,
            work: Cell::new(0),
            folds,
            classes,
            class_count,
        }
    }

    /// Makes a field the next candidate.
    pub fn admit(&mut self, field: &Field) {
        checkpoint();
        self.cuttings.push(Cutting::all(field, &self.training));
    }

    /// A candidate's choices of bins, less those that add no state in any fold.
    pub fn choices(&self, candidate: usize) -> impl Iterator<Item = usize> {
        let cuttings = &self.cuttings[candidate];
        (0..cuttings[0].states.len()).filter(|&choice| {
            choice == 0 || cuttings.iter().any(|own| own.count(choice) > own.count(choice - 1))
        })
    }

    /// The entries in a sensor's largest table.
    pub fn table_size(&self, design: &Design, sensor: usize) -> usize {
        let most = |(own, choice): (usize, usize)| {
            self.cuttings[own].iter().map(|cutting| cutting.count(choice)).max().unwrap_or(1)
        };
        design.family(sensor).map(most).product::<usize>() * self.class_count
    }

    pub fn factor(&self, design: &Design, sensor: usize) -> Factor {
        /// Stays past the end of any table, and short of overflow, as more digits are added.
        const NONE: u32 = 1 << 20;
        let mut factor = Factor { tables: Vec::new(), entries: vec![0; self.classes.len()] };
        for (fold, classes) in self.training.iter().enumerate() {
            let (mut entries, mut size, mut states) = (vec![0; classes.len()], 1, 1);
            for (member, choice) in design.family(sensor) {
                let cutting = &self.cuttings[member][fold];
                states = cutting.count(choice);
                size *= states;
                for (entry, &cell) in entries.iter_mut().zip(&cutting.cells) {
                    let state = cutting.states[choice].get(usize::from(cell));
                    *entry = state
                        .map_or(NONE, |&own| NONE.min(*entry * states as u32 + u32::from(own)));
                }
            }
            let mut counts = vec![0.0; self.class_count * size];
            for (&entry, &class, &own, kept) in
                izip!(&entries, classes, &self.folds.of_row, &mut factor.entries)
            {
                if own == fold {
                    *kept = entry;
                } else if class != MISSING && entry < NONE {
                    counts[usize::from(class) * size + entry as usize] += 1.0;
                }
            }
            self.work.update(|work| work + classes.len() * (2 + design.0[&sensor].parents.len()));
            factor.tables.push((states, PRIOR.table(counts, states)));
        }
        factor
    }

    /// A likelihood of 1 for each row and class.
    pub fn no_evidence(&self) -> Vec<f64> {
        vec![1.0; self.classes.len() * self.class_count]
    }

    /// Multiplies in a sensor's evidence. A row that lacks it, or one of its parents, gives none.
    pub fn weigh(&self, likelihoods: &mut [f64], factor: &Factor, weight: f64) {
        self.multiply(likelihoods, factor, weight, |entry| entry);
    }

    /// Takes that evidence out again.
    pub fn unweigh(&self, likelihoods: &mut [f64], factor: &Factor, weight: f64) {
        self.multiply(likelihoods, factor, weight, f64::recip);
    }

    fn multiply(&self, likelihoods: &mut [f64], factor: &Factor, weight: f64, by: fn(f64) -> f64) {
        let entries: usize = factor.tables.iter().map(|own| own.1.len()).sum();
        self.work.update(|work| work + likelihoods.len() + ENTRY_WORK * entries);
        let by_entry = |(states, table): &(usize, Vec<f64>)| {
            let mut table = table.clone();
            soften(&mut table, self.class_count, *states, weight);
            let size = table.len() / self.class_count;
            let places = (0..size).cartesian_product(0..self.class_count);
            let mut turned = places.map(|(entry, class)| table[class * size + entry]).collect_vec();
            // Only ratios matter, and this keeps a product of many from underflowing.
            turned.chunks_mut(self.class_count).for_each(normalise);
            turned.into_iter().map(by).collect_vec()
        };
        let tables = factor.tables.iter().map(by_entry).collect_vec();
        let rows = likelihoods.chunks_exact_mut(self.class_count);
        for (row, &entry, &fold) in izip!(rows, &factor.entries, &self.folds.of_row) {
            let own = tables[fold].get(entry as usize * self.class_count..).unwrap_or_default();
            row.iter_mut().zip(own).for_each(|(likelihood, entry)| *likelihood *= entry);
        }
    }

    /// Each row's Brier score, or 0 if it has no label. Unlike the log loss it is bounded, so one
    /// stretch of confident mistakes cannot outweigh the rest of the log.
    pub fn errors(&self, likelihoods: &[f64]) -> Vec<f64> {
        checkpoint();
        self.work.update(|work| work + 3 * likelihoods.len() + ROW_WORK * self.classes.len());
        let mut belief = self.chain.frequencies.clone();
        let error = |(row, &follows, &class): (&[f64], _, &u16)| {
            match follows && self.remembers {
                true => self.chain.step(&mut belief),
                false => belief.copy_from_slice(&self.chain.frequencies),
            }
            belief.iter_mut().zip(row).for_each(|(mass, likelihood)| *mass *= likelihood);
            let share = belief.iter().sum::<f64>().recip();
            belief.iter_mut().for_each(|mass| *mass *= share);
            let squares: f64 = belief.iter().map(|mass| mass * mass).sum();
            belief.get(usize::from(class)).map_or(0.0, |truth| squares - 2.0 * truth + 1.0)
        };
        let rows = likelihoods.chunks_exact(self.class_count);
        izip!(rows, &self.follows, &self.classes).map(error).collect()
    }
}
