//! How the noise grows with the response, and which rows are gross errors.

use crate::kernels::{self, elementary};

/// A row is a gross error beyond this many standard deviations. Skewed real noise stays well inside.
const GROSS: f64 = 8.0;
/// Gross errors are rare by definition: where more rows are far out, the noise has heavy tails.
pub const MOST_GROSS_SHARE: f64 = 0.1;
/// The nats of naming a gross error's row. Its value costs one more for each e-fold by which it is out.
const GROSS_NATS: f64 = 12.0;
/// The prior odds, in nats, against noise that grows with the response. They pay for its second constant too.
const GROWING_NATS: f64 = 2.0;
/// The variance is estimated on this many rows at most, evenly spaced.
const MOST_ROWS: usize = 4096;
/// The mean logarithm of a squared standard normal.
const MEAN_LOG_SQUARE: f64 = -1.27;
/// Residuals below this share of the response are rounding, and say nothing about the noise.
pub const ROUNDING: f64 = 1e-12;
/// The knee falls by this factor until the likelihood gains less than `SETTLED`.
const KNEE_STEP: f64 = 6.0;
const SETTLED: f64 = 0.2;
/// Several rows that read zero lie below what can be read. Their noise is at least this share of the least reading.
const BELOW_READING: f64 = 0.15;

/// Noise of variance `additive² + (proportional * value)²`, for a row of weight one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Noise {
    pub additive: f64,
    pub proportional: f64,
}

impl Noise {
    pub fn deviation(self, value: f64) -> f64 {
        (self.additive * self.additive + (self.proportional * value).powi(2)).sqrt()
    }

    /// The most likely noise around `fitted`, from the rows that have a weight and a value.
    pub fn estimate(target: &[f64], fitted: &[f64], weights: Option<&[f64]>) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows = (0..target.len()).step_by(target.len().div_ceil(MOST_ROWS).max(1));
        let rows = rows.filter(|&row| weight(row) > 0.0 && fitted[row].is_finite());
        let (squares, sizes): (Vec<f64>, Vec<f64>) =
            rows.map(|row| (weight(row) * (target[row] - fitted[row]).powi(2), fitted[row].powi(2))).unzip();
        Self::most_likely(&squares, &sizes, target).0
    }

    /// The most likely noise and its negative log-likelihood, from squared residuals and squared fitted values.
    pub fn most_likely(squares: &[f64], sizes: &[f64], target: &[f64]) -> (Self, f64) {
        let mut least_variance = 0.0;
        if kernels::count(target, |y| y == 0.0) > 1 {
            let readings = target.iter().filter(|&&y| y != 0.0);
            least_variance = readings.fold(f64::INFINITY, |least, y| least.min((BELOW_READING * y).powi(2)));
        }
        let mean_size = kernels::sum(sizes) / sizes.len().max(1) as f64;
        let mut some: Vec<f64> = sizes.iter().step_by(sizes.len() / 64 + 1).copied().collect();
        let typical = Some(quantile(&mut some, 0.5)).filter(|&size| size > 0.0).unwrap_or(mean_size);
        let mut profile = Profile::new(squares, sizes, typical);
        let (uniform_length, uniform) = profile.under(1.0, 0.0, sizes);
        let mut best = (Self { additive: uniform.sqrt(), proportional: 0.0 }, uniform_length);
        // The knee is the squared response at which the two parts of the variance are equal.
        let (mut knee, mut previous) = (2.0 * mean_size, uniform_length);
        while knee > ROUNDING * ROUNDING * typical {
            let (length, scale) = profile.under(knee, 1.0, sizes);
            if length + GROWING_NATS < best.1 && scale * knee >= least_variance {
                let noise = Self { additive: (scale * knee).sqrt(), proportional: scale.sqrt() };
                best = (noise, length + GROWING_NATS);
            }
            if length.is_nan() || length > previous - SETTLED {
                break;
            }
            (knee, previous) = (knee / KNEE_STEP, length);
        }
        best
    }

    /// The rows that lie too far from `fitted` to be noise, ascending.
    pub fn outliers(self, target: &[f64], fitted: &[f64], weights: Option<&[f64]>) -> Vec<usize> {
        let is_far = |&row: &usize| {
            let (weight, value) = (weights.map_or(1.0, |weights| weights[row]), fitted[row]);
            // Without noise, a row's own rounding is the yardstick.
            let variance = self.additive.powi(2) + (self.proportional.max(ROUNDING) * value).powi(2);
            weight * (target[row] - value).powi(2) > GROSS * GROSS * variance
        };
        let mut far: Vec<usize> = (0..target.len()).filter(is_far).collect();
        if far.len() > most_gross(target.len()) {
            far.clear();
        }
        far
    }
}

