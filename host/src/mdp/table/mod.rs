//! The CSV `state,action,next_state,probability,reward`, whose states may be made of variables and
//! whose further columns are costs.

mod columns;
mod combinations;
mod costs;
mod targets;

use std::collections::BTreeMap;

use surmise::Real;

pub(crate) use self::columns::{ACTION, PROBABILITY, STATE, StateColumns};
use self::columns::{Columns, DONE, NEXT_STATE, REWARD};
use self::costs::CostColumn;
use self::targets::Targets;
use super::parts::Parts;
use super::{Cost, Mdp, Transition, numbering, slips};
use crate::input::{
    Input, MAX_ENTRIES, NameList, Row, Spelling, Spellings, Table, narrow_probability,
    normalize_written,
};
use crate::output::csv_text;
use crate::{Error, Result, bail};

/// In place of a next state, for a transition that ends the episode. It is added to the state's
/// number until that state is known to be an end itself.
const ENDS: u32 = 1 << 31;

/// Probabilities that sum to more than this are a pair's whole row, however they were rounded.
const WHOLE_ROW: f64 = 0.95;

/// Consecutive rows of one pair.
#[derive(Default)]
struct Run {
    state: u32,
    action: u32,
    /// The numbers of those names' spellings.
    spellings: [u32; 2],
    start: u32,
    end: u32,
    offset: usize,
    /// Σ probability·reward, and Σ the probabilities' rounding.
    reward: f64,
    rounding: f64,
}

/// A table's rows in 12 bytes each, or 20 with their rewards.
#[derive(Default)]
pub struct Rows {
    /// The names alone.
    outline: Mdp,
    /// In order of state and action, for the available pairs only.
    runs: Vec<Run>,
    successors: Vec<u32>,
    /// All above 0. Each pair's sum to 1.
    probabilities: Vec<f64>,
    rewards: Option<Vec<f64>>,
    costs: Vec<CostColumn>,
}

fn pairs(runs: &[Run]) -> impl Iterator<Item = &[Run]> {
    runs.chunk_by(|a, b| (a.state, a.action) == (b.state, b.action))
}

/// Where a pair's rows are.
fn places(pair: &[Run]) -> impl Iterator<Item = usize> + Clone {
    pair.iter().flat_map(|run| run.start as usize..run.end as usize)
}

impl Rows {
    /// Without `keeps_rewards`, only each pair's expected reward is kept, and no costs.
    pub fn read(input: &Input, keeps_rewards: bool) -> Result<Self> {
        let (table, columns) = Columns::find(input)?;
        let mut rows = Self::default();
        if keeps_rewards {
            (rows.rewards, rows.costs) = (Some(Vec::new()), CostColumn::all(&table));
        }
        let (mut spelled, mut buffer) = Default::default();
        table.for_each_row(|row| rows.add(row, (&table, &columns), &mut spelled, &mut buffer))?;
        if rows.runs.is_empty() {
            return Err(table.no_rows());
        }
        rows.outline.is_cost = columns.is_cost;

        let (mut states, mut actions, targets) = spelled;
        let with_rows = states.len();
        let targets = states.append(targets.finish(&mut rows.successors));
        let mut offsets = rows.name((&states, with_rows), &actions, &targets, (&table, &columns));
        if offsets.is_err() && rows.shows_that_spacing_matters(&states, &actions) {
            (states.spacing_matters, actions.spacing_matters) = (true, true);
            offsets = rows.name((&states, with_rows), &actions, &targets, (&table, &columns));
        }
        let offsets = offsets?;
        let has_rows = rows.states_with_runs();
        rows.drop_unavailable(input)?;
        rows.normalize([&states, &actions], input)?;
        rows.end_episodes();

        let mut is_entered = vec![false; has_rows.len()];
        let known = rows.successors.iter().filter(|&&next| (next as usize) < has_rows.len());
        known.for_each(|&next| is_entered[next as usize] = true);
        if !rows.outline.variables.is_empty() {
            let unused =
                (0..has_rows.len()).filter(|&state| !has_rows[state] && !is_entered[state]);
            rows.outline.unused = unused.map(|state| state as u32).collect();
        }
        let checked = slips::check(&rows.outline, &has_rows, &is_entered, input.options());
        checked.map_err(|(state, error)| match state {
            Some(state) => input.locate(offsets[state], error),
            None => error.in_file(input.path()),
        })?;
        Ok(rows)
    }

