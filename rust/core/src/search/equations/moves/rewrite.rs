//! Moves that need no score: dropping a part, bending a term, wrapping the whole.

use crate::eval::{Evaluator, Program};
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::Fitter;
use crate::kernels;
use crate::search::equations::refine::{Candidate, Context, rebalance};

/// Terms are bent in an equation of at most this many.
const MOST_BENT: usize = 3;

/// Below this exponent, a power of a column that spans a decade is within 0.1% of its first-order form.
const TINY: f64 = 0.02;
/// The largest argument of a function of the whole: far into its bend, and within the domain of `asin`.
const BENT: f64 = 0.9;

/// The position of a call: its sum, its term there, and its place in that term.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub sum: usize,
    pub term: usize,
    pub slot: usize,
}

pub fn calls(expression: &Sum) -> Vec<(Position, &Factor)> {
    let mut found = Vec::new();
    for (sum, inner) in expression.sums().into_iter().enumerate() {
        for (term, Term { factors, .. }) in inner.terms.iter().enumerate() {
            let calls = factors.iter().enumerate().filter(|(_, factor)| factor.argument().is_some());
            found.extend(calls.map(|(slot, call)| (Position { sum, term, slot }, call)));
        }
    }
    found
}

/// The equation with the call `at` a position replaced by `factors`, and its term's exponents made up for that.
pub fn replaced(context: &Context, expression: &Sum, at: Position, factors: &[Factor]) -> Sum {
    let (program, quick) = (Program::new(expression), &context.samples.quick);
    let mut fitter = Fitter::default();
    fitter.linearise(&program, quick);
    let flat = program.sums[at.sum].terms.start + at.term;
    let mut weights = vec![0.0; quick.rows()];
    fitter.evaluator.response(&program, flat, program.coefficient(flat), &mut weights);
    let wanted: Vec<f64> =
        fitter.evaluator.product(flat).iter().map(|value| value * program.coefficient(flat)).collect();
    let mut changed = expression.clone();
    let term = &mut changed.sum_mut(at.sum).terms[at.term];
    term.factors.splice(at.slot..=at.slot, factors.iter().cloned());
    rebalance(context.problem, term, &wanted, &weights, context.active);
    changed
}

/// The parent with a term of one column bent another way. A weak term's fitted exponent cannot tell how.
pub fn bends(context: &Context) -> Vec<Candidate> {
    let (parent, mut found) = (context.parent, Vec::new());
    for (position, term) in parent.terms.iter().enumerate() {
        let &[column] = &term.columns()[..] else { continue };
        if term.factors.len() > 1 || !context.problem.takes_powers(column) || parent.terms.len() > MOST_BENT {
            continue;
        }
        let powers = [1.0, 0.5, -1.0].map(|power| Factor::column(column, power));
        for factor in powers.into_iter().chain([Factor::call(Function::Log, Sum::column(column), 1.0)]) {
            let mut expression = parent.clone();
            expression.terms[position] = Term::new(Constant::free(1.0), [factor]);
            expression.terms.push(Term::constant(Constant::free(1.0)));
            found.push(Candidate::forced(expression));
        }
    }
    found
}

/// The parent without each of its terms, and without each of its calls.
pub fn drops(context: &Context) -> Vec<Candidate> {
    let (parent, mut found) = (context.parent, Vec::new());
    for (index, sum) in parent.sums().into_iter().enumerate().filter(|(_, sum)| sum.terms.len() > 1) {
        for position in 0..sum.terms.len() {
            let mut dropped = parent.clone();
            dropped.sum_mut(index).terms.remove(position);
            found.push(dropped);
        }
    }
    found.extend(calls(parent).into_iter().map(|(at, _)| replaced(context, parent, at, &[])));
    found.into_iter().map(Candidate::new).collect()
}

/// The parent with `1 + p*log(u)` for the powers `u^p` of a term that are nearly one. A fit only creeps there.
pub fn logarithms(context: &Context) -> Vec<Candidate> {
    let mut changed = context.parent.clone();
    for sum in (0..changed.sums().len()).rev() {
        for term in &mut changed.sum_mut(sum).terms {
            let mut tiny: Vec<_> = term.factors.extract_if(.., |f| f.exponent.value.abs() < TINY).collect();
            let Some(power) = tiny.first().map(|first| first.exponent.value) else { continue };
            for factor in &mut tiny {
                factor.exponent = Constant::free(factor.exponent.value / power);
            }
            let log = Term::call(Function::Log, Term::product(tiny), 1.0).scaled(Constant::free(power));
            term.factors.push(Factor::call(Function::Group, Sum::one_plus(log), 1.0));
        }
    }
    vec![Candidate::new(changed)]
}

/// The parent inside each function that is the identity near zero, scaled so that it bends over the data.
pub fn functions_of_whole(context: &Context) -> Vec<Candidate> {
    let reach =
        kernels::largest_magnitude(Evaluator::default().evaluate(context.parent, &context.problem.all.table));
    let inner = context.parent.clone().scaled(Constant::free(BENT / reach));
    let wrapped = |function| Term::call(function, inner.clone(), 1.0).scaled(Constant::free(reach / BENT));
    [Function::Asin, Function::Tanh, Function::Atan, Function::Sinh].map(wrapped).map(Candidate::new).to_vec()
}
