//! The likelihoods, the optimiser and the noise.

use lawsmith_core::eval::Program;
use lawsmith_core::fit::{self, Convergence, Noise, NormalEquations, Objective, Scatter};
use lawsmith_core::work::Stop;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Output, Rows, Vector};
use crate::expression::Expression;
use crate::likelihood::{GivenConstraints, NamedLikelihood};
use crate::runtime::{inline, over_rows};

#[pyfunction]
fn fit_constants<'py>(
    py: Python<'py>,
    expression: Expression,
    rows: Rows,
    constraints: GivenConstraints,
    threads: usize,
) -> PyResult<(Expression, f64, Output<'py>)> {
    let (observed, constraints) = (rows.observed()?, constraints.of(&expression.0)?);
    let job = |stop: &Stop| fit::fit(&expression.0, observed, &constraints, stop);
    let fit = over_rows(py, observed.target.len(), threads, job)?;
    Ok((Expression(fit.expression), fit.loss, fit.information.into_pyarray(py)))
}

/// The loss, and the root weights and weighted residuals of the least-squares step from these values.
#[pyfunction]
fn linearise<'py>(
    py: Python<'py>,
    likelihood: NamedLikelihood,
    values: Vector,
    target: Vector,
    root_weights: Vector,
) -> (f64, Output<'py>, Output<'py>) {
    let (likelihood, mut seed, mut residual) = (likelihood.0, Vec::new(), Vec::new());
    let loss = likelihood.linearise(
        values.values(),
        target.values(),
        root_weights.values(),
        &mut seed,
        &mut residual,
    );
    (loss, seed.into_pyarray(py), residual.into_pyarray(py))
}

#[pyfunction]
fn fit_noise(
    py: Python,
    target: Vector,
    fitted: Vector,
    weights: Option<Vector>,
) -> PyResult<(f64, f64, Vec<usize>)> {
    let (target, fitted, weights) = (target.values(), fitted.values(), weights.as_ref().map(Vector::values));
    inline(py, |_| {
        let noise = Noise::estimate(target, fitted, weights);
        Ok((noise.additive, noise.proportional, noise.outliers(target, fitted, weights)))
    })
}

type Scattered<'py> = (f64, (f64, f64, bool), Output<'py>, Option<Output<'py>>);

/// The misfit; the noise's two parts and whether its size was estimated; the working root weights and response.
#[pyfunction]
fn scatter<'py>(
    py: Python<'py>,
    likelihood: NamedLikelihood,
    values: Vector,
    target: Vector,
    root_weights: Vector,
) -> PyResult<Scattered<'py>> {
    let (values, target, given) = (values.values(), target.values(), root_weights.values());
    let Scatter { misfit, noise, has_scale, root_weights, response, .. } =
        inline(py, |_| Ok(Scatter::of(&likelihood.0, values, target, given)))?;
    let response = response.map(|response| response.into_pyarray(py));
    Ok((misfit, (noise.additive, noise.proportional, has_scale), root_weights.into_pyarray(py), response))
}

#[pyfunction]
fn inverse_root<'py>(py: Python<'py>, information: Vector) -> Output<'py> {
    lawsmith_core::linalg::inverse_root(information.values()).into_pyarray(py)
}

/// For each shape, whether it holds and its worst breach.
#[pyfunction]
fn breaches(expression: Expression, constraints: GivenConstraints) -> PyResult<Vec<(bool, f64)>> {
    let (shapes, columns) = (constraints.of(&expression.0)?.shapes, expression.0.columns());
    let program = Program::new(&expression.0.over(&columns));
    Ok(shapes.iter().map(|shape| (shape.holds(&program), shape.breach(&program))).collect())
}

/// Rows that only Python can reach. A function gives their loss, `JᵀJ` and `Jᵀr` for an expression.
struct Remote<'py> {
    function: Bound<'py, PyAny>,
    expression: Expression,
    latest: NormalEquations,
    failure: Option<PyErr>,
}

impl Objective for Remote<'_> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        program.write_to(&mut self.expression.0);
        let answer = self.failure.take().map_or_else(|| self.function.call1((self.expression.clone(),)), Err);
        let (loss, curvature, gradient) =
            answer.and_then(|answer| answer.extract()).unwrap_or_else(|error| {
                self.failure = Some(error);
                (f64::NAN, Vec::new(), Vec::new())
            });
        self.latest = NormalEquations { curvature, gradient };
        loss
    }

    fn normal(&mut self, program: &Program) -> NormalEquations {
        std::mem::take(&mut self.latest).rescaled(|parameter| program.unit(program.parameters[parameter]))
    }
}

/// The optimiser on an objective that Python computes, until a step gains less than `tolerance` of the loss.
#[pyfunction]
fn minimise(
    expression: Expression,
    function: Bound<PyAny>,
    steps: usize,
    tolerance: f64,
) -> PyResult<Expression> {
    let mut program = Program::new(&expression.0);
    let mut remote = Remote { function, expression, latest: NormalEquations::default(), failure: None };
    fit::minimise(&mut remote, &mut program, Convergence { steps, tolerance, floor: 0.0 });
    program.write_to(&mut remote.expression.0);
    remote.failure.map_or(Ok(remote.expression), Err)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_constants, module)?)?;
    module.add_function(wrap_pyfunction!(linearise, module)?)?;
    module.add_function(wrap_pyfunction!(inverse_root, module)?)?;
    module.add_function(wrap_pyfunction!(scatter, module)?)?;
    module.add_function(wrap_pyfunction!(breaches, module)?)?;
    module.add_function(wrap_pyfunction!(fit_noise, module)?)?;
    module.add_function(wrap_pyfunction!(minimise, module)?)
}
