//! Pearl's algorithm, straight from a network's tables.

use core::ffi::c_void;

use super::checked_network;
use super::junction::surmise_bn_options;
use crate::bayes::internal::POLYTREE_HANDLE_WORDS;
use crate::bayes::{IntegerPolytree, NetworkView, Polytree};
use crate::ffi::boundary::{self, answer, items, items_mut, live, live_mut, place, words};
use crate::ffi::status::{progress, status, surmise_status, surmise_word};
use crate::number::wide::Wide;
use crate::{Error, Progress, Result, Word};

/// Exact inference on a network with no undirected loop. Each call behaves as surmise_bn's does.
pub struct surmise_polytree {
    beliefs: Beliefs,
    arithmetic: &'static Arithmetic,
}

#[repr(u32)]
enum Beliefs {
    Floats(Polytree<'static>),
    Logarithms(IntegerPolytree<'static>),
}

/// Calls a method that does no arithmetic, and so is the same code for both.
macro_rules! either {
    ($net:expr, $method:ident($($argument:expr),*)) => {
        match &mut $net.beliefs {
            Beliefs::Floats(beliefs) => beliefs.$method($($argument),*),
            Beliefs::Logarithms(beliefs) => beliefs.$method($($argument),*),
        }
    };
}

/// The other methods. An `init` chooses these, so firmware links only those of its own images.
struct Arithmetic {
    run: fn(&mut Beliefs, u32) -> Result<Progress>,
    marginal: fn(&Beliefs, u32, &mut [f32]) -> Result<()>,
    evidence: fn(&Beliefs) -> Result<Wide<f32>>,
}

macro_rules! arithmetic {
    ($form:ident) => {
        &Arithmetic {
            run: |beliefs, budget| match beliefs {
                Beliefs::$form(beliefs) => beliefs.run(budget),
                _ => Err(Error::WrongKind),
            },
            marginal: |beliefs, variable, out| match beliefs {
                Beliefs::$form(beliefs) => beliefs.marginal(variable, out),
                _ => Err(Error::WrongKind),
            },
            evidence: |beliefs| match beliefs {
                Beliefs::$form(beliefs) => beliefs.evidence(),
                _ => Err(Error::WrongKind),
            },
        }
    };
}

impl surmise_polytree {
    /// The logarithm is taken here, so that only firmware which asks for it links the float helpers.
    fn log_evidence(&self) -> Result<f32> {
        let far_nats = match &self.beliefs {
            Beliefs::Floats(beliefs) => beliefs.far_nats(),
            Beliefs::Logarithms(beliefs) => beliefs.far_nats(),
        };
        Ok((self.arithmetic.evidence)(&self.beliefs)?.ln() - far_nats as f32)
    }

    fn in_integers(&self) -> Result<&IntegerPolytree<'static>> {
        match &self.beliefs {
            Beliefs::Logarithms(beliefs) => Ok(beliefs),
            Beliefs::Floats(_) => Err(Error::WrongKind.traced()),
        }
    }
}

/// Opens a network from `compile --method polytree` or surmise_network_builder_finish, or gives
/// SURMISE_NOT_POLYTREE. Takes NAME_MEMORY_WORDS or SURMISE_POLYTREE_MEMORY_WORDS of memory.
/// After that refusal, a handle that lived in the memory may give SURMISE_DEAD_HANDLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_init(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_polytree,
) -> surmise_status {
    status(|| unsafe {
        let network =
            checked_network(image, image_bytes, boundary::options(options)?.interface_id)?;
        open(&network, memory, memory_bytes, net, |memory| {
            let beliefs = Beliefs::Floats(Polytree::new(network, memory)?);
            Ok(surmise_polytree { beliefs, arithmetic: arithmetic!(Floats) })
        })
    })
}

/// Like surmise_polytree_init, for an image from `compile --integer --method polytree`. No call then
/// needs a float helper, but for surmise_polytree_log_evidence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_init_integer(
    image: *const c_void,
    image_bytes: usize,
    options: *const surmise_bn_options,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_polytree,
) -> surmise_status {
    status(|| unsafe {
        let image = boundary::image(image, image_bytes, boundary::options(options)?.interface_id)?;
        let network = NetworkView::from_integer_image(image)?;
        open(&network, memory, memory_bytes, net, |memory| {
            let beliefs = Beliefs::Logarithms(Polytree::start(network, memory)?);
            Ok(surmise_polytree { beliefs, arithmetic: arithmetic!(Logarithms) })
        })
    })
}

