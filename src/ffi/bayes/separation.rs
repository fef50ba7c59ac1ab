//! d-separation.

use core::ffi::c_void;

use super::checked_network;
use crate::Error;
use crate::bayes::separation::Separation;
use crate::error::require;
use crate::ffi::boundary::{self, exclusive, items, items_mut, live, live_mut, place};
use crate::ffi::status::{status, surmise_status, surmise_word};

/// A network's graph, indexed for questions about independence.
pub struct surmise_separation {
    graph: Separation<'static>,
}

/// Settings for surmise_separation_init. Start from SURMISE_SEPARATION_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_separation_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

/// Opens a network image from `compile --method gibbs` or from a builder. Takes
/// SURMISE_SEPARATION_MEMORY_WORDS of memory, or NAME_MEMORY_WORDS, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_separation_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_separation_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    separation: *mut *mut surmise_separation,
) -> surmise_status {
    status(|| unsafe {
        let interface_id = boundary::options(options)?.interface_id;
        let network = checked_network(image, image_bytes, interface_id)?;
        place::<32, _>(memory, memory_bytes, separation, |memory| {
            Separation::new(network, memory).map(|graph| surmise_separation { graph })
        })
    })
}

/// Writes 1 if the `count` variables in `given` block every path between `x` and `y`, and
/// otherwise 0. Takes linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_separation_test(
    separation: *mut surmise_separation,
    x: u32,
    y: u32,
    given: *const u32,
    count: usize,
    separated: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        let separated = exclusive(separated)?;
        *separated = live_mut(separation)?.graph.separated(x, y, items(given, count)?)?.into();
        Ok(())
    })
}

/// The variables on a shortest open path from the last test's `x` to its `y`; none if they
/// were separated. Room for every variable is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_separation_path(
    separation: *const surmise_separation,
    path: *mut u32,
    room: usize,
    length: *mut usize,
) -> surmise_status {
    status(|| unsafe {
        let (graph, path, length) =
            (&live(separation)?.graph, items_mut(path, room)?, exclusive(length)?);
        let count = graph.open_path().count();
        require(count <= room, Error::TooLittleMemory)?;
        path.iter_mut().zip(graph.open_path()).for_each(|(slot, variable)| *slot = variable);
        *length = count;
        Ok(())
    })
}
