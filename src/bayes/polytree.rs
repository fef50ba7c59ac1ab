//! Pearl's algorithm, for networks with no undirected loop (Pearl 1988, chapter 4).
//!
//! A variable X has parents U and children Y. Along each arc the parent sends π, and the child λ:
//!
//! ```text
//! π(x)     = Σ_u P(x | u) · Π_k π_X(u_k)
//! λ(x)     = reading(x) · Π_j λ_Yj(x)
//! BEL(x)   = α · π(x) · λ(x)
//! λ_X(u_i) = Σ_x λ(x) · Σ_{u given u_i} P(x | u) · Π_{k≠i} π_X(u_k)
//! π_Yj(x)  = BEL(x) / λ_Yj(x)
//! ```
//!
//! The first and fourth are one sum over X's *family*, which is X and U, for different members.
//! Each tree is given a root, and the member of a family that is nearest to it is its *inner* one.
//!
//! 1. **Inward,** from the leaves, each family sends to its inner member alone. That member
//!    multiplies in what it hears, and scales the product to sum to 1. The scales multiply to
//!    P(evidence).
//! 2. **Outward,** the inner member knows its BEL, and divides out what the family sent. One more
//!    sum over the family then gives the BEL of all the others. Where the family sent 0, BEL is 0
//!    too, and so is the quotient.
//!
//! **Guarantee.** Answers are exact but for rounding. Weights are plain floats, and one that would
//! underflow takes an exponent of its own, so only a true zero is impossible evidence. In an
//! [`IntegerPolytree`] they are fixed-point logarithms, which never underflow.
//!
//! **Cost.** Two passes through each table, or each noisy gate's rows. A sigmoid costs as much as
//! its full table. Memory is linear in the states.

mod kernel;
mod message;
mod tree;
mod turn;
mod values;

use core::iter::zip;

use self::kernel::Attempt;
use self::message::Message;
use self::tree::{Sizes, Tree};
use self::turn::{Cursor, NOISY_ENTRY, Turn, pay};
use super::network::NetworkView;
use super::readings::cuts::less_q16;
use super::readings::store::{Reading, Readings};
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::logarithm::{Log, LongLog, normalise};
use crate::number::weight::Weight;
use crate::number::wide::Wide;
use crate::number::widening::Widening;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, Stop, progress};
use crate::{Error, Image, Progress, Real, Result, Word};

/// The words that a C handle takes.
pub const POLYTREE_HANDLE_WORDS: usize = 40;

/// Each variable has a turn in each pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pass {
    /// No run is pending.
    None,
    Read,
    Inward,
    Outward,
}

/// Exact marginals and P(evidence) straight from a network's tables, in time linear in them.
///
/// Readings follow the rules of [`JunctionTree`](super::JunctionTree).
///
/// ```
/// use surmise::bayes::{Network, Polytree};
///
/// let mut network = Network::<3, 16>::new();
/// let burglary = network.add(2, &[], &[0.99, 0.01])?;
/// let earthquake = network.add(2, &[], &[0.98, 0.02])?;
/// let alarm = network.add_noisy_or(&[burglary, earthquake], &[0.9, 0.3], 0.001)?;
///
/// let mut memory = [0; Polytree::<f32>::memory_words_at_most(3, 2)];
/// let mut beliefs = Polytree::new(network.view(), &mut memory)?;
/// let (mut before, mut after) = ([0.0; 2], [0.0; 2]);
/// beliefs.observe(alarm, 1)?;
/// beliefs.run(surmise::UNLIMITED)?;
/// beliefs.marginal(burglary, &mut before)?;
/// beliefs.observe(earthquake, 1)?;
/// beliefs.run(surmise::UNLIMITED)?;
/// beliefs.marginal(burglary, &mut after)?;
/// assert!(before[1] > 0.5 && after[1] < 0.05); // The earthquake explains the alarm away.
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Debug)]
pub struct Polytree<'a, T = f32, W = Widening<T>> {
    tree: Tree<'a, T, W>,
    readings: Readings<'a, T>,
    /// The rest of the memory, for raw values. Measuring it would cost code in firmware that gives none.
    spare: &'a mut [Word],
    /// Sets or removes a state. The first raw value changes it, so the linker can drop the code for those.
    recorder: Recorder<T, W>,
    pass: Pass,
    /// The turns done in the pass; outward, those left.
    turn: u32,
    /// Whether the tuned kernel has left this turn to the general code.
    is_general: bool,
    cursor: Cursor<T, W>,
    evidence: W,
    /// How much of their range logarithms have left for this run's soft readings.
    room: u32,
    outcome: Result<()>,
}

