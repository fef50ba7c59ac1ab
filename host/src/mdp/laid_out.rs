//! An MDP from a program's arrays, kept as the solver reads it. That is 12 bytes a transition, where
//! an [`Mdp`] takes 32, and filling those can take longer than solving.

use std::any::{Any, TypeId};
use std::sync::OnceLock;

use serde_json::Value;
use surmise::mdp::MdpView;

use super::parts::Parts;
use super::{Mdp, Transition, check_discount};
use crate::input::{MAX_ENTRIES, normalize_row};
use crate::{CompileOptions, Compiled, ModelKind, Result, bail};

/// An available action of a state, whose reward is the same for every outcome.
pub struct Pair<'a> {
    pub state: u32,
    pub action: u32,
    pub reward: f64,
    pub successors: &'a [u32],
    pub probabilities: &'a [f64],
}

pub struct LaidOut {
    /// The names alone.
    outline: Mdp,
    parts: Parts<f64>,
    /// Made when a job needs more than the solver does.
    whole: OnceLock<Mdp>,
}

impl LaidOut {
    /// The pairs come in order of state and action. A [`Builder`](super::Builder) takes more, and says
    /// better what is wrong.
    pub fn new<'a>(
        outline: Mdp,
        pairs: impl Iterator<Item = Pair<'a>> + Clone,
        normalize: bool,
    ) -> Result<Self> {
        let counts = pairs.clone().fold((0, 0), |(n, m), pair| (n + 1, m + pair.successors.len()));
        if !(1..=MAX_ENTRIES).contains(&counts.1) {
            bail!("limit", "there must be from 1 to {MAX_ENTRIES} transitions");
        }
        let parts = outline.write_parts(counts, 1.0, |structure, rewards, probabilities| {
            for pair in pairs {
                let key = (pair.state, pair.action);
                let (index, places) = structure.add(key, pair.successors.iter().copied())?;
                let row = &mut probabilities[places];
                row.copy_from_slice(pair.probabilities);
                normalize_row(row, normalize, || outline.describe_pair(key.0, key.1))?;
                rewards[index] = pair.reward + 0.0;
            }
            Ok(())
        })?;
        let laid_out = Self { outline, parts, whole: OnceLock::new() };
        laid_out.view(1.0)?;
        Ok(laid_out)
    }

    /// The model without its transitions.
    pub fn outline(&self) -> &Mdp {
        &self.outline
    }

    pub fn view(&self, discount: f64) -> Result<MdpView<'_, f64>> {
        let discount = check_discount(discount)?;
        Ok(MdpView::from_parts(&self.parts.0, &self.parts.1)?.with_discount(discount)?)
    }

    fn whole(&self) -> &Mdp {
        self.whole.get_or_init(|| {
            let view = self.view(1.0).expect("it was checked when it was made");
            let mut transitions = Vec::with_capacity(view.sizes().transitions);
            for state in 0..view.states() {
                let pairs = view.pairs_of(state as usize).into_iter().flatten();
                for row in pairs.filter_map(|pair| view.row(pair).ok()) {
                    let (first, action, reward) = (transitions.len(), row.action, row.reward);
                    transitions.extend(row.outcomes().map(|(next, probability)| Transition {
                        state,
                        action,
                        next: next as u32,
                        probability,
                        reward,
                    }));
                    transitions[first..].sort_by_key(|transition| transition.next);
                }
            }
            Mdp { transitions, ..self.outline.clone() }
        })
    }
}

impl ModelKind for LaidOut {
    fn noun(&self) -> &'static str {
        self.outline.noun()
    }

    fn facts(&self) -> Value {
        self.whole().facts()
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        self.whole().compile(options)
    }

    fn write(&self, extension: &str) -> Result<String> {
        self.whole().write(extension)
    }

    fn draw(&self) -> Result<String> {
        self.whole().draw()
    }

    fn stands_for(&self, kind: TypeId) -> Option<&dyn Any> {
        (kind == TypeId::of::<Mdp>()).then(|| self.whole() as &dyn Any)
    }
}
