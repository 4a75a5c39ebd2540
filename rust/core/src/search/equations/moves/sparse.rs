//! Starts by sparse regression: many laws are a short sum or product once the target is transformed.

use super::pursuit::{Pursuit, Regressor, columns};
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::quantile;
use crate::kernels::{self, finite_or_zero};
use crate::linalg::least_squares;
use crate::search::equations::library::{Dictionary, LargeLibrary};
use crate::search::equations::refine::{Candidate, Context};
use crate::work;

/// Backward elimination starts from this many terms: a cubic in two columns, or a quadratic in three.
const NUMERATOR: usize = 18;

/// How the inner expression `u` gives the target.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Power(f64),
    Log,
    /// `1/(1 + u)` and `1 - exp(u)`, the logit and complementary log-log links of a share.
    Logit,
    Cloglog,
}

impl Link {
    fn apply(self, inner: Sum) -> Term {
        let falling = |inner| Term::call(Function::Exp, inner, 1.0).scaled(Constant::fixed(-1.0));
        match self {
            Self::Power(power) => Term::call(Function::Group, inner, power),
            Self::Log => Term::call(Function::Log, inner, 1.0),
            Self::Logit => Term::call(Function::Group, Sum::one_plus(inner), -1.0),
            Self::Cloglog => Term::call(Function::Group, Sum::one_plus(falling(inner)), 1.0),
        }
    }

    /// NaN where no `u` gives `value`.
    fn invert(self, value: f64) -> f64 {
        match self {
            Self::Power(power) if value > 0.0 || power.fract() == 0.0 => value.powf(power.recip()),
            Self::Log if value.abs() < 20.0 => value.exp(),
            Self::Logit if value > 0.0 && value < 1.0 => 1.0 / value - 1.0,
            Self::Cloglog if value > 0.0 => (-value).ln_1p(),
            _ => f64::NAN,
        }
    }
}

/// How the pieces make up the inner expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Combination {
    Sum,
    /// One sum over another, found from `t = a + b*p - c*q*t`, which is linear.
    Ratio,
    /// The same over a linear sum, by backward elimination. Each step tries another column in that sum.
    OverLinear,
    /// A power law times powers of pieces.
    Product,
    /// A power law times the exponential of a sum.
    Exponential,
}

/// One greedy regression.
struct Regression<'a> {
    name: &'static str,
    link: Link,
    combination: Combination,
    dictionary: &'a Dictionary,
    steps: usize,
    /// The best pair among this many of the cheapest pieces is a second beginning.
    paired: usize,
}

type Row = (&'static str, Link, Combination, fn(&LargeLibrary) -> &Dictionary, usize, usize);

/// The fields of each [`Regression`]. One has as many steps as its laws have pieces, and a few to spare.
const REGRESSIONS: &[Row] = {
    use Combination::{Exponential, OverLinear, Product, Ratio, Sum};
    use Link::{Cloglog, Log, Logit, Power};
    &[
        ("sum", Power(1.0), Sum, |all| &all.pieces.addends, 8, 384),
        ("power of a sum", Power(0.5), Sum, |all| &all.pieces.addends, 7, 64),
        ("power of a sum", Power(-1.0), Sum, |all| &all.pieces.addends, 7, 64),
        ("power of a sum", Power(-0.5), Sum, |all| &all.pieces.addends, 7, 64),
        ("power of a sum", Power(2.0), Sum, |all| &all.pieces.addends, 3, 0),
        ("power of a polynomial", Power(1.0), Sum, |all| &all.polynomials, 16, 0),
        ("power of a polynomial", Power(0.5), Sum, |all| &all.polynomials, 16, 0),
        ("power of a polynomial", Power(-1.0), Sum, |all| &all.polynomials, 16, 0),
        ("ratio of polynomials", Power(1.0), Ratio, |all| &all.polynomials, 12, 0),
        ("ratio of polynomials", Power(1.0), OverLinear, |all| &all.polynomials, 2, 0),
        ("ratio of sums", Power(1.0), Ratio, |all| &all.pieces.addends, 6, 0),
        ("link of a sum", Power(1.0), Exponential, |all| &all.pieces.addends, 4, 128),
        ("link of a sum", Log, Sum, |all| &all.pieces.addends, 3, 0),
        ("link of a sum", Logit, Exponential, |all| &all.pieces.addends, 3, 0),
        ("link of a sum", Cloglog, Exponential, |all| &all.pieces.addends, 3, 0),
        ("sum or product of curves", Power(1.0), Sum, |all| &all.curves.addends, 3, 320),
        ("sum or product of curves", Power(1.0), Product, |all| &all.curves.factors, 3, 320),
        ("product", Power(1.0), Product, |all| &all.pieces.factors, 4, 384),
    ]
};

pub fn names() -> impl Iterator<Item = &'static str> {
    REGRESSIONS.iter().map(|row| row.0)
}

