//! The searches of lawsmith, free of Python.

pub mod error;
pub mod work;

pub use error::{Error, Result};
