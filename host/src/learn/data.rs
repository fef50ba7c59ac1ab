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
    /// Whether the variable is never observed.
    pub fn is_hidden(&self) -> bool {
        self.cells.iter().all(|&cell| cell == MISSING)
    }

    /// The column as a variable with these parents and this table.
    pub(super) fn variable(&self, parents: Vec<usize>, table: Vec<f64>) -> Variable {
        let variable = Variable::new(&self.name, self.states.clone(), parents, table);
        Variable { cuts: self.cuts.clone(), ..variable }
    }

    fn select(&self, rows: &[usize]) -> Self {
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

    /// These rows, which in a time series must be whole runs.
    pub fn select(&self, rows: &[usize]) -> Self {
        let ticks = rows.iter().filter_map(|&row| self.ticks.get(row).copied()).collect();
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
