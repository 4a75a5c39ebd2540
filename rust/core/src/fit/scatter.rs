//! How rows scatter around fitted values: the size of their noise, their misfit, and their working weights.

use super::likelihood::{STUDENT_FREEDOM, least_rate};
use super::noise::{ROUNDING, gamma_misfit};
use super::pseudo_values::pseudo_values;
use super::{Fitter, Likelihood, Noise, Sample, Variance, quantile};
use crate::expression::Sum;
use crate::kernels;

/// Noise of more than this share of a positive response is skewed, since it cannot reach zero.
const SKEWED: f64 = 0.2;
/// A stated variance stands unless chi-squared lies this many of its standard deviations too high.
const UNDERSTATED: f64 = 2.0;
/// Counts are overdispersed if that gains this many nats, which is Akaike's price of a constant.
const OVERDISPERSED: f64 = 1.0;
/// Proportional noise is at least that of this share of the median value, or a zero would weigh infinitely.
const LEAST_SIZE: f64 = 1e-6;
/// Iterations for a scale or an overdispersion, which by then has settled to several digits.
const ITERATIONS: usize = 12;

/// How the rows of a sample scatter around an expression.
#[derive(Debug, Clone, Default)]
pub struct Scatter {
    /// The negative log-likelihood, but for a constant.
    pub misfit: f64,
    /// Of no size for classes. For counts, `proportional` is the root of the overdispersion. For shares and known
    /// variances, `additive` multiplies the standard deviation that the likelihood states.
    pub noise: Noise,
    /// Whether the size of the noise was estimated from the residuals.
    pub has_scale: bool,
    /// One over each row's standard deviation, and zero for a gross error. For classes, as they were given.
    pub root_weights: Vec<f64>,
    /// What least squares should fit with those weights, where that is not the target.
    pub response: Option<Vec<f64>>,
    /// With its scale or overdispersion at the estimate.
    pub likelihood: Likelihood,
}

impl Scatter {
    /// `sample` has the user's weights.
    pub fn around(expression: &Sum, sample: &Sample, fitter: &mut Fitter) -> Self {
        let fitted = fitter.evaluator.evaluate(expression, &sample.table);
        Self::of(&sample.likelihood, fitted, &sample.target, &sample.root_weights)
    }

