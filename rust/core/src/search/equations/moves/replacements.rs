//! Taking a call out of an equation, and scanning for a better one in its place.

use std::cmp::Reverse;

use super::insertions::Insertions;
use super::rewrite::{Position, calls, replaced};
use super::sites::{Edit, Linearisation, Site};
use crate::expression::{Constant, Factor, Sum, Term};
use crate::fit::Fitter;
use crate::search::equations::library::curves_of;
use crate::search::equations::refine::{Candidate, Context};

/// One expansion takes out the calls with the most fitted constants, and tries the best candidates.
const MOST_CALLS: usize = 2;
const CANDIDATES: usize = 18;

pub fn replacements(context: &Context) -> Vec<Candidate> {
    let (Some(large), quick) = (&context.library.large, &context.samples.quick) else { return vec![] };
    let mut calls = calls(context.parent);
    calls.sort_by_key(|&(_, call)| Reverse(Sum::from(call.clone()).free_count()));
    let without = |(at, call): (Position, &Factor)| {
        let mut reduced = replaced(context, context.parent, at, &[]);
        let loss = Fitter::default().fit(&mut reduced, quick, quick.convergence(2));
        loss.is_finite().then(|| (at, indexes(call), Linearisation::new(context, reduced, quick)))
    };
    let removals: Vec<_> = calls.into_iter().take(MOST_CALLS).filter_map(without).collect();
    let mut insertions = Insertions::default();
    for (at, indexes, linearised) in &removals {
        let is_vacant = |site: &Site| site.sum == at.sum && site.edit == Edit::Term(at.term);
        insertions.scan_both(linearised, &large.pieces, is_vacant);
        insertions.scan_both(linearised, &curves_of(context.problem, indexes, vec![]), is_vacant);
    }
    insertions.best(context, CANDIDATES, 0)
}

/// The first product inside `call`, with its exponents scaled and rounded to be small and whole, and its inverse.
fn indexes(call: &Factor) -> Vec<Term> {
    let mut terms = call.argument().into_iter().flat_map(Sum::sums).flat_map(|sum| &sum.terms);
    let Some(term) = terms.find(|term| term.factors.iter().any(|one| one.argument().is_none())) else {
        return vec![];
    };
    let largest = term.factors.iter().map(|factor| factor.exponent.value.abs()).fold(0.0, f64::max);
    let halves = |factor: &Factor| (2.0 * factor.exponent.value / largest).round();
    let unit = if term.factors.iter().any(|factor| halves(factor).abs() == 1.0) { 1.0 } else { 0.5 };
    let raised = |power: f64| {
        let raise = |one: &Factor| Factor { exponent: Constant::fixed(halves(one) * power), ..one.clone() };
        Term::product(term.factors.iter().filter(|one| halves(one) != 0.0).map(raise).collect::<Vec<_>>())
    };
    vec![raised(unit), raised(-unit)]
}