/// A power law times a few of the simplest factors. Unlike a fit, its logarithm is not put off by their signs.
pub fn product_starts(context: &Context) -> Vec<Candidate> {
    let active: Vec<usize> = (0..context.problem.width()).collect();
    let context = &Context { active: &active, ..*context };
    let (link, combination, dictionary) =
        (Link::Power(1.0), Combination::Product, &context.library.first_factors);
    Regression { name: "", link, combination, dictionary, steps: 3, paired: 0 }
        .run(context, &Term::product([]))
        .unwrap_or_default()
}

/// The round powers of columns that multiply all the rest of an equation.
pub fn prefactor(expression: &Sum) -> Term {
    let mut factors = expression.clone().into_term().factors;
    let inner: Vec<usize> = factors.iter().filter_map(Factor::argument).flat_map(Sum::columns).collect();
    factors.retain(|one| !one.exponent.free && matches!(one.base, Base::Column(c) if !inner.contains(&c)));
    Term::product(factors)
}

/// Every regression of the table, on the target over `prefactor`.
pub fn sparse_starts(context: &Context, prefactor: &Term) -> Vec<Candidate> {
    let rows = REGRESSIONS.iter().filter(|row| context.problem.uses(row.0));
    let starts = work::map(rows, |&(name, link, combination, of, steps, paired)| {
        let dictionary = of(context.library.large.as_ref()?);
        Regression { name, link, combination, dictionary, steps, paired }.run(context, prefactor)
    });
    starts.into_iter().flatten().flatten().collect()
}

/// The transformed target, with weights that make its errors those of the target to first order.
struct Transformed {
    values: Vec<f64>,
    weights: Vec<f64>,
    /// The scale of the target, and the sign of an inner expression in log space.
    outer: f64,
    inner_sign: f64,
}

