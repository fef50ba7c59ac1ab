//! Cheaper work between two of value iteration's sweeps. It only improves the values that the next
//! sweep starts from, so the certificate holds whatever it does.

use super::gauss_seidel::GaussSeidel;
use super::policy_iteration::PolicyIteration;
use super::sweep::{Round, Sweeper};
use crate::Real;
use crate::work::budget::{Budget, Flow};

#[derive(Debug)]
enum Method<'a, T> {
    None,
    PolicyIteration(PolicyIteration),
    GaussSeidel(GaussSeidel<'a, T>),
}

#[derive(Debug)]
pub(super) struct Shortcut<'a, T> {
    method: Method<'a, T>,
    /// Runs the method. It is a pointer so that firmware links only the one in use.
    take: fn(&mut Shortcut<T>, &mut Sweeper<T>, &mut Budget) -> Flow,
    is_planned: bool,
    is_given_up: bool,
    /// The width of the last sweep's residuals, and a width that would end the run.
    last_width: T,
    wanted_width: T,
}

impl<'a, T: Real> Shortcut<'a, T> {
    pub fn none() -> Self {
        Self {
            method: Method::None,
            take: |_, _, _| Ok(()),
            is_planned: false,
            is_given_up: false,
            last_width: T::ZERO,
            wanted_width: T::ZERO,
        }
    }

    pub fn policy_iteration(method: PolicyIteration) -> Self {
        Self {
            method: Method::PolicyIteration(method),
            take: |shortcut, sweeper, budget| match &mut shortcut.method {
                Method::PolicyIteration(method) => {
                    method.evaluate(sweeper, shortcut.last_width, shortcut.wanted_width, budget)
                }
                _ => Ok(()),
            },
            ..Self::none()
        }
    }

    pub fn gauss_seidel(method: GaussSeidel<'a, T>) -> Self {
        Self {
            method: Method::GaussSeidel(method),
            take: |shortcut, sweeper, budget| match &mut shortcut.method {
                Method::GaussSeidel(method) => method.run(sweeper, shortcut.wanted_width, budget),
                _ => Ok(()),
            },
            ..Self::none()
        }
    }

    /// Begins a run, from the values in the table if they are `warm`.
    pub fn start(&mut self, is_warm: bool, wanted_width: T) {
        (self.is_planned, self.is_given_up, self.wanted_width) = (false, false, wanted_width);
        match &mut self.method {
            Method::None => {}
            // It has no policy to evaluate before the first sweep.
            Method::PolicyIteration(method) => method.restart(),
            Method::GaussSeidel(method) => {
                method.restart(is_warm);
                self.is_planned = true;
            }
        }
    }

    /// Asks for the shortcut before the next sweep.
    pub fn plan(&mut self, after: Round<T>, wanted_width: T) {
        self.is_planned = !self.is_given_up;
        self.last_width = after.residuals.width();
        self.wanted_width = wanted_width.larger(T::HALF * after.noise);
    }

    pub fn take_if_planned(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow {
        if self.is_planned {
            (self.take)(self, sweeper, budget)?;
            self.is_planned = false;
        }
        Ok(())
    }

    /// Leaves the rest of the run to plain sweeps. Says false if that had been done already.
    pub fn give_up(&mut self) -> bool {
        !core::mem::replace(&mut self.is_given_up, true)
    }
}
