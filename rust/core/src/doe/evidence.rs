//! The Bayes factor of a model against noise alone.
//!
//! An effect is measured in its own standard errors, as if it were orthogonal to the others. Its prior
//! is a normal density times the sixth power of its size (a moment prior), which vanishes around zero:
//! an effect too small to matter then counts against a model. The scale of that prior is one of a
//! ladder of rungs. Either all effects share a rung, or each has its own.
//!
//! Given the rungs and the error variance, the integral over an effect has a closed form. It treats the
//! estimates as uncorrelated, which is exact for an orthogonal model and errs against a collinear one.

use std::array::from_fn;
use std::f64::consts::PI;

use super::Gram;
use super::subset::Subset;
use crate::kernels::dispatch;
use crate::kernels::elementary::exp_of;

/// The root mean square of an effect on the lowest rung, in standard errors. Experiments are sized so
/// that the least effect of interest is three or four.
const LOWEST_RUNG: f64 = 4.5;
/// Each rung doubles the size, which leaves no gap between the priors of neighbours.
const RUNG_VARIANCE: f64 = 4.0;
/// A shared rung is this much less likely than the one below: large effects all round are rare.
const SHARED_DECAY: f64 = 0.25;
/// An effect's own rung decays slowly, so that one huge effect does not hide the modest ones.
const OWN_DECAY: f64 = 0.7;
/// The chance that the effects are unrelated in size.
const UNRELATED: f64 = 0.2;
/// The trapezoid rule over the logarithm of the error variance: nodes, and their spacing in standard
/// deviations. It is within a few percent of the integral.
const NODES: usize = 8;
const SPACING: f64 = 1.2;

type AtNodes = [f64; NODES];

pub(super) struct Evidence<'a> {
    gram: &'a Gram<'a>,
    subset: Subset<'a>,
}

/// An effect's least-squares estimate.
struct Estimate {
    columns: f64,
    /// Its squared length over the residual sum of squares.
    square: f64,
    inflation: f64,
}

impl<'a> Evidence<'a> {
    pub fn new(gram: &'a Gram<'a>) -> Self {
        Self { gram, subset: Subset::new(gram) }
    }

    /// Minus infinity for a model that is aliased or saturated.
    pub fn log_factor(&mut self, model: &[usize]) -> f64 {
        if model.is_empty() {
            return 0.0;
        }
        self.subset.set(model);
        let fit = self.subset.fit();
        let Some(variance) = fit.variance(self.gram).filter(|_| !fit.aliased) else {
            return f64::NEG_INFINITY;
        };
        let (freedom, rank) = (self.gram.freedom as f64, fit.rank as f64);
        let residual = variance * (freedom - rank);
        let estimate = |(&effect, inflation)| Estimate {
            columns: self.gram.columns(effect).len() as f64,
            square: 0.0,
            inflation,
        };
        let mut estimates: Vec<_> = model.iter().zip(self.subset.inflations()).map(estimate).collect();
        for (estimate, size) in estimates.iter_mut().zip(self.subset.sizes()) {
            estimate.square = size * size / residual;
        }

        // The nodes are values of the residual sum of squares over the error variance, which is chi-squared.
        let centre = freedom - 0.75 * rank;
        let step = SPACING * (2.0 / centre).sqrt();
        let logs: AtNodes =
            from_fn(|i| (centre / freedom).ln() + step * (i as f64 - 0.5 * (NODES - 1) as f64));
        let nodes = logs.map(|log| freedom * log.exp());
        let (log_scale, densities) = prior_density(&estimates, &nodes);
        let chi_squared = |i: usize| (0.5 * (freedom * (logs[i] + 1.0) - nodes[i])).exp();
        let integral: f64 = (0..NODES).map(|i| chi_squared(i) * densities[i]).sum();
        let stirling = (4.0 * PI / freedom).sqrt() * (1.0 + 1.0 / (6.0 * freedom));
        log_scale + (integral * step / stirling).ln() - 0.5 * (freedom * residual.ln() + fit.determinant.ln())
    }
}

