//! The user's limits, read from the named tuple of `lawsmith.search.limits`.

use lawsmith_core::eval::Program;
use lawsmith_core::limits::{self, Dimension, Limits, Operators};
use pyo3::prelude::*;

use crate::expression::Expression;
use crate::runtime::exception;

#[derive(Debug, Clone)]
pub struct UserLimits(pub Limits);

type Names = Option<Vec<String>>;
type Fields = (Names, Names, Names, Option<usize>, Option<usize>, Vec<f64>, Option<f64>);

impl FromPyObject<'_, '_> for UserLimits {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (unary, binary, fitted, max_depth, max_inputs, columns, target): Fields = object.extract()?;
        let operators = Operators::parse(unary.as_deref(), binary.as_deref(), fitted.as_deref());
        Ok(Self(Limits {
            operators: operators.map_err(exception)?,
            max_depth,
            max_inputs,
            dimensions: columns.into_iter().map(Dimension).collect(),
            target: target.map(Dimension).unwrap_or_default(),
        }))
    }
}

#[pyfunction]
fn constant_dimensions(equation: Expression, columns: Vec<f64>, target: f64) -> Vec<f64> {
    if equation.0.has_names() {
        return limits::parameter_dimensions(&Program::new(&equation.0), &columns, target);
    }
    let columns: Vec<_> = columns.into_iter().map(Dimension).collect();
    let dimensions = limits::constant_dimensions(&equation.0, &columns, Dimension(target));
    dimensions.into_iter().map(|dimension| dimension.0).collect()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(constant_dimensions, module)?)
}
