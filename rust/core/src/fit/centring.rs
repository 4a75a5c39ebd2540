//! Coordinates in which `c*x^p` and `c*exp(k*x)` have straight valleys.

use super::NormalEquations;
use crate::eval::{Program, Role};
use crate::expression::Function;

/// An exponent, or a rate inside `exp`, and the coefficient of the term that its change rescales.
#[derive(Debug)]
struct Pair {
    inner: usize,
    outer: usize,
    mean: f64,
}

/// Moves exponents and rates while the typical size of their term stays as it is.
#[derive(Debug)]
pub struct Centring(Vec<Pair>);

impl Centring {
    pub fn new(program: &Program) -> Self {
        let rescaled_term = |role| match role {
            Role::Exponent(factor) => Some(program.factors[factor].term),
            Role::Coefficient(term) => {
                let sum = &program.sums[program.terms[term].sum];
                sum.factor
                    .filter(|_| sum.function == Function::Exp)
                    .map(|factor| program.factors[factor].term)
            }
        };
        // Inner terms come first, so that each column is centred on one that is not yet centred itself.
        let pairs = program.parameters.iter().enumerate().rev().filter_map(|(inner, parameter)| {
            let outer = program.parameter_with(Role::Coefficient(rescaled_term(parameter.role)?))?;
            Some(Pair { inner, outer, mean: 0.0 })
        });
        Self(pairs.collect())
    }

    /// Whether moving another parameter moves this one.
    pub fn drags(&self, parameter: usize) -> bool {
        self.0.iter().any(|pair| pair.outer == parameter)
    }

    /// Makes each such column of the Jacobian orthogonal to that of its term's coefficient.
    pub fn apply(&mut self, NormalEquations { curvature, gradient }: &mut NormalEquations) {
        let size = gradient.len();
        for Pair { inner, outer, mean } in &mut self.0 {
            let (inner, outer) = (*inner, *outer);
            *mean = crate::kernels::finite_or_zero(
                curvature[inner * size + outer] / curvature[outer * size + outer],
            );
            for k in 0..size {
                curvature[inner * size + k] -= *mean * curvature[outer * size + k];
            }
            for k in 0..size {
                curvature[k * size + inner] -= *mean * curvature[k * size + outer];
            }
            gradient[inner] -= *mean * gradient[outer];
        }
    }

    /// Takes a step that was solved from the centred normal equations.
    pub fn advance(&self, program: &mut Program, step: &[f64]) {
        let mut drift = vec![0.0; step.len()];
        for pair in self.0.iter().rev() {
            drift[pair.outer] += pair.mean * (step[pair.inner] - drift[pair.inner]);
        }
        for (index, (step, drift)) in step.iter().zip(drift).enumerate() {
            let moved = program.value(index) + step * program.unit(program.parameters[index]);
            program.set(index, if drift == 0.0 { moved } else { moved * (-drift).exp() });
        }
    }
}
