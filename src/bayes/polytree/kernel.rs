//! A family's turn in plain numbers, for a table of small variables. It makes no index checks, and
//! takes a tenth of the instructions of its plain twin, [`Turn`](super::turn::Turn).
//!
//! Nor does it check a product for underflow. A sum that [may have lost
//! digits](Message::may_have_lost_digits) is left to the twin.

#![allow(unsafe_code)]

use core::hint::assert_unchecked;
use core::iter::zip;
use core::slice;

use super::message::Message;
use super::tree::{Place, Tree};
use super::turn::{Cursor, pay};
use crate::Real;
use crate::number::weight::Weight;
use crate::work::budget::Budget;

/// With these, a block has at most about a thousand entries.
pub const MOST_STATES: usize = 32;
const MOST_PARENTS: usize = 16;
/// Where sums are dear, a block that would have more entries is one row.
const MOST_DEAR_ENTRIES: u32 = 128;
/// The work units for an entry, for a parent outside its block, and for a state of the inner member.
pub const ITEM_WORK: usize = 7;

/// How an attempt at a turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    Done,
    Paused,
    /// The turn is for the twin, and nothing has changed.
    Declined,
}

/// Works on the turn of `child`'s family. The cursor's `row` counts the [`Block`]s done.
pub fn take_turn<T: Real, W: Message<T>>(
    tree: &mut Tree<T, W>,
    child: u32,
    is_inward: bool,
    at: &mut Cursor<T, W>,
    budget: &mut Budget,
) -> Attempt {
    let places = &*tree.places;
    let is_small = |place: &&Place| usize::from(place.table_parents) <= MOST_PARENTS;
    let Some(place) = places.get(child as usize).filter(is_small) else { return Attempt::Declined };
    // SAFETY: a tree's places have the network's own indices.
    let parents = unsafe {
        let first = tree.network.all_parents().as_ptr().add(place.first_arc as usize);
        slice::from_raw_parts(first, place.table_parents.into())
    };
    // SAFETY: the network's check found each parent to be a variable, and so is `inner`.
    let place_of = |member: u32| unsafe { places.get_unchecked(member as usize) };
    let (mut suits, mut rows) = (place.suits_kernel, 1);
    for parent in parents.iter().map(|&parent| place_of(parent)) {
        (suits, rows) = (suits & parent.suits_kernel, rows * parent.states);
    }
    if (if is_inward { suits } else { place.is_done_by_kernel }) == 0 {
        return Attempt::Declined;
    }
    let cells = tree.cells.as_mut_ptr();
    let cells_of = |place: &Place| cells.wrapping_add(place.first_cell as usize);
    let is_sent_to = |member: u32| (member == place.inner) == is_inward;
    let (inner, sent) =
        (place_of(place.inner), tree.sent.as_mut_ptr().wrapping_add(place.first_sent as usize));
    if !is_inward && place.is_root == 0 {
        // SAFETY: the inner member's cells are in the tree, and so is what a non-root family sent it.
        unsafe { divide(cells_of(inner), sent, inner.states) };
    }

    let mut certain = [W::ONE, W::ZERO];
    let joins_block = |&(&last, _): &(&u32, _)| {
        !W::SUMS_ARE_DEAR || place_of(last).states * place.states <= MOST_DEAR_ENTRIES
    };
    let (last, outer) = match parents.split_last().filter(joins_block) {
        Some((&last, outer)) => (
            Axis {
                cells: cells_of(place_of(last)),
                states: place_of(last).states,
                is_sent_to: is_sent_to(last),
            },
            outer,
        ),
        None => (Axis { cells: &raw mut certain, states: 1, is_sent_to: false }, parents),
    };
    let block = Block {
        rows: last,
        columns: Axis {
            cells: cells_of(place),
            states: place.states,
            is_sent_to: is_sent_to(child),
        },
    };
    while let index = at.row as u32
        && index * last.states < rows
    {
        let size = (last.states * place.states) as usize;
        let work = || size + outer.len() + if index == 0 { inner.states as usize } else { 0 };
        if !budget.is_unlimited() && pay(budget, ITEM_WORK * work()).is_err() {
            return Attempt::Paused;
        }
        let (mut weight, mut digits) = (W::Plain::ONE, index);
        let mut receivers = heapless::Vec::<_, MOST_PARENTS>::new();
        for &parent in outer.iter().rev() {
            let states = place_of(parent).states;
            // SAFETY: a variable has a state, and a cell for each; there are few enough parents.
            unsafe {
                assert_unchecked(states > 0);
                // A chip may have no instruction to divide, and the last digit needs none.
                let higher = if W::SUMS_ARE_DEAR && digits < states { 0 } else { digits / states };
                let cell = cells_of(place_of(parent)).add((digits - higher * states) as usize);
                (weight, digits) = (weight * (*cell)[0].plain(), higher);
                if is_sent_to(parent) {
                    receivers.push_unchecked(cell);
                }
            }
        }
        if !weight.is_zero() {
            let first = place.first_number as usize + at.row * size;
            // SAFETY: the network's check found the table to have `rows` rows, and the block ends
            // within them. Every cell is one of the tree's.
            unsafe {
                let wants_total = !W::SUMS_ARE_DEAR || !receivers.is_empty();
                let total =
                    block.sum(tree.network.numbers().as_ptr().add(first), weight, wants_total);
                receivers.iter().for_each(|&cell| add(cell, total));
            }
        }
        at.row += 1;
    }
    if is_inward {
        let sent = (place.is_root == 0).then_some(sent);
        // SAFETY: as for `divide`.
        let total = unsafe { hear(cells_of(inner), sent, inner.states) };
        at.total = W::from_plain(total);
        if total.is_zero() {
            return Attempt::Declined;
        }
        if let Some(place) = tree.places.get_mut(child as usize) {
            place.is_done_by_kernel = 1;
        }
    }
    Attempt::Done
}

