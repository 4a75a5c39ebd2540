//! Which pieces the dictionaries hold: power products, and the brackets and functions that laws are made of.
//!
//! These pieces have no fitted constant, so they suit columns in natural units. `shapes` covers any scale.

use std::f64::consts::{PI, TAU};

use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::score::Costs;
use crate::search::equations::problem::Problem;

/// Sizes of the large dictionaries' parts, set so that building them takes about as long as three expansions.
const PRODUCTS: usize = 5000;
const MIXED_PRODUCTS: usize = 4500;
const BRACKETS: usize = 1600;
const FUNCTION_ARGUMENTS: usize = 160;
const POLYNOMIAL_TERMS: usize = 500;

const POSITIVE_POWERS: [f64; 12] = [1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 4.0, -4.0, 1.5, -1.5];
const SIGNED_POWERS: [f64; 8] = [1.0, 2.0, 3.0, 4.0, -1.0, -2.0, 5.0, 6.0];
const WHOLE_POWERS: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];

/// The order in which pieces are listed. A column is cheap here, so that wide products come early.
fn rank(term: &Term) -> f64 {
    Costs::new(3).term(term)
}

/// The `most` simplest products of powers of `columns`, simplest first.
pub fn monomials(problem: &Problem, columns: &[usize], most: usize) -> Vec<Term> {
    products(columns, most, |column| match problem.profiles[column] {
        profile if profile.binary => &WHOLE_POWERS[..1],
        profile if profile.never_negative => &POSITIVE_POWERS,
        _ => &SIGNED_POWERS,
    })
}

pub fn polynomials(problem: &Problem, columns: &[usize]) -> Vec<Term> {
    products(columns, POLYNOMIAL_TERMS, |column| {
        &WHOLE_POWERS[..if problem.profiles[column].binary { 1 } else { 9 }]
    })
}

fn products(columns: &[usize], most: usize, powers: impl Fn(usize) -> &'static [f64]) -> Vec<Term> {
    // A product is its last factor and the place of the product before it.
    let mut links: Vec<(Option<Factor>, usize)> = vec![(None, 0)];
    let mut kept: Vec<(f64, usize)> = vec![(0.0, 0)];
    let mut bound = f64::INFINITY;
    for &column in columns {
        let known = kept.len();
        for &power in powers(column) {
            let factor = Factor::column(column, power);
            let price = Costs::new(3).factor(&factor);
            for index in 0..kept[..known].partition_point(|other| other.0 + price <= bound) {
                links.push((Some(factor.clone()), kept[index].1));
                kept.push((kept[index].0 + price, links.len() - 1));
            }
        }
        kept.sort_by(|a, b| a.0.total_cmp(&b.0));
        kept.truncate(most + 1);
        if kept.len() > most {
            bound = kept[most].0;
        }
    }
    let spell = |&(_, last): &(f64, usize)| {
        let chain = std::iter::successors(Some(&links[last]), |link| Some(&links[link.1]));
        Term::product(chain.map_while(|link| link.0.clone()).collect::<Vec<_>>())
    };
    kept[1..].iter().map(spell).collect()
}

pub fn call(function: Function, argument: impl Into<Sum>) -> Term {
    Term::call(function, argument, 1.0)
}

/// Whether the term is one call without a power, and so tells a product something that its parts do not.
pub fn is_plain_factor(term: &Term) -> bool {
    matches!(&term.factors[..], [only] if only.argument().is_some() && only.exponent.is(1.0))
}

fn times(term: &Term, by: f64) -> Term {
    term.clone().scaled(Constant::fixed(by))
}

fn raised(mut term: Term, power: f64) -> Term {
    term.factors.iter_mut().for_each(|factor| factor.exponent.value *= power);
    term
}

fn bracket(first: &Term, sign: f64, second: &Term) -> Term {
    call(Function::Group, Sum::new([first.clone(), times(second, sign)]))
}

fn one() -> Term {
    Term::constant(Constant::ONE)
}

/// The typical magnitude of a piece. A function counts as one, and a bracket as its first term.
fn magnitude(problem: &Problem, term: &Term) -> f64 {
    let of_factor = |factor: &Factor| match &factor.base {
        Base::Column(column) => problem.profiles[*column].typical.powf(factor.exponent.value),
        Base::Call(Function::Group, sum) => magnitude(problem, &sum.terms[0]).powf(factor.exponent.value),
        Base::Call(..) => 1.0,
    };
    term.coefficient.value.abs() * term.factors.iter().map(of_factor).product::<f64>()
}

/// Whether neither of two pieces is lost beside the other.
fn are_comparable(problem: &Problem, first: &Term, second: &Term) -> bool {
    (0.01..100.0).contains(&(magnitude(problem, first) / magnitude(problem, second)))
}

