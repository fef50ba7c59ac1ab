//! `surmise info`.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use surmise_host::mdp::{Mdp, check_discount};
use surmise_host::stored::{Dump, Learned, Snapshot, image_facts};
use surmise_host::{Result, bail};

use crate::context::Context;
use crate::report::{Report, aligned, number};

const EXAMPLES: &str = "Examples:
  surmise info pump.bif
  surmise info out/pump.smi
  surmise info flash.bin --model battery.csv";

/// People see so many of the names in each of an image's lists.
const MOST_NAMES: usize = 12;

/// Check a model, an image or a snapshot, and show what it holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// A model file of any kind, an image, a snapshot, or a raw dump of the flash that has them
    file: PathBuf,
    /// The MDP that names a snapshot's states and actions
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The discount of an agent that counts, if its snapshot does not show it [default: 0.95]
    #[arg(long, value_name = "G")]
    discount: Option<f64>,
    /// Show what starts at this byte of a dump [default: the newer snapshot]
    #[arg(long, value_name = "BYTE")]
    offset: Option<usize>,
}

impl Info {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut dump = match context.held(&self.file) {
            Some(_) => None,
            None => Dump::open(&self.file, &context.read_options())?,
        };
        if let Some((dump, offset)) = dump.as_mut().zip(self.offset) {
            dump.keep_only(offset)?;
        }
        let is_asking = self.model.is_some() || self.discount.is_some();
        let report = match &dump {
            Some(dump) if dump.has_snapshots() => self.snapshot(dump, context),
            Some(dump) if !is_asking => dump.image().and_then(image),
            None if !is_asking && self.offset.is_none() => return self.model(context),
            _ => bail!("usage", "--model, --discount and --offset apply only to a snapshot"),
        };
        report.map_err(|error| error.in_file(&self.file))
    }

    fn model(&self, context: &Context) -> Result<Report> {
        let model = context.load(&self.file)?;
        let (mut facts, findings) = (model.kind().facts(), model.saved_findings());
        if findings.is_empty() {
            return Ok(Report::facts(facts));
        }
        facts["saved_findings"] =
            findings.iter().map(|(name, state)| format!("{name}={state}")).collect();
        let mut report = Report::facts(facts);
        report.json["saved_findings"] = findings.into_iter().collect();
        Ok(report)
    }

    fn snapshot(&self, dump: &Dump, context: &Context) -> Result<Report> {
        self.discount.map(check_discount).transpose()?;
        let Some(path) = &self.model else {
            let snapshot = dump.newest(|_| Ok(()))?;
            let Some([states, actions]) = snapshot.table_size() else {
                return Ok(header(dump, &snapshot, snapshot.facts()));
            };
            let learned = snapshot.learned(self.discount)?;
            let actions: Vec<_> = (0..actions).map(|action| (action.to_string(), action)).collect();
            let row = |state: usize| {
                let best = learned.best(state, 0..actions.len());
                let action = best.filter(|&best| learned.row(state)[best].visits > 0);
                Row { name: state.to_string(), number: state, action }
            };
            let rows = (0..states).map(row).collect();
            let table = Table { learned: &learned, actions, rows, sign: 1.0 };
            return Ok(self.with_table(dump, &snapshot, &table, context));
        };
        let model = context.load(path)?;
        let mdp = model.require::<Mdp>("an MDP")?;
        let lessons = mdp.lessons(dump, self.discount.or(mdp.discount))?;
        let actions = mdp.actions.iter().cloned().zip(lessons.actions.iter().copied()).collect();
        let states = mdp.states.iter().zip(&lessons.states).zip(lessons.actions_taken(mdp));
        let rows = states.map(|((name, &number), action)| Row {
            name: name.clone(),
            number,
            action: action.map(|action| action as usize),
        });
        let (learned, sign) = (&lessons.learned, mdp.as_written(1.0));
        Ok(self.with_table(
            dump,
            &lessons.snapshot,
            &Table { learned, actions, rows: rows.collect(), sign },
            context,
        ))
    }

    fn with_table(
        &self,
        dump: &Dump,
        snapshot: &Snapshot,
        table: &Table,
        context: &Context,
    ) -> Report {
        let (mut facts, learned) = (snapshot.facts(), table.learned);
        facts["discount"] = learned.discount.into();
        match learned.discount {
            Some(discount) if learned.is_replanned && self.discount.is_none() => {
                context.warn(format!(
                    "the snapshot does not show its discount; these values are for {discount}, \
                     unless --discount gives another"
                ));
            }
            Some(own) if self.discount.is_some_and(|given| (given - own).abs() > 1e-4) => {
                context.warn(format!(
                    "the snapshot's own discount is {own}, so --discount was not used"
                ));
            }
            _ => {}
        }
        let mut report = header(dump, snapshot, facts);
        table.add_to(&mut report);
        report
    }
}

