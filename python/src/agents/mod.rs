//! The device's learning agents. Python checks each argument's type and range before it gets here,
//! so that errors can name it.

mod arithmetic;
mod curve;
mod learner;
mod linear;
mod phased;
mod snapshot;
mod tabular;
mod warm_start;

pub use arithmetic::record;
pub use curve::learning_curve;
pub use linear::{LinearAgent, tile_code};
pub use phased::PhasedAgent;
pub use snapshot::Snapshot;
use surmise::Error;
use surmise_host::error;
pub use tabular::TabularAgent;

use crate::failure::Result;

/// Says what the core's refusals mean for the call that gave them.
fn explained<T>(result: surmise::Result<T>, causes: &[(Error, &str)]) -> Result<T> {
    result.map_err(|refusal| {
        let error = surmise_host::Error::from(refusal);
        match causes.iter().find(|cause| cause.0 == refusal) {
            Some((Error::BadArgument | Error::NotFinite, cause)) => error!("usage", "{cause}"),
            Some(&(_, cause)) => error.reworded(|_| cause.into()),
            None => error,
        }
        .into()
    })
}
