//! A candidate before it is built: one operator applied to features that exist.

use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::kernels::elementary::{exp_of, log_of};
use crate::kernels::{map, zip};
use crate::limits::{Dimension, Operator};

/// An operator, its operands by their place in the pool, and its constant. A lone operand is given twice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    pub operator: Operator,
    pub left: u32,
    pub right: u32,
    pub constant: f64,
}

impl Recipe {
    pub fn unary(operator: Operator, operand: usize) -> Self {
        Self::pair(operator, operand, operand)
    }

    pub fn pair(operator: Operator, left: usize, right: usize) -> Self {
        Self { operator, left: left as u32, right: right as u32, constant: 0.0 }
    }

    pub fn with(self, constant: f64) -> Self {
        Self { constant, ..self }
    }

    pub fn is_pair(self) -> bool {
        self.left != self.right
    }

    pub fn is_fitted(self) -> bool {
        self.operator.is_fitted()
    }

    /// Writes the candidate's values on the first `out.len()` rows.
    pub fn apply(self, out: &mut [f64], x: &[f64], y: &[f64]) {
        let a = self.constant;
        match self.operator {
            Operator::Mul => zip(out, x, y, |x, y| x * y),
            Operator::Div => zip(out, x, y, |x, y| x / y),
            Operator::Add => zip(out, x, y, |x, y| x + y),
            Operator::Sub => zip(out, x, y, |x, y| x - y),
            Operator::Sqrt => map(out, x, f64::sqrt),
            Operator::Reciprocal | Operator::InvShift => map(out, x, move |x| (x + a).recip()),
            Operator::Square => map(out, x, |x| x * x),
            Operator::Cube => map(out, x, |x| x * x * x),
            Operator::ExpScaled => map(
                out,
                x,
                #[inline(always)]
                move |x| exp_of(a * x),
            ),
            Operator::Pow => map(
                out,
                x,
                #[inline(always)]
                move |x| exp_of(a * log_of(x)),
            ),
            Operator::LogShift => map(
                out,
                x,
                #[inline(always)]
                move |x| log_of(x + a),
            ),
            Operator::SignShift => map(out, x, move |x| f64::from(x + a > 0.0) - f64::from(x + a < 0.0)),
            _ => self.function().apply(out, &x[..out.len()]),
        }
    }

    fn function(self) -> Function {
        let writes = |function: &Function| {
            let (plain, fitted) = Operator::spelling(*function);
            plain == Some(self.operator) || fitted == Some(self.operator)
        };
        Function::ALL.into_iter().find(writes).unwrap_or(Function::Group)
    }

    fn exponent(self) -> f64 {
        match self.operator {
            Operator::Sqrt => 0.5,
            Operator::Reciprocal | Operator::InvShift => -1.0,
            Operator::Square => 2.0,
            Operator::Cube => 3.0,
            Operator::Pow => self.constant,
            _ => 1.0,
        }
    }

    /// The candidate's dimension, or `None` if it has none. A fitted constant takes the unit it needs.
    pub fn dimension(self, x: Dimension, y: Dimension) -> Option<Dimension> {
        match (self.operator, self.function()) {
            (Operator::Mul, _) => Some(x.times(y)),
            (Operator::Div, _) => Some(x.times(y.power(-1.0))),
            (Operator::Add | Operator::Sub, _) => x.agrees_with(y).then(|| x.or(y)),
            (_, function) if function.degree() == Some(1.0) => Some(x.power(self.exponent())),
            (_, function) if function.degree() == Some(0.0) => Some(Dimension::NONE),
            _ => (self.is_fitted() || x.agrees_with(Dimension::NONE)).then_some(Dimension::NONE),
        }
    }

    /// The candidate's expression, given those of its operands.
    pub fn expression(self, mut x: Sum, y: impl FnOnce() -> Sum) -> Sum {
        let group = |sum, exponent| Factor::call(Function::Group, sum, exponent);
        // A threshold has no gradient, so nothing downstream could refit it.
        let constant = Constant::new(self.constant, self.operator != Operator::SignShift);
        match self.operator {
            Operator::Mul => return Term::product([group(x, 1.0), group(y(), 1.0)]).into(),
            Operator::Div => return Term::product([group(x, 1.0), group(y(), -1.0)]).into(),
            Operator::Pow => {
                return Factor { base: Base::Call(Function::Group, x), exponent: constant }.into();
            }
            Operator::Add => x.terms.extend(y().terms),
            Operator::Sub => x.terms.extend(y().scaled(Constant::fixed(-1.0)).terms),
            Operator::ExpScaled => x = Term::new(constant, [group(x, 1.0)]).into(),
            Operator::InvShift | Operator::LogShift | Operator::SignShift => {
                x.terms.push(Term::constant(constant));
            }
            _ => {}
        }
        Factor::call(self.function(), x, self.exponent()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Table;
    use crate::eval::Evaluator;

    #[test]
    fn every_operator_computes_its_expression() {
        let table = Table::new(3, [vec![0.2, 0.5, 0.9], vec![-1.0, 2.0, 3.0]]);
        for (name, operator) in [Operator::UNARY, Operator::BINARY, Operator::FITTED].concat() {
            let recipe = Recipe::pair(operator, 0, 1).with(if operator.is_fitted() { -0.15 } else { 0.0 });
            let mut values = [0.0; 3];
            recipe.apply(&mut values, table.column(0), table.column(1));
            let expression = recipe.expression(Sum::column(0), || Sum::column(1)).tidy();
            for (value, expected) in values.iter().zip(Evaluator::default().evaluate(&expression, &table)) {
                assert!((value - expected).abs() < 1e-12, "{name}: {value} is not {expected}");
            }
        }
    }
}