type Recorder<T, W> = for<'a> fn(&mut Polytree<'a, T, W>, u32, Option<u32>) -> Result<()>;

/// A [`Polytree`] for chips with no floating-point unit. Only [`log_evidence`](Polytree::log_evidence)
/// needs a float helper.
pub type IntegerPolytree<'a> = Polytree<'a, f32, LongLog>;

/// The algorithm.
impl<T: Real, W: Message<T>> Polytree<'_, T, W> {
    /// Works until the answers are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let is_stale = self.outcome == Err(Error::NotReady) || !self.readings.changed().is_empty();
        if self.pass == Pass::None && is_stale {
            self.readings.begin_run();
            self.readings.far_in_use = self.readings.far_latest;
            (self.pass, self.turn, self.is_general, self.cursor.row) = (Pass::Read, 0, false, 0);
            (self.evidence, self.outcome) = (W::ONE, Err(Error::NotReady));
            self.room = self.tree.network.numbers().last().map_or(0, |room| room.payload());
        }
        progress(self.propagate(&mut Budget::new(budget)))
    }

    fn propagate(&mut self, budget: &mut Budget) -> Flow {
        self.readings.adopt(budget)?;
        let turns = self.tree.places.len() as u32;
        while self.pass != Pass::None {
            match self.pass {
                Pass::Read if self.turn == turns => (self.pass, self.turn) = (Pass::Inward, 0),
                Pass::Read => self.read(budget)?,
                Pass::Inward if self.evidence.is_zero() => self.end(Err(Error::ImpossibleEvidence)),
                Pass::Inward if self.turn == turns => self.pass = Pass::Outward,
                Pass::Inward => {
                    self.take_turn(self.turn, budget)?;
                    (self.evidence, self.turn) = (self.evidence * self.cursor.total, self.turn + 1);
                }
                _ if self.turn == 0 => self.end(Ok(())),
                _ => {
                    self.take_turn(self.turn - 1, budget)?;
                    self.turn -= 1;
                }
            }
        }
        Ok(self.outcome?)
    }

    fn end(&mut self, outcome: Result<()>) {
        trace!("polytree: a run ends with {}", outcome);
        (self.pass, self.outcome) = (Pass::None, outcome);
    }

    /// Starts some of a variable's messages as its reading. The cursor's `row` counts those done.
    fn read(&mut self, budget: &mut Budget) -> Flow {
        let (place, done) = (self.tree.places.at_mut(self.turn as usize)?, self.cursor.row);
        let reading = self.readings.in_use(self.turn)?;
        let count = kernel::MOST_STATES.min(place.states as usize - done);
        // Taking the logarithm of a soft reading's weight is like a product in the general code.
        pay(budget, count * if W::SUMS_ARE_DEAR && reading.is_soft() { W::COST } else { 1 })?;
        let cells = self.tree.cells.at_mut(place.first_cell as usize + done..)?.at_mut(..count)?;
        cells.fill([if reading == Reading::NONE { W::ONE } else { W::ZERO }, W::ZERO]);
        (place.suits_kernel, place.is_done_by_kernel) =
            ((count == place.states as usize).into(), 0);
        if let Some([message, _]) = cells.get_mut(usize::from(reading.0).wrapping_sub(done)) {
            *message = W::ONE;
        } else if reading.is_soft() {
            let weights = self.readings.likelihood(reading, place.first_cell as usize + done)?;
            let weights = weights.at(..count)?;
            for ([message, _], &weight) in zip(cells, weights) {
                let suits_kernel;
                (*message, suits_kernel) = W::likelihood(weight);
                place.suits_kernel &= u8::from(suits_kernel);
            }
            let Some(room) = W::room_after(self.room, weights) else {
                self.end(Err(Error::TooLarge));
                return Ok(());
            };
            self.room = room;
        }
        self.cursor.row += count;
        if self.cursor.row == place.states as usize {
            (self.turn, self.cursor.row) = (self.turn + 1, 0);
        }
        Ok(())
    }

    /// The tuned kernel takes the turn if it can, and otherwise the equations are followed as written.
    #[inline(never)]
    fn take_turn(&mut self, turn: u32, budget: &mut Budget) -> Flow {
        let (child, is_inward) =
            (self.tree.places.at(turn as usize)?.in_turn, self.pass == Pass::Inward);
        if !is_inward && self.tree.places.at(child as usize)?.table_parents == 0 {
            // This family has no other member to send to.
            return pay(budget, 1);
        }
        if !self.is_general {
            match kernel::take_turn(&mut self.tree, child, is_inward, &mut self.cursor, budget) {
                Attempt::Paused => return Err(Stop::Paused),
                Attempt::Declined => (self.is_general, self.cursor) = (true, Cursor::START),
                Attempt::Done => {}
            }
        }
        if self.is_general {
            trace!("polytree: the family of {} may widen", child);
            self.pass_messages(child, is_inward, budget)?;
        }
        (self.is_general, self.cursor.row) = (false, 0);
        Ok(())
    }

    #[inline(never)]
    fn pass_messages(&mut self, child: u32, is_inward: bool, budget: &mut Budget) -> Flow {
        let family = self.tree.network.family_in_a_call(child)?;
        let (place, tree, at) =
            (*self.tree.places.at(child as usize)?, &mut self.tree, &mut self.cursor);
        let mut turn = Turn { tree, at, family, child, place, is_inward };
        if !is_inward && place.is_root == 0 {
            turn.update(divide, budget)?;
        }
        turn.sum(budget)?;
        if is_inward {
            turn.update(if place.is_root == 0 { hear } else { believe }, budget)?;
        }
        Ok(())
    }

    /// Writes P(state | evidence) for each of a variable's states at the start of `out`.
    pub fn marginal(&self, variable: u32, out: &mut [T]) -> Result<()> {
        W::normalise(self.beliefs(variable, out.len())?, out);
        Ok(())
    }

    /// A variable's cells, if the run has ended and there is `room` for an answer.
    #[inline(always)]
    fn beliefs(&self, variable: u32, room: usize) -> Result<&[[W; 2]]> {
        let cells = self.tree.cells.at(self.tree.places.at(variable as usize)?.cells())?;
        require(cells.len() <= room, Error::TooLittleMemory)?;
        self.outcome.map_err(Error::traced).map(|()| cells)
    }

    /// ln P(evidence), less [`FAR_NATS`](super::readings::FAR_NATS) for each far reading.
    pub fn log_evidence(&self) -> Result<T> {
        Ok(self.evidence()?.ln() - T::from_i32(self.far_nats()))
    }

    pub(crate) fn evidence(&self) -> Result<Wide<T>> {
        self.outcome.map_err(Error::traced).map(|()| self.evidence.widen())
    }

    pub(crate) fn far_nats(&self) -> i32 {
        self.readings.far_nats()
    }
}

