//! A change of one term. Hundreds are priced in a round, and only the few that get fitted copy the equation.

use super::factor::{Indexed, Transform, linear_in};
use crate::expression::{Constant, Factor, Sum, Term};

#[derive(Debug, Clone)]
pub struct Edit {
    /// The term that is replaced, or one past the last.
    pub position: usize,
    /// What takes its place: nothing, if this has no factors.
    pub term: Term,
    /// How far the equation's first constants move with it, starting with the intercept.
    pub steps: Vec<f64>,
}

impl Edit {
    pub fn new(position: usize, coefficient: f64, factors: impl Into<Vec<Factor>>) -> Self {
        let (mut term, mut constant) = (Term::new(Constant::free(coefficient), factors), 0.0);
        // The intercept takes what is constant in the term.
        if let Some(variable) = linear_in(&term) {
            constant = coefficient * term.factors[0].offset();
            term.factors[0] = Transform::Plain.of(0.0, &[(variable, 1.0)]);
        }
        Self { position, steps: vec![if term.is_constant() { coefficient } else { constant }], term }
    }

    /// The same edit, with the first constants moved by `steps` as well.
    pub fn moving(self, mut steps: Vec<f64>) -> Self {
        steps[0] += self.steps[0];
        Self { steps, ..self }
    }

    pub fn applied_to(self, equation: &Sum) -> Sum {
        let mut equation = moved(equation.clone(), &self.steps);
        let replaced = self.position..equation.terms.len().min(self.position + 1);
        equation.terms.splice(replaced, Some(self.term).filter(|term| !term.is_constant()));
        equation
    }
}

/// The expression with its first free constants moved by `steps`.
pub fn moved(mut expression: Sum, steps: &[f64]) -> Sum {
    let mut steps = steps.iter();
    expression.each_constant_mut(&mut |constant| {
        constant.value += if constant.free { *steps.next().unwrap_or(&0.0) } else { 0.0 };
    });
    expression
}
