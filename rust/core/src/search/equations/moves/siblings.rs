//! Swapping a function for one that looks like it over the data.

use std::f64::consts::{E, FRAC_2_SQRT_PI};

use super::insertions::{MOST_FOLDS, TOWARDS_POLE};
use super::rewrite::{Position, calls, replaced};
use crate::eval::Evaluator;
use crate::expression::Function::{Abs, Asin, Atan, Cos, Erf, Exp, Group, Hinge, Log, Sin, Sinh, Tanh};
use crate::expression::{Base, Constant, Factor, Sum, Term};
use crate::kernels::{self, dot};
use crate::search::equations::refine::{Candidate, Context};

/// A corner starts rounded over this share of its argument's reach.
const ROUNDED: f64 = 0.3;
/// The closest `erf` and `tanh` differ by about a hundredth of their rise. Telling them apart by three standard
/// errors takes a signal of this many.
const RESOLVES_ERF: f64 = 300.0;

pub fn swaps(context: &Context) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (at, call) in calls(context.parent) {
        for (part, rest) in parts(call) {
            for sibling in siblings(context, &part) {
                let factors: Vec<Factor> = rest.iter().cloned().chain([sibling]).collect();
                found.push(Candidate::new(replaced(context, context.parent, at, &factors)));
            }
        }
    }
    found
}

/// The call itself, and each factor of an exponential of a sum whose fitted exponent hints at another curve.
/// Each comes with what is left of the call.
fn parts(call: &Factor) -> Vec<(Factor, Option<Factor>)> {
    let mut found = vec![(call.clone(), None)];
    if let Base::Call(Exp, Sum { terms }) = &call.base
        && terms.len() > 1
    {
        let exponential = |terms: Vec<Term>| Factor::call(Exp, Sum::new(terms), 1.0);
        for (place, term) in terms.iter().enumerate() {
            if term.factors.iter().any(|factor| factor.exponent.free) {
                let rest = [&terms[..place], &terms[place + 1..]].concat();
                found.push((exponential(vec![term.clone()]), Some(exponential(rest))));
            }
        }
    }
    found
}

/// The parent times `min(a, b)` where it divides by `max(a, b)`, and the reverse. Their product is `a*b`.
pub fn mirrored_hinges(context: &Context) -> Vec<Candidate> {
    let mirror = |(at, factor): (Position, &Factor)| {
        let mut mirrored = Factor::call(Group, factor.argument()?.clone(), -factor.exponent.value);
        let is_hinge = |inner: &Factor| inner.function() == Some(Hinge);
        let term =
            mirrored.argument_mut()?.terms.iter_mut().find(|term| term.factors.iter().any(is_hinge))?;
        let hinged = term.factors.iter_mut().find(|inner| is_hinge(inner))?.argument_mut()?;
        *hinged = hinged.clone().scaled(Constant::fixed(-1.0));
        term.coefficient.value = -term.coefficient.value;
        Some(Candidate::forced(replaced(context, context.parent, at, &[mirrored])))
    };
    let divisors = calls(context.parent).into_iter().filter(|(_, call)| call.exponent.value < 0.0);
    divisors.filter_map(mirror).collect()
}

/// The parent with the corner of `abs(u)` or of a hinge rounded to `sqrt(u² + v²)`, by a constant or a column.
pub fn rounded_corners(context: &Context) -> Vec<Candidate> {
    let table = &context.samples.quick.table;
    let reach = |sum: &Sum| kernels::largest_magnitude(Evaluator::default().evaluate(sum, table));
    let columns = context.active.iter().map(|&column| Factor::column(column, 2.0).into());
    let squares: Vec<Term> = columns.chain([Term::constant(Constant::ONE)]).collect();
    let mut found = Vec::new();
    for (at, call) in calls(context.parent) {
        let Base::Call(function @ (Abs | Hinge), u) = &call.base else { continue };
        for square in &squares {
            let size = (ROUNDED * reach(u)).powi(2) / reach(&square.clone().into());
            let inside =
                [Factor::call(Group, u.clone(), 2.0).into(), square.clone().scaled(Constant::free(size))];
            let mut rounded: Sum = Factor::call(Group, Sum::new(inside), 0.5).into();
            if *function == Hinge {
                rounded = Sum::new([&rounded.terms[..], &u.terms].concat()).scaled(Constant::fixed(0.5));
            }
            let mut changed = context.parent.clone();
            changed.sum_mut(at.sum).terms[at.term].factors[at.slot].base = Base::Call(Group, rounded);
            found.push(Candidate::new(changed));
        }
    }
    found
}

