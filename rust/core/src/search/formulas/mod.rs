//! Formulas that are given whole, as standard families and the user's guesses are: each is fitted and scored.

mod given;
mod global;
mod linear;
mod starts;

use std::f64::consts::SQRT_2;

pub use self::given::{fit_each, fit_given};
use self::global::{Effort, GlobalFit};
use self::starts::Extent;
use crate::Result;
use crate::eval::{Bounds, Evaluator, Program};
use crate::expression::{Constant, Sum, Term};
use crate::fit::{Fitter, Likelihood, Observed, Sample, Scatter, quantile};
use crate::kernels::{self, dot};
use crate::limits::Limits;
use crate::score::{Score, Scorer};
use crate::work::{self, Stop};

/// Starts are tried on this many rows, and scores taken on this many.
const START_ROWS: usize = 128;
const SCORED_ROWS: usize = 2048;
/// A target of one sign that spans this ratio may have proportional noise, so it is also fitted in relative terms.
const WIDE_RATIO: f64 = 4.0;
/// Under a robust loss, a start also gives little weight to targets this many median distances from the median.
const FAR_OUT: f64 = 4.0;
/// Optional formulas of up to this many parameters are always tried. Those with two more are tried for as long
/// as the best so far leaves neighbouring residuals correlated, by this many standard errors.
const FEW_PARAMETERS: usize = 4;
const PATTERN: f64 = 0.5;

/// A formula to fit.
#[derive(Debug, Clone)]
pub struct Formula {
    pub expression: Sum,
    /// For each entry of its table of parameters.
    pub bounds: Vec<Bounds>,
    /// The nats of its form.
    pub cost: f64,
    /// Whether it may be passed over when a shorter one leaves no pattern, or the data leave a constant open.
    pub optional: bool,
}

/// A formula at its best constants.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// Its position among the formulas.
    pub index: usize,
    pub expression: Sum,
    pub score: Score,
}

/// The formulas that can be fitted, the shortest description first. Neighbouring rows are neighbours in a column.
pub fn fit_all(
    observed: Observed,
    formulas: &[Formula],
    limits: &Limits,
    stop: &Stop,
) -> Result<Vec<Fitted>> {
    let (height, width) = observed.matrix.dim();
    let columns: Vec<usize> = (0..width).collect();
    let scorer = Scorer::new(Sample::of(observed, spaced(height, SCORED_ROWS).into_iter(), &columns), limits);
    let extents = Extent::of_all(&scorer.sample.table);
    let weightings = weightings(&scorer.sample, &spaced(scorer.sample.rows(), START_ROWS));
    let size = |formula: &Formula| Program::new(&formula.expression).parameters.len();
    let round = |formula: &Formula| {
        if formula.optional { size(formula).saturating_sub(FEW_PARAMETERS).div_ceil(2) } else { 0 }
    };
    let mut found: Vec<Fitted> = Vec::new();
    for number in 0..=formulas.iter().map(round).max().unwrap_or(0) {
        if found
            .first()
            .is_some_and(|best| best.score.exact || !leaves_a_pattern(&best.expression, &scorer.sample))
        {
            break;
        }
        let due = formulas.iter().enumerate().filter(|(_, formula)| round(formula) == number);
        let fits = work::map(due, |(index, formula)| {
            let fits = weightings.iter().filter(|_| !stop.is_raised());
            let fits = fits.filter_map(|weighting| fit_one(formula, &scorer, weighting, &extents));
            let best = fits.min_by(|a, b| a.1.length().total_cmp(&b.1.length()));
            best.map(|(expression, score)| Fitted { index, expression, score })
        });
        stop.check()?;
        found.extend(fits.into_iter().flatten());
        found.sort_by(|a, b| a.score.length().total_cmp(&b.score.length()));
    }
    Ok(found)
}

/// The root weights of all rows, and a few of those rows on which to try starts.
struct Weighting {
    root_weights: Vec<f64>,
    few: Sample,
}

