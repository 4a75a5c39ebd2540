//! An expression laid out flat, with its constants in one vector.

use std::ops::Range;

use crate::expression::{Base, Constant, Function, Sum};

/// The values between which a parameter lies.
pub type Bounds = (f64, f64);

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

/// Where a free constant stands.
#[derive(Debug, Clone, Copy)]
pub struct Place {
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
    /// The table of parameters, each by its first place.
    pub parameters: Vec<Place>,
    /// The further places of shared parameters, each with its position in that table.
    pub repeats: Vec<(usize, Place)>,
    /// Each named parameter's position in that table.
    named: Vec<(u16, usize)>,
    /// For each parameter, or for none.
    bounds: Vec<Bounds>,
}

impl Program {
    pub fn new(expression: &Sum) -> Self {
        let mut program = Self {
            sums: Vec::with_capacity(8),
            terms: Vec::with_capacity(16),
            factors: Vec::with_capacity(32),
            constants: Vec::with_capacity(48),
            parameters: Vec::with_capacity(32),
            ..Self::default()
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
        let place = Place { constant: self.constants.len(), role };
        if constant.free {
            if let Some(&(_, first)) = self.named.iter().find(|named| Some(named.0) == constant.parameter) {
                self.repeats.push((first, place));
            } else {
                self.named.extend(constant.parameter.map(|name| (name, self.parameters.len())));
                self.parameters.push(place);
            }
        }
        self.constants.push(constant.value);
        self.constants.len() - 1
    }

    pub fn value(&self, parameter: usize) -> f64 {
        self.constants[self.parameters[parameter].constant]
    }

    /// The program with its named parameters kept within the `bounds` of the model's table, if it has any.
    pub fn bounded(mut self, bounds: &[Bounds]) -> Self {
        if bounds.iter().any(|(low, high)| low.is_finite() || high.is_finite()) {
            self.bounds = (0..self.parameters.len()).map(|index| self.bounds_among(bounds, index)).collect();
            (0..self.parameters.len()).for_each(|index| self.set(index, self.value(index)));
        }
        self
    }

    /// A parameter's entry among the `bounds` of the model's table.
    pub fn bounds_among(&self, bounds: &[Bounds], parameter: usize) -> Bounds {
        self.name(parameter)
            .and_then(|name| bounds.get(name).copied())
            .unwrap_or((f64::NEG_INFINITY, f64::INFINITY))
    }

    /// The direction in which a parameter cannot move, if it lies at a bound.
    pub fn bound_reached(&self, parameter: usize) -> Option<f64> {
        let &(low, high) = self.bounds.get(parameter)?;
        let value = self.value(parameter);
        (value <= low || value >= high).then_some(if value <= low { -1.0 } else { 1.0 })
    }

    /// The program in which only the `chosen` parameters are free. Its constants keep their positions.
    pub fn only(&self, chosen: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<usize> = (0..self.parameters.len()).filter(|&index| chosen(index)).collect();
        let position = |index: usize| kept.binary_search(&index).ok();
        Self {
            parameters: kept.iter().map(|&index| self.parameters[index]).collect(),
            repeats: self
                .repeats
                .iter()
                .filter_map(|&(index, place)| Some((position(index)?, place)))
                .collect(),
            named: self.named.iter().filter_map(|&(name, index)| Some((name, position(index)?))).collect(),
            bounds: kept.iter().filter_map(|&index| self.bounds.get(index).copied()).collect(),
            ..self.clone()
        }
    }

    /// Gives a parameter a value in all its places, or the nearest within its bounds.
    pub fn set(&mut self, parameter: usize, value: f64) {
        let value = self.bounds.get(parameter).map_or(value, |&(low, high)| value.clamp(low, high));
        self.constants[self.parameters[parameter].constant] = value;
        for (_, place) in self.repeats.iter().filter(|repeat| repeat.0 == parameter) {
            self.constants[place.constant] = value;
        }
    }

    /// The entry of the model's table that a parameter has, if it is named.
    pub fn name(&self, parameter: usize) -> Option<usize> {
        self.named.iter().find(|named| named.1 == parameter).map(|named| usize::from(named.0))
    }

    /// The term that the coefficient of `term` multiplies, and its power there: `term` itself, unless that is a
    /// constant alone in brackets.
    pub fn multiplied_term(&self, term: usize) -> (usize, f64) {
        let sum = &self.sums[self.terms[term].sum];
        let is_alone =
            sum.function == Function::Group && sum.terms.len() == 1 && self.terms[term].factors.is_empty();
        sum.factor
            .filter(|_| is_alone)
            .map_or((term, 1.0), |factor| (self.factors[factor].term, self.exponent(factor)))
    }

    /// The sum that the coefficient of `term` shifts, if nothing but a number multiplies it.
    pub fn shifted_sum(&self, term: usize) -> Option<usize> {
        let (outer, power) = self.multiplied_term(term);
        (power == 1.0 && self.terms[outer].factors.len() == usize::from(outer != term))
            .then_some(self.terms[outer].sum)
    }

    /// The term of the outermost sum in which a constant stands.
    pub fn outermost_term(&self, role: Role) -> usize {
        match role {
            Role::Exponent(factor) => self.outermost_term(Role::Coefficient(self.factors[factor].term)),
            Role::Coefficient(term) => self.sums[self.terms[term].sum]
                .factor
                .map_or(term, |factor| self.outermost_term(Role::Exponent(factor))),
        }
    }

    pub fn is_shared(&self, parameter: usize) -> bool {
        self.repeats.iter().any(|repeat| repeat.0 == parameter)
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
    pub fn unit(&self, parameter: Place) -> f64 {
        let value = self.constants[parameter.constant];
        if matches!(parameter.role, Role::Coefficient(_)) && value != 0.0 { value } else { 1.0 }
    }

    /// The position among the parameters of the one with this role, if it is free.
    pub fn parameter_with(&self, role: Role) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.role == role)
    }
}
