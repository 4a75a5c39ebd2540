//! Whether an equation stays defined and moderate where the next rows from the same source may fall.

use crate::eval::{Evaluator, Program};
use crate::expression::Sum;
use crate::fit::quantile;
use crate::{Table, kernels};

/// Enough to decide between approximations, and too little to displace a law with a pole or an edge.
const MOST_NATS: f64 = 12.0;
const UNDEFINED_NATS: f64 = 6.0;
/// A new row is all but sure to count zero at some time, so being undefined there costs this much.
const UNDEFINED_AT_ZERO_NATS: f64 = 18.0;
/// Nats for each e-fold by which predictions overshoot the target's range, which is widened as the columns' are.
const NATS_PER_FOLD: f64 = 3.0;
/// A column is pushed beyond each end by the spread of this many values there: far if they thin out.
const TAIL_ROWS: usize = 5;
/// Counts thin out if their lowest or highest value has less than this share of the rows of their mode.
const THINNING: f64 = 0.45;
const PROBED_ROWS: usize = 64;

/// Rows of a table, with one column at a time moved a little beyond the data.
pub struct Probes {
    by_column: Vec<Table>,
    /// The rows with every column of small counts at zero, if there is one.
    at_zero: Option<Table>,
    least: f64,
    greatest: f64,
}

impl Probes {
    pub fn new(table: &Table, target: &[f64]) -> Self {
        let rows: Vec<usize> = (0..table.rows()).step_by(table.rows() / PROBED_ROWS + 1).collect();
        let twice = table.take(&rows.repeat(2));
        let pushed = |column: usize| {
            let ends = beyond(table.column(column)).map(|end| vec![end; rows.len()]);
            twice.with_column(column, ends.concat())
        };
        let [least, greatest] = beyond(target);
        let zeroed = |rows: Option<Table>, column: usize| {
            Some(rows.as_ref().unwrap_or(&twice).with_column(column, vec![0.0; twice.rows()]))
        };
        let counts = (0..table.width()).filter(|&column| counts_down_to_zero(table.column(column)));
        let at_zero = counts.fold(None, zeroed);
        Self { by_column: (0..table.width()).map(pushed).collect(), at_zero, least, greatest }
    }

    /// A penalty in nats for what `expression` does on the probes.
    pub fn penalty(&self, expression: &Sum, evaluator: &mut Evaluator) -> f64 {
        let (program, mut overshoot, mut is_undefined) = (Program::new(expression), 0.0f64, false);
        if let Some(rows) = &self.at_zero {
            evaluator.forward(&program, rows);
            if (0..program.sums.len()).any(|sum| evaluator.sum(sum).iter().any(|value| !value.is_finite())) {
                return UNDEFINED_AT_ZERO_NATS;
            }
        }
        for column in expression.columns() {
            for value in evaluator.forward(&program, &self.by_column[column]) {
                overshoot = overshoot.max(value - self.greatest).max(self.least - value);
                is_undefined |= value.is_nan();
            }
        }
        let folds = (overshoot / (self.greatest - self.least)).max(1.0).ln();
        (NATS_PER_FOLD * folds + if is_undefined { UNDEFINED_NATS } else { 0.0 }).min(MOST_NATS)
    }
}

/// A value below the column and one above it. A column of one sign keeps it, and its tails count in ratios.
fn beyond(values: &[f64]) -> [f64; 2] {
    let tail = (TAIL_ROWS.min(values.len() / 4) as f64 + 0.5) / values.len() as f64;
    let mut values = values.to_vec();
    let [low, inner_low, inner_high, high] =
        [0.0, tail, 1.0 - tail, 1.0].map(|share| quantile(&mut values, share));
    let has_one_sign = low > 0.0 || high < 0.0;
    let push = |end: f64, inner: f64| if has_one_sign { end * (end / inner) } else { 2.0 * end - inner };
    [
        if low == 0.0 || counts_down_to_zero(&values) { 0.0 } else { push(low, inner_low) },
        push(high, inner_high),
    ]
}

/// Whether the values are small counts, which thin out away from their mode. The levels of a design do not.
fn counts_down_to_zero(values: &[f64]) -> bool {
    if values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let rows_at = |level: f64| kernels::count(values, |value| value == level) as f64;
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let mode = (0..=4).map(|above| rows_at(low + f64::from(above))).fold(0.0, f64::max);
    let thinnest = rows_at(low).min(rows_at(kernels::largest_magnitude(values)));
    (0.0..=2.0).contains(&low) && mode > 2.0 && thinnest < THINNING * mode
}
