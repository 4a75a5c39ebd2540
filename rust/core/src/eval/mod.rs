//! The one evaluator: values and derivatives of an expression, a column at a time.

mod blocks;
mod evaluator;
mod program;

pub use blocks::{Blocks, evaluate, evaluate_within, jacobian};
pub use evaluator::Evaluator;
pub use program::{Bounds, FlatFactor, FlatSum, FlatTerm, Place, Program, Role, Source};

#[cfg(test)]
mod tests;
