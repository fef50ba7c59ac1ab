//! Defining a layered network from C.

use core::ffi::c_void;

use crate::bounds::internal::{Sizes, Writer};
use crate::bounds::{LayeredDraft, Link};
use crate::error::OrRefuse;
use crate::ffi::boundary::{exclusive, hand_over, items, live_mut, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::{Error, Result};

/// A layered network under construction.
pub struct surmise_layered_builder {
    /// `None` once finished.
    draft: Option<LayeredDraft<'static>>,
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
        let link = Link::from_code(link).or_refuse(Error::BadArgument)?;
        let [causes, effects, arcs] = [causes, effects, arcs].map(|count| count as usize);
        let room = Sizes { link, causes, effects, arcs, renumbered: 0 };
        Ok(surmise_layered_builder { draft: Some(LayeredDraft::new(room, memory)?) })
    };
    status(|| unsafe { place::<32, _>(memory, memory_bytes, builder, make) })
}

unsafe fn add(
    builder: *mut surmise_layered_builder,
    variable: *mut u32,
    add: impl FnOnce(&mut Writer<f32>) -> Result<u32>,
) -> surmise_status {
    status(|| unsafe {
        let variable = exclusive(variable)?;
        *variable =
            add(&mut live_mut(builder)?.draft.as_mut().or_refuse(Error::OutOfOrder)?.writer()?)?;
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
    unsafe { add(builder, variable, |writer| writer.add_cause(prior)) }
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
        add(builder, variable, |writer| {
            writer.add_effect(base, items(parents, count)?, items(weights, count)?)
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
    let finish =
        || unsafe { live_mut(builder) }?.draft.take().or_refuse(Error::OutOfOrder)?.finish();
    status(|| unsafe { hand_over(image, image_bytes, finish) })
}
