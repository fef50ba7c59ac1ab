//! `surmise dialogue`.

use std::path::PathBuf;

use serde_json::{Value, json};
use surmise_host::dialogue::{Browsing, Columns, Fitting, Log};
use surmise_host::output::{csv_text, write_files};
use surmise_host::{CompileOptions, ModelKind, Result, bail};

use super::study::{Study, decimal};
use crate::context::Context;
use crate::report::{Report, aligned};

const EXAMPLES: &str = "Examples:
  surmise dialogue calls.csv --state greeted,ac,ap,dc,dd,dh,confirmed --discount 0.95 -o out/policy
  surmise dialogue calls.csv --state filled --state filled,distress --discount 0.95
  surmise dialogue calls.csv --state confirmed --browse filled,distress --plot value.svg --discount 0.95";

const CAUTION: &str =
    "A fitted value is an estimate, not a measured gain. The best of several noisy actions looks
better than it is. Unless the logged actions were chosen at random, even a held-out value can
credit an action with what prompted it. Only exploratory data or a live trial shows more.";

/// Learn a policy from a log of dialogues, or of any controller's episodes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Dialogue {
    /// A CSV file with a row for each turn
    log: PathBuf,
    /// The columns that make the state; repeat it to compare others with the first
    #[arg(long, value_name = "COLUMN,…", required = true)]
    state: Vec<String>,
    /// What a reward one turn later is worth
    #[arg(long, value_name = "G")]
    discount: f64,
    /// Choose only actions taken this often in a state; where none was, behave as logged
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_count: u32,
    /// Also judge on the last N dialogues, after fitting to the rest [default: a quarter]
    #[arg(long, value_name = "N")]
    held_out: Option<usize>,
    /// Show value against one or two columns
    #[arg(long, value_name = "A[,B]")]
    browse: Option<String>,
    /// Draw what --browse shows
    #[arg(long, value_name = "FILE.svg", requires = "browse")]
    plot: Option<PathBuf>,
    /// Write the empirical MDP
    #[arg(long, value_name = "FILE.csv")]
    mdp: Option<PathBuf>,
    /// Write the policy
    #[arg(long, value_name = "FILE.csv")]
    policy: Option<PathBuf>,
    /// Write the policy's image, as NAME.smi, NAME.c and NAME.h in DIR
    #[arg(short, long, value_name = "DIR/NAME")]
    output: Option<PathBuf>,
    /// Number the image's states and actions from 0, even if their names are other whole numbers
    #[arg(long, requires = "output")]
    renumber: bool,
    /// The column that tells dialogues apart
    #[arg(long, value_name = "NAME", default_value = "dialogue")]
    dialogue_column: String,
    /// The column that orders a dialogue's turns
    #[arg(long, value_name = "NAME", default_value = "turn")]
    turn_column: String,
    /// The column of the system's actions
    #[arg(long, value_name = "NAME", default_value = "action")]
    action_column: String,
    /// The column of rewards
    #[arg(long, value_name = "NAME", default_value = "reward")]
    reward_column: String,
}

fn split(list: &str) -> Vec<&str> {
    list.split(',').map(str::trim).collect()
}

