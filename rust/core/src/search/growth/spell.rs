//! An equation of the standardised variables, written in the table's own columns and units.

use super::design::Design;
use super::factor::{Indexed, Transform, linear_in};
use crate::expression::{Constant, Factor, Function, Sum, Term};

impl Design {
    /// The terms in the equation's order, and then the intercept.
    pub fn spell(&self, equation: &Sum) -> Sum {
        let (mut terms, constants): (Vec<_>, Vec<_>) =
            equation.terms[1..].iter().map(|t| self.spell_term(t)).unzip();
        let intercept = equation.terms[0].coefficient.value + constants.iter().sum::<f64>();
        terms.push(Term::constant(Constant::free(self.target_centre + self.target_scale * intercept)));
        Sum::new(terms)
    }

    /// A term, and a constant in standard units that is better left to the intercept.
    pub fn spell_term(&self, term: &Term) -> (Term, f64) {
        let (mut scale, mut factors, mut constant) = (1.0, Vec::new(), 0.0);
        for factor in &term.factors {
            let (transform, variable) = (factor.transform(), &self.variables[factor.variable()]);
            let (mut index, mut sign) = (self.index(factor).tidy(), 1.0);
            if transform.is_bounded() {
                sign = index.terms.first().map_or(1.0, |first| first.coefficient.value.signum());
                index = index.scaled(Constant::fixed(sign));
            } else if transform != Transform::Exp {
                let is_plain = transform == Transform::Plain;
                let shift = Constant::new(factor.offset() * variable.scale - variable.centre, !is_plain);
                index = variable.unscaled(self.limits.has_units()).into();
                scale /= variable.scale;
                if linear_in(term).is_some() {
                    constant = shift.value / variable.scale;
                } else if !is_plain || variable.binary {
                    index.terms.push(Term::constant(shift));
                }
            }
            if transform == Transform::Sigmoid && term.factors.len() == 1 {
                (scale, constant) = (sign, 1.0);
                factors.push(Factor::call(Function::Tanh, index, 1.0));
            } else {
                factors.push(transform.of_index(index, sign));
            }
        }
        let (product, coefficient) =
            (Sum::from(Term::product(factors)).tidy().into_term(), term.coefficient.value);
        (product.scaled(Constant::free(scale * coefficient * self.target_scale)), coefficient * constant)
    }

    fn index(&self, factor: &Factor) -> Sum {
        let (mut offset, mut terms) = (factor.offset(), Vec::new());
        for (variable, slope) in factor.slopes() {
            let variable = &self.variables[variable];
            // A new slope is zero, and the limits must still see its variable.
            let slope = if slope == 0.0 { f64::EPSILON } else { slope } / variable.scale;
            offset -= slope * variable.centre;
            terms.push(Term::new(Constant::free(slope), [variable.unscaled(self.limits.has_units())]));
        }
        terms.push(Term::constant(Constant::free(offset)));
        Sum::new(terms)
    }
}
