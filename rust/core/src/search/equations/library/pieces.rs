//! The table of pieces: the brackets and functions of power products that laws are made of.
//!
//! A piece has an exact scale where the columns may be in natural units, as `sin(x)` and `x - y` assume.
//! Elsewhere it has a fitted scale, which starts from the columns' typical sizes.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use super::Named;
use super::monomials::{cheapest_products, monomials};
use crate::expression::Function::{Cos, Exp, Group, Hinge, Log, Sin};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::search::equations::problem::Problem;

/// Sizes of the large dictionaries' parts, set so that building them takes about as long as three expansions.
const PRODUCTS: usize = 5000;
const MIXED_PRODUCTS: usize = 4500;
const BRACKETS: usize = 1600;
const ARGUMENTS: usize = 160;
/// Pairs grow with the square of the columns, so the small dictionary has them for this many at most.
const PAIRED_COLUMNS: usize = 8;

/// Typical sizes at which an exact scale is plausible: neither of two summands is lost beside the other, a wave
/// turns a little but not at random, and an exponential bends but does not single out a row.
const NATURAL_RATIO: Range<f64> = 0.01..100.0;
const NATURAL_ANGLE: Range<f64> = 0.15..1000.0;
const NATURAL_RATE: Range<f64> = 0.05..15.0;

/// The median angles of slow waves in any units, close enough together to place a zero among the rows.
const TYPICAL_ANGLES: [f64; 7] = [1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0];

/// Where a family of pieces is listed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    SmallAddends,
    SmallFactors,
    /// Large addends, alone and times each simple monomial.
    Atoms,
    LargeFactors,
}

type Family = (&'static str, List, fn(&Parts) -> Vec<Term>);

#[rustfmt::skip]
const FAMILIES: &[Family] = {
    use List::{Atoms, LargeFactors, SmallAddends, SmallFactors};
    &[
        ("wave", SmallAddends, |p| each(&p.singles, |x| p.waves(x, &[1.0]))),
        ("wave", SmallAddends, |p| each(&p.pairs, |(a, b)| p.waves(&bracket(a, -1.0, b), &[1.0]))),
        ("wave", SmallAddends, |p| each(&p.pairs, |(a, b)| p.waves(&Term::product(a.times(b).factors), &[1.0]))),
        ("wave", SmallFactors, |p| each(&p.singles, |x| p.waves(x, &[1.0]))),
        ("wave", SmallFactors, |p| each(&p.singles, |x| {
            each(&TYPICAL_ANGLES, |angle| [Sin, Cos].map(|wave| call(wave, p.pure_number(x, 0.0..0.0, *angle))))
        })),
        ("wave", Atoms, |p| each(&p.arguments, |u| p.waves(u, &[1.0]))),
        ("wave", Atoms, |p| each(&p.singles, |x| p.waves(x, &[2.0, 0.5, PI, TAU]))),
        ("wave", Atoms, |p| each(&each(&p.pairs, sum_and_difference), |u| p.waves(u, &[1.0]))),
        ("wave", LargeFactors, |p| each(&p.shifted_arguments(), |u| p.waves(u, &[1.0, 0.5, 2.0, PI, TAU]))),
        ("powers of waves", Atoms, |p| each(&p.singles, |x| powers_of_waves(&p.waves(x, &[1.0])))),
        ("exponential", SmallAddends, |p| each(&p.singles, |x| p.exponentials(x))),
        ("exponential", SmallFactors, |p| each(&p.singles, |x| [p.growth(x)])),
        ("exponential", Atoms, |p| each(&p.arguments, |u| p.exponentials(u))),
        ("exponential", LargeFactors, |p| each(&p.shifted_arguments(), |u| [p.growth(u)])),
        ("logarithm", SmallAddends, |p| each(&p.singles, |x| [p.log(x)])),
        ("logarithm", SmallFactors, |p| each(&p.singles, |x| [p.log(x)])),
        ("logarithm", SmallFactors, |p| each(&p.pairs, |(a, b)| [call(Log, a.times(&raised(b, -1.0)))])),
        ("logarithm", Atoms, |p| each(&p.arguments, |u| {
            let logs = [p.log(u), call(Log, p.pure_number(u, NATURAL_RATE, 1.0))];
            logs.into_iter().take(if u.factors[0].exponent.value == 1.0 { 2 } else { 0 })
        })),
        ("logarithm", LargeFactors, |p| each(&p.shifted_arguments(), |u| [p.log(u)])),
        ("sum of two columns", SmallAddends, |p| each(&p.pairs, |(a, b)| [raised(&bracket(a, -1.0, b), 2.0)])),
        ("sum of two columns", SmallFactors, |p| each(&p.pairs, sum_and_difference)),
        ("sum of two columns", LargeFactors, |p| each(&p.pairs, sum_and_difference)),
        ("sum of two columns", Atoms, |p| each(&p.pairs, |pair| {
            let [sum, difference] = sum_and_difference(pair);
            [raised(&sum, -1.0), raised(&difference, 2.0), sum, difference]
        })),
        ("min and max of two columns", Atoms, |p| each(&p.pairs, |(a, b)| min_and_max(a, b))),
        ("min and max of two columns", SmallFactors, |p| each(&p.pairs, |(a, b)| min_and_max(a, b))),
        ("1 + monomial", SmallFactors, |p| each(&p.singles, |x| p.beside_one(x))),
        ("1 + monomial", Atoms, |p| each(&p.singles, |x| p.beside_one(x))),
        ("1 + monomial", LargeFactors, |p| {
            let rising = p.monomials.iter().filter(|u| u.factors[0].exponent.value > 0.0);
            rising.take(BRACKETS).flat_map(|u| p.beside_one(u)).collect()
        }),
        ("1 + monomial", Atoms, |p| each(&each(&p.singles, |x| [x.clone(), raised(x, 2.0)]), |u| {
            let sum = Sum::one_plus(p.pure_number(u, NATURAL_RATIO, 1.0));
            [Term::call(Group, sum.clone(), -1.0), call(Log, sum)]
        })),
        ("1 + exponential", LargeFactors, |p| {
            each(&each(&p.shifted_arguments(), |u| p.exponentials(u)), |exp| p.beside_one(exp))
        }),
        ("product of two functions", Atoms, |p| each(&p.pairs, |(a, b)| {
            let functions = |x: &Term| [p.waves(x, &[1.0]), vec![p.log(x)]].concat();
            each(&functions(a), |f| each(&functions(&Term::product(b.factors.clone())), |g| [f.times(g)]))
        })),
        ("1 + wave", LargeFactors, |p| {
            let angles = [&p.arguments[..], &each(&p.pairs, sum_and_difference)].concat();
            let waves = named("", each(&angles, |u| p.waves(u, &[1.0])));
            each(&cheapest_products(&waves, &p.monomials, BRACKETS / 3), |(_, wave)| p.beside_one(wave))
        }),
    ]
};

pub fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.0)
}