/// The inner member divides what the family sent out of its belief.
///
/// # Safety
///
/// Both pointers are to `states` items, which nothing else refers to.
unsafe fn divide<T: Real, W: Message<T>>(cells: *mut [W; 2], sent: *const W, states: u32) {
    // SAFETY: the caller says so.
    let (cells, sent) = unsafe {
        (
            slice::from_raw_parts_mut(cells, states as usize),
            slice::from_raw_parts(sent, states as usize),
        )
    };
    for ([message, belief], sent) in zip(cells, sent) {
        *message = W::from_plain(if sent.is_zero() {
            W::Plain::ZERO
        } else {
            belief.plain() / sent.plain()
        });
    }
}

/// The inner member takes in its sums, and returns their total. If one may have lost digits, it
/// clears them instead, and returns zero. A root keeps no record of what was `sent`.
///
/// # Safety
///
/// As for [`divide`].
#[inline(never)]
unsafe fn hear<T: Real, W: Message<T>>(
    cells: *mut [W; 2],
    sent: Option<*mut W>,
    states: u32,
) -> W::Plain {
    // SAFETY: the caller says so.
    let (cells, mut total) =
        (unsafe { slice::from_raw_parts_mut(cells, states as usize) }, W::ZERO);
    for [message, sum] in cells.iter() {
        if W::may_have_lost_digits(sum.plain()) && !message.is_zero() {
            cells.iter_mut().for_each(|[_, sum]| *sum = W::ZERO);
            return W::Plain::ZERO;
        }
        total.gather(sum.plain());
    }
    let total = total.plain();
    if total.is_zero() {
        return total;
    }
    for (state, [message, sum]) in cells.iter_mut().enumerate() {
        let (before, after) = (message.plain(), sum.plain());
        (*message, *sum) = match sent {
            Some(sent) => {
                // SAFETY: `state` is below `states`.
                unsafe {
                    *sent.add(state) =
                        W::from_plain(if message.is_zero() { before } else { after / before })
                };
                (W::from_plain(after / total), W::ZERO)
            }
            None => (W::from_plain(before / total), W::from_plain(after / total)),
        };
    }
    total
}

/// # Safety
///
/// `cell` is valid.
unsafe fn add<T: Real, W: Message<T>>(cell: *mut [W; 2], term: W::Plain) {
    // SAFETY: the caller says so.
    unsafe { (*cell)[1].gather(term) };
}

/// One member of a family, with its cells.
#[derive(Clone, Copy)]
struct Axis<W> {
    cells: *mut [W; 2],
    states: u32,
    is_sent_to: bool,
}

impl<W: Copy> Axis<W> {
    /// Goes along a row of a table. It `sends` each entry, times `weight` and the state's message, to
    /// the state's sum; and returns their total if it `sums`.
    ///
    /// # Safety
    ///
    /// There is a cell and a `probability` for each state, and at least one.
    #[inline(always)]
    unsafe fn row<T>(
        self,
        mut probability: *const T,
        weight: W::Plain,
        [sends, sums]: [bool; 2],
    ) -> W::Plain
    where
        T: Real,
        W: Message<T>,
    {
        let (mut cell, mut total) = (self.cells, W::Plain::ZERO);
        // SAFETY: the caller says so.
        unsafe {
            let end = cell.add(self.states as usize);
            loop {
                let entry = W::term(weight * W::Plain::new(*probability), (*cell)[0].plain());
                if sums {
                    total = total + entry;
                }
                if sends {
                    add(cell, entry);
                }
                (cell, probability) = (cell.add(1), probability.add(1));
                if cell == end {
                    return total;
                }
            }
        }
    }
}

/// The part of a table in which only the last parent and the child change.
struct Block<W> {
    rows: Axis<W>,
    columns: Axis<W>,
}

impl<W: Copy> Block<W> {
    /// Adds each entry, times `weight` and both its messages, to its sums, and returns the total
    /// if that is wanted.
    ///
    /// # Safety
    ///
    /// Each axis has a cell for each of its states, and at least one; `probability` has the entries.
    #[inline(never)]
    unsafe fn sum<T: Real>(
        &self,
        mut probability: *const T,
        weight: W::Plain,
        wants_total: bool,
    ) -> W::Plain
    where
        W: Message<T>,
    {
        let (Self { rows, columns }, mut total) = (self, W::Plain::ZERO);
        let (rows, columns) = (*rows, *columns);
        // SAFETY: the caller says so.
        unsafe {
            assert_unchecked(rows.states > 0 && columns.states > 0);
            for row in (0..rows.states as usize).map(|state| rows.cells.add(state)) {
                let weight = weight * (*row)[0].plain();
                // Where sums are dear, each case has a loop of its own, which does no other.
                let row_total = match (columns.is_sent_to, wants_total || rows.is_sent_to) {
                    (true, false) if W::SUMS_ARE_DEAR => {
                        columns.row(probability, weight, [true, false])
                    }
                    (false, _) if W::SUMS_ARE_DEAR => {
                        columns.row(probability, weight, [false, true])
                    }
                    (sends, _) => columns.row(probability, weight, [sends, true]),
                };
                probability = probability.add(columns.states as usize);
                if rows.is_sent_to {
                    add(row, row_total);
                }
                if wants_total {
                    total = total + row_total;
                }
            }
        }
        total
    }
}
