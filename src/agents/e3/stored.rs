//! E³'s snapshot, which is the replanner's.

use core::ops::Range;

use super::E3;
use super::models::Models;
use crate::agents::counting::{Fit, Rewards, Valuation};
use crate::image::checksum;
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Snapshot, Spread};

impl E3<'_> {
    /// A stored plan is kept only if it was made for the same models.
    fn settings_hash(&self) -> u32 {
        let (Rewards { lowest, .. }, models) = (self.planner.stated, self.models());
        checksum(&[
            self.planner.discount.to_bits(),
            models.known,
            models.mixing_time,
            lowest.to_bits(),
        ])
    }

    fn hash_in_version_1(&self) -> u32 {
        let (Models { known, mixing_time, .. }, discount) = (self.models(), self.planner.discount);
        let [worst, ..] =
            Models::new(known, mixing_time, self.planner.range_in_version_1(), discount).unknown();
        checksum(&[discount.to_bits(), known, mixing_time, worst.to_bits()])
    }
}

impl Snapshot for E3<'_> {}

impl Contents for E3<'_> {
    fn identity(&self) -> Identity {
        self.planner.identity(Kind::E3)
    }

    fn revision(&self) -> u32 {
        self.planner.habits.changes
    }

    fn generation(&self) -> u32 {
        self.planner.habits.generation
    }

    fn record(&self, array: usize, position: usize) -> Option<Range<usize>> {
        Some(snapshot::even_record(position, self.planner.record_words(array)))
    }

    fn older_array(&self, _: u16, index: usize) -> Option<Spread> {
        self.planner.array_in_version_1(index)
    }

    fn scalars(&self) -> Scalars {
        self.planner.scalars(self.settings_hash())
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        self.planner.array(index)
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        self.planner.array_mut(index)
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        self.planner.accepts_scalars(scalars)
    }

    fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        self.planner.accepts(array, position, word, carry)
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.planner.restore(scalars);
        match self.planner.fit(scalars, [self.settings_hash(), self.hash_in_version_1()]) {
            // The counts have been checked, so planning cannot fail.
            Fit::Behind => _ = self.catch_up(self.planner.budget_at_once()),
            Fit::LacksEstimates if self.mixing_time == 0 => {
                self.planner.make_estimates(&self.models())
            }
            _ => {}
        }
    }

    fn forget(&mut self) {
        self.planner.forget();
    }
}
