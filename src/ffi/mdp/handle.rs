//! What an MDP's handle holds.
//!
//! A solver borrows its image, yet C may change an image that is in RAM. So the handle remembers
//! the image's CRC, and once that has changed it uses none of its borrows until they are made anew.

use core::ffi::c_void;

use crate::error::require;
use crate::image::LENGTH_WORD;
use crate::mdp::{IntegerSolver, MdpView, Policy, Solver};
use crate::{Error, Progress, Result};

/// An MDP being solved, or a solved policy.
pub struct surmise_mdp {
    plan: Plan,
    source: Source,
}

// A tag of its own is quicker to test than one that is hidden in a solver's fields.
#[repr(u32)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Plan {
    Solved(Policy<'static>),
    Solving(Solver<'static>),
    Integer(IntegerSolver<'static>, IntegerCalls),
}

/// The calls that both arithmetics have, as pointers, so that firmware in floats does not link them.
#[derive(Clone, Copy)]
pub(super) struct IntegerCalls {
    pub run: fn(&mut IntegerSolver<'static>, u32) -> Result<Progress>,
    pub action: fn(&IntegerSolver<'static>, u32) -> Result<u32>,
}

/// The image that a handle reads: where its CRC is, and what that was.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Source {
    place: *const u32,
    crc: u32,
}

impl Source {
    /// The envelope of the `image` has been checked, and it outlives the handle. The place is found
    /// from the caller's own pointer, which stays valid when the image is written.
    #[inline]
    pub unsafe fn of(image: *const c_void) -> Self {
        let words = image.cast::<u32>();
        let place = unsafe { words.add(*words.add(LENGTH_WORD) as usize - 1) };
        Self { place, crc: unsafe { *place } }
    }

    #[inline(always)]
    fn require_unchanged(&self) -> Result<()> {
        // SAFETY: by the contract of `of`, the image is still there.
        require(unsafe { *self.place } == self.crc, Error::OutOfOrder)
    }
}

impl surmise_mdp {
    pub(super) fn new(plan: Plan, source: Source) -> Self {
        Self { plan, source }
    }

    /// Only a solver in floats has an image that a call may change, so only that is watched.
    #[inline(always)]
    pub(super) fn plan(&self) -> Result<&Plan> {
        if let Plan::Solving(_) = self.plan {
            self.source.require_unchanged()?;
        }
        Ok(&self.plan)
    }

    #[inline(always)]
    pub(super) fn plan_mut(&mut self) -> Result<&mut Plan> {
        self.plan()?;
        Ok(&mut self.plan)
    }

    pub(in crate::ffi) fn solver(&self) -> Result<&Solver<'static>> {
        if let Plan::Solving(solver) = self.plan()? { Ok(solver) } else { Err(Error::WrongKind) }
    }

    pub(in crate::ffi) fn integer_solver(&self) -> Result<&IntegerSolver<'static>> {
        if let Plan::Integer(solver, _) = &self.plan { Ok(solver) } else { Err(Error::WrongKind) }
    }

    pub(super) fn solver_mut(&mut self) -> Result<&mut Solver<'static>> {
        if let Plan::Solving(solver) = self.plan_mut()? {
            Ok(solver)
        } else {
            Err(Error::WrongKind)
        }
    }

    pub(super) fn reads(&self, source: Source) -> bool {
        self.source == source
    }

    /// Gives the solver new borrows, and reads none of the old.
    pub(super) fn replan(&mut self, model: MdpView<'static>, source: Source) -> Result<()> {
        let Plan::Solving(solver) = &mut self.plan else { return Err(Error::WrongKind) };
        solver.replan(model).map(|()| self.source = source)
    }
}
