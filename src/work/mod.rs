//! Bounded work. A unit is about one multiply-add.
//!
//! There are two ways to pause, and the shape of the loops chooses between them:
//!
//! - Loops that nest or branch keep a *cursor*, which is a phase and its indices, and pay a
//!   [`Budget`](budget::Budget) before each small block. Running out returns through `?`.
//! - Within one step of such a job, a fixed series of flat loops may be cut by [`pace`], which
//!   keeps the place for them.

pub mod budget;
pub mod pace;
