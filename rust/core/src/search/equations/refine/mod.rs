//! From a rough candidate to an equation worth scoring: loosen it, fit it, round it and factor it.

mod relax;
mod round;
mod simplify;
mod spelling;

pub use relax::{rebalance, relax};
pub use round::round;
pub use simplify::simplify;
pub use spelling::respell;

use super::archive::{Archive, skeleton};
use super::library::Library;
use super::problem::Problem;
use super::scored::{Scored, Weighted, fit_and_score};
use crate::eval::Program;
use crate::expression::{Base, Constant, Factor, Sum, Term};
use crate::fit::Fitter;
use crate::score::Costs;
use crate::work;

/// Steps for each candidate as it stands, for the better ones loosened, for the best, and for finalists.
const SCREENING_STEPS: [usize; 3] = [3, 2, 4];
const FINAL_STEPS: usize = 12;
/// A candidate with more loose constants is no law, and fitting it would take the time of many that may be.
const MOST_CONSTANTS: usize = 30;
/// Candidates are ranked, and one copy is rounded, as if there were this many rows.
const RANKING_ROWS: f64 = 60.0;
const ROUNDING_ROWS: f64 = 24.0;
/// A finalist whose loss is within this factor of the best equation's may replace it.
/// One of a known form must beat it by as much.
const CONTENDING: f64 = 1.25;
/// Candidates that share one fitter's memory.
const BATCH: usize = 6;

/// An equation with rough constants, and how it is to be treated.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub expression: Sum,
    /// Whether it is scored whatever its rank: under much noise, the few rows of the screening rank badly.
    pub forced: bool,
    /// The names of the pieces and the move that made it.
    pub sources: Vec<&'static str>,
}

impl Candidate {
    pub fn new(expression: impl Into<Sum>) -> Self {
        Self { expression: expression.into(), forced: false, sources: Vec::new() }
    }

    pub fn forced(expression: Sum) -> Self {
        Self { forced: true, ..Self::new(expression) }
    }
}

/// What the moves, and refining, need to know of the search.
pub struct Context<'a> {
    pub problem: &'a Problem,
    pub archive: &'a Archive,
    pub library: &'a Library,
    /// The equation that the moves change, and the rows as it weighs them.
    pub parent: &'a Sum,
    pub samples: &'a Weighted,
    /// The columns that a loosened term may take up.
    pub active: &'a [usize],
}

struct Screened {
    candidate: Candidate,
    skeleton: u64,
    loss: f64,
    score: f64,
}

/// The first few that are truly different.
fn leaders(screened: Vec<Screened>, most: usize) -> impl Iterator<Item = Candidate> {
    let mut chosen: Vec<Screened> = Vec::new();
    for next in screened {
        // Candidates often meet at one point, or differ only in where they started.
        let same_point = chosen.iter().any(|other| (other.loss / next.loss - 1.0).abs() < 1e-3);
        let relatives = chosen.iter().filter(|other| other.skeleton == next.skeleton).count();
        if chosen.len() < most && !same_point && relatives < 2 {
            chosen.push(next);
        }
    }
    chosen.into_iter().map(|screened| screened.candidate)
}

