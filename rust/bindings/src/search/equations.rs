//! The equation beam.

use std::sync::Mutex;
use std::time::Duration;

use lawsmith_core::expression::Sum;
use lawsmith_core::search::equations::{self, Settings};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::watched;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    pieces: Vec<Expression>,
    starts: Vec<Expression>,
    limits: UserLimits,
    intercept: Option<bool>,
    effort: f64,
    max_time: Option<f64>,
    seed: u64,
    threads: usize,
    progress: Option<Py<PyAny>>,
}

/// The shortlist, whether time ran out, whether the best equation is a law, and the work done.
type Found = (Vec<Expression>, bool, bool, f64);

#[pyfunction]
fn search_equations(py: Python, rows: Rows, options: Options) -> PyResult<Found> {
    Ok(search_equations_without(py, rows, options, Vec::new())?.0)
}

/// A search without the `disabled` pieces and moves, and for each of them all whether it led to the best equation.
#[pyfunction]
fn search_equations_without(
    py: Python,
    rows: Rows,
    options: Options,
    disabled: Vec<String>,
) -> PyResult<(Found, Vec<(&'static str, bool)>)> {
    let observed = rows.observed()?;
    let [pieces, starts] =
        [options.pieces, options.starts].map(|all| all.into_iter().map(|one| one.0).collect::<Vec<_>>());
    let best = Mutex::new(None::<Sum>);
    let lock = || best.lock().expect("no panic while the best equation is held");
    let settings = Settings {
        pieces: &pieces,
        starts: &starts,
        limits: &options.limits.0,
        intercept: options.intercept,
        effort: options.effort,
        max_time: options.max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        seed: options.seed,
        disabled: &disabled,
        progress: &|equation| *lock() = Some(equation),
    };
    let report = |py: Python| {
        let latest = lock().clone();
        let listener = options.progress.as_ref().zip(latest);
        listener.map_or(Ok(()), |(progress, equation)| progress.call1(py, (Expression(equation),)).map(drop))
    };
    let outcome = watched(py, options.threads, |stop| equations::search(observed, &settings, stop), report)?;
    let used =
        equations::components().into_iter().map(|name| (name, outcome.sources.contains(&name))).collect();
    let shortlist = outcome.shortlist.into_iter().map(Expression).collect();
    Ok(((shortlist, outcome.timed_out, outcome.lawlike, outcome.work), used))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_equations, module)?)?;
    module.add_function(wrap_pyfunction!(search_equations_without, module)?)
}
