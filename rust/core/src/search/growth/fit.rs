//! Fitting an equation's constants under their priors, and scoring it on rows left out one at a time.

use super::design::Design;
use crate::eval::{Program, Role};
use crate::expression::Sum;
use crate::fit::{Convergence, Fitter, Likelihood, NormalEquations, Objective, minimise};
use crate::kernels;
use crate::linalg::{Cholesky, product};

/// The widths of the Cauchy priors, in standard units. A heavy tail lets the data insist on a large value, as
/// differences of collinear columns need, yet keeps the log-odds of separable classes finite.
const INTERCEPT_WIDTH: f64 = 1e3;
const COEFFICIENT_WIDTH: f64 = 1.5;
const LOG_ODDS_WIDTH: f64 = 4.0;
const OFFSET_WIDTH: f64 = 2.0;
const SLOPE_WIDTH: f64 = 1.0;
/// A step that gains less deviance than this moves the constants by under a standard error, and is the last.
const SETTLED: f64 = 1.0;
/// No residual variance counts as less than this share of the target's, so an exact fit ends the search.
const EXACT: f64 = 1e-10;
/// A row that decides a constant alone would have an infinite residual when left out.
const MOST_LEVERAGE: f64 = 0.99;

/// An equation at its best constants. A later fit can take over its memory.
#[derive(Debug, Default)]
pub struct Estimate {
    pub equation: Sum,
    /// The nats of its errors on rows left out, of its constants and of its parts.
    pub score: f64,
    /// The equation on the rows, with the seed and the residual in units of the noise.
    pub program: Program,
    pub fitter: Fitter,
    /// The normal equations with the prior's share, and the Jacobian made nearly orthonormal by them.
    pub normal: NormalEquations,
    pub basis: Vec<f64>,
}

/// Minus twice the log-posterior, with the noise level at its best.
struct Posterior<'a> {
    design: &'a Design,
    equation: &'a mut Sum,
    fitter: &'a mut Fitter,
    /// The constants that the fitter last saw, minus their log-prior, and the normal equations once known.
    latest: (Vec<f64>, f64, Option<NormalEquations>),
}

impl Objective for Posterior<'_> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        let (deviance, noise) = self.design.deviance(self.fitter.loss(program, &self.design.sample));
        kernels::scale(&mut self.fitter.seed, noise.recip());
        kernels::scale(&mut self.fitter.residual, noise.recip());
        let penalty = self.design.priors(program).map(|(value, width)| (value / width).powi(2).ln_1p()).sum();
        // The prior gives nothing to a sign that would need a forbidden sum or difference.
        program.write_to(self.equation);
        let is_allowed = self.design.limits.is_unlimited()
            || self.equation.terms.iter().all(|term| self.design.allows(term));
        let penalty = if is_allowed { penalty } else { f64::INFINITY };
        self.latest = (program.constants.clone(), penalty, None);
        deviance + 2.0 * penalty
    }

    fn normal(&mut self, program: &Program) -> NormalEquations {
        let Fitter { evaluator, residual, jacobian, seed, .. } = self.fitter;
        evaluator.backward(program, seed);
        evaluator.jacobian(program, &self.design.sample.table, jacobian);
        let mut normal = NormalEquations::of_many(jacobian, residual);
        for (j, (value, width)) in self.design.priors(program).enumerate() {
            let (stiffness, unit) =
                (2.0 / (width * width + value * value), program.unit(program.parameters[j]));
            normal.curvature[j * (program.parameters.len() + 1)] += stiffness * unit * unit;
            normal.gradient[j] -= stiffness * value * unit;
        }
        self.latest.2.insert(normal).clone()
    }

    fn scale(&self, _: f64) -> f64 {
        1.0
    }

    /// Levenberg's damping, the same for every constant in standard units, holds back those that the data barely fix.
    fn damped(&self, program: &Program, mut curvature: Vec<f64>, damping: f64) -> Vec<f64> {
        let stiffness = damping * curvature[0] / program.unit(program.parameters[0]).powi(2);
        for (entry, &place) in
            curvature.iter_mut().step_by(program.parameters.len() + 1).zip(&program.parameters)
        {
            *entry += stiffness * program.unit(place).powi(2);
        }
        curvature
    }
}

impl Design {
    pub fn coefficient_width(&self) -> f64 {
        if self.sample.likelihood.is_logistic() { LOG_ODDS_WIDTH } else { COEFFICIENT_WIDTH }
    }

    /// Each parameter's value, and the width of its prior.
    fn priors(&self, program: &Program) -> impl Iterator<Item = (f64, f64)> {
        program.parameters.iter().map(|place| {
            let width = match place.role {
                Role::Coefficient(0) => INTERCEPT_WIDTH,
                Role::Coefficient(term) if program.terms[term].sum == 0 => self.coefficient_width(),
                Role::Coefficient(term) if program.terms[term].factors.is_empty() => OFFSET_WIDTH,
                _ => SLOPE_WIDTH,
            };
            (program.constants[place.constant], width)
        })
    }

    /// Minus twice the log-likelihood that a loss stands for, and the noise level.
    fn deviance(&self, loss: f64) -> (f64, f64) {
        let (rows, variance) = (self.rows() as f64, loss / self.rows() as f64 + EXACT);
        match self.sample.likelihood {
            Likelihood::Logistic => (loss, 1.0),
            _ => (rows * variance.ln(), variance.sqrt()),
        }
    }

    /// The equation after at most `steps` steps. Its score is infinite if it overflows or breaks a limit.
    pub fn fit(&self, mut equation: Sum, steps: usize, spare: Estimate) -> Estimate {
        let (mut program, Estimate { mut fitter, mut basis, .. }) = (Program::new(&equation), spare);
        let latest = (Vec::new(), 0.0, None);
        let mut posterior = Posterior { design: self, equation: &mut equation, fitter: &mut fitter, latest };
        minimise(&mut posterior, &mut program, Convergence { steps, tolerance: SETTLED, floor: f64::MIN });
        if posterior.latest.0 != program.constants {
            posterior.loss(&mut program);
        }
        let normal = posterior.latest.2.take().unwrap_or_else(|| posterior.normal(&program));
        let (penalty, root) = (posterior.latest.1, Cholesky::new(normal.curvature.clone()).inverse_root());
        basis.resize(fitter.jacobian.len(), 0.0);
        product(&mut basis, &fitter.jacobian, &root, normal.gradient.len());
        let score = self.left_out(&fitter, &basis) + penalty + self.price(&equation, &fitter.evaluator);
        let score = if score.is_nan() { f64::INFINITY } else { score };
        Estimate { equation, score, program, fitter, normal, basis }
    }

    /// Minus the log-likelihood of each row under the fit without it, to first order.
    fn left_out(&self, Fitter { evaluator, residual, seed, .. }: &Fitter, basis: &[f64]) -> f64 {
        let (sample, mut values) = (&self.sample, vec![0.0; self.rows()]);
        for column in basis.chunks(self.rows()) {
            kernels::update(&mut values, column, |leverage, x| leverage + x * x);
        }
        for (row, value) in values.iter_mut().enumerate() {
            let leverage = value.min(MOST_LEVERAGE);
            *value = evaluator.sum(0)[row] - leverage / (1.0 - leverage) * residual[row] / seed[row];
        }
        let (seed, residual) = (&mut Vec::new(), &mut Vec::new());
        let loss = sample.likelihood.linearise(&values, &sample.target, &sample.root_weights, seed, residual);
        self.deviance(loss).0 / 2.0
    }
}
