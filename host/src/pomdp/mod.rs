//! Partially observable MDPs: reading, solving, simulating and compiling.

mod cassandra;
mod compile;
mod controller;
mod episodes;
mod exact;
mod limit;
mod lower;
mod model;
mod point_based;
mod policy;
mod search;
mod simulate;
mod upper;

pub use compile::belief_image;
pub use controller::{Controller, Node};
pub use episodes::{Episodes, learn_controller};
pub use exact::{expand, value_iteration};
pub use limit::Limit;
pub use lower::Vector;
pub use model::{Pomdp, Sparse};
pub use point_based::{Bounds, point_based};
pub use policy::{NamedPolicy, Policy};
pub use search::search_controller;
pub use simulate::{Estimate, World, keep_best, simulate};

use crate::input::Source;
use crate::{Model, Result};

/// The width of the interval at which solving stops, unless another is asked for.
pub const DEFAULT_TOLERANCE: f64 = 1e-3;
/// The seconds that solving may take, unless others are given.
pub const DEFAULT_SECONDS: f64 = 10.0;
/// The size of a controller, unless another is asked for.
pub const DEFAULT_NODES: usize = 10;

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<Model>> {
    match source.extension().as_str() {
        "pomdp" | "mdp" => cassandra::read(source).map(Some),
        "json" => Ok(NamedPolicy::read(source)?.map(Model::new)),
        _ => Ok(None),
    }
}
