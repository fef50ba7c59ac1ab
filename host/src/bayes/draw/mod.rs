//! Pictures of networks.

mod graph;
mod layout;
mod picture;

pub use graph::{Arrow, Graph, Node};
pub use picture::svg;
