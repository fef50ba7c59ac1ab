//! A continuous variable's cut points.

use itertools::chain;
use surmise::bayes::readings::bin;

/// How a continuous reading is cut into a variable's states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// Rising, and one fewer than the states. A value on a cut belongs to the state above.
    pub points: Vec<f32>,
    pub unit: String,
}

impl Cuts {
    /// The state of a value, by the device's own rule, or `None` for NaN.
    pub fn state(&self, value: f32) -> Option<usize> {
        bin(&self.points, value).map(|state| state as usize)
    }

    /// A name for each state, such as `60_to_80`, which makes a readable constant in C too.
    pub fn state_names(&self) -> Vec<String> {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return vec!["any".into()];
        };
        let between = self.points.windows(2).map(|ends| format!("{}_to_{}", ends[0], ends[1]));
        chain!([format!("below_{first}")], between, [format!("from_{last}")]).collect()
    }
}
