//! Choosing between bounds, a filter, a healthy monitor and the rest.

use surmise::Real;
use surmise_host::bounds::Layered;
use surmise_host::input::Table;
use surmise_host::{Model, Result, bail};

use super::each::Inquiry;
use super::flags::{Infer, Method};
use super::{filter, healthy, solve};
use crate::context::Context;
use crate::report::Report;

impl Infer {
    pub fn run(mut self, context: &Context) -> Result<Report> {
        let model = context.load(&self.model)?;
        let input = self.cases.as_ref().map(|path| context.input(path)).transpose()?;
        let table = input.as_deref().map(Table::open).transpose()?;
        if let Some((saved, table)) = model.get().zip(table.as_ref()) {
            self.recall(saved, table);
        }
        let inquiry =
            Inquiry { flags: &self, table: table.as_ref(), diagram: model.get(), context };
        if self.integer && matches!(self.method, Method::Gibbs | Method::Bounds) {
            bail!("usage", "--integer applies only to the exact methods");
        }
        if context.device || self.integer {
            answer::<f32>(&model, &inquiry)
        } else {
            answer::<f64>(&model, &inquiry)
        }
    }
}

fn answer<T: Real>(model: &Model, inquiry: &Inquiry) -> Result<Report> {
    if let Some(monitor) = model.get() {
        return healthy::watch::<T>(monitor, inquiry);
    }
    if let Some(diagram) = inquiry.diagram {
        if inquiry.flags.method == Method::Filter || inquiry.flags.has_time_flags() {
            bail!("unsupported", "an influence diagram cannot be filtered over time");
        }
        return solve::solve::<T>(diagram.network(), inquiry);
    }
    let network = match model.get::<Layered>() {
        Some(layered) if !inquiry.flags.integer && inquiry.uses_bounds(layered)? => {
            return inquiry.bound::<T>(layered);
        }
        Some(layered) => layered.network(),
        None => &*model.network()?,
    };
    match inquiry.flags.slices(network, inquiry.table.map_or(&[], Table::headings))? {
        Some(dynamic) => filter::filter::<T>(&dynamic, inquiry),
        None => solve::solve::<T>(network, inquiry),
    }
}
