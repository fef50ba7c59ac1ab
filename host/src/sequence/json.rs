//! Model files in JSON, with errors that name the key and its line.

use itertools::Itertools;
use serde_json::Value;

use crate::input::{NameList, Source};
use crate::{Error, Result, error};

pub struct Document<'a> {
    pub source: &'a Source,
    root: Value,
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a Source) -> Result<Self> {
        let root = serde_json::from_str(source.text()).map_err(|error: serde_json::Error| {
            let cause = error.to_string().replace(&format!(" at line {} ", error.line()), " at ");
            error!("syntax", "this is not valid JSON: {cause}").at_line(error.line())
        })?;
        Ok(Self { source, root })
    }

    /// Places an error on the line where a key is.
    pub fn at(&self, key: &str, error: Error) -> Error {
        self.at_use(key, 0, error)
    }

    /// The same for a key that has been used so many times before.
    pub fn at_use(&self, key: &str, earlier: usize, error: Error) -> Error {
        let (text, quoted) = (self.source.text(), format!("\"{key}\""));
        let offsets = text.match_indices(&quoted).map(|found| found.0);
        let is_key = |offset: &usize| text[offset + quoted.len()..].trim_start().starts_with(':');
        let offset = offsets.filter(is_key).nth(earlier);
        self.source.locate(offset.unwrap_or(0), error)
    }

    pub fn refuse(&self, key: &str, fault: impl std::fmt::Display) -> Error {
        self.at(key, error!("model", "\"{key}\" {fault}"))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.root.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.root[key].is_null()
    }

    pub fn get(&self, key: &str) -> Result<&Value> {
        self.root.get(key).ok_or_else(|| self.refuse(key, "is missing"))
    }

    /// A list of distinct names, which may be written as numbers.
    pub fn names(&self, key: &str) -> Result<NameList> {
        let list =
            self.get(key)?.as_array().ok_or_else(|| self.refuse(key, "must be a list of names"))?;
        let mut names = NameList::default();
        for (index, item) in list.iter().enumerate() {
            let name = match item {
                Value::String(name) if !name.contains('\0') => name.clone(),
                Value::Number(number) => number.to_string(),
                _ => return Err(self.refuse(key, format!("has {item}, which is no name"))),
            };
            if names.insert(&name) != index {
                return Err(self.refuse(key, format!("has {name:?} twice")));
            }
        }
        Ok(names)
    }

    /// Nested lists of numbers with these lengths, flattened.
    pub fn numbers(&self, key: &str, shape: &[usize]) -> Result<Vec<f64>> {
        let mut level = vec![self.get(key)?];
        for (depth, &length) in shape.iter().enumerate() {
            let mut items = Vec::new();
            for (index, list) in level.into_iter().enumerate() {
                let Some(list) = list.as_array().filter(|list| list.len() == length) else {
                    let place =
                        if depth == 0 { "it".into() } else { format!("its list {}", index + 1) };
                    let fault = format!(
                        "must have the shape {shape:?}, but {place} is not a list of {length}"
                    );
                    return Err(self.refuse(key, fault));
                };
                items.extend(list);
            }
            level = items;
        }
        let no_number = |item| self.refuse(key, format!("has {item}, which is no number"));
        level.into_iter().map(|item| item.as_f64().ok_or_else(|| no_number(item))).collect()
    }
}

/// An object with a key on each line, and a line for each row of a table or object of a list.
pub fn write(object: &Value) -> String {
    fn show(value: &Value, indent: usize) -> String {
        let is_row = |first: &Value| first.is_array() || first.is_object();
        match value.as_array().filter(|rows| rows.first().is_some_and(is_row)) {
            Some(rows) => {
                let line = |row| format!("{:indent$}  {}", "", show(row, indent + 2));
                format!("[\n{}\n{:indent$}]", rows.iter().map(line).join(",\n"), "")
            }
            None => value.to_string(),
        }
    }
    let entries = object.as_object().into_iter().flatten().filter(|entry| !entry.1.is_null());
    let mut lines = entries.map(|(key, value)| format!("  \"{key}\": {}", show(value, 2)));
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}
