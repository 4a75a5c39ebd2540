//! A formula rewritten so that the parameters which enter it linearly are coefficients of its outermost sum.

use crate::expression::{Constant, Factor, Function, Sum, Term};

/// Opening brackets repeats what multiplies them, which past this many terms costs more than it saves.
const MOST_TERMS: usize = 24;

/// The same function of the same named parameters: `(a + b*x)/(1 + c*x)` becomes `a/(1 + c*x) + b*x/(1 + c*x)`.
pub fn with_linear_outside(formula: &Sum) -> Sum {
    let mut names = Vec::new();
    formula.clone().each_constant_mut(&mut |one| names.push(one.parameter.filter(|_| one.free)));
    let is_single = |one: Constant| {
        one.free
            && one.parameter.is_some()
            && names.iter().filter(|&&name| name == one.parameter).count() == 1
    };
    let mut terms = formula.terms.clone();
    while let Some((place, opened)) =
        terms.iter().enumerate().find_map(|(place, term)| Some((place, opened(term, &is_single)?)))
    {
        if terms.len() + opened.len() > MOST_TERMS {
            break;
        }
        terms.splice(place..=place, opened);
    }
    // Opening a second pair of brackets may have repeated a parameter, which is then fitted like any other.
    Sum::new(terms)
}

/// The term with a pair of brackets opened, if that brings out a parameter and its coefficient is none already.
fn opened(term: &Term, is_single: &impl Fn(Constant) -> bool) -> Option<Vec<Term>> {
    if is_single(term.coefficient) {
        return None;
    }
    let holds_one = |factor: &Factor| {
        let is_plain = factor.function() == Some(Function::Group) && factor.exponent.is(1.0);
        let leads = |inner: &Term| is_single(inner.coefficient) || opened(inner, is_single).is_some();
        is_plain && factor.argument().is_some_and(|argument| argument.terms.iter().any(leads))
    };
    let mut rest = term.factors.clone();
    let brackets = rest.remove(term.factors.iter().position(holds_one)?);
    if !term.coefficient.is(1.0) {
        rest.push(Factor::call(Function::Group, Term::constant(term.coefficient), 1.0));
    }
    let with_rest = |inner: &Term| Term::new(inner.coefficient, [&inner.factors[..], &rest[..]].concat());
    Some(brackets.argument()?.terms.iter().map(with_rest).collect())
}
