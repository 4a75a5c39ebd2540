//! `lawsmith._core`: conversions between Python and the core, and nothing else.

mod arrays;
mod doe;
mod expression;
mod fit;
mod likelihood;
mod limits;
mod permutation;
mod runtime;
mod score;
mod search;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    doe::register(module)?;
    expression::register(module)?;
    fit::register(module)?;
    limits::register(module)?;
    permutation::register(module)?;
    score::register(module)?;
    search::register(module)?;
    Ok(())
}
