//! The caller's side of each callback, by its field's name.

use std::cell::RefCell;
use std::ffi::c_void;
use std::slice;

use surmise::Random;

pub const SLOT_BYTES: usize = 1 << 15;

struct World {
    slots: [Vec<u32>; 2],
    written: usize,
    random: Random,
}

thread_local! {
    static WORLD: RefCell<Option<World>> = const { RefCell::new(None) };
}

pub fn reset(seed: u64) {
    let slots = [vec![0; SLOT_BYTES / 4], vec![0; SLOT_BYTES / 4]];
    WORLD.set(Some(World { slots, written: 0, random: Random::new(seed) }));
}

fn with_world<R>(work: impl FnOnce(&mut World) -> R) -> R {
    WORLD.with_borrow_mut(|world| work(world.as_mut().unwrap()))
}

pub fn with_slots(work: impl FnMut(&mut Vec<u32>)) {
    with_world(|world| world.slots.iter_mut().for_each(work));
}

/// Whether no snapshot has been written to its end.
pub fn is_unfinished() -> bool {
    with_world(|world| {
        world.slots.iter().all(|slot| slot[2] == 0 || 4 * slot[2] as usize > world.written)
    })
}

fn below(count: u32) -> u32 {
    with_world(|world| world.random.below(count))
}

/// Now and then, a failure.
fn status() -> i32 {
    -i32::from(below(300) == 0)
}

fn number() -> f32 {
    if below(200) == 0 {
        [f32::NAN, f32::INFINITY, -3e38][below(3) as usize]
    } else {
        below(9) as f32 / 8.0
    }
}

unsafe extern "C" fn read(
    _: *mut c_void,
    slot: u32,
    offset: usize,
    bytes: *mut u8,
    count: usize,
) -> i32 {
    let bytes = unsafe { slice::from_raw_parts_mut(bytes, count) };
    with_world(|world| {
        bytes.copy_from_slice(&bytemuck::cast_slice(&world.slots[slot as usize])[offset..][..count])
    });
    0
}

unsafe extern "C" fn write(
    _: *mut c_void,
    slot: u32,
    offset: usize,
    bytes: *const u8,
    count: usize,
) -> i32 {
    let bytes = unsafe { slice::from_raw_parts(bytes, count) };
    with_world(|world| {
        bytemuck::cast_slice_mut(&mut world.slots[slot as usize])[offset..][..count]
            .copy_from_slice(bytes);
        world.written = offset + count;
    });
    status()
}

/// `outcome` has a size, a reward, a mask of allowed actions, and whether the episode ends.
unsafe extern "C" fn step(
    _: *mut c_void,
    _: *mut c_void,
    _: u32,
    _: *mut c_void,
    outcome: *mut [u32; 4],
) -> i32 {
    let outcome = unsafe { &mut *outcome };
    (outcome[1], outcome[3]) = (number().to_bits(), u32::from(below(9) == 0));
    if below(4) == 0 {
        outcome[2] = below(16);
    }
    status()
}

unsafe extern "C" fn leaf_value(
    _: *mut c_void,
    _: *const c_void,
    _: *mut c_void,
    value: *mut f32,
) -> i32 {
    unsafe { *value = number() };
    status()
}

unsafe extern "C" fn rollout_action(
    _: *mut c_void,
    _: *const c_void,
    allowed: u32,
    _: *mut c_void,
    action: *mut u32,
) -> i32 {
    unsafe { *action = if below(50) == 0 { below(40) } else { allowed.trailing_zeros() } };
    status()
}

extern "C" fn sample_hidden(_: *mut c_void, _: *mut c_void, _: *mut c_void) -> i32 {
    status()
}

unsafe extern "C" fn transfer(_: *mut c_void, input: f32, probability: *mut f32) -> i32 {
    unsafe { *probability = if below(500) == 0 { number() } else { input.clamp(0.0, 1.0) } };
    status()
}

pub fn address(name: &str) -> u64 {
    let function = match name {
        "read" => read as *const (),
        "write" => write as *const (),
        "step" => step as *const (),
        "leaf_value" => leaf_value as *const (),
        "rollout_action" => rollout_action as *const (),
        "sample_hidden" => sample_hidden as *const (),
        "transfer" => transfer as *const (),
        _ => panic!("the header has a new callback, {name}"),
    };
    function.expose_provenance() as u64
}
