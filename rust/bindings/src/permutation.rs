//! The permutation test.

use lawsmith_core::permutation;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::runtime::pooled;

#[pyfunction]
fn count_exceedances(
    features: PyReadonlyArray2<f64>,
    targets: PyReadonlyArray2<f64>,
    shuffles: usize,
    seed: u64,
    threads: usize,
) -> PyResult<Vec<usize>> {
    let (py, features, targets) = (features.py(), features.as_array(), targets.as_array());
    pooled(py, threads, |stop| permutation::exceedances(&features, &targets, shuffles, seed, stop))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count_exceedances, module)?)
}