/// The negative log-likelihood under gamma noise, which proportional weights fit, on the scale of
/// [`Noise::most_likely`]. Not a number unless each target has the sign of its fitted value.
pub fn gamma_misfit(target: &[f64], fitted: &[f64], root_weights: &[f64]) -> f64 {
    let [mut ratios, mut logs] = std::array::from_fn(|_| vec![0.0; target.len()]);
    kernels::zip(&mut ratios, target, fitted, |y, value| y / value);
    elementary::log(&mut logs, &ratios);
    kernels::update(&mut ratios, &logs, |ratio, log| 2.0 * (ratio - 1.0 - log));
    let rows = target.len() as f64;
    let dispersion = kernels::total(&ratios, root_weights, |deviance, root| deviance * root * root) / rows;
    kernels::map(&mut ratios, target, f64::abs);
    elementary::log(&mut logs, &ratios);
    let misfit = 0.5 * rows * dispersion.ln() + kernels::sum(&logs) + GROWING_NATS;
    if misfit.is_finite() { misfit } else { f64::NAN }
}

/// Fewer than ten rows fix the noise too loosely to call any of them gross.
fn most_gross(rows: usize) -> usize {
    if rows < 10 { 0 } else { (MOST_GROSS_SHARE * rows as f64).round() as usize }
}

/// The likelihood of squared residuals under variances of a given shape, at their best scale.
struct Profile {
    squares: Vec<f64>,
    total_log: f64,
    shape: Vec<f64>,
    ratios: Vec<f64>,
}

impl Profile {
    /// No residual counts as smaller than the rounding of its own value, or of a `typical` one.
    fn new(residual_squares: &[f64], sizes: &[f64], typical: f64) -> Self {
        let [mut squares, mut shape, ratios] = std::array::from_fn(|_| vec![0.0; sizes.len()]);
        kernels::zip(&mut squares, residual_squares, sizes, |square, size| {
            square + (ROUNDING * ROUNDING * (size + typical)).max(f64::MIN_POSITIVE)
        });
        elementary::log(&mut shape, &squares);
        Self { total_log: kernels::sum(&shape), squares, shape, ratios }
    }

    /// The negative log-likelihood and the scale, for variances in proportion to `knee + slope * size`.
    ///
    /// A gross error leaves the scale alone.
    fn under(&mut self, knee: f64, slope: f64, sizes: &[f64]) -> (f64, f64) {
        let rows = sizes.len().max(1) as f64;
        kernels::map(&mut self.shape, sizes, |size| knee + slope * size);
        elementary::log(&mut self.ratios, &self.shape);
        let total_log_shape = kernels::sum(&self.ratios);
        kernels::zip(&mut self.ratios, &self.squares, &self.shape, |square, shape| square / shape);
        let ratios = &self.ratios;
        let length = |scale: f64| 0.5 * (total_log_shape + rows * scale.ln());
        let plain = kernels::sum(ratios) / rows;
        let plain = (length(plain), plain);
        // The geometric mean is a scale that a few gross errors hardly move.
        let (mut scale, mut gross) = (((self.total_log - total_log_shape) / rows - MEAN_LOG_SQUARE).exp(), 0);
        let mut edge = 0.0;
        for _ in 0..3 {
            edge = GROSS * GROSS * scale;
            gross = kernels::count(ratios, |ratio| ratio > edge);
            if gross == 0 {
                return plain;
            }
            let inside = kernels::total(ratios, ratios, |ratio, _| if ratio > edge { 0.0 } else { ratio });
            scale = inside / (rows - gross as f64);
        }
        if gross > most_gross(ratios.len()) {
            return plain;
        }
        let far = ratios.iter().filter(|&&ratio| ratio > edge);
        let robust = length(scale) + far.map(|ratio| GROSS_NATS + 0.5 * (ratio / scale).ln()).sum::<f64>();
        if robust < plain.0 { (robust, scale) } else { plain }
    }
}

/// Reorders `values`, and returns the one below which `share` of them lie: zero if there are none.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((values.len() as f64 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
