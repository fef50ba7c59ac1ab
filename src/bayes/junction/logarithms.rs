//! A run of an integer plan. Logarithms cannot underflow, so it needs no scales and no second try.

use core::iter::zip;

use bytemuck::Pod;

use super::block::{WIDE_COST, pay};
use super::machine::Machine;
use super::plan::{LONG_SUM_CELLS, NONE, Operand, Output};
use super::run::{Engine, Run, Share, Stage};
use super::{evidence, log_kernel};
use crate::error::{At, OrRefuse};
use crate::number::kernels;
use crate::number::logarithm::{Log, LongLog, normalise_to_floats};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Result};

pub(super) static ENGINE: Engine<f32> = Engine {
    proceed,
    advance,
    next_share: |run, output, budget| {
        Ok(next_share(run, output, budget)?.map(|(index, share)| (index, share.to_float())))
    },
    posterior: |run, output, out| {
        write_entries(run, output, out).map(|()| normalise_to_floats(out))
    },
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
    let is_resuming = run.pass.at.block > 0;
    let mut sum = if is_resuming { long_sums(run.tables.cells)?[0] } else { LongLog::ZERO };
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
                let mut total =
                    if is_first { LongLog::ZERO } else { bytemuck::cast([*log, *rest]) };
                total.gather(share * weight);
                [*log, *rest] = bytemuck::cast(total);
            }
        }
        run.pass.output += 1;
    }
    let [_, evidence] = long_sums(run.tables.cells)?;
    *evidence = if is_first { LongLog::ZERO } else { *evidence } + LongLog::new(weight);
    run.pass.evidence = evidence.log.to_wide();
    Ok(run.next_combination(false)?)
}

/// One entry of an output: while a run gathers, for the current conditioned states.
fn entry(run: &Run<f32>, output: &Output, index: usize) -> Result<Log> {
    let is_total = run.plan.header.conditioned > 0 && run.pass.stage == Stage::Done;
    let first = if is_total { output.total } else { run.plan.steps.at(output.step as usize)?.out };
    let mut entry = [*run.tables.cells.at(first as usize + index)?];
    if !is_total {
        weigh_entries(run, output, index, &mut entry)?;
    }
    Ok(Log::held_in(entry[0]))
}

/// Goes through an output's entries twice: for their sum, and then for each one's share of it.
#[inline(never)]
fn next_share(run: &mut Run<f32>, output: &Output, budget: &mut Budget) -> Flow<Share<Log>> {
    while let done = run.pass.at.part
        && done < 2 * output.size
    {
        pay(budget, WIDE_COST)?;
        run.pass.at.part += 1;
        let index = done.checked_sub(output.size).unwrap_or(done) as usize;
        let entry = entry(run, output, index)?;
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

/// Writes the bits of a finished output's entries, which are yet to be normalised.
#[inline(always)]
pub(super) fn write_entries<P: Pod>(run: &Run<f32>, output: &Output, out: &mut [P]) -> Result<()> {
    let out: &mut [f32] = bytemuck::try_cast_slice_mut(out).map_err(|_| Error::Misaligned)?;
    kernels::copy(out, run.tables.cells.at(output.total as usize..)?);
    if run.readings.has_likelihoods() && run.plan.header.conditioned == 0 {
        weigh_entries(run, output, 0, out)?;
    }
    Ok(())
}

/// An output leaves out its variable's own reading. This takes it in, for the entries from `first`.
#[inline(never)]
fn weigh_entries(run: &Run<f32>, output: &Output, first: usize, entries: &mut [f32]) -> Result<()> {
    if output.variable != NONE {
        let reading = Operand::new(Operand::READING, output.variable % Operand::LIMIT);
        let weights = evidence::table(&run.plan, &run.readings, reading)?.at(first..)?;
        for (entry, &weight) in zip(entries, weights) {
            *entry = (Log::held_in(*entry) * Log::held_in(weight)).stored();
        }
    }
    Ok(())
}