    /// `given` are the roots of the user's weights, none of them zero.
    pub fn of(likelihood: &Likelihood, fitted: &[f64], target: &[f64], given: &[f64]) -> Self {
        let rows = Rows { fitted, target, given };
        let plain = Self { likelihood: likelihood.clone(), has_scale: true, ..Self::default() };
        match *likelihood {
            Likelihood::Normal => rows.normal(plain),
            Likelihood::Logistic => {
                let misfit = rows.linearised(likelihood).0 / 2.0;
                Self { misfit, has_scale: false, root_weights: given.to_vec(), ..plain }
            }
            Likelihood::Squares(Variance::Proportional) => rows.proportional(plain),
            Likelihood::Squares(variance) => rows.dispersed(plain, variance == Variance::Known),
            Likelihood::Shares { has_trials } => rows.dispersed(plain, has_trials),
            Likelihood::Counts { .. } => rows.counts(),
            Likelihood::Student { .. } => {
                let scale = rows.student_scale();
                let likelihood = Likelihood::Student { scale };
                let misfit = rows.count() * scale.ln() + rows.linearised(&likelihood).0 / 2.0;
                let noise = Noise { additive: scale, proportional: 0.0 };
                rows.with_pseudo_values(Self { misfit, noise, likelihood, ..plain })
            }
            Likelihood::Quantile(_) | Likelihood::Own(_) => {
                // The nats that a row holds about a quantile, under normal noise, for each e-fold of the loss.
                let nats = match *likelihood {
                    Likelihood::Quantile(level) => 0.637 * (4.0 * level * (1.0 - level)).powf(0.6),
                    _ => 0.5,
                };
                let loss = rows.linearised(likelihood).0;
                let misfit = nats * rows.count() * if loss < 0.0 { f64::NAN } else { loss.ln().max(-700.0) };
                let noise = Noise::most_likely(&rows.squares(), &rows.sizes(), target).0;
                rows.with_pseudo_values(Self { misfit, noise, ..plain })
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    fitted: &'a [f64],
    target: &'a [f64],
    given: &'a [f64],
}

impl Rows<'_> {
    fn count(self) -> f64 {
        self.target.len() as f64
    }

    /// The loss, the root weights and the weighted residuals.
    fn linearised(self, likelihood: &Likelihood) -> (f64, Vec<f64>, Vec<f64>) {
        let (mut seed, mut residual) = (Vec::new(), Vec::new());
        (likelihood.linearise(self.fitted, self.target, self.given, &mut seed, &mut residual), seed, residual)
    }

    fn squares(self) -> Vec<f64> {
        let mut squares = vec![0.0; self.fitted.len()];
        kernels::zip(&mut squares, self.target, self.fitted, |y, value| y - value);
        kernels::update(&mut squares, self.given, |residual, root| (residual * root).powi(2));
        squares
    }

    fn sizes(self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.fitted.len()];
        kernels::map(&mut sizes, self.fitted, |value| value * value);
        sizes
    }

    /// The variance that rounding alone leaves, for rows of these root weights.
    fn rounding(self, root_weights: &[f64]) -> f64 {
        let total = kernels::total(self.target, root_weights, |y, root| (ROUNDING * y * root).powi(2));
        (total / self.count()).max(f64::MIN_POSITIVE)
    }

    fn normal(self, plain: Scatter) -> Scatter {
        let (Self { fitted, target, given }, mut squares, mut weights) = (self, self.squares(), self.sizes());
        let (noise, mut misfit) = Noise::most_likely(&squares, &weights, target);
        if noise.proportional > SKEWED {
            misfit = misfit.min(gamma_misfit(target, fitted, given));
        }
        kernels::zip(&mut weights, given, fitted, |weight, value| weight / noise.deviation(value));
        kernels::map(&mut squares, given, |root| root * root);
        for row in noise.outliers(target, fitted, Some(&squares)) {
            weights[row] = 0.0;
        }
        Scatter { misfit, noise, root_weights: weights, ..plain }
    }

    fn proportional(self, plain: Scatter) -> Scatter {
        let least = LEAST_SIZE * quantile(&mut self.sizes(), 0.5).sqrt();
        let mut given = self.given.to_vec();
        kernels::update(&mut given, self.fitted, |root, value| root / value.hypot(least));
        let scatter = Rows { given: &given, ..self }.dispersed(plain, false);
        let share = scatter.noise.additive;
        let misfit = scatter.misfit + self.fitted.iter().map(|value| value.hypot(least).ln()).sum::<f64>();
        Scatter { misfit, noise: Noise { additive: share * least, proportional: share }, ..scatter }
    }

    /// With the likelihood's variances multiplied by one factor, which is one if they are `stated` and adequate.
    fn dispersed(self, plain: Scatter, stated: bool) -> Scatter {
        let (loss, mut root_weights, residual) = self.linearised(&plain.likelihood);
        let (rows, rounding) = (self.count(), self.rounding(&root_weights));
        let pearson = kernels::dot(&residual, &residual) / rows + rounding;
        // A squared residual varies more where few successes or failures are expected.
        let is_binomial = matches!(plain.likelihood, Likelihood::Shares { .. });
        let sparse = |root: f64, trials: f64| (root * root / trials - 6.0) / trials;
        let excess = kernels::total(&root_weights, self.given, |root, given| sparse(root, given * given));
        let variance = 2.0 + if is_binomial { excess / rows } else { 0.0 };
        let has_scale = !stated || pearson > 1.0 + UNDERSTATED * (variance.max(0.0) / rows).sqrt();
        let deviation = if has_scale { pearson.sqrt() } else { 1.0 };
        kernels::scale(&mut root_weights, deviation.recip());
        let mean = loss / rows + rounding;
        let misfit = 0.5 * rows * if stated && mean < 1.0 { mean - 1.0 } else { mean.ln() };
        let noise = Noise { additive: deviation, proportional: 0.0 };
        Scatter { misfit, noise, has_scale, root_weights, ..plain }
    }

    /// Poisson, or negative binomial with the overdispersion that makes the Pearson statistic as expected.
    fn counts(self) -> Scatter {
        let rows = self.fitted.iter().zip(self.target).zip(self.given);
        let pairs: Vec<(f64, f64)> = rows
            .map(|((&rate, y), root)| (y * root * root, least_rate(rate, root * root) * root * root))
            .collect();
        let mut estimate = 0.0;
        for _ in 0..2 * ITERATIONS {
            let (mut pearson, mut fall) = (0.0, 0.0);
            for (count, mean) in &pairs {
                let square = (count - mean).powi(2) / (mean * (1.0 + estimate * mean));
                (pearson, fall) = (pearson + square, fall + square * mean / (1.0 + estimate * mean));
            }
            // Newton's step on the statistic's reciprocal, which is nearly linear.
            let step = pearson * (pearson / self.count() - 1.0) / fall;
            if step.is_nan() || step <= 1e-6 * estimate {
                break;
            }
            estimate += step;
        }
        let under = |overdispersion: f64, nats: f64| {
            let likelihood = Likelihood::Counts { overdispersion };
            let (loss, root_weights, _) = self.linearised(&likelihood);
            let (misfit, has_scale) = (loss / 2.0 + nats, overdispersion > 0.0);
            let noise = Noise { additive: 1.0, proportional: overdispersion.sqrt() };
            Scatter { misfit, noise, has_scale, root_weights, response: None, likelihood }
        };
        let poisson = under(0.0, 0.0);
        if estimate == 0.0 {
            return poisson;
        }
        // Where the mean is the count itself, Stirling's formula gives the ratio of the two probabilities.
        let wider = pairs.iter().map(|(count, _)| 0.5 * (estimate * count).ln_1p()).sum::<f64>();
        Some(under(estimate, wider + OVERDISPERSED))
            .filter(|one| one.misfit < poisson.misfit)
            .unwrap_or(poisson)
    }

    fn student_scale(self) -> f64 {
        let (mut squares, rounding) = (self.squares(), self.rounding(self.given));
        let mut variance = 2.0 * quantile(&mut squares, 0.5) + rounding;
        for _ in 0..ITERATIONS {
            let weighted = |square: f64, _| square / (STUDENT_FREEDOM + square / variance);
            variance = (STUDENT_FREEDOM + 1.0) * kernels::total(&squares, &squares, weighted) / self.count()
                + rounding;
        }
        variance.sqrt()
    }

    fn with_pseudo_values(self, scatter: Scatter) -> Scatter {
        let (response, root_weights) =
            pseudo_values(&scatter.likelihood, self.fitted, self.target, self.given);
        let squares = Likelihood::Squares(Variance::Additive);
        let working = Scatter::of(&squares, self.fitted, &response, &root_weights);
        Scatter { root_weights: working.root_weights, response: Some(response), ..scatter }
    }
}
