//! Formulas that are given whole.

use lawsmith_core::eval::Bounds;
use lawsmith_core::fit::{self, Specimens};
use lawsmith_core::search::formulas::{self, Formula};
use lawsmith_core::work::Stop;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Output, Rows, Vector};
use crate::expression::Expression;
use crate::likelihood::GivenConstraints;
use crate::limits::UserLimits;
use crate::runtime::{inline, over_rows, pooled};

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

/// A row of a specimen takes about as long as this many rows of one pass, since each is fitted many times.
const PASSES: usize = 25;

#[pyfunction]
fn fit_given(
    py: Python,
    rows: Rows,
    formula: Expression,
    bounds: Vec<Bounds>,
    started: Vec<usize>,
) -> PyResult<Option<Expression>> {
    let observed = rows.observed()?;
    inline(py, |_| Ok(formulas::fit_given(observed, &formula.0, &bounds, &started).map(Expression)))
}

/// Each specimen's parameters in turn, and its loss. With `restart`, other starts are tried too.
#[pyfunction]
fn fit_specimens<'py>(
    py: Python<'py>,
    model: (Expression, Vec<bool>, GivenConstraints),
    rows: Rows,
    edges: Vec<usize>,
    values: Vector,
    restart: bool,
    threads: usize,
) -> PyResult<(Output<'py>, Output<'py>)> {
    let (Expression(expression), varies, constraints) = model;
    let (observed, constraints, mut values) =
        (rows.observed()?, &constraints.of(&expression)?, values.values().to_vec());
    let specimens =
        Specimens { expression: &expression, observed, edges: &edges, varies: &varies, constraints };
    let job = |stop: &Stop| {
        if restart {
            formulas::fit_each(specimens, &mut values, stop)
        } else {
            specimens.fit(&mut values, stop)
        }
    };
    let losses = over_rows(py, PASSES * observed.target.len(), threads, job)?;
    Ok((values.into_pyarray(py), losses.into_pyarray(py)))
}

#[pyfunction]
fn evaluate_specimens<'py>(
    py: Python<'py>,
    expression: Expression,
    matrix: Matrix,
    edges: Vec<usize>,
    values: Vector,
    with_slopes: bool,
    threads: usize,
) -> PyResult<(Output<'py>, Output<'py>)> {
    let (matrix, values, rows) = (matrix.view(), values.values(), matrix.view().nrows());
    let width = if with_slopes { values.len() / (edges.len() - 1) } else { 0 };
    let (mut fitted, mut slopes) = (vec![0.0; rows], vec![0.0; rows * width]);
    over_rows(py, rows, threads, |_| {
        fit::evaluate_specimens(&expression.0, matrix, &edges, values, &mut fitted, &mut slopes);
        Ok(())
    })?;
    Ok((fitted.into_pyarray(py), slopes.into_pyarray(py)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_given, module)?)?;
    module.add_function(wrap_pyfunction!(fit_specimens, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate_specimens, module)?)?;
    module.add_function(wrap_pyfunction!(fit_formulas, module)?)
}
