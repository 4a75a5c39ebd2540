//! The searches that propose equations.

mod equations;
mod features;
mod formulas;
mod growth;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    equations::register(module)?;
    features::register(module)?;
    formulas::register(module)?;
    growth::register(module)
}
