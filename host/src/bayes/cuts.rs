//! A continuous variable's cut points.

use itertools::chain;
pub use surmise::bayes::readings::Operator;
use surmise::bayes::readings::{bin, is_far};

/// How a continuous reading is cut into a variable's states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// Rising, and one fewer than the states. A value on a cut belongs to the state above.
    pub points: Vec<f32>,
    pub unit: String,
    /// The lowest and highest value that is not far outside all that the model was learned from.
    pub range: Option<[f32; 2]>,
    /// How the value comes from other readings, if no sensor gives it.
    pub formula: Option<Formula>,
}

/// A derived reading, made from the raw values of two variables of the same tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub operator: Operator,
    /// Their names, with no suffix for a slice. Each has cuts, and no formula of its own.
    pub operands: [String; 2],
}

impl Cuts {
    /// Whether these are finite, rising, and one fewer than so many states.
    pub fn are_points_for(points: &[f32], states: usize) -> bool {
        let are_finite = points.iter().all(|point| point.is_finite());
        points.len() + 1 == states && are_finite && points.is_sorted_by(|a, b| a < b)
    }

    /// The state of a value, by the device's own rule, or `None` for NaN.
    pub fn state(&self, value: f32) -> Option<usize> {
        bin(&self.points, value).map(|state| state as usize)
    }

    /// Whether a value is outside the range, by the device's own rule.
    pub fn is_far(&self, value: f32) -> bool {
        self.range.is_some_and(|range| is_far(range, value))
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
