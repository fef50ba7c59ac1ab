//! Further questions about a network's latest readings, each in memory of its own.

use super::junction::surmise_bn;
use crate::Error;
use crate::bayes::internal::plan::QUESTION_HANDLE_WORDS;
use crate::bayes::{Explanation, Joint, SensorValues};
use crate::error::OrRefuse;
use crate::ffi::boundary::{answer, items, items_mut, live, live_mut, place};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::number::kernels;

/// The most probable explanation: the likeliest state of every variable at once.
pub struct surmise_mpe {
    explanation: Explanation<'static>,
}

/// Copies the latest readings of `net`, which is left as it is. Takes NAME_MPE_WORDS of memory,
/// and NAME_LIKELIHOOD_WORDS more if `net` has room for soft evidence. A plan for chosen
/// sensors, or with noisy gates, needs `compile --mpe`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mpe_init(
    net: *const surmise_bn,
    memory: *mut surmise_word,
    memory_bytes: usize,
    mpe: *mut *mut surmise_mpe,
) -> surmise_status {
    status(|| unsafe {
        let tree = &live(net)?.tree;
        place::<QUESTION_HANDLE_WORDS, _>(memory, memory_bytes, mpe, |memory| {
            Ok(surmise_mpe { explanation: Explanation::new(tree, memory)? })
        })
    })
}

/// Works until the explanation is ready or the budget is spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mpe_run(mpe: *mut surmise_mpe, budget: u32) -> surmise_status {
    progress(|| unsafe { live_mut(mpe) }?.explanation.run(budget))
}

/// A variable's state in the explanation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mpe_state(
    mpe: *const surmise_mpe,
    variable: u32,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(mpe, out, |mpe| mpe.explanation.state(variable)) }
}

/// The natural logarithm of the explanation's joint probability with the evidence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_mpe_log_probability(
    mpe: *const surmise_mpe,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(mpe, out, |mpe| mpe.explanation.log_probability()) }
}

/// The joint posterior of a few variables.
pub struct surmise_joint {
    joint: Joint<'static>,
}

/// Copies the latest readings of `net`, for the joint of up to 8 variables. The plan must let
/// the last be asked about, and the others be observed; it runs once for each combination of
/// their states. Takes SURMISE_JOINT_MEMORY_WORDS, and NAME_LIKELIHOOD_WORDS as surmise_mpe_init does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_joint_init(
    net: *const surmise_bn,
    variables: *const u32,
    count: usize,
    memory: *mut surmise_word,
    memory_bytes: usize,
    joint: *mut *mut surmise_joint,
) -> surmise_status {
    status(|| unsafe {
        let (tree, variables) = (&live(net)?.tree, items(variables, count)?);
        place::<QUESTION_HANDLE_WORDS, _>(memory, memory_bytes, joint, |memory| {
            Ok(surmise_joint { joint: Joint::new(tree, variables, memory)? })
        })
    })
}

/// Works until the table is ready or the budget is spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_joint_run(
    joint: *mut surmise_joint,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(joint) }?.joint.run(budget))
}

/// Writes the posterior of each combination of states, the last variable changing fastest.
/// `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_joint_table(
    joint: *const surmise_joint,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let table = live(joint)?.joint.table()?;
        kernels::copy(
            items_mut(out, count)?.get_mut(..table.len()).or_refuse(Error::TooLittleMemory)?,
            table,
        );
        Ok(())
    })
}

/// How much each sensor with no reading would tell about a target.
pub struct surmise_sensors {
    values: SensorValues<'static>,
}

/// Copies the latest readings of `net`. The sensors are the variables that may have a reading
/// and have none. Takes NAME_SENSORS_WORDS, and NAME_LIKELIHOOD_WORDS as surmise_mpe_init does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sensors_init(
    net: *const surmise_bn,
    target: u32,
    memory: *mut surmise_word,
    memory_bytes: usize,
    sensors: *mut *mut surmise_sensors,
) -> surmise_status {
    status(|| unsafe {
        let tree = &live(net)?.tree;
        place::<QUESTION_HANDLE_WORDS, _>(memory, memory_bytes, sensors, |memory| {
            Ok(surmise_sensors { values: SensorValues::new(tree, target, memory)? })
        })
    })
}

/// Works until the values are ready or the budget is spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sensors_run(
    sensors: *mut surmise_sensors,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(sensors) }?.values.run(budget))
}

/// A sensor's mutual information with the target, in nats; SURMISE_NOT_FOUND for any other variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sensors_value(
    sensors: *const surmise_sensors,
    sensor: u32,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(sensors, out, |sensors| sensors.values.value(sensor)) }
}

/// The sensor that would tell most; SURMISE_NOT_FOUND if none is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_sensors_best(
    sensors: *const surmise_sensors,
    out: *mut u32,
) -> surmise_status {
    unsafe { answer(sensors, out, |sensors| sensors.values.best()) }
}
