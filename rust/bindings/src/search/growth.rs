//! The growth search, and the equation that it returns.

use std::time::{Duration, Instant};

use lawsmith_core::search::growth::{self, Settings};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::{inline, pooled};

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
    py: Python,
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
    Ok(pooled(py, threads, |stop| growth::grow(observed, settings, stop))?.into_iter().map(Grown).collect())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Grown>()?;
    module.add_function(wrap_pyfunction!(grow, module)?)
}
