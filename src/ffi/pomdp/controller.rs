//! Finite-state controllers.

use core::ffi::c_void;

use super::belief::surmise_pomdp_options;
use crate::ffi::boundary::{self, answer, live_mut, place};
use crate::ffi::status::{status, surmise_status, surmise_word};
use crate::pomdp::Controller;
use crate::pomdp::internal::CONTROLLER_WORDS;

/// A POMDP's policy as a finite-state machine: one look-up a step, and no arithmetic.
pub struct surmise_controller(Controller<'static>);

/// Opens an image from `compile --method controller`, in its start node. Takes
/// SURMISE_CONTROLLER_MEMORY_WORDS of memory, and linear time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_pomdp_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    controller: *mut *mut surmise_controller,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        place::<CONTROLLER_WORDS, _>(memory, memory_bytes, controller, |_| {
            Controller::from_image(image).map(surmise_controller)
        })
    })
}

/// The action to take now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_action(
    controller: *const surmise_controller,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(controller, out, |controller| Ok(controller.0.action())) }
}

/// Takes in what was observed after that action.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_observe(
    controller: *mut surmise_controller,
    observation: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(controller) }?.0.observe(observation))
}

/// Goes back to the start node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_reset(
    controller: *mut surmise_controller,
) -> surmise_status {
    status(|| unsafe { live_mut(controller) }?.0.reset())
}

/// The current node, which is all that the controller remembers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_node(
    controller: *const surmise_controller,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(controller, out, |controller| Ok(controller.0.node())) }
}

/// Goes to a node, such as one that was saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_controller_set_node(
    controller: *mut surmise_controller,
    node: u32,
) -> surmise_status {
    status(|| unsafe { live_mut(controller) }?.0.set_node(node))
}
