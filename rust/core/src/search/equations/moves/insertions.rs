//! The best hits of a scan at each site, and the equations that inserting them gives.

use super::sites::{Edit, Linearisation, Site};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::search::equations::library::{Dictionaries, Dictionary, Piece, Use};
use crate::search::equations::refine::{Candidate, Context, rebalance};

/// Hits are chosen as if there were each of these numbers of rows, so that cheap and exact pieces both count.
const EFFECTIVE_ROWS: [f64; 5] = [40.0, 400.0, 12.0, 40.0, 400.0];
/// Hits of different scans are compared by their saving on this many rows, shifted so that it is positive. Each
/// scan's runners-up count for less, which keeps the candidates varied.
const MERIT_ROWS: f64 = 120.0;
const DEAREST_PIECE: f64 = 30.0;
const RUNNER_UP: f64 = 0.8;
/// A new pole starts no nearer to the data than this share of the way.
pub const TOWARDS_POLE: f64 = 0.7;
/// And a new exponential changes no row by more e-folds than this.
pub const MOST_FOLDS: f64 = 5.0;

/// A scored piece at a site, ready to be inserted.
struct Insertion<'a> {
    linearised: &'a Linearisation,
    site: &'a Site,
    usage: Use,
    piece: Piece,
    coefficient: f64,
    merit: f64,
    /// Its position among the insertions of the same scan at the same site.
    rank: usize,
}

#[derive(Default)]
pub struct Insertions<'a>(Vec<Insertion<'a>>);

impl<'a> Insertions<'a> {
    /// Scans `dictionary` at the sites that `wanted` selects, and keeps each site's best few.
    pub fn scan(
        &mut self,
        linearised: &'a Linearisation,
        dictionary: &Dictionary,
        most: usize,
        wanted: impl Fn(&Site) -> bool,
    ) {
        let usage = dictionary.usage();
        let fits = |site: &&Site| wanted(site) && (usage == Use::Addend || site.edit != Edit::Sum);
        let sites: Vec<&Site> = linearised.sites.iter().filter(fits).collect();
        let tests: Vec<_> = sites.iter().map(|site| linearised.test(site, usage)).collect();
        for (site, mut hits) in sites.into_iter().zip(dictionary.scan(&tests, most)) {
            hits.retain(|hit| site.edit == Edit::Sum || !hit.piece.term.is_constant());
            for (rank, rows) in EFFECTIVE_ROWS.into_iter().enumerate() {
                let Some(&hit) = hits.iter().max_by(|a, b| a.saving(rows).total_cmp(&b.saving(rows))) else {
                    break;
                };
                let (piece, coefficient, family) = (hit.piece.clone(), hit.coefficient, hit.piece.family());
                hits.retain(|other| other.piece.family() != family);
                let saving = hit.saving(MERIT_ROWS.min(linearised.residual.len() as f64));
                let merit = (saving + DEAREST_PIECE).max(0.1) * RUNNER_UP.powf(rank as f64);
                self.0.push(Insertion { linearised, site, usage, piece, coefficient, merit, rank });
            }
        }
    }

    pub fn scan_both(
        &mut self,
        linearised: &'a Linearisation,
        dictionaries: &Dictionaries,
        wanted: impl Fn(&Site) -> bool,
    ) {
        self.scan(linearised, &dictionaries.addends, usize::MAX, &wanted);
        self.scan(linearised, &dictionaries.factors, usize::MAX, &wanted);
    }

    /// The candidates of the best insertions.
    pub fn best(mut self, context: &Context, most: usize, forced: usize) -> Vec<Candidate> {
        self.0.sort_by(|a, b| b.merit.total_cmp(&a.merit));
        let equations =
            self.0.iter().flat_map(|one| one.equations(context).into_iter().map(|sum| (sum, one.piece.name)));
        let candidate = |(place, (expression, name))| Candidate {
            expression,
            forced: place < forced,
            sources: vec![name],
        };
        equations.take(most).enumerate().map(candidate).collect()
    }
}

impl Insertion<'_> {
    fn equations(&self, context: &Context) -> Vec<Sum> {
        let scaled = |by: f64| self.piece.term.clone().scaled(Constant::free(by));
        let one_plus = |by: f64| Sum::one_plus(scaled(by));
        let Self { linearised, site, coefficient, piece: Piece { size, .. }, .. } = *self;
        let Edit::Term(position) = site.edit else {
            let mut expression = linearised.expression.clone();
            expression.sum_mut(site.sum).terms.push(scaled(coefficient));
            return vec![expression];
        };
        let at_most = |limit: f64| coefficient.clamp(-limit / size, limit / size);
        let mut factors = vec![
            Term::call(Function::Group, one_plus(coefficient), 1.0),
            Term::call(Function::Group, one_plus(-at_most(TOWARDS_POLE)), -1.0),
            Term::call(Function::Exp, scaled(at_most(MOST_FOLDS)), 1.0),
        ];
        factors.truncate(if self.rank < 2 { 3 } else { 1 });
        let multiplied = |factor: Term| {
            let (mut expression, rows) = (linearised.expression.clone(), context.problem.quick.rows());
            let term = &mut expression.sum_mut(site.sum).terms[position];
            *term = term.times(&factor);
            rebalance(context.problem, term, &site.values[..rows], &site.weight[..rows], context.active);
            expression
        };
        if self.usage == Use::Factor { self.raised() } else { factors }.into_iter().map(multiplied).collect()
    }

    /// The piece to the whole power nearest to what its score suggests, and to that power itself.
    fn raised(&self) -> Vec<Term> {
        let power = self.coefficient.clamp(-8.0, 8.0);
        let is_exponential = self.piece.term.factors[0].function() == Some(Function::Exp);
        // A piece with a fitted scale can trade it against the power.
        let largest =
            if Sum::from(self.piece.term.clone()).free_count() > 0 && !self.piece.signed { 1.0 } else { 8.0 };
        let whole = (!is_exponential)
            .then(|| Constant::fixed(power.abs().round().clamp(1.0, largest).copysign(power)));
        let exponents = whole.into_iter().chain((!self.piece.signed).then_some(Constant::free(power)));
        let base = Base::Call(Function::Group, self.piece.term.clone().into());
        exponents.map(|exponent| Factor { base: base.clone(), exponent }.into()).collect()
    }
}
