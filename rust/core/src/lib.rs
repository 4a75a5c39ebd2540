//! The searches of lawsmith, free of Python.

pub mod doe;
pub mod equations;
pub mod error;
pub mod eval;
pub mod expr;
pub mod features;
pub mod fit;
pub mod growth;
pub mod kernels;
pub mod limits;
pub mod linalg;
pub mod permutation;
pub mod table;
#[cfg(test)]
mod testing;
pub mod work;

pub use error::{Error, Result};
pub use table::Table;
