//! A monitor's image, with the memory to run it in.

use itertools::Itertools;
use pyo3::prelude::*;
use self_cell::MutBorrow;
use surmise::internal::image::Kind;
use surmise::{Image, Word};
use surmise_host::agents::allocate;
use surmise_host::stored::{Dump, image_facts};
use surmise_host::{Compiled, Model, Result, bail, error};

use crate::stored::Source;

const WANTED: &str = "compiled image (surmise.load reads a model file)";

/// What a monitor is made from.
#[derive(FromPyObject)]
pub enum Origin<'py> {
    Model(PyRef<'py, crate::model::Model>),
    Image(Source),
}

pub struct Flash {
    words: Vec<u32>,
    pub memory: MutBorrow<Vec<Word>>,
}

impl Flash {
    /// `noun` is what an image of this kind holds.
    pub fn new(
        origin: &Origin,
        (kind, noun): (Kind, &str),
        compile: impl FnOnce(&Model) -> Result<Compiled> + Send,
    ) -> Result<Self> {
        let words = match origin {
            Origin::Model(model) => {
                let (py, model) = (model.py(), &model.inner);
                py.detach(|| compile(model))?.image().to_vec()
            }
            Origin::Image(source) => source.search(WANTED, |dump| find(&dump, (kind, noun)))?,
        };
        let memory = allocate(Image::new(&words)?.memory_words())?;
        Ok(Self { words, memory: MutBorrow::new(memory) })
    }

    pub fn image(&self) -> Result<Image<'_>> {
        Ok(Image::already_checked(&self.words)?)
    }

    /// List 0 has the variables or the sensors, and list `1 + v` the states of variable `v`.
    pub fn names(&self, list: u32) -> Result<Vec<String>> {
        let Ok(names) = self.image()?.names() else {
            bail!("unsupported", "this image has no names, as after --strip-names; give its model");
        };
        (0..names.count(list)?).map(|index| Ok(names.get(list, index)?.to_owned())).collect()
    }
}

fn find(dump: &Dump, (kind, noun): (Kind, &str)) -> Result<Vec<u32>> {
    if !dump.found.iter().any(|found| found.is_image) {
        bail!("unsupported", "this is a snapshot, not an image");
    }
    let images = dump.found.iter().filter_map(|found| found.words.as_deref());
    let fitting = images.filter(|words| Image::new(words).is_ok_and(|image| image.is(kind)));
    let several = |_| error!("ambiguous", "there is more than one image of {noun}; give one alone");
    match fitting.dedup().at_most_one().map_err(several)? {
        Some(words) => Ok(words.to_vec()),
        None => {
            let holds = &image_facts(dump.image()?)?["holds"];
            bail!("unsupported", "this image holds {holds}, where {noun} is needed")
        }
    }
}
