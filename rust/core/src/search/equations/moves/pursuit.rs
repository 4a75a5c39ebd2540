//! Sparse linear regression on a dictionary: add the best piece, drop those that no longer pay, swap.

use crate::Table;
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Term};
use crate::kernels::{self, dot, finite_or_zero};
use crate::linalg::{Cholesky, gram, least_squares};
use crate::score::Costs;
use crate::search::equations::library::{Basis, Dictionary, Piece, ScoreTest, Use, log_magnitudes};

/// Pieces come from this many of the cheapest in the dictionary.
const PIECES: usize = 6144;
/// Pieces are chosen as if there were this many rows, and the shorter result as if there were `FEW_ROWS`.
const CHOOSING_ROWS: f64 = 50.0;
const FEW_ROWS: f64 = 20.0;
/// Regressors are swapped in a result of at most this many pieces.
const MOST_SWAPPED: usize = 3;

#[derive(Clone)]
pub struct Regressor {
    pub name: &'static str,
    pub term: Term,
    /// Its weighted values.
    pub column: Vec<f64>,
    pub signed: bool,
    /// Whether it multiplies the target, and so belongs below the fraction bar.
    pub below: bool,
    cost: f64,
}

impl Regressor {
    pub fn plain(term: Term, column: Vec<f64>) -> Self {
        Self { name: "", term, column, signed: false, below: false, cost: Costs::FREE }
    }
}

pub struct Pursuit<'a> {
    dictionary: &'a Dictionary,
    table: &'a Table,
    weights: &'a [f64],
    /// The weighted target.
    pub response: Vec<f64>,
    /// The first regressors are never dropped.
    pub forced: usize,
    is_ratio: bool,
    floor: f64,
}

pub fn columns(regressors: &[Regressor]) -> Vec<&[f64]> {
    regressors.iter().map(|regressor| &regressor.column[..]).collect()
}

impl<'a> Pursuit<'a> {
    pub fn new(
        dictionary: &'a Dictionary,
        table: &'a Table,
        target: &[f64],
        weights: &'a [f64],
        forced: usize,
        is_ratio: bool,
    ) -> Self {
        let mut response = target.to_vec();
        kernels::multiply(&mut response, weights);
        let floor = 1e-18 * dot(&response, &response);
        Self { dictionary, table, weights, response, forced, is_ratio, floor }
    }

    /// The best sets of regressors: short and long ones, grown from `start` and from the best pair.
    pub fn run(&self, start: Vec<Regressor>, steps: usize, paired: usize) -> Vec<Vec<Regressor>> {
        let test =
            ScoreTest { weight: self.weights, residual: &self.response, basis: &Basis::of(columns(&start)) };
        let pair = self.dictionary.best_pair(&test, paired, self.rows());
        let mut found = Vec::new();
        if let Some(pair) = pair {
            let regressors = [&start[..], &pair.map(|piece| self.regressor(piece, false))].concat();
            found.push(regressors.clone());
            found.extend(self.grow(regressors, 2));
        }
        found.extend(self.grow(start, steps));
        found
    }

    /// The `most` cheapest pieces over a linear sum that holds `column`, less those that do not pay.
    ///
    /// The terms of such a ratio explain little one at a time, and its denominator need not have a constant.
    pub fn eliminate(&self, column: usize, most: usize) -> Vec<Regressor> {
        let over = Term::from(Factor::column(column, -1.0));
        let divided = |piece: &Piece| Piece { term: piece.term.times(&over), ..piece.clone() };
        let one =
            Piece { name: "", term: Term::constant(Constant::ONE), cost: 0.0, signed: false, size: 1.0 };
        let pieces: Vec<&Piece> =
            self.dictionary.columns().take(most).map(|(piece, _)| piece).chain([&one]).collect();
        let is_linear = |piece: &&&Piece| match &piece.term.factors[..] {
            [only] => only.exponent.is(1.0) && only.base != Base::Column(column),
            factors => factors.is_empty(),
        };
        let below = pieces.iter().filter(is_linear).map(|piece| self.regressor(&divided(piece), true));
        let mut regressors =
            below.chain(pieces.iter().map(|piece| self.regressor(&divided(piece), false))).collect();
        self.prune(&mut regressors);
        regressors
    }

    fn rows(&self) -> f64 {
        self.response.len() as f64
    }

