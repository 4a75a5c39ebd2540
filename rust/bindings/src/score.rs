//! The description length, and its parts.

use lawsmith_core::score::{self, Costs};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::expression::Expression;
use crate::limits::UserLimits;
use crate::runtime::over_rows;

#[pyfunction]
fn spelling_cost(expression: Expression, width: usize) -> f64 {
    Costs::new(width).sum(&expression.0)
}

#[pyfunction]
fn form_cost(expression: Expression, prior: Option<f64>, width: usize, limits: UserLimits) -> Option<f64> {
    score::form_cost(&expression.0, prior, Costs::new(width), &limits.0)
}

/// The nats of each equation's form, extrapolation, constants and misfit; `None` for one that is refused.
#[pyfunction]
fn scores(
    py: Python,
    rows: Rows,
    equations: Vec<(Expression, f64)>,
    limits: UserLimits,
    trusts: bool,
    threads: usize,
) -> PyResult<Vec<Option<[f64; 4]>>> {
    let observed = rows.observed()?;
    let equations: Vec<_> = equations.into_iter().map(|(expression, cost)| (expression.0, cost)).collect();
    let cells = observed.target.len() * equations.len();
    let scores =
        over_rows(py, cells, threads, |_| Ok(score::score_all(observed, &equations, &limits.0, trusts)))?;
    Ok(scores
        .into_iter()
        .map(|one| one.map(|one| [one.form, one.extrapolation, one.constants, one.misfit]))
        .collect())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(spelling_cost, module)?)?;
    module.add_function(wrap_pyfunction!(form_cost, module)?)?;
    module.add_function(wrap_pyfunction!(scores, module)?)
}
