//! Partially observable MDPs: reading, solving, simulating and compiling.

mod cassandra;
mod compile;
mod controller;
mod episodes;
mod exact;
mod lower;
mod model;
mod point_based;
mod policy;
mod pruning;
mod scale;
mod search;
mod simulate;
mod upper;

pub use compile::belief_image;
pub use controller::{Controller, Node};
pub use episodes::{Episodes, learn_controller};
pub use exact::{expand, plan, value_iteration};
pub use lower::Vector;
pub use model::{Pomdp, Sparse};
pub use point_based::{Bounds, point_based};
pub use policy::{NamedPolicy, Policy};
pub use search::search_controller;
pub use simulate::{Estimate, World, keep_best, simulate};

use crate::input::Source;
pub use crate::mdp::Limit;
use crate::{Error, Model, Result};

/// The seconds that solving may take, unless others are given.
pub const DEFAULT_SECONDS: f64 = 10.0;
/// The size of a controller, unless another is asked for.
pub const DEFAULT_NODES: usize = 10;

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<Model>> {
    match source.extension().as_str() {
        "pomdp" | "mdp" => cassandra::read(source).map(Some),
        "json" if crate::mdp::Policy::is_saved_in(source) => Err(Error::new(
            "unsupported",
            "an MDP's policy needs its model: give that first, and this file as --policy",
        )),
        "json" => Ok(NamedPolicy::read(source)?.map(Model::new)),
        _ => Ok(None),
    }
}
