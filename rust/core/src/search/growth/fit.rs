//! Fitting a model's constants under their priors, and scoring it on rows left out one at a time.

use super::model::{Evaluated, Model, Role};
use super::problem::Problem;
use crate::fit::Likelihood;
use crate::kernels::{self, dot};
use crate::linalg::{Cholesky, cross_products, product};

/// A step that gains fewer nats than this is the last.
const SETTLED: f64 = 0.2;
/// Levenberg-Marquardt: the first damping after a refused step, and how many refusals end the fit.
const FIRST_DAMPING: f64 = 1e-4;
const REFUSALS: usize = 5;
/// No residual variance counts as less than this share of the target's, so an exact fit ends the search.
const EXACT: f64 = 1e-10;
/// A row that decides a constant alone would have an infinite residual when left out.
const MOST_LEVERAGE: f64 = 0.99;

/// A model on the rows.
#[derive(Debug, Clone)]
pub struct Point {
    pub model: Model,
    pub terms: Vec<Evaluated>,
    /// A row's weight and its residual, both in units of the noise.
    pub seed: Vec<f64>,
    pub residual: Vec<f64>,
    values: Vec<f64>,
    /// Minus the log-likelihood, and minus the log-prior.
    misfit: f64,
    penalty: f64,
}

/// A model at its best constants.
#[derive(Debug, Clone)]
pub struct Fitted {
    pub point: Point,
    /// The nats of its errors on rows left out, of its constants and of its parts.
    pub score: f64,
    /// A square root of the constants' covariance, and the Jacobian times it: a nearly orthonormal basis.
    pub spread: Vec<f64>,
    pub basis: Vec<f64>,
}

impl Problem {
    /// The width of a constant's Cauchy prior. Its heavy tail lets the data insist on a large value, as
    /// differences of collinear columns need, yet keeps the log-odds of separable classes finite.
    pub fn prior_width(&self, role: Role) -> f64 {
        match role {
            Role::Intercept => 1e3,
            Role::Coefficient if self.likelihood == Likelihood::Logistic => 4.0,
            Role::Coefficient => 1.5,
            Role::Offset => 2.0,
            Role::Slope => 1.0,
        }
    }

    /// Minus the log-likelihood of `values`, with the seed and the residual.
    fn compare(&self, values: &[f64]) -> (f64, Vec<f64>, Vec<f64>) {
        let (mut seed, mut residual) = (Vec::new(), Vec::new());
        let loss =
            self.likelihood.linearise(values, &self.target, &self.root_weights, &mut seed, &mut residual);
        if self.likelihood == Likelihood::Logistic {
            return (loss / 2.0, seed, residual);
        }
        let variance = loss / self.rows() as f64 + EXACT;
        kernels::scale(&mut seed, variance.sqrt().recip());
        kernels::scale(&mut residual, variance.sqrt().recip());
        (self.rows() as f64 / 2.0 * variance.ln(), seed, residual)
    }

    fn point(&self, mut model: Model) -> Point {
        let terms: Vec<_> =
            model.terms.iter().map(|term| term.evaluate(&self.variables, self.rows())).collect();
        let mut values = vec![0.0; self.rows()];
        for (term, evaluated) in model.terms.iter().zip(&terms) {
            kernels::add_scaled(&mut values, term.coefficient, &evaluated.values);
        }
        let (misfit, seed, residual) = self.compare(&values);
        let mut penalty = 0.0;
        model.each_constant(|value, role| penalty += (*value / self.prior_width(role)).powi(2).ln_1p());
        Point { model, terms, seed, residual, values, misfit, penalty }
    }

    /// The Jacobian, and the curvature and downhill gradient with the prior's share.
    fn linearise(&self, point: &mut Point) -> (Vec<f64>, Vec<f64>, Vec<f64>) {
        let jacobian = point.model.jacobian(&point.terms, &self.variables, &point.seed);
        let size = point.model.size();
        let mut curvature = vec![0.0; size * size];
        cross_products(&mut curvature, &jacobian, &jacobian, self.rows());
        let mut gradient: Vec<f64> = jacobian.chunks(self.rows()).map(|j| dot(j, &point.residual)).collect();
        let mut index = 0;
        point.model.each_constant(|&mut value, role| {
            let stiffness = 2.0 / (self.prior_width(role).powi(2) + value * value);
            curvature[index * (size + 1)] += stiffness;
            gradient[index] -= stiffness * value;
            index += 1;
        });
        (jacobian, curvature, gradient)
    }

    /// A better point, unless none is near.
    fn step(&self, from: &Point, curvature: &[f64], gradient: &[f64], damping: &mut f64) -> Option<Point> {
        for _ in 0..REFUSALS {
            let (mut damped, mut step) = (curvature.to_vec(), gradient.to_vec());
            damped.iter_mut().step_by(step.len() + 1).for_each(|entry| *entry += *damping * curvature[0]);
            Cholesky::new(damped).solve(&mut step);
            if dot(&step, gradient) < SETTLED {
                return None;
            }
            let next = self.point(from.model.moved(step));
            if next.misfit + next.penalty < from.misfit + from.penalty {
                *damping /= 5.0;
                return Some(next);
            }
            *damping = (10.0 * *damping).max(FIRST_DAMPING);
        }
        None
    }

    /// The model after at most `steps` steps. Its score is infinite if it overflows.
    pub fn fit(&self, model: Model, steps: usize) -> Fitted {
        let (mut point, mut damping) = (self.point(model), 0.0);
        let (mut jacobian, mut curvature, mut gradient) = self.linearise(&mut point);
        for _ in 0..steps {
            let Some(next) = self.step(&point, &curvature, &gradient, &mut damping) else { break };
            let gain = point.misfit + point.penalty - next.misfit - next.penalty;
            point = next;
            (jacobian, curvature, gradient) = self.linearise(&mut point);
            if gain < SETTLED {
                break;
            }
        }
        let spread = Cholesky::new(curvature).inverse_root();
        let mut basis = vec![0.0; jacobian.len()];
        product(&mut basis, &jacobian, &spread, gradient.len());
        let terms = point.model.terms.iter().zip(&point.terms);
        // A probability is bounded however large the log-odds grow.
        let terms = terms.filter(|_| self.likelihood == Likelihood::Normal);
        let wildness: f64 = terms.map(|(term, evaluated)| self.wildness(term, evaluated)).sum();
        let score = self.left_out(&point, &basis) + point.penalty + self.cost(&point.model) + wildness;
        Fitted { point, score: if score.is_nan() { f64::INFINITY } else { score }, spread, basis }
    }

    /// Minus the log-likelihood of each row under the fit without it, to first order.
    fn left_out(&self, point: &Point, basis: &[f64]) -> f64 {
        let mut values = vec![0.0; self.rows()];
        for column in basis.chunks(self.rows()) {
            kernels::update(&mut values, column, |leverage, x| leverage + x * x);
        }
        for (row, value) in values.iter_mut().enumerate() {
            let leverage = value.min(MOST_LEVERAGE);
            *value = point.values[row] - leverage / (1.0 - leverage) * point.residual[row] / point.seed[row];
        }
        self.compare(&values).0
    }
}
