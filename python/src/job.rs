//! Long work that lets Python's other threads run, and heeds Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;
use surmise::Progress;
use surmise_host::output::NOTHING_STAGED;
use surmise_host::watch::Watch;

use crate::failure::Result;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// Work that has not stopped by then is left to reach its next checkpoint. It writes nothing.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// As for the command's main thread.
const STACK_BYTES: usize = 8 << 20;

/// Works on threads of its own, and calls `show` now and then. If that raises, or a signal's handler
/// does, the work is stopped. `threads` is 0 for as many as the command would use.
///
/// Each job has a pool to itself, so stopping it stops no other, and a forked process inherits no
/// pool whose threads are gone.
pub fn run<R: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> R + Send + 'static,
    show: impl Fn(&Watch) -> PyResult<()>,
) -> Result<R> {
    let watch = Arc::new(Watch::default());
    let shared = watch.clone();
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let pool = pool.start_handler(move |_| shared.attach()).build();
    let pool = pool.map_err(|error| surmise_host::error!("limit", "no thread starts: {error}"))?;
    let (sender, receiver) = channel();
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));

    let receiver = Mutex::new(receiver);
    let wait = |time| py.detach(|| receiver.lock().unwrap().recv_timeout(time).ok());
    loop {
        if let Some(outcome) = wait(BETWEEN_LOOKS) {
            return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        if let Err(raised) = py.check_signals().and_then(|()| show(&watch)) {
            watch.stop();
            while wait(LONGEST_WAIT).is_none() && !NOTHING_STAGED.load(Ordering::SeqCst) {}
            return Err(raised.into());
        }
    }
}

/// Works on the calling thread, a slice at a time, for an object that cannot be moved to another.
pub fn finish(py: Python, mut run: impl FnMut() -> surmise::Result<Progress> + Send) -> Result<()> {
    while py.detach(&mut run)? == Progress::Pending {
        py.check_signals()?;
    }
    Ok(())
}
