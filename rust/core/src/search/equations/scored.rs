//! Fitting a candidate on all rows of the search, and scoring it.

use super::problem::Problem;
use crate::expression::{Sum, Term};
use crate::fit::{Fitter, Likelihood, Sample, quantile};
use crate::score::{Score, depends_on_units, form_cost, with_fitted_scales};

/// An Occam factor from which the data pin a constant: to a third of a percent, or so.
const PINNED: f64 = 6.0;

/// An equation with its constants fitted on all rows of the search.
#[derive(Debug, Clone)]
pub struct Scored {
    pub expression: Sum,
    pub score: Score,
    /// How long it is: its nats but for the misfit, and with no charge for precision beyond what pins a constant.
    pub cost: f64,
    /// The names of the pieces and moves that led to it.
    pub sources: Vec<&'static str>,
}

impl Scored {
    pub fn length(&self) -> f64 {
        self.score.length()
    }
}

/// The three samples as least-squares problems, with the weights that one equation gives their rows.
///
/// For classes and robust losses the target is that equation's working response, so every move serves any likelihood.
#[derive(Clone)]
pub struct Weighted {
    pub all: Sample,
    pub broad: Sample,
    pub quick: Sample,
}

impl Weighted {
    pub fn around(problem: &Problem, entry: &Scored) -> Self {
        Self::of(problem, problem.all.working(&entry.expression, &mut Fitter::default()))
    }

    /// The same, but the rows that were set aside as gross errors have the median weight.
    pub fn with_outliers(mut self, problem: &Problem) -> Self {
        let median = quantile(&mut self.all.root_weights.clone(), 0.5);
        self.all.root_weights.iter_mut().filter(|weight| **weight == 0.0).for_each(|weight| *weight = median);
        Self::of(problem, self.all)
    }

    fn of(problem: &Problem, all: Sample) -> Self {
        let [broad, quick] = [&problem.broad, &problem.quick].map(|Sample { table, .. }| Sample {
            table: table.clone(),
            target: all.target[..table.rows()].to_vec(),
            root_weights: all.root_weights[..table.rows()].to_vec(),
            likelihood: Likelihood::Normal,
        });
        Self { all, broad, quick }
    }
}

/// The cost of an equation's form, or `None` if the user's limits or the number of rows rule it out.
fn admitted_cost(problem: &Problem, expression: &Sum) -> Option<f64> {
    let (rows, free) = (problem.all.rows(), expression.free_count());
    let has_intercept = expression.terms.iter().any(Term::is_constant) && !expression.columns().is_empty();
    let is_barred = (free > 1 && 2 * free > rows) || (problem.intercept == Some(false) && has_intercept);
    if is_barred { None } else { form_cost(expression, None, problem.costs, &problem.limits) }
}

/// Fits and scores `expression`, starting from these root weights.
///
/// Unless the data pin its constants, a form with exact scales must beat the same form with fitted ones.
pub fn fit_and_score(
    problem: &Problem,
    expression: Sum,
    start: &[f64],
    fitter: &mut Fitter,
) -> Option<Scored> {
    let entry = as_it_stands(problem, expression, start, fitter)?;
    let dimensions = problem.scorer.dimensions();
    let is_pinned = entry.score.constants > PINNED * entry.expression.free_count() as f64;
    if is_pinned || !depends_on_units(&entry.expression, dimensions) {
        return Some(entry);
    }
    let scaled =
        as_it_stands(problem, with_fitted_scales(entry.expression.clone(), dimensions), start, fitter);
    Some(scaled.filter(|scaled| scaled.length() < entry.length()).unwrap_or(entry))
}

fn as_it_stands(problem: &Problem, expression: Sum, start: &[f64], fitter: &mut Fitter) -> Option<Scored> {
    admitted_cost(problem, &expression)?;
    let (expression, scatter) = fitter.fit_with_noise(expression, &problem.all, start, &[])?;
    let expression = problem.tidy(expression);
    let score = problem.scorer.score(&expression, admitted_cost(problem, &expression)?, &scatter, fitter)?;
    let cost =
        score.form + score.extrapolation + score.constants.min(PINNED * expression.free_count() as f64);
    Some(Scored { expression, score, cost, sources: Vec::new() })
}
