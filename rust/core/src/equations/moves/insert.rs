//! Inserting the pieces that score best at each site.

use super::gaps::gaps;
use super::survey::{Place, Site, Survey};
use crate::equations::library::{Dictionary, Hit, Library, Shelf, Use, indexes_of, monomials};
use crate::equations::refine::{Bench, Candidate, rebalance};
use crate::expr::{Base, Constant, Factor, Function, Sum, Term};

/// Hits are chosen as if there were each of these numbers of rows, so that cheap and exact pieces both count.
const TRUSTED: [f64; 3] = [12.0, 40.0, 400.0];
/// Lesser sites are scanned with this many of the cheapest pieces.
const LESSER_PIECES: usize = 512;
/// Indexes whose shapes are scanned in one expansion, besides the columns.
const MOST_INDEXES: usize = 8;
/// A new pole starts no nearer to the data than this share of the way.
const TOWARDS_POLE: f64 = 0.7;
/// This many of the best insertions from the small dictionary are judged whatever their rank.
const LITERAL: usize = 2;

/// A scored piece at a site, ready to be inserted.
struct Offer<'a> {
    survey: &'a Survey,
    site: &'a Site,
    usage: Use,
    term: Term,
    size: f64,
    signed: bool,
    coefficient: f64,
    saving: f64,
    /// Its position among the offers of the same scan at the same site.
    rank: usize,
}

#[derive(Default)]
struct Offers<'a>(Vec<Offer<'a>>);

impl<'a> Offers<'a> {
    /// Scans `dictionary` at the sites that `wanted` selects, and keeps each site's best few.
    fn scan(
        &mut self,
        survey: &'a Survey,
        dictionary: &Dictionary,
        most: usize,
        wanted: impl Fn(&Site) -> bool,
    ) {
        let usage = dictionary.usage();
        let fits =
            |site: &&Site| wanted(site) && (usage == Use::Addend || matches!(site.place, Place::Term(_)));
        let sites: Vec<&Site> = survey.sites.iter().filter(fits).collect();
        let ask = |site| if usage == Use::Addend { survey.linear(site) } else { survey.logarithmic(site) };
        let questions: Vec<_> = sites.iter().map(|site| ask(site)).collect();
        for (site, mut hits) in sites.into_iter().zip(dictionary.scan(&questions, most)) {
            hits.retain(|hit| {
                !(hit.piece.term.is_constant() && matches!(site.place, Place::Term(_) | Place::Exponent(..)))
            });
            for (rank, trusted) in
                [TRUSTED[1], TRUSTED[2], TRUSTED[0], TRUSTED[1], TRUSTED[2]].into_iter().enumerate()
            {
                let places = 0..hits.len();
                let Some(best) =
                    places.max_by(|&a, &b| hits[a].saving(trusted).total_cmp(&hits[b].saving(trusted)))
                else {
                    break;
                };
                let hit @ Hit { piece, coefficient, .. } = hits[best];
                let family = piece.family();
                hits.retain(|other| other.piece.family() != family);
                let (term, saving) = (piece.term.clone(), hit.saving(survey.residual.len().min(120) as f64));
                self.0.push(Offer {
                    survey,
                    site,
                    usage,
                    term,
                    size: piece.size,
                    signed: piece.signed,
                    coefficient,
                    saving,
                    rank,
                });
            }
        }
    }

    fn scan_shelf(&mut self, survey: &'a Survey, shelf: &Shelf, wanted: impl Fn(&Site) -> bool) {
        self.scan(survey, &shelf.addends, usize::MAX, &wanted);
        self.scan(survey, &shelf.factors, usize::MAX, &wanted);
    }

    /// The candidates of the best offers. Each scan's runners-up count for less, which keeps them varied.
    fn best(mut self, bench: &Bench, most: usize, literal: usize) -> Vec<Candidate> {
        let merit = |offer: &Offer| (offer.saving + 30.0).max(0.1) * 0.8f64.powf(offer.rank as f64);
        self.0.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let expressions = self.0.iter().flat_map(|offer| offer.insertions(bench));
        let candidates = expressions.take(most).enumerate();
        candidates.map(|(place, expression)| Candidate { expression, literal: place < literal }).collect()
    }
}

