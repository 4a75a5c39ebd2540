//! What the user allows an equation to contain: operators, depth, inputs and units.

mod dimension;
mod operators;
mod parameters;
mod structure;

pub use dimension::{Dimension, constant_dimensions};
pub use operators::{Operator, Operators};
pub use parameters::parameter_dimensions;

use crate::expression::{Function, Sum};

/// The limits that bind every search. The default allows anything.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    pub operators: Operators,
    /// Operators on the longest path from a top-level term down to a column.
    pub max_depth: Option<usize>,
    /// Distinct columns in one top-level term.
    pub max_inputs: Option<usize>,
    /// One per column, or none at all when no units are declared.
    pub dimensions: Vec<Dimension>,
    pub target: Dimension,
}

impl Limits {
    /// Whether [`Self::allows`] is true of everything. Units are not considered.
    pub fn is_unlimited(&self) -> bool {
        self.operators.is_unlimited() && self.max_depth.is_none() && self.max_inputs.is_none()
    }

    pub fn has_units(&self) -> bool {
        !self.dimensions.is_empty()
    }

    pub fn dimension(&self, column: usize) -> Dimension {
        self.dimensions.get(column).copied().unwrap_or_default()
    }

    /// The limits for a table of only these `columns`.
    pub fn over(&self, columns: &[usize]) -> Self {
        let dimensions = columns.iter().filter(|_| self.has_units()).map(|&column| self.dimension(column));
        Self { dimensions: dimensions.collect(), ..*self }
    }

    /// Whether some allowed equation can contain `function`.
    pub fn allows_function(&self, function: Function) -> bool {
        let (plain, fitted) = Operator::spelling(function);
        plain.is_none_or(|operator| self.operators.has(operator))
            || fitted.is_some_and(|operator| self.operators.has(operator))
    }

    /// Whether every term can be built from the allowed operators, within the depth and the inputs.
    ///
    /// The outer coefficients, the intercept and the sum over the terms are always allowed.
    pub fn allows(&self, equation: &Sum) -> bool {
        self.is_unlimited()
            || equation.terms.iter().all(|term| {
                structure::depth(term, self.operators)
                    .is_some_and(|depth| self.max_depth.is_none_or(|limit| depth <= limit))
                    && self.max_inputs.is_none_or(|limit| term.columns().len() <= limit)
            })
    }

    /// How many constants must carry a unit for the equation to be dimensionally sound, or `None` when
    /// no choice of units makes it so.
    ///
    /// With `target`, the equation must have the target's dimension, if that is known. The logarithm of a
    /// dimensioned quantity counts once, for the reference value that it leaves unwritten.
    pub fn unit_breaches(&self, equation: &Sum, target: bool) -> Option<usize> {
        if !self.has_units() {
            return Some(0);
        }
        let target = if target { self.target } else { Dimension::UNKNOWN };
        dimension::breaches(equation, &self.dimensions, target)
    }
}
