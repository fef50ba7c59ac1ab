//! `surmise convert`.

use std::path::PathBuf;

use serde_json::json;
use surmise_host::bayes::formats::write_evidence;
use surmise_host::input::extension;
use surmise_host::output::write_files;
use surmise_host::{Result, bail};

use super::readings::readings;
use crate::context::Context;
use crate::report::Report;

const EXAMPLES: &str = "Examples:
  surmise convert pump.xdsl pump.bif
  surmise convert pump.bif pump.uai --given Noise=loud";

/// Save a model in another format
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Convert {
    /// A model file of any kind
    input: PathBuf,
    /// The new file; for a network .bif, .xml, .net, .xdsl, .dne, .dsc or .uai, and for an
    /// influence diagram .xml, .net, .xdsl or .dne
    output: PathBuf,
    /// A reading for the .evid file beside a .uai file; repeat for more
    #[arg(long, value_name = "VAR=STATE", allow_hyphen_values = true)]
    given: Vec<String>,
}

impl Convert {
    pub fn run(self, context: &Context) -> Result<Report> {
        let format = extension(&self.output);
        if !self.given.is_empty() && format != "uai" {
            bail!("usage", "--given applies only when writing a .uai file");
        }
        let model = context.load(&self.input)?;
        let text = model.kind().write(&format).map_err(|error| error.in_file(&self.output))?;
        let mut facts = json!({"written": self.output.to_string_lossy()});
        let (mut files, path) =
            (vec![(self.output.as_path(), text)], self.output.with_extension("evid"));
        if !self.given.is_empty() {
            let evidence = readings(&*model.network()?, &self.given)?;
            facts["evidence"] = path.to_string_lossy().into();
            files.push((&path, write_evidence(&evidence)));
        }
        write_files(&files, &[&self.input])?;
        if format == "uai" && extension(&self.input) != "uai" {
            context.warn("UAI has no names: variables and states are numbered from 0, in order");
        }
        Ok(Report::facts(facts))
    }
}
