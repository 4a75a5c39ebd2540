//! Fitting an expression together with its noise, by iteratively reweighted least squares.

use super::noise::MOST_GROSS_SHARE;
use super::{Fitter, Likelihood, Sample, Scatter, quantile};
use crate::eval::{Bounds, Program};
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

impl Fitter {
    /// Fits `expression` to `sample`, first with the root weights `start` and then with those of its own noise.
    pub fn fit_with_noise(
        &mut self,
        mut expression: Sum,
        sample: &Sample,
        start: &[f64],
        bounds: &[Bounds],
    ) -> Option<(Sum, Scatter)> {
        // Working weights only stand in for a likelihood, which weighs the rows itself.
        let is_squares = sample.likelihood.is_squares();
        let mut weighted = if is_squares { sample.reweighted(start) } else { sample.clone() };
        if matches!(sample.likelihood, Likelihood::Counts { .. } | Likelihood::Student { .. }) {
            weighted.likelihood = Scatter::around(&expression, sample, self).likelihood;
        }
        let mut best: Option<(Sum, Scatter)> = None;
        for _ in 0..ROUNDS {
            let mut program = Program::new(&expression).bounded(bounds);
            if !self.fit_program(&mut program, &weighted, weighted.convergence(STEPS)).is_finite() {
                break;
            }
            program.write_to(&mut expression);
            let scatter = Scatter::around(&expression, sample, self);
            let gain = best.as_ref().map_or(f64::INFINITY, |best| best.1.misfit) - scatter.misfit;
            if !(gain > 0.0 && scatter.misfit.is_finite()) {
                break;
            }
            let is_settled = if is_squares {
                let before = std::mem::replace(&mut weighted.root_weights, scatter.root_weights.clone());
                are_proportional(&scatter.root_weights, &before)
            } else {
                weighted.likelihood = scatter.likelihood.clone();
                sample.likelihood.is_logistic()
            };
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
            if !matches!(weighted.likelihood, Likelihood::Normal) || (round == 0 && !is_heavy) {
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
