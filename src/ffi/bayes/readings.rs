//! Continuous readings.

use core::ffi::{c_char, c_void};

use crate::bayes::readings::cuts::StoredCuts;
use crate::bayes::readings::{Cuts, Grid, fixed};
use crate::error::OrRefuse;
use crate::ffi::boundary::{self, answer, exclusive, items, items_mut, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::{Error, Image, Result};

const GRID_WORDS: usize = 8;

/// Turns several readings into one state index, for an agent or an MDP.
pub struct surmise_grid(Grid<'static>);

unsafe fn cuts<'a>(image: *const c_void, bytes: usize) -> Result<Cuts<'a>> {
    Image::unverified(unsafe { boundary::image_words(image, bytes) }?)
        .map(|image| StoredCuts::new(image).open())
}

/// `value` over 2 to the power of `fraction_bits`, made with no float helper. It lets firmware that
/// has only integers give a raw reading or a likelihood. Past 24 significant bits it rounds down.
#[unsafe(no_mangle)]
pub extern "C" fn surmise_fixed(value: i32, fraction_bits: u32) -> f32 {
    fixed(value, fraction_bits)
}

/// The state of a continuous variable's reading, in the image of any kind of network. NaN gives
/// SURMISE_MISSING_READING. An operand of a derived reading gives SURMISE_UNSUPPORTED, since that
/// reading would be lost: use surmise_reading_states.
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

/// The states of all the variables, derived ones too, from a raw value for each. All three arrays have
/// `count` entries, the number of variables. The values of derived variables and of those with no cut
/// points are ignored. The latter, and NaN, get SURMISE_NO_READING. `is_far` may be null; it gets 1
/// for each value that is far outside all that the model was learned from, and 0 for the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_reading_states(
    image: *const c_void,
    image_bytes: usize,
    values: *const f32,
    states: *mut u32,
    is_far: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let (cuts, states) = (cuts(image, image_bytes)?, items_mut(states, count)?);
        let flags = if is_far.is_null() { &mut [] } else { items_mut(is_far, count)? };
        let (mut states, mut flags) = (states.iter_mut(), flags.iter_mut());
        cuts.states(items(values, count)?, |_, state, is_far| {
            states.next().into_iter().for_each(|out| *out = state.unwrap_or(u32::MAX));
            flags.next().into_iter().for_each(|out| *out = is_far.into());
        })
    })
}

/// Whether a continuous variable's raw value is far outside all that the model was learned from: 1
/// or 0. NaN is not, and nor is any value of a variable with no range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_reading_is_far(
    image: *const c_void,
    image_bytes: usize,
    variable: u32,
    value: f32,
    out: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        let cuts = cuts(image, image_bytes)?;
        cuts.points(variable)?;
        exclusive(out).map(|out| *out = cuts.is_far(variable, value).into())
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
