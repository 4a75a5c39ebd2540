//! Taking a part out of an equation, so that the scans can look for a better one in its place.

use std::cmp::Reverse;

use super::rewrite::{Spot, calls, replaced};
use super::survey::{Place, Survey};
use crate::eval::Evaluator;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::Fitter;
use crate::kernels;
use crate::search::equations::refine::Bench;

/// Calls that one expansion tries to replace.
const MOST_CALLS: usize = 3;

/// An equation without one part, the site that this leaves open, and what the part was a function of.
pub struct Gap {
    pub survey: Survey,
    pub sum: usize,
    pub place: Place,
    pub indexes: Vec<Term>,
}

/// The gaps left by the calls with the most fitted constants, and by the dearest separable summand.
pub fn gaps(bench: &Bench, expression: &Sum) -> Vec<Gap> {
    let sums = expression.sums();
    let mut spots = calls(expression);
    spots.sort_by_key(|spot| {
        Reverse(Sum::from(sums[spot.sum].terms[spot.term].factors[spot.slot].clone()).free_count())
    });
    let of_calls =
        spots.into_iter().take(MOST_CALLS).filter_map(|spot| without_call(bench, expression, spot));
    of_calls.chain(without_summand(bench, expression)).collect()
}

impl Gap {
    fn new(bench: &Bench, mut reduced: Sum, sum: usize, place: Place, indexes: Vec<Term>) -> Option<Self> {
        let quick = &bench.samples.quick;
        let loss = Fitter::default().fit(&mut reduced, quick, quick.convergence(2));
        loss.is_finite().then(|| Self { survey: Survey::new(bench, reduced, quick), sum, place, indexes })
    }
}

/// The terms, inner ones too, that multiply columns.
fn products_in(expression: &Sum) -> Vec<Term> {
    let terms = expression.sums().into_iter().flat_map(|sum| &sum.terms);
    terms
        .filter(|term| term.factors.len() > 1 || term.factors.iter().any(|f| f.argument().is_none()))
        .cloned()
        .collect()
}

fn mean(bench: &Bench, expression: &Sum) -> Term {
    let table = &bench.samples.quick.table;
    Term::constant(Constant::free(
        kernels::sum(Evaluator::default().evaluate(expression, table)) / table.rows() as f64,
    ))
}

fn without_call(bench: &Bench, expression: &Sum, spot: Spot) -> Option<Gap> {
    let holder = expression.sums()[spot.sum];
    let argument = holder.terms[spot.term].factors[spot.slot].argument()?;
    let mut indexes = products_in(argument);
    if let [first, second] = &argument.terms[..]
        && !first.is_constant()
        && !second.is_constant()
    {
        let inverse = Factor::call(Function::Group, Term::product(second.factors.clone()), -1.0);
        indexes.insert(0, bench.problem.tidy(first.times(&inverse.into()).into()).into_term());
    }
    if holder.terms[spot.term].factors.len() > 1 || holder.terms.len() == 1 {
        return Gap::new(
            bench,
            replaced(bench, expression, spot, &[]),
            spot.sum,
            Place::Term(spot.term),
            indexes,
        );
    }
    let mut reduced = expression.clone();
    let term = &mut reduced.sum_mut(spot.sum).terms[spot.term];
    *term = mean(bench, &term.clone().into());
    Gap::new(bench, reduced, spot.sum, Place::Sum, indexes)
}

/// Takes out all terms of one set of columns, which together may imitate a single curve.
fn without_summand(bench: &Bench, expression: &Sum) -> Option<Gap> {
    let split = |columns: &[usize]| {
        let (taken, kept): (Vec<Term>, Vec<Term>) =
            expression.terms.iter().cloned().partition(|term| term.columns() == columns);
        (Sum::new(taken), Sum::new(kept))
    };
    let splits = expression.terms.iter().map(|term| split(&term.columns()));
    let splits = splits.filter(|(taken, kept)| taken.free_count() > 1 && !kept.columns().is_empty());
    let (taken, mut kept) = splits.max_by_key(|(taken, _)| taken.free_count())?;
    kept.terms.push(mean(bench, &taken));
    Gap::new(bench, kept, 0, Place::Sum, products_in(&taken))
}