fn singles(problem: &Problem, columns: &[usize]) -> Vec<Term> {
    let curved = columns.iter().filter(|&&column| !problem.profiles[column].binary);
    curved.map(|&column| Factor::column(column, 1.0).into()).collect()
}

fn comparable_pairs<'a>(problem: &Problem, terms: &'a [Term]) -> Vec<(&'a Term, &'a Term)> {
    let pairs = terms.iter().enumerate().flat_map(|(i, a)| terms[i + 1..].iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| are_comparable(problem, a, b)).collect()
}

/// The sine and cosine of each multiple of `angle` that turns a little, but not at random.
fn waves(problem: &Problem, angle: &Term, multiples: &[f64]) -> Vec<Term> {
    let angles = multiples.iter().map(|&multiple| times(angle, multiple));
    let angles = angles.filter(|angle| (0.15..100.0).contains(&magnitude(problem, angle)));
    let angles = angles.map(|angle| problem.tidy(angle.into()));
    angles.flat_map(|angle| [call(Function::Sin, angle.clone()), call(Function::Cos, angle)]).collect()
}

fn exponentials(problem: &Problem, rate: &Term) -> Vec<Term> {
    let signs = if (0.05..15.0).contains(&magnitude(problem, rate)) { &[1.0, -1.0][..] } else { &[] };
    signs.iter().map(|&sign| call(Function::Exp, times(rate, sign))).collect()
}

/// `exp(c*rate)` as a factor. Only its logarithm is scored, so `c` is left to the fit.
fn growth(problem: &Problem, rate: &Term) -> Term {
    call(Function::Exp, rate.clone().scaled(Constant::free(0.1 / magnitude(problem, rate))))
}

/// The addends and the factors of the small dictionary.
pub fn small(problem: &Problem, features: &[Sum]) -> (Vec<Term>, Vec<Term>) {
    let columns: Vec<usize> = (0..problem.width()).collect();
    let singles = singles(problem, &columns);
    let mut addends: Vec<Term> =
        columns.iter().flat_map(|&column| monomials(problem, &[column], 7)).collect();
    let mut factors: Vec<Term> = columns.iter().map(|&column| Factor::column(column, 1.0).into()).collect();
    for single in &singles {
        let functions =
            waves(problem, single, &[1.0]).into_iter().chain([call(Function::Log, single.clone())]);
        factors.extend(functions.clone().chain([growth(problem, single)]));
        addends.extend(functions.chain(exponentials(problem, single)));
        if are_comparable(problem, single, &one()) {
            factors.extend([1.0, -1.0].map(|sign| bracket(single, sign, &one())));
        }
    }
    for (i, &first) in columns.iter().enumerate() {
        for &second in &columns[..i] {
            let powers = |column| if problem.takes_powers(column) { &[1.0, -1.0][..] } else { &[1.0] };
            for &a in powers(first) {
                let both = |&b: &f64| Term::product([Factor::column(second, b), Factor::column(first, a)]);
                addends.extend(powers(second).iter().map(both).filter(|term| {
                    columns.len() <= 8 || term.factors.iter().any(|factor| factor.exponent.value > 0.0)
                }));
            }
        }
    }
    if singles.len() <= 8 {
        for (a, b) in comparable_pairs(problem, &singles) {
            let ratio = a.times(&raised(b.clone(), -1.0));
            factors.extend([bracket(a, 1.0, b), bracket(a, -1.0, b), call(Function::Log, ratio)]);
            addends.extend(
                [bracket(a, -1.0, b), a.times(b)].iter().flat_map(|angle| waves(problem, angle, &[1.0])),
            );
        }
    }
    addends.push(one());
    addends.extend(features.iter().map(|feature| Term::product(feature.clone().into_term().factors)));
    (addends, factors)
}

