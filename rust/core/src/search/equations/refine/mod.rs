//! From a rough candidate to an equation worth judging: loosen it, fit it, round it and factor it.

mod polish;
mod relax;
mod round;
mod spelling;

pub use polish::polish;
pub use relax::{rebalance, relax};
pub use round::round;
pub use spelling::respell;

use super::archive::{Archive, outline};
use super::judge::{Entry, Weighted, judge};
use super::problem::Problem;
use crate::eval::Program;
use crate::expression::{Base, Constant, Factor, Sum};
use crate::fit::Fitter;
use crate::score::Costs;
use crate::work;

/// Steps for every candidate as it stands, for the better ones loosened, for the best of those, and for finalists.
const HEATS: [usize; 3] = [3, 2, 4];
const FINAL_STEPS: usize = 12;
/// A candidate with more loose constants is no law, and fitting it would take the time of many that may be.
const MOST_CONSTANTS: usize = 30;
/// Candidates are ranked, and one copy is rounded, as if there were this many rows.
const RANKING_ROWS: f64 = 60.0;
const ROUNDING_ROWS: f64 = 24.0;
/// A finalist whose loss is within this factor of the best equation's may replace it.
const CONTENDING: f64 = 1.25;
/// Candidates that share one fitter's memory.
const BATCH: usize = 6;

/// An equation with rough constants, and how it is to be treated.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub expression: Sum,
    /// Whether it is judged whatever its rank: under much noise, the few rows of a trial rank badly.
    pub literal: bool,
}

/// What refining needs to know of the search.
pub struct Bench<'a> {
    pub problem: &'a Problem,
    pub archive: &'a Archive,
    pub samples: &'a Weighted,
    /// The columns that a loosened term may take up.
    pub active: &'a [usize],
}

struct Tried {
    expression: Sum,
    outline: u64,
    loss: f64,
    score: f64,
}

/// The first few that are truly different.
fn leaders(tried: Vec<Tried>, most: usize) -> impl Iterator<Item = Sum> {
    let mut chosen: Vec<Tried> = Vec::new();
    for next in tried {
        // Candidates often meet at one point, or differ only in where they started.
        let same_point = chosen.iter().any(|other| (other.loss / next.loss - 1.0).abs() < 1e-3);
        let relatives = chosen.iter().filter(|other| other.outline == next.outline).count();
        if chosen.len() < most && !same_point && relatives < 2 {
            chosen.push(next);
        }
    }
    chosen.into_iter().map(|tried| tried.expression)
}

