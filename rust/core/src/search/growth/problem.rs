//! The rows and the variables that growth works on.

use super::variable::{Variable, moments};
use crate::fit::{Likelihood, Observed};
use crate::kernels::{self, dot};
use crate::limits::Limits;
use crate::table::take;
use crate::{Error, Result, work};

/// Sixty constants are well determined by this many rows; more would cost time and gain little.
const MOST_ROWS: usize = 4000;
/// A wider table keeps this many columns: those that say most about the target on their own.
const MOST_COLUMNS: usize = 128;

#[derive(Debug, Clone)]
pub struct Problem {
    pub variables: Vec<Variable>,
    /// In standard units, unless the loss is logistic.
    pub target: Vec<f64>,
    pub target_centre: f64,
    pub target_scale: f64,
    /// Their squares average one.
    pub root_weights: Vec<f64>,
    pub likelihood: Likelihood,
    /// How many columns of the table vary.
    pub width: usize,
    pub limits: Limits,
}

impl Problem {
    /// `None` when the target or every column is constant. The equation must be defined over `ranges`.
    pub fn new(observed: Observed, ranges: &[(f64, f64)], limits: Limits) -> Result<Option<Self>> {
        let Observed { matrix, likelihood, .. } = observed;
        let rows = sample_rows(observed, ranges.len(), MOST_ROWS)?;
        let target = take(observed.target, &rows);
        let (mean, deviation) = moments(&target);
        let (target_centre, target_scale) =
            if likelihood == Likelihood::Normal { (mean, deviation) } else { (0.0, 1.0) };

        let sample = |column| rows.iter().map(|&row| matrix[[row, column]]).collect::<Vec<f64>>();
        let varies =
            |&column: &usize| rows.iter().any(|&row| matrix[[row, column]] != matrix[[rows[0], column]]);
        let mut columns: Vec<usize> =
            (0..ranges.len()).filter(|&j| ranges[j].0 < ranges[j].1).filter(varies).collect();
        let width = columns.len();
        if width == 0 || target.iter().all(|&y| y == target[0]) {
            return Ok(None);
        }
        if width > MOST_COLUMNS {
            let mut ranked = work::map(columns, |column| (relevance(sample(column), &target), column));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            columns = ranked[..MOST_COLUMNS].iter().map(|&(_, column)| column).collect();
        }
        let variables = work::map(columns, |j| Variable::of_column(j, &sample(j), ranges[j])).concat();
        let root_weights = Vec::new();
        let mut problem =
            Self { variables, target, target_centre, target_scale, root_weights, likelihood, width, limits };
        problem.read_target(observed, &rows);
        Ok(Some(problem))
    }

    /// The same variables on all the rows of another table.
    pub fn on(&self, observed: Observed) -> Result<Self> {
        let width = self.variables.iter().map(|variable| variable.column + 1).max().unwrap_or(0);
        let rows = sample_rows(observed, width, usize::MAX)?;
        let mut problem = self.clone();
        for variable in &mut problem.variables {
            let column = observed.matrix.column(variable.column);
            variable.values = rows.iter().map(|&row| variable.standard(column[row])).collect();
        }
        problem.read_target(observed, &rows);
        Ok(problem)
    }

    fn read_target(&mut self, observed: Observed, rows: &[usize]) {
        let standard = |&row: &usize| (observed.target[row] - self.target_centre) / self.target_scale;
        self.target = rows.iter().map(standard).collect();
        let weights = observed.weights.map_or_else(|| vec![1.0; rows.len()], |weights| take(weights, rows));
        let typical = moments(&weights).0;
        self.root_weights = weights.iter().map(|weight| (weight / typical).sqrt()).collect();
    }

    pub fn rows(&self) -> usize {
        self.target.len()
    }
}

/// The rows of positive weight, or an even sample of `most` that no period in the table can mislead.
fn sample_rows(observed: Observed, width: usize, most: usize) -> Result<Vec<usize>> {
    let Observed { matrix, target, weights, .. } = observed;
    let fits = weights.is_none_or(|weights| weights.len() == target.len()) && target.len() == matrix.nrows();
    let counts = |&row: &usize| fits && weights.is_none_or(|weights| weights[row] > 0.0);
    let rows: Vec<usize> = (0..target.len()).filter(counts).collect();
    if rows.is_empty() || matrix.ncols() < width {
        return Err(Error::Invalid(format!(
            "growth needs {width} columns, and rows with a target and a weight"
        )));
    }
    let stride = rows.len() as f64 / most as f64;
    if stride <= 1.0 {
        return Ok(rows);
    }
    let jitter = |index: usize| (index as f64 * std::f64::consts::SQRT_2).fract();
    let place = |index: usize| (index as f64 * stride + jitter(index) * (stride - 1.0)) as usize;
    Ok((0..most).map(|index| rows[place(index)]).collect())
}

/// The larger correlation of the target with a column and with its distance from the mean, up to a factor.
fn relevance(mut column: Vec<f64>, target: &[f64]) -> f64 {
    let mut best = 0.0_f64;
    for _ in 0..2 {
        let (mean, deviation) = moments(&column);
        for x in &mut column {
            *x = kernels::finite_or_zero((*x - mean) / deviation);
        }
        best = best.max(dot(&column, target).abs());
        column = column.into_iter().map(f64::abs).collect();
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_distinct_and_sees_both_phases_of_an_alternating_table() {
        let (matrix, target) = (ndarray::Array2::zeros((1000, 1)), [0.0; 1000]);
        let observed = Observed {
            matrix: matrix.view(),
            target: &target,
            weights: None,
            likelihood: Likelihood::Normal,
        };
        let rows = sample_rows(observed, 1, 100).unwrap();
        assert!(rows.is_sorted_by(|a, b| a < b));
        assert!(rows.iter().filter(|&row| row % 2 == 1).count() > 33);
    }
}
