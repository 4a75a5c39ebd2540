//! The equation beam.

use std::sync::Mutex;
use std::time::Duration;

use lawsmith_core::equations::{self, Found, Settings};
use lawsmith_core::expr::Sum;
use lawsmith_core::fit::{Loss, Observed};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::watched;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    pieces: Vec<Expression>,
    guesses: Vec<Expression>,
    limits: UserLimits,
    intercept: Option<bool>,
    effort: f64,
    max_time: Option<f64>,
    seed: u64,
    threads: usize,
    progress: Option<Py<PyAny>>,
}

type Equations = Vec<(Expression, f64, f64)>;

#[pyfunction]
fn search_equations(
    matrix: PyReadonlyArray2<f64>,
    target: PyReadonlyArray1<f64>,
    weights: Option<PyReadonlyArray1<f64>>,
    options: Options,
) -> PyResult<(Equations, Equations, bool, bool, f64)> {
    let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let observed =
        Observed { matrix: matrix.as_array(), target: target.as_slice()?, weights, loss: Loss::Squares };
    let [pieces, guesses] =
        [options.pieces, options.guesses].map(|all| all.into_iter().map(|one| one.0).collect::<Vec<_>>());
    let best = Mutex::new(None::<Sum>);
    let lock = || best.lock().expect("no panic while the best equation is held");
    let settings = Settings {
        pieces: &pieces,
        guesses: &guesses,
        limits: &options.limits.0,
        intercept: options.intercept,
        effort: options.effort,
        max_time: options.max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        seed: options.seed,
        progress: &|equation| *lock() = Some(equation),
    };
    let report = |py: Python| {
        let latest = lock().clone();
        let listener = options.progress.as_ref().zip(latest);
        listener.map_or(Ok(()), |(progress, equation)| progress.call1(py, (Expression(equation),)).map(drop))
    };
    let outcome =
        watched(matrix.py(), options.threads, |stop| equations::search(observed, &settings, stop), report)?;
    let [front, ranked] = [outcome.front, outcome.ranked].map(|all| {
        all.into_iter()
            .map(|Found { expression, cost, length }| (Expression(expression), cost, length))
            .collect()
    });
    Ok((front, ranked, outcome.timed_out, outcome.lawlike, outcome.work))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_equations, module)?)
}
