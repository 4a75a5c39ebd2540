//! Spreading work over threads, and stopping it.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::{Error, Result};

/// A flag that the caller raises and that long computations poll.
#[derive(Debug, Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_raised() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Applies `task` to every item and keeps their order, so the result does not depend on the threads.
///
/// This and [`join`] are the core's only ways into rayon. Outside a pool they run on the calling thread, because
/// rayon's global pool hangs in a forked child.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, task: impl Fn(T) -> R + Sync) -> Vec<R> {
    if rayon::current_thread_index().is_some() {
        items.into_iter().collect::<Vec<_>>().into_par_iter().with_max_len(1).map(&task).collect()
    } else {
        items.into_iter().map(task).collect()
    }
}

/// Runs two tasks, side by side if there is a pool.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if rayon::current_thread_index().is_some() { rayon::join(first, second) } else { (first(), second()) }
}
