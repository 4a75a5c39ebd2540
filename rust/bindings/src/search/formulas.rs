//! Formulas that are given whole.

use lawsmith_core::search::formulas::{self, Bounds, Formula};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::pooled;

/// Each formula that can be fitted, as its position and its expression, the shortest description first.
#[pyfunction]
fn fit_formulas(
    py: Python,
    rows: Rows,
    formulas: Vec<(Expression, Vec<Bounds>, f64, bool)>,
    limits: UserLimits,
    threads: usize,
) -> PyResult<Vec<(usize, Expression)>> {
    let observed = rows.observed()?;
    let read =
        |(Expression(expression), bounds, cost, optional)| Formula { expression, bounds, cost, optional };
    let formulas: Vec<Formula> = formulas.into_iter().map(read).collect();
    let found = pooled(py, threads, |stop| formulas::fit_all(observed, &formulas, &limits.0, stop))?;
    Ok(found.into_iter().map(|fitted| (fitted.index, Expression(fitted.expression))).collect())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_formulas, module)?)
}
