//! How a textbook would write the brackets of a finished equation.

use super::simplify::{is_plain_polynomial, multiplied_out};
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::quantile;
use crate::kernels;
use crate::search::equations::problem::Problem;

/// `1 + c*x` reads as a correction while `c*x` is typically smaller than this, and as `x + c` beyond.
const CORRECTION: f64 = 0.5;

/// A term whose coefficient is this near to one reads best as it is.
const NEAR_ONE: f64 = 0.01;

/// The same equation with `x + c` for `1 + c*x`, and with brackets that are positive where they can be.
pub fn respell(problem: &Problem, mut expression: Sum) -> Sum {
    expression = open_polynomials(problem, expression);
    visit(problem, &mut expression, &mut Evaluator::default());
    expression
}

/// Multiplies out `x*(a + b*x + c*x^2)`. A bracket of two terms stays, since it shows a root.
fn open_polynomials(problem: &Problem, expression: Sum) -> Sum {
    let open = |term: Term| {
        let opened = (0..term.factors.len())
            .find_map(|place| multiplied_out(&term, place))
            .map(|sum| problem.tidy(sum));
        opened
            .filter(|sum| sum.terms.len() > 2 && is_plain_polynomial(sum))
            .map_or(vec![term], |sum| sum.terms)
    };
    problem.tidy(Sum::new(expression.terms.into_iter().flat_map(open).collect::<Vec<_>>()))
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

/// Writes the argument `k*t + c` as `k*(t - origin)`, with a round origin among the data.
///
/// Returns the constant that is left over. It would only trade with the coefficient outside `exp`.
fn shift_origin(problem: &Problem, argument: &mut Sum) -> f64 {
    let [rate, constant] = &argument.terms[..] else { return 0.0 };
    let [Factor { base: Base::Column(column), exponent }] = rate.factors[..] else { return 0.0 };
    if !constant.is_constant() || !exponent.is(1.0) {
        return 0.0;
    }
    let mut values = problem.all.table.column(column).to_vec();
    let (low, high) = (quantile(&mut values, 0.0), quantile(&mut values, 1.0));
    let step = 10f64.powf((high - low).log10().floor());
    let origin = (low / step).round() * step;
    let left_over = constant.coefficient.value + rate.coefficient.value * origin;
    let since = Sum::new([Term::product(rate.factors.clone()), Term::constant(Constant::fixed(-origin))]);
    *argument = Term::new(rate.coefficient, [Factor::call(Function::Group, since, 1.0)]).into();
    left_over
}

fn visit(problem: &Problem, sum: &mut Sum, evaluator: &mut Evaluator) {
    sum.terms.iter_mut().for_each(|term| clear_fractions(problem, term));
    for Term { coefficient, factors } in &mut sum.terms {
        for Factor { base, exponent } in factors {
            let Base::Call(function, argument) = base else { continue };
            visit(problem, argument, evaluator);
            if *function == Function::Exp && coefficient.free {
                coefficient.value *= shift_origin(problem, argument).exp();
            }
            if *function != Function::Group {
                continue;
            }
            let values = evaluator.evaluate(argument, &problem.all.table);
            let negatives = kernels::count(values, |value| value < 0.0);
            let changes_sign = negatives > 0 && negatives < values.len();
            // Where the sign is open, an odd power gives it to the term, and an even one to the first column.
            let leader =
                if exponent.value % 2.0 == 0.0 { argument.terms[0].coefficient } else { *coefficient };
            let turns = if changes_sign { leader.value < 0.0 } else { negatives > 0 };
            let mut scale = if turns && exponent.is_integer() { -1.0 } else { 1.0 };
            if let [varying, constant] = &mut argument.terms[..]
                && let [Factor { base: Base::Column(column), exponent: power }] = varying.factors[..]
                && constant.is_constant()
                && (coefficient.value.abs() - 1.0).abs() > NEAR_ONE
                && (varying.coefficient.free && coefficient.free && !power.free && power.value > 0.0)
                && varying.coefficient.value.abs() * problem.summaries[column].typical.powf(power.value)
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