    fn loss(&self, regressors: &[Regressor]) -> f64 {
        let mut residual = self.response.clone();
        Basis::of(columns(regressors)).remove_from(&mut residual);
        dot(&residual, &residual) + self.floor
    }

    fn length(&self, regressors: &[Regressor], effective_rows: f64) -> f64 {
        0.5 * effective_rows * self.loss(regressors).ln()
            + regressors.iter().map(|regressor| regressor.cost).sum::<f64>()
    }

    fn regressor(&self, piece: &Piece, below: bool) -> Regressor {
        let mut column = Evaluator::default().evaluate(&piece.term.clone().into(), self.table).to_vec();
        if self.dictionary.usage() == Use::Factor {
            log_magnitudes(&mut column);
        }
        kernels::multiply(&mut column, if below { &self.response } else { self.weights });
        let plain = Regressor::plain(piece.term.clone(), column);
        Regressor { name: piece.name, signed: piece.signed, below, cost: plain.cost + piece.cost, ..plain }
    }

    /// The best piece to add, unless none would pay.
    fn next(&self, regressors: &[Regressor]) -> Option<Regressor> {
        let basis = &Basis::of(columns(regressors));
        let sides = [self.weights, &self.response].into_iter().take(1 + usize::from(self.is_ratio));
        let tests: Vec<_> =
            sides.map(|weight| ScoreTest { weight, residual: &self.response, basis }).collect();
        let hits = self.dictionary.scan(&tests, PIECES).into_iter().zip([false, true]);
        let hits = hits.flat_map(|(hits, below)| hits.into_iter().map(move |hit| (hit, below)));
        // Below the bar, a piece that is nearly constant would explain the target by itself.
        let has_column = |term: &Term| term.factors.iter().any(|factor| factor.argument().is_none());
        let hits = hits.filter(|(hit, below)| !below || has_column(&hit.piece.term));
        let (hit, below) =
            hits.max_by(|a, b| a.0.saving(CHOOSING_ROWS).total_cmp(&b.0.saving(CHOOSING_ROWS)))?;
        (hit.saving(self.rows()) > -3.0).then(|| self.regressor(hit.piece, below))
    }

    /// The best regressors on the way for few rows, and for all.
    fn grow(&self, mut regressors: Vec<Regressor>, steps: usize) -> Vec<Vec<Regressor>> {
        let mut path = Vec::new();
        while path.len() < steps.min(self.response.len() / 4) && self.loss(&regressors) > 2.0 * self.floor {
            let Some(next) = self.next(&regressors) else { break };
            regressors.push(next);
            self.prune(&mut regressors);
            if regressors.len() <= self.forced.max(1) + MOST_SWAPPED && path.len() == 1 {
                self.swap(&mut regressors);
            }
            path.push(regressors.clone());
        }
        let best = |effective_rows: f64| {
            path.iter()
                .min_by(|a, b| self.length(a, effective_rows).total_cmp(&self.length(b, effective_rows)))
        };
        [FEW_ROWS, self.rows()].into_iter().filter_map(best).cloned().collect()
    }

    /// Replaces each older piece by the best one given the others, where that is better.
    fn swap(&self, regressors: &mut Vec<Regressor>) {
        for place in self.forced.max(1)..regressors.len() - 1 {
            let mut changed = regressors.clone();
            changed.remove(place);
            let Some(next) = self.next(&changed) else { continue };
            changed.insert(place, next);
            if self.length(&changed, CHOOSING_ROWS) < self.length(regressors, CHOOSING_ROWS) {
                *regressors = changed;
            }
        }
    }

    /// Drops regressors, the newest and the forced aside, while one no longer pays for itself.
    fn prune(&self, regressors: &mut Vec<Regressor>) {
        loop {
            let columns = columns(regressors);
            let loss = self.loss(regressors) + 100.0 * self.floor;
            let (coefficients, inverse) =
                (least_squares(&columns, &self.response), Cholesky::new(gram(&columns)).inverse());
            let profit = |place: usize| {
                let rise =
                    finite_or_zero(coefficients[place].powi(2) / inverse[place * (regressors.len() + 1)]);
                regressors[place].cost - 0.5 * self.rows() * (rise / loss).ln_1p()
            };
            let places = (self.forced..regressors.len() - 1).filter(|&place| profit(place) > 0.0);
            let Some(worst) = places.max_by(|&a, &b| profit(a).total_cmp(&profit(b))) else { return };
            regressors.remove(worst);
        }
    }
}