    /// The model without its transitions.
    pub fn outline(&self) -> &Mdp {
        &self.outline
    }

    /// The names, and what [`Mdp::parts`] gives, with no whole [`Mdp`] between. That would take
    /// 32 more bytes a transition.
    pub fn into_parts<T: Real>(self, discount: f64) -> Result<(Mdp, Parts<T>)> {
        let Self { outline, runs, successors, probabilities, .. } = self;
        let key = |pair: &[Run]| (pair[0].state, pair[0].action);
        let counts = (pairs(&runs).count(), places(&runs).count());
        let parts = outline.write_parts(counts, discount, |structure, rewards, narrowed| {
            for pair in pairs(&runs) {
                structure.add(key(pair), places(pair).map(|place| successors[place]))?;
            }
            drop(successors);
            let mut narrowed = narrowed.iter_mut();
            for (pair, reward) in pairs(&runs).zip(rewards) {
                *reward =
                    outline.narrow_reward(pair.iter().map(|run| run.reward).sum(), key(pair))?;
                let describe = || outline.describe_pair(pair[0].state, pair[0].action);
                for (place, slot) in places(pair).zip(&mut narrowed) {
                    *slot = narrow_probability(probabilities[place], describe)?;
                }
            }
            Ok(())
        })?;
        Ok((outline, parts))
    }

    fn add(
        &mut self,
        row: &Row,
        (table, columns): (&Table, &Columns),
        (states, actions, targets): &mut (Spellings, Spellings, Targets),
        buffer: &mut String,
    ) -> Result<()> {
        let offset = row.offset();
        let state = states.add(columns.state.spell(row, buffer)?, offset);
        let action = actions.add(row.name(columns.action)?, offset);
        let is_done = columns.is_done(row)?;
        let stays = is_done && columns.next.is_empty_in(row);
        let target = if stays { &columns.state } else { &columns.next };
        let next = target.spell(row, buffer)?;
        let probability = row.finite_number(columns.probability)?;
        if probability.value < 0.0 {
            bail!("model", "the probability {} is negative", row.text(columns.probability));
        }
        if self.successors.len().max(self.runs.len()) >= MAX_ENTRIES {
            bail!("limit", "there are more than {MAX_ENTRIES} rows");
        }

        let (start, spellings) = (self.successors.len() as u32, [state, action]);
        if self.runs.last().is_none_or(|run| run.spellings != spellings) {
            let end = start;
            self.runs.push(Run { state, action, spellings, start, end, offset, ..Run::default() });
        }
        if let Some(run) = self.runs.last_mut().filter(|_| probability.value > 0.0) {
            let reward = columns.reward(row)?;
            run.end += 1;
            run.reward += probability.value * reward;
            run.rounding += probability.rounding();
            self.successors.push(if is_done { ENDS } else { 0 });
            self.probabilities.push(probability.value);
            self.rewards.iter_mut().for_each(|rewards| rewards.push(reward));
            self.costs.iter_mut().for_each(|cost| cost.add(row, table));
        }
        targets.add(next, offset, probability.value > 0.0, &mut self.successors);
        Ok(())
    }

    /// Turns the numbers of spellings into those of names, and gives each state's first offset.
    /// `states` come with how many of them, the first, have rows.
    fn name(
        &mut self,
        states: (&Spellings, usize),
        actions: &Spellings,
        targets: &[u32],
        (table, columns): (&Table, &Columns),
    ) -> Result<Vec<usize>> {
        let input = table.input();
        let in_order = |settled| numbering::in_order(settled, input.options());
        let (variables, states) = match columns.state.variables.is_empty() {
            true => (Vec::new(), in_order(states.0.settle("the states", input)?)),
            false => combinations::settle(table, &columns.state, states)?,
        };
        self.outline.variables = variables;
        let actions = in_order(actions.settle("the actions", input)?);
        if let Some(any) = actions.names.get("*").filter(|_| input.options().spelling.is_none()) {
            let cause = "the action \"*\" does not stand for every action; give each its own rows, \
                         or if that is its name, give --exact-names";
            return Err(input.locate(actions.offsets[any], Error::new("ambiguous", cause)));
        }
        let targets: Vec<_> = targets.iter().map(|&own| states.numbers[own as usize]).collect();
        for next in &mut self.successors {
            *next = (*next & ENDS) + targets[(*next & !ENDS) as usize];
        }
        for run in &mut self.runs {
            run.state = states.numbers[run.state as usize];
            run.action = actions.numbers[run.action as usize];
        }
        self.runs.sort_unstable_by_key(|run| (run.state, run.action, run.offset));
        (self.outline.states, self.outline.actions) = (states.names, actions.names);
        Ok(states.offsets)
    }

