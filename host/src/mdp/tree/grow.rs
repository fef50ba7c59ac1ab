//! Growing a tree that is right in every cell, greedily by entropy.

use itertools::Itertools;

use super::{Link, Region, Sharer, Test, Tree};
use crate::math::ln;
use crate::watch::checkpoint;

/// A path may be this many tests longer than halving every variable would make it. That bounds a
/// look-up's time, and the time to grow the tree.
const SPARE_DEPTH: u32 = 6;
/// Entropies closer than this share of the whole are a tie.
const TIE: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// Memory is taken for every number up to the highest label.
    pub label: u32,
    /// Cells of different classes are told apart before their labels are looked at.
    pub class: u32,
    /// Positive. Heavy cells are settled near the root.
    pub weight: f32,
}

impl Cell {
    pub fn plain(label: u32) -> Self {
        Self { label, class: 0, weight: 1.0 }
    }
}

impl Tree {
    /// Gives `None` once it would take more than `most_tests`.
    pub fn grow(sizes: &[u32], cells: Vec<Cell>, most_tests: usize) -> Option<Self> {
        let keys = cells.iter().map(|cell| cell.label.max(cell.class) as usize + 1).max()?;
        let [below, all, slab] = [(); 3].map(|()| Tally::new(keys));
        let mut grower = Grower { sharer: Sharer::default(), most_tests, below, all, slab };
        let block = Block { region: Region::whole(sizes), cells };
        let depth = block.halvings() + SPARE_DEPTH;
        let root = grower.grow(block, depth)?;
        Some(grower.sharer.finish(sizes, root))
    }

    /// The tree of these labels, however large it is.
    pub fn of(sizes: &[u32], cells: impl IntoIterator<Item = Cell>) -> Self {
        Self::grow(sizes, cells.into_iter().collect(), usize::MAX).expect("a table has cells")
    }
}

fn halvings(values: usize) -> u32 {
    values.next_power_of_two().ilog2()
}

/// A region, with a table of its own cells.
struct Block {
    region: Region,
    cells: Vec<Cell>,
}

impl Block {
    /// The tests that are sure to reach a single cell.
    fn halvings(&self) -> u32 {
        self.region.0.iter().map(|range| halvings(range.len())).sum()
    }

    /// The cells from one value of a variable to the next, and from its first to its first again.
    fn strides(&self, variable: usize) -> (usize, usize) {
        let step: usize = self.region.0[variable + 1..].iter().map(|range| range.len()).product();
        (step, step * self.region.0[variable].len())
    }

    /// The cells in which a variable has the value at this place in its range.
    fn slab(&self, (step, cycle): (usize, usize), place: usize) -> impl Iterator<Item = &Cell> {
        self.cells.chunks(cycle).flat_map(move |cells| &cells[place * step..][..step])
    }

    /// Whether a variable makes any difference to the key.
    fn depends_on(&self, variable: usize, key: impl Fn(&Cell) -> u32) -> bool {
        let strides = self.strides(variable);
        let keys = |place| self.slab(strides, place).map(&key);
        (1..self.region.0[variable].len()).any(|place| keys(place).ne(keys(0)))
    }

    /// If cells differ only in their labels, and those follow one variable: that variable, and the
    /// first value and the label of each run.
    fn runs(&self) -> Option<(usize, Vec<(u32, u32)>)> {
        self.cells.iter().map(|cell| (cell.class, cell.weight)).all_equal().then_some(())?;
        let matters = |&variable: &usize| self.depends_on(variable, |cell| cell.label);
        let variable = (0..self.region.0.len()).filter(matters).exactly_one().ok()?;
        let labels = self.cells.iter().step_by(self.strides(variable).0).map(|cell| cell.label);
        let values = self.region.0[variable].clone();
        Some((variable, values.zip(labels).dedup_by(|a, b| a.1 == b.1).collect()))
    }

    fn split(self, variable: usize, threshold: u32) -> [Self; 2] {
        let (step, cycle) = self.strides(variable);
        let cut = step * (threshold - self.region.0[variable].start) as usize;
        let mut halves =
            self.region.split(variable, threshold).map(|region| Self { region, cells: Vec::new() });
        for cells in self.cells.chunks(cycle) {
            halves[0].cells.extend(&cells[..cut]);
            halves[1].cells.extend(&cells[cut..]);
        }
        halves
    }
}

/// A weight for each key, which can be cleared in the time that it took to fill.
struct Tally {
    weights: Vec<f64>,
    keys: Vec<u32>,
}

impl Tally {
    fn new(keys: usize) -> Self {
        Self { weights: vec![0.0; keys], keys: Vec::new() }
    }

