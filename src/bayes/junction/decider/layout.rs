//! The layout of an influence diagram's image.
//!
//! Structure: a [`DiagramHeader`], a [`Timing`] for each of the user's variables, the [`Step`]s, the
//! [`Score`]s, and then a plan's structure. The numbers are the plan's.
//!
//! In the plan's network, a decision is a variable whose actions are equally likely, so observing it
//! takes that action and tells nothing of the past. After the user's variables come the scores' and the
//! switches.

use bytemuck::{Pod, Zeroable};

use crate::bayes::junction::plan::{NONE, PlanView};
use crate::bayes::readings::cuts::StoredCuts;
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Result};

/// The version of the layout.
pub const DIAGRAM_VERSION: u16 = 1;
/// The words that a C handle takes.
pub const DECIDER_HANDLE_WORDS: usize = 72;

/// The sizes of a diagram's parts.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DiagramHeader {
    /// The chance variables and the decisions.
    pub variables: u32,
    #[allow(missing_docs)]
    pub steps: u32,
    #[allow(missing_docs)]
    pub scores: u32,
    /// The most variables that a search supposes at once.
    pub levels: u32,
    /// The most actions of any decision.
    pub actions: u32,
    /// The utility that is earned whatever happens. Kept apart, it costs a margin no digits.
    pub baseline: f32,
}

/// How many decisions must have been taken before a variable is used.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Timing {
    /// Before it may have a reading.
    pub readable: u16,
    /// Before no open decision affects it.
    pub settled: u16,
}

impl Timing {
    /// Only a decision is settled by its own reading.
    pub fn is_decision(self) -> bool {
        self.settled > self.readable
    }
}

/// A decision, or a reading that comes between two. They are listed in the order of time.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    #[allow(missing_docs)]
    pub variable: u32,
    /// If the plan holds this decision's best policy, the variable whose state 1 makes it follow that
    /// policy. Otherwise [`NONE`].
    pub switch: u32,
}

/// A utility node as a variable of three states (Cooper, 1988). The expected utility is `gain` times the
/// chance of the first, less `loss` times that of the second. With the two apart, a huge penalty that is
/// never paid hides no small gain.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Score {
    pub variable: u32,
    pub gain: f32,
    pub loss: f32,
}

/// An influence diagram whose plan has been checked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Agenda<'a> {
    pub header: &'a DiagramHeader,
    pub timings: &'a [Timing],
    pub steps: &'a [Step],
    pub scores: &'a [Score],
}

impl<'a> Agenda<'a> {
    /// Checks the image, in linear time.
    #[inline(never)]
    pub fn with_plan(image: Image<'a>) -> Result<(Self, PlanView<'a>)> {
        let (structure, numbers) = image.contents(Kind::Diagram, DIAGRAM_VERSION)?;
        let mut reader = Reader::new(structure);
        let header: &DiagramHeader = reader.records(1)?.at(0)?;
        let agenda = Self {
            header,
            timings: reader.records(header.variables as usize)?,
            steps: reader.records(header.steps as usize)?,
            scores: reader.records(header.scores as usize)?,
        };
        let mut plan = PlanView::from_parts(reader.rest(), numbers)?;
        plan.cuts = StoredCuts::new(image);
        let is_inner = |variable| (header.variables..plan.variables()).contains(&variable);
        let fits = |step: &Step| {
            step.variable < header.variables && (step.switch == NONE || is_inner(step.switch))
        };
        let is_sound = header.variables <= plan.variables()
            && agenda.steps.iter().all(fits)
            && agenda.scores.iter().all(|score| is_inner(score.variable));
        require(is_sound, Error::DamagedImage).map(|()| (agenda, plan))
    }

    pub fn timing(&self, variable: u32) -> Result<Timing> {
        self.timings.at(variable as usize).copied()
    }
}
