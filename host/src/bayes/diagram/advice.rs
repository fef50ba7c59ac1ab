//! What to do next, and what each sensor is worth.

use itertools::Itertools;
use rayon::prelude::*;
use surmise::Image;
use surmise::bayes::Decider;

use super::induction::{Induction, Policy};
use super::model::Diagram;
use crate::math::max;
use crate::watch::to_the_end;
use crate::{Compiled, Result, bail};

/// For each variable, rounding may move an expected utility by this part of itself.
const NOISE: f64 = 1e-15;

/// The outlook from one situation.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    /// The sum of all the utilities, if the open decisions are taken at their best.
    pub expected_utility: f64,
    /// That sum after each action of the next decision, if nothing is awaited.
    pub actions: Vec<f64>,
    /// Otherwise, what it will do; a device does not work this out.
    pub policy: Option<Policy>,
}

/// A diagram, the actions that have been taken, and the readings.
pub struct Situation<'a> {
    diagram: &'a Diagram,
    known: &'a [(usize, usize)],
    /// The decisions that have been taken.
    taken: usize,
    seers: Vec<Option<usize>>,
    /// The image to answer with, in place of induction.
    device: Option<Compiled>,
}

impl<'a> Situation<'a> {
    /// Refuses readings that could not be known yet. Unless it `waits`, the next decision does without
    /// those that it lacks.
    pub fn new(diagram: &'a Diagram, known: &'a [(usize, usize)], waits: bool) -> Result<Self> {
        let is_known = |variable: usize| known.iter().any(|reading| reading.0 == variable);
        let (decisions, names) = (diagram.decisions(), diagram.network().names());
        let taken = decisions.iter().take_while(|decision| is_known(decision.variable)).count();
        let causes = diagram.last_cause(|_| true);
        if let Some(&(early, _)) = known.iter().find(|reading| causes[reading.0] >= Some(taken)) {
            let (early, open) = (&names[early], &names[decisions[taken].variable]);
            bail!(
                "usage",
                "{early} comes after the decision {open}, so give the action of that too"
            );
        }
        let mut seers = diagram.first_seer();
        known.iter().for_each(|reading| seers[reading.0] = None);
        if !waits {
            seers.iter_mut().for_each(|seer| *seer = seer.filter(|&seer| seer > taken));
        }
        Ok(Self { diagram, known, taken, seers, device: None })
    }

    /// Answers as firmware with this image of the diagram would, to the bit.
    pub fn on_device(self, compiled: Compiled) -> Self {
        Self { device: Some(compiled), ..self }
    }

    /// The variable of the first decision that has not been taken.
    pub fn next(&self) -> Option<usize> {
        self.diagram.decisions().get(self.taken).map(|decision| decision.variable)
    }

    /// What the next decision will see, and has not been given.
    pub fn awaited(&self) -> Vec<usize> {
        let is_due = |seer: &Option<usize>| seer.is_some_and(|seer| seer <= self.taken);
        self.seers.iter().positions(is_due).filter(|_| self.next().is_some()).collect()
    }

    pub fn advice(&self) -> Result<Advice> {
        self.advice_with(None)
    }

    /// The outlook if a `sensor` is read before the next decision.
    fn advice_with(&self, sensor: Option<usize>) -> Result<Advice> {
        let awaited = self.awaited().into_iter().chain(sensor).collect_vec();
        match &self.device {
            Some(compiled) => self.by_search(compiled, &awaited),
            None => self.by_induction(&awaited),
        }
    }

    fn by_induction(&self, awaited: &[usize]) -> Result<Advice> {
        let mut seers = self.seers.clone();
        awaited.iter().for_each(|&variable| seers[variable] = Some(self.taken));
        let (mut induction, mut policy) = (Induction::new(self.diagram, self.known, seers), None);
        let chosen_now = self.next().filter(|_| awaited.is_empty());
        let first = self.taken + usize::from(chosen_now.is_some());
        for place in (first..self.diagram.decisions().len()).rev() {
            policy = Some(induction.solve(place)?);
        }
        let utilities = induction.expected_utilities(chosen_now)?;
        let expected_utility = utilities.iter().copied().fold(f64::NEG_INFINITY, max);
        Ok(match chosen_now {
            Some(_) => Advice { expected_utility, actions: utilities, policy: None },
            None => Advice { expected_utility, actions: Vec::new(), policy },
        })
    }

    fn by_search(&self, compiled: &Compiled, awaited: &[usize]) -> Result<Advice> {
        let image = Image::already_checked(compiled.image())?;
        let mut memory = vec![0; image.memory_words()];
        let mut decider = Decider::new(image, &mut memory)?;
        for &(variable, state) in self.known {
            decider.observe(variable as u32, state as u32)?;
        }
        awaited.iter().try_for_each(|&variable| decider.await_reading(variable as u32))?;
        match to_the_end(|budget| decider.run(budget)) {
            Err(surmise::Error::Full) => {
                bail!("limit", "a device cannot await {} readings; give more", awaited.len())
            }
            Err(surmise::Error::OutOfOrder) => bail!(
                "unsupported",
                "the image holds tables for later decisions, so it takes a reading only when a decision sees it"
            ),
            ended => ended?,
        };
        let mut actions = Vec::new();
        if let Some(next) = self.next().filter(|_| awaited.is_empty()) {
            actions.resize(self.diagram.network().states(next), 0.0);
            decider.utilities(&mut actions)?;
        }
        let actions = actions.into_iter().map(f64::from).collect();
        Ok(Advice { expected_utility: decider.expected_utility()?.into(), actions, policy: None })
    }

    /// What each unread variable would add to the expected `utility`, if it alone were read before the
    /// next decision; the highest first. One that an open decision affects cannot be.
    pub fn value_of_information(&self, utility: f64) -> Result<Vec<(usize, f64)>> {
        let (causes, awaited) = (self.diagram.last_cause(|_| true), self.awaited());
        let can_read = |&variable: &usize| {
            let is_known = self.known.iter().any(|reading| reading.0 == variable);
            self.next().is_some() && causes[variable] < Some(self.taken) && !is_known
        };
        let gain = |sensor: usize| {
            if awaited.contains(&sensor) {
                return Ok((sensor, 0.0));
            }
            let gain = self.advice_with(Some(sensor))?.expected_utility - utility;
            Ok((
                sensor,
                if gain > NOISE * utility.abs() * causes.len() as f64 { gain } else { 0.0 },
            ))
        };
        let sensors = (0..causes.len()).into_par_iter().filter(can_read);
        let mut gains = sensors.map(gain).collect::<Result<Vec<_>>>()?;
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(gains)
    }
}
