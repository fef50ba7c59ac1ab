//! Learning and looking ahead against a model.

pub mod plan;
mod theory;
pub mod train;
