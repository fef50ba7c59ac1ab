//! `surmise infer` on a two-slice network: each case is a tick.

use std::time::Instant;

use surmise::Real;
use surmise_host::bayes::dynamic::{Dynamic, Ticks};
use surmise_host::bayes::{Answer, Case, Network, Variable};
use surmise_host::input::{Keys, Table, TickRule, Timeline, WaitingRuns, sides};
use surmise_host::output::Panel;
use surmise_host::{Result, bail, error};

use super::cases::settle;
use super::each::{Inquiry, Listing};
use super::flags::{Infer, Method};
use super::log::CaseReader;
use super::show::{self, Outcome};
use crate::context::Context;
use crate::report::Report;

impl Infer {
    /// The network's two slices, unless the flags treat it as an ordinary one, by using a name with
    /// its suffix or by choosing another method. `headings` are those of `--cases`.
    pub(super) fn slices(&self, network: &Network, headings: &[String]) -> Result<Option<Dynamic>> {
        let has_time_flags = self.has_time_flags();
        match self.method {
            Method::Filter => Dynamic::required(network).map(Some),
            Method::Auto if has_time_flags => Dynamic::required(network).map(Some),
            _ if has_time_flags => Err(error!(
                "usage",
                "--run, --time, --tick, --predict and --plot apply only to filtering"
            )),
            Method::Auto if self.evidence.is_none() => {
                let given = self.given.iter().chain(&self.likelihood);
                let given = given.flat_map(|text| sides(text).map(|parts| parts.0));
                // Until the slices are known, a comma may part two names or be within one.
                let listed = self.query.iter().chain(&self.joint);
                let listed = listed.flat_map(|text| text.split(',').chain([text.as_str()]));
                let others = self.sensors_for.iter().chain(headings).map(String::as_str);
                let names: Vec<_> = given.chain(listed).chain(others).collect();
                Ok(Dynamic::meant_by(network, &names))
            }
            _ => Ok(None),
        }
    }

    /// Without a flag, a column with a usual heading serves, unless a variable has that name.
    fn keys(&self, network: &Network, table: &Table) -> Result<Keys> {
        let ignored = self.ignored_columns(table)?;
        let is_free = |column: usize| {
            !ignored.contains(&column) && network.find(&table.headings()[column]).is_err()
        };
        Ok(Keys::named(table, &self.run, &self.time)?.or(Keys::usual(table, is_free)))
    }
}

/// One tick's readings and answers.
struct Tick {
    case: Case,
    outcome: Result<Outcome>,
    forecast: Option<Outcome>,
}

struct Filtering<'a> {
    network: &'a Network,
    flags: &'a Infer,
    context: &'a Context,
    /// What the flags say, and what a forecast is about.
    common: Case,
    ahead: Case,
    /// The variables that a plot shows.
    plotted: Vec<usize>,
}

impl Tick {
    /// A variable's probabilities, which are NaN if the row was impossible.
    fn belief(&self, variable: usize, states: usize) -> Vec<f64> {
        let asked = self.case.query.iter().position(|&own| own == variable);
        let is_read_as = |state| f64::from(self.case.evidence.contains(&(variable, state)));
        match (&self.outcome, asked) {
            (Ok(outcome), Some(place)) => outcome.answer.marginals[place].clone(),
            (Ok(_), None) => (0..states).map(is_read_as).collect(),
            (Err(_), _) => vec![f64::NAN; states],
        }
    }
}

fn outcome(answer: Answer, began: Instant) -> Outcome {
    Outcome { answer, method: "filter", seconds: began.elapsed().as_secs_f64() }
}

