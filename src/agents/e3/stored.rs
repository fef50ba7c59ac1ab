//! E³'s snapshot: the replanner's parts, then the round in progress.

use super::E3;
use crate::agents::replanner::{Replanner, Valuation};
use crate::image::checksum;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot};

const ROUNDS: usize = Replanner::<f32, 2>::ARRAYS;

impl E3<'_> {
    /// A stored plan is kept only if it was made for the same models.
    fn settings_hash(&self) -> u32 {
        let (models, [worst, _]) = (&self.models, self.models.unknown());
        checksum(&[self.discount.to_bits(), models.known, models.mixing_time, worst.to_bits()])
    }

    fn restart(&mut self) {
        self.rounds.values.fill([0.0; 2]);
        self.planner.restart(self.models.unknown());
    }
}

impl Snapshot for E3<'_> {}

impl Contents for E3<'_> {
    fn identity(&self) -> Identity {
        let shape = self.planner.shape(u32::from(self.first_mixing_time > 0));
        Identity { kind: Kind::E3, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.planner.habits.revision()
    }

    fn scalars(&self) -> Scalars {
        self.planner.scalars(self.steps, self.settings_hash())
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            ROUNDS => snapshot::as_words(self.rounds.values),
            _ => self.planner.array(index),
        }
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            ROUNDS => snapshot::as_words_mut(self.rounds.values),
            _ => self.planner.array_mut(index),
        }
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        self.planner.accepts_scalars(scalars)
    }

    fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        self.planner.accepts(array, position, word, carry)
    }

    fn restore(&mut self, scalars: &Scalars) {
        let settings;
        (self.steps, settings) = self.planner.restore(scalars);
        self.set_demands();
        if settings != self.settings_hash() {
            self.restart();
        }
    }

    fn forget(&mut self) {
        self.planner.counts.clear();
        self.steps = 0;
        self.set_demands();
        self.restart();
    }
}
