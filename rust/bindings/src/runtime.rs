//! The one place that releases the GIL, builds threads, hears Ctrl-C and turns errors into exceptions.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use lawsmith_core::work::Stop;
use lawsmith_core::{Error, Result};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Often enough that Ctrl-C feels immediate, and seldom enough to cost nothing.
const POLL: Duration = Duration::from_millis(50);
/// With fewer rows, starting threads takes longer than the work.
const ROWS_FOR_THREADS: usize = 50_000;

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

fn conclude<T>(outcome: std::result::Result<Result<T>, Box<dyn Any + Send>>) -> PyResult<T> {
    let result = outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        PyRuntimeError::new_err(format!("internal error in lawsmith, please report it: {text}"))
    })?;
    result.map_err(exception)
}

/// Runs a job of milliseconds on the calling thread, without the GIL.
pub fn inline<T: Send>(py: Python<'_>, job: impl FnOnce(&Stop) -> Result<T> + Send) -> PyResult<T> {
    conclude(py.detach(|| catch_unwind(AssertUnwindSafe(|| job(&Stop::default())))))
}

/// Runs a job on a pool of its own, without the GIL, until it ends or Ctrl-C stops it.
pub fn pooled<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    watched(py, threads, job, |_| Ok(()))
}

/// Runs a pass over `rows` rows, on threads if there are enough.
pub fn over_rows<T: Send>(
    py: Python,
    rows: usize,
    threads: usize,
    job: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    if rows < ROWS_FOR_THREADS { inline(py, job) } else { pooled(py, threads, job) }
}

/// Like [`pooled`], and calls `tick` on the calling thread at every poll.
pub fn watched<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Stop) -> Result<T> + Send,
    mut tick: impl FnMut(Python<'_>) -> PyResult<()> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        let stop = &Stop::default();
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(|| job(stop))))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return conclude(outcome),
                    Err(RecvTimeoutError::Disconnected) => return Err(exception(Error::Cancelled)),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals().and_then(|()| tick(py)))
                            .inspect_err(|_| stop.raise())?;
                    }
                }
            }
        })
    })
}
