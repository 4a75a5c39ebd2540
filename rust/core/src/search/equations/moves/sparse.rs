//! Starts by sparse regression: many laws are a short sum or product once the target is transformed.

use super::pursuit::{Member, Pursuit};
use super::starts::log_weights;
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::{Fitter, quantile};
use crate::kernels::{self, finite_or_zero};
use crate::linalg::least_squares;
use crate::search::equations::library::{Deep, Dictionary, Library};
use crate::search::equations::refine::{Bench, Candidate, rebalance};
use crate::work;

const NEAR_WHOLE: f64 = 0.07;

/// A function `outer` for which `y = prefactor * outer(inner)` may hold, and its inverse.
#[derive(Clone, Copy)]
struct Link {
    inverse: fn(f64) -> f64,
    outer: fn(Sum) -> Term,
}

/// `value` where the inverse is defined, and NaN elsewhere.
fn only(is_defined: bool, value: f64) -> f64 {
    if is_defined { value } else { f64::NAN }
}

const PLAIN: Link = Link { inverse: |z| z, outer: |s| Term::call(Function::Group, s, 1.0) };
const ROOT: Link = Link { inverse: |z| only(z > 0.0, z * z), outer: |s| Term::call(Function::Group, s, 0.5) };
const RECIPROCAL: Link = Link { inverse: f64::recip, outer: |s| Term::call(Function::Group, s, -1.0) };
const INVERSE_ROOT: Link =
    Link { inverse: |z| only(z > 0.0, z.powi(-2)), outer: |s| Term::call(Function::Group, s, -0.5) };
const SQUARE: Link = Link { inverse: f64::sqrt, outer: |s| Term::call(Function::Group, s, 2.0) };
const LOG: Link =
    Link { inverse: |z| only(z.abs() < 20.0, z.exp()), outer: |s| Term::call(Function::Log, s, 1.0) };
const ASIN: Link =
    Link { inverse: |z| only(z.abs() < 1.6, z.sin()), outer: |s| Term::call(Function::Asin, s, 1.0) };
const ACOS: Link =
    Link { inverse: |z| only(z > 0.0 && z < 3.2, z.cos()), outer: |s| Term::call(Function::Acos, s, 1.0) };
const ATAN: Link =
    Link { inverse: |z| only(z.abs() < 1.57, z.tan()), outer: |s| Term::call(Function::Atan, s, 1.0) };
const TANH: Link = Link { inverse: f64::atanh, outer: |s| Term::call(Function::Tanh, s, 1.0) };
const FRACTION: Link = Link {
    inverse: |z| only(z > 0.0 && z < 1.0, 1.0 / z - 1.0),
    outer: |s| Term::call(Function::Group, Sum::one_plus(s), -1.0),
};
const APPROACH: Link = Link {
    inverse: |z| only(z > 0.0, (-z).ln_1p()),
    outer: |s| {
        Term::call(
            Function::Group,
            Sum::one_plus(Term::call(Function::Exp, s, 1.0).scaled(Constant::fixed(-1.0))),
            1.0,
        )
    },
};

/// How the pieces make up the inner expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    Sum,
    /// One sum over another, found from `t = a + b*p - c*q*t`, which is linear.
    Ratio,
    /// A power law times powers of pieces.
    Product,
    /// A power law times the exponential of a sum.
    Exponential,
}

/// One greedy regression.
struct Track<'a> {
    link: Link,
    shape: Shape,
    dictionary: &'a Dictionary,
    steps: usize,
    /// The best pair among this many of the cheapest pieces is a second beginning.
    paired: usize,
}

/// The part of an equation that is a plain round power of columns, and may multiply all the rest.
pub fn prefactor(expression: &Sum) -> Term {
    let [term] = &expression.terms[..] else { return Term::constant(Constant::ONE) };
    let inner: Vec<usize> = term.factors.iter().filter_map(Factor::argument).flat_map(Sum::columns).collect();
    let is_apart = |factor: &&Factor| {
        !factor.exponent.free && matches!(factor.base, Base::Column(c) if !inner.contains(&c))
    };
    Term::product(term.factors.iter().filter(is_apart).cloned().collect::<Vec<_>>())
}