/// Out of line, the new handle is not on the stack while the image is checked.
#[inline(never)]
unsafe fn open(
    network: &NetworkView<'static>,
    memory: *mut surmise_word,
    memory_bytes: usize,
    net: *mut *mut surmise_polytree,
    make: impl FnOnce(&'static mut [Word]) -> Result<surmise_polytree>,
) -> Result<()> {
    let placed = unsafe { place::<POLYTREE_HANDLE_WORDS, _>(memory, memory_bytes, net, make) };
    // With fewer arcs than variables, only a search through the memory finds a loop.
    if placed == Err(Error::NotPolytree) && network.arcs() < network.variables() {
        unsafe { boundary::break_seal(memory) };
    }
    placed
}

/// Sets or changes a reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe(
    net: *mut surmise_polytree,
    variable: u32,
    state: u32,
) -> surmise_status {
    status(|| either!(unsafe { live_mut(net) }?, observe(variable, state)))
}

/// Like surmise_polytree_observe, for a variable with cut points. NaN removes the reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe_value(
    net: *mut surmise_polytree,
    variable: u32,
    value: f32,
) -> surmise_status {
    status(|| either!(unsafe { live_mut(net) }?, observe_value(variable, value)))
}

/// Removes a reading, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_forget(
    net: *mut surmise_polytree,
    variable: u32,
) -> surmise_status {
    status(|| either!(unsafe { live_mut(net) }?, forget(variable)))
}

/// Removes every reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_forget_all(net: *mut surmise_polytree) -> surmise_status {
    status(|| either!(unsafe { live_mut(net) }?, forget_all()))
}

/// Makes room for soft evidence, once, in NAME_LIKELIHOOD_WORDS or
/// SURMISE_POLYTREE_LIKELIHOOD_WORDS of further memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_enable_likelihoods(
    net: *mut surmise_polytree,
    memory: *mut surmise_word,
    memory_bytes: usize,
) -> surmise_status {
    status(|| unsafe { either!(live_mut(net)?, enable_likelihoods(words(memory, memory_bytes)?)) })
}

/// Sets a soft reading: a weight for each of the variable's `count` states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_observe_likelihood(
    net: *mut surmise_polytree,
    variable: u32,
    likelihood: *const f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        either!(live_mut(net)?, observe_likelihood(variable, items(likelihood, count)?))
    })
}

/// Works on the readings that the run began with, until it ends or the budget is spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_run(
    net: *mut surmise_polytree,
    budget: u32,
) -> surmise_status {
    progress(|| {
        unsafe { live_mut(net) }.and_then(|net| (net.arithmetic.run)(&mut net.beliefs, budget))
    })
}

/// Drops a pending run, so that the next starts on the latest readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_abandon(net: *mut surmise_polytree) -> surmise_status {
    status(|| unsafe { live_mut(net) }.map(|net| either!(net, abandon())))
}

/// Writes P(state | evidence) for each of a variable's states. `count` is the room in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_marginal(
    net: *const surmise_polytree,
    variable: u32,
    out: *mut f32,
    count: usize,
) -> surmise_status {
    status(|| unsafe {
        let net = live(net)?;
        (net.arithmetic.marginal)(&net.beliefs, variable, items_mut(out, count)?)
    })
}

/// The same, with SURMISE_CERTAIN_Q16 for 1. Only after surmise_polytree_init_integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_marginal_q16(
    net: *const surmise_polytree,
    variable: u32,
    out: *mut u32,
    count: usize,
) -> surmise_status {
    status(|| unsafe { live(net)?.in_integers()?.marginal_q16(variable, items_mut(out, count)?) })
}

/// The natural logarithm of P(evidence), less SURMISE_FAR_NATS for each far reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_log_evidence(
    net: *const surmise_polytree,
    out: *mut f32,
) -> surmise_status {
    unsafe { answer(net, out, surmise_polytree::log_evidence) }
}

/// The same, times 65,536. Only after surmise_polytree_init_integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_polytree_log_evidence_q16(
    net: *const surmise_polytree,
    out: *mut i32,
) -> surmise_status {
    unsafe { answer(net, out, |net| net.in_integers()?.log_evidence_q16()) }
}