    /// Whether two names such as `a b` and `a_b` are each complete without the other: two states
    /// with as many actions as any has, or two actions of one state.
    fn shows_that_spacing_matters(&self, states: &Spellings, actions: &Spellings) -> bool {
        let mut sums = BTreeMap::<[u32; 2], f64>::new();
        for run in &self.runs {
            let probabilities = &self.probabilities[run.start as usize..run.end as usize];
            *sums.entry(run.spellings).or_default() += probabilities.iter().sum::<f64>();
        }
        let whole: Vec<_> =
            sums.into_iter().filter(|pair| pair.1 > WHOLE_ROW).map(|p| p.0).collect();
        let by_state = || whole.chunk_by(|a, b| a[0] == b[0]);
        let most = by_state().map(<[_]>::len).max();
        let fullest = by_state().filter(|pairs| Some(pairs.len()) == most);
        states.differ_in_spacing(fullest.map(|pairs| pairs[0][0]))
            || by_state().any(|pairs| actions.differ_in_spacing(pairs.iter().map(|pair| pair[1])))
    }

    fn states_with_runs(&self) -> Vec<bool> {
        let mut has_runs = vec![false; self.outline.states.len()];
        self.runs.iter().for_each(|run| has_runs[run.state as usize] = true);
        has_runs
    }

    /// Drops the pairs whose probabilities are all 0, and those that are infinitely bad.
    fn drop_unavailable(&mut self, input: &Input) -> Result<()> {
        self.runs.retain(|run| run.start < run.end);
        let is_barred = |pair: &[Run]| pair.iter().any(|run| run.reward == f64::NEG_INFINITY);
        let mut by_state = self.runs.chunk_by(|a, b| a.state == b.state);
        if let Some([run, ..]) = by_state.find(|runs| pairs(runs).all(is_barred)) {
            let cause = format!(
                "every action of state {:?} is infinitely bad; give it a finite one, or no rows if it is terminal",
                self.outline.states[run.state as usize]
            );
            return Err(input.locate(run.offset, Error::new("model", cause)));
        }
        let barred = pairs(&self.runs).filter(|pair| is_barred(pair));
        let barred: Vec<_> = barred.map(|pair| (pair[0].state, pair[0].action)).collect();
        self.runs.retain(|run| barred.binary_search(&(run.state, run.action)).is_err());
        Ok(())
    }

    fn normalize(&mut self, spellings: [&Spellings; 2], input: &Input) -> Result<()> {
        let (options, mut row) = (input.options(), Vec::new());
        for pair in self.runs.chunk_by_mut(|a, b| (a.state, a.action) == (b.state, b.action)) {
            row.clear();
            row.extend(places(pair).map(|place| self.probabilities[place]));
            let (first, sum) = (&pair[0], row.iter().sum::<f64>());
            // If each spelling has a whole row of its own, the file means two things by them.
            let other = pair.iter().find(|run| run.spellings != first.spellings);
            let is_doubled = sum > 1.5 && options.spelling != Some(Spelling::Merged);
            if let Some(other) = other.filter(|_| is_doubled) {
                let list = usize::from(other.spellings[0] == first.spellings[0]);
                let both = [first, other].map(|run| run.spellings[list] as usize);
                let what = ["the states", "the actions"][list];
                return Err(spellings[list].doubt(what, both, input));
            }
            let rounding = pair.iter().map(|run| run.rounding).sum();
            let name = || self.outline.describe_pair(first.state, first.action);
            normalize_written(&mut row, rounding, options.normalize, name)
                .map_err(|error| input.locate(first.offset, error))?;
            places(pair).zip(&row).for_each(|(place, &p)| self.probabilities[place] = p);
            pair.iter_mut().for_each(|run| run.reward /= sum);
        }
        Ok(())
    }