impl Context<'_> {
    /// Tries every candidate briefly, and finishes the best `finalists`.
    pub fn refine(&self, candidates: &[Candidate], finalists: usize) -> Vec<Scored> {
        let best = |screened: &[Screened], most| {
            screened.iter().take(most).map(|one| one.candidate.clone()).collect::<Vec<_>>()
        };
        let tight = self.screen(candidates, 0);
        let loose = self.screen(&best(&tight, 6 * finalists), 1);
        let loose = self.screen(&best(&loose, 2 * finalists), 2);
        let forced = candidates.iter().filter(|candidate| candidate.forced).cloned();
        let tasks = leaders(loose, finalists)
            .map(|candidate| (candidate, ROUNDING_ROWS))
            .chain(leaders(tight, finalists.div_ceil(2)).map(|candidate| (candidate, RANKING_ROWS)))
            .chain(forced.map(|candidate| (candidate, f64::INFINITY)));
        let finished = work::map(tasks, |(candidate, effective_rows)| self.finish(candidate, effective_rows));
        finished.into_iter().flatten().collect()
    }

    /// Fits each candidate for the few steps of this `pass`, and ranks them.
    fn screen(&self, candidates: &[Candidate], pass: usize) -> Vec<Screened> {
        let screened = work::map(candidates.chunks(BATCH), |batch| {
            let fitter = &mut Fitter::default();
            batch.iter().filter_map(|one| self.fit_briefly(one.clone(), pass, fitter)).collect::<Vec<_>>()
        });
        let mut screened: Vec<Screened> = screened.into_iter().flatten().collect();
        screened.sort_by(|a, b| a.score.total_cmp(&b.score));
        screened
    }

    fn fit_briefly(&self, mut candidate: Candidate, pass: usize, fitter: &mut Fitter) -> Option<Screened> {
        candidate.expression = match pass {
            0 => self.problem.tidy(candidate.expression),
            1 => relax(self.problem, candidate.expression, self.active, &mut fitter.evaluator),
            _ => candidate.expression,
        };
        let (quick, expression) = (&self.samples.quick, &mut candidate.expression);
        if expression.free_count() > MOST_CONSTANTS && expression.nesting() > 0 {
            return None;
        }
        let loss = fitter.fit(expression, quick, quick.convergence(SCREENING_STEPS[pass])).max(quick.floor());
        // On few rows, every loose constant soaks up noise.
        let spare = (quick.rows() as f64 - expression.free_count() as f64).max(1.0);
        let score =
            0.5 * RANKING_ROWS.min(quick.rows() as f64) * (loss / spare).ln() + self.hoped_cost(expression);
        score.is_finite().then_some(Screened { skeleton: skeleton(expression), candidate, loss, score })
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
        let of_term = |term: &Term| {
            let coefficient = if term.coefficient.free { Costs::FREE } else { Costs::TERM + 0.5 };
            coefficient + term.factors.iter().map(of_factor).sum::<f64>()
        };
        expression.terms.iter().map(of_term).sum()
    }

    /// Rounds a finalist as if `effective_rows` counted, and in earnest too if it may be the best.
    fn finish(&self, candidate: Candidate, effective_rows: f64) -> Vec<Scored> {
        let (Candidate { mut expression, sources, .. }, fitter) = (candidate, &mut Fitter::default());
        let Weighted { all, quick, .. } = self.samples;
        let mut rounded = Vec::new();
        let mut contends = true;
        if effective_rows.is_finite() {
            let loss = fitter.fit(&mut expression, quick, quick.convergence(FINAL_STEPS));
            contends =
                loss < CONTENDING * self.quick_loss(&self.archive.best().expression, fitter) + quick.floor();
            rounded.extend(round(self.problem, expression.clone(), quick, effective_rows, fitter));
        }
        rounded
            .extend(contends.then(|| round(self.problem, expression, all, f64::INFINITY, fitter)).flatten());
        rounded.dedup_by_key(|expression| expression.form());
        rounded.retain(|expression| {
            let known =
                self.archive.same_form(expression).map(|known| self.quick_loss(&known.expression, fitter));
            known.is_none_or(|known| self.quick_loss(expression, fitter) < known / CONTENDING)
        });
        let scored =
            rounded.into_iter().filter_map(|sum| fit_and_score(self.problem, sum, &all.root_weights, fitter));
        scored.map(|scored| Scored { sources: sources.clone(), ..scored }).collect()
    }

    fn quick_loss(&self, expression: &Sum, fitter: &mut Fitter) -> f64 {
        fitter.loss(&Program::new(expression), &self.samples.quick)
    }
}

#[cfg(test)]
mod tests;