fn image(words: &[u32]) -> Result<Report> {
    let mut facts = image_facts(words)?;
    let names = std::mem::replace(&mut facts["names"], "stripped".into());
    let mut rows = Vec::new();
    for (title, list) in names.as_object().into_iter().flatten() {
        let all = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        let all: Vec<_> = all.filter(|name| !name.is_empty()).collect();
        let more = if all.len() > MOST_NAMES { ", …" } else { "" };
        rows.push([format!("  {title}"), all[..all.len().min(MOST_NAMES)].join(", ") + more]);
        facts["names"] = "".into();
    }
    let mut report = Report::facts(facts);
    report.text += &aligned(rows);
    report.json["names"] = names;
    Ok(report)
}

/// The facts, and what else is in the dump.
fn header(dump: &Dump, shown: &Snapshot, facts: Value) -> Report {
    let whole: Vec<_> = dump.snapshots().flatten().collect();
    let (mut report, mut rows, mut slots) = (Report::facts(facts), Vec::new(), Vec::new());
    for found in &dump.found {
        let snapshot = whole.iter().find(|snapshot| snapshot.offset == found.offset);
        let holds = match snapshot {
            Some(snapshot) => snapshot.title,
            None if found.words.is_none() => "damaged",
            None if found.is_image => "image",
            None => "unknown",
        };
        let (sequence, is_shown) = (snapshot.map(|own| own.sequence), found.offset == shown.offset);
        slots.push(json!({"offset": found.offset, "holds": holds, "sequence": sequence, "shown": is_shown}));
        rows.push([
            format!("at byte {}", found.offset),
            holds.to_owned(),
            sequence.map(|sequence| format!("sequence {sequence}")).unwrap_or_default(),
            if is_shown { "shown" } else { "" }.to_owned(),
        ]);
    }
    if rows.len() > 1 {
        report.text += &format!("\n{}", aligned(rows));
    }
    report.json["slots"] = slots.into();
    report
}

/// What an agent has learned, under the names that it is shown by.
struct Table<'a> {
    learned: &'a Learned,
    /// Each name, with the device's number.
    actions: Vec<(String, usize)>,
    rows: Vec<Row>,
    /// −1 if values are shown as costs.
    sign: f64,
}

/// A state.
struct Row {
    name: String,
    /// The device's.
    number: usize,
    /// A place in the table's actions.
    action: Option<usize>,
}

impl Table<'_> {
    /// Actions that have not been tried are left out.
    fn add_to(&self, report: &mut Report) {
        let has_visits = self.learned.has_visits;
        let heading = format!("value of each action{}", if has_visits { " (visits)" } else { "" });
        let mut lines = vec![["state".into(), "action".into(), "value".into(), heading]];
        let [mut policy, mut values, mut action_values, mut visits] = [(); 4].map(|()| Map::new());
        for Row { name, number: state, action } in &self.rows {
            let tried = |&(_, action): &(String, usize)| {
                let estimate = self.learned.row(*state).get(action).filter(|own| own.visits > 0)?;
                Some((self.sign * estimate.value + 0.0, estimate.visits))
            };
            let all = || self.actions.iter().filter_map(|own| Some((own.0.as_str(), tried(own)?)));
            let taken = action.map(|action| &self.actions[action]);
            let (action, value) =
                (taken.map(|own| own.0.clone()), taken.and_then(tried).map(|own| own.0));
            let show = |(action, (value, visits))| match has_visits {
                true => format!("{action} {} ({visits})  ", number(value)),
                false => format!("{action} {}  ", number(value)),
            };
            let shown = value.map_or(if taken.is_some() { "untried" } else { "" }.into(), number);
            lines.push([
                name.clone(),
                action.clone().unwrap_or("-".into()),
                shown,
                all().map(show).collect(),
            ]);
            policy.insert(name.clone(), action.into());
            values.insert(name.clone(), value.into());
            action_values
                .insert(name.clone(), all().map(|(action, own)| (action, own.0)).collect());
            visits.insert(name.clone(), all().map(|(action, own)| (action, own.1)).collect());
        }
        report.text += &format!("\n{}", aligned(lines));
        let json = &mut report.json;
        (json["policy"], json["values"]) = (policy.into(), values.into());
        (json["action_values"], json["visits"]) =
            (action_values.into(), has_visits.then_some(visits).into());
    }
}
