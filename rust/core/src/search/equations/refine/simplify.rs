//! The cheapest of an equation's equal forms: what goes inside each bracket, and what is factored out.

use std::f64::consts::FRAC_PI_2;

use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::search::equations::problem::Problem;

const MINUS: Constant = Constant::fixed(-1.0);
/// Nats that a coefficient this near to one is expected to save, once it is rounded.
const HOPED_SAVING: f64 = 4.0;
const NEAR_ONE: f64 = 0.03;

/// An equal equation that costs no more, with one coefficient of each bracket fixed.
pub fn simplify(problem: &Problem, expression: Sum) -> Sum {
    let mut expression = problem.tidy(expression);
    rearrange(problem, &mut expression);
    anchor(&mut expression);
    problem.tidy(expression)
}

/// Fixes one coefficient of each bracket that has none fixed, since a common scale trades with the outside.
pub fn anchor(sum: &mut Sum) {
    for Term { coefficient, factors } in &mut sum.terms {
        for Factor { base, exponent } in factors {
            let Base::Call(function, argument) = base else { continue };
            anchor(argument);
            let is_loose = argument.terms.iter().all(|term| term.coefficient.free);
            let Some(degree) = function.degree().filter(|_| is_loose) else { continue };
            let places = 0..argument.terms.len();
            // A kink's place is its constant, so there the column is the anchor.
            let Some(place) = places.min_by_key(|&place| {
                let term = &argument.terms[place];
                (
                    term.is_constant() && *function != Function::Group,
                    Sum::from(term.clone()).free_count(),
                    term.factors.len(),
                )
            }) else {
                continue;
            };
            let scale = argument.terms[place].coefficient.value.abs();
            argument.terms.iter_mut().for_each(|term| term.coefficient.value /= scale);
            argument.terms[place].coefficient.free = false;
            if degree != 0.0 {
                *coefficient = coefficient.times(Constant::free(scale.powf(exponent.value)));
            }
        }
    }
}

fn rearrange(problem: &Problem, sum: &mut Sum) {
    for term in &mut sum.terms {
        for place in 0..term.factors.len() {
            let Base::Call(function, argument) = &mut term.factors[place].base else { continue };
            let function = *function;
            rearrange(problem, argument);
            match function {
                Function::Group => move_powers(problem, term, place),
                Function::Sin | Function::Cos => reduce_phase(term, place),
                _ => {}
            }
            orient(term, place);
        }
    }
    for _ in 0..sum.terms.len().max(2) {
        let cost = hoped_cost(problem, sum);
        let others = factorings(problem, sum).into_iter().chain(expansions(problem, sum));
        let priced =
            others.map(|other| (hoped_cost(problem, &other), other)).filter(|other| other.0 < cost - 0.01);
        let Some((_, better)) = priced.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        *sum = better;
    }
}

fn hoped_cost(problem: &Problem, sum: &Sum) -> f64 {
    let inner = sum.sums().into_iter().skip(1).flat_map(|inner| &inner.terms);
    let near_one =
        inner.filter(|term| term.coefficient.free && (term.coefficient.value.abs() - 1.0).abs() < NEAR_ONE);
    problem.costs.sum(sum) - HOPED_SAVING * near_one.count() as f64
}

fn power_of(term: &Term, column: usize) -> Constant {
    let factor = term.factors.iter().find(|factor| factor.base == Base::Column(column));
    factor.map_or(Constant::fixed(0.0), |factor| factor.exponent)
}

/// The exponent of `column` in `term`, which takes the column up with a free exponent of zero if need be.
pub fn exponent_of(term: &mut Term, column: usize) -> &mut Constant {
    let place =
        term.factors.iter().position(|factor| factor.base == Base::Column(column)).unwrap_or_else(|| {
            term.factors.push(Factor { base: Base::Column(column), exponent: Constant::free(0.0) });
            term.factors.len() - 1
        });
    &mut term.factors[place].exponent
}

/// Moves a power of each column into or out of the bracket at `place`, where that is cheaper.
fn move_powers(problem: &Problem, term: &mut Term, place: usize) {
    let power = term.factors[place].exponent;
    for column in term.factors[place].argument().map(Sum::columns).unwrap_or_default() {
        let terms = term.factors[place].argument().map_or(&[][..], |argument| &argument.terms);
        let inner: Vec<Constant> = terms.iter().map(|term| power_of(term, column)).collect();
        let outer = power_of(term, column);
        let price = |exponent: Constant| match exponent.value.abs() {
            size if size < 1e-12 => 0.0,
            _ => problem.costs.factor(&Factor { base: Base::Column(column), exponent }),
        };
        let inside = |shift: Constant| inner.iter().map(move |exponent| exponent.plus(shift.times(MINUS)));
        let outside =
            |shift: Constant| if shift.value == 0.0 { outer } else { outer.plus(shift.times(power)) };
        let cost = |shift: Constant| price(outside(shift)) + inside(shift).map(price).sum::<f64>();
        let is_valid = |shift: &Constant| {
            let stays_whole =
                power.is_integer() && shift.is_integer() && inside(*shift).all(|e| e.value >= 0.0);
            problem.is_positive(column) || stays_whole
        };
        let shifts =
            inner.iter().copied().chain([outer.times(power.power(MINUS)).times(MINUS)]).filter(is_valid);
        let unmoved = cost(Constant::fixed(0.0));
        let Some(shift) =
            shifts.filter(|&shift| cost(shift) < unmoved - 0.01).min_by(|a, b| cost(*a).total_cmp(&cost(*b)))
        else {
            continue;
        };
        let clean =
            |exponent: Constant| if exponent.value.abs() < 1e-12 { Constant::fixed(0.0) } else { exponent };
        *exponent_of(term, column) = clean(outside(shift));
        let terms = term.factors[place].argument_mut().into_iter().flat_map(|argument| &mut argument.terms);
        for (inner, exponent) in terms.zip(inside(shift)) {
            *exponent_of(inner, column) = clean(exponent);
        }
    }
}

