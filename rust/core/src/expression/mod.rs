//! The one expression type: a sum of terms, each a coefficient times a product of powers.

mod function;
mod order;
mod tidy;
mod tree;

pub use function::Function;
pub use tree::{Base, Constant, Factor, Sum, Term};

#[cfg(test)]
mod tests;
