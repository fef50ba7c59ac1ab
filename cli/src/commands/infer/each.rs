//! Answering every case, and printing the answers a batch at a time.

use std::time::Instant;

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::json;
use surmise_host::Result;
use surmise_host::bayes::{Case, Network};
use surmise_host::input::Table;

use super::flags::Infer;
use super::log::CaseReader;
use crate::context::Context;
use crate::report::Report;

/// A batch has about so many probabilities.
const BATCH_NUMBERS: usize = 1 << 16;
/// However large its answers, it keeps each thread busy.
const LEAST_CASES_A_THREAD: usize = 4;

/// The list of `cases`. Each is a `Job` until its batch is full, and is then made into a report.
pub struct Listing<'a, Job> {
    context: &'a Context,
    report: &'a (dyn Fn(&Job) -> Result<Report> + Sync),
    batch: Vec<Job>,
    batch_size: usize,
    printed: usize,
    progress: ProgressBar,
    start: Instant,
}

impl<'a, Job: Sync> Listing<'a, Job> {
    pub fn new(
        network: &Network,
        rows: u64,
        context: &'a Context,
        report: &'a (dyn Fn(&Job) -> Result<Report> + Sync),
    ) -> Result<Self> {
        if context.json {
            context.output().start_list("cases")?;
        }
        let numbers: usize = network.variables().iter().map(|variable| variable.states.len()).sum();
        let batch_size =
            (BATCH_NUMBERS / numbers).max(LEAST_CASES_A_THREAD * rayon::current_num_threads());
        let (progress, start) = (context.progress("cases", rows), Instant::now());
        Ok(Self { context, report, batch: Vec::new(), batch_size, printed: 0, progress, start })
    }

    pub fn push(&mut self, job: Job) -> Result<()> {
        self.batch.push(job);
        if self.batch.len() < self.batch_size { Ok(()) } else { self.print() }
    }

    fn print(&mut self) -> Result<()> {
        let is_json = self.context.json;
        let show = |(index, job): (usize, &Job)| {
            let report = (self.report)(job).unwrap_or_else(|error| Report::of_failure(&error));
            self.progress.inc(1);
            match is_json {
                true => report.json.to_string(),
                false => format!("case {}\n{}\n", self.printed + index + 1, report.text),
            }
        };
        let texts: Vec<_> = self.batch.par_iter().enumerate().map(show).collect();
        self.printed += texts.len();
        self.batch.clear();
        let mut output = self.context.output();
        self.progress.suspend(|| {
            texts.iter().try_for_each(|text| {
                if is_json { output.item(text) } else { output.write(text) }
            })?;
            output.flush()
        })
    }

    /// What follows the list.
    pub fn finish(mut self) -> Result<Report> {
        self.print()?;
        self.progress.finish_and_clear();
        Ok(Report {
            json: json!({"seconds": self.start.elapsed().as_secs_f64()}),
            text: String::new(),
        })
    }
}

impl Infer {
    /// Answers the one case of the flags, or each row of `--cases`. `answer` is told when its work
    /// began. Every row is checked before any is answered.
    pub fn answer_each(
        &self,
        (network, table): (&Network, Option<&Table>),
        context: &Context,
        start: Instant,
        answer: impl Fn(&Case, Instant) -> Result<Report> + Sync,
    ) -> Result<Report> {
        let Some(table) = table else { return answer(&self.only_case(network, context)?, start) };
        let common = self.common_case(network, context)?;
        let (reader, mut rows) = (CaseReader::new(table, network, (self, common), None)?, 0);
        table.for_each_row_even_empty(|row| reader.case(row).map(|_| rows += 1))?;

        let answer = |case: &Case| answer(case, Instant::now());
        let mut listing = Listing::new(network, rows, context, &answer)?;
        table.for_each_row_even_empty(|row| listing.push(reader.case(row)?))?;
        listing.finish()
    }
}
