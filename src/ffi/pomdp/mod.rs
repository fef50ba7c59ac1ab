//! Partially observable MDPs.

mod belief;
mod controller;
