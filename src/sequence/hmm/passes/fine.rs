//! The passes in fine numbers, at about ten times the cost of plain ones. Zeros are skipped.

use core::iter::zip;

use super::room::{Cells, Passes, rows_around};
use crate::Real;
use crate::error::At;
use crate::number::fine::{Fine, Packed};
use crate::sequence::hmm::HmmView;
use crate::sequence::hmm::counts::Counts;
use crate::sequence::hmm::recursion::{FINE_COST, Step, load_start};
use crate::work::budget::Flow;
use crate::work::pace::{Pace, Pacing, pieces};

impl<T: Real> Passes<'_, T> {
    pub(super) fn forward_fine(&mut self, model: &HmmView<T>, pace: &mut Pace) -> Flow {
        let states = model.start.len();
        let Cells { table, .. } = Cells::new(self.cells, 0, states, self.length)?;
        for position in self.forward_done..self.length {
            let (before, after) = rows_around(table, states, position)?;
            if position == 0 {
                load_start(before, model.start, pace)?;
            }
            *self.scales.at_mut(position)? = T::from_payload(self.recursion.shift() as u32);
            let step = Step {
                model,
                survey: &self.survey,
                input: *self.steps.at(position)?,
                moves: model.moves_at(position),
                is_fine: true,
                earlier: None,
            };
            self.recursion.step(step, (before, after), pace)?;
            self.forward_done += 1;
        }
        Ok(())
    }

    pub(super) fn backward_fine(
        &mut self,
        model: &HmmView<T>,
        mut counts: Option<&mut Counts<T>>,
        pace: &mut Pace,
    ) -> Flow {
        let states = model.start.len();
        let Cells { table, beta, messages, .. } =
            Cells::<Packed<T>>::new(self.cells, 0, states, self.length)?;
        for position in (0..self.length - self.backward_done).rev() {
            if self.backward_done == 0 {
                let last = Packed::new(self.recursion.total.get().inverse());
                beta.at_mut(pace.take(states, 1))?.fill(last);
            }
            let [action, symbol] = *self.steps.at(position)?;
            let (before, after) = rows_around(table, states, position)?;
            let mut tables = counts.as_mut().map(|counts| counts.recent(model)).transpose()?;
            let (emissions, moves) = (model.emissions(symbol)?, model.moves_at(position));
            let shift = self.scales.at(position)?.payload() as i32;
            for state in pace.take(states, 4 * FINE_COST) {
                let (later, alpha) = (beta.at(state)?.get(), after.at_mut(state)?);
                let posterior = alpha.get() * later;
                match &mut tables {
                    Some(tables) => {
                        *tables.emissions.at_mut(symbol as usize * states + state)? +=
                            posterior.narrow()
                    }
                    None => *alpha = Packed::new(posterior),
                }
                let message =
                    self.survey.emit(model, state, *emissions.at(state)?, later.scaled(shift));
                *(if moves { &mut *messages } else { &mut *beta }).at_mut(state)? =
                    Packed::new(message);
            }

            let matrix = if moves { model.transitions(action)? } else { &[] };
            for (from, columns) in pieces(pace.take(matrix.len(), 2 * FINE_COST), states) {
                let row = matrix.at(from * states..)?.at(columns.clone())?;
                let (alpha, sum) = (before.at(from)?.get(), beta.at_mut(from)?);
                if columns.start == 0 {
                    *sum = Packed::ZERO;
                }
                self.row_sum.resume(columns.start, row);
                for (to, &p) in zip(columns.clone(), row).filter(|entry| entry.1.encoding() != 0) {
                    let message = messages.at(to)?.get();
                    sum.add_product(&Fine::new(p), &message);
                    if let Some(tables) = &mut tables {
                        let entry = (action as usize * states + from) * states + to;
                        *tables.transitions.at_mut(entry)? += (alpha * message).narrow();
                    }
                }
                if columns.end == states {
                    *sum = Packed::new(self.row_sum.divide(sum.get()));
                }
            }

            if let (Some(tables), 0) = (tables, position) {
                for state in pace.take(states, 2 * FINE_COST) {
                    let posterior = before.at(state)?.get() * beta.at(state)?.get();
                    *tables.start.at_mut(state)? += posterior.narrow();
                }
            }
            match &mut counts {
                Some(counts) => counts.end_step(1, pace)?,
                None => pace.end_step()?,
            }
            self.backward_done += 1;
        }
        Ok(())
    }
}
