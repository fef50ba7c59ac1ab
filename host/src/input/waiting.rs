//! Following a log's interleaved runs with one engine.

use std::collections::HashMap;

use super::Place;

/// The run that an engine is following, and its state for each run that will go on later.
#[derive(Debug)]
pub struct WaitingRuns<S> {
    current: Option<usize>,
    states: HashMap<usize, S>,
}

impl<S> Default for WaitingRuns<S> {
    fn default() -> Self {
        Self { current: None, states: HashMap::new() }
    }
}

impl<S> WaitingRuns<S> {
    /// If the row at `place` is of another run, sets the current one's state aside, and gives the
    /// state to resume, if any.
    pub fn turn_to(&mut self, place: Place, state: impl FnOnce() -> Option<S>) -> Option<S> {
        let before = std::mem::replace(&mut self.current, (!place.ends_run).then_some(place.run));
        if before == Some(place.run) {
            return None;
        }
        self.states.extend(before.and_then(|run| Some((run, state()?))));
        self.states.remove(&place.run)
    }
}
