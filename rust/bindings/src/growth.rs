//! The growth search, and the equation that it returns.

use std::time::{Duration, Instant};

use lawsmith_core::fit::Observed;
use lawsmith_core::growth::{self, Settings};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::expression::{Expression, loss_named};
use crate::limits::UserLimits;
use crate::runtime::{inline, pooled};

/// The table, its target and weights, and the name of the loss.
#[derive(FromPyObject)]
struct Rows<'py>(
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    Option<PyReadonlyArray1<'py, f64>>,
    String,
);

impl Rows<'_> {
    fn observed(&self) -> PyResult<Observed<'_>> {
        let weights = self.2.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        Ok(Observed {
            matrix: self.0.as_array(),
            target: self.1.as_slice()?,
            weights,
            loss: loss_named(&self.3)?,
        })
    }
}

#[pyclass(frozen, module = "lawsmith._core")]
struct Grown(growth::Grown);

#[pymethods]
impl Grown {
    fn expression(&self) -> Expression {
        Expression(self.0.expression())
    }

    fn without(&self, py: Python, term: usize, column: Option<usize>) -> PyResult<Self> {
        inline(py, |_| Ok(Self(self.0.without(term, column))))
    }

    fn refitted(&self, py: Python, rows: Rows) -> PyResult<Self> {
        let observed = rows.observed()?;
        inline(py, |_| self.0.refitted(observed).map(Self))
    }
}

#[pyfunction]
fn grow(
    rows: Rows,
    ranges: Vec<[f64; 2]>,
    limits: UserLimits,
    effort: f64,
    max_time: Option<f64>,
    threads: usize,
) -> PyResult<Vec<Grown>> {
    let observed = rows.observed()?;
    let allowance = max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
    let deadline = allowance.and_then(|allowance| Instant::now().checked_add(allowance));
    let ranges = ranges.into_iter().map(Into::into).collect();
    let settings = Settings { limits: limits.0, ranges, effort, deadline };
    Ok(pooled(rows.0.py(), threads, |stop| growth::grow(observed, settings, stop))?
        .into_iter()
        .map(Grown)
        .collect())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Grown>()?;
    module.add_function(wrap_pyfunction!(grow, module)?)
}
