//! The columns and their logarithms in standard units, in which one prior suits every table.

use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::kernels::{self, dot};

/// A logarithm that correlates more than this with its column offers nothing new.
const SAME_SHAPE: f64 = 0.98;
/// Curves start at these quantiles; fitting then moves them.
const KNOTS: [f64; 3] = [0.1, 0.5, 0.9];
/// Knots closer than this many standard deviations are one.
const KNOT_GAP: f64 = 0.1;

/// `(column - centre) / scale`, or the same of `log(column + shift)`.
#[derive(Debug, Clone)]
pub struct Variable {
    pub column: usize,
    pub log_shift: Option<f64>,
    pub centre: f64,
    pub scale: f64,
    /// A column of two values is mapped to 0 and 1, so that it can switch a term off.
    pub binary: bool,
    /// The least and the greatest value, on the whole table.
    pub range: (f64, f64),
    pub knots: Vec<f64>,
}

/// The mean and the standard deviation, free of overflow at any scale.
pub fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = kernels::total(values, values, |x, _| x / count);
    let size = values.iter().fold(f64::MIN_POSITIVE, |size, x| size.max((x - mean).abs()));
    (mean, size * (kernels::total(values, values, |x, _| ((x - mean) / size).powi(2)) / count).sqrt())
}

impl Variable {
    /// The variables of a column, given a sample of it that varies and its `range`: the column, and with `logs`
    /// its logarithm too if that is more symmetric.
    pub fn of_column(column: usize, sample: &[f64], range: (f64, f64), logs: bool) -> Vec<Self> {
        let mut sorted = sample.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let range = (range.0.min(sorted[0]), range.1.max(sorted[sorted.len() - 1]));
        let binary = sample.iter().all(|&x| x == range.0 || x == range.1);
        let build = |log_shift: Option<f64>| {
            let values: Vec<f64> = sample.iter().map(|&x| lifted(x, log_shift)).collect();
            let (centre, scale) = if binary { (range.0, range.1 - range.0) } else { moments(&values) };
            let standard = |x| (lifted(x, log_shift) - centre) / scale;
            let quantiles =
                KNOTS.iter().map(|share| standard(sorted[(share * sorted.len() as f64) as usize]));
            let mut knots: Vec<f64> = quantiles.filter(|_| !binary).collect();
            knots.dedup_by(|next, kept| *next - *kept < KNOT_GAP);
            let range = (standard(range.0), standard(range.1));
            let values: Vec<f64> = values.iter().map(|x| (x - centre) / scale).collect();
            (Self { column, log_shift, centre, scale, binary, range, knots }, values)
        };
        let (plain, values) = build(None);
        if logs && !binary && range.0 >= 0.0 {
            let (log, logs) = build(Some(log_shift(&sorted, range.0)));
            let skew = |z: &[f64]| kernels::total(z, z, |z, _| z * z * z).abs();
            if dot(&logs, &values) / (sample.len() as f64) < SAME_SHAPE && skew(&logs) < skew(&values) {
                return vec![Self { knots: Vec::new(), ..plain }, log];
            }
        }
        vec![plain]
    }

    pub fn standard(&self, x: f64) -> f64 {
        (lifted(x, self.log_shift) - self.centre) / self.scale
    }

    /// The column or its logarithm. The shift is not fitted, but only a free constant may carry a unit.
    pub fn unscaled(&self, has_units: bool) -> Factor {
        let column = Factor::column(self.column, 1.0);
        let Some(shift) = self.log_shift else { return column };
        Factor::call(
            Function::Log,
            Sum::new([column.into(), Term::constant(Constant::new(shift, has_units))]),
            1.0,
        )
    }

    /// How many standard deviations the farthest row lies from the centre.
    pub fn reach(&self) -> f64 {
        self.range.1.max(-self.range.0)
    }
}

fn lifted(x: f64, log_shift: Option<f64>) -> f64 {
    log_shift.map_or(x, |shift| (x + shift).ln())
}

/// Zero if the smallest values stand well clear of zero. Otherwise a new row may well be zero, and the
/// shift is a small value of the column.
fn log_shift(sorted: &[f64], least: f64) -> f64 {
    let spacing = sorted[4.min(sorted.len() - 1)] - least;
    if least > 2.0 * spacing {
        return 0.0;
    }
    let positive = &sorted[sorted.partition_point(|&x| x <= 0.0)..];
    positive[positive.len() / 20]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(sample: &[f64]) -> Vec<Variable> {
        Variable::of_column(0, sample, (sample[0], sample[sample.len() - 1]), true)
    }

    #[test]
    fn a_logarithm_is_shifted_only_when_zero_is_plausible() {
        let clear: Vec<f64> = (0..100).map(|i| (f64::from(i) / 20.0).exp()).collect();
        let touching: Vec<f64> = clear.iter().map(|x| x - 0.99).collect();
        assert_eq!(variables(&clear)[1].log_shift, Some(0.0));
        assert_eq!(variables(&touching)[1].log_shift, Some(touching[5]));
    }

    #[test]
    fn two_values_become_zero_and_one() {
        assert_eq!(variables(&[3.0, 3.0, 7.0])[0].range, (0.0, 1.0));
    }

    #[test]
    fn moments_survive_huge_values() {
        assert_eq!(moments(&[-1e300, 1e300]), (0.0, 1e300));
    }
}
