//! MDPs with their names: reading, solving and compiling.

mod compile;
mod draw;
mod large;
mod linear;
mod model;
pub(crate) mod numbering;
mod policy;
mod renumber;
mod slips;
mod solve;
pub(crate) mod table;

pub use large::LargeMdp;
pub use model::{Mdp, Transition};
pub use policy::Policy;
pub use solve::{Criterion, Method, Request, Solution, check_discount, solve, solve_view};

use crate::input::Source;
use crate::{Model, Result};

/// Reads the file if it is of this kind.
pub(crate) fn read(source: &Source) -> Result<Option<Model>> {
    let is_table = matches!(source.extension().as_str(), "csv" | "tsv");
    is_table.then(|| table::read(source).map(Model::new)).transpose()
}
