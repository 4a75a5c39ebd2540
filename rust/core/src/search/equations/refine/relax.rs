//! Loosening an equation, so that a fit can carry it to a nearby form.

use super::simplify::{anchor, exponent_of};
use crate::eval::{Evaluator, Program};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::kernels::{self, elementary, finite_or_zero};
use crate::linalg::least_squares;
use crate::search::equations::problem::Problem;

/// Terms take up absent columns only while the equation stays under this many free constants.
const MOST_LOOSE: usize = 22;

/// The same function with every coefficient free, and every exponent whose base is positive.
///
/// Terms also take up the `active` columns that they lack, with exponent zero.
pub fn relax(problem: &Problem, expression: Sum, active: &[usize], evaluator: &mut Evaluator) -> Sum {
    let mut expression = problem.tidy(expression);
    let (program, table) = (Program::new(&expression), &problem.quick.table);
    evaluator.forward(&program, table);
    let sign_of = |factor: usize| match evaluator.base(&program, table, factor) {
        base if kernels::count(base, |value| value > 0.0) == base.len() => 1.0,
        base if kernels::count(base, |value| value < 0.0) == base.len() => -1.0,
        _ => 0.0,
    };
    let mut signs = program.sums.iter().filter_map(|sum| sum.factor).map(sign_of);
    free_coefficients(&mut expression, &mut signs);
    anchor(&mut expression);
    let most = MOST_LOOSE.min(problem.quick.rows() / 3);
    let mut narrow = expression.clone();
    free_exponents(problem, &mut expression, active);
    if expression.free_count() <= most {
        return expression;
    }
    free_exponents(problem, &mut narrow, &[]);
    narrow
}

/// Frees the coefficients, and the exponents of the calls that are positive or can be turned so.
fn free_coefficients(sum: &mut Sum, signs: &mut impl Iterator<Item = f64>) {
    for Term { coefficient, factors } in &mut sum.terms {
        coefficient.free = true;
        for Factor { base, exponent } in factors {
            let Base::Call(function, argument) = base else { continue };
            let mut sign = signs.next().unwrap_or_default();
            free_coefficients(argument, signs);
            if sign < 0.0 && function.parity() == Some(-1.0) {
                *argument = std::mem::take(argument).scaled(Constant::fixed(-1.0));
                coefficient.value *= sign.powf(exponent.value);
                sign = 1.0;
            }
            exponent.free |= sign > 0.0 && *function != Function::Exp;
        }
    }
}

fn free_exponents(problem: &Problem, sum: &mut Sum, active: &[usize]) {
    for term in &mut sum.terms {
        // A bracket's anchor keeps its exponents: a common factor would only trade with the outside.
        let is_loose = term.coefficient.free && !term.is_constant();
        for factor in &mut term.factors {
            match &mut factor.base {
                Base::Column(column) => factor.exponent.free |= is_loose && problem.takes_powers(*column),
                Base::Call(Function::Log, argument) if argument.terms.len() == 1 => {
                    free_exponents(problem, argument, &[]);
                    // Any power of the argument only scales the logarithm.
                    if let Some(first) = argument.terms[0].factors.first_mut() {
                        first.exponent.free &= first.exponent.value.fract() != 0.0;
                    }
                }
                Base::Call(_, argument) => free_exponents(problem, argument, active),
            }
        }
        for &column in active.iter().filter(|&&column| is_loose && problem.takes_powers(column)) {
            exponent_of(term, column);
        }
    }
}

/// Multiplies `term` by the power law that brings it closest to `wanted`, by regression in log space.
///
/// A term's exponents have stood in for the factor that it lacked, and must give that back when it comes.
pub fn rebalance(problem: &Problem, term: &mut Term, wanted: &[f64], weights: &[f64], active: &[usize]) {
    let table = &problem.quick.table;
    let mut evaluator = Evaluator::default();
    let present = evaluator.evaluate(&term.clone().into(), table);
    let [mut ratios, mut logs, mut used] = std::array::from_fn(|_| vec![0.0; table.rows()]);
    kernels::zip(&mut ratios, wanted, present, |wanted, present| finite_or_zero(wanted / present));
    let agreement = kernels::total(&ratios, weights, |ratio, weight| ratio.signum() * weight * weight);
    kernels::zip(&mut used, &ratios, weights, |ratio, weight| if ratio == 0.0 { 0.0 } else { weight });
    kernels::update(&mut ratios, weights, |ratio, _| ratio.abs());
    elementary::log(&mut logs, &ratios);
    kernels::update(&mut logs, &used, |log, weight| finite_or_zero(log * weight));
    let columns: Vec<usize> = active.iter().copied().filter(|&column| problem.takes_powers(column)).collect();
    let weighted =
        |&column: &usize| table.log(column).iter().zip(&used).map(|(log, weight)| log * weight).collect();
    let regressors: Vec<Vec<f64>> =
        std::iter::once(used.clone()).chain(columns.iter().map(weighted)).collect();
    let solution = least_squares(&regressors.iter().map(Vec::as_slice).collect::<Vec<_>>(), &logs);
    term.coefficient = term.coefficient.times(Constant::free(solution[0].exp().copysign(agreement)));
    for (&column, &change) in columns.iter().zip(&solution[1..]).filter(|(_, change)| change.abs() > 1e-9) {
        let exponent = exponent_of(term, column);
        *exponent = Constant::free(exponent.value + change);
    }
}