impl Offer<'_> {
    fn insertions(&self, bench: &Bench) -> Vec<Sum> {
        let scaled = |by: f64| self.term.clone().scaled(Constant::free(by));
        let one_plus = |by: f64| Sum::new([Term::constant(Constant::ONE), scaled(by)]);
        let edit = |change: &dyn Fn(&mut Sum)| {
            let mut expression = self.survey.expression.clone();
            change(expression.sum_mut(self.site.sum));
            expression
        };
        let tempered = self.coefficient.clamp(-TOWARDS_POLE / self.size, TOWARDS_POLE / self.size);
        match self.site.place {
            Place::Sum => vec![edit(&|sum| sum.terms.push(scaled(self.coefficient)))],
            Place::Term(position) => {
                let factors = if self.usage == Use::Factor {
                    self.raised()
                } else {
                    let rate = self.coefficient.clamp(-5.0 / self.size, 5.0 / self.size);
                    let forms = [
                        Factor::call(Function::Group, one_plus(self.coefficient), 1.0),
                        Factor::call(Function::Group, one_plus(-tempered), -1.0),
                        Factor::call(Function::Exp, scaled(rate), 1.0),
                    ];
                    forms.into_iter().take(if self.rank < 2 { 3 } else { 1 }).map(Term::from).collect()
                };
                factors
                    .iter()
                    .map(|factor| edit(&|sum| self.multiply(bench, &mut sum.terms[position], factor)))
                    .collect()
            }
            Place::Base(position, slot) => vec![edit(&|sum| {
                let factor = &mut sum.terms[position].factors[slot];
                let base = Term::from(Factor { base: factor.base.clone(), exponent: Constant::ONE });
                factor.base = Base::Call(Function::Group, Sum::new([base, scaled(self.coefficient)]));
            })],
            Place::Exponent(position, slot) => vec![edit(&|sum| {
                let term = &mut sum.terms[position];
                let base = Factor { base: term.factors[slot].base.clone(), exponent: Constant::ONE };
                let power = scaled(self.coefficient).times(&Factor::call(Function::Log, base, 1.0).into());
                self.multiply(bench, term, &Factor::call(Function::Exp, power, 1.0).into());
            })],
        }
    }

    /// The piece to the whole power nearest to what its score suggests, and to that power itself.
    fn raised(&self) -> Vec<Term> {
        let power = self.coefficient.clamp(-8.0, 8.0);
        let is_exponential = self.term.factors[0].function() == Some(Function::Exp);
        // A piece with a fitted scale can trade it against the power.
        let largest = if Sum::from(self.term.clone()).free_count() > 0 && !self.signed { 1.0 } else { 8.0 };
        let whole = (!is_exponential)
            .then(|| Constant::fixed(power.abs().round().clamp(1.0, largest).copysign(power)));
        let exponents = whole.into_iter().chain((!self.signed).then_some(Constant::free(power)));
        exponents
            .map(|exponent| {
                Factor { base: Base::Call(Function::Group, self.term.clone().into()), exponent }.into()
            })
            .collect()
    }

    fn multiply(&self, bench: &Bench, term: &mut Term, factor: &Term) {
        let is_this_term = |site: &&Site| {
            let (Place::Term(position) | Place::Exponent(position, _)) = self.site.place else {
                return false;
            };
            site.sum == self.site.sum && site.place == Place::Term(position)
        };
        *term = term.times(factor);
        if let Some(site) = self.survey.sites.iter().find(is_this_term) {
            let rows = bench.problem.quick.rows();
            rebalance(bench.problem, term, &site.values[..rows], &site.weight[..rows], bench.active);
        }
    }
}

pub fn near(bench: &Bench, library: &Library, parent: &Sum, most: usize) -> Vec<Candidate> {
    let broad = Survey::of_whole(bench, parent, &bench.samples.broad);
    let mut offers = Offers::default();
    offers.scan_shelf(&broad, &library.broad, |site| site.is_main);
    offers.best(bench, most, LITERAL)
}

pub fn far(bench: &Bench, library: &Library, parent: &Sum, most: usize) -> Vec<Candidate> {
    let Some(deep) = &library.deep else { return near(bench, library, parent, most) };
    let problem = bench.problem;
    let survey = Survey::of_whole(bench, parent, &bench.samples.quick);
    let gaps = gaps(bench, parent);

    let mut offers = Offers::default();
    offers.scan(&survey, &deep.shelf.addends, usize::MAX, |site| site.is_main);
    offers.scan(&survey, &deep.shelf.addends, LESSER_PIECES, |site| !site.is_main);
    offers.scan(&survey, &deep.shelf.factors, usize::MAX, |site| site.is_main);
    offers.scan(&survey, &deep.shelf.factors, LESSER_PIECES, |site| !site.is_main);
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

    let mut replaced = Offers::default();
    for gap in &gaps {
        let is_gap = |site: &Site| site.sum == gap.sum && site.place == gap.place;
        replaced.scan_shelf(&gap.survey, &deep.shelf, is_gap);
        for index in gap.indexes.iter().flat_map(powers_of).take(MOST_INDEXES) {
            replaced.scan_shelf(&gap.survey, &library.shapes(problem, &index), is_gap);
        }
    }
    let mut candidates = offers.best(bench, most / 2, 0);
    candidates.extend(shaped.best(bench, most / 3, 0));
    candidates.extend(replaced.best(bench, most / 3, 0));
    candidates.extend(near(bench, library, parent, most / 8));
    candidates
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
