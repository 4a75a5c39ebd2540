//! Likelihoods and constraints, read from what `lawsmith.fit` passes for them.

use std::sync::Arc;

use lawsmith_core::Table;
use lawsmith_core::eval::Bounds;
use lawsmith_core::expression::Sum;
use lawsmith_core::fit::{Constraints, Likelihood, OwnLoss, Shape, Variance};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrays::Matrix;
use crate::expression::Expression;

/// A name, a name with its one number, or "own" with its formula.
#[derive(Debug)]
pub struct NamedLikelihood(pub Likelihood);

impl FromPyObject<'_, '_> for NamedLikelihood {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (name, detail): (String, Option<Bound<PyAny>>) =
            if object.is_instance_of::<PyString>() { (object.extract()?, None) } else { object.extract()? };
        Ok(Self(match (name.as_str(), detail) {
            ("normal", None) => Likelihood::Normal,
            ("logistic", None) => Likelihood::Logistic,
            ("additive", None) => Likelihood::Squares(Variance::Additive),
            ("proportional", None) => Likelihood::Squares(Variance::Proportional),
            ("known", None) => Likelihood::Squares(Variance::Known),
            ("shares" | "trials", None) => Likelihood::Shares { has_trials: name == "trials" },
            ("counts", Some(number)) => Likelihood::Counts { overdispersion: number.extract()? },
            ("heavy", Some(number)) => Likelihood::Student { scale: number.extract()? },
            ("quantile", Some(number)) => Likelihood::Quantile(number.extract()?),
            ("own", Some(loss)) => Likelihood::Own(Arc::new(OwnLoss::new(loss.extract::<Expression>()?.0))),
            _ => return Err(PyValueError::new_err(format!("{name:?} is not a likelihood"))),
        }))
    }
}

type Stencil<'py> = Vec<(f64, Matrix<'py>)>;

/// The bounds of the named parameters, and each shape's stencil, bound and whether it is an equality.
#[derive(FromPyObject)]
pub struct GivenConstraints<'py>(Vec<Bounds>, Vec<(Stencil<'py>, f64, bool)>);

impl GivenConstraints<'_> {
    /// Over the columns that `expression` reads.
    pub fn of(&self, expression: &Sum) -> PyResult<Constraints> {
        if !self.0.iter().all(|(low, high)| low <= high) {
            return Err(PyValueError::new_err("a lower bound must not exceed its upper bound"));
        }
        let columns = expression.columns();
        let table = |(weight, points): &(f64, Matrix)| {
            let points = points.view();
            (
                *weight,
                Table::new(points.nrows(), columns.iter().map(|&column| points.column(column).to_vec())),
            )
        };
        let shapes = self.1.iter().map(|&(ref stencil, bound, is_equality)| Shape {
            stencil: stencil.iter().map(table).collect(),
            bound,
            is_equality,
        });
        Ok(Constraints { bounds: self.0.clone(), shapes: shapes.collect() })
    }
}
