//! MDPs with their names: reading, solving and compiling.

mod compile;
mod draw;
mod evaluate;
mod exact;
mod limit;
mod linear;
mod model;
pub(crate) mod numbering;
mod parts;
mod policy;
mod refusal;
mod renumber;
mod request;
mod slips;
mod solve;
mod sweeps;
pub(crate) mod table;

pub use limit::Limit;
pub use model::{Mdp, Transition};
pub use policy::Policy;
pub use request::{Criterion, Method, Request, Solution, check_discount, check_tolerance};
pub use solve::{solve, solve_view};
pub use sweeps::LARGEST_SCHEDULE;
pub use table::Rows;

use crate::input::Source;
use crate::{Model, Result};

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<Model>> {
    let is_table = matches!(source.extension().as_str(), "csv" | "tsv");
    is_table.then(|| table::read(source).map(Model::new)).transpose()
}
