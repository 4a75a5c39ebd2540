//! The cross-validated share of a target's variance that boosted trees on one column explain.

use super::ranks::average;

/// Quantile bins of the column: finer than a few shallow trees can use.
const BINS: usize = 32;
/// The usual step of gradient boosting.
const LEARNING_RATE: f64 = 0.1;
/// A leaf with fewer rows follows the noise.
const SMALLEST_LEAF: f64 = 5.0;

#[derive(Debug, Clone, Copy)]
pub struct Boosting {
    pub folds: usize,
    pub trees: usize,
    pub depth: usize,
    pub rows: usize,
}

/// For each bin, a number of rows and the sum of their targets.
#[derive(Debug, Clone, Copy, Default)]
struct Histogram {
    counts: [f64; BINS],
    sums: [f64; BINS],
}

impl Boosting {
    pub fn best(self, values: &[f64], targets: &[Vec<f64>]) -> f64 {
        let rows = values.len().min(self.rows);
        let bins: Vec<_> = average(&values[..rows]).iter().map(|rank| *rank as usize * BINS / rows).collect();
        targets.iter().map(|target| self.explained(&bins, &target[..rows])).fold(0.0, f64::max)
    }

    fn explained(self, bins: &[usize], target: &[f64]) -> f64 {
        let mean = target.iter().sum::<f64>() / target.len() as f64;
        let (mut folds, mut all) = (vec![Histogram::default(); self.folds], Histogram::default());
        for ((&bin, value), fold) in bins.iter().zip(target).zip((0..self.folds).cycle()) {
            for histogram in [&mut folds[fold], &mut all] {
                histogram.counts[bin] += 1.0;
                histogram.sums[bin] += value - mean;
            }
        }
        let gain = |held: &Histogram| -> f64 {
            let fitted = self.fit(&Histogram {
                counts: std::array::from_fn(|bin| all.counts[bin] - held.counts[bin]),
                sums: std::array::from_fn(|bin| all.sums[bin] - held.sums[bin]),
            });
            (0..BINS).map(|bin| fitted[bin] * (2.0 * held.sums[bin] - fitted[bin] * held.counts[bin])).sum()
        };
        folds.iter().map(gain).sum::<f64>() / target.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    }

    /// The prediction for each bin.
    fn fit(self, training: &Histogram) -> [f64; BINS] {
        let mut fitted = [0.0; BINS];
        let (mut counts, mut residuals) = ([0.0; BINS + 1], [0.0; BINS + 1]);
        for _ in 0..self.trees {
            for bin in 0..BINS {
                counts[bin + 1] = counts[bin] + training.counts[bin];
                residuals[bin + 1] = residuals[bin] + training.sums[bin] - training.counts[bin] * fitted[bin];
            }
            grow(&mut fitted, &counts, &residuals, self.depth);
        }
        fitted
    }
}

/// Adds a tree to `fitted`, given the running totals of rows and residuals at the edges of its bins.
fn grow(fitted: &mut [f64], counts: &[f64], residuals: &[f64], depth: usize) {
    let bins = fitted.len();
    let (rows, total) = (counts[bins] - counts[0], residuals[bins] - residuals[0]);
    let mut best = (0.0, 1.0, 0);
    for edge in (1..bins).take_while(|_| depth > 0) {
        let (left, sum) = (counts[edge] - counts[0], residuals[edge] - residuals[0]);
        // The gain is `contrast / balance`, compared without dividing.
        let (contrast, balance) = ((sum * rows - total * left).powi(2), left * (rows - left));
        if left.min(rows - left) >= SMALLEST_LEAF && contrast * best.1 > best.0 * balance {
            best = (contrast, balance, edge);
        }
    }
    let (_, _, edge) = best;
    if edge == 0 {
        let step = LEARNING_RATE * total / rows.max(1.0);
        for value in fitted {
            *value += step;
        }
    } else {
        let (left, right) = fitted.split_at_mut(edge);
        grow(left, &counts[..=edge], &residuals[..=edge], depth - 1);
        grow(right, &counts[edge..], &residuals[edge..], depth - 1);
    }
}
