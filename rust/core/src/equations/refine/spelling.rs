//! How a textbook would write the brackets of a finished equation.

use crate::equations::problem::Problem;
use crate::eval::Evaluator;
use crate::expr::{Base, Constant, Factor, Function, Sum, Term};
use crate::kernels;

/// `1 + c*x` reads as a correction while `c*x` is typically smaller than this, and as `x + c` beyond.
const CORRECTION: f64 = 0.5;

/// A term whose coefficient is this near to one reads best as it is.
const NEAR_ONE: f64 = 0.01;

/// The same equation with `x + c` for `1 + c*x`, and with brackets that are positive where they can be.
pub fn respell(problem: &Problem, mut expression: Sum) -> Sum {
    visit(problem, &mut expression, &mut Evaluator::default());
    expression
}

/// Writes `1/(1 + c/x)` as `x/(x + c)`, which is also defined at zero.
fn clear_fractions(problem: &Problem, term: &mut Term) {
    for place in 0..term.factors.len() {
        let Factor { base: Base::Call(Function::Group, argument), exponent } = &mut term.factors[place]
        else {
            continue;
        };
        if let [varying, constant] = &mut argument.terms[..]
            && let [Factor { base: Base::Column(column), exponent: power }] = varying.factors[..]
            && (constant.is_constant() && power.is_integer() && power.value < 0.0)
            && (exponent.is_integer() && exponent.value < 0.0)
        {
            constant.factors = vec![Factor::column(column, -power.value)];
            varying.factors.clear();
            let outside = Factor::column(column, power.value * exponent.value);
            term.factors.push(outside);
        }
    }
    if let [tidy] = &problem.tidy(term.clone().into()).terms[..] {
        *term = tidy.clone();
    }
}

fn visit(problem: &Problem, sum: &mut Sum, evaluator: &mut Evaluator) {
    sum.terms.iter_mut().for_each(|term| clear_fractions(problem, term));
    for Term { coefficient, factors } in &mut sum.terms {
        for Factor { base, exponent } in factors {
            let Base::Call(function, argument) = base else { continue };
            visit(problem, argument, evaluator);
            if *function != Function::Group {
                continue;
            }
            let values = evaluator.evaluate(argument, &problem.all.table);
            let negatives = kernels::count(values, |value| value < 0.0);
            let changes_sign = negatives > 0 && negatives < values.len();
            let turns = exponent.is_integer()
                && (negatives == values.len() || changes_sign && coefficient.value < 0.0);
            let mut scale = if turns && (exponent.value % 2.0 != 0.0 || !changes_sign) { -1.0 } else { 1.0 };
            if let [varying, constant] = &mut argument.terms[..]
                && let [Factor { base: Base::Column(column), exponent: power }] = varying.factors[..]
                && constant.is_constant()
                && (coefficient.value.abs() - 1.0).abs() > NEAR_ONE
                && (varying.coefficient.free && coefficient.free && !power.free && power.value > 0.0)
                && varying.coefficient.value.abs() * problem.profiles[column].typical.powf(power.value)
                    > CORRECTION
            {
                scale = if changes_sign {
                    varying.coefficient.value
                } else {
                    scale * varying.coefficient.value.abs()
                };
                (varying.coefficient.free, constant.coefficient.free) = (false, true);
            }
            argument.terms.iter_mut().for_each(|term| term.coefficient.value /= scale);
            *coefficient = coefficient.times(Constant::fixed(scale.powf(exponent.value)));
        }
    }
}