impl<'a> IntegerPolytree<'a> {
    /// Checks an image from `compile --integer --method polytree`, and starts with no readings. Takes
    /// [`Image::memory_words`].
    pub fn from_integer_image(image: Image<'a>, memory: &'a mut [Word]) -> Result<Self> {
        Self::start(NetworkView::from_integer_image(image)?, memory)
    }

    /// Like [`marginal`](Self::marginal), with [`CERTAIN_Q16`](crate::CERTAIN_Q16) for 1.
    pub fn marginal_q16(&self, variable: u32, out: &mut [u32]) -> Result<()> {
        let cells = self.beliefs(variable, out.len())?;
        let out = out.at_mut(..cells.len())?;
        zip(&mut *out, cells).for_each(|(entry, [_, belief])| *entry = belief.log.0 as u32);
        normalise(out, Log::to_q16);
        Ok(())
    }

    /// [`log_evidence`](Self::log_evidence), times 65,536. It stops at −32,768.
    pub fn log_evidence_q16(&self) -> Result<i32> {
        self.outcome.map_err(Error::traced)?;
        Ok(less_q16(self.evidence.log.ln_q16().into(), self.far_nats()))
    }
}

/// The sum is the inner member's message times the family's, and when scaled, is its new message.
fn hear<T, W: Weight<T>>([message, sum, sent]: [&mut W; 3], &total: &W) {
    (*sent, *message, *sum) = (*sum / *message, *sum / total, W::ZERO);
}

/// A root has heard everything, so its scaled sum is BEL. Its message is left as `divide` would.
fn believe<T, W: Message<T>>([message, sum, _]: [&mut W; 3], &total: &W) {
    let belief = *sum / total;
    (*message, *sum) = (*message / total, if belief.is_plain() { belief } else { W::ZERO });
}

/// The inner member's message is its BEL, without what the family sent.
fn divide<T, W: Weight<T>>([message, belief, sent]: [&mut W; 3], _: &W) {
    *message = *belief / *sent;
}

