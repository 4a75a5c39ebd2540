//! How a response scatters around an expression. Each likelihood reduces to a weighted least-squares step.

use std::sync::Arc;

use super::own_loss::OwnLoss;
use crate::kernels::{self, elementary};

/// But for [`Likelihood::Logistic`], the expression predicts the target itself.
#[derive(Debug, Clone, Default)]
pub enum Likelihood {
    /// Its loss is the weighted sum of squared residuals. The noise may grow, and a row may be a gross error.
    #[default]
    Normal,
    /// The same loss, under noise of a stated kind and with no gross errors.
    Squares(Variance),
    /// Its loss is the deviance, with the expression as the log-odds and the target between 0 and 1.
    Logistic,
    /// A count over its exposure, which is the weight. A count of mean `m` has the variance
    /// `m + overdispersion*m²`.
    Counts {
        overdispersion: f64,
    },
    /// A share of so many trials as the weight says, or else of an unknown number.
    Shares {
        has_trials: bool,
    },
    /// Student's t with [`STUDENT_FREEDOM`] degrees of freedom.
    Student {
        scale: f64,
    },
    /// The check loss, whose least value lies at this quantile.
    Quantile(f64),
    Own(Arc<OwnLoss>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variance {
    Additive,
    Proportional,
    /// One over the weight.
    Known,
}

/// Four lose a tenth of the efficiency under normal noise, and withstand Cauchy's (Lange and others, 1989).
pub const STUDENT_FREEDOM: f64 = 4.0;
/// Keeps a confidently wrong row from taking an infinite step.
const LEAST_VARIANCE: f64 = 1e-10;
/// Below this expected count the variance stays as it is, so the loss is finite wherever a fit may start.
const LEAST_COUNT: f64 = 1e-4;
/// A residual counts as at least this share of the mean one, where a loss has a corner at zero.
const LEAST_RESIDUAL: f64 = 1e-7;

impl Likelihood {
    pub fn is_squares(&self) -> bool {
        matches!(self, Self::Normal | Self::Squares(_))
    }

    pub fn is_logistic(&self) -> bool {
        matches!(self, Self::Logistic)
    }

    /// Returns the loss, and writes the `residual` that the columns `seed * derivative` should explain.
    pub fn linearise(
        &self,
        values: &[f64],
        target: &[f64],
        root_weights: &[f64],
        seed: &mut Vec<f64>,
        residual: &mut Vec<f64>,
    ) -> f64 {
        seed.clear();
        seed.extend_from_slice(root_weights);
        residual.resize(values.len(), 0.0);
        if self.is_logistic() {
            return logistic(values, target, seed, residual);
        }
        kernels::zip(residual, target, values, |y, value| y - value);
        let least = |residual: &[f64]| {
            let mean = kernels::total(residual, residual, |r, _| r.abs()) / residual.len() as f64;
            (LEAST_RESIDUAL * mean).max(f64::MIN_POSITIVE)
        };
        match *self {
            Self::Counts { overdispersion } => by_row(values, target, seed, residual, |mean, y, exposure| {
                counts(mean, y, exposure, overdispersion)
            }),
            Self::Shares { .. } => by_row(values, target, seed, residual, shares),
            Self::Student { scale } => by_row(values, target, seed, residual, |value, y, weight| {
                let (unit, power) = (STUDENT_FREEDOM * scale * scale / weight, STUDENT_FREEDOM + 1.0);
                let square = (y - value).powi(2);
                (power * (square / unit).ln_1p(), power / (unit + square))
            }),
            Self::Quantile(level) => {
                let least = least(residual);
                by_row(values, target, seed, residual, |value, y, weight| {
                    let (slope, distance) = (if y > value { level } else { 1.0 - level }, (y - value).abs());
                    (weight * slope * distance, 0.5 * weight * slope / distance.max(least))
                })
            }
            Self::Own(ref loss) => loss.linearise(values, target, least(residual), seed, residual),
            _ => {
                kernels::multiply(residual, root_weights);
                kernels::dot(residual, residual)
            }
        }
    }
}

/// `row` turns a value, a target and a weight into a loss, and the weight of the square that has its slope.
fn by_row(
    values: &[f64],
    target: &[f64],
    seed: &mut [f64],
    residual: &mut [f64],
    row: impl Fn(f64, f64, f64) -> (f64, f64),
) -> f64 {
    let mut total = 0.0;
    for ((seed, residual), (&value, &y)) in seed.iter_mut().zip(residual).zip(values.iter().zip(target)) {
        let (loss, weight) = if *seed == 0.0 { (0.0, 0.0) } else { row(value, y, *seed * *seed) };
        total += loss;
        *seed = weight.sqrt();
        *residual *= *seed;
    }
    total
}

/// The expected rate that sets a count's variance.
pub fn least_rate(rate: f64, exposure: f64) -> f64 {
    rate.max(LEAST_COUNT / exposure)
}

fn counts(rate: f64, y: f64, exposure: f64, overdispersion: f64) -> (f64, f64) {
    let inside = least_rate(rate, exposure);
    let (count, mean) = (y * exposure, inside * exposure);
    let rest = if overdispersion > 0.0 {
        let size = overdispersion.recip();
        (count + size) * ((count - mean) / (mean + size)).ln_1p()
    } else {
        count - mean
    };
    let weight = exposure / (inside * (1.0 + overdispersion * mean));
    (2.0 * (surprise(count, mean) - rest) + weight * beyond(y, rate, inside), weight)
}

fn shares(share: f64, y: f64, trials: f64) -> (f64, f64) {
    let edge = LEAST_COUNT / trials.max(1.0);
    let inside = share.clamp(edge, 1.0 - edge);
    let weight = trials / (inside * (1.0 - inside));
    let deviance = 2.0 * trials * (surprise(y, inside) + surprise(1.0 - y, 1.0 - inside));
    (deviance + weight * beyond(y, share, inside), weight)
}

fn surprise(observed: f64, expected: f64) -> f64 {
    if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 }
}

/// How much more the squared residual is at `value` than at the nearest value `inside` the likelihood's domain.
fn beyond(y: f64, value: f64, inside: f64) -> f64 {
    (inside - value) * (2.0 * y - value - inside)
}

fn logistic(values: &[f64], target: &[f64], seed: &mut [f64], residual: &mut [f64]) -> f64 {
    kernels::dispatch(
        #[inline(always)]
        || {
            let mut losses = vec![0.0; values.len()];
            let outputs = losses.iter_mut().zip(seed).zip(residual);
            for (((loss, seed), residual), (&odds, &y)) in outputs.zip(values.iter().zip(target)) {
                let tail = elementary::exp_of(-odds.abs());
                let likelier = 1.0 / (1.0 + tail);
                let chance = if odds > 0.0 { likelier } else { tail * likelier };
                let spread = (tail * likelier * likelier).max(LEAST_VARIANCE).sqrt();
                let surprise = odds.max(0.0) - y * odds - elementary::log_of(likelier);
                *loss = 2.0 * *seed * *seed * surprise;
                *residual = *seed * (y - chance) / spread;
                *seed *= spread;
            }
            kernels::sum(&losses)
        },
    )
}