/// The columns whose exponents in the best power law are nearly whole, though it lacks all else.
pub fn whole_powers(bench: &Bench) -> Term {
    let (quick, broad) = (&bench.samples.quick, &bench.samples.broad);
    let mut law = Term::constant(Constant::free(1.0));
    let weights = log_weights(quick, 0.5);
    rebalance(bench.problem, &mut law, &quick.target, &weights, bench.active);
    let mut law = Sum::from(law);
    Fitter::default().fit(&mut law, broad, broad.convergence(4));
    let whole = law.into_term().factors.into_iter().filter_map(|Factor { base, exponent }| {
        let whole = exponent.value.round();
        ((exponent.value - whole).abs() < NEAR_WHOLE && whole != 0.0)
            .then_some(Factor { base, exponent: Constant::fixed(whole) })
    });
    Term::product(whole.collect::<Vec<_>>())
}

/// A power law times a few of the simplest factors. Unlike a fit, its logarithm is not put off by their signs.
pub fn product_starts(bench: &Bench, library: &Library) -> Vec<Candidate> {
    let active: Vec<usize> = (0..bench.problem.width()).collect();
    let track =
        Track { link: PLAIN, shape: Shape::Product, dictionary: &library.first_factors, steps: 3, paired: 0 };
    let starts = track.run(&Bench { active: &active, ..*bench }, &Term::constant(Constant::ONE));
    starts.into_iter().flatten().map(|expression| Candidate { expression, literal: false }).collect()
}

pub fn sparse_starts(bench: &Bench, deep: &Deep, prefactor: &Term) -> Vec<Candidate> {
    let (addends, factors, polynomials) = (&deep.shelf.addends, &deep.shelf.factors, &deep.polynomials);
    let mut tracks = Vec::new();
    let mut add = |links: &[Link], shape, dictionary, steps, paired| {
        tracks.extend(links.iter().map(|&link| Track { link, shape, dictionary, steps, paired }));
    };
    add(&[PLAIN], Shape::Sum, addends, 8, 384);
    add(&[ROOT, RECIPROCAL, INVERSE_ROOT], Shape::Sum, addends, 7, 64);
    add(&[SQUARE, LOG, ASIN, ACOS, ATAN, TANH], Shape::Sum, addends, 3, 0);
    add(&[PLAIN, ROOT, RECIPROCAL], Shape::Sum, polynomials, 16, 0);
    add(&[PLAIN], Shape::Ratio, polynomials, 12, 0);
    add(&[PLAIN, ROOT, ACOS], Shape::Ratio, addends, 6, 0);
    add(&[FRACTION, APPROACH], Shape::Exponential, addends, 3, 0);
    add(&[PLAIN], Shape::Sum, &deep.curves.addends, 3, 320);
    if prefactor.is_constant() {
        add(&[PLAIN], Shape::Exponential, &deep.curves.addends, 2, 0);
        add(&[PLAIN], Shape::Product, &deep.curves.factors, 3, 320);
        add(&[PLAIN], Shape::Product, factors, 4, 384);
        add(&[PLAIN], Shape::Exponential, addends, 4, 128);
    }
    let starts = work::map(tracks, |track| track.run(bench, prefactor).unwrap_or_default());
    starts.into_iter().flatten().map(|expression| Candidate { expression, literal: false }).collect()
}

/// The transformed target, with weights that make its errors those of the target to first order.
struct Transformed {
    values: Vec<f64>,
    weights: Vec<f64>,
    /// Of the target over the prefactor, and of the inner expression when only its logarithm is fitted.
    outer_sign: f64,
    inner_sign: f64,
}

