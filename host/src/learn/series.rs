//! A two-slice network from the ticks of a log.

use itertools::Itertools;

use super::data::{family, held};
use super::graph::Parents;
use super::settings::Progress;
use super::{Data, Learned, Learner, MISSING, Reasoner, Shape, persistence};
use crate::bayes::Variable;
use crate::bayes::dynamic::Dynamic;
use crate::{Result, bail};

/// The variables of the first tick and of the later ones, as [`Dynamic::new`] takes them.
pub(super) type Slices = [Vec<Variable>; 2];

/// Whether fewer than half of a column's labels have one on the tick before. Counting pairs would
/// then miss most of its changes.
fn is_sparse(data: &Data, column: usize) -> bool {
    let cells = &data.columns[column].cells;
    let labelled = (1..data.rows()).filter(|&row| data.ticks[row] == 1 && cells[row] != MISSING);
    2 * labelled.clone().filter(|&row| cells[row - 1] != MISSING).count() < labelled.count()
}

/// The same rows, where each label of these columns holds until the next.
fn with_held_labels(data: &Data, columns: &[usize]) -> Data {
    let mut filled = data.clone();
    for &column in columns {
        filled.columns[column].cells = held(&data.columns[column].cells, &data.ticks);
    }
    filled
}

impl Learner {
    /// The pairs of ticks, if a two-slice network can be learned from them.
    pub(super) fn transitions(&self, data: &Data) -> Result<Data> {
        if let Some(hidden) = data.columns.iter().find(|column| column.is_hidden()) {
            bail!(
                "unsupported",
                "a two-slice network is learned from labelled logs, and {} is never observed; `learn --healthy` needs no labels, and `surmise hmm train` learns a hidden state",
                hidden.name
            );
        }
        let transitions = data.transitions();
        if transitions.rows() == 0 {
            bail!("model", "no run has two rows that are one tick apart");
        }
        Ok(transitions)
    }

    pub(super) fn learn_series(&self, data: Data, progress: Progress) -> Result<Learned> {
        let (transitions, count) = (self.transitions(&data)?, data.columns.len());
        let mut sparse = self.target_columns(&data)?;
        sparse.retain(|&target| is_sparse(&data, target));
        // The arcs are sought on the labelled ticks, each beside the last label before it.
        let labelled = (!sparse.is_empty()).then(|| {
            let is_labelled = |&row: &usize| {
                sparse
                    .iter()
                    .any(|target| transitions.columns[count + target].cells[row] != MISSING)
            };
            let rows = (0..transitions.rows()).filter(is_labelled).collect_vec();
            with_held_labels(&data, &sparse).transitions().select(&rows)
        });
        let counted = |_: &Data, parents: &[Parents]| {
            let [first, later] = self.count_slices(&data, &transitions, parents)?;
            Ok(Dynamic::new("", first, later)?.both)
        };
        let searched = labelled.as_ref().unwrap_or(&transitions);
        let parents = self.graph(searched, count, &sparse, &counted, progress)?;
        let slices = self.count_slices(&data, &transitions, &parents)?;
        self.join_slices(data, slices)
    }

    /// Counts each table from the ticks at which its whole family was read. A variable with the
    /// same parents in both slices has one table, from all the ticks.
    pub(super) fn count_slices(
        &self,
        data: &Data,
        transitions: &Data,
        parents: &[Parents],
    ) -> Result<Slices> {
        let count = data.columns.len();
        let starts = data.select(&data.ticks.iter().positions(|&ticks| ticks == 0).collect_vec());
        let (mut first, mut later) = (Vec::new(), Vec::new());
        for (child, own) in parents[count..].iter().enumerate() {
            let same_tick: Vec<_> =
                own.iter().filter_map(|parent| parent.checked_sub(count)).collect();
            let at_start =
                if matches!(self.shape, Shape::Given(_)) { &parents[child] } else { &same_tick };
            let is_shared = same_tick.len() == own.len() && *at_start == same_tick;
            first.push(self.counted(if is_shared { data } else { &starts }, child, at_start)?);
            later.push(if is_shared {
                Variable { parents: own.clone(), ..first[child].clone() }
            } else {
                self.counted(transitions, count + child, own)?
            });
        }
        Ok([first, later])
    }

    /// A column as a variable, with its table from the rows that have its whole family.
    pub(super) fn counted(&self, data: &Data, child: usize, parents: &[usize]) -> Result<Variable> {
        let family = family(parents, child);
        if data.entries(&family) > crate::input::MAX_ENTRIES / 16 {
            bail!("limit", "the table of {} would be too large", data.columns[child].name);
        }
        let table = self.fit.prior.table(data.count(&family), data.states(child));
        Ok(data.columns[child].variable(parents.to_vec(), table))
    }

    /// Makes the network. The tables of variables that last, and whose labels are sparse, are
    /// learned again by EM, which starts as if each label held until the next.
    pub(super) fn join_slices(&self, data: Data, [first, mut later]: Slices) -> Result<Learned> {
        let count = later.len();
        let lasts = |variable: usize| later[variable].parents.iter().any(|&parent| parent < count);
        let sparse = (0..count).filter(|&own| lasts(own) && is_sparse(&data, own)).collect_vec();
        if !sparse.is_empty() {
            let filled = with_held_labels(&data, &(0..count).collect_vec()).transitions();
            for &variable in &sparse {
                later[variable] =
                    self.counted(&filled, count + variable, &later[variable].parents)?;
            }
            persistence::refine(&mut later, &sparse, &data, self.fit);
        }
        let sparse = sparse.iter().map(|&variable| first[variable].name.clone()).collect();
        let model = Reasoner::Ticks(Dynamic::new("learned", first, later)?.into());
        Ok(Learned { sparse, ..Learned::new(model, data) })
    }
}
