//! The permutation test.

use lawsmith_core::permutation;
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::runtime::pooled;

#[pyfunction]
fn count_exceedances(
    py: Python,
    features: Matrix,
    targets: Matrix,
    shuffles: usize,
    seed: u64,
    threads: usize,
) -> PyResult<Vec<usize>> {
    let (features, targets) = (features.view(), targets.view());
    pooled(py, threads, |stop| permutation::exceedances(&features, &targets, shuffles, seed, stop))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count_exceedances, module)?)
}
