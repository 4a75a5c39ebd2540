//! Sparse linear regression on a dictionary: add the best piece, drop those that no longer pay, swap.

use crate::Table;
use crate::eval::Evaluator;
use crate::expression::{Constant, Term};
use crate::kernels::{self, dot, finite_or_zero};
use crate::linalg::{Cholesky, gram, least_squares};
use crate::score::Costs;
use crate::search::equations::library::{Basis, Dictionary, Piece, Question, Use, log_magnitudes};

/// Pieces come from this many of the cheapest in the dictionary.
const PIECES: usize = 6144;
/// Pieces are chosen as if there were this many rows, and the shorter result as if there were `FEW_ROWS`.
const CHOOSING_ROWS: f64 = 50.0;
const FEW_ROWS: f64 = 20.0;
/// Members are swapped in a result of at most this many pieces.
const MOST_SWAPPED: usize = 3;

#[derive(Clone)]
pub struct Member {
    pub term: Term,
    /// Its weighted values.
    pub column: Vec<f64>,
    pub signed: bool,
    /// Whether it multiplies the target, and so belongs below the fraction bar.
    pub below: bool,
    cost: f64,
}

impl Member {
    pub fn plain(term: Term, column: Vec<f64>) -> Self {
        Self { term, column, signed: false, below: false, cost: Costs::coefficient(Constant::free(1.0)) }
    }
}

pub struct Pursuit<'a> {
    dictionary: &'a Dictionary,
    table: &'a Table,
    weights: &'a [f64],
    /// The weighted target.
    pub response: Vec<f64>,
    /// The first members are never dropped.
    forced: usize,
    is_ratio: bool,
    floor: f64,
}

fn basis(members: &[Member]) -> Basis {
    Basis::of(members.iter().map(|member| &member.column[..]))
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
        Self {
            dictionary,
            table,
            weights,
            floor: 1e-18 * dot(&response, &response),
            response,
            forced,
            is_ratio,
        }
    }

    /// The best sets of members: short and long ones, grown from `start` and from the best pair.
    pub fn run(&self, start: Vec<Member>, steps: usize, paired: usize) -> Vec<Vec<Member>> {
        let question = Question { weight: self.weights, residual: &self.response, basis: &basis(&start) };
        let pair = self.dictionary.best_pair(&question, paired, self.rows());
        let mut found = Vec::new();
        if let Some(pair) = pair {
            let members = [&start[..], &pair.map(|piece| self.member(piece, false))].concat();
            found.push(members.clone());
            found.extend(self.grow(members, 2));
        }
        found.extend(self.grow(start, steps));
        found
    }

    fn rows(&self) -> f64 {
        self.response.len() as f64
    }

    fn loss(&self, members: &[Member]) -> f64 {
        let mut residual = self.response.clone();
        basis(members).remove_from(&mut residual);
        dot(&residual, &residual) + self.floor
    }

    fn length(&self, members: &[Member], trusted: f64) -> f64 {
        0.5 * trusted * self.loss(members).ln() + members.iter().map(|member| member.cost).sum::<f64>()
    }

    fn member(&self, piece: &Piece, below: bool) -> Member {
        let mut column = Evaluator::default().evaluate(&piece.term.clone().into(), self.table).to_vec();
        if self.dictionary.usage() == Use::Factor {
            log_magnitudes(&mut column);
        }
        kernels::multiply(&mut column, if below { &self.response } else { self.weights });
        let plain = Member::plain(piece.term.clone(), column);
        Member { signed: piece.signed, below, cost: plain.cost + piece.cost, ..plain }
    }

    /// The best piece to add, unless none would pay.
    fn next(&self, members: &[Member]) -> Option<Member> {
        let basis = &basis(members);
        let sides = [self.weights, &self.response].into_iter().take(1 + usize::from(self.is_ratio));
        let questions: Vec<_> =
            sides.map(|weight| Question { weight, residual: &self.response, basis }).collect();
        let hits = self.dictionary.scan(&questions, PIECES).into_iter().zip([false, true]);
        let hits = hits.flat_map(|(hits, below)| hits.into_iter().map(move |hit| (hit, below)));
        // Below the bar, a piece that is nearly constant would explain the target by itself.
        let hits = hits
            .filter(|(hit, below)| !below || hit.piece.term.factors.iter().any(|f| f.argument().is_none()));
        let (hit, below) =
            hits.max_by(|a, b| a.0.saving(CHOOSING_ROWS).total_cmp(&b.0.saving(CHOOSING_ROWS)))?;
        (hit.saving(self.rows()) > -3.0).then(|| self.member(hit.piece, below))
    }

    /// The best members on the way for few rows, and for all.
    fn grow(&self, mut members: Vec<Member>, steps: usize) -> Vec<Vec<Member>> {
        let mut path = Vec::new();
        while path.len() < steps.min(self.response.len() / 4) && self.loss(&members) > 2.0 * self.floor {
            let Some(next) = self.next(&members) else { break };
            members.push(next);
            self.prune(&mut members);
            if members.len() <= self.forced.max(1) + MOST_SWAPPED && path.len() == 1 {
                self.swap(&mut members);
            }
            path.push(members.clone());
        }
        let best = |trusted: f64| {
            path.iter().min_by(|a, b| self.length(a, trusted).total_cmp(&self.length(b, trusted)))
        };
        [FEW_ROWS, self.rows()].into_iter().filter_map(best).cloned().collect()
    }

    /// Replaces each older piece by the best one given the others, where that is better.
    fn swap(&self, members: &mut Vec<Member>) {
        for place in self.forced.max(1)..members.len() - 1 {
            let mut changed = members.clone();
            changed.remove(place);
            let Some(next) = self.next(&changed) else { continue };
            changed.insert(place, next);
            if self.length(&changed, CHOOSING_ROWS) < self.length(members, CHOOSING_ROWS) {
                *members = changed;
            }
        }
    }

    /// Drops members, the newest and the forced aside, while one no longer pays for itself.
    fn prune(&self, members: &mut Vec<Member>) {
        loop {
            let columns: Vec<&[f64]> = members.iter().map(|member| &member.column[..]).collect();
            let loss = self.loss(members) + 100.0 * self.floor;
            let (coefficients, inverse) =
                (least_squares(&columns, &self.response), Cholesky::new(gram(&columns)).inverse());
            let profit = |place: usize| {
                let rise = finite_or_zero(coefficients[place].powi(2) / inverse[place * (members.len() + 1)]);
                members[place].cost - 0.5 * self.rows() * (rise / loss).ln_1p()
            };
            let places = (self.forced..members.len() - 1).filter(|&place| profit(place) > 0.0);
            let Some(worst) = places.max_by(|&a, &b| profit(a).total_cmp(&profit(b))) else { return };
            members.remove(worst);
        }
    }
}