    fn add(&mut self, key: u32, weight: f64) {
        if self.weights[key as usize] == 0.0 {
            self.keys.push(key);
        }
        self.weights[key as usize] += weight;
    }

    fn clear(&mut self) {
        self.keys.drain(..).for_each(|key| self.weights[key as usize] = 0.0);
    }

    fn entries(&self) -> impl Iterator<Item = (u32, f64)> {
        self.keys.iter().map(|&key| (key, self.weights[key as usize]))
    }
}

/// A set's weight times its entropy is this of its weight, less this of each key's.
fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * ln(x) } else { 0.0 }
}

struct Split {
    variable: usize,
    threshold: u32,
    /// What it leaves, for each unit of weight.
    entropy: f64,
    /// The share of the cells on its smaller side.
    balance: f64,
}

impl Split {
    fn is_better_than(&self, other: &Self) -> bool {
        let is_tie = (self.entropy - other.entropy).abs() <= TIE;
        if is_tie { self.balance > other.balance } else { self.entropy < other.entropy }
    }
}

struct Grower {
    sharer: Sharer,
    most_tests: usize,
    all: Tally,
    below: Tally,
    slab: Tally,
}

impl Grower {
    /// `depth` is the most tests that a path may still take.
    fn grow(&mut self, block: Block, depth: u32) -> Option<Link> {
        checkpoint();
        if let Ok(label) = block.cells.iter().map(|cell| cell.label).all_equal_value() {
            return Some(Link::Label(label));
        }
        if let Some((variable, runs)) = block.runs() {
            return self.bisect(variable, &runs);
        }
        let split = match block.cells.iter().map(|cell| cell.class).all_equal() {
            true => self.best_split(&block, depth, |cell| (cell.label, cell.weight.into())),
            false => self.best_split(&block, depth, |cell| (cell.class, 1.0)),
        };
        let Split { variable, threshold, .. } = split.expect("some variable tells two cells apart");
        let [below, above] = block.split(variable, threshold);
        let branches = [self.grow(below, depth - 1)?, self.grow(above, depth - 1)?];
        self.add(Test { variable, threshold, branches })
    }

    /// A binary search takes the fewest tests, and has the shortest paths.
    fn bisect(&mut self, variable: usize, runs: &[(u32, u32)]) -> Option<Link> {
        let (below, above) = runs.split_at(runs.len() / 2);
        if below.is_empty() {
            return Some(Link::Label(above[0].1));
        }
        let branches = [self.bisect(variable, below)?, self.bisect(variable, above)?];
        self.add(Test { variable, threshold: above[0].0, branches })
    }

    fn add(&mut self, test: Test) -> Option<Link> {
        let link = self.sharer.add(test);
        (self.sharer.tests.len() <= self.most_tests).then_some(link)
    }

    fn best_split(
        &mut self,
        block: &Block,
        depth: u32,
        weigh: impl Fn(&Cell) -> (u32, f64),
    ) -> Option<Split> {
        self.all.clear();
        block.cells.iter().map(&weigh).for_each(|(key, weight)| self.all.add(key, weight));
        let total: f64 = self.all.entries().map(|entry| entry.1).sum();
        let unsplit: f64 = self.all.entries().map(|entry| x_log_x(entry.1)).sum();
        let (mut best, spare) = (None::<Split>, depth - block.halvings());
        for (variable, range) in block.region.0.iter().enumerate() {
            let (strides, values) = (block.strides(variable), range.len());
            if !block.depends_on(variable, |cell| weigh(cell).0) {
                continue;
            }
            self.below.clear();
            let (mut weight_below, mut by_key) = (0.0, unsplit);
            for place in 1..values {
                self.slab.clear();
                let slab = block.slab(strides, place - 1).map(&weigh);
                slab.for_each(|(key, weight)| self.slab.add(key, weight));
                for (key, weight) in self.slab.entries() {
                    let both_sides =
                        |below| x_log_x(below) + x_log_x(self.all.weights[key as usize] - below);
                    let before = self.below.weights[key as usize];
                    by_key += both_sides(before + weight) - both_sides(before);
                    self.below.add(key, weight);
                    weight_below += weight;
                }
                let (smaller, larger) = (place.min(values - place), place.max(values - place));
                let sides = x_log_x(weight_below) + x_log_x(total - weight_below);
                let split = Split {
                    variable,
                    threshold: range.start + place as u32,
                    entropy: (sides - by_key) / total,
                    balance: smaller as f64 / values as f64,
                };
                let fits_depth = spare > 0 || halvings(larger) < halvings(values);
                if fits_depth && best.as_ref().is_none_or(|best| split.is_better_than(best)) {
                    best = Some(split);
                }
            }
        }
        best
    }
}
