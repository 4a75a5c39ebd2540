//! The price of spelling an expression, in nats, with a usual price for each fitted constant.

use crate::expression::{Base, Constant, Factor, Function, Sum, Term};

/// Saying that a product goes on with another factor.
const FACTOR: f64 = 0.5;
/// A function inside a function is rare in laws, and common in approximations.
const NESTED: f64 = 2.5;
/// So is a power of a function, whose price is multiplied by this.
const UNUSUAL_POWER: f64 = 1.5;
/// And a bracket to a power beyond squares and roots, which can imitate almost any curve.
const UNUSUAL_BRACKET_POWER: f64 = 2.8;
/// Pointing back at a product of columns, or at a sum, that the expression has already spelled out.
const REPEAT: f64 = 2.5;

/// The prices of parts. Only that of a column depends on the table.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    width: usize,
    column: f64,
}

/// One reading of an expression, which remembers what it has read.
struct Reading<'a> {
    costs: Costs,
    terms: Vec<&'a Term>,
    sums: Vec<&'a Sum>,
}

impl Costs {
    /// Saying that a sum goes on with another term.
    pub const TERM: f64 = 1.5;
    /// A fitted number, on data of usual precision. A search uses these two until a fit gives the Occam factor.
    pub const FREE: f64 = 5.0;
    pub const FREE_EXPONENT: f64 = 8.0;

    /// Prices for a table of `width` columns.
    pub fn new(width: usize) -> Self {
        Self { width, column: (width.max(2) as f64).ln() }
    }

    pub fn width(self) -> usize {
        self.width
    }

    /// The nats of choosing one column, beyond what a table of one column pays.
    pub fn column_choice(self) -> f64 {
        self.column - Self::new(1).column
    }

    fn reading<'a>(self) -> Reading<'a> {
        Reading { costs: self, terms: Vec::new(), sums: Vec::new() }
    }

    pub fn sum(self, sum: &Sum) -> f64 {
        self.reading().sum(sum, None)
    }

    pub fn term(self, term: &Term) -> f64 {
        self.reading().term(term, None)
    }

    pub fn factor(self, factor: &Factor) -> f64 {
        self.reading().factor(factor, None)
    }

    pub fn coefficient(coefficient: Constant) -> f64 {
        match coefficient.value.abs() {
            _ if coefficient.free => Self::FREE,
            1.0 => 0.5,
            0.5 | 2.0 => 2.0,
            size if size <= 10.0 && size.fract() == 0.0 => 3.5,
            _ => Self::FREE,
        }
    }

    /// The price of `exponent` on a column, or on a call of `function`.
    pub fn exponent(exponent: Constant, function: Option<Function>) -> f64 {
        let is_multiple_of =
            |parts: f64| (exponent.value * parts - (exponent.value * parts).round()).abs() < 1e-9;
        let price = match exponent.value.abs() {
            _ if exponent.free => Self::FREE_EXPONENT,
            1.0 => 0.2,
            2.0 => 1.2,
            0.5 => 1.6,
            3.0 => 2.4,
            size if is_multiple_of(1.0) => 1.0 + 0.5 * size,
            size if is_multiple_of(2.0) => 2.5 + 0.7 * size,
            size if is_multiple_of(3.0) || is_multiple_of(4.0) => 4.2 + size,
            _ => Self::FREE_EXPONENT,
        };
        let price = (price + if exponent.value < 0.0 { 0.3 } else { 0.0 }).min(Self::FREE_EXPONENT);
        match function {
            Some(Function::Group) if price > 2.0 => price + UNUSUAL_BRACKET_POWER,
            Some(Function::Group) | None => price,
            Some(_) => UNUSUAL_POWER * price,
        }
    }
}

/// The factors of a term that are columns.
fn columns(term: &Term) -> impl Iterator<Item = &Factor> + Clone {
    term.factors.iter().filter(|factor| factor.argument().is_none())
}

/// Whether the columns of two terms make the same product, or powers of one product.
fn are_parallel(a: &Term, b: &Term) -> bool {
    let ratio = |(a, b): (&Factor, &Factor)| {
        (a.base == b.base && !a.exponent.free && !b.exponent.free)
            .then(|| a.exponent.value / b.exponent.value)
    };
    let mut ratios = columns(a).zip(columns(b)).map(ratio);
    let first = ratios.next().flatten();
    first.is_some() && ratios.all(|ratio| ratio == first) && columns(a).count() == columns(b).count()
}

impl<'a> Reading<'a> {
    /// `inside` is the nearest function around the sum, brackets aside.
    fn sum(&mut self, sum: &'a Sum, inside: Option<Function>) -> f64 {
        sum.terms.iter().map(|term| Costs::TERM + self.term(term, inside)).sum::<f64>().max(Costs::TERM)
            - Costs::TERM
    }

    fn term(&mut self, term: &'a Term, inside: Option<Function>) -> f64 {
        let mut of_columns: f64 = columns(term).map(|factor| self.factor(factor, inside)).sum();
        let mut calls = term.factors.iter().filter(|factor| factor.argument().is_some()).peekable();
        if columns(term).count() > 1 {
            if self.terms.iter().any(|other| are_parallel(term, other)) {
                of_columns = of_columns.min(REPEAT + self.costs.column);
            } else if inside.is_some() || calls.peek().is_some() {
                self.terms.push(term);
            }
        }
        Costs::coefficient(term.coefficient)
            + of_columns
            + calls.map(|factor| self.factor(factor, inside)).sum::<f64>()
    }

    fn factor(&mut self, factor: &'a Factor, inside: Option<Function>) -> f64 {
        let base = match &factor.base {
            Base::Column(_) => self.costs.column,
            Base::Call(function, argument) => {
                let (own, inside) = match (*function, inside) {
                    // This is how a power with a column in its exponent is written.
                    (Function::Log, Some(Function::Exp)) => (0.5, inside),
                    (Function::Group, _) => (function.cost(), inside.or(Some(Function::Group))),
                    (_, None | Some(Function::Group)) => (function.cost(), Some(*function)),
                    _ => (function.cost() + NESTED, Some(*function)),
                };
                let spelled = self.sum(argument, inside);
                let is_repeat = argument.free_count() == 0 && self.sums.contains(&argument);
                self.sums.push(argument);
                own + if is_repeat { spelled.min(REPEAT) } else { spelled }
            }
        };
        FACTOR + base + Costs::exponent(factor.exponent, factor.function())
    }
}
