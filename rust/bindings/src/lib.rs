//! `lawsmith._core`: conversions between Python and the core, and nothing else.

mod doe;
mod equations;
mod expression;
mod features;
mod growth;
mod limits;
mod permutation;
mod runtime;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    equations::register(module)?;
    doe::register(module)?;
    expression::register(module)?;
    features::register(module)?;
    growth::register(module)?;
    limits::register(module)?;
    permutation::register(module)?;
    Ok(())
}