impl Weighting {
    /// The fit under the sample's likelihood, from a `rough` one under these weights.
    fn fit_with_noise(
        &self,
        rough: Sum,
        sample: &Sample,
        bounds: &[Bounds],
        fitter: &mut Fitter,
    ) -> Option<(Sum, Scatter)> {
        let plain = fitter.fit_with_noise(rough, sample, &self.root_weights, bounds)?;
        let trimmed = fitter.fit_trimmed(plain.0.clone(), &sample.reweighted(&plain.1.root_weights));
        let trimmed = trimmed
            .and_then(|(expression, weights)| fitter.fit_with_noise(expression, sample, &weights, bounds));
        Some(trimmed.filter(|trimmed| trimmed.1.misfit < plain.1.misfit).unwrap_or(plain))
    }
}

/// The least-squares problems from which a fit may start, with their starts tried on `rows`.
fn weightings(sample: &Sample, rows: &[usize]) -> Vec<Weighting> {
    let plain = Sample { likelihood: Likelihood::Normal, ..sample.clone() };
    let weighted = |weight: &dyn Fn(f64) -> f64| {
        let mut weighted = plain.clone();
        kernels::update(&mut weighted.root_weights, &sample.target, |root, y| root * weight(y));
        weighted
    };
    let mut all = vec![plain.clone()];
    if sample.likelihood.is_logistic() {
        all[0] = sample.working(&Term::constant(Constant::fixed(0.0)).into(), &mut Fitter::default());
    }
    let least = sample.target.iter().fold(f64::INFINITY, |least, y| least.min(y * sample.target[0].signum()));
    if least > 0.0 && kernels::largest_magnitude(&sample.target) > WIDE_RATIO * least {
        all.push(weighted(&|y| y.abs().recip()));
    }
    if matches!(sample.likelihood, Likelihood::Student { .. } | Likelihood::Quantile(_) | Likelihood::Own(_))
    {
        let median = quantile(&mut sample.target.clone(), 0.5);
        let mut distances: Vec<f64> = sample.target.iter().map(|y| (y - median).abs()).collect();
        let far = FAR_OUT * quantile(&mut distances, 0.5);
        all.extend((far > 0.0).then(|| weighted(&|y| (far / (y - median).abs()).min(1.0).powi(2))));
    }
    all.into_iter().map(|all| Weighting { few: all.take(rows), root_weights: all.root_weights }).collect()
}

fn fit_one(
    formula: &Formula,
    scorer: &Scorer,
    start: &Weighting,
    extents: &[Extent],
) -> Option<(Sum, Score)> {
    let (fitter, sample) = (&mut Fitter::default(), &scorer.sample);
    let effort = Effort::QUICK;
    let global = GlobalFit { sample: &start.few, extents, bounds: &formula.bounds, started: &[], effort };
    let (_, rough) = global.fit(&formula.expression, fitter)?;
    let (expression, scatter) = start.fit_with_noise(rough, sample, &[], fitter)?;
    let is_within = global.is_within_bounds(&Program::new(&expression));
    let score = scorer.score(&expression, formula.cost, &scatter, fitter).filter(|_| is_within)?;
    (score.resolved || !formula.optional).then_some((expression, score))
}

/// At most `most` of `count` positions, from the first to the last. Even steps would alias a wave.
fn spaced(count: usize, most: usize) -> Vec<usize> {
    let last = count.min(most) - 1;
    let edge = |index: usize| index * (count - 1) / last.max(1);
    let within = |index: usize| (edge(index + 1) - edge(index)) as f64 * (index as f64 * SQRT_2).fract();
    (0..last).map(|index| edge(index) + within(index) as usize).chain([count - 1]).collect()
}

fn leaves_a_pattern(expression: &Sum, sample: &Sample) -> bool {
    let Sample { target, root_weights: weights, .. } = sample.working(expression, &mut Fitter::default());
    let mut residual = Evaluator::default().evaluate(expression, &sample.table).to_vec();
    kernels::update(&mut residual, &target, |value, y| y - value);
    kernels::multiply(&mut residual, &weights);
    let correlation = dot(&residual[1..], &residual[..residual.len() - 1]) / dot(&residual, &residual);
    !sample.likelihood.is_logistic() && correlation * (residual.len() as f64).sqrt() > PATTERN
}
