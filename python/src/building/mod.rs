//! Models from Python's own data. The package has checked its shapes, and the host checks its numbers.

pub mod arrays;
pub mod episodes;
pub mod exploring;
mod names;
pub mod tables;