impl Filtering<'_> {
    fn advance<T: Real>(&self, ticks: &mut Ticks<T>, case: Case) -> Result<Tick> {
        let began = Instant::now();
        let outcome = ticks.answer(&case).map(|answer| outcome(answer, began));
        let forecast =
            self.flags.predict.map(|count| ticks.predict(count, &self.ahead.query)).transpose()?;
        let forecast = forecast.map(|all| self::outcome(Answer::new(f64::NAN, all), began));
        Ok(Tick { case, outcome, forecast })
    }

    fn report(&self, tick: &Tick) -> Result<Report> {
        let show = |case, outcome| show::report(self.network, case, outcome, self.context.json);
        let mut report = match &tick.outcome {
            Ok(outcome) => show(&tick.case, outcome),
            Err(error) if self.flags.cases.is_some() => Report::of_failure(error),
            Err(error) => return Err(error.clone()),
        };
        if let Some(forecast) = tick.forecast.as_ref().filter(|_| self.context.json) {
            report.json["forecast"] = show(&self.ahead, forecast).json["marginals"].take();
        }
        Ok(report)
    }

    /// People are shown the last forecast alone.
    fn closing(&self, forecast: Option<&Outcome>) -> String {
        let Some((forecast, count)) = forecast.zip(self.flags.predict) else {
            return String::new();
        };
        let text = show::report(self.network, &self.ahead, forecast, false).text;
        format!("\n{count} ticks after the last case\n{text}")
    }

    fn once<T: Real>(&self, ticks: &mut Ticks<T>) -> Result<Report> {
        let mut case = self.common.clone();
        settle(self.network, None, &mut case)?;
        let tick = self.advance(ticks, case)?;
        let report = self.report(&tick)?;
        Ok(Report { text: report.text + &self.closing(tick.forecast.as_ref()), ..report })
    }

    /// Every row is checked before any is answered.
    fn replay<T: Real>(&self, ticks: &mut Ticks<T>, table: &Table) -> Result<Report> {
        let Self { network, flags, context, .. } = *self;
        let rule = flags.tick.map_or(TickRule::OfModel(network.tick()), TickRule::Given);
        let timeline = Timeline::new(table, flags.keys(network, table)?, rule)?;
        let common = self.common.clone();
        let reader =
            CaseReader::new(table, network, (flags, common), None, Some(&|c| timeline.uses(c)))?;
        let (mut rows, mut gaps) = (0, 0u64);
        timeline.for_each_row(|row, place| {
            (rows, gaps) = (rows + 1, gaps + u64::from(place.ticks > 1));
            reader.case(row).map(drop)
        })?;

        let panel = |&variable: &usize| {
            let Variable { name, states, .. } = &network.variables()[variable];
            Panel {
                title: format!("belief in {name}"),
                lines: states.clone(),
                is_logarithmic: false,
            }
        };
        let panels = self.plotted.iter().map(panel).collect();
        let mut plot = flags.start_plot(panels, rows, (table, &timeline))?;
        let report = |tick: &Tick| self.report(tick);
        let mut listing = Listing::new(network, rows, context, &report)?;
        let (mut waiting, mut last_forecast) = (WaitingRuns::default(), None);
        timeline.for_each_row(|row, place| {
            if let Some(belief) = waiting.turn_to(place, || ticks.set_aside()) {
                ticks.resume(&belief);
            }
            ticks.skip_to(place.ticks)?;
            let mut tick = self.advance(ticks, reader.case(row)?)?;
            last_forecast = tick.forecast.take_if(|_| !context.json);
            if let Some(plot) = &mut plot {
                plot.answer(self.plotted.iter().flat_map(|&v| tick.belief(v, network.states(v))));
            }
            listing.push(tick)
        })?;
        flags.save_plot(plot, context)?;
        let mut report = listing.finish()?;
        if let Some(tick) = timeline.tick() {
            (report.json["tick"], report.json["gaps"]) = (tick.to_string().into(), gaps.into());
        }
        Ok(Report { text: self.closing(last_forecast.as_ref()), ..report })
    }
}

pub fn filter<T: Real>(model: &Dynamic, inquiry: &Inquiry) -> Result<Report> {
    let Inquiry { flags, table, context, .. } = *inquiry;
    if flags.needs_junction_tree() {
        bail!("usage", "--mpe, --joint, --likelihood and --sensors-for do not apply to filtering");
    }
    let network = &model.first;
    let common = flags.common_case(network, context)?;
    let asked = Some(common.query.clone()).filter(|query| !query.is_empty());
    // Sensors that last come after the causes, since the log shows them already.
    let mut lasting = model.persistent();
    lasting.sort_by_key(|&variable| network.variables()[variable].cuts.is_some());
    let plotted = asked.clone().unwrap_or(lasting);
    let ahead = Case { query: asked.unwrap_or((0..model.count()).collect()), ..Case::default() };
    let filtering = Filtering { network, flags, context, common, ahead, plotted };
    let run = |ticks: &mut Ticks<T>| {
        ticks.is_integer = flags.integer;
        match table {
            Some(table) => Ok(filtering.replay(ticks, table)),
            None => Ok(filtering.once(ticks)),
        }
    };
    model.filter(run).map_err(|error| error.in_file(&flags.model))?
}
