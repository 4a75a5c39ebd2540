//! The best hits of a scan at each site, and the equations that inserting them gives.

use super::survey::{Place, Site, Survey};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::search::equations::library::{Dictionary, Hit, Shelf, Use};
use crate::search::equations::refine::{Bench, Candidate, rebalance};

/// Hits are chosen as if there were each of these numbers of rows, so that cheap and exact pieces both count.
const TRUSTED: [f64; 3] = [12.0, 40.0, 400.0];
/// A new pole starts no nearer to the data than this share of the way.
const TOWARDS_POLE: f64 = 0.7;

/// A scored piece at a site, ready to be inserted.
pub struct Offer<'a> {
    survey: &'a Survey,
    pub site: &'a Site,
    pub usage: Use,
    pub term: Term,
    size: f64,
    signed: bool,
    coefficient: f64,
    pub saving: f64,
    /// Its position among the offers of the same scan at the same site.
    pub rank: usize,
}

#[derive(Default)]
pub struct Offers<'a>(pub Vec<Offer<'a>>);

impl<'a> Offers<'a> {
    /// Scans `dictionary` at the sites that `wanted` selects, and keeps each site's best few.
    pub fn scan(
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

    pub fn scan_shelf(&mut self, survey: &'a Survey, shelf: &Shelf, wanted: impl Fn(&Site) -> bool) {
        self.scan(survey, &shelf.addends, usize::MAX, &wanted);
        self.scan(survey, &shelf.factors, usize::MAX, &wanted);
    }

    /// The candidates of the best offers. Each scan's runners-up count for less, which keeps them varied.
    pub fn best(mut self, bench: &Bench, most: usize, literal: usize) -> Vec<Candidate> {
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
        let one_plus = |by: f64| Sum::one_plus(scaled(by));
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