/// The addends and the factors of the small dictionary.
pub fn small(problem: &Problem, features: &[Sum]) -> (Vec<Named>, Vec<Named>) {
    let columns: Vec<usize> = (0..problem.width()).collect();
    let mut parts = Parts::new(problem, &columns, 0);
    if parts.singles.len() > PAIRED_COLUMNS {
        parts.pairs.clear();
    }
    let powers = |column| if problem.takes_powers(column) { &[1.0, -1.0][..] } else { &[1.0] };
    let powers = each(&columns, |&column| each(powers(column), |&power| [(column, power)]));
    let mut addends = each(&columns, |&column| monomials(problem, &[column], 7));
    for &(first, a) in &powers {
        let is_listed = |(second, b): &&(usize, f64)| {
            *second < first && (columns.len() <= PAIRED_COLUMNS || a > 0.0 || *b > 0.0)
        };
        let both = |&(second, b): &(usize, f64)| [Factor::column(second, b), Factor::column(first, a)];
        addends.extend(powers.iter().filter(is_listed).map(both).map(Term::product));
    }
    addends.push(one());
    addends.extend(features.iter().map(|feature| Term::product(feature.clone().into_term().factors)));
    ([named("", addends), parts.list(List::SmallAddends)].concat(), parts.factors(List::SmallFactors))
}

/// The addends and the factors of the large dictionaries.
pub fn large(problem: &Problem, columns: &[usize]) -> (Vec<Named>, Vec<Named>) {
    let parts = Parts::new(problem, columns, PRODUCTS);
    let mut mixed = cheapest_products(&parts.list(List::Atoms), &parts.monomials, MIXED_PRODUCTS);
    let factors = parts.factors(List::LargeFactors);
    mixed.splice(..0, named("", parts.monomials.into_iter().chain([one()])));
    (mixed, factors)
}

/// What the pieces over some columns are built from.
struct Parts<'a> {
    problem: &'a Problem,
    columns: &'a [usize],
    /// The columns of more than two values, and their pairs with the second on the scale of the first.
    singles: Vec<Term>,
    pairs: Vec<(Term, Term)>,
    /// All monomials, and the simplest of them, which functions take.
    monomials: Vec<Term>,
    arguments: Vec<Term>,
}

impl<'a> Parts<'a> {
    fn new(problem: &'a Problem, columns: &'a [usize], products: usize) -> Self {
        let single =
            |&column: &usize| (!problem.summaries[column].binary).then(|| Factor::column(column, 1.0));
        let singles: Vec<Term> = columns.iter().filter_map(single).map(Term::from).collect();
        let monomials = monomials(problem, columns, products);
        let arguments = monomials.iter().take(ARGUMENTS).cloned().collect();
        let mut parts = Self { problem, columns, singles, pairs: Vec::new(), monomials, arguments };
        for (place, a) in parts.singles.iter().enumerate() {
            for b in &parts.singles[place + 1..] {
                let scale = parts.scale(parts.size(b) / parts.size(a), NATURAL_RATIO, 1.0);
                parts.pairs.push((a.clone(), b.clone().scaled(scale)));
            }
        }
        parts
    }

    fn list(&self, wanted: List) -> Vec<Named> {
        let families = FAMILIES.iter().filter(|(name, list, _)| *list == wanted && self.problem.uses(name));
        families.flat_map(|(name, _, pieces)| named(name, pieces(self))).collect()
    }

