//! A linear agent's snapshot. Scalars: the habits, and the traces in use. Arrays: the weights,
//! each action's visits, and the traces.

use core::ops::Range;

use super::Linear;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};

impl Snapshot for Linear<'_> {}

impl Contents for Linear<'_> {
    fn identity(&self) -> Identity {
        let settings = &self.settings;
        let shape =
            [settings.features, settings.actions, settings.discount.to_bits(), settings.traces];
        Identity { kind: Kind::Linear, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.habits.changes
    }

    fn generation(&self) -> u32 {
        self.habits.generation
    }

    fn record(&self, array: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, if array == 2 { 2 } else { 1 }))
    }

    fn scalars(&self) -> Scalars {
        self.habits.scalars(&[self.traces.used as u32])
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            0 => snapshot::as_words(self.weights),
            1 => Some(self.visits),
            2 => snapshot::as_words(self.traces.slots),
            _ => None,
        }
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            0 => snapshot::as_words_mut(self.weights),
            1 => Some(self.visits),
            _ => snapshot::as_words_mut(self.traces.slots),
        }
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        scalars[4] <= self.settings.traces
    }

    fn accepts(&self, array: usize, position: usize, word: u32, _: &mut u32) -> bool {
        match (array, position % 2) {
            (1, _) => true,
            (2, 0) => (word as usize) < self.weights.len(),
            _ => snapshot::is_finite(word),
        }
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.traces.used = scalars[4] as usize;
        self.habits.restore(scalars);
    }

    fn forget(&mut self) {
        self.weights.fill(0.0);
        self.visits.fill(0);
        self.traces.slots.fill([0.0; 2]);
        self.traces.used = 0;
        self.habits.forget();
    }
}
