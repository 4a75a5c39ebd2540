//! A model written as an expression in the table's own columns and units.

use super::model::{Model, Piece, Product, Shape};
use super::problem::Problem;
use super::variable::Variable;
use crate::expression::{Constant, Factor, Function, Sum, Term};

impl Problem {
    /// The terms in the model's order, and then the intercept.
    pub fn spell(&self, model: &Model) -> Sum {
        let mut intercept = model.terms[0].coefficient;
        let mut terms = Vec::new();
        for product in &model.terms[1..] {
            let (term, constant) = self.term(product);
            intercept += constant;
            let mut term = Sum::from(Term::product(term.factors)).tidy().into_term().scaled(term.coefficient);
            term.coefficient.value *= self.target_scale;
            terms.push(term);
        }
        terms.push(Term::constant(Constant::free(self.target_centre + self.target_scale * intercept)));
        Sum::new(terms)
    }

    /// A product as a term, and a constant that is better left to the intercept.
    fn term(&self, product: &Product) -> (Term, f64) {
        let coefficient = product.coefficient;
        let (term, constant) = match &product.pieces[..] {
            [piece] if piece.shape == Shape::Step => {
                let (sign, argument) = self.leading_positive(piece);
                (Term::new(Constant::fixed(sign), [Factor::call(Function::Tanh, argument, 1.0)]), 1.0)
            }
            [piece] if piece.shape.is_straight() => {
                let variable = &self.variables[piece.variable()];
                let constant = piece.offset - variable.centre / variable.scale;
                (Term::new(Constant::fixed(variable.scale.recip()), [self.factor(variable)]), constant)
            }
            pieces => {
                let parts: Vec<(f64, Factor)> = pieces.iter().map(|piece| self.piece(piece)).collect();
                let scale = Constant::fixed(parts.iter().map(|part| part.0).product());
                (Term::new(scale, parts.into_iter().map(|part| part.1).collect::<Vec<_>>()), 0.0)
            }
        };
        (term.scaled(Constant::free(coefficient)), coefficient * constant)
    }

    /// A piece as a number times a factor.
    fn piece(&self, piece: &Piece) -> (f64, Factor) {
        let variable = &self.variables[piece.variable()];
        let shifted = |function| {
            let shift = piece.offset * variable.scale - variable.centre;
            let plain = piece.shape == Shape::Plain;
            let shift = Term::constant(Constant::new(shift, !plain));
            let mut terms = vec![self.factor(variable).into()];
            terms.extend((!plain || variable.binary).then_some(shift));
            (variable.scale.recip(), Factor::call(function, Sum::new(terms), 1.0))
        };
        match piece.shape {
            Shape::Plain | Shape::Line => shifted(Function::Group),
            Shape::Kink => shifted(Function::Abs),
            Shape::Exp => (1.0, Factor::call(Function::Exp, self.argument(piece), 1.0)),
            Shape::Bump => {
                let square = Factor::call(Function::Group, self.leading_positive(piece).1, 2.0);
                (1.0, Factor::call(Function::Exp, Term::new(Constant::fixed(-1.0), [square]), 1.0))
            }
            Shape::Step => {
                let (sign, argument) = self.leading_positive(piece);
                let tanh = Term::new(Constant::fixed(sign), [Factor::call(Function::Tanh, argument, 1.0)]);
                (1.0, Factor::call(Function::Group, Sum::new([Term::constant(Constant::ONE), tanh]), 1.0))
            }
        }
    }

    /// A sign, and the argument of a piece times it, so that the first column has a positive slope.
    fn leading_positive(&self, piece: &Piece) -> (f64, Sum) {
        let argument = self.argument(piece).tidy();
        let sign = argument.terms.first().map_or(1.0, |term| term.coefficient.value.signum());
        (sign, argument.scaled(Constant::fixed(sign)))
    }

    fn argument(&self, piece: &Piece) -> Sum {
        let mut offset = piece.offset;
        let mut terms = Vec::new();
        for &(variable, slope) in &piece.slopes {
            let variable = &self.variables[variable];
            // A new slope is zero, and the limits must still see its variable.
            let slope = if slope == 0.0 { f64::EPSILON } else { slope } / variable.scale;
            offset -= slope * variable.centre;
            terms.push(Term::new(Constant::free(slope), [self.factor(variable)]));
        }
        terms.push(Term::constant(Constant::free(offset)));
        Sum::new(terms)
    }

    fn factor(&self, variable: &Variable) -> Factor {
        let column = Factor::column(variable.column, 1.0);
        let Some(value) = variable.log_shift else { return column };
        // The shift is not fitted, but only a free constant may carry a unit.
        let shift = Term::constant(Constant::new(value, self.limits.has_units()));
        Factor::call(Function::Log, Sum::new([column.into(), shift]), 1.0)
    }
}
