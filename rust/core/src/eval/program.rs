//! An expression laid out flat, with its constants in one vector.

use std::ops::Range;

use crate::expr::{Base, Constant, Function, Sum};

#[derive(Debug, Clone)]
pub struct FlatSum {
    pub terms: Range<usize>,
    /// The function that is applied to the sum, and the factor that this makes. The root has neither.
    pub function: Function,
    pub factor: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct FlatTerm {
    pub sum: usize,
    pub coefficient: usize,
    pub factors: Range<usize>,
}

/// Where a factor's base comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Column(usize),
    Sum(usize),
}

#[derive(Debug, Clone)]
pub struct FlatFactor {
    pub term: usize,
    pub source: Source,
    pub exponent: usize,
}

/// The term whose coefficient, or the factor whose exponent, a constant is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Coefficient(usize),
    Exponent(usize),
}

/// A free constant.
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub constant: usize,
    pub role: Role,
}

/// Sums are numbered as by [`Sum::sums`], so an argument comes after the sum that uses it.
/// Constants and parameters are in reading order.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub sums: Vec<FlatSum>,
    pub terms: Vec<FlatTerm>,
    pub factors: Vec<FlatFactor>,
    pub constants: Vec<f64>,
    pub parameters: Vec<Parameter>,
}

impl Program {
    pub fn new(expression: &Sum) -> Self {
        let mut program = Self {
            sums: Vec::with_capacity(8),
            terms: Vec::with_capacity(16),
            factors: Vec::with_capacity(32),
            constants: Vec::with_capacity(48),
            parameters: Vec::with_capacity(32),
        };
        program.lay_out(expression, Function::Group, None);
        program
    }

    fn lay_out(&mut self, sum: &Sum, function: Function, factor: Option<usize>) -> usize {
        let index = self.sums.len();
        let terms = self.terms.len()..self.terms.len() + sum.terms.len();
        self.terms.resize(terms.end, FlatTerm::default());
        self.sums.push(FlatSum { terms: terms.clone(), function, factor });
        for (t, term) in terms.zip(&sum.terms) {
            let factors = self.factors.len()..self.factors.len() + term.factors.len();
            self.factors.resize(factors.end, FlatFactor { term: t, source: Source::Column(0), exponent: 0 });
            let coefficient = self.store(term.coefficient, Role::Coefficient(t));
            self.terms[t] = FlatTerm { sum: index, coefficient, factors: factors.clone() };
            for (f, factor) in factors.zip(&term.factors) {
                self.factors[f].source = match &factor.base {
                    Base::Column(column) => Source::Column(*column),
                    Base::Call(function, argument) => Source::Sum(self.lay_out(argument, *function, Some(f))),
                };
                self.factors[f].exponent = self.store(factor.exponent, Role::Exponent(f));
            }
        }
        index
    }

    fn store(&mut self, constant: Constant, role: Role) -> usize {
        if constant.free {
            self.parameters.push(Parameter { constant: self.constants.len(), role });
        }
        self.constants.push(constant.value);
        self.constants.len() - 1
    }

    /// Copies the constants back into the expression that the program was made from.
    pub fn write_to(&self, expression: &mut Sum) {
        let mut values = self.constants.iter();
        expression
            .each_constant_mut(&mut |constant| constant.value = *values.next().expect("same expression"));
    }

    pub fn coefficient(&self, term: usize) -> f64 {
        self.constants[self.terms[term].coefficient]
    }

    pub fn exponent(&self, factor: usize) -> f64 {
        self.constants[self.factors[factor].exponent]
    }

    /// The unit in which a parameter's derivative is taken. A coefficient is its own unit, which keeps
    /// the normal equations in range whatever the scale of the data.
    pub fn unit(&self, parameter: Parameter) -> f64 {
        let value = self.constants[parameter.constant];
        if matches!(parameter.role, Role::Coefficient(_)) && value != 0.0 { value } else { 1.0 }
    }

    /// The position among the parameters of the one with this role, if it is free.
    pub fn parameter_with(&self, role: Role) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.role == role)
    }
}