impl Regression<'_> {
    fn is_logarithmic(&self) -> bool {
        matches!(self.combination, Combination::Product | Combination::Exponential)
    }

    fn transform(&self, context: &Context, prefactor: &Term) -> Option<Transformed> {
        let mut quick = context.samples.quick.clone();
        let scale = Evaluator::default().evaluate(&prefactor.clone().into(), &quick.table).to_vec();
        kernels::update(&mut quick.target, &scale, |y, scale| y / scale);
        kernels::update(&mut quick.root_weights, &scale, |weight, scale| weight * scale.abs());
        let majority = |values: &mut dyn Iterator<Item = f64>| {
            values.map(|v| finite_or_zero(v.signum())).sum::<f64>() / quick.rows() as f64
        };
        // A share in other units is taken to come near its whole.
        let whole = Some(kernels::largest_magnitude(&quick.target))
            .filter(|whole| matches!(self.link, Link::Logit | Link::Cloglog) && !(0.3..1.1).contains(whole));
        let outer = whole.unwrap_or(1.0)
            * if majority(&mut quick.target.iter().copied()) < -0.8 { -1.0 } else { 1.0 };
        let inner_sign = majority(&mut quick.target.iter().map(|z| self.link.invert(z / outer))).signum();
        let inverse = |z: f64| match self.link.invert(z / outer) {
            inner if self.is_logarithmic() => inner.abs().ln(),
            inner => inner,
        };
        let (mut values, mut weights) = (Vec::new(), Vec::new());
        for (&z, root_weight) in quick.target.iter().zip(&quick.root_weights) {
            let slope = (inverse(z * (1.0 + 1e-6)) - inverse(z)) / (1e-6 * z);
            let slope = if z == 0.0 && inverse(z) == 0.0 { 1.0 } else { slope };
            weights.push(finite_or_zero(slope.abs().recip()) * root_weight);
            values.push(finite_or_zero(inverse(z)));
        }
        // A few rows near a flat part of the inverse would outweigh all others.
        let cap = 30.0 * quantile(&mut weights.clone(), 0.8);
        kernels::update(&mut weights, &values, |weight, _| weight.min(cap));
        let usable = kernels::count(&weights, |weight| weight > 0.0);
        (10 * usable >= 8 * weights.len()).then_some(Transformed { values, weights, outer, inner_sign })
    }

    fn run(&self, context: &Context, prefactor: &Term) -> Option<Vec<Candidate>> {
        let (problem, table) = (context.problem, &context.samples.quick.table);
        let target = self.transform(context, prefactor)?;
        let mut regressors = vec![Regressor::plain(Term::constant(Constant::ONE), target.weights.clone())];
        let positive = context.active.iter().filter(|&&column| problem.takes_powers(column));
        for &column in positive.clone().filter(|_| self.is_logarithmic()) {
            let mut logs = table.log(column).to_vec();
            kernels::multiply(&mut logs, &target.weights);
            regressors.push(Regressor::plain(Factor::column(column, 1.0).into(), logs));
        }
        let forced = if self.is_logarithmic() { regressors.len() } else { 0 };
        let (is_ratio, Transformed { values, weights, .. }) =
            (self.combination == Combination::Ratio, &target);
        let pursuit = Pursuit::new(self.dictionary, table, values, weights, forced, is_ratio);
        let supports = if self.combination == Combination::OverLinear {
            let most = NUMERATOR.min(table.rows() / 4);
            positive.take(self.steps).map(|&column| pursuit.eliminate(column, most)).collect()
        } else {
            pursuit.run(regressors, self.steps, self.paired)
        };
        let outer = prefactor.clone().scaled(Constant::free(target.outer));
        let start = |regressors: &Vec<Regressor>| {
            let inner = self.assemble(regressors, &pursuit, target.inner_sign);
            let sources = regressors.iter().map(|regressor| regressor.name).chain([self.name]).collect();
            Candidate { sources, ..Candidate::new(problem.tidy(outer.times(&self.link.apply(inner)).into())) }
        };
        Some(supports.iter().map(start).collect())
    }

    fn assemble(&self, regressors: &[Regressor], pursuit: &Pursuit, sign: f64) -> Sum {
        let (forced, coefficients) = (pursuit.forced, least_squares(&columns(regressors), &pursuit.response));
        let side = |below: bool| {
            let chosen =
                regressors.iter().zip(&coefficients).skip(forced).filter(|(one, _)| one.below == below);
            Sum { terms: chosen.map(|(one, &c)| one.term.clone().scaled(Constant::free(c))).collect() }
        };
        let raised = |(regressor, &power): (&Regressor, &f64)| {
            let whole = Constant::fixed(power.abs().round().max(1.0).copysign(power));
            let exponent = if regressor.signed { whole } else { Constant::free(power) };
            Factor { base: Base::Call(Function::Group, regressor.term.clone().into()), exponent }
        };
        let powers = |count: usize| {
            let factors: Vec<Factor> =
                regressors.iter().zip(&coefficients).take(count).skip(1).map(raised).collect();
            Term::new(Constant::free(sign * coefficients[0].exp()), factors)
        };
        match self.combination {
            Combination::Sum => side(false),
            Combination::Ratio | Combination::OverLinear => {
                let below = Link::Logit.apply(side(true).scaled(Constant::fixed(-1.0)));
                side(false).into_term().times(&below).into()
            }
            Combination::Product => powers(regressors.len()).into(),
            Combination::Exponential => {
                powers(forced).times(&Term::call(Function::Exp, side(false), 1.0)).into()
            }
        }
    }
}
