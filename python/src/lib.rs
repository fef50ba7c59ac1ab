//! `surmise._native`, on which the Python package stands. `surmise/_native.pyi` gives its types.

#![warn(clippy::disallowed_methods)]

mod agents;
mod bounded;
mod building;
mod command;
mod failure;
mod job;
mod json;
mod lookahead;
mod model;
mod monitors;
mod queries;
mod stored;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::agents::{
        LinearAgent, PhasedAgent, Snapshot, TabularAgent, learning_curve, tile_code,
    };
    #[pymodule_export]
    use crate::building::{
        arrays::mdp_from_arrays, episodes::mdp_from_episodes, exploring::mdp_from_function,
        tables::network_from_tables,
    };
    #[pymodule_export]
    use crate::command::{Reply, main, run};
    #[pymodule_export]
    use crate::lookahead::{Planner, Random};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    use crate::monitors::{Filter, Healthy};
    #[pymodule_export]
    use crate::stored::write_file;
}