/// The prior density of the estimates at each node, times √(2π) a column: a log scale and multiples of it.
fn prior_density(estimates: &[Estimate], nodes: &AtNodes) -> (f64, AtNodes) {
    let largest = estimates.iter().fold(0.0, |largest, e| e.square.max(largest)) * nodes[NODES / 2];
    // The sixth-power prior has seven times the variance of its normal. Rungs above the largest
    // estimate add next to nothing.
    let lowest = LOWEST_RUNG * LOWEST_RUNG / 7.0;
    let higher = |&rung: &f64| (rung < largest).then_some(rung * RUNG_VARIANCE);
    let rungs: Vec<f64> = std::iter::successors(Some(lowest), higher).collect();
    let chances = |decay: f64| std::iter::successors(Some(1.0 - decay), move |chance| Some(chance * decay));

    let mut log_scale = 0.0;
    let mut unrelated = [UNRELATED; NODES];
    let mut shared: Vec<AtNodes> =
        chances(SHARED_DECAY).take(rungs.len()).map(|chance| [(1.0 - UNRELATED) * chance; NODES]).collect();
    for estimate in estimates {
        // The height of the best-fitting normal keeps every product within the range of a float.
        let spread = (estimate.square * nodes[NODES / 2] / estimate.columns).max(lowest + estimate.inflation);
        log_scale -= 0.5 * estimate.columns * (spread.ln() + 1.0);
        let mut mixture = [0.0; NODES];
        for ((&rung, chance), shared) in rungs.iter().zip(chances(OWN_DECAY)).zip(&mut shared) {
            let densities = dispatch(
                #[inline(always)]
                || estimate.density(rung, spread, nodes),
            );
            for i in 0..NODES {
                shared[i] *= densities[i];
                mixture[i] += chance * densities[i];
            }
        }
        unrelated = from_fn(|i| unrelated[i] * mixture[i]);
    }
    (log_scale, from_fn(|i| unrelated[i] + shared.iter().map(|shared| shared[i]).sum::<f64>()))
}

impl Estimate {
    /// The moment prior blurred by the estimate's error, over the typical height of a normal of `spread`.
    #[inline(always)]
    fn density(&self, rung: f64, spread: f64, nodes: &AtNodes) -> AtNodes {
        let (d, precision) = (self.columns, (rung + self.inflation).recip());
        let height = 0.5 * d * ((spread * precision).ln() + 1.0);
        let variance = self.inflation * precision;
        let normalizer = (d * (d + 2.0) * (d + 4.0)).recip();
        let mut densities = [0.0; NODES];
        for i in 0..NODES {
            let distance = self.square * nodes[i] * precision;
            // The third moment of the squared size under the normal's posterior, from its cumulants.
            let mean = distance * rung * precision;
            let first = mean + d * variance;
            let second = 2.0 * variance * (2.0 * mean + d * variance);
            let third = 8.0 * variance * variance * (3.0 * mean + d * variance);
            let moment = first * (first * first + 3.0 * second) + third;
            densities[i] = moment * normalizer * exp_of(height - 0.5 * distance);
        }
        densities
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Bayes factor averages to one over data that are noise. The correlation `r` of noise with one
    /// column has a density proportional to (1 - r²)^((n - 3) / 2).
    #[test]
    fn the_factor_of_one_effect_averages_to_one_under_noise() {
        for freedom in [6, 11, 40, 400] {
            let (mut total, mut weighted) = (0.0, 0.0);
            for step in 0..1200 {
                // With r = tanh(z), dr = (1 - r²) dz.
                let r = ((f64::from(step) + 0.5) / 100.0).tanh();
                let log_density = 0.5 * (freedom - 1) as f64 * (1.0 - r * r).ln();
                let gram =
                    Gram { cross: &[1.0], response: &[r], starts: &[0, 1], freedom, least_variance: 0.0 };
                total += log_density.exp();
                weighted += (log_density + Evidence::new(&gram).log_factor(&[0])).exp();
            }
            assert!((weighted / total - 1.0).abs() < 0.03, "{} with {freedom}", weighted / total);
        }
    }

    #[test]
    fn an_exact_fit_by_a_wide_effect_has_a_finite_factor() {
        let cross: Vec<f64> = (0..200 * 200).map(|at| f64::from(at % 201 == 0)).collect();
        let response = vec![200f64.sqrt().recip(); 200];
        let gram = Gram {
            cross: &cross,
            response: &response,
            starts: &[0, 200],
            freedom: 400,
            least_variance: 1e-13,
        };
        assert!((1e3..1e4).contains(&Evidence::new(&gram).log_factor(&[0])));
    }
}
