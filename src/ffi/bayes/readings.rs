//! Continuous readings.

use core::ffi::{c_char, c_void};

use crate::bayes::readings::{Cuts, Grid, fixed};
use crate::error::OrRefuse;
use crate::ffi::boundary::{self, answer, exclusive, items, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::{Error, Image, Result};

const GRID_WORDS: usize = 8;

/// Turns several readings into one state index, for an agent or an MDP.
pub struct surmise_grid(Grid<'static>);

unsafe fn cuts<'a>(image: *const c_void, bytes: usize) -> Result<Cuts<'a>> {
    Image::unverified(unsafe { boundary::image_words(image, bytes) }?).map(Cuts::unchecked)
}

/// `value` over 2 to the power of `fraction_bits`, made with no float helper. It lets firmware that
/// has only integers give a raw reading or a likelihood. Past 24 significant bits it rounds down.
#[unsafe(no_mangle)]
pub extern "C" fn surmise_fixed(value: i32, fraction_bits: u32) -> f32 {
    fixed(value, fraction_bits)
}

/// The state of a continuous variable's reading, in the image of any kind of network. NaN gives
/// SURMISE_MISSING_READING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_reading_state(
    image: *const c_void,
    image_bytes: usize,
    variable: u32,
    value: f32,
    out: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        *exclusive(out)? =
            cuts(image, image_bytes)?.state(variable, value)?.or_refuse(Error::MissingReading)?;
        Ok(())
    })
}

/// Points at a continuous variable's unit, which may be empty: UTF-8, inside the image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_reading_unit(
    image: *const c_void,
    image_bytes: usize,
    variable: u32,
    out: *mut *const c_char,
) -> surmise_status {
    status(|| unsafe {
        *exclusive(out)? = cuts(image, image_bytes)?.terminated_unit(variable)?.as_ptr();
        Ok(())
    })
}

/// Makes a grid, in SURMISE_GRID_MEMORY_WORDS of memory. `counts` has the number of cut points for
/// each reading, and `points` has them all, rising within each reading. The handle goes on reading
/// both arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grid_init(
    counts: *const u32,
    readings: usize,
    points: *const f32,
    point_count: usize,
    memory: *mut surmise_word,
    memory_bytes: usize,
    grid: *mut *mut surmise_grid,
) -> surmise_status {
    status(|| unsafe {
        let checked = Grid::new(items(counts, readings)?, items(points, point_count)?)?;
        place::<GRID_WORDS, _>(memory, memory_bytes, grid, |_| Ok(surmise_grid(checked)))
    })
}

/// The number of states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grid_states(
    grid: *const surmise_grid,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(grid, out, |grid| Ok(grid.0.states())) }
}

/// The state of one value for each reading, the last changing fastest. A NaN gives
/// SURMISE_MISSING_READING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_grid_state(
    grid: *const surmise_grid,
    values: *const f32,
    count: usize,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(grid, out, |grid| grid.0.state(items(values, count)?)) }
}
