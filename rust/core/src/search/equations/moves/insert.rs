//! Which dictionaries are scanned at which sites of a parent.

use super::gaps::gaps;
use super::offers::{Offer, Offers};
use super::survey::{Place, Site, Survey};
use crate::expression::{Base, Constant, Factor, Sum, Term};
use crate::search::equations::library::{Dictionary, Library, Shelf, Use, indexes_of, monomials};
use crate::search::equations::refine::{Bench, Candidate};
use crate::work;

/// Lesser sites are scanned with this many of the cheapest pieces.
const LESSER_PIECES: usize = 512;
/// Indexes whose shapes are scanned in one expansion, besides the columns.
const MOST_INDEXES: usize = 8;
/// This many of the best insertions from the small dictionary are judged whatever their rank.
const LITERAL: usize = 2;

pub fn near(bench: &Bench, library: &Library, parent: &Sum, most: usize) -> Vec<Candidate> {
    let broad = Survey::of_whole(bench, parent, &bench.samples.broad);
    let mut offers = Offers::default();
    offers.scan_shelf(&broad, &library.broad, |site| site.is_main);
    offers.best(bench, most, LITERAL)
}

pub fn far(bench: &Bench, library: &Library, parent: &Sum, most: usize) -> Vec<Candidate> {
    let Some(deep) = &library.deep else { return near(bench, library, parent, most) };
    let (added, (replacing, nearby)) = work::join(
        || additions(bench, library, &deep.shelf, parent, most),
        || {
            (
                replacements(bench, library, &deep.shelf, parent, most / 3),
                near(bench, library, parent, most / 8),
            )
        },
    );
    [added, replacing, nearby].concat()
}

/// Pieces of the large dictionaries, the parent's own parts, and shapes, at the parent's sites.
fn additions(bench: &Bench, library: &Library, large: &Shelf, parent: &Sum, most: usize) -> Vec<Candidate> {
    let problem = bench.problem;
    let survey = Survey::of_whole(bench, parent, &bench.samples.quick);
    let mut offers = Offers::default();
    for dictionary in [&large.addends, &large.factors] {
        offers.scan(&survey, dictionary, usize::MAX, |site| site.is_main);
        offers.scan(&survey, dictionary, LESSER_PIECES, |site| !site.is_main);
    }
    let reused = Dictionary::new(problem, reused_parts(bench, parent), &problem.quick.table, Use::Addend);
    offers.scan(&survey, &reused, usize::MAX, |site| site.is_main);

    let mut shaped = Offers::default();
    for index in &indexes(parent, &offers) {
        shaped.scan_shelf(&survey, &library.shapes(problem, index), |site| site.is_main);
    }
    for &column in bench.active {
        for index in indexes_of(problem, column, bench.active.len()) {
            // An exponent that will not round is often a curve of that column in disguise.
            let wanted = |site: &Site| site.is_main || site.odd_powers.contains(&column);
            shaped.scan_shelf(&survey, &library.shapes(problem, &index), wanted);
        }
    }
    [offers.best(bench, most / 2, 0), shaped.best(bench, most / 3, 0)].concat()
}

/// Pieces and shapes in the place of a part of the parent.
fn replacements(
    bench: &Bench,
    library: &Library,
    large: &Shelf,
    parent: &Sum,
    most: usize,
) -> Vec<Candidate> {
    let gaps = gaps(bench, parent);
    let mut offers = Offers::default();
    for gap in &gaps {
        let is_gap = |site: &Site| site.sum == gap.sum && site.place == gap.place;
        offers.scan_shelf(&gap.survey, large, is_gap);
        for index in gap.indexes.iter().flat_map(powers_of).take(MOST_INDEXES) {
            offers.scan_shelf(&gap.survey, &library.shapes(bench.problem, &index), is_gap);
        }
    }
    offers.best(bench, most, 0)
}

/// What the missing curve may be a function of: the best linear hits at terms, and the parent's own parts.
fn indexes(parent: &Sum, offers: &Offers) -> Vec<Term> {
    let mut hits: Vec<&Offer> = offers
        .0
        .iter()
        .filter(|offer| offer.usage == Use::Addend && offer.site.is_main && offer.site.place != Place::Sum)
        .collect();
    hits.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    let hits = hits
        .into_iter()
        .filter(|offer| offer.rank < 3 && Sum::from(offer.term.clone()).free_count() == 0)
        .take(2)
        .flat_map(|offer| powers_of(&offer.term));
    let whole = (parent.nesting() == 0 || parent.free_count() == 1)
        .then(|| Term::product(parent.clone().into_term().factors));
    let mut indexes: Vec<Term> = Vec::new();
    for index in whole.into_iter().chain(hits) {
        let is_column =
            matches!(&index.factors[..], [Factor { base: Base::Column(_), exponent }] if exponent.is(1.0));
        if !index.is_constant() && !is_column && !indexes.contains(&index) && indexes.len() < MOST_INDEXES {
            indexes.push(index);
        }
    }
    indexes
}

/// A term's direction with round exponents, and the simple powers of it.
fn powers_of(term: &Term) -> Vec<Term> {
    let largest = term.factors.iter().map(|factor| factor.exponent.value.abs()).fold(0.0, f64::max);
    let halves = |factor: &Factor| (2.0 * factor.exponent.value / largest).round();
    let unit = if term.factors.iter().any(|factor| halves(factor).abs() == 1.0) { 1.0 } else { 0.5 };
    let raised = |power: f64| {
        let factors = term.factors.iter().filter(|factor| halves(factor) != 0.0);
        let raise = |factor: &Factor| Factor {
            base: factor.base.clone(),
            exponent: Constant::fixed(halves(factor) * unit * power),
        };
        Term::product(factors.map(raise).collect::<Vec<_>>())
    };
    if term.is_constant() { vec![] } else { [1.0, -1.0, 2.0, -2.0].map(raised).to_vec() }
}

/// The parent's calls and inner terms, alone and times a simple monomial: laws often use a part twice.
fn reused_parts(bench: &Bench, parent: &Sum) -> Vec<Term> {
    let mut parts: Vec<Term> = Vec::new();
    for (index, sum) in parent.sums().into_iter().enumerate() {
        for term in &sum.terms {
            if index > 0 && term.factors.len() > 1 {
                parts.push(Term::product(term.factors.clone()));
            }
            for factor in term.factors.iter().filter(|factor| factor.argument().is_some()) {
                let power = |exponent| {
                    Term::from(Factor { base: factor.base.clone(), exponent: Constant::fixed(exponent) })
                };
                parts.extend([1.0, -1.0, 2.0].map(power));
            }
        }
    }
    let mut multipliers = monomials(bench.problem, bench.active, 2 * bench.active.len() + 2);
    multipliers.push(Term::constant(Constant::ONE));
    parts
        .iter()
        .take(16)
        .flat_map(|part| multipliers.iter().map(|multiplier| part.times(multiplier)))
        .collect()
}
