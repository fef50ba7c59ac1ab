//! Reads model files and compiles them into images for the `surmise` crate.
//!
//! ```
//! use surmise_host::{CompileOptions, Model};
//!
//! let model = Model::load("../examples/models/battery.csv")?;
//! let mut options = CompileOptions::default();
//! options.discount = Some(0.95);
//! let compiled = model.compile(&options)?;
//! assert!(surmise::Image::new(compiled.image()).is_ok());
//! # Ok::<(), surmise_host::Error>(())
//! ```

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod compiled;
mod constant;
mod error;
mod kind;
mod model;

pub use compiled::{CompileOptions, Compiled};
pub use error::{Error, Result};
pub use input::{DateOrder, DecimalMark, ReadOptions, Spelling, TableOrder};
pub use model::Model;

// The business of the command line and of the Python package; any of it may change in any release.
#[doc(hidden)]
pub mod agents;
#[doc(hidden)]
pub mod bayes;
#[doc(hidden)]
pub mod bounds;
#[doc(hidden)]
pub mod classify;
#[doc(hidden)]
pub mod dialogue;
#[doc(hidden)]
pub mod healthy;
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod learn;
#[doc(hidden)]
pub mod math;
#[doc(hidden)]
pub mod mdp;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod pomdp;
#[doc(hidden)]
pub mod sequence;
#[doc(hidden)]
pub mod stored;
#[doc(hidden)]
pub mod watch;
#[doc(hidden)]
pub use {compiled::Contents, constant::Constant, kind::ModelKind};

/// The Rust examples of release 0.1, which must keep working.
#[cfg(doctest)]
#[doc = include_str!("../../ffi-tests/releases/0.1/examples.md")]
struct ReleasedExamples;

/// Those of release 0.2.
#[cfg(doctest)]
#[doc = include_str!("../../ffi-tests/releases/0.2/examples.md")]
struct ReleasedExamples02;
