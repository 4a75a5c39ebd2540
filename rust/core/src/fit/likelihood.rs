//! How a response scatters around an expression. Each likelihood reduces to a weighted least-squares step.

use crate::kernels::{self, elementary};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Likelihood {
    /// Its loss is the weighted sum of squared residuals.
    #[default]
    Normal,
    /// Its loss is the deviance, with the expression as the log-odds and the target between 0 and 1.
    Logistic,
}

/// Keeps a confidently wrong row from taking an infinite step.
const LEAST_VARIANCE: f64 = 1e-10;

impl Likelihood {
    /// Returns the loss, and writes the `residual` that the columns `seed * derivative` should explain.
    pub fn linearise(
        self,
        values: &[f64],
        target: &[f64],
        root_weights: &[f64],
        seed: &mut Vec<f64>,
        residual: &mut Vec<f64>,
    ) -> f64 {
        seed.clear();
        seed.extend_from_slice(root_weights);
        residual.resize(values.len(), 0.0);
        match self {
            Self::Normal => {
                kernels::zip(residual, target, values, |y, value| y - value);
                kernels::multiply(residual, root_weights);
                kernels::dot(residual, residual)
            }
            Self::Logistic => kernels::dispatch(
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
            ),
        }
    }
}
