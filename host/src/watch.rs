//! Following long work from another thread, and stopping it.
//!
//! Work that is stopped unwinds from its next [`checkpoint`], so no solver needs a way to say that
//! it gave up. A thread that nobody watches, as in the command, never does.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use surmise::{Progress, UNLIMITED};

/// The work units between checkpoints: some hundredths of a second.
const SLICE: u32 = 1 << 24;

thread_local! {
    static WATCH: OnceCell<Arc<Watch>> = const { OnceCell::new() };
}

#[derive(Default)]
pub struct Watch {
    is_stopped: AtomicBool,
    news: Mutex<String>,
}

impl Watch {
    /// Watches the calling thread for the rest of its life.
    pub fn attach(self: &Arc<Self>) {
        WATCH.with(|watch| drop(watch.set(self.clone())));
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }

    /// What the work last had to [`tell`].
    pub fn news(&self) -> String {
        self.news.lock().unwrap().clone()
    }
}

pub(crate) fn is_watched() -> bool {
    WATCH.with(|watch| watch.get().is_some())
}

/// Unwinds, with no panic's message, if this thread has been told to stop. Takes a nanosecond or two.
pub fn checkpoint() {
    if WATCH.with(|watch| watch.get().is_some_and(|own| own.is_stopped.load(Ordering::SeqCst))) {
        std::panic::resume_unwind(Box::new(()));
    }
}

/// Says how far the work has come, if anyone watches.
pub(crate) fn tell(news: impl FnOnce() -> String) {
    WATCH.with(|watch| watch.get().map(|own| *own.news.lock().unwrap() = news()));
}

/// Runs one of the core's objects to its end. Slicing changes no bits, but counting costs time.
pub(crate) fn to_the_end(
    mut run: impl FnMut(u32) -> surmise::Result<Progress>,
) -> surmise::Result<()> {
    let slice = if is_watched() { SLICE } else { UNLIMITED };
    checkpoint();
    while run(slice)? == Progress::Pending {
        checkpoint();
    }
    Ok(())
}
