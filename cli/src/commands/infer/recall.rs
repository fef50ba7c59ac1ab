//! What a learned model remembers of its log's columns, so that a replay needs no flags.

use surmise_host::input::Table;
use surmise_host::learn::Saved;

use super::flags::{Infer, Method};

impl Infer {
    /// The labels are passed over too: given as readings, they would be their own answers.
    pub(super) fn recall(&mut self, model: &Saved, table: &Table) {
        let is_present = |name: &&String| table.find_column(name).is_some();
        let aside = model.targets.iter().chain(&model.asides.ignored);
        self.ignore.extend(aside.filter(is_present).cloned());
        if !matches!(self.method, Method::Auto | Method::Filter) {
            return;
        }
        let is_free = |name: &&String| {
            let column = table.find_column(name);
            column.is_some()
                && self.ignore.iter().all(|own| table.find_column(own.trim()) != column)
        };
        let [run, time] =
            [&model.asides.run, &model.asides.time].map(|own| own.iter().find(is_free));
        self.run = self.run.take().or(run.cloned());
        self.time = self.time.take().or(time.cloned());
    }
}