    fn factors(&self, list: List) -> Vec<Named> {
        let columns = self.columns.iter().map(|&column| Factor::column(column, 1.0).into());
        [named("", columns), self.list(list)].concat()
    }

    /// The typical magnitude of a piece. A function counts as one, and a bracket as its first term.
    fn size(&self, term: &Term) -> f64 {
        let of_factor = |factor: &Factor| match &factor.base {
            Base::Column(column) => self.problem.summaries[*column].typical.powf(factor.exponent.value),
            Base::Call(Group, sum) => self.size(&sum.terms[0]).powf(factor.exponent.value),
            Base::Call(..) => 1.0,
        };
        term.coefficient.value.abs() * term.factors.iter().map(of_factor).product::<f64>()
    }

    /// Exactly one for a `size` that is `natural`, or else a fitted scale that takes it to `start`.
    fn scale(&self, size: f64, natural: Range<f64>, start: f64) -> Constant {
        let is_natural = self.problem.exact_scales && natural.contains(&size);
        if is_natural { Constant::ONE } else { Constant::free(start / size) }
    }

    fn pure_number(&self, term: &Term, natural: Range<f64>, start: f64) -> Term {
        term.clone().scaled(self.scale(self.size(term), natural, start))
    }

    /// The arguments, and the simplest differences of columns times a monomial.
    fn shifted_arguments(&self) -> Vec<Term> {
        let differences = named("", self.pairs.iter().map(|(a, b)| bracket(a, -1.0, b)));
        let shifted = cheapest_products(&differences, &self.monomials, ARGUMENTS);
        self.arguments.iter().cloned().chain(shifted.into_iter().map(|(_, term)| term)).collect()
    }

    /// The sine and cosine of each multiple of `angle`. Angles tend to cover a turn, so half of one is typical.
    fn waves(&self, angle: &Term, multiples: &[f64]) -> Vec<Term> {
        let angle = self.pure_number(angle, NATURAL_ANGLE, PI);
        let angles = multiples.iter().map(|&multiple| self.problem.tidy(times(&angle, multiple).into()));
        angles.flat_map(|angle| [call(Sin, angle.clone()), call(Cos, angle)]).collect()
    }

    fn exponentials(&self, rate: &Term) -> [Term; 2] {
        let rate = self.pure_number(rate, NATURAL_RATE, 1.0);
        [1.0, -1.0].map(|sign| call(Exp, times(&rate, sign)))
    }

    /// `exp(c*rate)` as a factor. Only its logarithm is scored, so `c` is left to the fit.
    fn growth(&self, rate: &Term) -> Term {
        call(Exp, rate.clone().scaled(Constant::free(0.1 / self.size(rate))))
    }

    fn log(&self, term: &Term) -> Term {
        call(Log, self.pure_number(term, 0.0..f64::INFINITY, 1.0))
    }

    fn beside_one(&self, term: &Term) -> [Term; 2] {
        sum_and_difference(&(one(), self.pure_number(term, NATURAL_RATIO, 1.0)))
    }
}

pub fn named(name: &'static str, terms: impl IntoIterator<Item = Term>) -> Vec<Named> {
    terms.into_iter().map(|term| (name, term)).collect()
}

/// All that `make` gives for each of the `items`.
pub fn each<T, I: IntoIterator>(items: &[T], make: impl Fn(&T) -> I) -> Vec<I::Item> {
    items.iter().flat_map(make).collect()
}

pub fn call(function: Function, argument: impl Into<Sum>) -> Term {
    Term::call(function, argument, 1.0)
}

pub fn one() -> Term {
    Term::constant(Constant::ONE)
}

pub fn times(term: &Term, by: f64) -> Term {
    term.clone().scaled(Constant::fixed(by))
}

pub fn raised(term: &Term, power: f64) -> Term {
    let mut term = Term::new(term.coefficient.power(Constant::fixed(power)), term.factors.clone());
    term.factors.iter_mut().for_each(|factor| factor.exponent.value *= power);
    term
}

pub fn bracket(first: &Term, sign: f64, second: &Term) -> Term {
    call(Group, Sum::new([first.clone(), times(second, sign)]))
}

pub fn sum_and_difference((a, b): &(Term, Term)) -> [Term; 2] {
    [1.0, -1.0].map(|sign| bracket(a, sign, b))
}

/// `a - hinge(a - b)` and `a + hinge(b - a)`.
pub fn min_and_max(a: &Term, b: &Term) -> [Term; 2] {
    [-1.0, 1.0].map(|sign| bracket(a, sign, &call(Hinge, Sum::new([times(a, -sign), times(b, sign)]))))
}

/// The squares, the product, the reciprocals and the ratios of a sine and its cosine.
fn powers_of_waves(waves: &[Term]) -> Vec<Term> {
    let powers = [[2.0, 0.0], [0.0, 2.0], [1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, 0.0], [0.0, -2.0]];
    each(&powers, |[a, b]| Sum::from(raised(&waves[0], *a).times(&raised(&waves[1], *b))).tidy().terms)
}
