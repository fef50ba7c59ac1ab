//! Planning with a known model.

pub mod criterion;
pub mod evaluate;
mod solve;
pub mod solve_flags;
mod solve_pomdp;
pub mod time_limit;
pub mod track;
