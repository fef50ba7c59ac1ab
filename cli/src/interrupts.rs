//! Ctrl-C ends the command at once, except while files are being written: then it waits until they
//! are whole, so that no temporary file is left.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use surmise_host::output::NOTHING_STAGED;

/// Runs `work`, and then obeys any signal that had to wait.
pub fn deferred_while_writing<R>(work: impl FnOnce() -> R) -> R {
    let waiting = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        // A signal that cannot be handled keeps its usual effect.
        let _ = flag::register_conditional_default(signal, NOTHING_STAGED.clone());
        let _ = flag::register_usize(signal, waiting.clone(), signal as usize);
    }
    let result = work();
    if let signal @ 1.. = waiting.load(Ordering::SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}
