//! Defining an MDP from C.

use core::ffi::c_void;
use core::marker::PhantomData;

use crate::column::{Column, SliceColumn};
use crate::error::require;
use crate::ffi::boundary::{items, live_mut, place};
use crate::ffi::draft::{Draft, hand_over};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::image::{HEADER_WORDS, Header, Kind, tag};
use crate::mdp::Solver;
use crate::mdp::internal::{HANDLE_WORDS, MdpColumns, Pair, VERSION};
use crate::{Error, Result};

type Part<T> = SliceColumn<'static, T>;
type Columns = MdpColumns<f32, Part<u32>, Part<Pair>, Part<f32>, Part<u32>, Part<f32>>;

/// An MDP under construction.
pub struct surmise_mdp_builder {
    /// `None` once finished.
    columns: Option<Columns>,
    draft: Draft,
    discount: f32,
}

/// Starts an MDP with room for `pairs` available state-action pairs and `transitions`
/// transitions in all. Takes SURMISE_MDP_BUILDER_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_init(
    states: u32,
    actions: u32,
    pairs: u32,
    transitions: u32,
    discount: f32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    builder: *mut *mut surmise_mdp_builder,
) -> surmise_status {
    let make = |memory| {
        require(states > 0 && (0.0..=1.0).contains(&discount), Error::BadArgument)?;
        let mut draft = Draft::new(memory);
        draft.skip(HEADER_WORDS + 6)?;
        let (mut pair_ends, pair_column) = (draft.column(states)?, draft.column(pairs)?);
        let successors = draft.column(transitions)?;
        draft.skip(3)?;
        let (rewards, probabilities) = (draft.column(pairs)?, draft.column(transitions)?);
        draft.skip(1)?;
        (0..states).try_for_each(|_| pair_ends.append(0))?;
        let columns = Some(MdpColumns {
            actions,
            pair_ends,
            pairs: pair_column,
            rewards,
            successors,
            probabilities,
            last_state: 0,
            number: PhantomData,
        });
        Ok(surmise_mdp_builder { columns, draft, discount })
    };
    status(|| unsafe { place::<32, _>(memory, memory_bytes, builder, make) })
}

/// Makes `action` available in `state`, with its mean reward and `count` successors. Add pairs
/// in order of state, then action; a state with none is terminal. The probabilities must sum
/// to within 1e-4 of 1, and are rescaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_add(
    builder: *mut surmise_mdp_builder,
    state: u32,
    action: u32,
    reward: f32,
    next_states: *const u32,
    probabilities: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let columns = live_mut(builder)?.columns.as_mut().ok_or(Error::OutOfOrder)?;
        columns.add(state, action, reward, items(next_states, count)?, items(probabilities, count)?)
    })
}

/// Turns the builder's memory into an image for surmise_mdp_init. Nothing more can be added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mdp_builder_finish(
    builder: *mut surmise_mdp_builder,
    image: *mut *const c_void,
    image_bytes: *mut usize,
) -> surmise_status {
    status(|| unsafe { hand_over(image, image_bytes, || finish(live_mut(builder)?)) })
}

fn finish(builder: &mut surmise_mdp_builder) -> Result<&'static [u32]> {
    let (mut columns, draft) = (builder.columns.take().ok_or(Error::OutOfOrder)?, builder.draft);
    columns.close()?;
    let structure = [
        draft.range(&columns.pair_ends),
        draft.range(&columns.pairs),
        draft.range(&columns.successors),
    ];
    let numbers = [draft.range(&columns.rewards), draft.range(&columns.probabilities)];
    let (states, pairs, transitions) = (structure[0].len(), numbers[0].len(), numbers[1].len());

    // SAFETY: the columns have been taken out of the builder, and are not used below.
    let mut writer = unsafe { draft.writer() }?;
    writer.section(tag::STRUCTURE)?;
    writer.append(&[states as u32, columns.actions, pairs as u32, transitions as u32])?;
    structure.into_iter().try_for_each(|range| writer.move_down(range))?;
    writer.section(tag::NUMBERS)?;
    writer.append(&[(1.0 - builder.discount).to_bits()])?;
    numbers.into_iter().try_for_each(|range| writer.move_down(range))?;
    let memory_words = HANDLE_WORDS + Solver::<f32>::memory_words(states);
    writer.finish(Header { kind: Kind::Mdp, version: VERSION, memory_words, interface_id: 0 })
}