impl Bench<'_> {
    /// Tries every candidate briefly, and finishes the best `finalists`.
    pub fn refine(&self, candidates: &[Candidate], finalists: usize) -> Vec<Entry> {
        let tight =
            self.heat(candidates, |candidate, _| self.problem.tidy(candidate.expression.clone()), HEATS[0]);
        let loose = |tried: &Tried, fitter: &mut Fitter| {
            relax(self.problem, tried.expression.clone(), self.active, &mut fitter.evaluator)
        };
        let mut tried = self.heat(&tight[..tight.len().min(6 * finalists)], loose, HEATS[1]);
        tried.truncate(2 * finalists);
        let tried = self.heat(&tried, |tried, _| tried.expression.clone(), HEATS[2]);
        let literal = candidates.iter().filter(|candidate| candidate.literal);
        let literal = literal.map(|candidate| (candidate.expression.clone(), f64::INFINITY));
        let tight = leaders(tight, finalists.div_ceil(2)).map(|expression| (expression, RANKING_ROWS));
        let tasks = leaders(tried, finalists)
            .map(|expression| (expression, ROUNDING_ROWS))
            .chain(tight)
            .chain(literal);
        work::map(tasks, |(expression, trusted)| self.finish(expression, trusted))
            .into_iter()
            .flatten()
            .collect()
    }

    /// Fits each entrant for a few steps, and ranks them.
    fn heat<T: Sync>(
        &self,
        entrants: &[T],
        start: impl Fn(&T, &mut Fitter) -> Sum + Sync,
        steps: usize,
    ) -> Vec<Tried> {
        let tried = work::map(entrants.chunks(BATCH), |batch| {
            let fitter = &mut Fitter::default();
            batch
                .iter()
                .filter_map(|entrant| self.try_out(start(entrant, fitter), steps, fitter))
                .collect::<Vec<_>>()
        });
        let mut tried: Vec<Tried> = tried.into_iter().flatten().collect();
        tried.sort_by(|a, b| a.score.total_cmp(&b.score));
        tried
    }

    fn try_out(&self, mut expression: Sum, steps: usize, fitter: &mut Fitter) -> Option<Tried> {
        let quick = &self.samples.quick;
        if expression.free_count() > MOST_CONSTANTS && expression.nesting() > 0 {
            return None;
        }
        let loss = fitter.fit(&mut expression, quick, quick.convergence(steps)).max(quick.floor());
        // On few rows, every loose constant soaks up noise.
        let spare = (quick.rows() as f64 - expression.free_count() as f64).max(1.0);
        let score =
            0.5 * RANKING_ROWS.min(quick.rows() as f64) * (loss / spare).ln() + self.hoped_cost(&expression);
        score.is_finite().then(|| Tried { outline: outline(&expression), expression, loss, score })
    }

    /// The cost that a loose equation will have if its exponents turn out round.
    fn hoped_cost(&self, expression: &Sum) -> f64 {
        let of_factor = |factor: &Factor| {
            let exponent = Constant::fixed((2.0 * factor.exponent.value).round() / 2.0);
            let miss = 8.0 * (factor.exponent.value - exponent.value).abs();
            miss + match &factor.base {
                Base::Column(_) if exponent.value == 0.0 => 0.0,
                Base::Column(column) => self.problem.costs.factor(&Factor::column(*column, exponent.value)),
                Base::Call(function, argument) => {
                    function.cost() + Costs::exponent(exponent, Some(*function)) + self.hoped_cost(argument)
                }
            }
        };
        expression
            .terms
            .iter()
            .map(|term| {
                (if term.coefficient.free { 5.0 } else { 2.0 })
                    + term.factors.iter().map(of_factor).sum::<f64>()
            })
            .sum()
    }

    /// Rounds a finalist as if `trusted` rows counted, and in earnest too if it may be the best.
    fn finish(&self, mut expression: Sum, trusted: f64) -> Vec<Entry> {
        let Weighted { all, quick, .. } = self.samples;
        let fitter = &mut Fitter::default();
        let mut rounded = Vec::new();
        let mut contends = true;
        if trusted.is_finite() {
            let loss = fitter.fit(&mut expression, quick, quick.convergence(FINAL_STEPS));
            contends =
                loss < CONTENDING * self.quick_loss(&self.archive.best().expression, fitter) + quick.floor();
            rounded.extend(round(self.problem, expression.clone(), quick, trusted, fitter));
        }
        let contender = contends.then_some(expression);
        rounded.extend(
            contender.and_then(|expression| round(self.problem, expression, all, f64::INFINITY, fitter)),
        );
        rounded.dedup_by_key(|expression| expression.form());
        rounded.retain(|expression| {
            let known =
                self.archive.same_form(expression).map(|known| self.quick_loss(&known.expression, fitter));
            known.is_none_or(|known| self.quick_loss(expression, fitter) < 0.8 * known)
        });
        rounded
            .into_iter()
            .filter_map(|expression| judge(self.problem, expression, &all.root_weights, fitter))
            .collect()
    }

    fn quick_loss(&self, expression: &Sum, fitter: &mut Fitter) -> f64 {
        fitter.loss(&Program::new(expression), &self.samples.quick)
    }
}

#[cfg(test)]
mod tests;