/// The addends and the factors of the large dictionaries.
pub fn large(problem: &Problem, columns: &[usize]) -> (Vec<Term>, Vec<Term>) {
    let mut addends = monomials(problem, columns, PRODUCTS);
    let singles = singles(problem, columns);
    let pairs = comparable_pairs(problem, &singles);
    let differences: Vec<Term> = pairs.iter().map(|(a, b)| bracket(a, -1.0, b)).collect();
    let arguments: Vec<Term> = addends.iter().take(FUNCTION_ARGUMENTS).cloned().collect();
    let leads_upward = |term: &&Term| term.factors[0].exponent.value > 0.0;

    let mut atoms: Vec<Term> = Vec::new();
    for argument in &arguments {
        atoms.extend(waves(problem, argument, &[1.0]));
        atoms.extend(exponentials(problem, argument));
    }
    let logs = arguments.iter().filter(leads_upward).filter(|term| term.factors[0].exponent.value == 1.0);
    atoms.extend(logs.map(|argument| call(Function::Log, argument.clone())));
    for single in &singles {
        atoms.extend(waves(problem, single, &[2.0, 0.5, PI, TAU]));
        atoms.extend(waves(problem, single, &[1.0]).into_iter().map(|wave| raised(wave, 2.0)));
        atoms.extend(exponentials(problem, &times(&raised(single.clone(), 2.0), 0.5)));
        if let [sine, cosine] = &waves(problem, single, &[1.0])[..] {
            let [over_sine, over_cosine] = [sine, cosine].map(|wave| raised(wave.clone(), -1.0));
            atoms.extend([sine.times(&over_cosine), cosine.times(&over_sine), sine.times(cosine)]);
            atoms.extend([raised(over_cosine.clone(), 2.0), over_sine, over_cosine]);
        }
        atoms.push(call(Function::Abs, single.clone()));
        if are_comparable(problem, single, &one()) {
            let square = raised(single.clone(), 2.0);
            atoms.extend([single, &square].map(|term| raised(bracket(&one(), 1.0, term), -1.0)));
            atoms.extend([single, &square].map(|term| call(Function::Log, bracket(&one(), 1.0, term))));
            atoms.extend([bracket(&one(), -1.0, single), bracket(&one(), 1.0, single)]);
        }
    }
    for ((a, b), difference) in pairs.iter().zip(&differences) {
        let total = bracket(a, 1.0, b);
        atoms.extend(waves(problem, difference, &[1.0]).into_iter().chain(waves(problem, &total, &[1.0])));
        atoms.extend([
            difference.clone(),
            raised(difference.clone(), 2.0),
            raised(total.clone(), -1.0),
            total,
        ]);
        atoms.push(call(Function::Log, (*a).clone()).times(&call(Function::Log, (*b).clone())));
        for (first, second) in
            waves(problem, a, &[1.0]).iter().zip(waves(problem, b, &[1.0]).iter().cycle().skip(1))
        {
            atoms.push(first.times(second));
            atoms
                .push(first.times(&call(first.factors[0].function().unwrap_or(Function::Sin), (*b).clone())));
        }
    }
    let mixed = cheapest_products(&atoms, &addends, MIXED_PRODUCTS);

    let mut factors: Vec<Term> = columns.iter().map(|&column| Factor::column(column, 1.0).into()).collect();
    let has_wave = |term: &&Term| {
        term.factors.iter().any(|f| matches!(f.function(), Some(Function::Sin | Function::Cos)))
    };
    let offsets = addends
        .iter()
        .filter(leads_upward)
        .take(BRACKETS)
        .chain(mixed.iter().filter(has_wave).take(BRACKETS / 3));
    for offset in offsets.filter(|term| are_comparable(problem, term, &one())) {
        factors.extend([1.0, -1.0].map(|sign| bracket(&one(), sign, offset)));
    }
    for (a, b) in &pairs {
        let squares = [*a, *b].map(|term| raised(term.clone(), 2.0));
        factors.extend([bracket(a, 1.0, b), bracket(a, -1.0, b), bracket(&squares[0], 1.0, &squares[1])]);
    }
    let shifted = cheapest_products(&differences, &addends, FUNCTION_ARGUMENTS);
    for argument in arguments.iter().chain(&shifted) {
        factors.extend(waves(problem, argument, &[1.0, 0.5, 2.0, PI, TAU]));
        factors.push(growth(problem, argument));
        factors.push(call(Function::Log, argument.clone()));
        for exponential in exponentials(problem, argument) {
            factors.extend([1.0, -1.0].map(|sign| bracket(&one(), sign, &exponential)));
        }
    }
    addends.push(one());
    addends.extend(mixed);
    (addends, factors)
}

/// The `most` simplest pieces that are an atom, alone or times a monomial. The monomials are in order.
fn cheapest_products(atoms: &[Term], monomials: &[Term], most: usize) -> Vec<Term> {
    let one = one();
    let monomials: Vec<(f64, &Term)> =
        std::iter::once(&one).chain(monomials.iter().take(most / 8)).map(|term| (rank(term), term)).collect();
    let atoms: Vec<(f64, &Term)> = atoms.iter().map(|atom| (rank(atom), atom)).collect();
    let within = |bound: f64, atom: f64| monomials.partition_point(|monomial| atom + monomial.0 <= bound);
    let mut bounds = (0..160).map(|step| 0.25 * f64::from(step));
    let bound = bounds.find(|&bound| atoms.iter().map(|atom| within(bound, atom.0)).sum::<usize>() >= most);
    let mut chosen: Vec<(f64, &Term, &Term)> = Vec::new();
    for &(price, atom) in &atoms {
        let partners = &monomials[..within(bound.unwrap_or(f64::INFINITY), price)];
        chosen.extend(partners.iter().map(|&(other, monomial)| (price + other, monomial, atom)));
    }
    chosen.sort_by(|a, b| a.0.total_cmp(&b.0));
    chosen.into_iter().take(most).map(|(_, monomial, atom)| monomial.times(atom)).collect()
}
