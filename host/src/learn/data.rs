//! A table of states, kept by column.

use crate::bayes::Variable;
use crate::bayes::readings::Cuts;

/// A cell with no value.
pub const MISSING: u16 = u16::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub states: Vec<String>,
    pub cuts: Option<Cuts>,
    pub cells: Vec<u16>,
}

impl Column {
    pub(super) fn of(variable: &Variable, cells: Vec<u16>) -> Self {
        let Variable { name, states, cuts, .. } = variable;
        Self { name: name.clone(), states: states.clone(), cuts: cuts.clone(), cells }
    }

    /// Whether the variable is never observed.
    pub fn is_hidden(&self) -> bool {
        self.cells.iter().all(|&cell| cell == MISSING)
    }

    /// The column as a variable with these parents and this table.
    pub(super) fn variable(&self, parents: Vec<usize>, table: Vec<f64>) -> Variable {
        let variable = Variable::new(&self.name, self.states.clone(), parents, table);
        Variable { cuts: self.cuts.clone(), ..variable }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let (name, states, cuts) = (self.name.clone(), self.states.clone(), self.cuts.clone());
        Self { name, states, cuts, cells: rows.iter().map(|&row| self.cells[row]).collect() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub columns: Vec<Column>,
    /// For each row of a time series, the ticks since the row before, or 0 if it starts a run.
    /// Empty if rows are separate cases.
    pub ticks: Vec<u64>,
}

impl Data {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    pub fn states(&self, column: usize) -> usize {
        self.columns[column].states.len()
    }

    pub fn missing_cells(&self) -> usize {
        let cells = self.columns.iter().flat_map(|column| &column.cells);
        cells.filter(|&&cell| cell == MISSING).count()
    }

    /// These rows, in rising order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let ticks = select_ticks(&self.ticks, rows);
        Self { columns: self.columns.iter().map(|column| column.select(rows)).collect(), ticks }
    }

    /// Each row of a time series that is one tick after the row before it, beside that row.
    pub(super) fn transitions(&self) -> Self {
        let (before, now): (Vec<_>, Vec<_>) =
            (1..self.rows()).filter(|&row| self.ticks[row] == 1).map(|row| (row - 1, row)).unzip();
        let columns = [self.select(&before).columns, self.select(&now).columns].concat();
        Self { columns, ticks: Vec::new() }
    }

    /// The (column, state) pairs of a row.
    pub(super) fn readings(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        let cells = self.columns.iter().map(move |column| column.cells[row]).enumerate();
        cells.filter(|cell| cell.1 != MISSING).map(|(column, state)| (column, state.into()))
    }

    /// The entries in a table over these columns, or the most that fit.
    pub(super) fn entries(&self, columns: &[usize]) -> usize {
        columns.iter().fold(1, |entries, &column| entries.saturating_mul(self.states(column)))
    }

    /// A row's entry in a table over `columns`, the last fastest, unless one of them is missing.
    pub(super) fn entry(&self, columns: &[usize], row: usize) -> Option<usize> {
        columns.iter().try_fold(0, |entry, &column| {
            let cell = self.columns[column].cells[row];
            (cell != MISSING).then(|| entry * self.states(column) + usize::from(cell))
        })
    }

    /// Each row's [`entry`](Self::entry) for a few columns, or [`MISSING`].
    pub(super) fn classes(&self, columns: &[usize]) -> Vec<u16> {
        let class = |row| self.entry(columns, row).map_or(MISSING, |entry| entry as u16);
        (0..self.rows()).map(class).collect()
    }

    /// The table of counts over `columns`, from the rows that have them all.
    pub(super) fn count(&self, columns: &[usize]) -> Vec<f64> {
        let mut counts = vec![0.0; self.entries(columns)];
        for entry in (0..self.rows()).filter_map(|row| self.entry(columns, row)) {
            counts[entry] += 1.0;
        }
        counts
    }
}

/// The parents, then the child.
pub(super) fn family(parents: &[usize], child: usize) -> Vec<usize> {
    [parents, &[child]].concat()
}

/// The [`Data::ticks`] of some rows. A new run starts wherever rows were left out.
pub(super) fn select_ticks(ticks: &[u64], rows: &[usize]) -> Vec<u64> {
    let follows = |place: usize| place > 0 && rows[place - 1] + 1 == rows[place];
    let own = |(place, &row)| ticks.get(row).map(|&own: &u64| if follows(place) { own } else { 0 });
    rows.iter().enumerate().filter_map(own).collect()
}

/// Labels, each of which holds until the next one of its run.
pub(super) fn held(labels: &[u16], ticks: &[u64]) -> Vec<u16> {
    let hold = |last: &mut u16, (row, &label): (usize, &u16)| {
        if label != MISSING || ticks.get(row) == Some(&0) {
            *last = label;
        }
        Some(*last)
    };
    labels.iter().enumerate().scan(MISSING, hold).collect()
}

/// Whether a row that is so many ticks after the last goes on from it. After a longer gap, a learner
/// starts afresh.
pub(super) fn follows_closely(ticks: u64) -> bool {
    const LONGEST_GAP: u64 = 100;
    (1..=LONGEST_GAP).contains(&ticks)
}
