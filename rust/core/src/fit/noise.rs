//! How the noise grows with the response, and which rows are gross errors.

use crate::kernels::{self, elementary};

/// A row is a gross error beyond this many standard deviations. Skewed real noise stays well inside.
const GROSS: f64 = 8.0;
/// Gross errors are rare by definition: where more rows are far out, the noise has heavy tails.
const MOST_GROSS_SHARE: f64 = 0.025;
/// Nats by which noise that grows must beat noise that does not.
const EVIDENCE: f64 = 6.0;
/// The variance is estimated on this many rows at most, evenly spaced.
const MOST_ROWS: usize = 4096;
/// The median of a squared standard normal.
const MEDIAN_SQUARE: f64 = 0.455;
/// Residuals below this share of the response are rounding, and say nothing about the noise.
const ROUNDING: f64 = 1e-13;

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

    /// The most likely noise around `fitted`, with the few worst rows set aside.
    pub fn estimate(target: &[f64], fitted: &[f64], weights: Option<&[f64]>) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows = (0..target.len()).step_by(target.len().div_ceil(MOST_ROWS).max(1));
        let rows = rows.filter(|&row| weight(row) > 0.0 && fitted[row].is_finite());
        let (squares, sizes): (Vec<f64>, Vec<f64>) =
            rows.map(|row| (weight(row) * (target[row] - fitted[row]).powi(2), fitted[row].powi(2))).unzip();
        let typical = quantile(&mut sizes.clone(), 0.5).max(1e-6 * kernels::sum(&sizes) / sizes.len() as f64);
        let (uniform_length, uniform) = profile(&squares, &vec![1.0; squares.len()]);
        let floor = ROUNDING * typical.sqrt();
        let mut best =
            (uniform_length - EVIDENCE, Self { additive: uniform.sqrt().max(floor), proportional: 0.0 });
        // The knee is the squared response at which the two parts of the variance are equal.
        let smallest = quantile(&mut sizes.clone(), 0.01).max(1e-16 * typical);
        let mut knee = 4.0 * quantile(&mut sizes.clone(), 0.9).max(typical);
        while knee > 0.02 * smallest && uniform.sqrt() > floor {
            let shape: Vec<f64> = sizes.iter().map(|size| knee + size).collect();
            let (length, scale) = profile(&squares, &shape);
            if length < best.0 {
                best = (length, Self { additive: (scale * knee).sqrt(), proportional: scale.sqrt() });
            }
            knee /= 5.0;
        }
        best.1
    }

    /// The rows that lie too far from `fitted` to be noise, ascending.
    pub fn outliers(self, target: &[f64], fitted: &[f64], weights: Option<&[f64]>) -> Vec<usize> {
        let distance = |row: usize| {
            let root_weight = weights.map_or(1.0, |weights| weights[row].sqrt());
            // Without noise, a row's own rounding is the yardstick.
            let deviation = self.deviation(fitted[row]).max(1e4 * ROUNDING * fitted[row].abs());
            root_weight * (target[row] - fitted[row]).abs() / deviation
        };
        let mut far: Vec<usize> = (0..target.len()).filter(|&row| distance(row) > GROSS).collect();
        if far.len() > most_gross(target.len()) {
            far.clear();
        }
        far
    }
}

fn most_gross(rows: usize) -> usize {
    if rows < 12 { 0 } else { (MOST_GROSS_SHARE * rows as f64).ceil() as usize }
}

/// The negative log-likelihood and the scale of variances in proportion to `shape`.
///
/// A gross error costs what a row at the edge does, and leaves the scale alone.
fn profile(squares: &[f64], shape: &[f64]) -> (f64, f64) {
    let mut ratios = vec![0.0; squares.len()];
    kernels::zip(&mut ratios, squares, shape, |square, shape| square / shape);
    let mut scale = quantile(&mut ratios, 0.5) / MEDIAN_SQUARE;
    let mut gross = 0;
    for _ in 0..2 {
        let edge = GROSS * GROSS * scale;
        gross = kernels::count(&ratios, |ratio| ratio > edge);
        if gross > most_gross(ratios.len()) {
            (gross, scale) = (0, kernels::sum(&ratios) / ratios.len() as f64);
            break;
        }
        let inside = kernels::total(&ratios, &ratios, |ratio, _| if ratio > edge { 0.0 } else { ratio });
        scale = inside / (ratios.len() - gross).max(1) as f64;
    }
    elementary::log(&mut ratios, shape);
    let length = kernels::sum(&ratios) + squares.len() as f64 * scale.ln() + gross as f64 * GROSS * GROSS;
    (0.5 * length, scale)
}

/// Reorders `values`, and returns the one below which `share` of them lie: zero if there are none.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((values.len() as f64 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