impl Track<'_> {
    fn is_logarithmic(&self) -> bool {
        matches!(self.shape, Shape::Product | Shape::Exponential)
    }

    fn transform(&self, bench: &Bench, prefactor: &Term) -> Option<Transformed> {
        let quick = &bench.samples.quick;
        let scale = Evaluator::default().evaluate(&prefactor.clone().into(), &quick.table).to_vec();
        let ratios: Vec<f64> = quick.target.iter().zip(&scale).map(|(y, scale)| y / scale).collect();
        let majority = |values: &mut dyn Iterator<Item = f64>| {
            values.map(|v| finite_or_zero(v.signum())).sum::<f64>() / ratios.len() as f64
        };
        let outer_sign = if majority(&mut ratios.iter().copied()) < -0.8 { -1.0 } else { 1.0 };
        let inner_sign = majority(&mut ratios.iter().map(|z| (self.link.inverse)(outer_sign * z))).signum();
        let inverse = |z: f64| match (self.link.inverse)(outer_sign * z) {
            inner if self.is_logarithmic() => inner.abs().ln(),
            inner => inner,
        };
        let (mut values, mut weights) = (Vec::new(), Vec::new());
        for ((&z, scale), root_weight) in ratios.iter().zip(&scale).zip(&quick.root_weights) {
            let slope = (inverse(z * (1.0 + 1e-6)) - inverse(z)) / (1e-6 * z);
            let weight = if z == 0.0 && inverse(z) == 0.0 {
                scale.abs()
            } else {
                finite_or_zero((scale / slope).abs())
            };
            weights.push(weight * root_weight);
            values.push(finite_or_zero(inverse(z)));
        }
        // A few rows near a flat spot of the inverse would outweigh all others.
        let cap = 30.0 * quantile(&mut weights.clone(), 0.8);
        kernels::update(&mut weights, &values, |weight, _| weight.min(cap));
        let usable = kernels::count(&weights, |weight| weight > 0.0);
        (10 * usable >= 8 * weights.len()).then_some(Transformed { values, weights, outer_sign, inner_sign })
    }

    fn run(&self, bench: &Bench, prefactor: &Term) -> Option<Vec<Sum>> {
        let (problem, table) = (bench.problem, &bench.samples.quick.table);
        let target = self.transform(bench, prefactor)?;
        let mut members = vec![Member::plain(Term::constant(Constant::ONE), target.weights.clone())];
        for &column in
            bench.active.iter().filter(|&&column| self.is_logarithmic() && problem.takes_powers(column))
        {
            let mut logs = table.log(column).to_vec();
            kernels::multiply(&mut logs, &target.weights);
            members.push(Member::plain(Factor::column(column, 1.0).into(), logs));
        }
        let forced = if self.is_logarithmic() { members.len() } else { 0 };
        let pursuit = Pursuit::new(
            self.dictionary,
            table,
            &target.values,
            &target.weights,
            forced,
            self.shape == Shape::Ratio,
        );
        let supports = pursuit.run(members, self.steps, self.paired);
        let starts =
            supports.iter().map(|members| self.assemble(members, forced, &pursuit.response, &target));
        let outer = prefactor.clone().scaled(Constant::free(target.outer_sign));
        Some(starts.map(|inner| problem.tidy(outer.times(&(self.link.outer)(inner)).into())).collect())
    }

    fn assemble(&self, members: &[Member], forced: usize, response: &[f64], target: &Transformed) -> Sum {
        let coefficients =
            least_squares(&members.iter().map(|member| &member.column[..]).collect::<Vec<_>>(), response);
        let scaled = |(member, &c): (&Member, &f64)| member.term.clone().scaled(Constant::free(c));
        let side = |below: bool| {
            Sum::new(
                members
                    .iter()
                    .zip(&coefficients)
                    .skip(forced)
                    .filter(|(m, _)| m.below == below)
                    .map(scaled)
                    .collect::<Vec<_>>(),
            )
        };
        let raised = |(member, &power): (&Member, &f64)| {
            let whole = Constant::fixed(power.abs().round().max(1.0).copysign(power));
            let exponent = if member.signed { whole } else { Constant::free(power) };
            Factor { base: Base::Call(Function::Group, member.term.clone().into()), exponent }
        };
        let powers = |count: usize| {
            let factors: Vec<Factor> =
                members.iter().zip(&coefficients).take(count).skip(1).map(raised).collect();
            Term::new(Constant::free(target.inner_sign * coefficients[0].exp()), factors)
        };
        match self.shape {
            Shape::Sum => side(false),
            Shape::Ratio => Term::call(Function::Group, side(false), 1.0)
                .times(&Term::call(
                    Function::Group,
                    Sum::one_plus(side(true).scaled(Constant::fixed(-1.0))),
                    -1.0,
                ))
                .into(),
            Shape::Product => powers(members.len()).into(),
            Shape::Exponential => powers(forced).times(&Term::call(Function::Exp, side(false), 1.0)).into(),
        }
    }
}