/// Readings.
impl<'a, T: Real, W: Message<T>> Polytree<'a, T, W> {
    /// Both forms of message take the same memory.
    #[inline(always)]
    pub(crate) fn start(network: NetworkView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let sizes = Sizes::of(&network)?;
        let parts = memory.split_at_mut_checked(Polytree::<T>::words(&sizes));
        let (own, spare) = parts.or_refuse(Error::TooLittleMemory)?;
        let mut arena = Arena::new(own);
        Ok(Self {
            tree: Tree::new(network, &sizes, &mut arena)?,
            readings: Readings::new(&mut arena, sizes.variables)?,
            spare,
            recorder: record,
            pass: Pass::None,
            turn: 0,
            is_general: false,
            cursor: Cursor::START,
            evidence: W::ZERO,
            room: 0,
            outcome: Err(Error::NotReady),
        })
    }

    /// Sets or changes a reading. Repeating one costs nothing.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        (self.recorder)(self, variable, Some(state))
    }

    /// Removes a reading, if there is one.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        (self.recorder)(self, variable, None)
    }

    /// Removes every reading.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.tree.network.variables()).try_for_each(|variable| self.forget(variable))
    }

    /// Makes room for soft evidence, once. Takes [`likelihood_words`](Self::likelihood_words).
    pub fn enable_likelihoods(&mut self, memory: &'a mut [Word]) -> Result<()> {
        self.readings.enable_likelihoods(&mut Arena::new(memory), self.tree.cells.len())
    }

    /// Sets a soft reading: for each state, how likely what was seen is in that state.
    /// Only the ratios affect the marginals; the scale is part of P(evidence).
    pub fn observe_likelihood(&mut self, variable: u32, likelihood: &[T]) -> Result<()> {
        let place = self.tree.places.at(variable as usize)?.cells();
        // A weight of −0 would give a probability of −0.
        let weight = |state: usize| likelihood.at(state).map(|weight| weight.abs());
        self.readings.check_likelihood(likelihood, place.len())?;
        if !self.readings.holds_likelihood(variable, place.clone(), weight)? {
            // A likelihood replaces any raw value, with what was derived from it.
            self.forget(variable)?;
            self.readings.set_likelihood(variable, place, weight)?;
            self.outcome = Err(Error::NotReady);
        }
        Ok(())
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        self.pass = Pass::None;
    }
}

/// Sets or removes a state, and does nothing else.
#[inline(never)]
fn record<T: Real, W>(
    polytree: &mut Polytree<T, W>,
    variable: u32,
    state: Option<u32>,
) -> Result<()> {
    if polytree.readings.observe(variable, state, polytree.tree.network.states(variable)?)? {
        polytree.outcome = Err(Error::NotReady);
    }
    Ok(())
}

/// Memory.
impl<'a, T: Real> Polytree<'a, T> {
    const fn words(sizes: &Sizes) -> usize {
        sizes.words::<Widening<T>>() + Readings::<T>::memory_words(sizes.variables)
    }

    /// The memory for this network.
    pub fn memory_words(network: &NetworkView<T>) -> Result<usize> {
        Ok(Self::words(&Sizes::of(network)?) + words_for::<u32>(network.cuts.open().value_words()))
    }

    /// Enough memory for any polytree with so many variables, none with more than `states`, and
    /// none with a formula or a range.
    pub const fn memory_words_at_most(variables: usize, states: usize) -> usize {
        let states = variables * states;
        Self::words(&Sizes { variables, states, sent: states, scratch: states + 2 * variables })
    }

    /// The memory for [`enable_likelihoods`](Self::enable_likelihoods), given the states of all
    /// the variables together.
    pub const fn likelihood_words(states: usize) -> usize {
        Readings::<T>::likelihood_words(states)
    }

    /// Starts with no readings, or finds that the network is [`Error::NotPolytree`]. A sigmoid
    /// takes the time of its full table, so its parents may have at most 2²⁴ combinations.
    pub fn new(network: NetworkView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        Self::start(network, memory)
    }

    /// The most work units in a run, in which the tuned kernel tries every table in vain.
    pub fn work(network: &NetworkView<T>) -> Result<u64> {
        let (mut work, cost) = (0, Widening::<T>::COST as u64);
        for variable in 0..network.variables() {
            let family = network.family(variable)?;
            let (mut entries, mut states) = (family.states as u64, family.states as u64);
            for &parent in family.parents {
                let size = u64::from(network.states(parent)?);
                (entries, states) = (entries.saturating_mul(size), states + size);
            }
            let products = match family.gate.is_noisy() {
                true => (2 * NOISY_ENTRY * family.numbers.len()) as u64,
                false => entries * (1 + family.parents.len() as u64),
            };
            work += 2 * (cost + kernel::ITEM_WORK as u64) * (products + states) + 1;
        }
        Ok(work)
    }
}
