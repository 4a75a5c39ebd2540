//! The numerical core of lawsmith, free of Python.
//!
//! An `expression` is computed by `eval`, its constants are found by `fit`, `score` gives it a description
//! length, and `search` looks for the shortest within the user's `limits`.

pub mod doe;
pub mod error;
pub mod eval;
pub mod expression;
pub mod fit;
pub mod kernels;
pub mod limits;
pub mod linalg;
pub mod permutation;
pub mod score;
pub mod search;
pub mod table;
#[cfg(test)]
mod testing;
pub mod work;

pub use error::{Error, Result};
pub use table::Table;
