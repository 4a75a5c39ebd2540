//! Dimensional analysis of expressions.

use super::structure::is_invisible;
use crate::expression::{Base, Constant, Function, Sum, Term};

/// Far above the rounding of sums of exponents, and far below the gap between two real dimensions.
const TOLERANCE: f64 = 1e-7;

/// A physical dimension: its vector of exponents, projected on a direction that no rational vector is
/// orthogonal to. Products of quantities add it and powers scale it, for any number of base dimensions.
#[derive(Debug, Clone, Copy)]
pub struct Dimension(pub f64);

impl Default for Dimension {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl Dimension {
    pub const NONE: Self = Self(0.0);
    /// Of a column without a declared unit, and of everything it multiplies. It agrees with any other.
    pub const UNKNOWN: Self = Self(f64::NAN);

    pub fn is_known(self) -> bool {
        !self.0.is_nan()
    }

    pub fn agrees_with(self, other: Self) -> bool {
        !self.is_known() || !other.is_known() || (self.0 - other.0).abs() < TOLERANCE
    }

    pub fn times(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    pub fn power(self, exponent: f64) -> Self {
        Self(self.0 * exponent)
    }

    /// The dimension of a sum of two quantities that agree.
    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { other }
    }
}

/// See [`super::Limits::unit_breaches`].
pub fn breaches(equation: &Sum, columns: &[Dimension], target: Dimension) -> Option<usize> {
    let mut walk = Walk::through(equation, columns, target);
    let mut fewest = walk.count();
    if !target.is_known() {
        for term in equation.terms.iter().skip(1) {
            let target = walk.product(term);
            fewest = fewest.into_iter().chain(Walk::through(equation, columns, target).count()).min();
        }
    }
    fewest
}

/// The dimension that each free constant carries, in reading order.
pub fn constant_dimensions(equation: &Sum, columns: &[Dimension], target: Dimension) -> Vec<Dimension> {
    let constants = Walk::through(equation, columns, target).constants;
    constants.iter().filter(|(_, constant)| constant.free).map(|&(dimension, _)| dimension).collect()
}

struct Walk<'a> {
    columns: &'a [Dimension],
    constants: Vec<(Dimension, Constant)>,
    dimensioned_logarithms: usize,
}

impl<'a> Walk<'a> {
    fn through(equation: &Sum, columns: &'a [Dimension], target: Dimension) -> Self {
        let mut walk = Self { columns, constants: Vec::with_capacity(32), dimensioned_logarithms: 0 };
        walk.sum(equation, target);
        walk
    }

    fn count(&self) -> Option<usize> {
        let mut carriers = self.constants.iter().filter(|(carried, _)| !carried.agrees_with(Dimension::NONE));
        carriers.try_fold(self.dimensioned_logarithms, |count, &(_, constant)| {
            (!is_invisible(constant)).then_some(count + 1)
        })
    }

    /// The dimension of `sum`: `wanted` if known, else that of the term least able to adapt.
    fn sum(&mut self, sum: &Sum, wanted: Dimension) -> Dimension {
        let mut products = Vec::with_capacity(sum.terms.len());
        for term in &sum.terms {
            let place = self.constants.len();
            self.constants.push((Dimension::UNKNOWN, term.coefficient));
            products.push((place, self.product(term), (!is_invisible(term.coefficient), term.is_constant())));
        }
        let leader = products.iter().filter(|(_, product, _)| product.is_known()).min_by_key(|entry| entry.2);
        let undeclared = products.iter().any(|(_, product, _)| !product.is_known());
        // A fitted shift takes the dimension of what it shifts, even where that is not declared.
        let leader = leader.filter(|(_, _, rank)| !(undeclared && *rank == (true, true)));
        let dimension = wanted.or(leader.map_or(Dimension::UNKNOWN, |entry| entry.1));
        for (place, product, _) in products {
            self.constants[place].0 = dimension.times(product.power(-1.0));
        }
        dimension
    }

    fn product(&mut self, term: &Term) -> Dimension {
        term.factors.iter().fold(Dimension::NONE, |product, factor| {
            let base = self.base(&factor.base);
            self.constants.push((Dimension::NONE, factor.exponent));
            product.times(base.power(factor.exponent.value))
        })
    }

    fn base(&mut self, base: &Base) -> Dimension {
        match base {
            Base::Column(column) => self.columns.get(*column).copied().unwrap_or_default(),
            Base::Call(function, sum) if function.degree().is_some() => {
                let argument = self.sum(sum, Dimension::UNKNOWN);
                if function.degree() == Some(1.0) { argument } else { Dimension::NONE }
            }
            Base::Call(Function::Log, sum) if sum.terms.iter().any(|term| is_invisible(term.coefficient)) => {
                let pure = self.sum(sum, Dimension::UNKNOWN).agrees_with(Dimension::NONE);
                self.dimensioned_logarithms += usize::from(!pure);
                Dimension::NONE
            }
            Base::Call(_, sum) => {
                self.sum(sum, Dimension::NONE);
                Dimension::NONE
            }
        }
    }
}
