//! Choosing between bounds, a filter and the rest.

use surmise_host::Result;
use surmise_host::bayes::Network;
use surmise_host::input::Table;

use super::flags::Infer;
use super::{filter, solve};
use crate::commands::bounds;
use crate::context::Context;
use crate::report::Report;

impl Infer {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = context.load(&self.model)?;
        let input = self.cases.as_ref().map(|path| context.input(path)).transpose()?;
        let table = input.as_deref().map(Table::open).transpose()?;
        if let Some(report) = bounds::infer(&model, table.as_ref(), &self, context)? {
            return Ok(report);
        }
        self.on_network(model.network()?.as_ref(), table.as_ref(), context)
    }

    /// Answers exactly, or by sampling. `table` is that of `--cases`.
    pub fn on_network(
        &self,
        network: &Network,
        table: Option<&Table>,
        context: &Context,
    ) -> Result<Report> {
        if let Some(dynamic) = self.slices(network, table.map_or(&[], Table::headings))? {
            let filter = if context.device { filter::filter::<f32> } else { filter::filter::<f64> };
            return filter(&dynamic, table, self, context);
        }
        let solve = if context.device { solve::solve::<f32> } else { solve::solve::<f64> };
        solve(network, table, self, context)
    }
}
