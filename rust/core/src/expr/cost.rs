//! The description length of an expression's parts, in nats.

use super::{Base, Constant, Factor, Sum, Term};

/// A fitted number: about what BIC charges on a few hundred rows, plus its sign and magnitude.
const FREE: f64 = 5.0;
/// Laws seldom have an exponent that is not round, so a fitted one costs more than a coefficient.
const FREE_EXPONENT: f64 = FREE + 3.0;
/// Saying that a product goes on with another factor.
const FACTOR: f64 = 0.5;

/// The prices of parts. Only that of a column depends on the table.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    column: f64,
}

impl Costs {
    /// Saying that a sum goes on with another term.
    pub const TERM: f64 = 1.5;

    /// Prices for a table of `width` columns.
    pub fn new(width: usize) -> Self {
        Self { column: (width.max(2) as f64).ln() }
    }

    pub fn sum(self, sum: &Sum) -> f64 {
        sum.terms.iter().map(|term| Self::TERM + self.term(term)).sum::<f64>() - Self::TERM
    }

    pub fn term(self, term: &Term) -> f64 {
        Self::coefficient(term.coefficient) + term.factors.iter().map(|f| self.factor(f)).sum::<f64>()
    }

    pub fn factor(self, factor: &Factor) -> f64 {
        let base = match &factor.base {
            Base::Column(_) => self.column,
            Base::Call(function, argument) => function.cost() + self.sum(argument),
        };
        FACTOR + base + Self::exponent(factor.exponent)
    }

    pub fn coefficient(coefficient: Constant) -> f64 {
        match coefficient.value.abs() {
            _ if coefficient.free => FREE,
            1.0 => 0.5,
            0.5 | 2.0 => 2.0,
            size if size <= 10.0 && size.fract() == 0.0 => 3.5,
            _ => FREE,
        }
    }

    pub fn exponent(exponent: Constant) -> f64 {
        let is_multiple_of =
            |parts: f64| (exponent.value * parts - (exponent.value * parts).round()).abs() < 1e-9;
        let sign = if exponent.value < 0.0 { 0.3 } else { 0.0 };
        sign + match exponent.value.abs() {
            _ if exponent.free => FREE_EXPONENT - sign,
            1.0 => 0.2,
            2.0 => 1.2,
            0.5 => 1.6,
            3.0 => 2.4,
            size if is_multiple_of(1.0) => (1.0 + 0.5 * size).min(FREE_EXPONENT),
            size if is_multiple_of(2.0) => (2.5 + 0.7 * size).min(FREE_EXPONENT),
            size if is_multiple_of(3.0) || is_multiple_of(4.0) => (4.2 + size).min(FREE_EXPONENT),
            _ => FREE_EXPONENT - sign,
        }
    }
}