/// The parent with `erf` in the place of a `tanh` or a logistic curve, if the data could tell them apart.
pub fn error_functions(context: &Context) -> Vec<Candidate> {
    let (target, weights) = (&context.samples.all.target, &context.samples.all.root_weights);
    let mean = kernels::total(target, weights, |y, weight| y * weight * weight) / dot(weights, weights);
    let signal = kernels::total(target, weights, |y, weight| ((y - mean) * weight).powi(2)).sqrt();
    let swap = |(at, factor): (Position, _)| {
        let mut changed = context.parent.clone();
        changed.sum_mut(at.sum).terms[at.term].factors[at.slot] = with_erf(factor)?;
        Some(Candidate::forced(changed))
    };
    calls(context.parent).into_iter().filter(|_| signal > RESOLVES_ERF).filter_map(swap).collect()
}

/// The `erf` with the same middle, slope and limits as `tanh(u)`, or as `1/(a + b*exp(u))`.
fn with_erf(factor: &Factor) -> Option<Factor> {
    let erf = |u: Sum, slope: f64| Base::Call(Erf, u.scaled(Constant::free(slope / FRAC_2_SQRT_PI)));
    match (factor.function()?, &factor.argument()?.terms[..]) {
        (Tanh, terms) => Some(Factor { base: erf(Sum::new(terms), 1.0), ..*factor }),
        (Group, [b, a]) if a.is_constant() && factor.exponent.value < 0.0 => {
            let [Factor { base: Base::Call(Exp, u), .. }] = &b.factors[..] else { return None };
            let shift =
                Some((b.coefficient.value / a.coefficient.value).ln()).filter(|shift| shift.is_finite())?;
            let u = Sum::new([&u.terms[..], &[Term::constant(Constant::free(shift))]].concat());
            let rise = Sum::one_plus(Factor { base: erf(u, -0.5), exponent: Constant::ONE });
            Some(Factor::call(Group, rise.scaled(Constant::free(0.5 / a.coefficient.value)), 1.0))
        }
        _ => None,
    }
}

/// Calls that agree with `factor` to first order in its argument, or in the part of it that varies.
fn siblings(context: &Context, factor: &Factor) -> Vec<Factor> {
    let Base::Call(function, u) = &factor.base else { return vec![] };
    let table = &context.samples.quick.table;
    let reach = |sum: &Sum| kernels::largest_magnitude(Evaluator::default().evaluate(sum, table));
    let call = |function, sum: Sum, exponent| Factor { base: Base::Call(function, sum), exponent };
    let plus = |sum: Sum, shift| Sum::new([sum.terms, vec![Term::constant(shift)]].concat());
    let times = |sum: &Sum, by: f64| sum.clone().scaled(Constant::free(by));
    let (free, same, power) = (Constant::free, factor.exponent, factor.exponent.value);
    // A weak bracket trades its scale against its exponent, along a valley too curved for a fit to follow.
    let roots = |v: &Sum| [-1.0, -0.5, 0.5].map(|n| Factor::call(Group, Sum::one_plus(times(v, 1.0 / n)), n));
    match (*function, &u.terms[..]) {
        (Exp, _) => {
            let steep = reach(u).max(TOWARDS_POLE) / TOWARDS_POLE;
            let bracket = |n: f64| call(Group, plus(times(u, n.recip()), free(1.0)), free(n));
            let over = |rate, shift| {
                Factor::call(Group, plus(Factor::call(Exp, times(u, rate), 1.0).into(), shift), -1.0)
            };
            let others =
                [bracket(steep), bracket(-steep), over(-1.0, free(0.5)), over(-2.0, Constant::fixed(-1.0))];
            [&roots(u)[..], &others].concat()
        }
        (Group, [varying @ .., constant]) if constant.is_constant() => {
            let v = times(&Sum::new(varying), constant.coefficient.value.recip());
            let rate = power.clamp(-MOST_FOLDS / reach(&v), MOST_FOLDS / reach(&v));
            let log = call(Log, plus(times(&v, E), free(E)), same);
            [&roots(&times(&v, power))[..], &[Factor::call(Exp, times(&v, rate), 1.0), log]].concat()
        }
        (Log, _) => {
            let root = |p| plus(call(Group, u.clone(), free(p)).into(), free(-1.0));
            vec![call(Group, root(0.25), same), call(Group, root(-0.25), same)]
        }
        (Cos, _) => {
            let square = times(&Factor::call(Group, u.clone(), 2.0).into(), -0.5);
            vec![call(Group, plus(square, free(1.0)), same), call(Cos, plus(u.clone(), free(0.01)), same)]
        }
        (Sin | Tanh | Atan | Sinh | Asin, _) => {
            let odd = [Tanh, Atan, Sinh, Sin, Group].into_iter().filter(|other| other != function);
            let shifted = (*function == Sin).then(|| call(Sin, plus(u.clone(), free(0.01)), same));
            odd.map(|other| call(other, u.clone(), same)).chain(shifted).collect()
        }
        _ => vec![],
    }
}
