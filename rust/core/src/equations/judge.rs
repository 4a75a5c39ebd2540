//! The description length of a fitted equation: its parts, and the rows given the equation.

use super::plausible;
use super::problem::Problem;
use crate::expr::{Sum, Term};
use crate::fit::{Fitter, Noise, Patience, Sample};
use crate::kernels;

/// Nats for each constant that has to carry a unit.
const UNIT_BREACH: f64 = 0.7;
/// Precise data ask for more digits of each constant: this many nats for each nat of precision, up to a limit.
const DIGITS: f64 = 0.3;
const MOST_PRECISION: f64 = 7.0;
/// An equation whose residuals are a smaller share of the target is exact.
const EXACT: f64 = 1e-10;

/// An equation with its constants fitted on all rows of the search.
#[derive(Debug, Clone)]
pub struct Entry {
    pub expression: Sum,
    /// The nats of its parts, with penalties.
    pub cost: f64,
    /// The negative log-likelihood of the rows.
    pub misfit: f64,
    pub noise: Noise,
    pub exact: bool,
}

impl Entry {
    pub fn length(&self) -> f64 {
        self.cost + self.misfit
    }
}

/// The three samples, with each row weighted by the noise that one equation expects on it.
#[derive(Clone)]
pub struct Weighted {
    pub all: Sample,
    pub broad: Sample,
    pub quick: Sample,
}

impl Weighted {
    pub fn new(problem: &Problem, root_weights: &[f64]) -> Self {
        let [all, broad, quick] = [&problem.all, &problem.broad, &problem.quick]
            .map(|sample| Sample { root_weights: root_weights[..sample.rows()].to_vec(), ..sample.clone() });
        Self { all, broad, quick }
    }

    pub fn around(problem: &Problem, entry: &Entry) -> Self {
        let mut fitter = Fitter::default();
        let fitted = fitter.evaluator.evaluate(&entry.expression, &problem.all.table);
        Self::new(problem, &root_weights(problem, entry.noise, fitted))
    }
}

/// One over each row's noise, and zero for a gross error.
fn root_weights(problem: &Problem, noise: Noise, fitted: &[f64]) -> Vec<f64> {
    let Sample { target, root_weights: given, .. } = &problem.all;
    let mut weights = vec![0.0; fitted.len()];
    kernels::zip(&mut weights, given, fitted, |weight, value| weight / noise.deviation(value));
    let squares: Vec<f64> = given.iter().map(|root| root * root).collect();
    for row in noise.outliers(target, fitted, Some(&squares)) {
        weights[row] = 0.0;
    }
    weights
}

/// The loss below which a fit on `sample` is exact.
pub fn floor(sample: &Sample) -> f64 {
    kernels::total(&sample.target, &sample.root_weights, |y, weight| (1e-3 * EXACT * y * weight).powi(2))
}

pub fn patience(sample: &Sample, steps: usize) -> Patience {
    Patience { steps, tolerance: 0.5 / sample.rows() as f64, floor: floor(sample) }
}

/// The cost of an equation's parts, or `None` if the user's limits or the number of rows rule it out.
pub fn admitted_cost(problem: &Problem, expression: &Sum) -> Option<f64> {
    let (rows, free) = (problem.all.rows() as f64, expression.free_count() as f64);
    let has_intercept = expression.terms.iter().any(Term::is_constant) && !expression.columns().is_empty();
    let barred = free > 1.0 && 2.0 * free > rows || (problem.intercept == Some(false) && has_intercept);
    if barred || !problem.limits.allows(expression) {
        return None;
    }
    // With few rows to spare, the fitted noise is too small by more than the usual charge makes up for.
    let small_sample = free * (free + 1.0) / (rows - free - 1.0).max(1.0);
    let breaches = problem.limits.unit_breaches(expression, true)? as f64;
    Some(problem.costs.sum(expression) + small_sample + UNIT_BREACH * breaches)
}

/// Fits `expression` on all rows, first with the weights of `start` and then with its own.
pub fn judge(problem: &Problem, mut expression: Sum, start: &Sample, fitter: &mut Fitter) -> Option<Entry> {
    admitted_cost(problem, &expression)?;
    let mut sample = start.clone();
    let mut best: Option<(Sum, Noise, f64)> = None;
    for _ in 0..4 {
        if !fitter.fit(&mut expression, &sample, patience(&sample, 8)).is_finite() {
            break;
        }
        let fitted = fitter.evaluator.evaluate(&expression, &sample.table);
        let (noise, misfit) = likeliest_noise(&problem.all, fitted);
        if !misfit.is_finite() {
            break;
        }
        let gain = best.as_ref().map_or(f64::INFINITY, |best| best.2 - misfit);
        if gain > 0.0 {
            best = Some((expression.clone(), noise, misfit));
        }
        let weights = root_weights(problem, noise, fitted);
        if gain < 0.02 * sample.rows() as f64 || are_proportional(&weights, &sample.root_weights) {
            break;
        }
        sample.root_weights = weights;
    }
    let (expression, noise, misfit) = best?;
    let expression = problem.tidy(expression);
    let penalty = plausible::penalty(problem, &expression, &mut fitter.evaluator)?;
    let mean_square = kernels::total(&problem.all.target, &problem.all.root_weights, |y, w| (y * w).powi(2));
    let size = (mean_square / sample.rows() as f64).sqrt();
    let precision = (size / noise.deviation(size)).max(1.0).ln().min(MOST_PRECISION);
    let cost =
        admitted_cost(problem, &expression)? + penalty + DIGITS * precision * expression.free_count() as f64;
    Some(Entry { expression, cost, misfit, noise, exact: noise.deviation(size) <= EXACT * size })
}

fn likeliest_noise(sample: &Sample, fitted: &[f64]) -> (Noise, f64) {
    let (mut squares, mut sizes) = (vec![0.0; fitted.len()], vec![0.0; fitted.len()]);
    kernels::zip(&mut squares, &sample.target, fitted, |y, value| y - value);
    kernels::update(&mut squares, &sample.root_weights, |residual, weight| (residual * weight).powi(2));
    kernels::map(&mut sizes, fitted, |value| value * value);
    Noise::most_likely(&squares, &sizes)
}

/// Whether two sets of weights would give the same fit.
fn are_proportional(a: &[f64], b: &[f64]) -> bool {
    let ratio = kernels::sum(a) / kernels::sum(b);
    a.iter().zip(b).all(|(a, b)| (a - ratio * b).abs() <= 0.15 * a)
}
