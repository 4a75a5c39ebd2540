//! Moves that need no score: dropping a part, swapping a function for a sibling, wrapping the whole.

use crate::eval::{Evaluator, Program};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::Fitter;
use crate::kernels;
use crate::search::equations::refine::{Bench, Candidate, rebalance, relax};

/// Exponents that one expansion tries to make plain.
const MOST_HOPS: usize = 8;
/// Terms are bent in an equation of at most this many.
const MOST_BENT: usize = 3;

/// The position of a call: its sum, its term there, and its place in that term.
#[derive(Debug, Clone, Copy)]
pub struct Spot {
    pub sum: usize,
    pub term: usize,
    pub slot: usize,
}

pub fn calls(expression: &Sum) -> Vec<Spot> {
    let mut spots = Vec::new();
    for (sum, inner) in expression.sums().into_iter().enumerate() {
        for (term, factors) in inner.terms.iter().map(|term| &term.factors).enumerate() {
            let slots = (0..factors.len()).filter(|&slot| factors[slot].argument().is_some());
            spots.extend(slots.map(|slot| Spot { sum, term, slot }));
        }
    }
    spots
}

/// The equation with the call at `spot` replaced by `factors`, and its term's exponents made up for that.
pub fn replaced(bench: &Bench, expression: &Sum, spot: Spot, factors: &[Factor]) -> Sum {
    rescaled(bench, expression, spot, factors, bench.active)
}

/// Like [`replaced`], where only the exponents of `columns` may move.
fn rescaled(bench: &Bench, expression: &Sum, spot: Spot, factors: &[Factor], columns: &[usize]) -> Sum {
    let (program, quick) = (Program::new(expression), &bench.samples.quick);
    let mut fitter = Fitter::default();
    fitter.linearise(&program, quick);
    let flat = program.sums[spot.sum].terms.start + spot.term;
    let mut weights = vec![0.0; quick.rows()];
    fitter.evaluator.response(&program, flat, program.coefficient(flat), &mut weights);
    let wanted: Vec<f64> =
        fitter.evaluator.product(flat).iter().map(|value| value * program.coefficient(flat)).collect();
    let mut changed = expression.clone();
    let term = &mut changed.sum_mut(spot.sum).terms[spot.term];
    term.factors.splice(spot.slot..=spot.slot, factors.iter().cloned());
    rebalance(bench.problem, term, &wanted, &weights, columns);
    changed
}

/// The parent with a term of one column bent another way. A weak term's fitted exponent cannot tell how.
pub fn bends(bench: &Bench, parent: &Sum) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (position, term) in parent.terms.iter().enumerate() {
        let &[column] = &term.columns()[..] else { continue };
        if term.factors.len() > 1 || !bench.problem.takes_powers(column) || parent.terms.len() > MOST_BENT {
            continue;
        }
        let powers = [1.0, 0.5, -1.0].map(|power| Factor::column(column, power));
        for factor in powers.into_iter().chain([Factor::call(Function::Log, Sum::column(column), 1.0)]) {
            let mut expression = parent.clone();
            expression.terms[position] = Term::new(Constant::free(1.0), [factor]);
            expression.terms.push(Term::constant(Constant::free(1.0)));
            found.push(Candidate { expression, literal: true });
        }
    }
    found
}

pub fn rewrites(bench: &Bench, parent: &Sum) -> Vec<Candidate> {
    let sums = parent.sums();
    let mut found: Vec<Candidate> = Vec::new();
    let mut offer = |expression, literal| found.push(Candidate { expression, literal });
    for (index, sum) in sums.iter().enumerate().filter(|(_, sum)| sum.terms.len() > 1) {
        for position in 0..sum.terms.len() {
            let mut dropped = parent.clone();
            dropped.sum_mut(index).terms.remove(position);
            offer(dropped, false);
        }
    }
    for spot in calls(parent) {
        let term = &sums[spot.sum].terms[spot.term];
        offer(replaced(bench, parent, spot, &[]), false);
        for sibling in siblings(bench, &term.factors[spot.slot]) {
            offer(replaced(bench, parent, spot, &[sibling]), false);
        }
        if let Some(tied) = tied(term, spot.slot) {
            let mut changed = parent.clone();
            changed.sum_mut(spot.sum).terms[spot.term] = tied;
            offer(changed, true);
        }
    }
    for expression in hops(bench, parent) {
        offer(expression, false);
    }
    if parent.terms.len() > 1 {
        // Loosening frees the bracket's exponent, if the whole keeps one sign.
        let whole =
            Factor { base: Base::Call(Function::Group, parent.clone()), exponent: Constant::free(1.0) };
        offer(relax(bench.problem, whole.into(), &[], &mut Evaluator::default()), false);
    }
    found
}

