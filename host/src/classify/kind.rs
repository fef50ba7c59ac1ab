//! A classifier as a kind of model, and its JSON.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use surmise::classify::internal::Rules;
use unicode_normalization::UnicodeNormalization;

use super::words::{Word, words_of};
use super::{Method, Topics};
use crate::sequence::json::{self, Document};
use crate::{CompileOptions, Compiled, Error, ModelKind, Result, bail};

pub(crate) fn read(document: &Document) -> Result<Topics> {
    if !document.has("classifier") {
        let cause = "a JSON model needs the key \"emission\", for an HMM, or \"classifier\"";
        return Err(Error::new("unsupported", cause));
    }
    let name = document.get("classifier")?;
    let method = Method::ALL.into_iter().find(|method| name == method.name());
    let (labels, words) = (document.names("labels")?, document.names("words")?);
    if labels.is_empty() {
        return Err(document.refuse("labels", "is empty"));
    }
    let rules = match document.get("word_rules").map_or(Some(1), Value::as_u64) {
        Some(1) => Rules::Runs,
        Some(2) => Rules::Scripts,
        _ => return Err(document.refuse("word_rules", "must be 1 or 2")),
    };
    let mut keys = FxHashSet::default();
    for written in words.iter() {
        let is_whole = |word: &Word| word.spelling(rules).nfd().eq(written.nfd());
        let fault = match words_of(written, rules).pop().filter(is_whole) {
            None => "is not one word in lower case",
            Some(word) if !keys.insert(word.key()) => "is another form of an earlier word",
            Some(_) => continue,
        };
        return Err(document.refuse("words", format!("has {written:?}, which {fault}")));
    }
    let methods = "must be multinomial, bernoulli or logistic";
    let method = method.ok_or_else(|| document.refuse("classifier", methods))?;
    let flag = document.get("multilabel")?.as_bool();
    Ok(Topics {
        method,
        is_multilabel: flag
            .ok_or_else(|| document.refuse("multilabel", "must be true or false"))?,
        frequencies: document.numbers("frequencies", &[words.len()])?,
        biases: document.numbers("biases", &[labels.len()])?,
        weights: document.numbers("weights", &[words.len(), labels.len()])?,
        labels,
        rules,
        words,
    })
}

impl ModelKind for Topics {
    fn noun(&self) -> &'static str {
        "a text classifier"
    }

    fn facts(&self) -> Value {
        json!({
            "kind": "classifier",
            "method": self.method.name(),
            "multilabel": self.is_multilabel,
            "labels": self.labels.len(),
            "words": self.words.len(),
            "word_rules": self.rules as u8,
        })
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        options.allow_only(self.noun(), &[])?;
        self.image(&self.fitted(options)?, options)
    }

    fn write(&self, extension: &str) -> Result<String> {
        if extension != "json" {
            bail!("unsupported", "a classifier is saved as .json, not .{extension}");
        }
        Ok(json::write(&json!({
            "classifier": self.method.name(),
            "multilabel": self.is_multilabel,
            "labels": self.labels[..],
            "biases": self.biases,
            "word_rules": self.rules as u8,
            "words": self.words[..],
            "frequencies": self.frequencies,
            "weights": self.weights.chunks(self.labels.len()).collect::<Vec<_>>(),
        })))
    }
}
