//! A run of an integer plan. Logarithms cannot underflow, so it needs no scales and no second try.

use core::iter::zip;

use super::block::{WIDE_COST, pay};
use super::machine::Machine;
use super::plan::{LONG_SUM_CELLS, NONE, Operand, Output};
use super::run::{Engine, Run, Stage};
use super::{evidence, log_kernel};
use crate::error::{At, OrRefuse};
use crate::number::logarithm::{Log, LongLog};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Result};

pub(super) static ENGINE: Engine<f32> = Engine {
    proceed,
    advance,
    next_share: |run, output, budget| {
        Ok(next_share(run, output, budget)?.map(|(index, share)| (index, share.to_float())))
    },
    posterior: |run, output, out| posterior(run, output, out, Log::to_float),
    load: |tables, cell| Ok(Log::held_in(*tables.cells.at(cell)?).to_wide()),
    hold: |weight| Log::from_float(weight).stored(),
    widen: |weight| Log::held_in(weight).to_wide(),
};

/// The sums that outlast a pause: that of a cell or an output, and P(evidence).
fn long_sums(cells: &mut [f32]) -> Result<&mut [LongLog; 2]> {
    let last = cells.last_chunk_mut::<LONG_SUM_CELLS>().or_refuse(Error::DamagedImage)?;
    bytemuck::try_cast_mut(last).map_err(|_| Error::DamagedImage)
}

fn proceed(run: &mut Run<f32>, budget: &mut Budget) -> Flow {
    let header = run.plan.header;
    match run.pass.stage {
        Stage::Forward => {
            advance(run, header.forward_steps, budget)?;
            run.pass.stage = Stage::Backward;
            if weight(run)?.is_zero() { Ok(run.next_combination(false)?) } else { Ok(()) }
        }
        Stage::Backward => {
            advance(run, header.steps, budget)?;
            (run.pass.output, run.pass.stage) = (0, Stage::Gather);
            Ok(())
        }
        Stage::Gather => gather(run, budget),
        _ => run.start(budget),
    }
}

#[inline(never)]
fn advance(run: &mut Run<f32>, end: u32, budget: &mut Budget) -> Flow {
    let mut sum = long_sums(run.tables.cells)?[0];
    let machine = Machine::new(&run.plan, &run.readings, run.tables.cells)?;
    let flow = log_kernel::multiply(&machine, (&mut run.pass.at, end), &mut sum, budget);
    long_sums(run.tables.cells)?[0] = sum;
    flow
}

/// P(evidence, the conditioned states), which the last forward step has left.
#[inline(never)]
fn weight(run: &Run<f32>) -> Result<Log> {
    let root = run.plan.steps.at(run.plan.header.forward_steps as usize - 1)?;
    Ok(Log::held_in(*run.tables.cells.at(root.out as usize)?))
}

/// Adds one combination of conditioned states to the totals, which are P(state, evidence).
fn gather(run: &mut Run<f32>, budget: &mut Budget) -> Flow {
    let (weight, is_first) = (weight(run)?, run.pass.evidence.is_zero());
    let add = |total: &mut LongLog, term| match is_first {
        true => *total = LongLog::new(term),
        false => total.gather(term),
    };
    let outputs = if run.plan.header.conditioned > 0 { run.plan.outputs()? } else { &[] };
    while let Some(output) = outputs.get(run.pass.output as usize) {
        if !run.marks.wants(run.pass.output) {
            pay(budget, 1)?;
        } else {
            while let Some((index, share)) = next_share(run, output, budget)? {
                let totals = run.tables.cells.at_mut(output.total as usize + index..)?;
                let [log, rest] = totals
                    .get_disjoint_mut([0, output.size as usize])
                    .map_err(|_| Error::DamagedImage)?;
                let mut total = bytemuck::cast([*log, *rest]);
                add(&mut total, share * weight);
                [*log, *rest] = bytemuck::cast(total);
            }
        }
        run.pass.output += 1;
    }
    let [_, evidence] = long_sums(run.tables.cells)?;
    add(evidence, weight);
    run.pass.evidence = evidence.log.to_wide();
    Ok(run.next_combination(false)?)
}

/// An output's entries, and if there is one, the likelihood that they leave out.
#[inline(always)]
fn entries<'s>(run: &'s Run<f32>, output: &Output) -> Result<(&'s [f32], &'s [f32])> {
    let is_total = run.plan.header.conditioned > 0 && run.pass.stage == Stage::Done;
    let is_gathering = run.plan.header.conditioned > 0 && !is_total;
    let first =
        if is_gathering { run.plan.steps.at(output.step as usize)?.out } else { output.total };
    let cells = run.tables.cells.at(first as usize..)?.at(..output.size as usize)?;
    if is_total
        || output.variable == NONE
        || run.pass.stage == Stage::Done && !run.readings.has_likelihoods()
    {
        return Ok((cells, &[]));
    }
    let reading = Operand::new(Operand::READING, output.variable % Operand::LIMIT);
    Ok((cells, evidence::table(&run.plan, &run.readings, reading)?))
}

#[inline(always)]
fn entry(cell: f32, weight: Option<&f32>) -> Log {
    let cell = Log::held_in(cell);
    weight.map_or(cell, |&weight| cell * Log::held_in(weight))
}

/// As [`Run::next_share`] is for floats.
#[inline(never)]
fn next_share(
    run: &mut Run<f32>,
    output: &Output,
    budget: &mut Budget,
) -> Flow<Option<(usize, Log)>> {
    while let done = run.pass.at.part
        && done < 2 * output.size
    {
        pay(budget, WIDE_COST)?;
        run.pass.at.part += 1;
        let index = done.checked_sub(output.size).unwrap_or(done) as usize;
        let (cells, weights) = entries(run, output)?;
        let entry = entry(*cells.at(index)?, weights.get(index));
        let [sum, _] = long_sums(run.tables.cells)?;
        match done {
            0 => *sum = LongLog::new(entry),
            _ if done < output.size => sum.gather(entry),
            _ => {
                run.pass.sum = sum.log.to_wide();
                return Ok(Some((index, entry / sum.log)));
            }
        }
    }
    run.pass.at.part = 0;
    Ok(None)
}

/// Writes a finished output, normalised, with each probability in the form that `convert` gives.
#[inline(always)]
pub(super) fn posterior<P>(
    run: &Run<f32>,
    output: &Output,
    out: &mut [P],
    convert: impl Fn(Log) -> P,
) -> Result<()> {
    let (cells, weights) = entries(run, output)?;
    let entries = cells.iter().enumerate().map(|(index, &cell)| entry(cell, weights.get(index)));
    let sum = LongLog::sum(entries.clone());
    zip(out, entries).for_each(|(probability, entry)| *probability = convert(entry / sum));
    Ok(())
}
