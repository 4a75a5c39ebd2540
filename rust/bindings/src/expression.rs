//! Expressions as nested tuples, and the functions that evaluate and fit them.

use lawsmith_core::eval::{self, Evaluator};
use lawsmith_core::expr::{Base, Constant, Costs, Factor, Function, Sum, Term};
use lawsmith_core::fit::{self, Loss, Noise, Observed, Probes};
use lawsmith_core::work::Stop;
use lawsmith_core::{Result, Table};
use numpy::{
    IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::runtime::{inline, pooled};

/// Deeper than any equation that a person reads, and far from overflowing a thread's stack.
const DEEPEST_NESTING: usize = 64;
/// With fewer rows, starting threads takes longer than the work.
const ROWS_FOR_THREADS: usize = 50_000;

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
    let constant = |(value, free)| Constant { value, free };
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
        static TREE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
        let tree = TREE.get_or_try_init(py, || py.import("lawsmith.expression.tree").map(Bound::unbind))?;
        write_sum(tree.bind(py), &self.0)
    }
}

fn write_sum<'py>(tree: &Bound<'py, PyModule>, sum: &Sum) -> PyResult<Bound<'py, PyAny>> {
    let py = tree.py();
    let constant = |c: Constant| tree.call_method1(pyo3::intern!(py, "Constant"), (c.value, c.free));
    let write_factor = |factor: &Factor| {
        let base = match &factor.base {
            Base::Column(column) => column.into_pyobject(py)?.into_any(),
            Base::Call(function, argument) => {
                tree.call_method1("Call", (function.name(), write_sum(tree, argument)?))?
            }
        };
        tree.call_method1(pyo3::intern!(py, "Factor"), (base, constant(factor.exponent)?))
    };
    let write_term = |term: &Term| {
        let factors = term.factors.iter().map(write_factor).collect::<PyResult<Vec<_>>>()?;
        tree.call_method1(
            pyo3::intern!(py, "Term"),
            (constant(term.coefficient)?, PyTuple::new(py, factors)?),
        )
    };
    let terms = sum.terms.iter().map(write_term).collect::<PyResult<Vec<_>>>()?;
    tree.call_method1(pyo3::intern!(py, "Sum"), (PyTuple::new(py, terms)?,))
}

pub fn loss_named(name: &str) -> PyResult<Loss> {
    match name {
        "squares" => Ok(Loss::Squares),
        "logistic" => Ok(Loss::Logistic),
        _ => Err(PyValueError::new_err(format!("loss must be 'squares' or 'logistic', not {name:?}"))),
    }
}

pub type Vector<'py> = Bound<'py, PyArray1<f64>>;

fn over_rows<T: Send>(
    py: Python,
    rows: usize,
    threads: usize,
    job: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    if rows < ROWS_FOR_THREADS { inline(py, job) } else { pooled(py, threads, job) }
}

#[pyfunction]
fn evaluate(
    expression: Expression,
    matrix: PyReadonlyArray2<'_, f64>,
    threads: usize,
) -> PyResult<Vector<'_>> {
    Ok(evaluate_within(expression, matrix, Vec::new(), threads)?.0)
}

#[pyfunction]
fn evaluate_within(
    expression: Expression,
    matrix: PyReadonlyArray2<'_, f64>,
    bounds: Vec<(f64, f64)>,
    threads: usize,
) -> PyResult<(Vector<'_>, bool)> {
    let (py, rows) = (matrix.py(), matrix.shape()[0]);
    let values = PyArray1::zeros(py, rows, false);
    let mut out = values.readwrite();
    let (matrix, out) = (matrix.as_array(), out.as_slice_mut()?);
    let job = move |stop: &Stop| eval::evaluate_within(&expression.0, matrix, &bounds, out, stop);
    Ok((values, over_rows(py, rows, threads, job)?))
}

#[pyfunction]
fn jacobian(expression: Expression, matrix: PyReadonlyArray2<'_, f64>) -> PyResult<(Vector<'_>, Vector<'_>)> {
    let (py, matrix) = (matrix.py(), matrix.as_array());
    let (values, slopes) = inline(py, |_| eval::jacobian(&expression.0, matrix))?;
    Ok((values.into_pyarray(py), slopes.into_pyarray(py)))
}

#[pyfunction]
fn fit_constants<'py>(
    expression: Expression,
    matrix: PyReadonlyArray2<'py, f64>,
    target: PyReadonlyArray1<f64>,
    weights: Option<PyReadonlyArray1<f64>>,
    loss: &str,
    threads: usize,
) -> PyResult<(Expression, f64, Vector<'py>)> {
    let py = matrix.py();
    let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let observed =
        Observed { matrix: matrix.as_array(), target: target.as_slice()?, weights, loss: loss_named(loss)? };
    let fit = over_rows(py, observed.target.len(), threads, |stop| fit::fit(&expression.0, observed, stop))?;
    Ok((Expression(fit.expression), fit.loss, fit.information.into_pyarray(py)))
}

#[pyfunction]
fn fit_noise(
    target: PyReadonlyArray1<f64>,
    fitted: PyReadonlyArray1<f64>,
    weights: Option<PyReadonlyArray1<f64>>,
) -> PyResult<(f64, f64, Vec<usize>)> {
    let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let (py, target, fitted) = (target.py(), target.as_slice()?, fitted.as_slice()?);
    inline(py, |_| {
        let noise = Noise::estimate(target, fitted, weights);
        Ok((noise.additive, noise.proportional, noise.outliers(target, fitted, weights)))
    })
}

#[pyfunction]
fn wildness(
    expression: Expression,
    matrix: PyReadonlyArray2<f64>,
    target: PyReadonlyArray1<f64>,
) -> PyResult<f64> {
    let (py, matrix, target) = (matrix.py(), matrix.as_array(), target.as_slice()?);
    inline(py, |_| {
        Ok(Probes::new(&Table::from_matrix(matrix), target)
            .wildness(&expression.0, &mut Evaluator::default()))
    })
}

#[pyfunction]
fn tidy(expression: Expression) -> Expression {
    Expression(expression.0.tidy())
}

#[pyfunction]
fn cost(expression: Expression, width: usize) -> f64 {
    Costs::new(width).sum(&expression.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MOST_WILDNESS", fit::MOST_WILDNESS)?;
    module.add("FUNCTIONS", PyTuple::new(module.py(), Function::ALL.map(Function::name))?)?;
    module.add_function(wrap_pyfunction!(evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate_within, module)?)?;
    module.add_function(wrap_pyfunction!(jacobian, module)?)?;
    module.add_function(wrap_pyfunction!(fit_constants, module)?)?;
    module.add_function(wrap_pyfunction!(fit_noise, module)?)?;
    module.add_function(wrap_pyfunction!(wildness, module)?)?;
    module.add_function(wrap_pyfunction!(tidy, module)?)?;
    module.add_function(wrap_pyfunction!(cost, module)?)
}