    /// Sends each transition that ends an episode to a state in which nothing more is earned:
    /// its own next state if that is one, and otherwise a new one, `done`.
    fn end_episodes(&mut self) {
        if self.successors.iter().all(|&next| next < ENDS) {
            return;
        }
        let mut is_end = vec![true; self.outline.states.len()];
        for run in &self.runs {
            let successors = &self.successors[run.start as usize..run.end as usize];
            is_end[run.state as usize] &=
                run.reward == 0.0 && successors.iter().all(|next| next & !ENDS == run.state);
        }
        // Nor is anything paid after the end. A state that is also entered before it keeps its costs.
        let mut is_live = vec![false; is_end.len()];
        for run in &self.runs {
            let successors = self.successors[run.start as usize..run.end as usize].iter();
            let live = successors.filter(|&&next| next < ENDS && next != run.state);
            live.for_each(|&next| is_live[next as usize] = true);
        }
        let mut is_ended_in = vec![false; is_end.len()];
        let ending = self.successors.iter().filter_map(|next| next.checked_sub(ENDS));
        ending.for_each(|next| is_ended_in[next as usize] = true);
        for run in self.runs.iter().filter(|run| is_ended_in[run.state as usize]) {
            let state = run.state as usize;
            for cost in &mut self.costs {
                let amounts = cost.amounts_in(run.start as usize..run.end as usize);
                if is_live[state] {
                    is_end[state] &= amounts.iter().all(|&amount| amount == 0.0);
                } else if is_end[state] {
                    amounts.fill(0.0);
                }
            }
        }
        let (states, mut done): (&mut NameList, _) = (&mut self.outline.states, None);
        for next in self.successors.iter_mut().filter(|next| **next >= ENDS) {
            *next -= ENDS;
            if !is_end[*next as usize] {
                *next = *done.get_or_insert_with(|| states.insert_new("done") as u32);
            }
        }
    }
}

pub fn read(input: &Input) -> Result<Mdp> {
    let Rows { mut outline, runs, successors, probabilities, rewards, costs } =
        Rows::read(input, true)?;
    let rewards = rewards.unwrap_or_default();
    let mut order = Vec::with_capacity(successors.len());
    outline.transitions.reserve_exact(successors.len());
    for pair in pairs(&runs) {
        let (start, Run { state, action, .. }) = (order.len(), &pair[0]);
        order.extend(places(pair).map(|place| place as u32));
        order[start..].sort_by_key(|&place| successors[place as usize]);
        outline.transitions.extend(order[start..].iter().map(|&place| Transition {
            state: *state,
            action: *action,
            next: successors[place as usize],
            probability: probabilities[place as usize],
            reward: rewards[place as usize],
        }));
    }
    for column in costs {
        let name = column.name.clone();
        match column.into_amounts() {
            Ok(by_row) => {
                let amounts = order.iter().map(|&place| by_row[place as usize]).collect();
                outline.costs.push(Cost { name, amounts });
            }
            Err(fault) => outline.other_columns.push((name, fault)),
        }
    }
    Ok(outline)
}

pub fn write(mdp: &Mdp) -> String {
    // The state that ends episodes has no values, so a flag stands for it.
    let is_done =
        |t: &Transition| !mdp.variables.is_empty() && t.next as usize >= mdp.combinations();
    let has_done = mdp.transitions.iter().any(is_done);
    let row = |(index, t): (usize, &Transition)| -> Vec<String> {
        let cells = |state: u32| mdp.state_cells(state as usize);
        let names = [cells(t.state), vec![&mdp.actions[t.action as usize]], cells(t.next)].concat();
        let costs = mdp.costs.iter().map(|cost| cost.amounts[index]);
        let numbers = [t.probability, t.reward].into_iter().chain(costs).map(|n| n.to_string());
        let done = has_done.then(|| is_done(t).to_string());
        names.into_iter().map(String::from).chain(numbers).chain(done).collect()
    };
    let mut header = mdp.state_headings(STATE[0]);
    header.push(ACTION[0].into());
    header.extend(mdp.state_headings(NEXT_STATE[0]));
    header.extend([PROBABILITY[0], REWARD[0]].map(String::from));
    header.extend(mdp.costs.iter().map(|cost| cost.name.clone()));
    header.extend(has_done.then(|| DONE[0].into()));
    csv_text([header].into_iter().chain(mdp.transitions.iter().enumerate().map(row)))
}
