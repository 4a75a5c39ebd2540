//! Fitting an expression together with its noise, by iteratively reweighted least squares.

use super::noise::{MOST_GROSS_SHARE, gamma_misfit};
use super::{Fitter, Likelihood, Noise, Sample, quantile};
use crate::eval::Program;
use crate::expression::Sum;
use crate::kernels;

/// Rounds of reweighting, and the optimiser's steps in each. Two rounds usually settle the weights.
const ROUNDS: usize = 4;
const STEPS: usize = 8;
/// A round that gains less than this, in nats a row, is the last.
const SETTLED: f64 = 0.02;
/// Weights that differ by less than this share give much the same fit.
const SAME_WEIGHTS: f64 = 0.15;
/// Normal residuals have a mean square of 2.2 times their median square. Beyond this ratio, a few rows rule it.
const HEAVY_TAILS: f64 = 5.0;
/// Noise of more than this share of a positive response is skewed, since it cannot reach zero.
const SKEWED: f64 = 0.2;

/// How the rows of a sample scatter around an expression.
#[derive(Debug, Clone)]
pub struct Scatter {
    /// The negative log-likelihood, but for a constant.
    pub misfit: f64,
    /// Of no size for classes, whose probabilities fix their own variance.
    pub noise: Noise,
    /// One over each row's standard deviation, and zero for a gross error. For classes, as they were given.
    pub root_weights: Vec<f64>,
}

impl Scatter {
    /// `sample` has the user's weights.
    pub fn around(expression: &Sum, sample: &Sample, fitter: &mut Fitter) -> Self {
        let Sample { target, root_weights: given, .. } = sample;
        if sample.likelihood == Likelihood::Logistic {
            let misfit = fitter.loss(&Program::new(expression), sample) / 2.0;
            return Self { misfit, noise: Noise::default(), root_weights: given.clone() };
        }
        let fitted = fitter.evaluator.evaluate(expression, &sample.table);
        let (mut squares, mut weights) = (vec![0.0; fitted.len()], vec![0.0; fitted.len()]);
        kernels::zip(&mut squares, target, fitted, |y, value| y - value);
        kernels::update(&mut squares, given, |residual, weight| (residual * weight).powi(2));
        kernels::map(&mut weights, fitted, |value| value * value);
        let (noise, mut misfit) = Noise::most_likely(&squares, &weights, target);
        if noise.proportional > SKEWED {
            misfit = misfit.min(gamma_misfit(target, fitted, given));
        }
        kernels::zip(&mut weights, given, fitted, |weight, value| weight / noise.deviation(value));
        kernels::map(&mut squares, given, |root| root * root);
        for row in noise.outliers(target, fitted, Some(&squares)) {
            weights[row] = 0.0;
        }
        Self { misfit, noise, root_weights: weights }
    }
}

impl Fitter {
    /// Fits `expression` to `sample`, first with the root weights `start` and then with those of its own noise.
    pub fn fit_with_noise(
        &mut self,
        mut expression: Sum,
        sample: &Sample,
        start: &[f64],
    ) -> Option<(Sum, Scatter)> {
        // Working weights only stand in for a likelihood, which weighs the rows itself.
        let mut weighted =
            if sample.likelihood == Likelihood::Normal { sample.reweighted(start) } else { sample.clone() };
        let mut best: Option<(Sum, Scatter)> = None;
        for _ in 0..ROUNDS {
            if !self.fit(&mut expression, &weighted, weighted.convergence(STEPS)).is_finite() {
                break;
            }
            let scatter = Scatter::around(&expression, sample, self);
            let gain = best.as_ref().map_or(f64::INFINITY, |best| best.1.misfit) - scatter.misfit;
            if !(gain > 0.0 && scatter.misfit.is_finite()) {
                break;
            }
            let is_settled = are_proportional(&scatter.root_weights, &weighted.root_weights);
            weighted.root_weights.clone_from(&scatter.root_weights);
            best = Some((expression.clone(), scatter));
            if is_settled || gain < SETTLED * sample.rows() as f64 {
                break;
            }
        }
        best
    }

    /// A fit without the rows that lie farthest out, and its root weights, if a few rows rule the residuals.
    ///
    /// Many gross errors pull a fit so far that none stands out from it. They do from this one (least trimmed
    /// squares), which is a start for [`Self::fit_with_noise`].
    pub fn fit_trimmed(&mut self, mut expression: Sum, weighted: &Sample) -> Option<(Sum, Vec<f64>)> {
        let mut trimmed = weighted.clone();
        for round in 0..ROUNDS {
            let mean = self.loss(&Program::new(&expression), weighted) / weighted.rows() as f64;
            let mut squares: Vec<f64> = self.residual.iter().map(|residual| residual * residual).collect();
            let is_heavy = mean > HEAVY_TAILS * quantile(&mut squares, 0.5);
            if weighted.likelihood != Likelihood::Normal || (round == 0 && !is_heavy) {
                return None;
            }
            let edge = quantile(&mut squares, 1.0 - 1.5 * MOST_GROSS_SHARE);
            kernels::zip(
                &mut trimmed.root_weights,
                &weighted.root_weights,
                &self.residual,
                |weight, residual| {
                    if residual * residual > edge { 0.0 } else { weight }
                },
            );
            self.fit(&mut expression, &trimmed, trimmed.convergence(STEPS));
        }
        Some((expression, trimmed.root_weights))
    }
}

fn are_proportional(a: &[f64], b: &[f64]) -> bool {
    let ratio = kernels::sum(a) / kernels::sum(b);
    a.iter().zip(b).all(|(a, b)| (a - ratio * b).abs() <= SAME_WEIGHTS * a)
}
