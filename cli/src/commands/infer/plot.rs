//! `surmise infer --plot`: a log, with what a monitor made of it.

use surmise_host::Result;
use surmise_host::input::{Table, Timeline};
use surmise_host::output::{LogPlot, Panel};

use super::flags::Infer;
use crate::context::Context;

impl Infer {
    /// If a plot is wanted, one that has the log's columns and waits for its answers.
    pub(super) fn start_plot(
        &self,
        panels: Vec<Panel>,
        rows: u64,
        (table, timeline): (&Table, &Timeline),
    ) -> Result<Option<LogPlot>> {
        let Some(_) = self.plot else { return Ok(None) };
        let mut plot = LogPlot::new(rows as usize, panels);
        plot.columns_of(table, timeline, &self.absent())?;
        Ok(Some(plot))
    }

    pub(super) fn save_plot(&self, plot: Option<LogPlot>, context: &Context) -> Result<()> {
        let Some((path, plot)) = self.plot.as_ref().zip(plot) else { return Ok(()) };
        let inputs = Vec::from_iter(self.cases.iter().chain([&self.model]).map(AsRef::as_ref));
        context.write(&[(path.as_path(), plot.svg()?)], &inputs)
    }
}
