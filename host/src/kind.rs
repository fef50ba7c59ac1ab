//! What every kind of model can do.

use std::any::{Any, TypeId};

use serde_json::Value;

use crate::{CompileOptions, Compiled, Result, bayes, error};

/// A model of any kind, as a reader gives it.
pub type AnyModel = Box<dyn ModelKind>;

pub trait ModelKind: Any + Send + Sync {
    /// The kind in words, such as "an MDP".
    fn noun(&self) -> &'static str;

    /// A JSON object for `surmise info`: `kind`, then sizes.
    fn facts(&self) -> Value;

    /// Makes the image.
    fn compile(&self, options: &CompileOptions) -> Result<Compiled>;

    /// The text of a file with this lower-case extension.
    fn write(&self, extension: &str) -> Result<String> {
        Err(error!("unsupported", "{} cannot be saved as .{extension}", self.noun()))
    }

    /// The same model as a Bayesian network, if it has that form.
    fn to_network(&self) -> Option<Result<bayes::Network>> {
        None
    }

    /// The same model as another kind, if it is only a compact form of that.
    fn stands_for(&self, _kind: TypeId) -> Option<&dyn Any> {
        None
    }

    /// A picture, as SVG.
    fn draw(&self) -> Result<String> {
        Err(error!("unsupported", "{} cannot be drawn", self.noun()))
    }
}