/// Brings a wave's phase within an eighth of a turn, by trading sine for cosine.
fn reduce_phase(term: &mut Term, place: usize) {
    let Factor { base: Base::Call(function, argument), exponent } = &mut term.factors[place] else { return };
    let Some(phase) = argument.terms.iter_mut().find(|term| term.is_constant() && term.coefficient.free)
    else {
        return;
    };
    let quarters = (phase.coefficient.value / FRAC_PI_2).round();
    let position = (quarters + f64::from(*function == Function::Cos)).rem_euclid(4.0);
    if position >= 2.0 && !exponent.is_integer() {
        return;
    }
    phase.coefficient.value -= quarters * FRAC_PI_2;
    *function = if position % 2.0 == 0.0 { Function::Sin } else { Function::Cos };
    if position >= 2.0 {
        term.coefficient.value *= (-1f64).powf(exponent.value);
    }
}

/// Gives the argument of an odd or even function a positive first term.
fn orient(term: &mut Term, place: usize) {
    let Factor { base: Base::Call(function, argument), exponent } = &mut term.factors[place] else { return };
    let Some(parity) = function.parity().filter(|&parity| parity > 0.0 || exponent.is_integer()) else {
        return;
    };
    if argument.terms.first().is_some_and(|first| first.coefficient.value < 0.0) {
        *argument = std::mem::take(argument).scaled(MINUS);
        term.coefficient.value *= parity.powf(exponent.value);
    }
}

/// The sum with the terms that share a factor gathered in a bracket, for each set of such terms.
fn factorings(problem: &Problem, sum: &Sum) -> Vec<Sum> {
    let mut sets: Vec<Vec<bool>> = Vec::new();
    for factor in sum.terms.iter().flat_map(|term| &term.factors).filter(|factor| !factor.exponent.free) {
        let has = |term: &Term| {
            let is_alike =
                |other: &Factor| other.exponent.value * factor.exponent.value > 0.0 && !other.exponent.free;
            term.factors.iter().any(|other| other.base == factor.base && is_alike(other))
        };
        let set: Vec<bool> = sum.terms.iter().map(has).collect();
        if set.iter().filter(|&&member| member).count() > 1 && !sets.contains(&set) {
            sets.push(set);
        }
    }
    let gather = |set: Vec<bool>| {
        let (mut members, mut others) = (Sum::default(), Sum::default());
        for (term, member) in sum.terms.iter().zip(set) {
            if member { &mut members } else { &mut others }.terms.push(term.clone());
        }
        if is_plain_polynomial(&members) {
            return None;
        }
        let mut common = members.terms[0].factors.clone();
        common.retain(|factor| {
            factor.argument().is_some() && members.terms.iter().all(|t| t.factors.contains(factor))
        });
        members.terms.iter_mut().for_each(|term| term.factors.retain(|factor| !common.contains(factor)));
        let mut gathered =
            Term::product([&[Factor::call(Function::Group, members, 1.0)], &common[..]].concat());
        move_powers(problem, &mut gathered, 0);
        let mut gathered = Sum::from(gathered);
        anchor(&mut gathered);
        others.terms.extend(gathered.terms);
        Some(problem.tidy(others))
    };
    sets.into_iter().filter_map(gather).collect()
}

/// Whether the terms are whole powers of one column, which read best side by side.
pub fn is_plain_polynomial(sum: &Sum) -> bool {
    let is_whole = |factor: &Factor| {
        factor.argument().is_none() && factor.exponent.is_integer() && factor.exponent.value > 0.0
    };
    sum.columns().len() == 1 && sum.terms.iter().flat_map(|term| &term.factors).all(is_whole)
}

/// The sum with one bracket multiplied out, for each bracket that has no exponent.
fn expansions(problem: &Problem, sum: &Sum) -> Vec<Sum> {
    let mut expansions = Vec::new();
    for (index, term) in sum.terms.iter().enumerate() {
        for opened in (0..term.factors.len()).filter_map(|place| multiplied_out(term, place)) {
            let mut expanded = sum.clone();
            expanded.terms.splice(index..=index, opened.terms);
            expansions.push(problem.tidy(expanded));
        }
    }
    expansions
}

/// The term as a sum, if its factor at `place` is a bracket without an exponent.
pub fn multiplied_out(term: &Term, place: usize) -> Option<Sum> {
    let factor = &term.factors[place];
    let inner = factor
        .argument()
        .filter(|_| factor.function() == Some(Function::Group) && factor.exponent.is(1.0))?;
    let mut outer = term.clone();
    outer.factors.remove(place);
    Some(Sum::new(inner.terms.iter().map(|inner| inner.times(&outer)).collect::<Vec<_>>()))
}