/// The parent with one unusual exponent made plain. Rounding cannot see that far along a curved valley.
fn hops(bench: &Bench, parent: &Sum) -> Vec<Sum> {
    let mut found = Vec::new();
    for (sum, inner) in parent.sums().into_iter().enumerate() {
        for (term, factors) in inner.terms.iter().map(|term| &term.factors).enumerate() {
            for (slot, factor) in
                factors.iter().enumerate().filter(|(_, factor)| factor.exponent.value.abs() != 1.0)
            {
                let plain = Factor {
                    base: factor.base.clone(),
                    exponent: Constant::fixed(factor.exponent.value.signum()),
                };
                let (spot, is_call) = (Spot { sum, term, slot }, factor.argument().is_some());
                if is_call || sum > 0 || factor.exponent.free {
                    let mut changed =
                        rescaled(bench, parent, spot, &[plain], if is_call { bench.active } else { &[] });
                    // The outer exponents may have made up for the inner one.
                    for outer in
                        changed.terms.iter_mut().flat_map(|term| &mut term.factors).filter(|_| sum > 0)
                    {
                        outer.exponent.free |= matches!(outer.base, Base::Column(c) if factor.base == outer.base && bench.problem.takes_powers(c));
                    }
                    found.push(changed);
                }
            }
        }
    }
    found.truncate(MOST_HOPS);
    found
}

/// Calls that agree with `factor` to first order in its argument, or in the part of it that varies.
fn siblings(bench: &Bench, factor: &Factor) -> Vec<Factor> {
    let Base::Call(function, argument) = &factor.base else { return vec![] };
    let call = |function, argument: Sum, exponent| Factor { base: Base::Call(function, argument), exponent };
    let reach = |sum: &Sum| {
        kernels::largest_magnitude(Evaluator::default().evaluate(sum, &bench.samples.quick.table))
    };
    let plus = |mut sum: Sum, constant: f64| {
        sum.terms.push(Term::constant(Constant::free(constant)));
        sum
    };
    let times = |sum: &Sum, by: f64| sum.clone().scaled(Constant::free(by));
    let (same, power) = (factor.exponent, factor.exponent.value);
    match function {
        Function::Exp => {
            let steep = reach(argument).max(0.7) / 0.7;
            let bracket = |sign: f64| {
                call(Function::Group, plus(times(argument, sign / steep), 1.0), Constant::free(sign * steep))
            };
            let planck = call(Function::Exp, times(argument, -1.0), Constant::ONE);
            vec![
                bracket(1.0),
                bracket(-1.0),
                call(Function::Group, plus(planck.into(), 0.5), Constant::fixed(-1.0)),
            ]
        }
        Function::Group => {
            let Some(constant) = argument.terms.last().filter(|term| term.is_constant()) else {
                return vec![];
            };
            let varying = Sum::new(&argument.terms[..argument.terms.len() - 1])
                .scaled(Constant::free(constant.coefficient.value.recip()));
            let rate = power.clamp(-5.0 / reach(&varying), 5.0 / reach(&varying));
            vec![
                call(Function::Exp, times(&varying, rate), Constant::ONE),
                call(Function::Log, plus(times(&varying, std::f64::consts::E), std::f64::consts::E), same),
            ]
        }
        Function::Log => [0.25, -0.25]
            .map(|p| {
                call(
                    Function::Group,
                    plus(call(Function::Group, argument.clone(), Constant::free(p)).into(), -1.0),
                    same,
                )
            })
            .to_vec(),
        Function::Sin | Function::Cos if argument.terms.iter().all(|term| !term.is_constant()) => {
            let mut siblings = vec![call(*function, plus(argument.clone(), 0.01), same)];
            siblings.push(call(Function::Tanh, argument.clone(), same));
            siblings
        }
        Function::Tanh | Function::Atan | Function::Sinh | Function::Asin => {
            let others = [Function::Tanh, Function::Atan, Function::Sinh, Function::Sin]
                .into_iter()
                .filter(|other| other != function);
            others
                .map(|other| call(other, argument.clone(), same))
                .chain([call(Function::Group, argument.clone(), same)])
                .collect()
        }
        _ => vec![],
    }
}

/// The term with each outer column moved into the bracket at `slot`, if its free exponent is nearly a
/// whole multiple of the bracket's: `x^p * (1 + y/x)^p` is `(x + y)^p`, with one constant fewer.
fn tied(term: &Term, slot: usize) -> Option<Term> {
    let bracket = &term.factors[slot];
    let multiple = |factor: &Factor| factor.exponent.value / bracket.exponent.value;
    let is_tied = |factor: &&Factor| {
        let is_near =
            (multiple(factor) - multiple(factor).round()).abs() < 0.1 && multiple(factor).abs() > 0.5;
        factor.argument().is_none() && factor.exponent.free && is_near
    };
    let (inward, kept): (Vec<&Factor>, Vec<&Factor>) = term.factors.iter().partition(is_tied);
    if inward.is_empty() || bracket.function() != Some(Function::Group) || !bracket.exponent.free {
        return None;
    }
    let raise = |factor: &&Factor| Factor {
        base: factor.base.clone(),
        exponent: Constant::fixed(multiple(factor).round()),
    };
    let multiplier = Term::product(inward.iter().map(raise).collect::<Vec<_>>());
    let inner =
        Sum::new(bracket.argument()?.terms.iter().map(|inner| inner.times(&multiplier)).collect::<Vec<_>>());
    let widened = Factor { base: Base::Call(Function::Group, inner), exponent: bracket.exponent };
    let factors = kept
        .into_iter()
        .map(|factor| if std::ptr::eq(factor, bracket) { widened.clone() } else { factor.clone() });
    Some(Term::new(term.coefficient, factors.collect::<Vec<_>>()))
}