impl Dialogue {
    pub fn run(self, context: &Context) -> Result<Report> {
        surmise_host::mdp::check_discount(self.discount)?;
        let states: Vec<_> = self.state.iter().map(|list| split(list)).collect();
        let browsed = self.browse.as_deref().map(split).unwrap_or_default();
        if browsed.len() > 2 {
            bail!("usage", "--browse takes one column or two");
        }
        let columns = Columns {
            dialogue: self.dialogue_column.clone(),
            turn: self.turn_column.clone(),
            action: self.action_column.clone(),
            reward: self.reward_column.clone(),
        };
        let source = context.source(&self.log)?;
        let log = Log::read(&source, &columns, &[states.concat(), browsed.clone()].concat())?;
        let (dialogues, discount) = (log.dialogue_count(), self.discount);
        let fitting = Fitting { discount, min_count: self.min_count };
        let held_out = self.held_out.unwrap_or(dialogues / 4);
        if held_out >= dialogues {
            bail!("usage", "--held-out must leave some of the {dialogues} dialogues");
        }

        let trajectories: Vec<_> = states.iter().map(|state| log.trajectories(state)).collect();
        let study = |(state, seen)| Study::new(state, seen, fitting, held_out);
        let studies = states.iter().map(Vec::as_slice).zip(&trajectories).map(study);
        let studies = studies.collect::<Result<Vec<_>>>()?;
        let browsing =
            (!browsed.is_empty()).then(|| Browsing::new(&log, &states[0], &browsed, fitting));
        let browsing = browsing.transpose()?;
        self.write(&studies[0], browsing.as_ref())?;

        let mut json = studies[0].json();
        json["simulated"] = log.is_simulated.into();
        json["dialogues"] = dialogues.into();
        json["turns"] = log.turn_count().into();
        json["mean_return"] = log.mean_return(discount).into();
        json["alternatives"] = studies[1..].iter().map(Study::json).collect();
        let mut text = format!(
            "{dialogues} {}dialogues of {} turns earned {} on average; the last {held_out} are held out.\n\n{}\n{}",
            if log.is_simulated { "simulated " } else { "" },
            log.turn_count(),
            decimal(log.mean_return(discount)),
            side_by_side(&studies),
            studies[0].policy_table(),
        );
        if let Some(browsing) = &browsing {
            json["browse"] = browsing_json(browsing);
            text += &format!("\n{}", browsing_table(browsing));
        }
        Ok(Report { json, text: format!("{text}\n{CAUTION}\n") })
    }

    /// Makes every file's contents before it writes any.
    fn write(&self, study: &Study, browsing: Option<&Browsing>) -> Result<()> {
        let mut files = Vec::new();
        if let Some((path, browsing)) = self.plot.as_deref().zip(browsing) {
            files.push((path, browsing.svg()?));
        }
        if let Some(path) = self.mdp.as_deref() {
            files.push((path, study.empirical.mdp(|_, _| true).write("csv")?));
        }
        if let Some(path) = self.policy.as_deref() {
            let states = study.states().iter().enumerate();
            let rows = states
                .map(|(state, name)| [name.as_str(), study.choice(state).unwrap_or("as_logged")]);
            files.push((path, csv_text([["state", "action"]].into_iter().chain(rows))));
        }
        let mut options = CompileOptions::default();
        (options.discount, options.policy_only) = (Some(self.discount), true);
        options.renumber = self.renumber;
        let compile = |_| study.empirical.following(&study.fit.policy).compile(&options);
        let image = self.output.as_ref().map(compile).transpose()?;
        write_files(&files, &[&self.log])?;
        image.zip(self.output.as_ref()).map_or(Ok(()), |(image, stem)| image.save(stem))
    }
}

fn side_by_side(studies: &[Study]) -> String {
    let mut rows: Vec<_> =
        studies[0].summary().into_iter().map(|(label, _)| vec![label.to_owned()]).collect();
    for study in studies {
        rows.iter_mut().zip(study.summary()).for_each(|(row, (_, figure))| row.push(figure));
    }
    aligned(rows)
}

fn browsing_json(browsing: &Browsing) -> Value {
    let cells = browsing.cells.iter().map(|cell| {
        json!({
            "levels": cell.levels,
            "turns": cell.turns,
            "logged_value": cell.logged_value,
            "fitted_value": cell.fitted_value,
            "mean_return": cell.mean_return,
        })
    });
    json!({"features": browsing.features, "cells": cells.collect::<Value>()})
}

fn browsing_table(browsing: &Browsing) -> String {
    let headings = ["turns", "fitted", "logged", "really earned"].map(String::from);
    let rows = browsing.cells.iter().map(|cell| {
        let values = [cell.fitted_value, cell.logged_value, cell.mean_return].map(decimal);
        [&cell.levels[..], &[cell.turns.to_string()], &values].concat()
    });
    aligned([[&browsing.features[..], &headings].concat()].into_iter().chain(rows))
}
