//! The one place where the core borrows numpy's memory.

use lawsmith_core::fit::Observed;
use numpy::ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::likelihood::NamedLikelihood;

/// An array that the core has made.
pub type Output<'py> = Bound<'py, PyArray1<f64>>;

/// A matrix of any layout.
pub struct Matrix<'py>(PyReadonlyArray2<'py, f64>);

/// A contiguous vector.
pub struct Vector<'py>(PyReadonlyArray1<'py, f64>);

/// The array as float64 with numpy's `flags`, copied only if it lacks them.
///
/// A field of packed records is not aligned, and its strides are no whole numbers of floats.
fn required<'py>(array: &Bound<'py, PyAny>, flags: &str) -> PyResult<Bound<'py, PyAny>> {
    static REQUIRE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    REQUIRE.import(array.py(), "numpy", "require")?.call1((array, "float64", flags))
}

fn is_aligned(array: &Bound<PyAny>) -> bool {
    let flag = array
        .getattr(pyo3::intern!(array.py(), "flags"))
        .and_then(|flags| flags.getattr(pyo3::intern!(array.py(), "aligned")));
    flag.is_ok_and(|flag| flag.is_truthy().unwrap_or(false))
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(if is_aligned(&object) { object.extract()? } else { required(&object, "A")?.extract()? }))
    }
}

impl<'py> FromPyObject<'_, 'py> for Vector<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let ready = object.extract::<PyReadonlyArray1<f64>>().ok().filter(|array| array.as_slice().is_ok());
        match ready.filter(|_| is_aligned(&object)) {
            Some(array) => Ok(Self(array)),
            None => Ok(Self(required(&object, "AC")?.extract()?)),
        }
    }
}

impl Matrix<'_> {
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.0.as_array()
    }
}

impl Vector<'_> {
    pub fn values(&self) -> &[f64] {
        self.0.as_slice().expect("the vector was made contiguous")
    }
}

/// A table, its target and weights, and their likelihood.
#[derive(FromPyObject)]
pub struct Rows<'py>(Matrix<'py>, Vector<'py>, Option<Vector<'py>>, NamedLikelihood);

impl Rows<'_> {
    pub fn observed(&self) -> PyResult<Observed<'_>> {
        let (matrix, target, weights) = (self.0.view(), self.1.values(), self.2.as_ref().map(Vector::values));
        let rows = matrix.nrows();
        if target.len() != rows || weights.is_some_and(|weights| weights.len() != rows) {
            return Err(PyValueError::new_err(format!(
                "the target and the weights must have the table's {rows} rows"
            )));
        }
        Ok(Observed { matrix, target, weights, likelihood: &self.3.0 })
    }
}
