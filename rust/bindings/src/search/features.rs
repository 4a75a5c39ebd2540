//! The feature beam, its built-in scorers, and the bridge to a scorer written in Python.

use std::sync::OnceLock;

use lawsmith_core::search::features::scorers::{Boosting, Custom, Judge, Scorer, Statistic};
use lawsmith_core::search::features::{self, Record, Settings};
use lawsmith_core::work::Stop;
use lawsmith_core::{Error, Result};
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Vector};
use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::{inline, pooled};

/// Rows times features, below which a search by correlation ends before threads would have paid for themselves.
const CELLS_FOR_THREADS: usize = 100_000;

/// A built-in scorer by its name and parameters, or an object with `batch`, `begin` and `score`.
#[derive(FromPyObject)]
enum Choice {
    Builtin(String, Vec<usize>),
    Python(Py<PyAny>),
}

fn statistic(name: &str, parameters: &[usize]) -> PyResult<Statistic> {
    Ok(match (name, parameters) {
        ("correlation", []) => Statistic::Correlation,
        ("spearman", []) => Statistic::Spearman,
        ("mutual_information", &[neighbours]) => Statistic::MutualInformation { neighbours },
        ("gradient_boosting", &[folds, trees, depth, rows]) => {
            Statistic::Boosting(Boosting { folds, trees, depth, rows })
        }
        _ => return Err(PyValueError::new_err(format!("unknown scorer {name:?}"))),
    })
}

/// Calls a Python scorer, and keeps its first exception for the caller.
struct Bridge {
    scorer: Py<PyAny>,
    failure: OnceLock<PyErr>,
}

impl Bridge {
    fn call<T>(&self, job: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T> {
        Python::attach(|py| job(self.scorer.bind(py))).map_err(|error| {
            self.failure.get_or_init(|| error);
            Error::Cancelled
        })
    }
}

impl Custom for Bridge {
    fn begin(&self, incumbent: Vec<f64>) -> Result<()> {
        self.call(|scorer| scorer.call_method1("begin", (incumbent.into_pyarray(scorer.py()),)).map(drop))
    }

    fn score(&self, columns: Vec<f64>) -> Result<Vec<f64>> {
        self.call(|scorer| {
            let scores = scorer.call_method1("score", (columns.into_pyarray(scorer.py()),))?;
            Ok(scores.extract::<Vector>()?.values().to_vec())
        })
    }
}

type Counts = (usize, usize, usize, usize, usize, usize, usize, usize, f64, f64);
type Found = (Vec<(Expression, f64, usize)>, Vec<Counts>, usize);

fn counts(record: &Record) -> Counts {
    let &Record { tally, redundant, kept, fitted, by_magnitude, best_score, seconds } = record;
    (
        tally.proposed,
        kept,
        tally.units,
        tally.numeric,
        redundant,
        tally.constraints,
        fitted,
        by_magnitude,
        best_score,
        seconds,
    )
}

#[pyfunction]
fn search_features(
    py: Python,
    table: Matrix,
    targets: Matrix,
    settings: &str,
    limits: UserLimits,
    scorer: Choice,
    threads: usize,
) -> PyResult<Found> {
    let (data, settings) = ((table.view(), targets.view()), serde_json::from_str(settings));
    let settings: Settings = settings.map_err(|error| PyValueError::new_err(error.to_string()))?;
    let run = |scorer, stop: &Stop| features::search(data, &settings, &limits.0, scorer, stop);
    let outcome = match scorer {
        Choice::Builtin(name, parameters) => {
            let scorer = Scorer::Statistic(statistic(&name, &parameters)?);
            let features = data.0.ncols() + settings.depth * settings.width;
            if scorer.is_correlation() && data.0.nrows().max(features) * features < CELLS_FOR_THREADS {
                inline(py, |stop| run(scorer, stop))
            } else {
                pooled(py, threads, |stop| run(scorer, stop))
            }
        }
        // On the calling thread, the scorer need not be thread-safe, and it hears Ctrl-C itself.
        Choice::Python(scorer) => {
            let batch = scorer.getattr(py, "batch")?.extract(py)?;
            let bridge = Bridge { scorer, failure: OnceLock::new() };
            let outcome = inline(py, |stop| {
                features::search(data, &settings, &limits.0, Scorer::Custom(&bridge, batch), stop)
            });
            bridge.failure.into_inner().map_or(outcome, Err)
        }
    }?;
    let features = outcome.features.into_iter().map(|f| (Expression(f.expression), f.score, f.depth));
    Ok((features.collect(), outcome.trace.iter().map(counts).collect(), outcome.redundant))
}

/// Each column's best score against any of `targets`; zero for one that is constant or not finite.
#[pyfunction]
fn score_columns(
    py: Python,
    table: Matrix,
    targets: Matrix,
    scorer: (String, Vec<usize>),
    seed: u64,
    threads: usize,
) -> PyResult<Vec<f64>> {
    let (table, statistic) = (table.view(), statistic(&scorer.0, &scorer.1)?);
    let (places, targets) = features::shuffled(&targets.view(), seed);
    let (judge, columns): (_, Vec<_>) =
        (Judge::Statistic(statistic.prepare(&targets)), (0..table.ncols()).collect());
    let fill = |out: &mut [f64], column| {
        for (&place, &value) in places.iter().zip(table.column(column)) {
            out[place] = value;
        }
    };
    let mut all = vec![0.0; columns.len()];
    for (column, score) in pooled(py, threads, |stop| judge.score(&columns, places.len(), fill, stop))? {
        all[column] = score;
    }
    Ok(all)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_features, module)?)?;
    module.add_function(wrap_pyfunction!(score_columns, module)?)
}
