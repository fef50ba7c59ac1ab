//! Defining a layered network from C.

use core::ffi::c_void;
use core::marker::PhantomData;

use crate::bounds::internal::{HANDLE_WORDS, LayeredColumns, VERSION};
use crate::bounds::{LargeDeviation, Link, NoisyOr, Sigmoid};
use crate::column::SliceColumn;
use crate::ffi::boundary::{exclusive, items, live_mut, place};
use crate::ffi::draft::{Draft, hand_over};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::image::{HEADER_WORDS, Header, Kind, tag};
use crate::{Error, Result};

type Part<T> = SliceColumn<'static, T>;
type Columns = LayeredColumns<f32, Part<u32>, Part<u32>, Part<f32>, Part<f32>>;

/// A layered network under construction.
pub struct surmise_layered_builder {
    /// `None` once finished.
    columns: Option<Columns>,
    draft: Draft,
}

/// Starts a network whose `link` is SURMISE_LINK_NOISY_OR or SURMISE_LINK_SIGMOID, with room for
/// so many causes, effects and arcs. Takes SURMISE_LAYERED_BUILDER_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_layered_builder_init(
    link: u32,
    causes: u32,
    effects: u32,
    arcs: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    builder: *mut *mut surmise_layered_builder,
) -> surmise_status {
    let make = |memory| {
        let (link, mut draft) =
            (Link::from_code(link).ok_or(Error::BadArgument)?, Draft::new(memory));
        draft.skip(HEADER_WORDS + 7)?;
        let (ends, parents) = (draft.column(effects)?, draft.column(arcs)?);
        draft.skip(2)?;
        let (bases, weights) = (draft.column(causes.saturating_add(effects))?, draft.column(arcs)?);
        draft.skip(1)?;
        let columns =
            Some(LayeredColumns { link, ends, parents, bases, weights, number: PhantomData });
        Ok(surmise_layered_builder { columns, draft })
    };
    status(|| unsafe { place::<32, _>(memory, memory_bytes, builder, make) })
}

unsafe fn add(
    builder: *mut surmise_layered_builder,
    variable: *mut u32,
    add: impl FnOnce(&mut Columns) -> Result<u32>,
) -> surmise_status {
    status(|| unsafe {
        let variable = exclusive(variable)?;
        *variable = add(live_mut(builder)?.columns.as_mut().ok_or(Error::OutOfOrder)?)?;
        Ok(())
    })
}

/// Adds a variable that is on with probability `prior`, and gives its index. All causes come
/// before any effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_layered_builder_add_cause(
    builder: *mut surmise_layered_builder,
    prior: f32,
    variable: *mut u32,
) -> surmise_status {
    unsafe { add(builder, variable, |columns| columns.add_cause(prior)) }
}

/// Adds an effect of `count` earlier variables, and gives its index. For noisy-OR, `base` is the
/// leak and `weights` are the links' probabilities; for sigmoid, `base` is the bias.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_layered_builder_add_effect(
    builder: *mut surmise_layered_builder,
    base: f32,
    parents: *const u32,
    weights: *const f32,
    count: usize,
    variable: *mut u32,
) -> surmise_status {
    unsafe {
        add(builder, variable, |columns| {
            columns.add_effect(base, items(parents, count)?, items(weights, count)?)
        })
    }
}

/// Turns the builder's memory into an image for surmise_noisy_or_init, surmise_sigmoid_init or
/// surmise_deviation_init. Nothing more can be added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_layered_builder_finish(
    builder: *mut surmise_layered_builder,
    image: *mut *const c_void,
    image_bytes: *mut usize,
) -> surmise_status {
    status(|| unsafe { hand_over(image, image_bytes, || finish(live_mut(builder)?)) })
}

fn finish(builder: &mut surmise_layered_builder) -> Result<&'static [u32]> {
    let (columns, draft) = (builder.columns.take().ok_or(Error::OutOfOrder)?, builder.draft);
    let structure = [draft.range(&columns.ends), draft.range(&columns.parents)];
    let numbers = [draft.range(&columns.bases), draft.range(&columns.weights)];
    let (variables, effects, arcs) = (numbers[0].len(), structure[0].len(), structure[1].len());
    let causes = variables - effects;

    // SAFETY: the columns have been taken out of the builder, and are not used below.
    let mut writer = unsafe { draft.writer() }?;
    writer.section(tag::STRUCTURE)?;
    writer.append(&[columns.link as u32, causes as u32, effects as u32, arcs as u32, 0])?;
    structure.into_iter().try_for_each(|range| writer.move_down(range))?;
    writer.section(tag::NUMBERS)?;
    numbers.into_iter().try_for_each(|range| writer.move_down(range))?;
    let own = match columns.link {
        Link::NoisyOr => NoisyOr::<f32>::memory_words(causes, effects, effects, 0),
        Link::Sigmoid => Sigmoid::<f32>::memory_words(causes, effects),
    };
    let memory_words = HANDLE_WORDS + own.max(LargeDeviation::<f32>::memory_words(variables));
    writer.finish(Header { kind: Kind::Layered, version: VERSION, memory_words, interface_id: 0 })
}
