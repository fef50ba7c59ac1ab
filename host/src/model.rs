//! A model of any kind, and the choice of its reader.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::input::Source;
use crate::kind::{AnyModel, ModelKind};
use crate::learn::Saved;
use crate::sequence::json::Document;
use crate::sequence::{grammar, hmm};
use crate::{
    CompileOptions, Compiled, Error, ReadOptions, Result, bail, bayes, bounds, classify, healthy,
    mdp, output, pomdp,
};

const EXTENSIONS: &str = ".bif, .xml, .xmlbif, .net, .xdsl, .dne, .dnet, .dsc, .uai, .csv, .mdp, .pomdp, .alpha, .pg, .json or .pcfg";

/// A JSON file names its kind, or is known by its keys.
fn read_json(source: &Source) -> Result<AnyModel> {
    if mdp::Policy::is_saved_in(source) {
        let cause = "an MDP's policy needs its model: give that first, and this file as --policy";
        return Err(Error::new("unsupported", cause));
    } else if let Some(policy) = pomdp::NamedPolicy::read(source)? {
        return Ok(Box::new(policy));
    }
    let document = &Document::parse(source)?;
    Ok(match document.get("kind").ok().and_then(Value::as_str) {
        Some("network") => Box::new(Saved::read(document)?),
        Some("healthy") => Box::new(healthy::read(document)?),
        _ if source.text().contains("\"emission\"") => Box::new(hmm::read(document)?),
        _ => Box::new(classify::read(document)?),
    })
}

/// Reads a file in the format that its extension names.
fn read(source: &Source) -> Result<AnyModel> {
    Ok(match source.extension().as_str() {
        "bif" | "net" | "hugin" | "uai" | "xml" | "xmlbif" | "bifxml" | "xbif" | "xdsl" | "dne"
        | "dnet" | "dsc" => bayes::formats::read(source)?,
        "pomdp" | "mdp" => pomdp::cassandra::read(source)?,
        "json" => read_json(source)?,
        "neta" => bail!("unsupported", "this is Netica's binary format; save it there as .dne"),
        "alpha" | "pg" => Box::new(pomdp::NumberedPolicy::read(source)?),
        "pcfg" => Box::new(grammar::read(source)?),
        "csv" | "tsv" => match bounds::read(source)? {
            Some(layered) => Box::new(layered),
            None => Box::new(mdp::table::read(source)?),
        },
        _ => bail!(
            "unsupported",
            "not a model that can be read; the extension picks the format: {EXTENSIONS}"
        ),
    })
}

/// A model that has been read and checked.
pub struct Model {
    kind: AnyModel,
    path: PathBuf,
    warnings: Vec<String>,
}

impl Model {
    /// Reads a file. Its extension, in any letter case, picks the format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ReadOptions::default())
    }

    /// Like [`load`](Self::load), with options.
    pub fn load_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::from_source(&Source::load(path.as_ref(), options)?)
    }

    /// Reads the contents of a file. `name` picks the format, and appears in errors.
    pub fn parse(name: impl AsRef<Path>, bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        Self::from_source(&Source::decode(name.as_ref(), bytes, options)?)
    }

    /// Whether a file's extension is a model's, and not also a log's.
    #[doc(hidden)]
    pub fn is_named_by(path: &Path) -> bool {
        let extension = format!(".{}", crate::input::extension(path));
        extension != ".csv" && EXTENSIONS.split([',', ' ']).any(|known| known == extension)
    }

    #[doc(hidden)]
    pub fn from_source(source: &Source) -> Result<Self> {
        let kind = read(source).map_err(|error| error.in_file(source.path()))?;
        Ok(Self { kind, path: source.path().to_owned(), warnings: source.take_warnings() })
    }

    #[doc(hidden)]
    pub fn new(kind: impl ModelKind) -> Self {
        Self { kind: Box::new(kind), path: PathBuf::new(), warnings: Vec::new() }
    }

    /// A model that came from no file. Its errors have `name` in place of a file's.
    #[doc(hidden)]
    pub fn named(kind: impl ModelKind, name: &str) -> Self {
        Self { path: name.into(), ..Self::new(kind) }
    }

    #[doc(hidden)]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What was odd about the file, though not wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The findings that a network or diagram was saved with, as names of variables and states.
    /// They are not part of the model, and no answer uses them unless they are given as evidence.
    pub fn saved_findings(&self) -> Vec<(&str, &str)> {
        let network = self.get().or(self.get().map(bayes::diagram::Diagram::network));
        let named = network.into_iter().flat_map(|network| {
            network.saved_findings().iter().map(|&(variable, state)| {
                let variable = &network.variables()[variable];
                (variable.name.as_str(), variable.states[state].as_str())
            })
        });
        named.collect()
    }

    /// Makes an image for firmware.
    pub fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        let compiled = self.kind.compile(options).map_err(|error| error.in_file(&self.path))?;
        Ok(compiled.made_from(&self.path))
    }

    /// Writes the model in the format that the extension names: whole or not at all, and
    /// never over the file that it came from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = self.kind.write(&crate::input::extension(path)).map_err(|e| e.in_file(path))?;
        output::write_files(&[(path, text.as_bytes())], &[&self.path])
    }

    #[doc(hidden)]
    pub fn kind(&self) -> &dyn ModelKind {
        self.kind.as_ref()
    }

    /// The model as a `K`, if it is one.
    #[doc(hidden)]
    pub fn get<K: ModelKind>(&self) -> Option<&K> {
        let own = (self.kind.as_ref() as &dyn Any).downcast_ref();
        own.or_else(|| self.kind.stands_for(TypeId::of::<K>())?.downcast_ref())
    }

    /// The model as a Bayesian network, converted if need be.
    #[doc(hidden)]
    pub fn network(&self) -> Result<Cow<'_, bayes::Network>> {
        match self.kind.to_network() {
            Some(network) => network.map(Cow::Owned),
            None => self.require("a Bayesian network").map(Cow::Borrowed),
        }
    }

    /// The model as a `K`, or an error saying that `needed` was.
    #[doc(hidden)]
    pub fn require<K: ModelKind>(&self, needed: &str) -> Result<&K> {
        self.get().ok_or_else(|| {
            let cause = format!("this is {}, where {needed} is needed", self.kind.noun());
            Error::new("unsupported", cause).in_file(&self.path)
        })
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Model({})", self.kind.facts())
    }
}
