//! Expressions as nested tuples, and their values.

use lawsmith_core::eval;
use lawsmith_core::expression::{Base, Constant, Factor, Function, Sum, Term};
use lawsmith_core::work::Stop;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::arrays::{Matrix, Output};
use crate::runtime::{inline, over_rows};

/// Deeper than any equation that a person reads, and far from overflowing a thread's stack.
const DEEPEST_NESTING: usize = 64;

/// A [`Sum`] that crosses the boundary as the named tuples of `lawsmith.expression.tree`.
#[derive(Debug, Clone)]
pub struct Expression(pub Sum);

impl FromPyObject<'_, '_> for Expression {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        read_sum(&object, 0).map(Self)
    }
}

fn read_sum(sum: &Bound<PyAny>, nesting: usize) -> PyResult<Sum> {
    if nesting > DEEPEST_NESTING {
        return Err(PyValueError::new_err(format!("an expression may nest at most {DEEPEST_NESTING} deep")));
    }
    let constant = |(value, free, parameter)| Constant { value, free, parameter };
    let read_factor = |factor: PyResult<Bound<PyAny>>| {
        let (base, exponent): (Bound<PyAny>, _) = factor?.extract()?;
        let base = if base.is_instance_of::<PyTuple>() {
            let (name, argument): (String, Bound<PyAny>) = base.extract()?;
            let unknown = || PyValueError::new_err(format!("unknown function {name:?}"));
            Base::Call(Function::named(&name).ok_or_else(unknown)?, read_sum(&argument, nesting + 1)?)
        } else {
            Base::Column(base.extract()?)
        };
        Ok(Factor { base, exponent: constant(exponent) })
    };
    let read_term = |term: PyResult<Bound<PyAny>>| {
        let (coefficient, factors): (_, Bound<PyAny>) = term?.extract()?;
        let factors = factors.try_iter()?.map(read_factor).collect::<PyResult<_>>()?;
        Ok(Term { coefficient: constant(coefficient), factors })
    };
    let (terms,): (Bound<PyAny>,) = sum.extract()?;
    Ok(Sum { terms: terms.try_iter()?.map(read_term).collect::<PyResult<_>>()? })
}

impl<'py> IntoPyObject<'py> for Expression {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static TREE: PyOnceLock<Tree> = PyOnceLock::new();
        TREE.get_or_try_init(py, || Tree::import(py))?.sum(py, &self.0)
    }
}

/// The classes of `lawsmith.expression.tree`, and `tuple.__new__`, which makes them without running Python.
struct Tree {
    new: Py<PyAny>,
    constant: Py<PyAny>,
    call: Py<PyAny>,
    factor: Py<PyAny>,
    term: Py<PyAny>,
    sum: Py<PyAny>,
}

impl Tree {
    fn import(py: Python) -> PyResult<Self> {
        let tree = py.import("lawsmith.expression.tree")?;
        let class = |name: &str| tree.getattr(name).map(Bound::unbind);
        Ok(Self {
            new: py.get_type::<PyTuple>().getattr("__new__")?.unbind(),
            constant: class("Constant")?,
            call: class("Call")?,
            factor: class("Factor")?,
            term: class("Term")?,
            sum: class("Sum")?,
        })
    }

    fn sum<'py>(&self, py: Python<'py>, sum: &Sum) -> PyResult<Bound<'py, PyAny>> {
        let new = self.new.bind(py);
        let constant = |c: Constant| new.call1((&self.constant, (c.value, c.free, c.parameter)));
        let write_factor = |factor: &Factor| {
            let base = match &factor.base {
                Base::Column(column) => column.into_pyobject(py)?.into_any(),
                Base::Call(function, argument) => {
                    new.call1((&self.call, (function.name(), self.sum(py, argument)?)))?
                }
            };
            new.call1((&self.factor, (base, constant(factor.exponent)?)))
        };
        let write_term = |term: &Term| {
            let factors = term.factors.iter().map(write_factor).collect::<PyResult<Vec<_>>>()?;
            new.call1((&self.term, (constant(term.coefficient)?, PyTuple::new(py, factors)?)))
        };
        let terms = sum.terms.iter().map(write_term).collect::<PyResult<Vec<_>>>()?;
        new.call1((&self.sum, (PyTuple::new(py, terms)?,)))
    }
}

#[pyfunction]
fn evaluate<'py>(
    py: Python<'py>,
    expression: Expression,
    matrix: Matrix,
    threads: usize,
) -> PyResult<Output<'py>> {
    Ok(evaluate_within(py, expression, matrix, Vec::new(), threads)?.0)
}

#[pyfunction]
fn evaluate_within<'py>(
    py: Python<'py>,
    expression: Expression,
    matrix: Matrix,
    bounds: Vec<(f64, f64)>,
    threads: usize,
) -> PyResult<(Output<'py>, bool)> {
    let (matrix, rows) = (matrix.view(), matrix.view().nrows());
    let values = PyArray1::zeros(py, rows, false);
    let mut out = values.readwrite();
    let out = out.as_slice_mut()?;
    let job = move |stop: &Stop| eval::evaluate_within(&expression.0, matrix, &bounds, out, stop);
    Ok((values, over_rows(py, rows, threads, job)?))
}

#[pyfunction]
fn jacobian<'py>(
    py: Python<'py>,
    expression: Expression,
    matrix: Matrix,
) -> PyResult<(Output<'py>, Output<'py>)> {
    let matrix = matrix.view();
    let (values, slopes) = inline(py, |_| eval::jacobian(&expression.0, matrix))?;
    Ok((values.into_pyarray(py), slopes.into_pyarray(py)))
}

#[pyfunction]
fn tidy(expression: Expression) -> Expression {
    Expression(expression.0.tidy())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("FUNCTIONS", PyTuple::new(module.py(), Function::ALL.map(Function::name))?)?;
    module.add_function(wrap_pyfunction!(evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate_within, module)?)?;
    module.add_function(wrap_pyfunction!(jacobian, module)?)?;
    module.add_function(wrap_pyfunction!(tidy, module)?)
}
