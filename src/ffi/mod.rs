//! The C ABI. These functions only check and convert; doc comments become the header's.
//!
//! Every function has the same safety contract, stated at the top of the header: each
//! pointer is null or valid for the size given, and a handle came from its `init`.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod boundary;
mod decision;
mod image;
#[cfg(surmise_staticlib)]
mod runtime;
mod snapshot;
mod status;

mod agents;
mod bayes;
mod bounds;
mod classify;
mod healthy;
mod lookahead;
mod mdp;
mod pomdp;
mod sequence;
