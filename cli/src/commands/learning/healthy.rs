//! `surmise learn --healthy`.

use surmise_host::learn::{Layout, Rows};
use surmise_host::{Result, bail};

use super::flags::Learn;
use super::logs::read;
use crate::context::Context;
use crate::report::Report;

impl Learn {
    pub(super) fn learn_healthy(&self, context: &Context) -> Result<Report> {
        // With no bins, every numeric column but a target stays a `Field::Numbers`.
        let layout = Layout { rows: Rows::Ticks, bins: Some(0), ..self.layout()? };
        let log = read(&self.data, &layout, None, context)?;
        bail!("unsupported", "--healthy cannot yet learn {} sensors", log.measurements().count())
    }
}
