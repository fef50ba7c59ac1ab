//! The monitor that was learned from healthy logs.

use core::ffi::c_void;

use super::boundary::{self, exclusive, items, items_mut, live, live_mut, place};
use super::status::{status, surmise_status, surmise_word};
use crate::Error;
use crate::error::require;
use crate::healthy::Monitor;
use crate::healthy::internal::HANDLE_WORDS;

/// A monitor of raw readings, from `surmise learn --healthy`.
pub struct surmise_healthy {
    monitor: Monitor<'static>,
}

/// Settings for surmise_healthy_init. Start from SURMISE_HEALTHY_OPTIONS_INIT.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct surmise_healthy_options {
    /// The size of this struct.
    pub size: u32,
    /// Insist on this NAME_INTERFACE_ID. Default: 0, any.
    pub interface_id: u32,
}

/// What a tick comes to. It will never grow, so it has no size.
#[repr(C)]
pub struct surmise_healthy_verdict {
    /// How unlike the healthy machine the tick is, from 0 to 100.
    pub score: f32,
    /// 1 if the score is above 1, and otherwise 0.
    pub alarm: u32,
    /// The sensor that is most to blame for the score.
    pub worst: u32,
}

/// Opens a healthy monitor's image, before a run's first tick. Takes NAME_MEMORY_WORDS of memory,
/// and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_healthy_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_healthy_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    monitor: *mut *mut surmise_healthy,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<HANDLE_WORDS, _>(memory, memory_bytes, monitor, |memory| {
            Monitor::from_image(image, memory).map(|monitor| surmise_healthy { monitor })
        })
    })
}

/// Scores a tick. `count` must be NAME_SENSOR_COUNT, and NaN is no reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_healthy_tick(
    monitor: *mut surmise_healthy,
    readings: *const f32,
    count: usize,
    verdict: *mut surmise_healthy_verdict,
) -> surmise_status {
    status(|| unsafe {
        let verdict = exclusive(verdict)?;
        let found = live_mut(monitor)?.monitor.tick(items(readings, count)?)?;
        let (score, alarm, worst) = (found.score, found.alarm().into(), found.worst);
        *verdict = surmise_healthy_verdict { score, alarm, worst };
        Ok(())
    })
}

/// Each sensor's blame for the last tick's score; `count` is the room in `out`. Sensors that have
/// about as much as the worst cannot be told from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_healthy_blame(
    monitor: *const surmise_healthy,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let (blame, out) = (live(monitor)?.monitor.blame(), items_mut(out, count)?);
        require(blame.len() <= count, Error::TooLittleMemory)?;
        out.iter_mut().zip(blame).for_each(|(out, blame)| *out = blame);
        Ok(())
    })
}

/// Lets time pass, exactly as so many ticks with no readings would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_healthy_skip(
    monitor: *mut surmise_healthy,
    ticks: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(monitor) }.map(|handle| handle.monitor.skip(ticks)))
}

/// Goes back to before a run's first tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_healthy_reset(monitor: *mut surmise_healthy) -> surmise_status {
    status(|| unsafe { live_mut(monitor) }.map(|handle| handle.monitor.reset()))
}
